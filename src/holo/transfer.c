#include "holo/transfer.h"

#include <math.h>

typedef struct table_job {
    const cn_geometry *geometry;
    uint32_t *first, *step;
} table_job;

size_t cn_transfer_table_size(const cn_geometry *geometry)
{
    return (size_t)(geometry->padded_width / 2 + 1) * (size_t)(geometry->padded_height / 2 + 1);
}

static uint32_t fraction_of_cycle(double cycles)
{
    return (uint32_t)(uint64_t)((cycles - floor(cycles)) * 0x1p32 + 0.5);
}

static void fill_row(void *argument, size_t ky, int worker)
{
    (void)worker;
    const table_job *job = argument;
    const cn_geometry *geometry = job->geometry;
    const size_t columns = (size_t)geometry->padded_width / 2 + 1;
    const double fy = (double)ky / (geometry->padded_height * geometry->optics.pixel);
    for (size_t kx = 0; kx < columns; kx++) {
        const double fx = (double)kx / (geometry->padded_width * geometry->optics.pixel);
        const double rate = -cn_axial_frequency(&geometry->optics, fx * fx + fy * fy);
        const bool evanescent = isnan(rate);
        job->first[ky * columns + kx] =
            evanescent ? CN_EVANESCENT
                       : fraction_of_cycle(rate * geometry->planes.first) & ~CN_EVANESCENT;
        job->step[ky * columns + kx] =
            evanescent ? 0 : fraction_of_cycle(rate * geometry->planes.step);
    }
}

void cn_transfer_tables(cn_device *device, const cn_geometry *geometry, uint32_t *first,
                        uint32_t *step)
{
    table_job job = {.geometry = geometry};
    job.first = first;
    job.step = step;
    cn_device_run(device, "transfer_tables", (size_t)geometry->padded_height / 2 + 1, fill_row,
                  &job);
}

/* The highest frequency, in cycles over the padded length, whose light stays within the padding. */
static int32_t band_limit(const cn_geometry *geometry, int length, int padded, double z)
{
    const cn_optics *optics = &geometry->optics;
    if (geometry->periodic && geometry->band > 0)
        return (int32_t)(fmin(geometry->band, 0.5) * padded);
    if (geometry->periodic || z == 0)
        return padded / 2;
    const double slope = (padded - length) * optics->pixel / fabs(z);
    const double sine = optics->kernel == CN_FRESNEL ? slope : slope / hypot(slope, 1);
    return (int32_t)fmin(sine / optics->wavelength * padded * optics->pixel, floor(padded / 2.0));
}

cn_band cn_transfer_band(const cn_geometry *geometry, int plane)
{
    const double z = geometry->planes.first + plane * geometry->planes.step;
    return (cn_band){band_limit(geometry, geometry->width, geometry->padded_width, z),
                     band_limit(geometry, geometry->height, geometry->padded_height, z)};
}
