#include "holo/fit/model/population.h"

#include "core/arithmetic.h"

#include <math.h>

/* Before any are seen, discs are opaque, behind optics that may dim them. They have no index. */
static const cn_material ABOUT_OPAQUE = {.spread = {1, 0.3f, 0.03f}};

/* Below what the model itself is good for. */
static const float LEAST_SPREADS[CN_TRAITS] = {5e-5f, 0.002f, 0.002f};

cn_population cn_population_initial(void)
{
    return (cn_population){.count = 1, .materials = {ABOUT_OPAQUE}};
}

cn_material cn_sphere_material(float index, float log_strength)
{
    return (cn_material){{index, log_strength},
                         {LEAST_SPREADS[0], LEAST_SPREADS[1], LEAST_SPREADS[2]}};
}

/* A lens does too, at its focus, but far more strongly. */
bool cn_adds_light(const cn_particle *particle)
{
    return particle->strength < 1 && -particle->forward[0] > fabsf(particle->forward[1]);
}

typedef struct trait_sample {
    cn_particles *particles;
    int material, trait;
    float worst_error;
} trait_sample;

typedef enum statistic { ERROR, VALUE, EXCESS_VARIANCE } statistic;

/* Over the members that are no worse than the sample's worst error. */
static float median_of(const trait_sample *sample, statistic of, float centre, int *count)
{
    const cn_particles *particles = sample->particles;

    /* Half of a normal sample lies within 0.675 deviations; a small sample gets some slack. */
    const float half = 0.675f * (1 + 1.5f / sqrtf((float)CN_MAX(*count, 1)));
    *count = 0;
    for (const cn_particle *each = particles->items; each < particles->items + particles->count;
         each++) {
        const float value = each->free_traits[sample->trait],
                    error = each->free_errors[sample->trait];
        if (each->material != sample->material || !(error <= sample->worst_error) ||
            cn_adds_light(each))
            continue;
        const float distance = (value - centre) / half;
        const float figure = of == ERROR   ? error
                             : of == VALUE ? value
                                           : distance * distance - error * error;
        particles->keys[(*count)++] = (cn_sort_key){cn_float_key(figure)};
    }
    return *count ? cn_key_float(cn_sort_keys(particles->keys, *count)[*count / 2].key) : 0;
}

/* From the better-known half of the members: the spread that their errors do not account for. */
static void learn_trait(cn_material *material, trait_sample sample, bool takes_centre)
{
    int count = 0;
    sample.worst_error = median_of(&sample, ERROR, 0, &count);
    const float centre = median_of(&sample, VALUE, 0, &count);
    const float variance = median_of(&sample, EXCESS_VARIANCE, centre, &count);
    if (count == 0 || !(sample.worst_error < 1))
        return;
    const float hidden = 1.25f * sample.worst_error / sqrtf((float)count);
    material->spread[sample.trait] =
        hypotf(sqrtf(fmaxf(variance, 0)), fmaxf(hidden, LEAST_SPREADS[sample.trait]));
    if (takes_centre)
        material->mean[sample.trait] = centre;
}

/* The earlier material that this one cannot be told from, or itself. */
static int twin_of(const cn_population *population, int number)
{
    const cn_material *own = &population->materials[number];
    for (int other = 1; other < number; other++) {
        const cn_material *earlier = &population->materials[other];
        if (population->members[other] > 0 &&
            fabsf(own->mean[CN_TRAIT_INDEX] - earlier->mean[CN_TRAIT_INDEX]) <
                3 * hypotf(own->spread[CN_TRAIT_INDEX], earlier->spread[CN_TRAIT_INDEX]))
            return other;
    }
    return number;
}

void cn_population_count(cn_population *population, const cn_particles *particles)
{
    for (int number = 0; number < CN_MAX_MATERIALS; number++)
        population->members[number] = 0;
    for (int i = 0; i < particles->count; i++)
        population->members[particles->items[i].material] +=
            particles->items[i].model == CN_SPHERE || !cn_adds_light(&particles->items[i]);
}

static void renumber(cn_population *population, cn_particles *particles)
{
    const cn_population before = *population;
    int numbers[CN_MAX_MATERIALS] = {0};
    population->count = 1;
    for (int old = 1; old < before.count; old++) {
        const int twin = twin_of(&before, old);
        numbers[old] = numbers[twin];
        if (twin != old || before.members[old] == 0)
            continue;
        numbers[old] = population->count++;
        population->materials[numbers[old]] = before.materials[old];
        population->errors[numbers[old]] = before.errors[old];
    }
    for (int i = 0; i < particles->count; i++)
        particles->items[i].material = numbers[particles->items[i].material];
}

void cn_population_update(cn_population *population, cn_particles *particles)
{
    cn_population_count(population, particles);
    renumber(population, particles);
    cn_population_count(population, particles);
    for (int number = 0; number < population->count; number++) {
        cn_material *material = &population->materials[number];
        const int members = population->members[number];
        if (number == CN_DISCS) {
            const bool was_learnt =
                material->spread[CN_TRAIT_PHASE] != ABOUT_OPAQUE.spread[CN_TRAIT_PHASE];
            if (members < CN_FEWEST_MEMBERS)
                *material = ABOUT_OPAQUE;
            for (int trait = CN_TRAIT_STRENGTH; members >= CN_FEWEST_MEMBERS && trait < CN_TRAITS;
                 trait++)
                learn_trait(material, (trait_sample){particles, number, trait, INFINITY},
                            !was_learnt);
        } else {
            for (int trait = 0; members >= CN_FEWEST_MEMBERS && trait < CN_TRAITS; trait++)
                learn_trait(material, (trait_sample){particles, number, trait, INFINITY}, false);
        }
        material->price = -2 * logf((float)(members + 1) / (float)(particles->count + 1));
    }
}
