/* Merges, and changes of size, depth and model. */
#include "holo/fit/select/trials.h"

#include "core/arithmetic.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/select/neighbours.h"
#include "holo/fit/select/ripple.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRIAL_STEPS = 6 };

/* Two false foci of one disc are coupled twice as strongly as this. */
static const float LEAST_COUPLING = 0.08f;

/* Sites are known to about this share of a particle's energy, so a smaller gain is no gain. */
static const float SITE_PRECISION = 2e-5f;

/* A disc that is stronger may be the bright spot on a larger one's axis. */
static const float SPOT_STRENGTH = 1.4f;

/* A disc that would change by less is in the right minimum, and the steps' to improve. */
static const float SAME_SIZE = 0.02f;

/* A site between a particle and each weaker one that lies on its axis, or near it where either
 * fits badly: the axis leans at the frame's edge. */
static cornu_status propose_merges(cn_selector *selector, cn_error *error)
{
    const cn_layout *layout = selector->solver->layout;
    const cn_particles *model = selector->model;
    const float poor = cn_poor_misfit(model);
    const cn_neighbour_map map = cn_map_neighbours(&layout->limits, model);
    float *strongest = map.note;
    for (int rank = 0; rank < model->count; rank++) {
        const cn_particle *host = &model->items[map.order[rank]];
        const float reach = fminf(2 + 1.5f * cn_resolved_radius(host), layout->limits.max_radius);
        const int count = cn_neighbours_below(&map, host, rank, reach);
        for (int i = 0; i < count; i++) {
            const cn_particle *other = &model->items[map.found[i]];
            const float coupling = cn_coupling(layout, host, other);
            if (coupling < fmaxf(LEAST_COUPLING, strongest[map.found[i]]) ||
                host->lens_gain + other->lens_gain > 0)
                continue;
            if (!cn_is_on_axis(host, other) && host->misfit + other->misfit < poor &&
                !cn_is_outlier(selector, other))
                continue;
            strongest[map.found[i]] = coupling;
            const float share = other->energy / (host->energy + other->energy);
            cn_particle site = cn_trial_for(model, map.order[rank]);
            site.replaces[1] = map.found[i];
            site.x += share * (other->x - host->x);
            site.y += share * (other->y - host->y);
            site.z += share * (other->z - host->z);
            site.radius = fminf(hypotf(host->radius, other->radius), layout->limits.max_radius);
            site.misfit += share;
            site.scanning = host->model == CN_DISC && host->strength > SPOT_STRENGTH ? CN_SCAN_AXIS
                                                                                     : CN_SCAN_WIDE;
            CN_TRY(cn_particles_append(&selector->sites, &site, 1, error));
        }
    }
    return CORNU_OK;
}

/* Sites that are `scanning` get trials as discs too. */
static cornu_status propose_sites(cn_selector *selector, bool tries_all, cn_error *error)
{
    const cn_particles *model = selector->model;
    const float poor = cn_poor_misfit(model);
    const bool has_spheres = selector->learner->population.count > 1;
    selector->sites.count = 0;
    for (int i = 0; i < model->count; i++) {
        cn_particle site = cn_trial_for(model, i);
        const bool is_suspect = site.misfit > poor || cn_is_outlier(selector, &site);
        const bool is_spot = site.model == CN_DISC && site.strength > SPOT_STRENGTH;
        site.scanning = !is_suspect ? CN_SCAN_OVER : is_spot ? CN_SCAN_AXIS : CN_SCAN_WIDE;
        if (site.lens_gain == 0 &&
            (is_suspect || (has_spheres && (tries_all || site.model == CN_DISC))))
            CN_TRY(cn_particles_append(&selector->sites, &site, 1, error));
    }
    CN_TRY(propose_merges(selector, error));
    selector->sites.count = CN_MIN(selector->sites.count, CN_MAX_PARTICLES / 4);
    return CORNU_OK;
}

