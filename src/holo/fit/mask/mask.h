/* An object of any shape, as a thin screen at one depth. Lengths are in working pixels. */
#ifndef CN_HOLO_FIT_MASK_MASK_H
#define CN_HOLO_FIT_MASK_MASK_H

#include "holo/fit/layout.h"

#include <complex.h>
#include <stddef.h>
#include <stdint.h>

/* The margin lies round the outline, and holds the blur of its edge. */
enum cn_mask_region { CN_OPEN, CN_MARGIN, CN_INSIDE };

/* Of an outline. The lengths are its greatest and least caliper (Feret) diameters, and the angle is
 * that of the major axis of its second moments, from x towards y. */
typedef struct cn_silhouette {
    float x, y;
    float area, perimeter, longest, shortest, angle;
    float left, top, right, bottom;
} cn_silhouette;

/* Starts as zeros. Its images cover the window, row by row. */
typedef struct cn_mask {
    cn_window window;
    float complex *light; /* what it takes out of the beam: 1 where it is opaque */
    uint8_t *region;

    float z, z_error; /* which is 0 until it has been focused */
    bool is_flat;     /* its edge has been much steeper in one plane than in those about it */
    bool absorbs;     /* its shadow was explained without any delay of the light */
    bool has_parts;   /* it has taken on another, which may be much fainter */
    cn_silhouette silhouette;
    float complex mean; /* of its light, inside */
    float level, noise; /* amplitudes: its own, and the median one round it */
    float energy;       /* the sum of its light's squares */
    float asymmetry;    /* the share of that which is not round, beyond chance */
    float misfit;       /* and what it leaves in its window beyond chance, over its energy */
} cn_mask;

static inline size_t cn_window_pixels(cn_window window)
{
    return (size_t)window.width * (size_t)window.height;
}

static inline float cn_power(float complex value)
{
    return crealf(value) * crealf(value) + cimagf(value) * cimagf(value);
}

/* Its edge, and its twin, let up to half of the beam's amplitude seem to pass. */
static inline bool cn_mask_is_opaque(const cn_mask *mask)
{
    return mask->is_flat && cn_power(1 - mask->mean) < 0.25f;
}

static inline bool cn_silhouette_is_cut(const cn_fit_limits *limits, const cn_silhouette *shape)
{
    return shape->left < 1 || shape->top < 1 || shape->right > (float)limits->width - 2 ||
           shape->bottom > (float)limits->height - 2;
}

/* The whole tiles that hold a box, within one period of the padded plane. */
cn_window cn_window_round(const cn_fit_limits *limits, float left, float top, float right,
                          float bottom, float z);

/* Gives it another window, and keeps what lies in both. */
cornu_status cn_mask_move(cn_mask *mask, cn_window window, cn_error *error);
cornu_status cn_mask_copy(const cn_mask *mask, cn_mask *copy, cn_error *error);
void cn_mask_free(cn_mask *mask);

/* Takes on another's light and region where it has none itself. Only its box is brought up to date.
 */
cornu_status cn_mask_absorb(const cn_fit_limits *limits, cn_mask *mask, const cn_mask *part,
                            cn_error *error);

/* Marks a disc as inside, from which an outline can be traced. */
void cn_mask_mark_disc(cn_mask *mask, float x, float y, float radius);

/* Whether a pixel of at least this region lies within a square's half side of a place. */
bool cn_mask_is_near(const cn_mask *mask, enum cn_mask_region region, float x, float y,
                     float reach);

#endif
