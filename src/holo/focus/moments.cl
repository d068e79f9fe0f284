#include "holo/focus/moments.h"

ITEM_KERNEL void focus_crop(item_id item, GLOBAL const float *frame, int frame_width, int left,
                            int top, int width, GLOBAL float *part)
{
    part[(size_t)item.y * width + item.x] =
        frame[(size_t)(top + item.y) * frame_width + left + item.x];
}

/* Writes sums[sum][band of rows][x]. The height is a multiple of CN_FOCUS_ROWS. */
ITEM_KERNEL void focus_band_sums(item_id item, GLOBAL const float2 *field, int width, int bands,
                                 GLOBAL float *sums)
{
    GLOBAL const float2 *column = field + (size_t)item.y * CN_FOCUS_ROWS * width + item.x;
    float power = 0, power2 = 0, square_re = 0, square_im = 0, change = 0;
    float last_re = column[0].x - 1, last_im = column[0].y;
    UNROLL
    for (int row = 0; row < CN_FOCUS_ROWS; row++) {
        const float re = column[row * width].x - 1, im = column[row * width].y;
        const float here = re * re + im * im;
        power += here;
        power2 += here * here;
        square_re += re * re - im * im;
        square_im += 2 * re * im;
        change += (re - last_re) * (re - last_re) + (im - last_im) * (im - last_im);
        last_re = re;
        last_im = im;
    }
    GLOBAL float *own = sums + item.y * width + item.x;
    const size_t stride = (size_t)bands * width;
    own[CN_SUM_POWER * stride] = power;
    own[CN_SUM_POWER2 * stride] = power2;
    own[CN_SUM_SQUARE_RE * stride] = square_re;
    own[CN_SUM_SQUARE_IM * stride] = square_im;
    own[CN_SUM_CHANGE * stride] = change;
}

/* Adds the bands, to give columns[sum][x]. */
ITEM_KERNEL void focus_column_sums(item_id item, GLOBAL const float *sums, int width, int bands,
                                   GLOBAL float *columns)
{
    float total = 0;
    for (int band = 0; band < bands; band++)
        total += sums[((size_t)item.y * bands + band) * width + item.x];
    columns[item.y * width + item.x] = total;
}
