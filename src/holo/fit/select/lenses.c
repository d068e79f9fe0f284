/* The birth of spheres near their own focus, where the residual has a blot. */
#include "holo/fit/select/selector.h"

#include "holo/fit/select/neighbours.h"

#include <math.h>

enum { PASSES = 30 };

static const float FIRST_GAIN = 0.1f, LEAST_GAIN = 0.005f;

/* Of the log of the amplitude factor, which a lens cannot teach the others. */
static const float STRENGTH_SPREAD = 0.1f;

/* Pixels from the axis within which a particle may only have stood for the sphere. */
static const float AXIS_REACH = 6;

/* Shares of the rings' variance: that which a sphere must explain, and that left below which no
 * other is tried. */
static const double LEAST_SHARE = 0.6, LEAST_LEFT = 0.003;

/* Size, index and depth lie along a flat valley. Size and depth may be off by this share of the
 * rings' amplitude that is left. */
static const float AMBIGUITY = 0.4f;

typedef struct state {
    cn_particles *particles;
    cn_calibration optics;
    cn_population population;
    double variance;
} state;

static cornu_status keep(const cn_selector *selector, state *kept, cn_error *error)
{
    kept->optics = selector->learner->now;
    kept->population = selector->learner->population;
    kept->variance = selector->solver->residual.variance;
    kept->particles->count = 0;
    return cn_particles_append(kept->particles, selector->model->items, selector->model->count,
                               error);
}

static cornu_status restore(cn_selector *selector, const state *kept, cn_error *error)
{
    selector->learner->now = kept->optics;
    selector->learner->population = kept->population;
    selector->model->count = 0;
    return cn_particles_append(selector->model, kept->particles->items, kept->particles->count,
                               error);
}

static cornu_status set_model(cn_selector *selector, cn_error *error)
{
    cn_population_update(&selector->learner->population, selector->model);
    cn_learner_send(selector->learner, selector->solver);
    return cn_solver_set_model(selector->solver, selector->model, error);
}

/* The strongest particle whose fringes reach the place, if it is large or fits badly. */
static const cn_particle *find_suspect(const cn_particles *model, const cn_particle *place)
{
    const cn_particle *suspect = NULL;
    for (const cn_particle *each = model->items; each < model->items + model->count; each++) {
        const float reach = 2 * each->radius + 3 * AXIS_REACH;
        if (cn_squared_distance(each, place) < reach * reach &&
            (each->radius > AXIS_REACH || each->misfit > 0.1f) &&
            (!suspect || each->saving > suspect->saving))
            suspect = each;
    }
    return suspect;
}

/* The middle of the worst place's pattern, or a suspect's axis if the rings round that are
 * stronger. */
static cornu_status find_axis(const cn_selector *selector, cn_rings *rings, bool *is_centred,
                              cn_error *error)
{
    const cn_solver *solver = selector->solver;
    const cn_particle worst = {(float)solver->residual.worst.x, (float)solver->residual.worst.y};
    const cn_particle *suspect = find_suspect(selector->model, &worst);
    cn_rings own = {0};
    CN_TRY(cn_measure_rings(solver, worst.x, worst.y, true, rings, error));
    if (suspect)
        CN_TRY(cn_measure_rings(solver, suspect->x, suspect->y, false, &own, error));
    *is_centred = rings->variance > own.variance;
    if (!*is_centred && suspect)
        *rings = own;
    return CORNU_OK;
}

static void clear_axis(cn_particles *model, const cn_rings *rings)
{
    const cn_particle axis = {rings->x, rings->y};
    for (cn_particle *each = model->items; each < model->items + model->count; each++)
        if (cn_squared_distance(each, &axis) < AXIS_REACH * AXIS_REACH)
            each->role = CN_DROPPED;
    cn_particles_compact(model);
}

static cn_particle *find_lens(const cn_particles *model, const cn_particle *near)
{
    cn_particle *each = model->items;
    while (each < model->items + model->count - 1 &&
           !(each->lens_gain > 0 && cn_squared_distance(each, near) < AXIS_REACH * AXIS_REACH))
        each++;
    return each;
}

