#include "holo/fit/method.h"

#include "core/arithmetic.h"
#include "holo/contrast.h"
#include "holo/fit/fit.h"
#include "holo/fit/objects.h"
#include "holo/fit/setup.h"
#include "image/convert.h"

#include <math.h>

typedef struct method_state {
    cn_fit fit;
    cn_buffer *raw;
    cn_geometry geometry;
    double medium; /* its refractive index */
} method_state;

enum {
    X_ERROR = CN_COLUMN_OWN,
    Y_ERROR,
    Z_ERROR,
    DIAMETER_ERROR,
    STRENGTH,
    PHASE,
    SIGNIFICANCE,
    GOODNESS,
    AT_EDGE,
    NOT_ROUND,
    INDEX,
    INDEX_ERROR
};

static const cn_column_spec own_columns[] = {
    {"x_error_um", CORNU_COLUMN_REAL},       {"y_error_um", CORNU_COLUMN_REAL},
    {"z_error_um", CORNU_COLUMN_REAL},       {"diameter_error_um", CORNU_COLUMN_REAL},
    {"strength", CORNU_COLUMN_REAL},         {"phase_rad", CORNU_COLUMN_REAL},
    {"significance", CORNU_COLUMN_REAL},     {"goodness", CORNU_COLUMN_REAL},
    {"at_edge", CORNU_COLUMN_INTEGER},       {"not_round", CORNU_COLUMN_INTEGER},
    {"refractive_index", CORNU_COLUMN_REAL}, {"refractive_index_error", CORNU_COLUMN_REAL}};

/* An index with a wider error says nothing of the material. */
static const double WIDEST_INDEX_ERROR = 0.25;

static cornu_status prepare(cn_step *step, const cn_geometry *geometry, method_state *state,
                            bool quick)
{
    cn_fit_setup setup;
    CN_TRY(cn_fit_setup_of(step, geometry, &setup));
    setup.quick = quick;
    state->geometry = *geometry;
    state->medium = cn_step_value(step, "index")->number;
    state->raw = cn_arena_buffer(&step->arena, (size_t)setup.width * setup.height * sizeof(float));
    return cn_fit_create(&state->fit, &step->arena, &setup, step->error);
}

static cornu_status prepare_fit(cn_step *step, const cn_geometry *geometry, void *state)
{
    return prepare(step, geometry, state, false);
}

static cornu_status prepare_quick(cn_step *step, const cn_geometry *geometry, void *state)
{
    return prepare(step, geometry, state, true);
}

/* A particle in true lengths, with its errors. */
typedef struct row {
    double at[3], errors[3], radius;
} row;

static row row_of(const method_state *state, const cn_particle *particle)
{
    const cn_layout *layout = &state->fit.layout;
    const double pixel = layout->pixel, corner = (pixel - layout->setup.pixel) / 2;
    const cn_true_place place = cn_true_place_of(&state->geometry, particle->x * pixel + corner,
                                                 particle->y * pixel + corner,
                                                 particle->z * pixel * layout->limits.handedness);
    return (row){{place.x, place.y, place.z},
                 {particle->errors[CN_X] * pixel * place.across,
                  particle->errors[CN_Y] * pixel * place.across,
                  particle->errors[CN_Z] * pixel * place.along},
                 particle->radius * pixel * place.across};
}

/* How far inside the volume a particle is along x, y or z, in working pixels. The volume ends at
 * the centres of the outer pixels. */
static double inset_of(const cn_layout *layout, const cn_particle *particle, int axis)
{
    const cn_fit_setup *setup = &layout->setup;
    const double corner = (layout->pixel - setup->pixel) / 2;
    const double at = axis == CN_Z
                          ? particle->z * layout->pixel
                          : (axis == CN_X ? particle->x : particle->y) * layout->pixel + corner;
    const double low = axis == CN_Z ? setup->z_low : 0;
    const double high = axis == CN_Z
                            ? setup->z_high
                            : ((axis == CN_X ? setup->width : setup->height) - 1) * setup->pixel;
    return fmin(at - low, high - at) / layout->pixel;
}

/* Within three standard errors, but no more than is resolved. A single depth stands for its depth
 * of focus. */
static bool is_inside_along(const cn_layout *layout, const cn_particle *particle, int axis)
{
    const double resolved = axis == CN_Z ? 10 / layout->limits.wavelength : 0.5;
    const bool is_plane = axis == CN_Z && layout->setup.z_low == layout->setup.z_high;
    return inset_of(layout, particle, axis) >=
           -(is_plane ? resolved / 2 : fmin(3 * particle->errors[axis], resolved));
}

static bool is_over_frame(const cn_layout *layout, const cn_particle *particle)
{
    return is_inside_along(layout, particle, CN_X) && is_inside_along(layout, particle, CN_Y);
}

static bool is_inside(const cn_layout *layout, const cn_particle *particle)
{
    return is_over_frame(layout, particle) && is_inside_along(layout, particle, CN_Z);
}

