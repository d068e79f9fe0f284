/* Merges, splits and changes of model. */
#include "holo/fit/select/selector.h"

#include "core/arithmetic.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/select/neighbours.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRIAL_STEPS = 6, FEWEST_FOR_COMMON_SIZE = 40 };

/* Two false foci of one disc are coupled twice as strongly as this. */
static const float LEAST_COUPLING = 0.08f;

/* Sites are known to about this share of a particle's energy, so a smaller gain is no gain. */
static const float SITE_PRECISION = 2e-5f;

static float median_of(const cn_particles *model, size_t member, float *low, float *high)
{
    const int count = model->count;
    for (int i = 0; i < count; i++)
        model->keys[i] =
            (cn_sort_key){cn_float_key(*(const float *)((const char *)&model->items[i] + member))};
    const cn_sort_key *order = cn_sort_keys(model->keys, count);
    *low = cn_key_float(order[count / 20].key);
    *high = cn_key_float(order[count - 1 - count / 20].key);
    return cn_key_float(order[count / 2].key);
}

float cn_poor_misfit(const cn_particles *model)
{
    float low, high;
    const float typical = median_of(model, offsetof(cn_particle, misfit), &low, &high);
    return CN_CLAMP(4 * typical, 0.002f, model->count < CN_FEWEST_MEMBERS ? 0.002f : 0.05f);
}

/* The radius that nine in ten particles share, or 0. */
static float common_radius(const cn_particles *model)
{
    float low, high;
    const float radius = median_of(model, offsetof(cn_particle, radius), &low, &high);
    return model->count >= FEWEST_FOR_COMMON_SIZE && high < 1.25f * low ? radius : 0;
}

static void restart(cn_particle *particle)
{
    particle->gain = CN_FULL_GAIN;
    for (int i = 0; i < CN_OWN_PARAMETERS; i++)
        particle->last_step[i] = 0;
}

cn_particle cn_trial_for(const cn_particles *model, int number)
{
    cn_particle trial = model->items[number];
    trial.role = CN_TRIAL;
    trial.replaces[0] = number;
    trial.replaces[1] = -1;
    restart(&trial);
    return trial;
}

cn_particle cn_sphere_trial(const cn_particle *site, const cn_sphere_match *match, float index,
                            int material)
{
    cn_particle trial = *site;
    trial.model = CN_SPHERE;
    trial.material = material;
    trial.index = index;
    trial.z = match->z;
    trial.radius = match->radius;
    trial.strength = match->strength;
    trial.phase = 0;
    memcpy(trial.ambiguity, match->ambiguity, sizeof trial.ambiguity);
    trial.scanning = CN_SCAN_OVER;
    return trial;
}

static cn_particle usual_disc(const cn_selector *selector, const cn_particle *site, float z,
                              float radius)
{
    const cn_fit_limits *limits = &selector->solver->layout->limits;
    const float *mean = selector->learner->population.materials[CN_DISCS].mean;
    cn_particle disc = *site;
    disc.model = CN_DISC;
    disc.material = CN_DISCS;
    disc.z = CN_CLAMP(z, limits->z_low, limits->z_high);
    disc.radius = CN_CLAMP(radius, CN_LEAST_RADIUS, limits->max_radius);
    disc.strength = expf(mean[CN_TRAIT_STRENGTH]);
    disc.phase = mean[CN_TRAIT_PHASE];
    disc.ambiguity[0] = disc.ambiguity[1] = 0;
    disc.scanning = CN_SCAN_OVER;
    return disc;
}

static bool is_outlier(const cn_selector *selector, const cn_particle *particle)
{
    const cn_material *material = &selector->learner->population.materials[particle->material];
    for (int trait = 0; trait < CN_TRAITS; trait++)
        if (particle->prior_weights[trait] * powf(material->spread[trait], 2) < 0.5f)
            return true;
    return false;
}

