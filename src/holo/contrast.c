#include "holo/contrast.h"

#include "core/arithmetic.h"
#include "holo/contrast.cl.h"
#include "image/convert.h"
#include "image/smooth.h"

#include <math.h>
#include <stdlib.h>

enum { FLATTEN_AUTO, FLATTEN_NONE };

struct cn_contrast {
    int width, height;
    bool flatten;
    cn_buffer *image;
    const cn_buffer *recorded;
    cn_smooth beam;

    /* Each is made when its input first comes. The background is held less the dark frame. */
    cn_buffer *dark, *background;
    cn_smooth background_beam;
    float background_mean;
    bool constants_loaded;
    bool light_checked;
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
        contrast->background_beam =
            cn_smooth_create(&step->arena, contrast->width, contrast->height, contrast->beam.sigma);
    }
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
    made->beam = cn_smooth_create(&step->arena, made->width, made->height,
                                  fmax(beam_sigma(geometry), least_sigma));
    take_buffers_for_constants(made, step);
    return cn_device_status(step->device, step->error);
}

void cn_contrast_destroy(cn_contrast *contrast)
{
    free(contrast);
}

static cornu_status load_floats(cn_contrast *contrast, cn_step *step, int port, cn_buffer *floats)
{
    static const char *const names[] = {"hologram", "background", "dark frame"};
    const cn_image_format format = cn_step_format(step, port);
    if (format.width != contrast->width || format.height != contrast->height)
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
    if (port != CN_DARK_PORT && cn_step_has_input(step, CN_DARK_PORT))
        cn_launch_contrast_subtract_dark(step->device, (cn_grid){.x = format.width * format.height},
                                         floats, contrast->dark);
    return CORNU_OK;
}

static cornu_status load_background(cn_contrast *contrast, cn_step *step)
{
    CN_TRY(load_floats(contrast, step, CN_BACKGROUND_PORT, contrast->background));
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

/* A frame whose background was subtracted has a mean near zero, which cannot be divided by. Only
 * the first frame is looked at, as reading waits for the device. */
static cornu_status check_light(cn_contrast *contrast, cn_step *step)
{
    const cn_smooth *beam = &contrast->beam;
    const size_t count = (size_t)beam->columns * (size_t)beam->rows;
    float(*cells)[2] = malloc(count * sizeof *cells);
    if (!cells)
        return cn_out_of_memory(step->error);
    const cornu_status status =
        cn_buffer_read(step->device, beam->cells, 0, cells, count * sizeof *cells, step->error);
    double sum = 0, magnitude = 0;
    for (size_t i = 0; i < count && status == CORNU_OK; i++) {
        sum += cells[i][0];
        magnitude += fabsf(cells[i][0]);
    }
    free(cells);
    CN_TRY(status);
    contrast->light_checked = true;
    if (sum <= magnitude / 2)
        cn_step_warn(step,
                     "frame %.0f%s holds no light to divide by: its mean is near or below zero; "
                     "give frames as recorded, with no background subtracted",
                     step->metadata.frame,
                     cn_step_has_input(step, CN_DARK_PORT) ? ", less the dark frame," : "");
    return CORNU_OK;
}

cornu_status cn_contrast_run(cn_contrast *contrast, cn_step *step, const cn_buffer **image)
{
    CN_TRY(load_constants(contrast, step));
    CN_TRY(load_floats(contrast, step, CN_HOLOGRAM_PORT, contrast->image));
    cn_smooth_run(&contrast->beam, contrast->image);
    if (!contrast->light_checked)
        CN_TRY(check_light(contrast, step));

    const int width = contrast->width, height = contrast->height;
    const cn_grid pixels = {.x = width, .y = height};
    const cn_smooth *beam = &contrast->beam;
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
    *image = contrast->image;
    return cn_device_status(step->device, step->error);
}

const cn_buffer *cn_contrast_recorded(const cn_contrast *contrast)
{
    return contrast->recorded;
}
