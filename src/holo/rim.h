/* The lit part of a frame whose beam leaves corners unlit, less the beam's rim. */
#ifndef CN_HOLO_RIM_H
#define CN_HOLO_RIM_H

#include "image/smooth.h"

typedef struct cn_rim {
    cn_smooth light; /* its cells end up as weights: 0 in the dark and on the rim, rising to 1 */
    float (*cells)[2];
    int *distances, *queue;
    bool is_found; /* else the cells mean nothing */
} cn_rim;

/* Clear it also after a failure. */
cornu_status cn_rim_create(cn_arena *arena, int width, int height, cn_rim *rim, cn_error *error);
void cn_rim_clear(cn_rim *rim);

/* `light` is height x width floats. Waits for the device. */
cornu_status cn_rim_find(cn_rim *rim, const cn_buffer *light, cn_error *error);

/* Sets the pixels of weight 0 to NaN, which smoothing leaves out. */
void cn_rim_remove(const cn_rim *rim, cn_buffer *light);

/* Multiplies by the weights. */
void cn_rim_fade(const cn_rim *rim, cn_buffer *contrast);

#endif
