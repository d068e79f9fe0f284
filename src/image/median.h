/* The median of each pixel over several frames, on the host's threads. */
#ifndef CN_IMAGE_MEDIAN_H
#define CN_IMAGE_MEDIAN_H

#include "core/array.h"
#include "device/device.h"

enum { CN_MEDIAN_FEWEST = 3, CN_MEDIAN_MOST = 255 };

/* Dense host frames of one size and of a real type. */
typedef struct cn_frame_set {
    size_t count;
    const cornu_array *frames[CN_MEDIAN_MOST];
    double levels[CN_MEDIAN_MOST];
} cn_frame_set;

/* Fills `median`, which is float32. With `steady`, the light of each frame, meaning what it has
 * above `dark` (float32, or NULL), is first scaled to the set's mean, and unlit frames are left
 * out: otherwise a flickering laser, not the passing particles, would decide the order. */
void cn_median(const cn_device *device, const cn_frame_set *set, bool steady,
               const cornu_array *dark, double dark_level, cornu_array *median);

/* Sets the metadata of a median of two or more frames that tell its noise, from a sample of its
 * pixels. `median` is in host memory. */
void cn_median_noise(const cn_frame_set *set, const cornu_array *median, cn_frame_metadata *noise);

/* Between median.c and median.simd.c. */

/* Batcher's network for 256 values has 3839 exchanges. */
enum { CN_MOST_EXCHANGES = 3839, CN_MEDIAN_TASK_VALUES = 8192 };

typedef struct cn_median_work {
    size_t frame_count, value_count;
    cornu_dtype dtype;
    const void *frames[CN_MEDIAN_MOST];
    float gains[CN_MEDIAN_MOST];
    const float *dark;
    float *median;
    /* Each leaves the lesser value in its first frame's place. */
    size_t exchange_count;
    uint8_t exchanges[CN_MOST_EXCHANGES][2];
} cn_median_work;

#endif
