#include "holo/aliasing.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "holo/aliasing.cl.h"
#include "holo/spectrum.cl.h"

#include <math.h>
#include <stdlib.h>

/* A disc has 16% of its light beyond its first dark ring, and is recognised without it. */
#define HARMLESS_SHARE 0.2

/* Beyond this share of the Nyquist frequency along both axes, a hologram is taken to hold only
 * white noise. The light that aliases must pass that noise by so many standard deviations. */
#define NOISE_ONLY 0.75
#define SIGNIFICANCE 5.0

enum { INNER, OUTER, FINEST, SUMS };

/* The frequency whose light crosses the padding, or half of a periodic frame, in cycles a pixel. */
static double highest_frequency(const cn_geometry *geometry, int length, int padded)
{
    const cn_optics *optics = &geometry->optics;
    const double room = (geometry->periodic ? length / 2.0 : padded - length) * optics->pixel;
    const double z = cn_farthest_plane(&geometry->planes);
    if (z == 0)
        return 0.5;
    const double sine = room / (optics->kernel == CN_FRESNEL ? z : hypot(room, z));
    return fmin(sine * optics->pixel / optics->wavelength, 0.5);
}

cornu_status cn_aliasing_check_create(cn_step *step, const cn_geometry *geometry,
                                      cn_aliasing_check *check)
{
    *check = (cn_aliasing_check){
        .geometry = *geometry,
        .limit_x = highest_frequency(geometry, geometry->width, geometry->padded_width),
        .limit_y = highest_frequency(geometry, geometry->height, geometry->padded_height),
        .width = cn_fft_fast_length(geometry->width),
        .height = cn_fft_fast_length(geometry->height)};
    check->is_due = !geometry->has_mixed_units && fmin(check->limit_x, check->limit_y) < 0.5;
    if (!check->is_due)
        return CORNU_OK;
    const size_t rows = (size_t)check->height;
    check->sums = malloc(rows * SUMS * sizeof(float));
    if (!check->sums)
        return cn_out_of_memory(step->error);
    check->waves = cn_arena_buffer(&step->arena, rows * (size_t)check->width * 2 * sizeof(float));
    check->row_sums = cn_arena_buffer(&step->arena, rows * SUMS * sizeof(float));
    return cn_fft_create(&step->arena, check->width, check->height, &check->fft, step->error);
}

void cn_aliasing_check_destroy(cn_aliasing_check *check)
{
    cn_fft_destroy(check->fft);
    free(check->sums);
}

static int first_beyond(double frequency, int length)
{
    return (int)(frequency * length) + 1;
}

/* How many of a line's frequencies lie from `first` on, which is above 0. */
static int count_from(int first, int length)
{
    return CN_MAX(length - 2 * first + 1, 0);
}

/* The share of the hologram's light, noise apart, that lies beyond the limits. */
static double aliased_share(const cn_aliasing_check *check)
{
    const int width = check->width, height = check->height;
    const int outer_y = first_beyond(check->limit_y, height);
    const int finest_y = first_beyond(NOISE_ONLY / 2, height);
    double all = 0, outer = 0, finest = 0;
    for (int y = 0; y < height; y++) {
        const float *row = check->sums + (size_t)y * SUMS;
        const int frequency = CN_MIN(y, height - y);
        all += (double)row[INNER] + row[OUTER];
        outer += (double)row[OUTER] + (frequency >= outer_y ? row[INNER] : 0);
        finest += frequency >= finest_y ? row[FINEST] : 0;
    }
    const double all_count = (double)width * height;
    const double outer_count =
        all_count - (double)(width - count_from(first_beyond(check->limit_x, width), width)) *
                        (height - count_from(outer_y, height));
    const double finest_count = (double)count_from(first_beyond(NOISE_ONLY / 2, width), width) *
                                count_from(finest_y, height);
    const double noise = finest / finest_count, aliased = outer - noise * outer_count;

    /* Each independent value shows at f and -f, and padding spreads it further. */
    const double copies = 2 * all_count / check->geometry.width / check->geometry.height;
    const double deviation = noise * sqrt(copies * outer_count * (1 + outer_count / finest_count));
    if (!(aliased > SIGNIFICANCE * deviation))
        return 0;
    return aliased / fmax(all - noise * all_count, aliased);
}

static void warn(const cn_aliasing_check *check, cn_step *step, double share)
{
    const cn_geometry *geometry = &check->geometry;
    const cn_optics *optics = &geometry->optics;
    const double first = geometry->planes.first, farthest = cn_farthest_plane(&geometry->planes);
    const double z = cn_true_depth(optics, farthest == fabs(first) ? first : farthest);
    const double detail =
        optics->pixel / (2 * fmin(check->limit_x, check->limit_y)) / cn_magnification(optics, z);
    if (geometry->periodic)
        cn_step_warn(step,
                     "the z range aliases: at %s, without padding, %.0f%% of the hologram's light "
                     "wraps round the frame and makes ghosts",
                     cn_length_label(z).text, 100 * share);
    else
        cn_step_warn(step,
                     "the z range aliases: at %s, %.0f%% of the hologram's light would leave the "
                     "frame and is cut, so detail there is limited to about %s",
                     cn_length_label(z).text, 100 * share, cn_length_label(detail).text);
}

cornu_status cn_aliasing_check_run(cn_aliasing_check *check, cn_step *step,
                                   const cn_buffer *contrast)
{
    if (!check->is_due)
        return CORNU_OK;
    const int width = check->width, height = check->height;
    cn_launch_spectrum_pad(step->device, (cn_grid){.x = width, .y = height}, contrast,
                           check->geometry.width, check->geometry.height, width, 1, check->waves);
    cn_fft_run(check->fft, check->waves, 1, CN_FFT_FORWARD);
    cn_launch_aliasing_row_sums(step->device, (cn_grid){.x = height, .grain = 16}, check->waves,
                                width, first_beyond(check->limit_x, width),
                                first_beyond(NOISE_ONLY / 2, width), check->row_sums);
    CN_TRY(cn_buffer_read(step->device, check->row_sums, 0, check->sums,
                          (size_t)height * SUMS * sizeof(float), step->error));
    check->is_due = false;
    const double share = aliased_share(check);
    if (share > HARMLESS_SHARE)
        warn(check, step, share);
    return CORNU_OK;
}
