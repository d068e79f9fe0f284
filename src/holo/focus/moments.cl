#include "holo/focus/moments.h"
#include "image/smooth.clh"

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

/* Writes counted[band of rows][x]: whether all of that piece of a column lies inside the rim. */
ITEM_KERNEL void focus_inside(item_id item, GLOBAL const smooth_cell *weights, int columns,
                              int rows, int frame_width, int frame_height, int left, int top,
                              int width, GLOBAL uint32_t *counted)
{
    float least = 1;
    for (int row = 0; row < CN_FOCUS_ROWS; row++)
        least =
            fminf(least, smooth_at(weights, columns, rows, left + item.x,
                                   top + item.y * CN_FOCUS_ROWS + row, frame_width, frame_height));
    counted[item.y * width + item.x] = least > 0.5f;
}

/* Writes sums[sum][band of rows][x]. The height is a multiple of CN_FOCUS_ROWS. */
ITEM_KERNEL void focus_band_sums(item_id item, GLOBAL const float2 *field, int width, int bands,
                                 GLOBAL const uint32_t *counted, GLOBAL float *sums)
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
    const float share = counted[item.y * width + item.x] ? 1.0f : 0.0f;
    own[CN_SUM_PIXELS * stride] = share * CN_FOCUS_ROWS;
    own[CN_SUM_POWER * stride] = share * power;
    own[CN_SUM_POWER2 * stride] = share * power2;
    own[CN_SUM_SQUARE_RE * stride] = share * square_re;
    own[CN_SUM_SQUARE_IM * stride] = share * square_im;
    own[CN_SUM_CHANGE * stride] = share * change;
    own[CN_SUM_CHANGE2 * stride] = share * change2;
    own[CN_SUM_BLACK * stride] = share * black;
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