/* Only the lens moves, and a step that raises the variance is taken back and shortened. */
static cornu_status refine_lens(cn_selector *selector, cn_particle lens, cn_error *error)
{
    cn_solver *solver = selector->solver;
    cn_particles *model = selector->model;
    for (int pass = 0; pass < PASSES && lens.lens_gain > LEAST_GAIN; pass++) {
        const double variance = solver->residual.variance;
        cn_solver_measure_model(solver, 1, 1, 1);
        cn_solver_step(solver, &solver->modelled, (int)(find_lens(model, &lens) - model->items), 1);
        CN_TRY(cn_resident_list_fetch(&solver->modelled, solver->arena->device, model, error));
        cn_particle stepped = *find_lens(model, &lens);
        CN_TRY(cn_solver_set_model(solver, model, error));
        const bool has_risen = solver->residual.variance > variance;
        if (has_risen && pass > 0)
            stepped = lens;
        stepped.lens_gain =
            has_risen ? 0.4f * lens.lens_gain : fminf(1.3f * lens.lens_gain, CN_FULL_GAIN);
        *find_lens(model, &lens) = lens = stepped;
        CN_TRY(cn_solver_set_model(solver, model, error));
    }
    find_lens(model, &lens)->lens_gain = fminf(lens.lens_gain, FIRST_GAIN) / 3;
    return CORNU_OK;
}

/* It starts a loose material of its own, or if there is no room joins the last as an outlier. */
static cornu_status try_lens(cn_selector *selector, cn_particle lens, cn_error *error)
{
    cn_population *population = &selector->learner->population;
    if (population->count < CN_MAX_MATERIALS) {
        cn_material *own = &population->materials[population->count++];
        *own = cn_sphere_material(lens.index, logf(lens.strength));
        own->spread[CN_TRAIT_INDEX] = (lens.index - 1) / 10;
        own->spread[CN_TRAIT_STRENGTH] = STRENGTH_SPREAD;
    }
    lens.material = population->count - 1;
    lens.lens_gain = FIRST_GAIN;
    CN_TRY(cn_particles_append(selector->model, &lens, 1, error));
    CN_TRY(set_model(selector, error));
    return refine_lens(selector, lens, error);
}

cornu_status cn_select_lens(cn_selector *selector, bool *was_born, cn_error *error)
{
    const cn_residual *residual = &selector->solver->residual;
    cn_device_stage(selector->solver->arena->device, "lenses");
    state before = {&selector->sites}, best = {&selector->trials};
    CN_TRY(keep(selector, &before, error));
    CN_TRY(keep(selector, &best, error));
    cn_rings rings;
    bool is_centred;
    CN_TRY(find_axis(selector, &rings, &is_centred, error));
    const double allowed = before.variance - LEAST_SHARE * rings.variance;
    clear_axis(selector->model, &rings);
    CN_TRY(set_model(selector, error));
    const double bare = residual->variance;
    CN_TRY(cn_measure_rings(selector->solver, rings.x, rings.y, is_centred, &rings, error));
    cn_particle lenses[CN_MOST_LENSES];
    CN_TRY(cn_lens_scan_run(&selector->lenses, &rings, expf(selector->learner->now.log_amplitude),
                            lenses, error));

    *was_born = false;
    double left_share = 1;
    for (int number = 0; number < CN_MOST_LENSES && left_share > LEAST_LEFT; number++) {
        CN_TRY(restore(selector, &before, error));
        clear_axis(selector->model, &rings);
        CN_TRY(try_lens(selector, lenses[number], error));
        if (residual->variance < fmin(best.variance, allowed) &&
            bare - residual->variance > LEAST_SHARE * rings.variance) {
            cn_rings left;
            CN_TRY(cn_measure_rings(selector->solver, rings.x, rings.y, false, &left, error));
            left_share = left.variance / rings.variance;
            cn_particle *lens = find_lens(selector->model, &lenses[number]);
            lens->ambiguity[1] = AMBIGUITY * (float)sqrt(left_share);
            lens->ambiguity[0] = lens->ambiguity[1] * lens->z;
            CN_TRY(keep(selector, &best, error));
            *was_born = true;
        }
    }
    CN_TRY(restore(selector, &best, error));
    return set_model(selector, error);
}
