#include "holo/contrast.h"

#include "core/arithmetic.h"
#include "holo/beam.h"
#include "holo/contrast.cl.h"
#include "image/convert.h"

#include <math.h>
#include <stdlib.h>

enum { FLATTEN_AUTO, FLATTEN_NONE };

struct cn_contrast {
    int width, height;
    bool flatten;
    cn_buffer *image;
    const cn_buffer *recorded;
    cn_beam beam;

    /* Each is made when its input first comes. The background is held less the dark frame. */
    cn_buffer *dark, *background;
    cn_smooth background_beam;
    float background_mean;
    bool constants_loaded;

    cn_photometer meter;
    cn_exposure exposure, background_exposure;
};

/* Wider than the innermost fringe of the farthest particle, so that flattening leaves it alone. */
static double beam_sigma(const cn_geometry *geometry)
{
    const cn_planes *planes = &geometry->planes;
    const double last = planes->first + planes->step * (planes->count - 1);
    const double farthest = fmax(fabs(planes->first), fabs(last));
    const double fringe = sqrt(geometry->optics.wavelength * farthest) / geometry->optics.pixel;
    return fmax(1.5 * fringe, CN_MAX(geometry->width, geometry->height) / 16.0);
}

static size_t image_bytes(const cn_contrast *contrast)
{
    return (size_t)contrast->width * contrast->height * sizeof(float);
}

static void take_buffers_for_constants(cn_contrast *contrast, cn_step *step)
{
    if (cn_step_has_input(step, CN_DARK_PORT) && !contrast->dark)
        contrast->dark = cn_arena_buffer(&step->arena, image_bytes(contrast));
    if (cn_step_has_input(step, CN_BACKGROUND_PORT) && !contrast->background) {
        contrast->background = cn_arena_buffer(&step->arena, image_bytes(contrast));
        contrast->background_beam = cn_smooth_create(
            &step->arena, contrast->width, contrast->height, contrast->beam.profile.sigma);
    }
}

static cornu_status check_axis(const cn_step *step, const cn_geometry *geometry)
{
    const cn_frame_metadata *frame = &step->metadata;
    if (geometry->optics.source_distance > 0 && frame->whole_width > 0 &&
        (2 * frame->left + geometry->width != frame->whole_width ||
         2 * frame->top + geometry->height != frame->whole_height))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "roi: the point source is over the frame's centre, so leave equal margins "
                       "on opposite sides");
    return CORNU_OK;
}

cornu_status cn_contrast_create(cn_step *step, const cn_geometry *geometry, double least_sigma,
                                cn_contrast **contrast)
{
    cn_contrast *made = calloc(1, sizeof *made);
    *contrast = made;
    if (!made)
        return cn_out_of_memory(step->error);
    made->width = geometry->width;
    made->height = geometry->height;
    made->flatten = cn_step_value(step, "flatten")->choice == FLATTEN_AUTO;
    made->image = cn_arena_buffer(&step->arena, image_bytes(made));
    made->beam = cn_beam_create(&step->arena, made->width, made->height,
                                fmax(beam_sigma(geometry), least_sigma));
    take_buffers_for_constants(made, step);
    CN_TRY(
        cn_photometer_create(&step->arena, made->width, made->height, &made->meter, step->error));
    CN_TRY(check_axis(step, geometry));
    return cn_device_status(step->device, step->error);
}

void cn_contrast_destroy(cn_contrast *contrast)
{
    if (contrast)
        cn_photometer_clear(&contrast->meter);
    free(contrast);
}

static cornu_status load_floats(cn_contrast *contrast, cn_step *step, int port, cn_buffer *floats)
{
    static const char *const names[] = {"hologram", "background", "dark frame"};
    const cn_image_format format = cn_step_format(step, port);
    const bool is_level = port == CN_DARK_PORT && cn_is_level(format);
    if (!is_level && (format.width != contrast->width || format.height != contrast->height))
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "the %s is %dx%d pixels, but the hologram is %dx%d", names[port],
                       format.width, format.height, contrast->width, contrast->height);
    if (format.frames != 1)
        return cn_fail(step->error, CORNU_ERROR_DATA, "the %s must be one frame, not %d",
                       names[port], format.frames);

    const cn_buffer *pixels;
    CN_TRY(cn_step_input(step, port, &pixels));
    if (port == CN_HOLOGRAM_PORT)
        contrast->recorded = pixels;
    CN_TRY(cn_convert_to_float(step->device, pixels, format, floats, step->error));
    if (is_level)
        cn_spread_level(step->device, cn_step_format(step, CN_HOLOGRAM_PORT), floats);
    if (port == CN_DARK_PORT)
        return cn_photometer_take_dark(&contrast->meter, floats, step->error);
    if (cn_step_has_input(step, CN_DARK_PORT))
        cn_launch_contrast_subtract_dark(step->device, (cn_grid){.x = format.width * format.height},
                                         floats, contrast->dark);
    return CORNU_OK;
}

