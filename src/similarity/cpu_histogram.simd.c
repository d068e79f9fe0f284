/* Colour histograms on the CPU: vectors find the bins of a run of pixels, and scalars count. */
#include "core/arithmetic.h"
#include "similarity/histogram.h"

/* Neighbours mostly share a bin. With a tally each, they do not wait for one another. */
enum { RUN = 1024, TALLIES = 8 };

CN_INLINE void find_bins(const uint8_t *samples, int pixels, int channels, uint16_t *restrict bins)
{
    const int next = channels / 3;
    for (int i = 0; i < pixels; i++, samples += channels)
        bins[i] = (uint16_t)CN_COLOUR_BIN(samples[0], samples[next], samples[next + next]);
}

void CN_SIMD_NAME(cn_cpu_count_colours)(const uint8_t *samples, int pixels, int channels,
                                        uint32_t *bins)
{
    uint32_t tallies[CN_COLOUR_BINS][TALLIES] = {0};
    uint16_t run[RUN] = {0};
    for (int first = 0; first < pixels; first += RUN) {
        const int count = CN_MIN(RUN, pixels - first);
        if (channels == 3)
            find_bins(samples + (size_t)first * 3, count, 3, run);
        else
            find_bins(samples + first, count, 1, run);
        int i = 0;
        for (; i + TALLIES <= count; i += TALLIES)
            for (int tally = 0; tally < TALLIES; tally++)
                tallies[run[i + tally]][tally]++;
        for (; i < count; i++)
            tallies[run[i]][0]++;
    }
    for (int bin = 0; bin < CN_COLOUR_BINS; bin++) {
        uint32_t total = 0;
        for (int tally = 0; tally < TALLIES; tally++)
            total += tallies[bin][tally];
        if (total)
            __atomic_fetch_add(&bins[bin], total, __ATOMIC_RELAXED);
    }
}
