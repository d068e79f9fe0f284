/* Births and deaths. */
#include "holo/fit/select/selector.h"

#include "core/arithmetic.h"
#include "holo/fit/select/cost.h"

#include <math.h>

enum { MOST_AXES = 96 };

cornu_status cn_selector_create(cn_selector *selector, cn_solver *solver, cn_learner *learner,
                                cn_particles *model, cn_error *error)
{
    selector->solver = selector->spheres.solver = selector->lenses.solver = solver;
    selector->learner = learner;
    selector->model = model;
    CN_TRY(cn_disc_scan_create(&selector->discs, solver, error));
    return cn_search_create(&selector->search, solver->arena, solver->layout, error);
}

void cn_selector_destroy(cn_selector *selector)
{
    cn_search_destroy(&selector->search);
    cn_particles_free(&selector->sites);
    cn_particles_free(&selector->trials);
}

static int count_certain(const cn_layout *layout, const cn_particles *particles)
{
    const float price = cn_place_price(layout, CN_FALSE_ALARMS);
    int count = 0;
    for (int i = 0; i < particles->count; i++)
        count += particles->items[i].saving > price;
    return count;
}

/* In a crowd, a place is likelier to hold a particle. Those that this lets in grow certain as their
 * neighbours are subtracted. */
static void set_place_price(cn_selector *selector)
{
    const cn_layout *layout = selector->solver->layout;
    const int count = selector->model->count;
    selector->place_price =
        cn_place_price(layout, CN_MAX(count_certain(layout, selector->model), count / 8) + 1);
}

/* A large disc throws bright spots on its axis that outshine its own peak. So the strongest sharp
 * peaks are also tried as such spots. */
static cornu_status add_axes(const cn_layout *layout, cn_particles *peaks, cn_error *error)
{
    const float certain = cn_place_price(layout, CN_FALSE_ALARMS);
    cn_particle spots[MOST_AXES];
    int count = 0;
    for (int i = 0; i < peaks->count && layout->level_count > 1; i++)
        if (peaks->items[i].level < 2 && peaks->items[i].saving > certain)
            peaks->keys[count++] = (cn_sort_key){~cn_float_key(peaks->items[i].saving), i};
    const cn_sort_key *order = cn_sort_keys(peaks->keys, count);
    count = CN_MIN(count, MOST_AXES);
    for (int i = 0; i < count; i++) {
        spots[i] = peaks->items[order[i].index];
        spots[i].scanning = CN_SCAN_AXIS;
    }
    return cn_particles_append(peaks, spots, count, error);
}

static cornu_status propose_births(cn_selector *selector, int finest, cn_error *error)
{
    const cn_layout *layout = selector->solver->layout;
    const cn_particles *model = selector->model;
    cn_particles *peaks = &selector->sites;
    cn_device_stage(selector->solver->arena->device, "search");
    CN_TRY(cn_residual_weigh_for_search(&selector->solver->residual, error));
    CN_TRY(cn_search_run(&selector->search, selector->solver->residual.whitened, finest, peaks,
                         error));

    /* With one level and no model, few peaks are the light of others, and probing those costs less
     * than sorting them out. */
    if (layout->level_count > 1 || model->count > 0) {
        CN_TRY(cn_particles_append(peaks, model->items, model->count, error));
        cn_drop_hopeless_peaks(layout, peaks);
        peaks->count -= model->count;
    }
    return add_axes(layout, peaks, error);
}

cornu_status cn_select_births(cn_selector *selector, int finest, int *births, cn_error *error)
{
    cn_solver *solver = selector->solver;
    cn_particles *model = selector->model, *candidates = &selector->sites;
    CN_TRY(propose_births(selector, finest, error));
    cn_device_stage(solver->arena->device, "probe");
    CN_TRY(cn_disc_scan_probe(&selector->discs, candidates, &selector->site_list, error));

    const int before = model->count;
    CN_TRY(cn_particles_append(model, candidates->items, candidates->count, error));
    set_place_price(selector);
    cn_drop_unprofitable(solver->layout, &solver->residual.pupil, model, selector->place_price,
                         false);
    model->count = CN_MIN(model->count, CN_MAX_PARTICLES);
    for (cn_particle *born = model->items + before; born < model->items + model->count; born++) {
        born->role = CN_MODELLED;
        born->scanning = CN_SCAN_OVER;
        born->gain = CN_FULL_GAIN;
    }
    *births = model->count - before;
    return CORNU_OK;
}

void cn_select_deaths(cn_selector *selector)
{
    const cn_solver *solver = selector->solver;
    set_place_price(selector);
    cn_drop_unprofitable(solver->layout, &solver->residual.pupil, selector->model,
                         selector->place_price, true);
}
