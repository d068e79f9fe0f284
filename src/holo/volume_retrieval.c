#include "holo/volume_retrieval.h"

#include "core/arithmetic.h"
#include "holo/retrieval.cl.h"
#include "holo/volume_retrieval.cl.h"

#include <math.h>

enum { STEPS = 30, FALLING_STEPS = 21, DARKENING_STEPS = 15 };

/* Shares of the strongest slope or value. Their powers stay above a multiple of the noise's. */
static const float FIRST_THRESHOLD = 0.8f, LAST_THRESHOLD = 0.025f, NOISE_MULTIPLE = 3;

/* In a deep shadow, the twin can turn the light's phase by half a cycle, which no small step
 * undoes. So in the first steps of a second attempt, what transmits less than this is taken for
 * opaque. That misleads as much where an object is grey, so the better fit of the two is kept. */
enum { PLAIN_ATTEMPT, DARKENING_ATTEMPT, ATTEMPTS };
static const float NEARLY_OPAQUE = 0.45f;

/* Nesterov's steps are stable while the gain is under 1 + 1 / (1 + 2 momentum). */
static const float GAIN = 1.35f, MOMENTUM = 0.7f;

/* An object between two planes this far apart is blurred over a thirteenth of its twin's width.
 * What lies nearer than a share of the farthest depth is left to the nearest plane. */
static const double PLANE_RATIO = 1.35, NEAREST_SHARE = 1.0 / 16;

/* Slopes set a mask over about a Fresnel zone, but at least six pixels, and its values beyond. */
static const float ZONE_ANCHOR = 2, GREATEST_ANCHOR = 0.03f;

/* In a diverging beam, the masks are of the paraxial equivalent scene on the sensor's grid. Off the
 * axis it is a little blurred, as an object between two planes is. */
static void place_masks(cn_volume_retrieval *self, const cn_geometry *geometry)
{
    const cn_planes *planes = &geometry->planes;
    const double first = planes->first, last = first + planes->step * (planes->count - 1);
    const double far = fmax(cn_farthest_plane(planes), geometry->optics.wavelength);
    const double near = CN_CLAMP(fmin(fabs(first), fabs(last)), NEAREST_SHARE * far, far);
    self->count = (int)CN_CLAMP(ceil(log(far / near) / log(PLANE_RATIO)), 1, CN_MOST_MASKS);
    for (int i = 0; i < self->count; i++)
        self->depths[i] = (float)copysign(
            near * pow(far / near, (i + 0.5) / self->count) / geometry->sensor_pixel, first + last);
}

/* Little of a mask's light goes further than half the frame. */
static int padded_length(const cn_geometry *geometry, int length, int padded)
{
    const int enough = cn_fft_fast_length(CN_MIN(length + length / 2, CN_FFT_MAX_LENGTH));
    return geometry->periodic ? length : CN_MIN(padded, enough);
}

cornu_status cn_volume_retrieval_create(cn_volume_retrieval *retrieval, cn_arena *arena,
                                        const cn_geometry *geometry, cn_error *error)
{
    const int width = padded_length(geometry, geometry->width, geometry->padded_width);
    const int height = padded_length(geometry, geometry->height, geometry->padded_height);
    const size_t bytes = (size_t)width * height * 2 * sizeof(float);
    *retrieval = (cn_volume_retrieval){
        .device = arena->device,
        .frame_width = geometry->width,
        .frame_height = geometry->height,
        .width = width,
        .height = height,
        .wavelength = (float)(geometry->optics.wavelength / geometry->sensor_pixel),
        .sum = cn_arena_buffer(arena, bytes),
        .former = cn_arena_buffer(arena, bytes),
        .wanted = cn_arena_buffer(arena, bytes),
        .amplitude = cn_arena_buffer(arena, bytes / 2),
        .waves = cn_arena_buffer(arena, bytes),
        .scratch = cn_arena_buffer(arena, bytes),
        .shares = cn_arena_buffer(arena, bytes),
        .peaks = cn_arena_buffer(arena, 2 * sizeof(float)),
        .row_sums = cn_arena_buffer(arena, (size_t)geometry->height * 2 * sizeof(float)),
        .misfits = cn_arena_buffer(arena, ATTEMPTS * sizeof(float)),
        .thresholds = cn_arena_buffer(arena, 2 * sizeof(float))};
    place_masks(retrieval, geometry);
    for (int i = 0; i < retrieval->count; i++)
        retrieval->lights[i] = cn_arena_buffer(arena, bytes);
    CN_TRY(cn_device_status(arena->device, error));
    return cn_fft_create(arena, width, height, &retrieval->fft, error);
}

void cn_volume_retrieval_destroy(cn_volume_retrieval *retrieval)
{
    cn_fft_destroy(retrieval->fft);
}

static cn_grid image_grid(const cn_volume_retrieval *self)
{
    return (cn_grid){self->width, self->height};
}

static cn_grid flat_grid(const cn_volume_retrieval *self, int floats_in_a_pixel)
{
    return (cn_grid){.x = self->width * self->height * floats_in_a_pixel};
}

/* Leaves the masks' light on the sensor in `waves`, and its spectrum in `wanted`. */
static void look_ahead(const cn_volume_retrieval *self, float momentum)
{
    cn_launch_volume_look_ahead(self->device, flat_grid(self, 1), self->sum, self->former, momentum,
                                1 / ((float)self->width * (float)self->height), self->wanted,
                                self->waves);
    cn_fft_run(self->fft, self->waves, 1, CN_FFT_INVERSE);
}

static void compare(const cn_volume_retrieval *self)
{
    cn_launch_retrieval_compare(self->device, image_grid(self), self->waves, self->width,
                                self->height, self->amplitude);
}

