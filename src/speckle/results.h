/* What is done with whole maps: the models, and means over time. */
#ifndef CN_SPECKLE_RESULTS_H
#define CN_SPECKLE_RESULTS_H

#include "device/device.h"
#include "speckle/recipe.h"

/* Turns a map of K^2 into recipe.result. */
void cn_apply_recipe(cn_device *device, cn_recipe recipe, int width, int height, cn_buffer *map);

void cn_square_map(cn_device *device, const cn_buffer *map, int width, int height,
                   cn_buffer *squares);

/* A mean for each pixel, over the maps in which it has a value. */
typedef struct cn_mean {
    cn_device *device;
    int width, height;
    size_t maps;
    cn_buffer *sums, *excesses, *counts;
} cn_mean;

cn_mean cn_mean_create(cn_arena *arena, int width, int height);
void cn_mean_add(cn_mean *mean, const cn_buffer *map);

/* Gives the mean of at least one map, and starts anew. */
void cn_mean_take(cn_mean *mean, cn_buffer *map);

#endif
