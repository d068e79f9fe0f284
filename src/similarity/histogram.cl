/* Colour histograms on a GPU. Each group counts its own pixels in local memory first. */
#include "similarity/histogram_shape.h"

#ifdef ON_GPU
GROUP_KERNEL(CN_HISTOGRAM_GROUP)
void count_colours(GLOBAL const uint8_t *restrict samples, int pixels, int channels,
                   GLOBAL uint32_t *counts)
{
    LOCAL_ARRAY(uint32_t, own, CN_COLOUR_BINS);
    for (int bin = LOCAL_ID; bin < CN_COLOUR_BINS; bin += CN_HISTOGRAM_GROUP)
        own[bin] = 0;
    BARRIER();

    const int first = GROUP_X * CN_HISTOGRAM_GROUP_PIXELS + LOCAL_ID, next = channels / 3;
    int bins[CN_HISTOGRAM_GROUP_PIXELS / CN_HISTOGRAM_GROUP];
    UNROLL
    for (int i = 0; i < CN_HISTOGRAM_GROUP_PIXELS / CN_HISTOGRAM_GROUP; i++) {
        const int red = min(first + i * CN_HISTOGRAM_GROUP, pixels - 1) * channels;
        bins[i] = CN_COLOUR_BIN(samples[red], samples[red + next], samples[red + 2 * next]);
    }
    UNROLL
    for (int i = 0; i < CN_HISTOGRAM_GROUP_PIXELS / CN_HISTOGRAM_GROUP; i++)
        if (first + i * CN_HISTOGRAM_GROUP < pixels)
            atomic_add_u32(&own[bins[i]], 1);
    BARRIER();

    for (int bin = LOCAL_ID; bin < CN_COLOUR_BINS; bin += CN_HISTOGRAM_GROUP)
        if (own[bin])
            atomic_add_u32(&counts[bin], own[bin]);
}
#endif