static void find_wanted(const cn_volume_retrieval *self)
{
    look_ahead(self, MOMENTUM);
    compare(self);
    cn_fft_run(self->fft, self->waves, 1, CN_FFT_FORWARD);
    cn_launch_volume_add(self->device, flat_grid(self, 2), self->waves, GAIN, self->wanted);
    cn_launch_volume_level_beam(self->device, flat_grid(self, 1), self->waves,
                                1 / ((float)self->frame_width * (float)self->frame_height),
                                self->amplitude);
}

/* Leaves the mask in `waves`, and its powers in `scratch`. */
static void aim(const cn_volume_retrieval *self, int mask, float least)
{
    cn_launch_volume_aim(self->device, image_grid(self), self->wanted, self->sum,
                         self->lights[mask], self->width, self->height, self->wavelength,
                         self->depths[mask], self->waves);
    cn_fft_run(self->fft, self->waves, 1, CN_FFT_INVERSE);
    cn_launch_volume_make_passive(self->device, flat_grid(self, 1), least, self->waves);
    cn_launch_volume_powers(self->device, image_grid(self), self->waves, self->width, self->height,
                            self->scratch);
}

static void find_peaks(const cn_volume_retrieval *self)
{
    cn_buffer_fill(self->device, self->peaks, 0, self->peaks->bytes);
    for (int mask = 0; mask < self->count; mask++) {
        aim(self, mask, 0);
        cn_launch_volume_find_peaks(self->device, (cn_grid){.x = self->height, .grain = 16},
                                    self->scratch, self->width, self->height, self->peaks);
    }
}

/* The noise is measured in `scratch`, under the last step's thresholds. */
static void set_thresholds(const cn_volume_retrieval *self, int step)
{
    const float fallen = fminf((float)step / FALLING_STEPS, 1);
    const float share = FIRST_THRESHOLD * powf(LAST_THRESHOLD / FIRST_THRESHOLD, fallen);
    const int rows = step > 0 ? self->frame_height : 0;
    cn_launch_volume_sum_weak(self->device, (cn_grid){.x = rows, .grain = 16}, self->scratch,
                              self->width, self->frame_width, self->thresholds, self->row_sums);
    cn_launch_volume_set_thresholds(
        self->device, (cn_grid){.x = 1}, self->peaks, share * share, self->row_sums, rows,
        NOISE_MULTIPLE / ((float)self->frame_width * (float)self->frame_height), self->thresholds);
}

static void renew(const cn_volume_retrieval *self, int mask, int step, int attempt)
{
    const cn_grid grid = image_grid(self);
    const float depth = self->depths[mask];
    const float anchor = fminf(ZONE_ANCHOR / (self->wavelength * fabsf(depth)), GREATEST_ANCHOR);
    aim(self, mask, attempt == DARKENING_ATTEMPT && step < DARKENING_STEPS ? NEARLY_OPAQUE : 0);
    if (mask == 0)
        set_thresholds(self, step);
    cn_launch_volume_shares(self->device, grid, self->scratch, self->width, self->height,
                            self->thresholds, self->shares);
    cn_launch_volume_sources(self->device, grid, self->waves, self->shares, self->width,
                             self->height, anchor, self->scratch);
    cn_fft_run(self->fft, self->scratch, 1, CN_FFT_FORWARD);
    cn_launch_volume_renew(self->device, grid, self->scratch, self->width, self->height,
                           self->wavelength, depth, anchor, self->lights[mask], self->sum);
}

static void iterate(const cn_volume_retrieval *self, const cn_buffer *contrast, int attempt)
{
    cn_device *device = self->device;
    const size_t bytes = (size_t)self->width * self->height * 2 * sizeof(float);
    cn_launch_volume_take_amplitude(device, image_grid(self), contrast, self->frame_width,
                                    self->frame_height, self->width, self->amplitude);
    cn_buffer_fill(device, self->sum, 0, bytes);
    cn_buffer_fill(device, self->former, 0, bytes);
    for (int mask = 0; mask < self->count; mask++)
        cn_buffer_fill(device, self->lights[mask], 0, bytes);
    for (int step = 0; step < STEPS; step++) {
        find_wanted(self);
        if (step == 0 && attempt == PLAIN_ATTEMPT)
            find_peaks(self);
        for (int mask = 0; mask < self->count; mask++)
            renew(self, mask, step, attempt);
    }
}

static void give_if_best(const cn_volume_retrieval *self, int attempt, cn_buffer *real,
                         cn_buffer *imaginary)
{
    cn_device *device = self->device;
    look_ahead(self, 0);
    cn_buffer_copy(device, self->scratch, 0, self->waves, 0,
                   (size_t)self->width * self->height * 2 * sizeof(float));
    compare(self);
    cn_launch_volume_sum_misfit(device, (cn_grid){.x = self->frame_height, .grain = 16},
                                self->waves, self->width, self->row_sums);
    cn_launch_volume_total_misfit(device, (cn_grid){.x = 1}, self->row_sums, self->frame_height,
                                  attempt, self->misfits);
    cn_launch_volume_give_field(device, (cn_grid){self->frame_width, self->frame_height},
                                self->scratch, self->waves, self->width, self->frame_width,
                                self->misfits, attempt, real, imaginary);
}

void cn_volume_retrieval_run(const cn_volume_retrieval *retrieval, const cn_buffer *contrast,
                             cn_buffer *real, cn_buffer *imaginary)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        iterate(retrieval, contrast, attempt);
        give_if_best(retrieval, attempt, real, imaginary);
    }
}
