/* The voxels under the threshold, gathered plane by plane into streaks along z. Each pixel's
 * streaks form a list, the last one first. Their order in memory varies from run to run. */
#ifndef CN_HOLO_THRESHOLD_STREAKS_H
#define CN_HOLO_THRESHOLD_STREAKS_H

#include "device/device.h"
#include "holo/threshold/records.h"

typedef struct cn_streaks {
    cn_device *device;
    int width, height;
    cn_depths depths;
    uint32_t capacity;
    float threshold;
    cn_buffer *records; /* cn_streak */
    cn_buffer *latest;  /* uint32 for each pixel: the head of its list, or CN_NO_INDEX */
    cn_buffer *watched; /* uint32: the pixels that are looked at */
    cn_buffer *counter;
    uint32_t watched_count;
    uint32_t count; /* after cn_streaks_finish; above `capacity` if they did not all fit */
} cn_streaks;

cn_streaks cn_streaks_create(cn_arena *arena, int width, int height, cn_depths depths,
                             uint32_t capacity);

/* Starts anew. Only pixels whose `minimum` is under threshold + margin will be looked at. Waits for
 * the device. */
cornu_status cn_streaks_begin(cn_streaks *streaks, const cn_buffer *minimum, float threshold,
                              float margin, cn_error *error);

/* Adds `count` amplitude planes, numbered from `first`, in rising order. */
void cn_streaks_add(const cn_streaks *streaks, const cn_buffer *amplitudes, int first, int count);

/* Waits for the device. */
cornu_status cn_streaks_finish(cn_streaks *streaks, cn_error *error);

#endif
