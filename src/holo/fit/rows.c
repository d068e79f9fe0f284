#include "holo/fit/rows.h"

#include "core/arithmetic.h"
#include "holo/fit/objects.h"

#include <math.h>

const cn_column_spec cn_fit_columns[CN_FIT_OWN_COLUMNS] = {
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
    const double values[] = {[CN_COLUMN_AREA] = shape.area * pixel * pixel,
                             [CN_COLUMN_LONGEST] = shape.longest * pixel,
                             [CN_COLUMN_SHORTEST] = shape.shortest * pixel,
                             [CN_COLUMN_PERIMETER] = shape.perimeter * pixel,
                             [CN_COLUMN_ANGLE] = shape.angle * 180 / CN_PI,
                             [CN_COLUMN_LEFT] = place.x + (shape.left - shape.x) * pixel,
                             [CN_COLUMN_TOP] = place.y + (shape.top - shape.y) * pixel,
                             [CN_COLUMN_RIGHT] = place.x + (shape.right - shape.x) * pixel,
                             [CN_COLUMN_BOTTOM] = place.y + (shape.bottom - shape.y) * pixel};
    for (int column = CN_COLUMN_AREA; column <= CN_COLUMN_BOTTOM; column++)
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
        columns[CN_COLUMN_X_ERROR + axis].reals[number] = (float)made.errors[axis];
    }
    columns[CN_COLUMN_DIAMETER].reals[number] = (float)(2 * made.radius);
    columns[CN_COLUMN_DIAMETER_ERROR].reals[number] =
        (float)(2 * made.radius * particle->errors[CN_LOG_RADIUS]);
    columns[CN_COLUMN_STRENGTH].reals[number] = hypotf(particle->forward[0], particle->forward[1]);
    columns[CN_COLUMN_PHASE].reals[number] =
        layout->limits.handedness * atan2f(particle->forward[1], particle->forward[0]);
    columns[CN_COLUMN_SIGNIFICANCE].reals[number] = sqrtf(particle->saving);
    columns[CN_COLUMN_GOODNESS].reals[number] = 1 / (1 + cn_unexplained(particle));
    columns[CN_COLUMN_AT_EDGE].integers[number] = is_at_edge(fitter, particle);
    columns[CN_COLUMN_NOT_ROUND].integers[number] = !cn_fit_is_round(&fitter->fit, particle);
    const double index_error = fitter->medium * particle->errors[CN_INDEX];
    const bool has_index = particle->model == CN_SPHERE && index_error < WIDEST_INDEX_ERROR;
    columns[CN_COLUMN_INDEX].reals[number] =
        has_index ? (float)(fitter->medium * particle->index) : NAN;
    columns[CN_COLUMN_INDEX_ERROR].reals[number] = has_index ? (float)index_error : NAN;
    write_shape(fitter, particle, columns, number);
}

/* Only keys are sorted: on a GPU, moving the particles would show in the time. */
const cn_sort_key *cn_fit_row_order(const cn_fitter *fitter, int *count)
{
    const cn_particles *particles = &fitter->fit.particles;
    *count = 0;
    for (int i = 0; i < particles->count; i++)
        if (cn_fitter_holds(fitter, &particles->items[i]))
            particles->keys[(*count)++] = (cn_sort_key){cn_float_key(particles->items[i].z), i};
    return cn_sort_keys(particles->keys, *count);
}

void cn_fit_write_rows(const cn_fitter *fitter, const cn_sort_key *order, cornu_table *table)
{
    const int count = (int)table->rows;
    for (int i = 0; i < count; i++)
        write_row(fitter, &fitter->fit.particles.items[order[i].index], table->columns,
                  fitter->fit.layout.setup.is_mirrored ? count - 1 - i : i);
}
