#include "holo/cropper.h"

#include "core/arithmetic.h"
#include "holo/cropper.cl.h"
#include "holo/detect_method.h"

#include <math.h>

/* In pixels: how far the steepest light moves between an object and the nearest shared plane, and
 * the rim of a window. With these, a small object takes a window of 64. */
enum { SHARED_BLUR = 16, TAPER = 4 };
enum { MOST_PLANES = 4096, LEAST_MARGIN = 7 };

/* Hardly any light is steeper, however fine the pixels. */
static const double STEEPEST_SINE = 0.9;

/* Of the steepest light that the pixels hold, and that lands on the frame from the depth z. */
static double slope_at(const cn_geometry *geometry, double z)
{
    const cn_optics *optics = &geometry->optics;
    const double sine = fmin(optics->wavelength / (2 * optics->pixel), STEEPEST_SINE);
    const double frame = CN_MAX(geometry->width, geometry->height) * optics->pixel;
    return fmin(sine / sqrt(1 - sine * sine), frame / fmax(fabs(z), optics->pixel));
}

static cn_planes shared_planes(const cn_geometry *geometry)
{
    const cn_planes *range = &geometry->planes;
    const double span = range->step * (range->count - 1);
    const double widest = 2 * SHARED_BLUR * geometry->optics.pixel /
                          slope_at(geometry, CN_CLAMP(0, range->first, range->first + span));
    const int count = (int)CN_CLAMP(ceil(span / widest), 1, MOST_PLANES);
    return (cn_planes){range->first + span / (2 * count), count > 1 ? span / count : widest, count};
}

cornu_status cn_cropper_create(cn_cropper *cropper, cn_step *step, const cn_geometry *geometry)
{
    cn_arena *arena = &step->arena;
    *cropper = (cn_cropper){.step = step, .geometry = *geometry};
    cropper->geometry.planes = shared_planes(geometry);
    cn_geometry_pad(&cropper->geometry);
    cropper->plane =
        cn_arena_buffer(arena, (size_t)geometry->width * geometry->height * 2 * sizeof(float));
    /* Kernels take an empty layer's buffer too. */
    cropper->light.values = cn_arena_buffer(arena, 2 * sizeof(float));
    cropper->mask.values = cn_arena_buffer(arena, sizeof(float));
    CN_TRY(cn_device_status(step->device, step->error));
    return cn_sweep_create_within(arena, &cropper->geometry, 1, &cropper->sweep, step->error);
}

static void drop_plan(cn_cropper *cropper, int index)
{
    cn_fft_destroy(cropper->plans[index].fft);
    cropper->plans[index].fft = NULL;
    cn_arena_clear(&cropper->plans[index].arena);
}

void cn_cropper_destroy(cn_cropper *cropper)
{
    cn_sweep_destroy(cropper->sweep);
    for (int i = 0; i < CN_CROPPER_PLANS; i++)
        drop_plan(cropper, i);
}

void cn_cropper_load(cn_cropper *cropper, const cn_buffer *image)
{
    cn_sweep_load(cropper->sweep, image);
    cropper->plane_in_hand = -1;
}

cn_rectangle cn_box_round(double x, double y, double reach)
{
    const long half = (long)ceil(reach);
    return (cn_rectangle){lround(x) - half, lround(y) - half, 2 * half + 1, 2 * half + 1};
}

cn_rectangle cn_crop_box(cn_rectangle bounds)
{
    const long margin = LEAST_MARGIN + CN_MAX(bounds.width, bounds.height) / 8;
    return (cn_rectangle){bounds.x - margin, bounds.y - margin, bounds.width + 2 * margin,
                          bounds.height + 2 * margin};
}

void cn_cropper_cover(cn_cropper *cropper, cn_crop_layer *layer, cn_rectangle box, int floats)
{
    layer->box = box;
    cn_arena_reserve(&cropper->step->arena, &layer->values,
                     (size_t)box.width * (size_t)box.height * (size_t)floats * sizeof(float));
}

