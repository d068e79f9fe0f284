#include "holo/simulate/scene.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "core/text.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_COUNT = 100, MAX_FRAMES = 1000000, MAX_SCATTERED = 10000000 };
#define MAX_LENGTH 1e7 /* um */

/* A table of amplitudes takes time as the square of the size parameter. */
#define MAX_SIZE_PARAMETER 20000.0

/* The limits of the parameter `particle_index`, for a list's column. */
#define LEAST_INDEX 0.1
#define GREATEST_INDEX 10.0

/* 0 if it was not given. */
static double number(const cn_step *step, const char *name)
{
    const cn_value *value = cn_step_value(step, name);
    return value->known ? value->number : 0;
}

uint64_t cn_random_stream_of(const cn_step *step, int stream)
{
    return cn_random_bits((uint64_t)number(step, "seed"), (uint64_t)stream);
}

cornu_status cn_scene_check(cn_step *step)
{
    static const char *const needs[][2] = {{"astigmatism", "na"},
                                           {"coma", "na"},
                                           {"spherical", "na"},
                                           {"astigmatism_angle", "astigmatism"},
                                           {"coma_angle", "coma"}};
    for (size_t i = 0; i < CN_COUNT(needs); i++)
        if (cn_step_value(step, needs[i][0])->known && !cn_step_value(step, needs[i][1])->known)
            return cn_fail(step->error, CORNU_ERROR_USAGE, "%s has no effect without %s",
                           needs[i][0], needs[i][1]);
    if (number(step, "na") >= number(step, "index"))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "na: %g must be below the medium's index, %g", number(step, "na"),
                       number(step, "index"));
    if (number(step, "na") > 0 && number(step, "source_distance") > 0)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "na: a diverging beam is simulated without a lens; leave out na or "
                       "source_distance");
    if (cn_step_value(step, "z")->step != 0 || cn_step_value(step, "diameter")->step != 0)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z and diameter take a value or a range A:B here, without a step");
    return CORNU_OK;
}

bool cn_scene_is_plain(const cn_scene *scene)
{
    return !scene->has_spheres && scene->lens.rim == 0 && scene->optics.source_distance == 0;
}

/* The series of partial waves holds only outside a particle. */
static bool is_clear_of_both_ends(const cn_optics *optics, double z, double diameter)
{
    const double room = fmax(diameter, optics->wavelength);
    return optics->source_distance == 0 || (z >= room && z <= optics->source_distance - room);
}

/* Values are floats, which print briefly. */
static double draw(uint64_t stream, size_t index, double low, double high)
{
    return (float)(low + (high - low) * cn_random_share(stream, index));
}

/* The stretch of a side that casts its shadow on the frame, from this depth. */
typedef struct view {
    double first, pixel;
} view;

static view view_at(const cn_optics *optics, double pixels, double z)
{
    const double pixel = optics->pixel / cn_magnification(optics, z);
    return (view){(pixels - 1) / 2 * (optics->pixel - pixel), pixel};
}

/* Copies the first frame's particles to the later ones, carried along x as between two walls at the
 * ends of the range z. What leaves on one side comes back on the other. */
static void let_drift(const cn_step *step, cn_scene *scene, size_t count)
{
    cn_points *particles = &scene->particles;
    const cn_value *z = cn_step_value(step, "z");
    const double width = cn_step_value(step, "size")->width;
    for (size_t i = count; i < particles->count; i++) {
        cn_point particle = particles->items[i % count];
        const double depth =
            z->last > z->number ? (particle.at[2] - z->number) / (z->last - z->number) : 0.5;
        particle.frame = (int64_t)(i / count);
        const double x = particle.at[0] +
                         (double)particle.frame * number(step, "drift") * 4 * depth * (1 - depth);
        const view seen = view_at(&scene->optics, width, particle.at[2]);
        const double span = width * seen.pixel;
        particle.at[0] = (float)(x - span * floor((x - seen.first) / span));
        particles->items[i] = particle;
    }
}

