#include "holo/fit/prior.h"

#include <math.h>

enum { FEWEST_DISCS = 8 };
static const float LEAST_SPREAD = 0.002f;

typedef struct estimate {
    float value, error;
} estimate;

typedef estimate (*estimator)(const cn_disc *disc);

cn_prior cn_prior_initial(void)
{
    return (cn_prior){.log_spread = 0.3f, .phase_spread = 0.5f};
}

static estimate log_strength_of(const cn_disc *disc)
{
    return (estimate){disc->free_log_strength, disc->free_log_error};
}

static estimate phase_of(const cn_disc *disc)
{
    return (estimate){disc->free_phase, disc->free_phase_error};
}

static estimate median(const cn_discs *discs, estimator of, int count)
{
    return of(&discs->items[cn_sort_keys(discs->keys, count)[count / 2].index]);
}

/* The centre of the better-known half, and the spread that their errors do not account for. */
static estimate population(cn_discs *discs, estimator of)
{
    for (int i = 0; i < discs->count; i++)
        discs->keys[i] = (cn_sort_key){cn_float_key(of(&discs->items[i]).error), i};
    const float worst = median(discs, of, discs->count).error;
    int count = 0;
    for (int i = 0; i < discs->count; i++)
        if (!(of(&discs->items[i]).error > worst))
            discs->keys[count++] = (cn_sort_key){cn_float_key(of(&discs->items[i]).value), i};
    const float centre = median(discs, of, count).value;

    /* Half of a normal sample lies within 0.675 deviations; a small sample gets some slack. */
    const float half = 0.675f * (1 + 1.5f / sqrtf((float)count));
    count = 0;
    for (int i = 0; i < discs->count; i++) {
        const estimate own = of(&discs->items[i]);
        const float distance = (own.value - centre) / half;
        if (!(own.error > worst))
            discs->keys[count++] =
                (cn_sort_key){cn_float_key(distance * distance - own.error * own.error), i};
    }
    const estimate middle = median(discs, of, count);
    const float variance = powf((middle.value - centre) / half, 2) - middle.error * middle.error;

    /* The centre itself is only known so well. */
    const float doubt = 1.25f * worst / sqrtf((float)count);
    return (estimate){centre, sqrtf(fmaxf(variance, 0) + powf(fmaxf(doubt, LEAST_SPREAD), 2))};
}

cn_prior cn_prior_learn(cn_discs *discs)
{
    if (discs->count < FEWEST_DISCS)
        return cn_prior_initial();
    const estimate size = population(discs, log_strength_of);
    const estimate phase = population(discs, phase_of);
    if (!(size.error < 1 && phase.error < 1 && fabsf(size.value) < 3))
        return cn_prior_initial();
    return (cn_prior){size.value, size.error, phase.value, phase.error};
}

float cn_oddness(cn_prior prior, const cn_disc *disc)
{
    const float ratio = disc->strength / expf(prior.log_strength),
                angle = disc->phase - prior.phase;
    return hypotf(ratio * cosf(angle) - 1, ratio * sinf(angle));
}

float cn_common_radius(cn_discs *discs)
{
    const int count = discs->count;
    if (count < 40)
        return 0;
    for (int i = 0; i < count; i++)
        discs->keys[i] = (cn_sort_key){cn_float_key(discs->items[i].radius), i};
    const cn_sort_key *order = cn_sort_keys(discs->keys, count);
    const float small = discs->items[order[count / 20].index].radius;
    const float large = discs->items[order[count - 1 - count / 20].index].radius;
    return large < 1.25f * small ? discs->items[order[count / 2].index].radius : 0;
}

cn_disc cn_usual_disc(cn_prior prior, const cn_disc *other, float z, float radius)
{
    return (cn_disc){
        .x = other->x,
        .y = other->y,
        .z = z,
        .radius = radius,
        .strength = expf(prior.log_strength),
        .phase = prior.phase,
        .role = CN_MODELLED,
        .significance = other->significance,
        .free_log_error = INFINITY,
        .free_phase_error = INFINITY,
        .gain = CN_FULL_GAIN,
    };
}