/* A site between a particle and each weaker one that lies on its axis. */
static cornu_status propose_merges(cn_selector *selector, cn_error *error)
{
    const cn_layout *layout = selector->solver->layout;
    const cn_particles *model = selector->model;
    const cn_neighbours map = cn_neighbours_map(&layout->limits, model);
    float *strongest = map.note;
    for (int rank = 0; rank < model->count; rank++) {
        const cn_particle *host = &model->items[map.order[rank]];
        const float reach = fminf(1.2f * cn_resolved_radius(host), layout->limits.max_radius);
        const int count = cn_neighbours_below(&map, host, rank, reach);
        for (int i = 0; i < count; i++) {
            const cn_particle *other = &model->items[map.found[i]];
            const float coupling = cn_coupling(layout, host, other);
            if (coupling < fmaxf(LEAST_COUPLING, strongest[map.found[i]]))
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
            site.scanning = CN_SCAN_WIDE;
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
        const bool is_suspect = site.misfit > poor || is_outlier(selector, &site);
        site.scanning = is_suspect ? CN_SCAN_WIDE : CN_SCAN_OVER;
        if (is_suspect || (has_spheres && (tries_all || site.model == CN_DISC)))
            CN_TRY(cn_particles_append(&selector->sites, &site, 1, error));
    }
    CN_TRY(propose_merges(selector, error));
    selector->sites.count = CN_MIN(selector->sites.count, CN_MAX_PARTICLES / 4);
    return CORNU_OK;
}

/* Near the sensor, a disc with its twin image passes for one that is larger, fainter and nearer, or
 * smaller and farther off. Scans take the twin too roughly to tell, so the way back is tried. */
static cornu_status propose_discs(cn_selector *selector, cn_error *error)
{
    const float wavelength = selector->solver->layout->limits.wavelength;
    const float common = common_radius(selector->model);
    cn_particles *trials = &selector->trials;
    trials->count = 0;
    for (const cn_particle *site = selector->sites.items;
         site < selector->sites.items + selector->sites.count; site++) {
        if (!site->scanning)
            continue;
        cn_particle made[4] = {usual_disc(selector, site, site->z, site->radius)};
        int count = 1;
        made[0].scanning = CN_SCAN_WIDE;
        const float share = site->strength / made[0].strength,
                    focus = site->radius * site->radius / wavelength;
        if (site->replaces[1] >= 0) {
            made[count] = cn_trial_for(selector->model, site->replaces[0]);
            made[count].replaces[1] = site->replaces[1];
            made[count].site = site->site;
            made[count++].full_band = site->full_band;
        } else if (site->z < 2 * focus) {
            made[count++] =
                usual_disc(selector, site, fmaxf(site->z / CN_CLAMP(share, 0.7f, 1), focus / 4),
                           site->radius * sqrtf(share));
        }
        if (common > 0)
            made[count++] =
                usual_disc(selector, site,
                           site->z < 6 * focus ? site->z * site->radius / common : site->z, common);
        CN_TRY(cn_particles_append(trials, made, count, error));
    }
    return CORNU_OK;
}

static cornu_status propose_spheres(cn_selector *selector, cn_sphere_match *matches,
                                    cn_error *error)
{
    const cn_population *population = &selector->learner->population;
    const cn_particles *sites = &selector->sites;
    for (int number = 1; number < population->count; number++) {
        const cn_material *material = &population->materials[number];
        const cn_sphere_query query = {sites,
                                       &material->mean[CN_TRAIT_INDEX],
                                       1,
                                       CN_FINE_LADDER,
                                       expf(material->mean[CN_TRAIT_STRENGTH]),
                                       fmaxf(material->spread[CN_TRAIT_STRENGTH], 0.01f),
                                       material->pupil_change};
        CN_TRY(cn_sphere_scan_run(&selector->spheres, &query, matches, error));
        for (int i = 0; i < sites->count && selector->trials.count < CN_MAX_PARTICLES; i++) {
            const cn_particle trial =
                cn_sphere_trial(&sites->items[i], &matches[i], query.indices[0], number);
            if (trial.radius > 0)
                CN_TRY(cn_particles_append(&selector->trials, &trial, 1, error));
        }
    }
    return CORNU_OK;
}

static cornu_status fit_trials(cn_selector *selector, cn_error *error)
{
    cn_solver *solver = selector->solver;
    cn_resident_list *list = &selector->trial_list;
    CN_TRY(cn_solver_place(solver, &selector->sites, &selector->site_list, error));
    cn_solver_measure_trials(solver);
    CN_TRY(propose_discs(selector, error));
    const bool has_discs = selector->trials.count > 0;
    cn_sphere_match *matches = malloc((size_t)selector->sites.count * sizeof *matches);
    const cornu_status status =
        matches ? propose_spheres(selector, matches, error) : cn_out_of_memory(error);
    free(matches);
    CN_TRY(status);

    cn_resident_list_send(list, solver->arena, solver->layout, &selector->trials);
    if (has_discs)
        cn_disc_scan_trials(&selector->discs, list, &selector->trials);
    for (int step = 0; step < TRIAL_STEPS && list->count > 0; step++) {
        cn_model_shape(&solver->model, list, 0, list->count);
        cn_solver_step(solver, list, 0, list->count);
    }
    return cn_resident_list_fetch(list, solver->arena->device, &selector->trials, error);
}

/* From the greatest gain down. A particle takes part in one move, and is marked as a trial then. */
static int accept_trials(cn_selector *selector)
{
    const cn_particles *trials = &selector->trials;
    cn_particle *model = selector->model->items;
    int count = 0, changes = 0;
    for (int i = 0; i < trials->count; i++) {
        const cn_particle *trial = &trials->items[i];
        cn_particle *rival = &model[trial->replaces[0]];
        const float noise = fminf(trial->noise, rival->noise);
        const float gain = cn_trial_gain(trial, selector->model, &selector->learner->population,
                                         selector->place_price, noise);
        if (trial->replaces[1] < 0 && trial->material == rival->material)
            memcpy(rival->ambiguity, trial->ambiguity, sizeof rival->ambiguity);
        if (gain > noise + SITE_PRECISION * rival->energy)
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
        restart(&trial);
        *first = trial;
        if (second)
            second->role = CN_DROPPED;
    }
    return changes;
}

/* Among particles of one size, a larger one that fits badly may be two in line. */
static cornu_status propose_splits(cn_selector *selector, int *changes, cn_error *error)
{
    const cn_fit_limits *limits = &selector->solver->layout->limits;
    cn_particles *model = selector->model;
    const float common = common_radius(model), poor = cn_poor_misfit(model);
    for (int i = 0, before = model->count; i < before && model->count < CN_MAX_PARTICLES; i++) {
        cn_particle half = model->items[i];
        const float depth = 1.3f * half.radius * half.radius / limits->wavelength, z = half.z;
        const bool hides_pair = half.radius > 1.15f * common && half.radius < 2.3f * common;
        if (half.role == CN_DROPPED || half.was_split || !hides_pair || half.misfit < poor ||
            z < depth)
            continue;
        half = usual_disc(selector, &half, z + depth, common);
        half.was_split = true;
        half.saving /= 2;
        restart(&half);
        model->items[i] = half;
        half.z = fmaxf(z - depth, limits->z_low);
        CN_TRY(cn_particles_append(model, &half, 1, error));
        (*changes)++;
    }
    return CORNU_OK;
}

cornu_status cn_select_revisions(cn_selector *selector, bool tries_all, bool may_split,
                                 int *changes, cn_error *error)
{
    cn_particles *model = selector->model;
    *changes = 0;
    if (model->count == 0)
        return CORNU_OK;
    cn_device_stage(selector->solver->arena->device, "revise");
    CN_TRY(propose_sites(selector, tries_all, error));
    if (selector->sites.count == 0)
        return CORNU_OK;
    CN_TRY(fit_trials(selector, error));
    *changes = accept_trials(selector);
    if (may_split)
        CN_TRY(propose_splits(selector, changes, error));
    cn_particles_compact(model);
    for (int i = 0; i < model->count; i++)
        model->items[i].role = CN_MODELLED;
    return CORNU_OK;
}
