#include "holo/focus/moments.h"

/* A hot or dead pixel would come back into focus in a periodic frame, so each is held to its
 * neighbours' range, and as much again on both sides. */
ITEM_KERNEL void focus_crop(item_id item, GLOBAL const float *frame, int frame_width, int left,
                            int top, int width, int height, GLOBAL float *part)
{
    GLOBAL const float *corner = frame + (size_t)top * frame_width + left;
    const int columns[3] = {item.x > 0 ? item.x - 1 : 1, item.x,
                            item.x + 1 < width ? item.x + 1 : width - 2};
    const int rows[3] = {item.y > 0 ? item.y - 1 : 1, item.y,
                         item.y + 1 < height ? item.y + 1 : height - 2};
    float least = 1e30f, most = -1e30f;
    UNROLL
    for (int i = 0; i < 8; i++) {
        const int place = i + (i > 3);
        const float value = corner[(size_t)rows[place / 3] * frame_width + columns[place % 3]];
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    const float own = corner[(size_t)item.y * frame_width + item.x];
    const float low = 2 * least - most, high = 2 * most - least;
    part[(size_t)item.y * width + item.x] = own < low ? low : own > high ? high : own;
}

/* Writes sums[sum][band of rows][x]. The height is a multiple of CN_FOCUS_ROWS. */
ITEM_KERNEL void focus_band_sums(item_id item, GLOBAL const float2 *field, int width, int bands,
                                 GLOBAL float *sums)
{
    GLOBAL const float2 *column = field + (size_t)item.y * CN_FOCUS_ROWS * width + item.x;
    float power = 0, power2 = 0, square_re = 0, square_im = 0, change = 0, change2 = 0, black = 0;
    float last_re = column[0].x - 1, last_im = column[0].y;
    UNROLL
    for (int row = 0; row < CN_FOCUS_ROWS; row++) {
        const float re = column[row * width].x - 1, im = column[row * width].y;
        const float here = re * re + im * im;
        power += here;
        power2 += here * here;
        const float darkness = 1 - 2 * ((re + 1) * (re + 1) + im * im);
        black += darkness > 0 ? darkness * here * here : 0;
        square_re += re * re - im * im;
        square_im += 2 * re * im;
        const float slope = (re - last_re) * (re - last_re) + (im - last_im) * (im - last_im);
        change += slope;
        change2 += slope * slope;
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
    own[CN_SUM_CHANGE2 * stride] = change2;
    own[CN_SUM_BLACK * stride] = black;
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