/* A wide scan; one along the axis of a spot; the stronger of a pair by itself; and a disc of the
 * common size. */
static cornu_status propose_discs(cn_selector *selector, cn_error *error)
{
    const float common = cn_common_radius(selector->model);
    cn_particles *trials = &selector->trials;
    trials->count = 0;
    for (const cn_particle *site = selector->sites.items;
         site < selector->sites.items + selector->sites.count; site++) {
        if (!site->scanning)
            continue;
        cn_particle made[4] = {cn_usual_disc(selector, site, site->z, site->radius)};
        int count = 1;
        made[0].scanning = CN_SCAN_WIDE;
        if (site->scanning == CN_SCAN_AXIS) {
            made[count] = made[0];
            made[count++].scanning = CN_SCAN_AXIS;
        }
        if (site->replaces[1] >= 0) {
            made[count] = cn_trial_for(selector->model, site->replaces[0]);
            made[count].replaces[1] = site->replaces[1];
            made[count].site = site->site;
            made[count++].full_band = site->full_band;
        }
        if (common > 0)
            made[count++] = cn_usual_disc(selector, site, site->z, common);
        CN_TRY(cn_particles_append(trials, made, count, error));
    }
    return CORNU_OK;
}

static cornu_status propose_spheres(cn_selector *selector, bool tries_all, cn_sphere_match *matches,
                                    cn_error *error)
{
    cn_population *population = &selector->learner->population;
    const cn_particles *sites = &selector->sites;
    for (int number = 1; number < population->count; number++) {
        if (tries_all)
            CN_TRY(cn_scan_nearby_indices(selector, number, error));
        const cn_material *material = &population->materials[number];
        const float index = material->mean[CN_TRAIT_INDEX];
        const cn_sphere_query query = cn_query_material(material, sites, &index, 1);
        CN_TRY(cn_sphere_scan_run(&selector->spheres, &query, matches, error));
        for (int i = 0; i < sites->count && selector->trials.count < CN_MAX_PARTICLES; i++) {
            const cn_particle trial = cn_sphere_trial(&sites->items[i], &matches[i], index, number);
            if (trial.radius > 0)
                CN_TRY(cn_particles_append(&selector->trials, &trial, 1, error));
        }
    }
    return CORNU_OK;
}

static cornu_status fit_trials(cn_selector *selector, bool tries_all, cn_error *error)
{
    cn_solver *solver = selector->solver;
    cn_resident_list *list = &selector->trial_list;
    CN_TRY(cn_measure_sites(selector, error));
    CN_TRY(propose_discs(selector, error));
    const bool has_discs = selector->trials.count > 0;
    cn_sphere_match *matches = malloc((size_t)selector->sites.count * sizeof *matches);
    const cornu_status status =
        matches ? propose_spheres(selector, tries_all, matches, error) : cn_out_of_memory(error);
    free(matches);
    CN_TRY(status);
    cn_learner_send(selector->learner, solver);

    cn_resident_list_send(list, solver->arena, solver->layout, &selector->trials);
    if (has_discs)
        cn_disc_scan_trials(&selector->discs, list, &selector->trials);
    for (int step = 0; step < TRIAL_STEPS && list->count > 0; step++) {
        cn_model_shape(&solver->model, list, 0, list->count);
        cn_solver_step(solver, list, 0, list->count);
    }
    return cn_resident_list_fetch(list, solver->arena->device, &selector->trials, error);
}

/* A material of spheres goes if its members would lose less than its price as members of the
 * largest. Their trials as such then stand whatever they lose. Gives a bit for each that goes. */
