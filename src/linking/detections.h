/* A table of detections as the tracker reads it: places, stated errors, sizes and a clock. */
#ifndef CN_LINKING_DETECTIONS_H
#define CN_LINKING_DETECTIONS_H

#include "core/table.h"

/* x and y share their statistics. z has its own, as a hologram gives it far less exactly. */
enum { CN_ACROSS, CN_ALONG, CN_DIRECTIONS };

/* What is not stated is NaN. */
typedef struct cn_detection {
    double at[3];               /* um */
    float error[CN_DIRECTIONS]; /* um; across, of x and of y each */
    float diameter, diameter_error;
    int32_t frame; /* its place in cn_detection_set's frames */
    int32_t row;
} cn_detection;

/* A tick is the usual time from one frame to the next. */
typedef struct cn_instant {
    int64_t index; /* counts the frames that were searched */
    double ticks;
} cn_instant;

typedef struct cn_detected_frame {
    int64_t number; /* as in the table */
    cn_instant when;
    int32_t first, count;
} cn_detected_frame;

/* In order of frame, then of row. Frames without detections are left out. */
typedef struct cn_detection_set {
    cn_detection *items;
    cn_detected_frame *frames;
    int32_t count, frame_count;
    int64_t stride; /* of the frame numbers, where only every nth frame was kept */
    bool has_z, has_clock;
    double tick, start; /* in seconds, or without a clock in frames; `start` is at 0 ticks */
    /* The frame at which time_s stops rising, so that it gives no clock; else -1. */
    int64_t stalled_frame;
} cn_detection_set;

/* With an `fps` of 0, times come from `times`, a column of seconds or NULL. Release the result also
 * after a failure. */
cornu_status cn_detections_read(const cornu_table *table, double fps, const cn_column *times,
                                cn_detection_set *detections, cn_error *error);
void cn_detections_release(cn_detection_set *detections);

/* Whether nearly all intervals are whole numbers of ticks, as when frames are merely dropped. */
bool cn_clock_is_regular(const cn_detection_set *detections);

/* Spaces the frames evenly over the same time. */
void cn_clock_make_even(cn_detection_set *detections);

static inline double cn_ticks_of(const cn_detection_set *detections, int32_t index)
{
    return detections->frames[detections->items[index].frame].when.ticks;
}

/* In seconds, or without a clock in frames. */
static inline double cn_time_of_frame(const cn_detection_set *detections, int32_t frame)
{
    return detections->start + detections->tick * detections->frames[frame].when.ticks;
}

static inline int cn_direction_of(int axis)
{
    return axis == 2 ? CN_ALONG : CN_ACROSS;
}

#endif
