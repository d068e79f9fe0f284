/* How a fit divides its work, worked out once from the optics.
 *
 * The depth range is cut into slabs. A particle is drawn, slightly out of focus, as a small patch
 * in the middle plane of its slab, and one transform for each slab carries all patches to the
 * sensor. The search runs on levels, each for particles twice as large as the one before. */
#ifndef CN_HOLO_FIT_LAYOUT_H
#define CN_HOLO_FIT_LAYOUT_H

#include "core/error.h"
#include "holo/fit/types.h"

#include <stdbool.h>

enum { CN_MAX_SLABS = 512, CN_MAX_LEVELS = 8 };

/* Over its taper, how far a patch reaches past the geometric blur. */
#define CN_TAIL 0.8f

/* Lengths in um, at the frame's own resolution, and of the equivalent scene in a plane wave. */
typedef struct cn_fit_setup {
    int width, height;
    double wavelength;                  /* in the medium */
    double pixel, medium;               /* the latter is its refractive index */
    double z_low, z_high;               /* 0 <= z_low <= z_high */
    double diameter_low, diameter_high; /* a hint; 0 when there is none */
    double index_low, index_high;       /* of spheres, over the medium's */
    double aperture;                    /* a hint, in cycles for each um; 0 when there is none */
    double source_distance;             /* 0 for a plane wave */
    bool has_index_hint;
    bool is_mirrored; /* the true depths are negative */
    bool quick;
} cn_fit_setup;

typedef struct cn_slab {
    int z;
    float end; /* where the next begins */
} cn_slab;

/* A periodic grid, centred on the frame, and the planes searched on it. */
typedef struct cn_level {
    double diameter;
    int width, height;
    double pixel, left, top;
    double z_first, z_step;
    int bundles, bundle; /* of so many planes each */
    double band;         /* in cycles for each of its pixels */
} cn_level;

typedef struct cn_layout {
    cn_fit_setup setup;
    int binning;  /* frame pixels along the side of a working pixel */
    double pixel; /* the working pixel, in um */
    cn_fit_limits limits;
    float band; /* the highest frequency in the model */
    float slab_blur;
    float search_low, search_high; /* the depths that the finest level covers */
    int slab_count, level_count;
    cn_slab slabs[CN_MAX_SLABS];
    cn_level levels[CN_MAX_LEVELS];
    cn_radial_samples samples; /* for perfect optics, and without weights */
} cn_layout;

cornu_status cn_layout_plan(const cn_fit_setup *setup, cn_layout *layout, cn_error *error);

/* Of the finest level: its pixels in all its planes. */
double cn_layout_cells(const cn_layout *layout);

int cn_layout_slab_at(const cn_layout *layout, float z);

/* The highest frequency that a particle can send to the sensor before its light would wrap round
 * the padded frame, less the taper; and before a point source's coma grows large. */
float cn_layout_full_band(const cn_layout *layout, const cn_particle *particle);

/* The most of a particle's energy that lies in a point source's coma, which its patch lacks. */
float cn_layout_undrawn_share(const cn_layout *layout, const cn_particle *particle);

/* Whether it lies over the frame. If not, a few fringes of anything may pass for it. */
bool cn_is_in_view(const cn_fit_limits *limits, const cn_particle *particle);

/* As in cn_radial_samples, for any frequency. */
double cn_layout_axial(const cn_layout *layout, double frequency);
float cn_layout_slope(const cn_layout *layout, float frequency);

#endif
