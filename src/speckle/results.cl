/* Maps of K^2 to results, in place, and means of maps. Each result has a kernel of its own, as a
 * branch would stop the CPU from vectorising. */
#include "speckle/recipe.clh"

FUNCTION void convert(item_id item, cn_recipe recipe, int result, int width, GLOBAL float *map)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    map[pixel] = result_of(recipe, result, map[pixel]);
}

ITEM_KERNEL void square_to_bandyopadhyay(item_id item, cn_recipe recipe, int width,
                                         GLOBAL float *map)
{
    convert(item, recipe, CN_BANDYOPADHYAY, width, map);
}

ITEM_KERNEL void square_to_simple(item_id item, cn_recipe recipe, int width, GLOBAL float *map)
{
    convert(item, recipe, CN_SIMPLE, width, map);
}

ITEM_KERNEL void square_to_fercher_briers(item_id item, cn_recipe recipe, int width,
                                          GLOBAL float *map)
{
    convert(item, recipe, CN_FERCHER_BRIERS, width, map);
}

ITEM_KERNEL void square_to_gaussian(item_id item, cn_recipe recipe, int width, GLOBAL float *map)
{
    convert(item, recipe, CN_GAUSSIAN, width, map);
}

ITEM_KERNEL void square_to_contrast(item_id item, cn_recipe recipe, int width, GLOBAL float *map)
{
    convert(item, recipe, CN_CONTRAST, width, map);
}

ITEM_KERNEL void square_map(item_id item, GLOBAL const float *map, int width, GLOBAL float *squares)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    squares[pixel] = map[pixel] * map[pixel];
}

/* Kahan's summation, which stays accurate over any number of maps. NaN is left out. */
ITEM_KERNEL void add_to_mean(item_id item, GLOBAL const float *map, int width, GLOBAL float *sums,
                             GLOBAL float *excesses, GLOBAL int32_t *counts)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float value = map[pixel];
    const float term = (value == value ? value : 0.0f) - excesses[pixel];
    const float sum = sums[pixel] + term;
    excesses[pixel] = (sum - sums[pixel]) - term;
    sums[pixel] = sum;
    counts[pixel] += value == value ? 1 : 0;
}

ITEM_KERNEL void take_mean(item_id item, GLOBAL const float *sums, GLOBAL const int32_t *counts,
                           int width, GLOBAL float *map)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float mean = sums[pixel] / (float)counts[pixel];
    map[pixel] = counts[pixel] > 0 ? mean : NO_RESULT;
}

ITEM_KERNEL void divide_by_baseline(item_id item, GLOBAL const float *baseline, int width,
                                    int height, GLOBAL float *maps)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const size_t place = (size_t)item.z * height * width + pixel;
    const float ratio = maps[place] / baseline[pixel];
    maps[place] = baseline[pixel] > 0 ? ratio : NO_RESULT;
}
