/* See registration.h. */
#include "speckle/branchless.clh"
#include "speckle/correlation.h"
#include "speckle/recipe.h"
#include "speckle/stretch.clh"

/* Whatever the maps hold, the bins hold about the root of K, whose noise is nearly even. */
FUNCTION void bin_to_contrast(item_id item, cn_binning binning, int bin, GLOBAL const float *planes,
                              GLOBAL float *bins)
{
    const size_t second =
        binning.result == CN_MOMENTS ? (size_t)binning.map_width * binning.map_height : 0;
    float sum = 0, other = 0;
    UNROLL
    for (int y = 0; y < bin; y++) {
        GLOBAL const float *row = planes + (size_t)(bin * item.y + y) * binning.map_width;
        UNROLL
        for (int x = 0; x < bin; x++) {
            sum += row[(size_t)item.x * bin + x];
            other += row[second + (size_t)item.x * bin + x];
        }
    }
    const float mean = sum / (float)(bin * bin);
    const float square = chosen(binning.result == CN_MOMENTS, sum / other,
                                chosen(binning.result == CN_CONTRAST, mean * mean, 1 / (1 + mean)));
    const bool is_inside = (min(item.x, item.y) * bin >= binning.margin) &
                           ((item.x + 1) * bin + binning.margin <= binning.map_width) &
                           ((item.y + 1) * bin + binning.margin <= binning.map_height);
    bins[(size_t)item.y * binning.width + item.x] = chosen(
        is_inside & (square == square), sqrtf(sqrtf(fminf(fmaxf(square, 0.0f), 2.0f))), NO_RESULT);
}

ITEM_KERNEL void bin_maps_by_2(item_id item, cn_binning binning, GLOBAL const float *planes,
                               GLOBAL float *bins)
{
    bin_to_contrast(item, binning, 2, planes, bins);
}

ITEM_KERNEL void bin_maps_by_4(item_id item, cn_binning binning, GLOBAL const float *planes,
                               GLOBAL float *bins)
{
    bin_to_contrast(item, binning, 4, planes, bins);
}

ITEM_KERNEL void coarsen_bins(item_id item, GLOBAL const float *fine, int fine_width, int factor,
                              GLOBAL float *coarse)
{
    float sum = 0, count = 0;
    for (int y = factor * item.y; y < factor * (item.y + 1); y++)
        for (int x = factor * item.x; x < factor * (item.x + 1); x++) {
            const float value = fine[(size_t)y * fine_width + x];
            sum += chosen(value == value, value, 0);
            count += chosen(value == value, 1, 0);
        }
    coarse[item.y * (fine_width / factor) + item.x] =
        2 * count > (float)(factor * factor) ? sum / count : NO_RESULT;
}

/* Sums down a band of each column; item.y is the shift and item.z the band. */
ITEM_KERNEL void correlate_columns(item_id item, cn_shift_grid search,
                                   GLOBAL const float *reference, GLOBAL const float *bins,
                                   GLOBAL float *columns)
{
    const int x = item.x * STRETCH, lanes = lanes_from(x, search.width);
    const int right = search.left + item.y % search.side, down = search.top + item.y / search.side;
    const int first = max(-right - x, 0), end = min(lanes, search.width - right - x);
    const int bottom = min((item.z + 1) * search.band_rows, search.height - max(down, 0));
    float sums[CN_CORRELATION_SUMS][STRETCH];
    UNROLL
    for (int i = 0; i < CN_CORRELATION_SUMS; i++)
        LANES_BETWEEN (0, lanes) {
            sums[i][lane] = 0;
        }
    for (int y = max(item.z * search.band_rows, -down); y < bottom; y++) {
        const int64_t own = (int64_t)y * search.width + x,
                      other = own + down * search.width + right;
        LANES_BETWEEN (first, end) {
            const float product = reference[own + lane] * bins[other + lane];
            const bool counts = product == product;
            const float a = chosen(counts, reference[own + lane], 0);
            const float b = chosen(counts, bins[other + lane], 0);
            sums[CN_PAIRS][lane] += chosen(counts, 1, 0);
            sums[CN_SUM_A][lane] += a;
            sums[CN_SUM_B][lane] += b;
            sums[CN_SUM_AA][lane] += a * a;
            sums[CN_SUM_BB][lane] += b * b;
            sums[CN_SUM_AB][lane] += a * b;
        }
    }
    UNROLL
    for (int i = 0; i < CN_CORRELATION_SUMS; i++) {
        const size_t row = ((size_t)item.y * CN_CORRELATION_SUMS + i) * search.bands + item.z;
        LANES_BETWEEN (0, lanes) {
            columns[row * search.width + x + lane] = sums[i][lane];
        }
    }
}

/* Leaves `ways` partial sums of each row, for the host to finish. */
ITEM_KERNEL void sum_correlations(item_id item, GLOBAL const float *columns, int length, int ways,
                                  GLOBAL float *sums)
{
    float sum = 0;
    for (int i = item.x; i < length; i += ways)
        sum += columns[(size_t)item.y * length + i];
    sums[item.y * ways + item.x] = sum;
}

/* Bilinear, from `right` and `down` further on; NaN outside. A whole shift copies the values. */
ITEM_KERNEL void shift_planes(item_id item, GLOBAL const float *planes, int width, int height,
                              float right, float down, GLOBAL float *moved)
{
    const int x = item.x * STRETCH, lanes = lanes_from(x, width);
    const int left = x + (int)floorf(right), top = item.y + (int)floorf(down);
    const float across = right - floorf(right), below = down - floorf(down);
    const int next = across > 0, next_row = below > 0;
    const bool has_rows = top >= 0 && top + next_row < height;
    const int first = has_rows ? min(max(-left, 0), lanes) : lanes;
    const int end = max(min(lanes, width - next - left), first);
    const int64_t upper = ((int64_t)item.z * height + top) * width + left;
    const int64_t lower = upper + (int64_t)next_row * width;
    GLOBAL float *target = moved + ((size_t)item.z * height + item.y) * width + x;
    LANES_BETWEEN (0, first) {
        target[lane] = NO_RESULT;
    }
    LANES_BETWEEN (first, end) {
        const float a = planes[upper + lane], b = planes[lower + lane];
        const float high = a + across * (planes[upper + next + lane] - a);
        target[lane] = high + below * (b + across * (planes[lower + next + lane] - b) - high);
    }
    LANES_BETWEEN (end, lanes) {
        target[lane] = NO_RESULT;
    }
}

ITEM_KERNEL void add_to_reference(item_id item, GLOBAL const float *bins, int width, float weight,
                                  GLOBAL float *reference)
{
    const size_t place = (size_t)item.y * width + item.x;
    const float value = bins[place], mean = reference[place];
    reference[place] =
        chosen(mean == mean, chosen(value == value, mean + weight * (value - mean), mean), value);
}