static cornu_status scatter_particles(cn_step *step, cn_scene *scene)
{
    const cn_optics *optics = &scene->optics;
    cn_points *particles = &scene->particles;
    const cn_value *z = cn_step_value(step, "z"), *size = cn_step_value(step, "size");
    if (!z->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z: give the depths to fill, such as 100um:1mm, or a list of particles");
    const double pixel = optics->pixel / cn_magnification(optics, z->number);
    cn_value diameter = *cn_step_value(step, "diameter"), count = *cn_step_value(step, "count");
    if (!diameter.known)
        diameter = (cn_value){.parts = 1, .number = 4 * pixel, .last = 4 * pixel};
    if (!count.known)
        count = (cn_value){.parts = 1, .number = DEFAULT_COUNT};
    cn_step_resolve(step, "diameter", diameter);
    cn_step_resolve(step, "count", count);

    if (!is_clear_of_both_ends(optics, z->number, diameter.last) ||
        !is_clear_of_both_ends(optics, z->last, diameter.last))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z: in a diverging beam, particles must lie between the sensor and the "
                       "source, at least a diameter from each");
    if (number(step, "frames") > 1 &&
        (count.number == 0 || count.number * number(step, "frames") > MAX_SCATTERED))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "frames: all of them together must hold from 1 to %d particles",
                       MAX_SCATTERED);
    particles->count = (size_t)(count.number * number(step, "frames"));
    particles->items = calloc(particles->count + 1, sizeof(cn_point));
    if (!particles->items)
        return cn_out_of_memory(step->error);
    const uint64_t stream = cn_random_stream_of(step, CN_PARTICLE_STREAM);
    for (size_t i = 0; i < (size_t)count.number; i++) {
        const double depth = draw(stream, 4 * i + 2, z->number, z->last);
        const view x = view_at(optics, size->width, depth),
                   y = view_at(optics, size->height, depth);
        particles->items[i] = (cn_point){
            .at = {draw(stream, 4 * i, x.first, x.first + (size->width - 1) * x.pixel),
                   draw(stream, 4 * i + 1, y.first, y.first + (size->height - 1) * y.pixel), depth},
            .diameter = draw(stream, 4 * i + 3, diameter.number, diameter.last)};
    }
    let_drift(step, scene, (size_t)count.number);
    return CORNU_OK;
}

static cornu_status read_particles(cn_step *step, cn_scene *scene)
{
    const cn_value *diameter = cn_step_value(step, "diameter");
    if (cn_step_value(step, "z")->known || cn_step_value(step, "count")->known ||
        (diameter->known && diameter->last != diameter->number))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z, count and a range of diameters are for random particles, not a list");
    if (number(step, "frames") > 1 || number(step, "drift") != 0)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "frames and drift are for random particles; give the list a column frame");
    const cornu_table *list = cn_step_input_table(step, CN_LIST_PORT);
    CN_TRY(cn_points_read(list, CN_NEEDS_Z | (diameter->known ? 0 : CN_NEEDS_DIAMETER),
                          &scene->particles, step->error));
    for (size_t i = 0; i < scene->particles.count; i++) {
        cn_point *particle = &scene->particles.items[i];
        if (diameter->known)
            particle->diameter = diameter->number;
        const double *at = particle->at;
        if (fmax(fmax(fabs(at[0]), fabs(at[1])), fmax(fabs(at[2]), particle->diameter)) >
            MAX_LENGTH)
            return cn_fail(step->error, CORNU_ERROR_DATA, "data row %zu has a length above %s",
                           particle->row + 1, cn_length_label(MAX_LENGTH).text);
        if (!is_clear_of_both_ends(&scene->optics, at[2], particle->diameter))
            return cn_fail(step->error, CORNU_ERROR_DATA,
                           "data row %zu: in a diverging beam, a particle must lie between the "
                           "sensor and the source, at least a diameter from each",
                           particle->row + 1);
        if (particle->frame >= MAX_FRAMES)
            return cn_fail(step->error, CORNU_ERROR_DATA, "frame in data row %zu must be below %d",
                           particle->row + 1, MAX_FRAMES);
    }
    const cn_column *names = cn_column_named(list, "particle");
    scene->names = names && names->type == CORNU_COLUMN_INTEGER ? names : NULL;
    return CORNU_OK;
}

