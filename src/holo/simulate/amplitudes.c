#include "holo/simulate/amplitudes.h"

#include "core/arithmetic.h"
#include "holo/mie.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

/* Entries for each radian of the fastest ripple in a table, which interpolation dims by 0.1%. */
#define ENTRIES_PER_RADIAN 10.0
enum { LEAST_CAPACITY = 1 << 17 };

/* A smaller particle scatters nothing that a float could show, and its series may overflow. */
#define LEAST_SIZE 1e-4

static double wavenumber(const cn_scene *scene)
{
    return 2 * CN_PI / scene->optics.wavelength;
}

static double size_parameter(const cn_scene *scene, double diameter)
{
    return fmax(wavenumber(scene) * diameter / 2, LEAST_SIZE);
}

static double entries_per_chord(double size)
{
    return ENTRIES_PER_RADIAN * cn_mie_term_count(size);
}

static int entry_count(double size, double chord)
{
    return (int)(entries_per_chord(size) * chord) + 3;
}

cornu_status cn_amplitudes_start(cn_amplitudes *amplitudes, cn_arena *arena, const cn_scene *scene,
                                 double widest_chord, cn_error *error)
{
    const double size = size_parameter(scene, scene->largest);
    *amplitudes =
        (cn_amplitudes){.device = arena->device,
                        .scene = scene,
                        .capacity = CN_MAX(entry_count(size, widest_chord), LEAST_CAPACITY),
                        .most_terms = cn_mie_term_count(size)};
    const size_t terms =
        (size_t)amplitudes->most_terms * (size_t)cn_pool_threads(arena->device->pool);
    const size_t bytes = (size_t)amplitudes->capacity * sizeof *amplitudes->entries;
    amplitudes->entries = malloc(bytes);
    amplitudes->series = malloc(3 * terms * sizeof *amplitudes->series);
    amplitudes->angle_terms = malloc(2 * terms * sizeof *amplitudes->angle_terms);
    if (!amplitudes->entries || !amplitudes->series || !amplitudes->angle_terms)
        return cn_out_of_memory(error);
    amplitudes->tables = cn_arena_buffer(arena, bytes);
    amplitudes->scatterers_on_device = cn_arena_buffer(arena, sizeof amplitudes->scatterers);
    return cn_device_status(arena->device, error);
}

void cn_amplitudes_release(cn_amplitudes *amplitudes)
{
    free(amplitudes->entries);
    free(amplitudes->series);
    free(amplitudes->angle_terms);
}

void cn_amplitudes_clear(cn_amplitudes *amplitudes)
{
    amplitudes->count = amplitudes->used = 0;
}

bool cn_amplitudes_add(cn_amplitudes *amplitudes, const cn_point *particle, cn_scatterer scatterer,
                       double chord, cn_ray_lengths ray)
{
    const double size = size_parameter(amplitudes->scene, particle->diameter);
    scatterer.first_entry = amplitudes->used;
    scatterer.entries = CN_MIN(entry_count(size, chord), amplitudes->capacity);
    scatterer.entries_per_chord = (float)entries_per_chord(size);
    if (amplitudes->count == CN_SCATTERER_BATCH ||
        scatterer.entries > amplitudes->capacity - amplitudes->used)
        return false;
    amplitudes->scatterers[amplitudes->count] = scatterer;
    amplitudes->particles[amplitudes->count] = particle;
    amplitudes->rays[amplitudes->count++] = ray;
    amplitudes->used += scatterer.entries;
    return true;
}

/* One particle's partial waves. */
typedef struct series {
    int count;
    double complex *a, *b, *radial;
    double *pi, *tau;
} series;

/* By van de Hulst's localisation principle, an opaque body takes all of the partial waves that hit
 * it. The last is taken in part, so that S(0) is exactly size^2 / 2. */
static void absorb(double size, const series *terms)
{
    for (int n = 1; n <= terms->count; n++) {
        const double share = (size * size + 1 - (double)n * n) / (2 * n + 1);
        terms->a[n - 1] = terms->b[n - 1] = CN_CLAMP(share, 0, 1) / 2;
    }
}

/* The spherical Hankel function h_n(t) over its far field, for n = 1..count. */
static void set_near_field(double t, const series *terms)
{
    double complex now = 1, before = 1;
    for (int n = 1; n <= terms->count; n++) {
        const double complex next = before + (I * creal(now) - cimag(now)) * ((2 * n - 1) / t);
        before = now;
        terms->radial[n - 1] = now = next;
    }
}

