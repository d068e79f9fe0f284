/* A fit as operations use it: made from their parameters, and given their frames. */
#ifndef CN_HOLO_FIT_FITTER_H
#define CN_HOLO_FIT_FITTER_H

#include "holo/fit/fit.h"
#include "holo/optics.h"

/* Starts as zeros, and must not move. */
typedef struct cn_fitter {
    cn_fit fit;
    cn_geometry geometry;
    double medium;       /* its refractive index */
    cn_buffer *raw;      /* the last frame as recorded, in floats */
    cn_buffer *remapped; /* the same on the equivalent hologram's grid; NULL in a plane wave */
} cn_fitter;

/* Call it in `prepare`, and cn_fit_destroy at the end, also after a failure. */
cornu_status cn_fitter_create(cn_fitter *fitter, cn_step *step, const cn_geometry *geometry,
                              bool quick);

/* The images are as for a cn_detect_method. */
cornu_status cn_fitter_run(cn_fitter *fitter, cn_step *step, const cn_buffer *contrast,
                           const cn_buffer *recorded);

/* Its first two parts, which cn_fit_finish follows. The first fills `raw`, and the second reads it.
 */
cornu_status cn_fitter_take_raw(cn_fitter *fitter, cn_step *step, const cn_buffer *recorded);
cornu_status cn_fitter_load(cn_fitter *fitter, cn_step *step, const cn_buffer *contrast);

/* A particle's true place, and its distance inside the volume along x, y or z in working pixels.
 * The volume ends at the centres of the outer pixels. */
cn_true_place cn_fitter_place(const cn_fitter *fitter, const cn_particle *particle);
double cn_fitter_inset(const cn_fitter *fitter, const cn_particle *particle, int axis);

/* Whether it is in the volume, as far as the fit can tell. */
bool cn_fitter_holds_along(const cn_fitter *fitter, const cn_particle *particle, int axis);
bool cn_fitter_holds(const cn_fitter *fitter, const cn_particle *particle);

#endif