static cornu_status load_background(cn_contrast *contrast, cn_step *step)
{
    CN_TRY(load_floats(contrast, step, CN_BACKGROUND_PORT, contrast->background));
    cn_exposure *exposure = &contrast->background_exposure;
    CN_TRY(cn_photometer_measure(&contrast->meter, contrast->background, exposure, step->error));
    if (exposure->has_pattern)
        cn_remove_pattern(step->device, exposure->map, contrast->width, contrast->height,
                          contrast->background);
    cn_smooth_run(&contrast->background_beam, contrast->background);
    CN_TRY(cn_buffer_read(step->device, contrast->background_beam.mean, 0,
                          &contrast->background_mean, sizeof(float), step->error));
    if (contrast->background_mean > 0)
        return CORNU_OK;
    return cn_fail(step->error, CORNU_ERROR_DATA, "the background holds no light: its mean%s is %g",
                   cn_step_has_input(step, CN_DARK_PORT) ? ", less the dark frame," : "",
                   contrast->background_mean);
}

static cornu_status load_constants(cn_contrast *contrast, cn_step *step)
{
    const bool changed =
        cn_step_input_is_new(step, CN_DARK_PORT) || cn_step_input_is_new(step, CN_BACKGROUND_PORT);
    if (contrast->constants_loaded && !changed)
        return CORNU_OK;
    contrast->constants_loaded = false;
    take_buffers_for_constants(contrast, step);
    if (cn_step_has_input(step, CN_DARK_PORT))
        CN_TRY(load_floats(contrast, step, CN_DARK_PORT, contrast->dark));
    if (cn_step_has_input(step, CN_BACKGROUND_PORT))
        CN_TRY(load_background(contrast, step));
    contrast->constants_loaded = true;
    return CORNU_OK;
}

/* A pattern that the background has too is taken out of both alike, so that they still divide. */
static cornu_status load_hologram(cn_contrast *contrast, cn_step *step)
{
    CN_TRY(load_floats(contrast, step, CN_HOLOGRAM_PORT, contrast->image));
    CN_TRY(
        cn_photometer_measure(&contrast->meter, contrast->image, &contrast->exposure, step->error));
    const bool follows_background =
        cn_step_has_input(step, CN_BACKGROUND_PORT) && contrast->background_exposure.has_pattern;
    const cn_exposure *model =
        follows_background ? &contrast->background_exposure : &contrast->exposure;
    if (model->has_pattern)
        cn_remove_pattern(step->device, model->map, contrast->width, contrast->height,
                          contrast->image);
    return CORNU_OK;
}

static void divide(cn_contrast *contrast, cn_step *step)
{
    const int width = contrast->width, height = contrast->height;
    const cn_grid pixels = {.x = width, .y = height};
    const cn_smooth *beam = &contrast->beam.profile;
    if (cn_contrast_profile(contrast, step))
        cn_beam_find(&contrast->beam, contrast->image);
    else
        cn_smooth_pool(beam, contrast->image, beam->cells);
    if (cn_step_has_input(step, CN_BACKGROUND_PORT))
        cn_launch_contrast_by_background(
            step->device, pixels, contrast->image, width, height, beam->mean, contrast->background,
            contrast->background_mean, contrast->background_beam.cells, beam->columns, beam->rows);
    else if (contrast->flatten)
        cn_launch_contrast_by_beam(step->device, pixels, contrast->image, width, height, beam->mean,
                                   beam->cells, beam->columns, beam->rows);
    else
        cn_launch_contrast_by_mean(step->device, (cn_grid){.x = width * height}, contrast->image,
                                   beam->mean);
}

cornu_status cn_contrast_run(cn_contrast *contrast, cn_step *step, const cn_buffer **image)
{
    return cn_contrast_run_within(contrast, step, NULL, image);
}

cornu_status cn_contrast_run_within(cn_contrast *contrast, cn_step *step, cn_rim *rim,
                                    const cn_buffer **image)
{
    CN_TRY(load_constants(contrast, step));
    CN_TRY(load_hologram(contrast, step));
    const bool has_background = cn_step_has_input(step, CN_BACKGROUND_PORT);
    if (rim && (has_background || contrast->flatten))
        CN_TRY(
            cn_rim_find(rim, has_background ? contrast->background : contrast->image, step->error));
    const bool has_rim = rim && rim->is_found;
    /* A background is scaled by the means of both whole frames. */
    if (has_rim && !has_background)
        cn_rim_remove(rim, contrast->image);
    divide(contrast, step);
    if (has_rim)
        cn_rim_fade(rim, contrast->image);
    *image = contrast->image;
    return cn_device_status(step->device, step->error);
}

const cn_buffer *cn_contrast_recorded(const cn_contrast *contrast)
{
    return contrast->recorded;
}

const cn_smooth *cn_contrast_profile(const cn_contrast *contrast, const cn_step *step)
{
    const bool was_used = contrast->flatten && !cn_step_has_input(step, CN_BACKGROUND_PORT);
    return was_used ? &contrast->beam.profile : NULL;
}

const cn_exposure *cn_contrast_exposure(const cn_contrast *contrast, int port)
{
    return port == CN_BACKGROUND_PORT ? &contrast->background_exposure : &contrast->exposure;
}

void cn_contrast_blank(cn_contrast *contrast)
{
    cn_buffer_fill(contrast->meter.device, contrast->image, 0, image_bytes(contrast));
}
