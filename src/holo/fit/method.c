#include "holo/fit/method.h"

#include "core/arithmetic.h"
#include "holo/contrast.h"
#include "holo/fit/crowd.h"
#include "holo/fit/fit.h"
#include "image/convert.h"

#include <math.h>

typedef struct method_state {
    cn_fit fit;
    cn_buffer *raw;
    double z_sign;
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
    NOT_ROUND
};

static const cn_column_spec own_columns[] = {
    {"x_error_um", CORNU_COLUMN_REAL},   {"y_error_um", CORNU_COLUMN_REAL},
    {"z_error_um", CORNU_COLUMN_REAL},   {"diameter_error_um", CORNU_COLUMN_REAL},
    {"strength", CORNU_COLUMN_REAL},     {"phase_rad", CORNU_COLUMN_REAL},
    {"significance", CORNU_COLUMN_REAL}, {"goodness", CORNU_COLUMN_REAL},
    {"at_edge", CORNU_COLUMN_INTEGER},   {"not_round", CORNU_COLUMN_INTEGER}};

/* A hologram cannot tell z from -z, so a range that holds both is searched on its longer side. */
static double fold_range(cn_step *step, double low, double high, cn_fit_setup *setup)
{
    const double sign = high >= -low ? 1 : -1;
    setup->z_low = fmax(fmin(sign * low, sign * high), 0);
    setup->z_high = fmax(sign * low, sign * high);
    if (low < 0 && high > 0)
        cn_step_warn(step,
                     "a hologram looks the same for a particle at z and at -z, and this range "
                     "holds both: all particles are reported at %s z",
                     sign > 0 ? "positive" : "negative");
    return sign;
}

static cornu_status prepare(cn_step *step, const cn_geometry *geometry, method_state *state,
                            bool quick)
{
    const cn_value *z = cn_step_value(step, "z"), *diameter = cn_step_value(step, "diameter");
    cn_fit_setup setup = {
        .width = geometry->width,
        .height = geometry->height,
        .wavelength = geometry->optics.wavelength,
        .pixel = geometry->optics.pixel,
        .quick = quick,
    };
    state->z_sign = fold_range(step, z->numbers[0], z->numbers[z->parts > 1], &setup);
    if (diameter->known) {
        setup.diameter_low = diameter->numbers[0];
        setup.diameter_high = diameter->numbers[diameter->parts > 1];
    }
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

static bool is_between(double value, double doubt, double low, double high)
{
    return value >= low - doubt && value <= high + doubt;
}

static double across_in_um(const cn_layout *layout, float place)
{
    return place * layout->pixel + (layout->pixel - layout->setup.pixel) / 2;
}

/* The volume ends at the centres of the outer pixels. A particle gets the benefit of the doubt, and
 * a single depth stands for its depth of focus. */
static bool is_inside(const cn_layout *layout, const cn_disc *disc)
{
    const cn_fit_setup *setup = &layout->setup;
    const double pixel = layout->pixel;
    const float focus = 10 / layout->limits.wavelength;
    const float z_doubt =
        setup->z_low < setup->z_high ? CN_MIN(3 * disc->z_error, focus) : focus / 2;
    return is_between(across_in_um(layout, disc->x), CN_MIN(3 * disc->x_error, 0.5) * pixel, 0,
                      (setup->width - 1) * setup->pixel) &&
           is_between(across_in_um(layout, disc->y), CN_MIN(3 * disc->y_error, 0.5) * pixel, 0,
                      (setup->height - 1) * setup->pixel) &&
           is_between(disc->z * pixel, z_doubt * pixel, setup->z_low, setup->z_high);
}

/* Within its own radius, or three standard errors, of a face of the volume. */
static bool is_at_edge(const cn_layout *layout, const cn_disc *disc)
{
    const double x = CN_MIN(disc->x + 0.5, layout->limits.width - 0.5 - disc->x);
    const double y = CN_MIN(disc->y + 0.5, layout->limits.height - 0.5 - disc->y);
    const double z = CN_MIN(disc->z - layout->setup.z_low / layout->pixel,
                            layout->setup.z_high / layout->pixel - disc->z);
    return x < CN_MAX(3 * disc->x_error, disc->radius) ||
           y < CN_MAX(3 * disc->y_error, disc->radius) ||
           z < CN_MAX(3 * disc->z_error, disc->radius);
}

/* Rounded to single precision, which is what the fit has. */
static void write_row(const method_state *state, const cn_disc *disc, cn_column *columns, int row)
{
    const cn_layout *layout = &state->fit.layout;
    const double pixel = layout->pixel;
    const double diameter = 2 * disc->radius * pixel;
    columns[CN_COLUMN_X].reals[row] = (float)across_in_um(layout, disc->x);
    columns[CN_COLUMN_Y].reals[row] = (float)across_in_um(layout, disc->y);
    columns[CN_COLUMN_Z].reals[row] = (float)(state->z_sign * disc->z * pixel);
    columns[CN_COLUMN_DIAMETER].reals[row] = (float)diameter;
    columns[X_ERROR].reals[row] = (float)(disc->x_error * pixel);
    columns[Y_ERROR].reals[row] = (float)(disc->y_error * pixel);
    columns[Z_ERROR].reals[row] = (float)(disc->z_error * pixel);
    columns[DIAMETER_ERROR].reals[row] = (float)(disc->log_radius_error * diameter);
    columns[STRENGTH].reals[row] = disc->strength;
    columns[PHASE].reals[row] = (float)(state->z_sign * disc->phase);
    columns[SIGNIFICANCE].reals[row] = disc->significance;
    columns[GOODNESS].reals[row] = 1 / (1 + cn_unexplained(disc));
    columns[AT_EDGE].integers[row] = is_at_edge(layout, disc);
    columns[NOT_ROUND].integers[row] = !cn_is_round(disc);
}

/* Nearest first. Only keys are sorted: on a GPU, moving the discs would show in the time. */
static cornu_status write_table(cn_step *step, method_state *state)
{
    const cn_discs *particles = &state->fit.particles;
    int count = 0;
    for (int i = 0; i < particles->count; i++)
        if (is_inside(&state->fit.layout, &particles->items[i]))
            particles->keys[count++] = (cn_sort_key){cn_float_key(particles->items[i].z), i};
    const cn_sort_key *order = cn_sort_keys(particles->keys, count);
    cornu_table *table;
    CN_TRY(cn_detect_output(step, own_columns, CN_COUNT(own_columns), (size_t)count, &table));
    for (int i = 0; i < count; i++)
        write_row(state, &particles->items[order[i].index], table->columns,
                  state->z_sign > 0 ? i : count - 1 - i);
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

/* The search chooses its own planes; this is about their distance on its finest level. */
static double default_step(const cn_step *step, int width, int height)
{
    (void)width;
    (void)height;
    const cn_optics optics = cn_optics_of(step);
    return cn_depth_of_focus(&optics, fmax(3 * optics.pixel, 2 * optics.wavelength));
}

const cn_detect_method cn_fit_method = {.state_size = sizeof(method_state),
                                        .default_step = default_step,
                                        .prepare = prepare_fit,
                                        .process = process,
                                        .release = release};

const cn_detect_method cn_quick_method = {.state_size = sizeof(method_state),
                                          .default_step = default_step,
                                          .prepare = prepare_quick,
                                          .process = process,
                                          .release = release};
