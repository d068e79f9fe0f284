/* How a fit divides its work, worked out once from the optics.
 *
 * The depth range is cut into slabs. A disc is drawn, slightly out of focus, as a small patch in
 * the middle plane of its slab, and one transform for each slab carries all patches to the sensor.
 * The search runs on levels, each for discs twice as large as the one before. */
#ifndef CN_HOLO_FIT_LAYOUT_H
#define CN_HOLO_FIT_LAYOUT_H

#include "core/error.h"
#include "holo/fit/types.h"

#include <stdbool.h>

enum { CN_MAX_SLABS = 512, CN_MAX_LEVELS = 8 };

/* Lengths in um, at the frame's own resolution. */
typedef struct cn_fit_setup {
    int width, height;
    double wavelength; /* in the medium */
    double pixel;
    double z_low, z_high;               /* 0 <= z_low <= z_high */
    double diameter_low, diameter_high; /* a hint; 0 when there is none */
    bool quick;
} cn_fit_setup;

typedef struct cn_slab {
    int z;
    float end; /* where the next begins */
    float band;
} cn_slab;

/* A periodic grid, centred on the frame, and the planes searched on it. */
typedef struct cn_level {
    double diameter;
    int width, height;
    double pixel, left, top;
    double z_first, z_step;
    int planes;
} cn_level;

typedef struct cn_layout {
    cn_fit_setup setup;
    int binning;  /* frame pixels along the side of a working pixel */
    double pixel; /* the working pixel, in um */
    cn_fit_limits limits;
    float band; /* the highest frequency in the model */
    float tail; /* how far a patch reaches past the geometric blur */
    int slab_count, level_count;
    cn_slab slabs[CN_MAX_SLABS];
    cn_level levels[CN_MAX_LEVELS];
    cn_radial_sample nodes[CN_MAX_NODES];
} cn_layout;

cornu_status cn_layout_plan(const cn_fit_setup *setup, cn_layout *layout, cn_error *error);

int cn_layout_slab_at(const cn_layout *layout, float z);

/* As in cn_radial_sample, for any frequency. */
double cn_layout_axial(const cn_layout *layout, double frequency);
float cn_layout_slope(const cn_layout *layout, float frequency);

#endif
