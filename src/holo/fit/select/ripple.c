#include "holo/fit/select/ripple.h"

#include <math.h>

enum { MOST_SITES = 96, COARSE_INDICES = 7, FINE_INDICES = 5 };

/* Size parameters: from the first, a sphere's ripple is finer than its index is known; past the
 * second, its table costs much and its inner light is faint. */
static const float RIPPLED_SIZE = 50, LARGEST_SIZE = 400;

/* Radians between the indices of the two scans, for the ray through an average member's centre. */
static const float COARSE_DELAY = 0.45f, FINE_DELAY = 0.15f;

cn_sphere_query cn_query_material(const cn_material *material, const cn_particles *sites,
                                  const float *indices, int index_count)
{
    return (cn_sphere_query){sites,
                             indices,
                             index_count,
                             CN_FINE_LADDER,
                             expf(material->mean[CN_TRAIT_STRENGTH]),
                             fmaxf(material->spread[CN_TRAIT_STRENGTH], 0.01f),
                             material->pupil_change};
}

static cornu_status scan(cn_selector *selector, cn_material *material, const cn_particles *sites,
                         int count, float step, cn_error *error)
{
    float indices[COARSE_INDICES];
    cn_sphere_match matches[MOST_SITES * COARSE_INDICES];
    for (int i = 0; i < count; i++)
        indices[i] = material->mean[CN_TRAIT_INDEX] + (float)(i % 2 ? (i + 1) / 2 : -i / 2) * step;
    const cn_sphere_query query = cn_query_material(material, sites, indices, count);
    CN_TRY(cn_sphere_scan_run(&selector->spheres, &query, matches, error));
    double most = -INFINITY;
    for (int i = 0; i < count; i++) {
        double sum = 0;
        for (int site = 0; site < sites->count; site++)
            sum += matches[site * count + i].saving / sites->items[site].noise;
        if (sum > most) {
            most = sum;
            material->mean[CN_TRAIT_INDEX] = indices[i];
        }
    }
    return CORNU_OK;
}

cornu_status cn_scan_nearby_indices(cn_selector *selector, int material, cn_error *error)
{
    const cn_layout *layout = selector->solver->layout;
    cn_population *population = &selector->learner->population;
    if (3 * population->members[material] <= selector->model->count)
        return CORNU_OK;
    cn_particle members[MOST_SITES];
    cn_particles sites = {.items = members};
    float sum = 0;
    for (int i = 0; i < selector->sites.count && sites.count < MOST_SITES; i++) {
        const cn_particle *site = &selector->sites.items[i];
        const float size = CN_SIZE_PARAMETER(site, layout->limits);
        if (site->material == material && !site->scanning && size < LARGEST_SIZE &&
            cn_is_in_view(&layout->limits, site)) {
            members[sites.count++] = *site;
            sum += size;
        }
    }
    if (sum <= RIPPLED_SIZE * (float)sites.count)
        return CORNU_OK;
    const float per_radian = (float)sites.count / (2 * sum);
    cn_material *own = &population->materials[material];
    /* A bubble has no resonances, and steps find its index. */
    population->errors[material].index_step =
        own->mean[CN_TRAIT_INDEX] > 1 ? FINE_DELAY * per_radian : 0;
    CN_TRY(scan(selector, own, &sites, COARSE_INDICES, COARSE_DELAY * per_radian, error));
    return scan(selector, own, &sites, FINE_INDICES, FINE_DELAY * per_radian, error);
}
