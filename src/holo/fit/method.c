#include "holo/fit/method.h"

#include "core/arithmetic.h"
#include "holo/contrast.h"
#include "holo/fit/crops.h"
#include "holo/fit/fitter.h"
#include "holo/fit/objects.h"
#include "holo/fit/setup.h"
#include "holo/fit/warnings.h"

#include <math.h>

typedef struct method_state {
    cn_fitter fitter;
    cn_fit_crops crops;
    bool has_warned_of_index, has_warned_of_misfits;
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
    INDEX_ERROR,
    AREA,
    LONGEST,
    SHORTEST,
    PERIMETER,
    ANGLE,
    LEFT,
    TOP,
    RIGHT,
    BOTTOM
};

static const cn_column_spec own_columns[] = {
    {"x_error_um", CORNU_COLUMN_REAL},       {"y_error_um", CORNU_COLUMN_REAL},
    {"z_error_um", CORNU_COLUMN_REAL},       {"diameter_error_um", CORNU_COLUMN_REAL},
    {"strength", CORNU_COLUMN_REAL},         {"phase_rad", CORNU_COLUMN_REAL},
    {"significance", CORNU_COLUMN_REAL},     {"goodness", CORNU_COLUMN_REAL},
    {"at_edge", CORNU_COLUMN_INTEGER},       {"not_round", CORNU_COLUMN_INTEGER},
    {"refractive_index", CORNU_COLUMN_REAL}, {"refractive_index_error", CORNU_COLUMN_REAL},
    {"area_um2", CORNU_COLUMN_REAL},         {"longest_um", CORNU_COLUMN_REAL},
    {"shortest_um", CORNU_COLUMN_REAL},      {"perimeter_um", CORNU_COLUMN_REAL},
    {"angle_deg", CORNU_COLUMN_REAL},        {"left_um", CORNU_COLUMN_REAL},
    {"top_um", CORNU_COLUMN_REAL},           {"right_um", CORNU_COLUMN_REAL},
    {"bottom_um", CORNU_COLUMN_REAL}};

/* An index with a wider error says nothing of the material. */
static const double WIDEST_INDEX_ERROR = 0.25;

static cornu_status check(cn_step *step)
{
    cn_instrument instrument;
    return cn_step_value(step, "optics")->known ? cn_fit_read_optics(step, &instrument) : CORNU_OK;
}

static cornu_status prepare_fit(cn_step *step, const cn_geometry *geometry, void *state)
{
    cn_fitter *fitter = &((method_state *)state)->fitter;
    CN_TRY(cn_fitter_create(fitter, step, geometry, false));
    if (!cn_step_value(step, "optics")->known)
        return CORNU_OK;
    cn_instrument instrument;
    CN_TRY(cn_fit_read_optics(step, &instrument));
    fitter->fit.calibration = cn_instrument_calibration(&instrument, &fitter->fit.layout);
    fitter->fit.is_calibrated = true;
    return CORNU_OK;
}

static cornu_status prepare_quick(cn_step *step, const cn_geometry *geometry, void *state)
{
    return cn_fitter_create(&((method_state *)state)->fitter, step, geometry, true);
}

/* A particle in true lengths, with its errors. */
typedef struct row {
    double at[3], errors[3], radius;
} row;

static row row_of(const cn_fitter *fitter, const cn_particle *particle)
{
    const double pixel = fitter->fit.layout.pixel;
    const cn_true_place place = cn_fitter_place(fitter, particle);
    return (row){{place.x, place.y, place.z},
                 {particle->errors[CN_X] * pixel * place.across,
                  particle->errors[CN_Y] * pixel * place.across,
                  particle->errors[CN_Z] * pixel * place.along},
                 particle->radius * pixel * place.across};
}

/* If it reaches a face of the volume, or is within three standard errors of one. */
static bool is_at_edge(const cn_fitter *fitter, const cn_particle *particle)
{
    for (int axis = CN_X; axis <= CN_Z; axis++)
        if (cn_fitter_inset(fitter, particle, axis) + (axis == CN_Z ? 0 : 0.5) <
            fmaxf(3 * particle->errors[axis],
                  particle->model == CN_MASK && axis != CN_Z ? 0 : particle->radius))
            return true;
    const cn_silhouette shape = cn_fit_silhouette(&fitter->fit, particle);
    return particle->model == CN_MASK && cn_silhouette_is_cut(&fitter->fit.layout.limits, &shape);
}

