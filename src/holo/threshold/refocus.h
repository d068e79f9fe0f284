/* A second look at large objects, whose focus the Tenengrad of the amplitude misplaces.
 *
 * Out of focus, a disc's edge throws a bright spot with steeper slopes than the edge has in focus.
 * The field's squared gradient has nearly the same sum in every plane, and in focus it gathers on
 * the outline. So the sum of its 3/2 power peaks there. A higher power would favour the spot. */
#ifndef CN_HOLO_THRESHOLD_REFOCUS_H
#define CN_HOLO_THRESHOLD_REFOCUS_H

#include "holo/sweep.h"
#include "holo/threshold/records.h"

/* Lengths are in um, and of the equivalent scene. */
typedef struct cn_refocus_target {
    size_t region; /* for the caller */
    cn_box box;
    double near, far; /* the depths to look through */
    double z;         /* the result */

    int first, last, best;
    double previous, before, peak, after;
} cn_refocus_target;

/* It starts as zeros but for the first two, and takes its memory when it is first needed. */
typedef struct cn_refocuser {
    cn_geometry geometry; /* with planes that are close enough to catch a sharp edge */
    cn_buffer *fields;    /* any scratch buffer; one that is too small is replaced */
    cn_sweep *sweep;
    int chunk;
    cn_buffer *boxes, *sums;
    float *host_sums;
    cn_refocus_target *targets;
    size_t count, capacity;
} cn_refocuser;

cornu_status cn_refocuser_add(cn_refocuser *refocuser, cn_refocus_target target, cn_error *error);

/* Sets each target's z, whatever the others are. Waits for the device. */
cornu_status cn_refocuser_run(cn_refocuser *refocuser, cn_arena *arena, const cn_buffer *contrast,
                              cn_error *error);
void cn_refocuser_free(cn_refocuser *refocuser);

#endif