/* The parameter serves for all rows. Random particles all have the row 0. */
static cornu_status read_indices(cn_step *step, cn_scene *scene)
{
    const cn_value *given = cn_step_value(step, "particle_index");
    const bool is_listed = cn_step_has_input(step, CN_LIST_PORT);
    const cornu_table *list = is_listed ? cn_step_input_table(step, CN_LIST_PORT) : NULL;
    const cn_column *column =
        list && !given->known ? cn_column_named(list, "refractive_index") : NULL;
    const size_t rows = list ? list->rows : 1;
    scene->indices = malloc((rows + 1) * sizeof *scene->indices);
    if (!scene->indices)
        return cn_out_of_memory(step->error);
    for (size_t row = 0; row < rows; row++) {
        double index = given->known ? given->number : NAN;
        if (column) {
            const char *text = column->type == CORNU_COLUMN_TEXT ? column->texts[row] : NULL;
            index = text && *text ? 0 : cn_column_number(column, row);
        }
        if (index < LEAST_INDEX || index > GREATEST_INDEX)
            return cn_fail(step->error, CORNU_ERROR_DATA,
                           "refractive_index must hold numbers from %g to %g, or be empty for an "
                           "opaque disc; data row %zu does not",
                           LEAST_INDEX, GREATEST_INDEX, row + 1);
        scene->indices[row] = index;
        scene->has_spheres |= !isnan(index);
    }
    return CORNU_OK;
}

static cornu_status measure(cn_step *step, cn_scene *scene)
{
    for (size_t i = 0; i < scene->particles.count; i++) {
        scene->largest = fmax(scene->largest, scene->particles.items[i].diameter);
        scene->farthest = fmax(scene->farthest, fabs(scene->particles.items[i].at[2]));
    }
    const double limit = MAX_SIZE_PARAMETER * scene->optics.wavelength / CN_PI;
    if (cn_scene_is_plain(scene) || scene->largest <= limit)
        return CORNU_OK;
    return cn_fail(
        step->error, cn_step_value(step, "diameter")->known ? CORNU_ERROR_USAGE : CORNU_ERROR_DATA,
        "diameter: %s is too large; with spheres, a lens or a point source, the limit at "
        "this wavelength is %s",
        cn_length_label(scene->largest).text, cn_length_label(limit).text);
}

cornu_status cn_scene_read(cn_step *step, cn_scene *scene)
{
    const double degree = CN_PI / 180;
    *scene = (cn_scene){.optics = cn_optics_of(step),
                        .medium_index = number(step, "index"),
                        .lens = {.rim = number(step, "na") / number(step, "index"),
                                 .astigmatism = number(step, "astigmatism"),
                                 .coma = number(step, "coma"),
                                 .spherical = number(step, "spherical"),
                                 .astigmatism_angle = number(step, "astigmatism_angle") * degree,
                                 .coma_angle = number(step, "coma_angle") * degree}};
    const cn_value *size = cn_step_value(step, "size"), *z = cn_step_value(step, "z");
    CN_TRY(cn_check_source(&scene->optics, (int)size->width, (int)size->height,
                           z->known ? z->last : 0, step->error));
    CN_TRY(cn_step_has_input(step, CN_LIST_PORT) ? read_particles(step, scene)
                                                 : scatter_particles(step, scene));
    CN_TRY(read_indices(step, scene));
    return measure(step, scene);
}

void cn_scene_release(cn_scene *scene)
{
    free(scene->particles.items);
    free(scene->indices);
}
