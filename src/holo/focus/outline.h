/* The depth of a large object whose shadow rules the frame.
 *
 * Kurtosis misplaces it. Its shadow on the sensor is about as compact as it is, and a thick one
 * gathers light like a lens. So it is first placed where a mask explains the hologram best, and
 * then where that mask's outline, free of the twin image, is steepest. */
#ifndef CN_HOLO_FOCUS_OUTLINE_H
#define CN_HOLO_FOCUS_OUTLINE_H

#include "holo/optics.h"
#include "holo/retrieval.h"
#include "image/smooth.h"

/* It starts as zeros but for the first two, and takes most of its memory at the first shadow. */
typedef struct cn_outline_finder {
    cn_arena *arena;
    const cn_geometry *frame;

    cn_buffer *light, *energy, *scratch, *spectrum, *sums;
    cn_smooth beam;
    cn_retrieval retrieval;
    float *host;
} cn_outline_finder;

/* `profile` is what the frame was flattened by, or NULL. *z is a positive depth in the equivalent
 * scene, or NaN if no such object is there. Waits for the device. */
cornu_status cn_find_outline(cn_outline_finder *finder, const cn_buffer *contrast,
                             const cn_smooth *profile, double *z, cn_error *error);
void cn_outline_finder_free(cn_outline_finder *finder);

#endif
