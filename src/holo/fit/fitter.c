#include "holo/fit/fitter.h"

#include "holo/cone/remap.h"
#include "holo/contrast.h"
#include "holo/fit/setup.h"
#include "image/convert.h"

#include <math.h>

cornu_status cn_fitter_create(cn_fitter *fitter, cn_step *step, const cn_geometry *geometry,
                              bool quick)
{
    cn_fit_setup setup;
    CN_TRY(cn_fit_setup_of(step, geometry, &setup));
    setup.quick = quick;
    fitter->geometry = *geometry;
    fitter->medium = cn_step_value(step, "index")->number;
    const size_t bytes = (size_t)setup.width * setup.height * sizeof(float);
    fitter->raw = cn_arena_buffer(&step->arena, bytes);
    if (setup.source_distance > 0)
        fitter->remapped = cn_arena_buffer(&step->arena, bytes);
    return cn_fit_create(&fitter->fit, &step->arena, &setup, step->error);
}

cornu_status cn_fitter_take_raw(cn_fitter *fitter, cn_step *step, const cn_buffer *recorded)
{
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    return cn_convert_to_float(step->device, recorded, format, fitter->raw, step->error);
}

cornu_status cn_fitter_load(cn_fitter *fitter, cn_step *step, const cn_buffer *contrast)
{
    if (fitter->remapped)
        cn_remap_greatest(step->device, &fitter->geometry, fitter->raw, fitter->remapped);
    return cn_fit_load(&fitter->fit, contrast, fitter->remapped ? fitter->remapped : fitter->raw,
                       step->error);
}

cornu_status cn_fitter_run(cn_fitter *fitter, cn_step *step, const cn_buffer *contrast,
                           const cn_buffer *recorded)
{
    CN_TRY(cn_fitter_take_raw(fitter, step, recorded));
    CN_TRY(cn_fitter_load(fitter, step, contrast));
    return cn_fit_finish(&fitter->fit, step->error);
}

/* In um from the centre of the frame's first pixel. */
static double across(const cn_layout *layout, float working_pixels)
{
    return working_pixels * layout->pixel + (layout->pixel - layout->setup.pixel) / 2;
}

cn_true_place cn_fitter_place(const cn_fitter *fitter, const cn_particle *particle)
{
    const cn_layout *layout = &fitter->fit.layout;
    const cn_fit_limits *limits = &layout->limits;
    const float stretch =
        CN_CONE_COMA(particle, *limits) * particle->place_band * particle->place_band;
    return cn_true_place_of(
        &fitter->geometry,
        across(layout, particle->x - stretch * (particle->x - (float)limits->width / 2)),
        across(layout, particle->y - stretch * (particle->y - (float)limits->height / 2)),
        particle->z * layout->pixel * layout->limits.handedness);
}

double cn_fitter_inset(const cn_fitter *fitter, const cn_particle *particle, int axis)
{
    const cn_layout *layout = &fitter->fit.layout;
    const cn_fit_setup *setup = &layout->setup;
    const double at = axis == CN_Z ? particle->z * layout->pixel
                                   : across(layout, axis == CN_X ? particle->x : particle->y);
    const double low = axis == CN_Z ? setup->z_low : 0;
    const double high = axis == CN_Z
                            ? setup->z_high
                            : ((axis == CN_X ? setup->width : setup->height) - 1) * setup->pixel;
    return fmin(at - low, high - at) / layout->pixel;
}

/* Within three standard errors, but no more than is resolved. A single depth stands for its depth
 * of focus. */
bool cn_fitter_holds_along(const cn_fitter *fitter, const cn_particle *particle, int axis)
{
    const cn_layout *layout = &fitter->fit.layout;
    const double resolved = axis == CN_Z ? 10 / layout->limits.wavelength : 0.5;
    const bool is_plane = axis == CN_Z && layout->setup.z_low == layout->setup.z_high;
    return cn_fitter_inset(fitter, particle, axis) >=
           -(is_plane ? resolved / 2 : fmin(3 * particle->errors[axis], resolved));
}

bool cn_fitter_holds(const cn_fitter *fitter, const cn_particle *particle)
{
    return cn_fitter_holds_along(fitter, particle, CN_X) &&
           cn_fitter_holds_along(fitter, particle, CN_Y) &&
           cn_fitter_holds_along(fitter, particle, CN_Z);
}
