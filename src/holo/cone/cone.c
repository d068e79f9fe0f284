#include "holo/cone/cone.h"

#include "holo/cone/cone.cl.h"
#include "holo/spectrum.cl.h"
#include "holo/spectrum.h"
#include "holo/sweep_engine.h"

#include <math.h>

/* Kreuzer's phase may shift the fringes in a corner by this share of the Nyquist frequency. */
#define GREATEST_SHIFT 0.25

cornu_status cn_cone_create(cn_arena *arena, const cn_geometry *geometry, cn_cone *cone,
                            cn_error *error)
{
    const size_t image = (size_t)geometry->width * (size_t)geometry->height * sizeof(float);
    *cone = (cn_cone){.device = arena->device, .geometry = *geometry};
    cone->geometry.optics.pixel = geometry->sensor_pixel;
    cone->contrast = cn_arena_buffer(arena, image);
    cone->remapped = cn_arena_buffer(arena, image);
    cone->scattered = cn_arena_buffer(arena, 2 * image);
    cone->waves = cn_arena_buffer(arena, cn_spectrum_bytes(geometry));
    CN_TRY(cn_device_status(arena->device, error));
    return cn_fft_create(arena, geometry->padded_width, geometry->padded_height, &cone->fft, error);
}

void cn_cone_destroy(cn_cone *cone)
{
    cn_fft_destroy(cone->fft);
}

void cn_cone_load(cn_cone *cone, const cn_buffer *contrast)
{
    cn_buffer_copy(cone->device, cone->contrast, 0, contrast, 0, cone->contrast->bytes);
    cone->is_remapped = false;
}

/* The phase sends the beam from L sin(theta) back out to L tan(theta) within z'. */
static cn_remapping remapping_for(const cn_geometry *geometry, double equivalent_z)
{
    const cn_optics *optics = &geometry->optics;
    const double corner = hypot(geometry->width, geometry->height) * optics->pixel / 2;
    const double shift = corner * (1 - 1 / hypot(corner / optics->source_distance, 1));
    const double travel = equivalent_z * optics->wavelength / (2 * optics->pixel);
    return shift < GREATEST_SHIFT * travel ? CN_ORTHOGRAPHIC : CN_STEREOGRAPHIC;
}

static cn_cone_plane plan_plane(const cn_geometry *geometry, double z, double pixel)
{
    const cn_optics *optics = &geometry->optics;
    const double distance = optics->source_distance, wavelength = optics->wavelength;
    const double magnification = cn_magnification(optics, z), depth = z * magnification;
    const bool is_orthographic = remapping_for(geometry, depth) == CN_ORTHOGRAPHIC;
    const bool is_fresnel = optics->kernel == CN_FRESNEL;
    /* As cn_spherical_excess, from the same path in the other remapping, less Kreuzer's phase. */
    const double excess =
        is_orthographic ? 3 * (magnification - 1) : cn_spherical_excess(optics, depth);
    const float scale = (float)(pixel * magnification / optics->pixel);

    cn_geometry single = *geometry;
    single.planes = (cn_planes){depth, 0, 1};
    const cn_band band = cn_transfer_band(&single, 0);
    return (cn_cone_plane){
        .width = geometry->width,
        .height = geometry->height,
        .padded_width = geometry->padded_width,
        .padded_height = geometry->padded_height,
        .is_orthographic = is_orthographic,
        .is_fresnel = is_fresnel,
        /* Detail that is finer than the result's pixels would alias. */
        .band_x = (int)fmin(band.x, geometry->padded_width / (2.0 * scale)),
        .band_y = (int)fmin(band.y, geometry->padded_height / (2.0 * scale)),
        .slope = (float)(optics->pixel / distance),
        .sine_x = (float)(wavelength / (geometry->padded_width * optics->pixel)),
        .sine_y = (float)(wavelength / (geometry->padded_height * optics->pixel)),
        .depth = (float)(depth / wavelength),
        .spherical = is_fresnel ? 0 : (float)(excess * depth / (8 * wavelength)),
        .bend = is_orthographic ? (float)(distance * distance / (2 * depth * wavelength)) : 0,
        .scale = scale};
}

