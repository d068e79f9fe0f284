#include "holo/focus/outline.h"

#include "core/arithmetic.h"

#include <math.h>

enum { LEAST_SHADOW = 40 };

/* With more of the pattern too fine for the view, it is that detail which tells the focus. */
static const double MOST_DETAIL = 0.4;

/* The first Fresnel zone's radius runs from this many pixels of a view to this share of it. */
static const double NARROWEST_ZONE = 2.5, WIDEST_ZONE = 0.25;

/* A mask must leave less than this share of the view's pattern. */
static const double MOST_LEFT = 0.5;

cornu_status cn_find_outline(cn_viewer *viewer, const cn_geometry *frame, const cn_buffer *contrast,
                             const cn_smooth *profile, double *z, cn_error *error)
{
    *z = NAN;
    const cn_view whole = cn_view_of(frame->width, frame->height, 0, 0, INFINITY);
    CN_TRY(cn_viewer_survey(viewer, contrast, whole, error));
    const cn_view view = cn_view_of_pattern(viewer->host, whole);
    if (view.width == 0)
        return CORNU_OK;
    cn_shadow shadow;
    CN_TRY(cn_viewer_load(viewer, contrast, profile, view, &shadow, error));
    if (shadow.pixels < LEAST_SHADOW || shadow.detail > MOST_DETAIL)
        return CORNU_OK;

    const double pixel = view.scale * frame->optics.pixel;
    const double wavelength = frame->optics.wavelength / pixel;
    const double widest = WIDEST_ZONE * CN_MAX(view.width, view.height);
    const cn_shadow_search search = {wavelength, NARROWEST_ZONE * NARROWEST_ZONE / wavelength,
                                     widest * widest / wavelength, MOST_LEFT * shadow.energy};
    cn_placing placing;
    CN_TRY(cn_viewer_focus(viewer, search, &placing, error));
    *z = placing.z * pixel;
    return CORNU_OK;
}
