#include "holo/focus/viewer.h"

#include "core/arithmetic.h"
#include "holo/focus/viewer.cl.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH = CN_VIEW_BATCH, DEPTHS = 3 * BATCH, STEPS = 10 };

/* A view is this many times the root-mean-square radius of the pattern whose contrast passes 0.2,
 * and at least so many pixels. */
static const double STRONG_ENERGY = 0.04, VIEW_RADII = 8, LEAST_VIEW = 96;

/* The amplitude under which a pixel is in deep shadow. */
static const float SHADOW = 0.75f;

/* A mask must leave less than this share of what it leaves at the nearest depth. */
static const double MOST_OF_NEAREST = 0.95;

/* A mask draws back from a thick object towards the waist of its light, so the outline is sought
 * farther beyond it than before it. */
static const double OUTLINE_FROM = 0.85, OUTLINE_TO = 1.35;

/* A free mask cannot place a pattern even roughly whose amplitude changes by less than this, in a
 * mean weighted by power, or whose shadow fills this share of the view. */
static const double FAINT_LEVEL = 0.35, FILLING = 0.2;

/* An absorber is sought within this factor of its rough depth. A tenth of the depth from its dip,
 * it must leave this many times more. */
static const double FINE_SPAN = 1.5, LEAST_DIP = 1.3;
enum { DIP_REACH = 3 };

static const cn_grid GRID = {CN_VIEW_GRID, CN_VIEW_GRID};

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

static cornu_status read_sums(cn_viewer *self, double *values, cn_error *error)
{
    CN_TRY(
        cn_buffer_read(self->arena->device, self->sums, 0, self->host, self->sums->bytes, error));
    for (int depth = 0; depth < BATCH; depth++) {
        values[depth] = 0;
        for (int x = 0; x < CN_VIEW_GRID; x++)
            values[depth] += self->host[depth * CN_VIEW_GRID + x];
    }
    return CORNU_OK;
}

static cornu_status take_memory(cn_viewer *self, cn_error *error)
{
    if (self->host)
        return CORNU_OK;
    const size_t image = CN_VIEW_PIXELS * sizeof(float);
    self->light = cn_arena_buffer(self->arena, image);
    self->energy = cn_arena_buffer(self->arena, image);
    self->scratch = cn_arena_buffer(self->arena, image);
    self->sums = cn_arena_buffer(self->arena, sizeof(float) * BATCH * CN_VIEW_GRID);
    self->beam = cn_beam_create(self->arena, CN_VIEW_GRID, CN_VIEW_GRID, CN_VIEW_SIDE / 4.0);
    CN_TRY(cn_device_status(self->arena->device, error));
    self->host = malloc(2 * image);
    return self->host ? CORNU_OK : cn_out_of_memory(error);
}

static cornu_status prepare_retrieval(cn_viewer *self, cn_error *error)
{
    CN_TRY(take_memory(self, error));
    if (self->retrieval.fft)
        return CORNU_OK;
    self->spectrum = cn_arena_buffer(self->arena, 2 * self->light->bytes);
    return cn_retrieval_create(&self->retrieval, self->arena, CN_VIEW_GRID, CN_VIEW_GRID, BATCH,
                               error);
}

void cn_viewer_free(cn_viewer *viewer)
{
    cn_retrieval_destroy(&viewer->retrieval);
    free(viewer->host);
}

cn_view cn_view_of(int frame_width, int frame_height, double x, double y, double side)
{
    const double width = fmin(side, frame_width), height = fmin(side, frame_height);
    const double scale = fmax(fmax(width, height) / CN_VIEW_SIDE, 1);
    return (cn_view){frame_width,
                     frame_height,
                     (float)floor(CN_CLAMP(x - width / 2, 0, frame_width - width)),
                     (float)floor(CN_CLAMP(y - height / 2, 0, frame_height - height)),
                     (float)scale,
                     (int)(width / scale),
                     (int)(height / scale)};
}

/* Leaves the view's detail in `scratch`. */
static void look(cn_viewer *self, const cn_buffer *contrast, const cn_smooth *profile, cn_view view)
{
    const cn_smooth none = {.cells = self->beam.profile.cells}, *given = profile ? profile : &none;
    cn_launch_viewer_view(self->arena->device, GRID, contrast, given->cells, given->columns,
                          given->rows, view, self->light, self->energy, self->scratch);
}

static cornu_status fetch(cn_viewer *self, const cn_buffer *image, cn_error *error)
{
    return cn_buffer_read(self->arena->device, image, 0, self->host, image->bytes, error);
}