static void write_shape(const cn_fitter *fitter, const cn_particle *particle, cn_column *columns,
                        int number)
{
    const cn_silhouette shape = cn_fit_silhouette(&fitter->fit, particle);
    const cn_true_place place = cn_fitter_place(fitter, particle);
    const double pixel = fitter->fit.layout.pixel * place.across;
    const double values[] = {[AREA] = shape.area * pixel * pixel,
                             [LONGEST] = shape.longest * pixel,
                             [SHORTEST] = shape.shortest * pixel,
                             [PERIMETER] = shape.perimeter * pixel,
                             [ANGLE] = shape.angle * 180 / CN_PI,
                             [LEFT] = place.x + (shape.left - shape.x) * pixel,
                             [TOP] = place.y + (shape.top - shape.y) * pixel,
                             [RIGHT] = place.x + (shape.right - shape.x) * pixel,
                             [BOTTOM] = place.y + (shape.bottom - shape.y) * pixel};
    for (int column = AREA; column <= BOTTOM; column++)
        columns[column].reals[number] = (float)values[column];
}

/* Rounded to single precision, which is what the fit has. */
static void write_row(const cn_fitter *fitter, const cn_particle *particle, cn_column *columns,
                      int number)
{
    const cn_layout *layout = &fitter->fit.layout;
    const row made = row_of(fitter, particle);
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
    columns[AT_EDGE].integers[number] = is_at_edge(fitter, particle);
    columns[NOT_ROUND].integers[number] = !cn_fit_is_round(&fitter->fit, particle);
    const double index_error = fitter->medium * particle->errors[CN_INDEX];
    const bool has_index = particle->model == CN_SPHERE && index_error < WIDEST_INDEX_ERROR;
    columns[INDEX].reals[number] = has_index ? (float)(fitter->medium * particle->index) : NAN;
    columns[INDEX_ERROR].reals[number] = has_index ? (float)index_error : NAN;
    write_shape(fitter, particle, columns, number);
}

/* Nearest first. Only keys are sorted: on a GPU, moving the particles would show in the time. */
static cornu_status write_table(cn_step *step, const cn_fitter *fitter, cn_fit_crops *crops)
{
    const cn_particles *particles = &fitter->fit.particles;
    int count = 0;
    for (int i = 0; i < particles->count; i++)
        if (cn_fitter_holds(fitter, &particles->items[i]))
            particles->keys[count++] = (cn_sort_key){cn_float_key(particles->items[i].z), i};
    const cn_sort_key *order = cn_sort_keys(particles->keys, count);
    cn_fit_crops_list(crops, order, count);
    cornu_table *table;
    CN_TRY(cn_detect_output(step, own_columns, CN_COUNT(own_columns), (size_t)count, &table));
    for (int i = 0; i < count; i++)
        write_row(fitter, &particles->items[order[i].index], table->columns,
                  fitter->fit.layout.setup.is_mirrored ? count - 1 - i : i);
    return CORNU_OK;
}

static cornu_status process(cn_step *step, const cn_buffer *contrast, const cn_buffer *recorded,
                            void *argument)
{
    method_state *state = argument;
    cn_fitter *fitter = &state->fitter;
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    CN_TRY(cn_fitter_run(fitter, step, contrast, recorded));
    CN_TRY(cn_warn_of_verdict(step, fitter));
    if (!state->has_warned_of_misfits)
        state->has_warned_of_misfits = cn_warn_of_misfits(step, fitter);
    if (!state->has_warned_of_index)
        state->has_warned_of_index = cn_warn_of_open_index(step, fitter);
    CN_TRY(write_table(step, fitter, &state->crops));
    if (!cn_step_wants(step, CN_RESIDUAL_PORT))
        return CORNU_OK;
    cornu_array *image;
    CN_TRY(cn_step_output(step, CN_RESIDUAL_PORT,
                          (cn_image_format){CORNU_FLOAT32, 1, format.height, format.width, 1},
                          &image));
    return cn_fit_residual(&fitter->fit, image->buffer, step->error);
}

static cornu_status crop(cn_step *step, size_t number, void *argument)
{
    method_state *state = argument;
    return cn_fit_crop(&state->crops, step, &state->fitter, number);
}

static void release(void *state)
{
    cn_fit_crops_destroy(&((method_state *)state)->crops);
    cn_fit_destroy(&((method_state *)state)->fitter.fit);
}

const cn_detect_method cn_fit_method = {.state_size = sizeof(method_state),
                                        .check = check,
                                        .prepare = prepare_fit,
                                        .process = process,
                                        .crop = crop,
                                        .release = release};

const cn_detect_method cn_quick_method = {.state_size = sizeof(method_state),
                                          .prepare = prepare_quick,
                                          .process = process,
                                          .crop = crop,
                                          .release = release};
