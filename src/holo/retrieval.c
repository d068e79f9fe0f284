#include "holo/retrieval.h"

#include "holo/retrieval.cl.h"

#include <math.h>

enum { BACK = -1, TO_SENSOR = 1 };

/* The share of the steps in which the threshold falls. */
static const float FALLING_SHARE = 0.6f;

cornu_status cn_retrieval_create(cn_retrieval *retrieval, cn_arena *arena, int width, int height,
                                 int most_depths, cn_error *error)
{
    const size_t image = (size_t)width * height * sizeof(float), images = image * most_depths;
    *retrieval = (cn_retrieval){.amplitude = cn_arena_buffer(arena, image),
                                .masks = cn_arena_buffer(arena, 2 * images),
                                .waves = cn_arena_buffer(arena, 2 * images),
                                .device = arena->device,
                                .width = width,
                                .height = height,
                                .depths = cn_arena_buffer(arena, most_depths * sizeof(float)),
                                .power = cn_arena_buffer(arena, images),
                                .half_smoothed = cn_arena_buffer(arena, images)};
    CN_TRY(cn_device_status(arena->device, error));
    return cn_fft_create(arena, width, height, &retrieval->fft, error);
}

void cn_retrieval_destroy(cn_retrieval *retrieval)
{
    cn_fft_destroy(retrieval->fft);
    retrieval->fft = NULL;
}

static cn_grid grid_of(const cn_retrieval *retrieval, int count)
{
    return (cn_grid){retrieval->width, retrieval->height, count};
}

static size_t field_bytes(const cn_retrieval *retrieval, int count)
{
    return (size_t)retrieval->width * retrieval->height * count * 2 * sizeof(float);
}

static void propagate(const cn_retrieval *self, float wavelength, int count, float way)
{
    cn_fft_run(self->fft, self->waves, count, CN_FFT_FORWARD);
    cn_launch_retrieval_propagate(self->device, grid_of(self, count), self->waves, self->width,
                                  self->height, wavelength, self->depths, way);
    cn_fft_run(self->fft, self->waves, count, CN_FFT_INVERSE);
}

static void compare(const cn_retrieval *self, int count)
{
    cn_launch_retrieval_compare(self->device, grid_of(self, count), self->waves, self->width,
                                self->height, self->amplitude);
}

static void update_masks(const cn_retrieval *self, int count, bool absorbs, float threshold)
{
    cn_launch_retrieval_step(self->device, (cn_grid){.x = self->width * self->height * count},
                             self->waves, self->masks, self->power, absorbs);
    cn_launch_retrieval_smooth_rows(self->device, (cn_grid){self->width, self->height * count},
                                    self->power, self->width, self->half_smoothed);
    cn_launch_retrieval_shrink(self->device, grid_of(self, count), self->half_smoothed, self->width,
                               self->height, threshold, self->masks, self->waves);
}

void cn_retrieval_run(const cn_retrieval *retrieval, const cn_retrieval_plan *plan,
                      const float *depths, int count)
{
    cn_buffer_write(retrieval->device, retrieval->depths, 0, depths, count * sizeof *depths);
    cn_buffer_fill(retrieval->device, retrieval->masks, 0, field_bytes(retrieval, count));
    cn_buffer_fill(retrieval->device, retrieval->waves, 0, field_bytes(retrieval, count));
    compare(retrieval, count);
    for (int step = 0; step < plan->steps; step++) {
        const float fallen = fminf((float)step / (FALLING_SHARE * (float)plan->steps), 1);
        propagate(retrieval, plan->wavelength, count, BACK);
        update_masks(retrieval, count, plan->absorbs,
                     plan->first_threshold *
                         powf(plan->last_threshold / plan->first_threshold, fallen));
        propagate(retrieval, plan->wavelength, count, TO_SENSOR);
        compare(retrieval, count);
    }
}

void cn_retrieval_spectrum(const cn_retrieval *retrieval, float wavelength, cn_buffer *spectrum)
{
    const size_t bytes = field_bytes(retrieval, 1);
    cn_buffer_copy(retrieval->device, spectrum, 0, retrieval->waves, 0, bytes);
    cn_fft_run(retrieval->fft, spectrum, 1, CN_FFT_FORWARD);
    cn_buffer_copy(retrieval->device, retrieval->waves, 0, retrieval->masks, 0, bytes);
    cn_fft_run(retrieval->fft, retrieval->waves, 1, CN_FFT_FORWARD);
    cn_launch_retrieval_add_mask(retrieval->device, grid_of(retrieval, 1), retrieval->waves,
                                 retrieval->width, retrieval->height, wavelength, retrieval->depths,
                                 spectrum);
}

void cn_retrieval_refocus(const cn_retrieval *retrieval, float wavelength,
                          const cn_buffer *spectrum, const float *depths, int count)
{
    cn_buffer_write(retrieval->device, retrieval->depths, 0, depths, count * sizeof *depths);
    cn_launch_retrieval_spread(retrieval->device, grid_of(retrieval, count), spectrum,
                               retrieval->width, retrieval->height, wavelength, retrieval->depths,
                               retrieval->waves);
    cn_fft_run(retrieval->fft, retrieval->waves, count, CN_FFT_INVERSE);
}