/* Within its own radius, or three standard errors, of a face of the volume. */
static bool is_at_edge(const cn_layout *layout, const cn_particle *particle)
{
    for (int axis = CN_X; axis <= CN_Z; axis++)
        if (inset_of(layout, particle, axis) + (axis == CN_Z ? 0 : 0.5) <
            fmaxf(3 * particle->errors[axis], particle->radius))
            return true;
    return false;
}

/* Rounded to single precision, which is what the fit has. */
static void write_row(const method_state *state, const cn_particle *particle, cn_column *columns,
                      int number)
{
    const cn_layout *layout = &state->fit.layout;
    const row made = row_of(state, particle);
    for (int axis = CN_X; axis <= CN_Z; axis++) {
        columns[CN_COLUMN_X + axis].reals[number] = (float)made.at[axis];
        columns[X_ERROR + axis].reals[number] = (float)made.errors[axis];
    }
    columns[CN_COLUMN_DIAMETER].reals[number] = (float)(2 * made.radius);
    columns[DIAMETER_ERROR].reals[number] =
        (float)(2 * made.radius * particle->errors[CN_LOG_RADIUS]);
    columns[STRENGTH].reals[number] = hypotf(particle->forward[0], particle->forward[1]);
    columns[PHASE].reals[number] =
        layout->limits.handedness * atan2f(particle->forward[1], particle->forward[0]);
    columns[SIGNIFICANCE].reals[number] = sqrtf(particle->saving);
    columns[GOODNESS].reals[number] = 1 / (1 + cn_unexplained(particle));
    columns[AT_EDGE].integers[number] = is_at_edge(layout, particle);
    columns[NOT_ROUND].integers[number] = !cn_is_round(particle);
    const double index_error = state->medium * particle->errors[CN_INDEX];
    const bool has_index = particle->model == CN_SPHERE && index_error < WIDEST_INDEX_ERROR;
    columns[INDEX].reals[number] = has_index ? (float)(state->medium * particle->index) : NAN;
    columns[INDEX_ERROR].reals[number] = has_index ? (float)index_error : NAN;
}

/* Nearest first. Only keys are sorted: on a GPU, moving the particles would show in the time. */
static cornu_status write_table(cn_step *step, method_state *state)
{
    const cn_particles *particles = &state->fit.particles;
    int count = 0;
    for (int i = 0; i < particles->count; i++)
        if (is_inside(&state->fit.layout, &particles->items[i]))
            particles->keys[count++] = (cn_sort_key){cn_float_key(particles->items[i].z), i};
    const cn_sort_key *order = cn_sort_keys(particles->keys, count);
    cornu_table *table;
    CN_TRY(cn_detect_output(step, own_columns, CN_COUNT(own_columns), (size_t)count, &table));
    for (int i = 0; i < count; i++)
        write_row(state, &particles->items[order[i].index], table->columns,
                  state->fit.layout.setup.is_mirrored ? count - 1 - i : i);
    return CORNU_OK;
}

static void warn_of_verdict(cn_step *step, const cn_fit *fit)
{
    if (fit->verdict == CN_FIT_UNFINISHED)
        cn_step_warn(step,
                     "frame %.0f: the fit stopped at its limit while it was still finding "
                     "particles; some are missing",
                     step->metadata.frame);
    if (fit->verdict == CN_FIT_UNEXPLAINED)
        cn_step_warn(step,
                     "frame %.0f: round particles explain only %.0f%% of this hologram; check the "
                     "optics, the z range and the background, or try the method threshold",
                     step->metadata.frame, 100 * fit->explained);
}

static cornu_status process(cn_step *step, const cn_buffer *contrast, const cn_buffer *recorded,
                            void *argument)
{
    method_state *state = argument;
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    CN_TRY(cn_convert_to_float(step->device, recorded, format, state->raw, step->error));
    CN_TRY(cn_fit_run(&state->fit, contrast, state->raw, step->error));
    warn_of_verdict(step, &state->fit);
    CN_TRY(write_table(step, state));
    if (!cn_step_wants(step, CN_RESIDUAL_PORT))
        return CORNU_OK;
    cornu_array *image;
    CN_TRY(cn_step_output(step, CN_RESIDUAL_PORT,
                          (cn_image_format){CORNU_FLOAT32, 1, format.height, format.width, 1},
                          &image));
    return cn_fit_residual(&state->fit, image->buffer, step->error);
}

static void release(void *state)
{
    cn_fit_destroy(&((method_state *)state)->fit);
}

const cn_detect_method cn_fit_method = {.state_size = sizeof(method_state),
                                        .default_step = cn_fit_default_step,
                                        .prepare = prepare_fit,
                                        .process = process,
                                        .release = release};

const cn_detect_method cn_quick_method = {.state_size = sizeof(method_state),
                                          .default_step = cn_fit_default_step,
                                          .prepare = prepare_quick,
                                          .process = process,
                                          .release = release};
