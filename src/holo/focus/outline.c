#include "holo/focus/outline.h"

#include "core/arithmetic.h"
#include "holo/focus/outline.cl.h"

#include <math.h>
#include <stdlib.h>

enum { PIXELS = CN_VIEW_GRID * CN_VIEW_GRID, BATCH = 8, DEPTHS = 3 * BATCH, STEPS = 10 };

/* A view is this many times the root-mean-square radius of the pattern whose contrast passes 0.2,
 * and at least so many pixels. */
static const double STRONG_ENERGY = 0.04, VIEW_RADII = 8, LEAST_VIEW = 96;

/* A shadow covers so many pixels of a view with under this amplitude. */
static const float SHADOW = 0.75f;
enum { LEAST_SHADOW = 40 };

/* With more of the pattern too fine for the view, it is that detail which tells the focus. */
static const double MOST_DETAIL = 0.4;

/* The first Fresnel zone's radius runs from this many pixels of a view to this share of it. */
static const double NARROWEST_ZONE = 2.5, WIDEST_ZONE = 0.25;

/* A mask must leave less than this share of the view's pattern, and of what it leaves at the
 * nearest depth. */
static const double MOST_LEFT = 0.5, MOST_OF_NEAREST = 0.95;

/* A mask draws back from a thick object towards the waist of its light, so the outline is sought
 * farther beyond it than before it. */
static const double OUTLINE_FROM = 0.85, OUTLINE_TO = 1.35;

/* Values at depths in a geometric series, which are in pixels of a view. */
typedef struct scan {
    float depths[DEPTHS];
    double values[DEPTHS];
} scan;

static scan scan_between(double near, double far)
{
    scan made = {0};
    for (int i = 0; i < DEPTHS; i++)
        made.depths[i] = (float)(near * pow(far / near, i / (DEPTHS - 1.0)));
    return made;
}

/* The least value's place, or with a sign of -1 the greatest's. */
static int lowest(const scan *done, double sign)
{
    int best = 0;
    for (int i = 1; i < DEPTHS; i++)
        best = sign * done->values[i] < sign * done->values[best] ? i : best;
    return best;
}

static double depth_of_vertex(const scan *done, int best)
{
    if (best == 0 || best == DEPTHS - 1)
        return done->depths[best];
    const double *at = done->values + best, bend = at[-1] - 2 * at[0] + at[1];
    const double shift = bend != 0 ? (at[-1] - at[1]) / (2 * bend) : 0;
    return done->depths[best] * pow(done->depths[1] / done->depths[0], shift);
}

static cornu_status read_sums(cn_outline_finder *self, double *values, cn_error *error)
{
    CN_TRY(
        cn_buffer_read(self->arena->device, self->sums, 0, self->host, self->sums->bytes, error));
    for (int i = 0; i < BATCH * CN_VIEW_GRID; i++)
        values[i / CN_VIEW_GRID] += self->host[i];
    return CORNU_OK;
}

static cn_view view_of(const cn_geometry *frame, double x, double y, double side)
{
    const double width = fmin(side, frame->width), height = fmin(side, frame->height);
    const double scale = fmax(fmax(width, height) / CN_VIEW_SIDE, 1);
    return (cn_view){frame->width,
                     frame->height,
                     (float)floor(CN_CLAMP(x - width / 2, 0, frame->width - width)),
                     (float)floor(CN_CLAMP(y - height / 2, 0, frame->height - height)),
                     (float)scale,
                     (int)(width / scale),
                     (int)(height / scale)};
}

/* Leaves the view's detail in `scratch`, and one of its buffers on the host. */
static cornu_status look(cn_outline_finder *self, const cn_buffer *contrast,
                         const cn_smooth *profile, cn_view view, const cn_buffer *wanted,
                         cn_error *error)
{
    cn_device *device = self->arena->device;
    const cn_smooth none = {.cells = self->beam.cells}, *given = profile ? profile : &none;
    cn_launch_outline_view(device, (cn_grid){CN_VIEW_GRID, CN_VIEW_GRID}, contrast, given->cells,
                           given->columns, given->rows, view, self->light, self->energy,
                           self->scratch);
    return cn_buffer_read(device, wanted, 0, self->host, wanted->bytes, error);
}