static void scatter(cn_cone *cone, double z, double pixel)
{
    cn_device *device = cone->device;
    const cn_cone_plane plane = plan_plane(&cone->geometry, z, pixel);
    const cn_remapping remapping = plane.is_orthographic ? CN_ORTHOGRAPHIC : CN_STEREOGRAPHIC;
    if (!cone->is_remapped || cone->remapping != remapping)
        cn_remap(device, &cone->geometry, remapping, cone->geometry.sensor_pixel, cone->contrast,
                 cone->remapped);
    cone->is_remapped = true;
    cone->remapping = remapping;

    const cn_grid padded = {.x = plane.padded_width, .y = plane.padded_height};
    cn_launch_cone_enter(device, padded, cone->remapped, plane, cone->waves);
    cn_fft_run(cone->fft, cone->waves, 1, CN_FFT_FORWARD);
    cn_launch_cone_propagate(device, padded, plane, cone->waves);
    cn_fft_run(cone->fft, cone->waves, 1, CN_FFT_INVERSE);
    cn_launch_cone_leave(device, (cn_grid){.x = plane.width, .y = plane.height, .grain = 1024},
                         cone->waves, plane, cone->scattered);
}

void cn_cone_plane_at(cn_cone *cone, double z, double pixel, cn_plane_kind kind, int index,
                      cn_buffer *planes)
{
    const cn_grid frame = {.x = cone->geometry.width, .y = cone->geometry.height};
    scatter(cone, z, pixel);
    cn_launch_field_to_planes(cone->device, frame, cone->scattered, frame.x, frame.y, 1, (int)kind,
                              frame.x, frame.y, index, planes);
}

static cornu_status sweep_create(void *state, cn_arena *arena, const cn_geometry *geometry,
                                 int *batch, cn_error *error)
{
    /* Planes are made one by one, but all-in-focus makes them twice unless one chunk holds all. */
    *batch = 32;
    return cn_cone_create(arena, geometry, state, error);
}

static void sweep_destroy(void *state)
{
    cn_cone_destroy(state);
}

static void sweep_load(void *state, const cn_buffer *contrast)
{
    cn_cone_load(state, contrast);
}

static void sweep_planes(void *state, int first, int count, cn_plane_kind kind, cn_buffer *planes)
{
    cn_cone *cone = state;
    const cn_planes *depths = &cone->geometry.true_planes;
    for (int i = 0; i < count; i++)
        cn_cone_plane_at(cone, depths->first + (first + i) * depths->step,
                         cn_true_pixel(&cone->geometry), kind, i, planes);
}

static void sweep_minimum(void *state, cn_buffer *minimum)
{
    cn_cone *cone = state;
    const cn_planes *depths = &cone->geometry.true_planes;
    const cn_grid frame = {.x = cone->geometry.width, .y = cone->geometry.height};
    const uint32_t infinity = 0x7f800000u;
    cn_buffer_fill(cone->device, minimum, infinity, cone->contrast->bytes);
    for (int i = 0; i < depths->count; i++) {
        scatter(cone, depths->first + i * depths->step, cn_true_pixel(&cone->geometry));
        cn_launch_field_to_least(cone->device, frame, cone->scattered, frame.x, frame.y, 1, frame.x,
                                 minimum);
    }
    cn_launch_power_to_amplitude(cone->device, frame, frame.x, minimum);
}

const cn_sweep_engine cn_cone_sweep = {.state_size = sizeof(cn_cone),
                                       .create = sweep_create,
                                       .destroy = sweep_destroy,
                                       .load = sweep_load,
                                       .planes = sweep_planes,
                                       .minimum = sweep_minimum};
