/* What ffprobe reports about a video, in key=value lines. */
#ifndef CN_IO_VIDEO_H
#define CN_IO_VIDEO_H

#include "io/decoder.h"

/* In the comment of our own videos: the real seconds in each that is played. */
#define CN_TIME_SCALE_KEY "cornu_time_scale"

/* In the place of a frame's position among those that ffmpeg gives. */
enum { CN_FRAME_LOST = -1, CN_FRAME_PATCHED = -2, CN_FRAME_RESIZED = -3 };

/* Starts as zeros. */
typedef struct cn_video_plan {
    char pixel_format[16]; /* to ask of ffmpeg */
    size_t held;           /* the frames that it has packets for; any others were cut off */
    size_t delay;          /* the frames that the decoder holds back, to put them in order */
    bool starts_late;      /* its first packets need earlier ones, and give no frames */
    bool has_stamps;       /* decoded frames carry `ticks` */
    double *ticks;         /* the container's time of each, in rising order; NaN if unknown */
    double step;           /* the usual number of ticks between frames */
    double *times_s;       /* for each, or NULL where they are even or cannot be believed */
    ptrdiff_t *positions;  /* for each, once damage has been looked for */
} cn_video_plan;

/* Sets shape, layout, frames and metadata from the report on stream and packets. */
cornu_status cn_video_describe(cn_recording *recording, const char *report, cn_video_plan *plan,
                               cn_error *error);

/* Part of that: sets the interval and `times_s`, if something vouches for the container's clock. */
cornu_status cn_video_find_clock(cn_recording *recording, const char *report, cn_video_plan *plan,
                                 cn_error *error);

/* Sets `positions` from the report on decoded frames. `count` is how many are not sound. */
cornu_status cn_video_find_damage(const cn_recording *recording, const char *report,
                                  cn_video_plan *plan, size_t *count, cn_error *error);
void cn_video_plan_clear(cn_video_plan *plan);

#endif