/* A point source lights each partial wave as the same wave would reach the source. Only a + b
 * matters to a scalar field, and is left in a. */
static void light_from(double t, const series *terms)
{
    set_near_field(t, terms);
    for (int i = 0; i < terms->count; i++)
        terms->a[i] = (terms->a[i] + terms->b[i]) / 2 * terms->radial[i];
}

static void set_entry(float entry[4], double complex first, double complex second)
{
    entry[0] = (float)creal(first);
    entry[1] = (float)cimag(first);
    entry[2] = (float)creal(second);
    entry[3] = (float)cimag(second);
}

static void sum_far_field(const series *terms, double cosine, float entry[4])
{
    cn_mie_angle_terms(cosine, terms->count, terms->pi, terms->tau);
    double complex s1 = 0, s2 = 0;
    for (int i = 0; i < terms->count; i++) {
        s1 += terms->a[i] * terms->pi[i] + terms->b[i] * terms->tau[i];
        s2 += terms->a[i] * terms->tau[i] + terms->b[i] * terms->pi[i];
    }
    set_entry(entry, s1, s2);
}

/* On a plane across the ray, k times its distance behind the particle. */
static void sum_near_field(const series *terms, double cosine, double distance, float entry[4])
{
    cn_mie_angle_terms(cosine, terms->count, terms->pi, terms->tau);
    set_near_field(distance / fmax(cosine, 0.01), terms);
    double complex sum = 0;
    for (int i = 0; i < terms->count; i++)
        sum += terms->a[i] * terms->radial[i] * (terms->pi[i] + terms->tau[i]);
    set_entry(entry, sum, 0);
}

/* Kirchhoff's disc, whose field along the polarisation is the scalar one of discs.cl. */
static void set_disc(double size, double cosine, float entry[4])
{
    const double argument = fmax(size * sqrt(1 - cosine * cosine), 1e-9);
    const double amplitude = size * size * j1(argument) / argument;
    set_entry(entry, amplitude * cosine, amplitude);
}

static void fill_table(void *argument, size_t index, int worker)
{
    const cn_amplitudes *self = argument;
    const cn_scene *scene = self->scene;
    const cn_point *particle = self->particles[index];
    const cn_scatterer *scatterer = &self->scatterers[index];
    const double size = size_parameter(scene, particle->diameter), k = wavenumber(scene);
    const double relative_index = scene->indices[particle->row] / scene->medium_index;
    const bool diverges = scene->optics.source_distance > 0, is_disc = isnan(relative_index);

    const size_t most = (size_t)self->most_terms;
    double complex *values = self->series + 3 * most * (size_t)worker;
    double *angles = self->angle_terms + 2 * most * (size_t)worker;
    const series terms = {cn_mie_term_count(size), values, values + most,
                          values + 2 * most,       angles, angles + most};
    if (is_disc)
        absorb(size, &terms);
    else
        cn_mie_coefficients(size, relative_index, terms.count, terms.a, terms.b, terms.radial);
    if (diverges)
        light_from(k * self->rays[index].before, &terms);

    for (int i = 0; i < scatterer->entries; i++) {
        float *entry = self->entries[scatterer->first_entry + i];
        const double chord = i / (double)scatterer->entries_per_chord;
        const double cosine = fmax(1 - chord * chord / 2, -1);
        if (diverges)
            sum_near_field(&terms, cosine, k * self->rays[index].after, entry);
        else if (is_disc)
            set_disc(size, cosine, entry);
        else
            sum_far_field(&terms, cosine, entry);
    }
}

void cn_amplitudes_upload(cn_amplitudes *amplitudes)
{
    cn_device *device = amplitudes->device;
    const size_t count = (size_t)amplitudes->count;
    cn_device_run(device, "scattering_amplitudes", count, fill_table, amplitudes);
    cn_buffer_write(device, amplitudes->tables, 0, amplitudes->entries,
                    (size_t)amplitudes->used * sizeof *amplitudes->entries);
    cn_buffer_write(device, amplitudes->scatterers_on_device, 0, amplitudes->scatterers,
                    count * sizeof(cn_scatterer));
}