/* From the energy of the whole frame's view. Its width is 0 if there is no strong pattern. */
static cn_view view_of_pattern(const cn_outline_finder *self, cn_view whole)
{
    double weights = 0, x = 0, y = 0, squares = 0;
    for (int row = 0; row < whole.height; row++) {
        for (int column = 0; column < whole.width; column++) {
            const double weight = fmax(self->host[row * CN_VIEW_GRID + column] - STRONG_ENERGY, 0);
            weights += weight;
            x += weight * column;
            y += weight * row;
            squares += weight * (column * column + row * row);
        }
    }
    if (!(weights > 0))
        return (cn_view){0};
    x /= weights;
    y /= weights;
    const double radius = whole.scale * sqrt(fmax(squares / weights - x * x - y * y, 0));
    return view_of(self->frame, (x + 0.5) * whole.scale, (y + 0.5) * whole.scale,
                   fmax(VIEW_RADII * radius, LEAST_VIEW));
}

/* Into `scratch`. The beam is the smoothed light of the places that the last round left quiet. */
static void find_amplitude(cn_outline_finder *self)
{
    cn_device *device = self->arena->device;
    const cn_grid grid = {CN_VIEW_GRID, CN_VIEW_GRID};
    const cn_smooth *beam = &self->beam;
    for (int round = 0; round < 3; round++) {
        if (round > 0)
            cn_launch_outline_quiet_light(device, grid, self->light, self->scratch, self->energy);
        cn_smooth_run(beam, round > 0 ? self->energy : self->light);
        cn_launch_outline_amplitude(device, grid, self->light, beam->cells, beam->columns,
                                    beam->rows, self->scratch);
    }
}

/* The pattern's energy is that of the amplitude, at the view's resolution. */
static cornu_status measure_shadow(cn_outline_finder *self, int *shadow, double *energy,
                                   cn_error *error)
{
    CN_TRY(cn_buffer_read(self->arena->device, self->scratch, 0, self->host, self->scratch->bytes,
                          error));
    for (const float *amplitude = self->host; amplitude < self->host + PIXELS; amplitude++) {
        *shadow += *amplitude >= 0 && *amplitude < SHADOW;
        *energy += *amplitude >= 0 ? pow(*amplitude - 1, 2) : 0;
    }
    return CORNU_OK;
}

static cornu_status scan_misfits(cn_outline_finder *self, float wavelength, scan *misfits,
                                 cn_error *error)
{
    const cn_retrieval_plan plan = {wavelength, 0.4f, 0.25f, STEPS};
    for (int first = 0; first < DEPTHS; first += BATCH) {
        cn_retrieval_run(&self->retrieval, &plan, misfits->depths + first, BATCH);
        cn_launch_outline_power_sums(self->arena->device, (cn_grid){CN_VIEW_GRID, BATCH},
                                     self->retrieval.waves, self->sums);
        CN_TRY(read_sums(self, misfits->values + first, error));
    }
    return CORNU_OK;
}

static cornu_status scan_slopes(cn_outline_finder *self, float wavelength, float mask_depth,
                                scan *slopes, cn_error *error)
{
    cn_device *device = self->arena->device;
    const cn_retrieval *retrieval = &self->retrieval;
    cn_retrieval_run(retrieval, &(cn_retrieval_plan){wavelength, 0.4f, 0.2f, STEPS}, &mask_depth,
                     1);
    cn_launch_outline_mark(device, (cn_grid){CN_VIEW_GRID, CN_VIEW_GRID}, retrieval->masks,
                           self->scratch);
    cn_retrieval_spectrum(retrieval, wavelength, self->spectrum);
    for (int first = 0; first < DEPTHS; first += BATCH) {
        cn_retrieval_refocus(retrieval, wavelength, self->spectrum, slopes->depths + first, BATCH);
        cn_launch_outline_slope_sums(device, (cn_grid){CN_VIEW_GRID, BATCH}, retrieval->waves,
                                     self->scratch, self->sums);
        CN_TRY(read_sums(self, slopes->values + first, error));
    }
    return CORNU_OK;
}