static unsigned dissolve_materials(const cn_selector *selector, int *largest)
{
    const cn_population *population = &selector->learner->population;
    const cn_particles *trials = &selector->trials;
    int counts[CN_MAX_MATERIALS] = {0};
    float gains[CN_MAX_MATERIALS] = {0};
    *largest = 1;
    for (int material = 2; material < population->count; material++)
        *largest =
            population->members[material] > population->members[*largest] ? material : *largest;
    for (const cn_particle *trial = trials->items; trial < trials->items + trials->count; trial++) {
        const cn_particle *rival = &selector->model->items[trial->replaces[0]];
        if (trial->material != *largest || trial->replaces[1] >= 0)
            continue;
        gains[rival->material] +=
            cn_trial_gain(trial, selector->model, population, 0, rival->noise) / rival->noise;
        counts[rival->material]++;
    }
    unsigned dissolved = 0;
    for (int material = 1; material < population->count; material++)
        if (material != *largest && counts[material] > 0 && gains[material] > -CN_MATERIAL_PRICE)
            dissolved |= 1u << material;
    return dissolved;
}

/* From the greatest gain down. A particle takes part in one move, and is marked as a trial then. */
static int accept_trials(cn_selector *selector, bool tries_all)
{
    const cn_particles *trials = &selector->trials;
    cn_particle *model = selector->model->items;
    int count = 0, changes = 0, largest = 0;
    const unsigned dissolved = tries_all ? dissolve_materials(selector, &largest) : 0;
    for (int i = 0; i < trials->count; i++) {
        const cn_particle *trial = &trials->items[i];
        cn_particle *rival = &model[trial->replaces[0]];
        const float noise = fminf(trial->noise, rival->noise);
        const float gain = cn_trial_gain(trial, selector->model, &selector->learner->population,
                                         selector->place_price, noise);
        if (trial->replaces[1] < 0 && trial->material == rival->material)
            memcpy(rival->ambiguity, trial->ambiguity, sizeof rival->ambiguity);
        const bool must_go = dissolved >> rival->material & 1 && trial->material == largest &&
                             trial->replaces[1] < 0;
        const bool is_same_disc = trial->model == CN_DISC && rival->model == CN_DISC &&
                                  trial->replaces[1] < 0 &&
                                  fabsf(trial->radius / rival->radius - 1) < SAME_SIZE &&
                                  fabsf(trial->z - rival->z) < 3 * rival->errors[CN_Z];
        if (must_go || (gain > noise + SITE_PRECISION * rival->energy && !is_same_disc &&
                        !(dissolved >> trial->material & 1)))
            trials->keys[count++] = (cn_sort_key){~cn_float_key(gain), i};
    }
    const cn_sort_key *order = cn_sort_keys(trials->keys, count);
    for (int i = 0; i < count; i++) {
        cn_particle trial = trials->items[order[i].index];
        cn_particle *first = &model[trial.replaces[0]];
        cn_particle *second = trial.replaces[1] >= 0 ? &model[trial.replaces[1]] : NULL;
        if (first->role != CN_MODELLED || (second && second->role != CN_MODELLED))
            continue;
        changes += second || trial.material != first->material ||
                   trial.saving > selector->place_price * trial.noise;
        trial.saving += first->saving + (second ? second->saving : 0);
        cn_forget_steps(&trial);
        *first = trial;
        if (second)
            second->role = CN_DROPPED;
    }
    return changes;
}

cornu_status cn_select_revisions(cn_selector *selector, bool tries_all, int *changes,
                                 cn_error *error)
{
    cn_particles *model = selector->model;
    *changes = 0;
    if (model->count == 0)
        return CORNU_OK;
    cn_device_stage(selector->solver->arena->device, "revise");
    cn_population_count(&selector->learner->population, model);
    CN_TRY(propose_sites(selector, tries_all, error));
    if (selector->sites.count == 0)
        return CORNU_OK;
    CN_TRY(fit_trials(selector, tries_all, error));
    *changes = accept_trials(selector, tries_all);
    cn_particles_compact(model);
    for (int i = 0; i < model->count; i++)
        model->items[i].role = CN_MODELLED;
    return CORNU_OK;
}