cornu_status cn_viewer_survey(cn_viewer *viewer, const cn_buffer *contrast, cn_view view,
                              cn_error *error)
{
    CN_TRY(take_memory(viewer, error));
    look(viewer, contrast, NULL, view);
    return fetch(viewer, viewer->energy, error);
}

cn_view cn_view_of_pattern(const float *energy, cn_view whole)
{
    double weights = 0, x = 0, y = 0, squares = 0;
    for (int row = 0; row < whole.height; row++) {
        for (int column = 0; column < whole.width; column++) {
            const double weight = fmax(energy[row * CN_VIEW_GRID + column] - STRONG_ENERGY, 0);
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
    return cn_view_of(whole.frame_width, whole.frame_height, (x + 0.5) * whole.scale,
                      (y + 0.5) * whole.scale, fmax(VIEW_RADII * radius, LEAST_VIEW));
}

/* Into `scratch`. Each round draws the beam to the light of the places that the last left quiet. */
static void find_amplitude(cn_viewer *self)
{
    cn_device *device = self->arena->device;
    const cn_smooth *beam = &self->beam.profile;
    cn_beam_find(&self->beam, self->light);
    for (int round = 0; round < 3; round++) {
        if (round > 0) {
            cn_launch_viewer_quiet_light(device, GRID, self->light, self->scratch, beam->cells,
                                         beam->columns, beam->rows, self->energy);
            cn_smooth_run(beam, self->energy);
        }
        cn_launch_viewer_amplitude(device, GRID, self->light, beam->cells, beam->columns,
                                   beam->rows, self->scratch);
    }
}

cornu_status cn_viewer_load(cn_viewer *viewer, const cn_buffer *contrast, const cn_smooth *profile,
                            cn_view view, cn_shadow *shadow, cn_error *error)
{
    *shadow = (cn_shadow){0};
    CN_TRY(take_memory(viewer, error));
    look(viewer, contrast, profile, view);
    CN_TRY(fetch(viewer, viewer->scratch, error));
    const float *end = viewer->host + CN_VIEW_PIXELS;
    for (const float *detail = viewer->host; detail < end; detail++)
        shadow->detail += *detail / 4; /* an amplitude has half the contrast */
    find_amplitude(viewer);
    CN_TRY(fetch(viewer, viewer->scratch, error));
    double cubes = 0;
    for (const float *amplitude = viewer->host; amplitude < end; amplitude++) {
        const double change = *amplitude >= 0 ? fabsf(*amplitude - 1) : 0;
        shadow->pixels += *amplitude >= 0 && *amplitude < SHADOW;
        shadow->energy += change * change;
        cubes += change * change * change;
    }
    viewer->misleads_free_mask =
        cubes < FAINT_LEVEL * shadow->energy || shadow->pixels > FILLING * view.width * view.height;
    shadow->detail /= shadow->energy;
    return CORNU_OK;
}

/* An absorber cannot take on much of its twin, so its faint parts may count. */
static cn_retrieval_plan absorbing_plan(float wavelength, int steps)
{
    return (cn_retrieval_plan){wavelength, 0.2f, 0.05f, steps, .absorbs = true};
}

static cornu_status scan_misfits(cn_viewer *self, cn_retrieval_plan plan, scan *misfits,
                                 cn_error *error)
{
    for (int first = 0; first < DEPTHS; first += BATCH) {
        cn_retrieval_run(&self->retrieval, &plan, misfits->depths + first, BATCH);
        cn_launch_viewer_power_sums(self->arena->device, (cn_grid){CN_VIEW_GRID, BATCH},
                                    self->retrieval.waves, self->sums);
        CN_TRY(read_sums(self, misfits->values + first, error));
    }
    return CORNU_OK;
}

cornu_status cn_viewer_slopes(cn_viewer *viewer, float wavelength, const float *depths,
                              double *sums, cn_error *error)
{
    cn_retrieval_refocus(&viewer->retrieval, wavelength, viewer->spectrum, depths, BATCH);
    cn_launch_viewer_slope_sums(viewer->arena->device, (cn_grid){CN_VIEW_GRID, BATCH},
                                viewer->retrieval.waves, viewer->scratch, viewer->sums);
    return read_sums(viewer, sums, error);
}

static cornu_status scan_slopes(cn_viewer *self, float wavelength, float mask_depth, scan *slopes,
                                cn_error *error)
{
    const cn_retrieval *retrieval = &self->retrieval;
    cn_retrieval_run(retrieval, &(cn_retrieval_plan){wavelength, 0.4f, 0.2f, STEPS}, &mask_depth,
                     1);
    cn_launch_viewer_mark(self->arena->device, GRID, retrieval->masks, self->scratch);
    cn_retrieval_spectrum(retrieval, wavelength, self->spectrum);
    for (int first = 0; first < DEPTHS; first += BATCH)
        CN_TRY(cn_viewer_slopes(self, wavelength, slopes->depths + first, slopes->values + first,
                                error));
    return CORNU_OK;
}

/* A mask with a free phase can mimic a large shadow from the wrong plane. One that only absorbs
 * cannot, so its misfit has a narrow dip at the true one. `misfits` are the free mask's. */
static cornu_status seek_absorber(cn_viewer *self, cn_shadow_search search, scan misfits,
                                  cn_placing *placing, cn_error *error)
{
    const cn_retrieval_plan plan = absorbing_plan((float)search.wavelength, STEPS);
    const double rival = misfits.values[lowest(&misfits, 1)];
    if (self->misleads_free_mask)
        CN_TRY(scan_misfits(self, plan, &misfits, error));
    const double rough = misfits.depths[lowest(&misfits, 1)];
    misfits = scan_between(rough / FINE_SPAN, rough * FINE_SPAN);
    CN_TRY(scan_misfits(self, plan, &misfits, error));
    const int best = lowest(&misfits, 1);
    const double *left = misfits.values + best;
    const double shoulder = fmin(misfits.values[CN_MAX(best - DIP_REACH, 0)],
                                 misfits.values[CN_MIN(best + DIP_REACH, DEPTHS - 1)]);

    /* The noise in a wide, black shadow fills the dip in. */
    const double rim = *left < rival / 2 ? fmin(misfits.values[0], misfits.values[DEPTHS - 1]) : 0;
    if (*left < fmin(rival, search.most_left) && fmax(shoulder, rim) > LEAST_DIP * *left)
        *placing = (cn_placing){depth_of_vertex(&misfits, best), .absorbs = true};
    return CORNU_OK;
}

cornu_status cn_viewer_focus(cn_viewer *viewer, cn_shadow_search search, cn_placing *placing,
                             cn_error *error)
{
    *placing = (cn_placing){NAN};
    CN_TRY(prepare_retrieval(viewer, error));
    cn_buffer_copy(viewer->arena->device, viewer->retrieval.amplitude, 0, viewer->scratch, 0,
                   viewer->scratch->bytes);
    const float wavelength = (float)search.wavelength;
    scan misfits = scan_between(search.near, search.far);
    CN_TRY(
        scan_misfits(viewer, (cn_retrieval_plan){wavelength, 0.4f, 0.25f, STEPS}, &misfits, error));
    const int best = lowest(&misfits, 1);
    const double left = misfits.values[best];
    CN_TRY(seek_absorber(viewer, search, misfits, placing, error));
    if (placing->absorbs ||
        !(left < search.most_left && left < MOST_OF_NEAREST * misfits.values[0]) ||
        best == DEPTHS - 1)
        return CORNU_OK;
    const double mask_depth = depth_of_vertex(&misfits, best);
    scan slopes = scan_between(OUTLINE_FROM * mask_depth, OUTLINE_TO * mask_depth);
    CN_TRY(scan_slopes(viewer, wavelength, (float)mask_depth, &slopes, error));
    const int steepest = lowest(&slopes, -1);
    placing->z =
        steepest > 0 && steepest < DEPTHS - 1 ? depth_of_vertex(&slopes, steepest) : mask_depth;
    return CORNU_OK;
}

cornu_status cn_viewer_retrieve(cn_viewer *viewer, float wavelength, cn_placing placing,
                                cn_error *error)
{
    const cn_retrieval_plan plan = placing.absorbs
                                       ? absorbing_plan(wavelength, 3 * STEPS)
                                       : (cn_retrieval_plan){wavelength, 0.4f, 0.2f, 3 * STEPS};
    cn_retrieval_run(&viewer->retrieval, &plan, &(float){(float)placing.z}, 1);
    return cn_buffer_read(viewer->arena->device, viewer->retrieval.masks, 0, viewer->host,
                          viewer->spectrum->bytes, error);
}

cornu_status cn_viewer_load_light(cn_viewer *viewer, const void *light, const float *marks,
                                  cn_error *error)
{
    cn_device *device = viewer->arena->device;
    CN_TRY(prepare_retrieval(viewer, error));
    cn_buffer_write(device, viewer->scratch, 0, marks, viewer->scratch->bytes);
    cn_buffer_write(device, viewer->spectrum, 0, light, viewer->spectrum->bytes);
    cn_fft_run(viewer->retrieval.fft, viewer->spectrum, 1, CN_FFT_FORWARD);
    return CORNU_OK;
}