/* The oldest plan makes way. */
static cornu_status plan_for(cn_cropper *cropper, cn_crop_window window, const cn_fft **fft)
{
    for (int i = 0; i < CN_CROPPER_PLANS; i++) {
        *fft = cropper->plans[i].fft;
        if (*fft && cropper->plans[i].width == window.width &&
            cropper->plans[i].height == window.height)
            return CORNU_OK;
    }
    const int index = cropper->plans_made;
    cropper->plans_made = (index + 1) % CN_CROPPER_PLANS;
    drop_plan(cropper, index);
    cropper->plans[index].width = window.width;
    cropper->plans[index].height = window.height;
    cropper->plans[index].arena.device = cropper->step->device;
    CN_TRY(cn_fft_create(&cropper->plans[index].arena, window.width, window.height,
                         &cropper->plans[index].fft, cropper->step->error));
    *fft = cropper->plans[index].fft;
    return CORNU_OK;
}

static cn_crop_window as_window(cn_rectangle box)
{
    return (cn_crop_window){(int)box.x, (int)box.y, (int)box.width, (int)box.height};
}

static int window_length(long length, double blur)
{
    return cn_fft_fast_length((int)fmin((double)length + 2 * (blur + TAPER), CN_FFT_MAX_LENGTH));
}

/* Leaves the field at z, less the beam, in a window round the box. */
static cornu_status refocus(cn_cropper *cropper, cn_rectangle box, double z, cn_crop_window *window)
{
    cn_device *device = cropper->step->device;
    const cn_geometry *geometry = &cropper->geometry;
    const cn_planes *planes = &geometry->planes;
    const cn_optics *optics = &geometry->optics;
    const int plane = (int)CN_CLAMP(rint((z - planes->first) / planes->step), 0, planes->count - 1);
    if (plane != cropper->plane_in_hand)
        cn_sweep_planes(cropper->sweep, plane, 1, CN_PLANE_COMPLEX, cropper->plane);
    cropper->plane_in_hand = plane;

    const double distance = (z - planes->first - plane * planes->step) / optics->pixel;
    const double blur = fabs(distance) * slope_at(geometry, z);
    const int width = window_length(box.width, blur), height = window_length(box.height, blur);
    *window = (cn_crop_window){(int)(box.x - (width - box.width) / 2),
                               (int)(box.y - (height - box.height) / 2), width, height};
    const cn_fft *fft = NULL;
    CN_TRY(plan_for(cropper, *window, &fft));
    cn_arena_reserve(&cropper->step->arena, &cropper->window,
                     (size_t)width * height * 2 * sizeof(float));
    CN_TRY(cn_device_status(device, cropper->step->error));
    const cn_grid grid = {width, height};
    const bool is_fresnel = optics->kernel == CN_FRESNEL;
    const double excess = is_fresnel ? 0 : cn_spherical_excess(optics, z) * z / optics->pixel;
    cn_launch_crop_cut(device, grid, cropper->plane,
                       (cn_crop_window){0, 0, geometry->width, geometry->height}, *window, TAPER,
                       cropper->window);
    cn_fft_run(fft, cropper->window, 1, CN_FFT_FORWARD);
    cn_launch_crop_refocus(device, grid, cropper->window, width, height,
                           (float)(optics->wavelength / optics->pixel), is_fresnel, (float)distance,
                           (float)excess);
    cn_fft_run(fft, cropper->window, 1, CN_FFT_INVERSE);
    return CORNU_OK;
}

cornu_status cn_cropper_give(cn_cropper *cropper, const cn_crop_subject *subject)
{
    cn_step *step = cropper->step;
    const cn_rectangle box = cn_crop_box(subject->bounds);
    cn_crop_window window;
    CN_TRY(refocus(cropper, box, subject->z, &window));
    cornu_array *crop = NULL;
    const cn_image_format format = {CORNU_FLOAT32, 1, (int)box.height, (int)box.width,
                                    CN_CROP_CHANNELS};
    CN_TRY(cn_step_output(step, CN_CROPS_PORT, format, &crop));
    crop->metadata = cn_unknown_metadata();
    crop->metadata.frame = step->metadata.frame;
    crop->metadata.time_s = step->metadata.time_s;
    crop->metadata.row = (double)subject->row;
    crop->metadata.z_um = (float)subject->place.z;
    crop->metadata.pixel_um = cropper->geometry.optics.pixel * subject->place.across;
    crop->metadata.has_separate_channels = 1;
    cn_launch_crop_compose(step->device, (cn_grid){format.width, format.height}, cropper->window,
                           window, cropper->light.values, as_window(cropper->light.box),
                           cropper->mask.values, as_window(cropper->mask.box),
                           as_window(subject->bounds), subject->dark_level, as_window(box),
                           crop->buffer);
    return CORNU_OK;
}
