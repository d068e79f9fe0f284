/* See exposure.h. */
#include "image/mosaic.h"

/* Patches of 3x3 pixels, evenly spread, whose middles are at even x and y. */
ITEM_KERNEL void exposure_patches(item_id item, GLOBAL const float *image, int width, int height,
                                  int columns, int rows, GLOBAL float *patches)
{
    const int x = 2 + 2 * (item.x * ((width - 2) / 2) / columns);
    const int y = 2 + 2 * (item.y * ((height - 2) / 2) / rows);
    for (int i = 0; i < 9; i++)
        patches[(item.y * columns + item.x) * 9 + i] =
            image[(size_t)(y + i / 3 - 1) * width + x + i % 3 - 1];
}

FUNCTION float of_place(int place, float first, float second, float third, float fourth)
{
    return place == 0 ? first : place == 1 ? second : place == 2 ? third : fourth;
}

FUNCTION float gain_of(cn_mosaic_map map, int place)
{
    return of_place(place, map.gains[0], map.gains[1], map.gains[2], map.gains[3]);
}

ITEM_KERNEL void mosaic_level(item_id item, GLOBAL float *image, int width, cn_mosaic_map map)
{
    const int place = item.x % 2 + item.y % 2 * 2;
    const size_t pixel = (size_t)item.y * width + item.x;
    image[pixel] = image[pixel] * gain_of(map, place) +
                   of_place(place, map.offsets[0], map.offsets[1], map.offsets[2], map.offsets[3]);
}

/* Reads only the places that it does not write. The frame's edges are mirrors. */
ITEM_KERNEL void mosaic_fill(item_id item, GLOBAL float *image, int width, int height,
                             cn_mosaic_map map)
{
    const int place = item.x % 2 + item.y % 2 * 2;
    if (gain_of(map, place) > 0)
        return;
    const int left = item.x > 0 ? item.x - 1 : 1,
              right = item.x < width - 1 ? item.x + 1 : width - 2;
    const size_t row = (size_t)item.y * width;
    const size_t above = item.y > 0 ? row - width : row + width;
    const size_t below = item.y < height - 1 ? row + width : row - width;
    float sum = 0, count = 0;
    if (gain_of(map, place ^ 1) > 0) {
        sum += image[row + left] + image[row + right];
        count += 2;
    }
    if (gain_of(map, place ^ 2) > 0) {
        sum += image[above + item.x] + image[below + item.x];
        count += 2;
    }
    if (count == 0) {
        sum =
            image[above + left] + image[above + right] + image[below + left] + image[below + right];
        count = 4;
    }
    image[row + item.x] = sum / count;
}