/* The amplitude is in `scratch`. Depths are in the view's pixels. */
static cornu_status focus_shadow(cn_outline_finder *self, float wavelength, double energy,
                                 scan misfits, double *z, cn_error *error)
{
    cn_arena *arena = self->arena;
    if (!self->retrieval.fft) {
        self->spectrum = cn_arena_buffer(arena, 2 * self->light->bytes);
        CN_TRY(
            cn_retrieval_create(&self->retrieval, arena, CN_VIEW_GRID, CN_VIEW_GRID, BATCH, error));
    }
    cn_buffer_copy(arena->device, self->retrieval.amplitude, 0, self->scratch, 0,
                   self->scratch->bytes);
    CN_TRY(scan_misfits(self, wavelength, &misfits, error));
    const int best = lowest(&misfits, 1);
    const double left = misfits.values[best];
    if (!(left < MOST_LEFT * energy && left < MOST_OF_NEAREST * misfits.values[0]) ||
        best == DEPTHS - 1)
        return CORNU_OK;
    const double mask_depth = depth_of_vertex(&misfits, best);
    scan slopes = scan_between(OUTLINE_FROM * mask_depth, OUTLINE_TO * mask_depth);
    CN_TRY(scan_slopes(self, wavelength, (float)mask_depth, &slopes, error));
    const int steepest = lowest(&slopes, -1);
    *z = steepest > 0 && steepest < DEPTHS - 1 ? depth_of_vertex(&slopes, steepest) : mask_depth;
    return CORNU_OK;
}

static cornu_status take_memory(cn_outline_finder *self, cn_error *error)
{
    const size_t image = PIXELS * sizeof(float);
    self->light = cn_arena_buffer(self->arena, image);
    self->energy = cn_arena_buffer(self->arena, image);
    self->scratch = cn_arena_buffer(self->arena, image);
    self->sums = cn_arena_buffer(self->arena, sizeof(float) * BATCH * CN_VIEW_GRID);
    self->beam = cn_smooth_create(self->arena, CN_VIEW_GRID, CN_VIEW_GRID, CN_VIEW_SIDE / 4.0);
    CN_TRY(cn_device_status(self->arena->device, error));
    self->host = malloc(image);
    return self->host ? CORNU_OK : cn_out_of_memory(error);
}

cornu_status cn_find_outline(cn_outline_finder *finder, const cn_buffer *contrast,
                             const cn_smooth *profile, double *z, cn_error *error)
{
    *z = NAN;
    if (!finder->host)
        CN_TRY(take_memory(finder, error));
    const cn_view whole = view_of(finder->frame, 0, 0, INFINITY);
    CN_TRY(look(finder, contrast, profile, whole, finder->energy, error));
    const cn_view view = view_of_pattern(finder, whole);
    if (view.width == 0)
        return CORNU_OK;
    CN_TRY(look(finder, contrast, profile, view, finder->scratch, error));
    double detail = 0;
    for (int i = 0; i < PIXELS; i++)
        detail += finder->host[i] / 4; /* an amplitude has half the contrast */
    find_amplitude(finder);
    int shadow = 0;
    double energy = 0;
    CN_TRY(measure_shadow(finder, &shadow, &energy, error));
    if (shadow < LEAST_SHADOW || detail > MOST_DETAIL * energy)
        return CORNU_OK;

    const double pixel = view.scale * finder->frame->optics.pixel;
    const double wavelength = finder->frame->optics.wavelength / pixel;
    const double widest = WIDEST_ZONE * CN_MAX(view.width, view.height);
    const scan misfits =
        scan_between(NARROWEST_ZONE * NARROWEST_ZONE / wavelength, widest * widest / wavelength);
    CN_TRY(focus_shadow(finder, (float)wavelength, energy, misfits, z, error));
    *z *= pixel;
    return CORNU_OK;
}

void cn_outline_finder_free(cn_outline_finder *finder)
{
    cn_retrieval_destroy(&finder->retrieval);
    free(finder->host);
}
