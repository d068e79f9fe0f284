#include "holo/fit/select/trials.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

enum { FEWEST_FOR_COMMON_SIZE = 40 };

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

float cn_common_radius(const cn_particles *model)
{
    float low, high;
    const float radius = median_of(model, offsetof(cn_particle, radius), &low, &high);
    return model->count >= FEWEST_FOR_COMMON_SIZE && high < 1.25f * low ? radius : 0;
}

void cn_forget_steps(cn_particle *particle)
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
    cn_forget_steps(&trial);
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

cn_particle cn_usual_disc(const cn_selector *selector, const cn_particle *site, float z,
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

bool cn_is_outlier(const cn_selector *selector, const cn_particle *particle)
{
    const cn_material *material = &selector->learner->population.materials[particle->material];
    for (int trait = 0; trait < CN_TRAITS; trait++)
        if (particle->prior_weights[trait] * powf(material->spread[trait], 2) < 0.5f)
            return true;
    return false;
}

/* The absence of light is no evidence while there may be an aperture. The taper adds a tenth. */
cornu_status cn_measure_sites(cn_selector *selector, cn_error *error)
{
    const cn_learner *learner = selector->learner;
    const bool is_open = learner->lit_band > 0 && learner->now.pupil.aperture == 0;
    for (int i = 0; i < selector->sites.count; i++)
        selector->sites.items[i].band = is_open ? learner->lit_band / 1.1f : 1;
    CN_TRY(cn_solver_place(selector->solver, &selector->sites, &selector->site_list, error));
    cn_solver_measure_trials(selector->solver);
    return CORNU_OK;
}
