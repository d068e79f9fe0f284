/* Places a large object by its shadow, in a view of the frame.
 *
 * Its shadow on the sensor is about as compact as it is, and a thick one gathers light like a lens.
 * So it is first placed where a mask explains the hologram best, and then where that mask's
 * outline, free of the twin image, is steepest. Lengths are in the view's pixels. Every call waits
 * for the device. */
#ifndef CN_HOLO_FOCUS_VIEWER_H
#define CN_HOLO_FOCUS_VIEWER_H

#include "holo/beam.h"
#include "holo/focus/view.h"
#include "holo/retrieval.h"

enum { CN_VIEW_PIXELS = CN_VIEW_GRID * CN_VIEW_GRID, CN_VIEW_BATCH = 8 };

/* It starts as zeros but for the arena, and takes its memory when it is first needed. */
typedef struct cn_viewer {
    cn_arena *arena;
    float *host; /* room for a complex image of the grid */

    cn_buffer *light, *energy, *scratch, *spectrum, *sums;
    cn_beam beam;
    bool misleads_free_mask; /* the loaded pattern does */
    cn_retrieval retrieval;
} cn_viewer;

void cn_viewer_free(cn_viewer *viewer);

/* The square of this side round a place, moved or cut to lie in the frame. */
cn_view cn_view_of(int frame_width, int frame_height, double x, double y, double side);

/* Leaves the mean squared contrast in `host`. */
cornu_status cn_viewer_survey(cn_viewer *viewer, const cn_buffer *contrast, cn_view view,
                              cn_error *error);

/* From such an image: the view of its strong pattern. Its width is 0 if there is none. */
cn_view cn_view_of_pattern(const float *energy, cn_view whole);

/* Of a view: the pixels in deep shadow, the energy of its amplitude, and the share of that much
 * again which is too fine for it. */
typedef struct cn_shadow {
    int pixels;
    double energy, detail;
} cn_shadow;

/* Takes the view's amplitude. `profile` is what the frame was flattened by, or NULL. */
cornu_status cn_viewer_load(cn_viewer *viewer, const cn_buffer *contrast, const cn_smooth *profile,
                            cn_view view, cn_shadow *shadow, cn_error *error);

/* The depths to try, and the energy that a mask may leave at most. */
typedef struct cn_shadow_search {
    double wavelength, near, far, most_left;
} cn_shadow_search;

typedef struct cn_placing {
    double z;     /* NaN if no mask explains enough, or the best is at an end of the search */
    bool absorbs; /* a flat object that delays no light explains the view */
} cn_placing;

/* After loading. */
cornu_status cn_viewer_focus(cn_viewer *viewer, cn_shadow_search search, cn_placing *placing,
                             cn_error *error);

/* After that: leaves in `host` what the objects at this depth add to the beam. */
cornu_status cn_viewer_retrieve(cn_viewer *viewer, float wavelength, cn_placing placing,
                                cn_error *error);

/* Takes a complex image of the grid, and where its slopes count. */
cornu_status cn_viewer_load_light(cn_viewer *viewer, const void *light, const float *marks,
                                  cn_error *error);

/* The sums of the slope's cube, with that light carried back by CN_VIEW_BATCH distances. */
cornu_status cn_viewer_slopes(cn_viewer *viewer, float wavelength, const float *depths,
                              double *sums, cn_error *error);

#endif
