/* Lane x goes through the samples x, x + lanes and so on, so that sums repeat on every device. */
#include "image/runs.h"
#include "pipeline/nodes/tally.h"

/* What each addition rounds off is kept apart (Knuth's two-sum). Only finite samples count. */
ITEM_KERNEL void flow_tally(item_id item, GLOBAL const float *samples, int64_t count, int lanes,
                            GLOBAL float *planes)
{
    const int lane = item.x * CN_RUN, width = CN_RUN_LENGTH(lanes - lane);
    float sum[CN_RUN], rounding[CN_RUN], least[CN_RUN], greatest[CN_RUN];
    int counted[CN_RUN], zeros[CN_RUN];
    for (int i = 0; i < CN_RUN; i++) {
        sum[i] = rounding[i] = 0;
        least[i] = float_from_bits(0x7f800000u);
        greatest[i] = float_from_bits(0xff800000u);
        counted[i] = zeros[i] = 0;
    }
    for (int64_t first = lane; first < count; first += lanes) {
        const int present = count - first < width ? (int)(count - first) : width;
        for (int i = 0; i < CN_RUN_LENGTH(present); i++) {
            const float sample = samples[first + i];
            const bool counts = fabsf(sample) < float_from_bits(0x7f800000u);
            const float term = counts ? sample : 0, total = sum[i] + term, taken = total - sum[i];
            rounding[i] += (sum[i] - (total - taken)) + (term - taken);
            sum[i] = total;
            least[i] = counts & (sample < least[i]) ? sample : least[i];
            greatest[i] = counts & (sample > greatest[i]) ? sample : greatest[i];
            counted[i] += counts;
            zeros[i] += sample == 0;
        }
    }
    for (int i = 0; i < width; i++) {
        planes[CN_TALLY_SUM * lanes + lane + i] = sum[i];
        planes[CN_TALLY_ROUNDING * lanes + lane + i] = rounding[i];
        planes[CN_TALLY_LEAST * lanes + lane + i] = least[i];
        planes[CN_TALLY_GREATEST * lanes + lane + i] = greatest[i];
        planes[CN_TALLY_COUNT * lanes + lane + i] = (float)counted[i];
        planes[CN_TALLY_ZEROS * lanes + lane + i] = (float)zeros[i];
    }
}

/* Raises the mark to `number` if any byte differs, so the mark never needs clearing. */
ITEM_KERNEL void flow_differ(item_id item, GLOBAL const uint8_t *a, GLOBAL const uint8_t *b,
                             int row, uint32_t number, GLOBAL uint32_t *mark)
{
    const size_t at = (size_t)item.y * row + item.x;
    if (a[at] != b[at])
        atomic_max_u32(mark, number);
}
