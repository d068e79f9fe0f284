/* One damped Gauss-Newton step for each particle, under its material's prior. */
#include "holo/fit/common.clh"

enum { N = CN_OWN_PARAMETERS, FREE = CN_INDEX };

/* Marquardt's share of the diagonal. It only keeps rounding from making a matrix indefinite; steps
 * are shortened by what they would do to the light. */
#define DAMPING 4e-6f

/* A trait is an outlier beyond this many variances from its material's mean, and pays as much. */
#define OUTLIER 9.0f

/* A prior on size lets go of a particle that is larger by this logarithm. */
#define STRANGER 0.6f

/* A smooth misfit has about this many modes, and any of them might have mimicked a parameter. */
#define SMOOTH_MODES 8.0f

/* Of a particle's light in a diverging beam, the share that lies in terms which the equivalent
 * plane wave leaves out: the square of the coma, and a gradient of the amplitude. */
#define CONE_FLAW 0.012f

/* Gaussian elimination of the first `count` unknowns, in the lower triangle. */
FUNCTION void eliminate(float matrix[N][N], float *pulls, const int first, const int end)
{
    UNROLL
    for (int pivot = first; pivot < end; pivot++) {
        matrix[pivot][pivot] = fmaxf(matrix[pivot][pivot], 1e-20f);
        UNROLL
        for (int i = N - 1; i >= 0; i--) {
            if (i <= pivot)
                continue;
            const float share = matrix[i][pivot] / matrix[pivot][pivot];
            pulls[i] -= share * pulls[pivot];
            UNROLL
            for (int j = 0; j < N; j++)
                if (j > pivot && j <= i)
                    matrix[i][j] -= share * matrix[j][pivot];
        }
    }
}

FUNCTION float entry(float matrix[N][N], int trait, int other)
{
    return trait > other ? matrix[FREE + trait][FREE + other] : matrix[FREE + other][FREE + trait];
}

/* The stiffness of one trait and the pull on it, when only the other two have their priors. */
FUNCTION float2 unconstrained(float matrix[N][N], const float *pulls, const float *weights,
                              const float *towards, const int trait)
{
    const int a = (trait + 1) % CN_TRAITS, b = (trait + 2) % CN_TRAITS;
    const float aa = entry(matrix, a, a) + weights[a], ab = entry(matrix, a, b) / aa;
    const float bb = fmaxf(entry(matrix, b, b) - ab * entry(matrix, a, b), 0.0f) + weights[b];
    const float with_a = entry(matrix, trait, a), with_b = entry(matrix, trait, b) - ab * with_a;
    const float pull_a = pulls[FREE + a] + weights[a] * towards[a];
    const float pull_b = pulls[FREE + b] + weights[b] * towards[b] - ab * pull_a;
    return make_float2(
        fmaxf(entry(matrix, trait, trait) - with_a * with_a / aa - with_b * with_b / bb, 1e-6f),
        pulls[FREE + trait] - with_a * pull_a / aa - with_b * pull_b / bb);
}

/* Sets the priors' weights, and gives the price of the freedom that they leave. A prior lets go of
 * an outlier, but for a sphere's strength and phase, which belong to the instrument. */
FUNCTION float weigh_priors(GLOBAL cn_particle *particle, GLOBAL const cn_material *material,
                            float matrix[N][N], const float *pulls, const float *towards,
                            float *weights)
{
    float price = material->price;
    UNROLL
    for (int trait = 0; trait < CN_TRAITS; trait++)
        weights[trait] = 1 / (material->spread[trait] * material->spread[trait]);
    UNROLL
    for (int trait = 0; trait < CN_TRAITS; trait++) {
        const float2 own = unconstrained(matrix, pulls, weights, towards, trait);
        const float distance = own.y / own.x - towards[trait];
        const float variance = 1 / weights[trait] + 1 / own.x;
        const bool lets_go = (trait == CN_TRAIT_INDEX) == (particle->model == CN_SPHERE);
        const float beyond = lets_go ? fmaxf(distance * distance - OUTLIER * variance, 0.0f) : 0.0f;
        weights[trait] = 1 / (1 / weights[trait] + beyond);
        price += logf(1 + own.x / weights[trait]) + fminf(beyond / variance, OUTLIER);
        particle->free_traits[trait] = material->mean[trait] + distance;
        particle->free_errors[trait] = 1 / sqrtf(own.x);
        particle->prior_weights[trait] = weights[trait];
    }
    return price;
}

/* After all unknowns were eliminated. */
FUNCTION void substitute(GLOBAL cn_particle *particle, float matrix[N][N], const float *pulls,
                         float *step)
{
    /* Column j of the factor's inverse transpose: how the unknowns follow pivot j. */
    float variances[N] = {0};
    UNROLL
    for (int i = 0; i < N; i++)
        step[i] = 0;
    UNROLL
    for (int j = 0; j < N; j++) {
        float follows[N];
        UNROLL
        for (int i = N - 1; i >= 0; i--) {
            follows[i] = i == j ? 1.0f : 0.0f;
            UNROLL
            for (int later = 0; later < N; later++)
                if (later > i && later <= j)
                    follows[i] -= matrix[later][i] / matrix[i][i] * follows[later];
            step[i] += follows[i] * pulls[j] / matrix[j][j];
            variances[i] += follows[i] * follows[i] / matrix[j][j];
        }
    }
    UNROLL
    for (int i = 0; i <= CN_INDEX; i++)
        particle->errors[i] = sqrtf(variances[i]);
}

FUNCTION float quadratic_form(GLOBAL const float *triangle, const float *a, const float *b)
{
    float sum = 0;
    UNROLL
    for (int i = 0; i < N; i++) {
        UNROLL
        for (int j = 0; j < N; j++)
            sum += a[i] * b[j] * triangle[i > j ? CN_TRIANGLE(i, j) : CN_TRIANGLE(j, i)];
    }
    return sum;
}

/* Shortens a step that would change the light by more than the linear model bears. A disc's place
 * and phase turn its spectrum, and the others scale it, so the two sets are shortened apart. */
FUNCTION void shorten(GLOBAL const cn_particle *particle, GLOBAL const float *triangle, float *step,
                      cn_fit_limits limits)
{
    const float turning[N] = {step[CN_X], step[CN_Y], step[CN_Z], 0, 0, 0, step[CN_PHASE]};
    const float turn =
        sqrtf(fmaxf(quadratic_form(triangle, turning, turning), 0.0f) / particle->energy);
    float place = fmaxf(fmaxf(turn / 0.6f, fabsf(step[CN_PHASE]) / 0.7f), 1.0f);
    /* With its twin image, a change of depth shows only in the second order. */
    const float depth =
        0.15f * particle->z + (0.02f * particle->radius * particle->radius + 1) / limits.wavelength;
    place = fmaxf(place, fabsf(step[CN_Z]) / depth);
    float size =
        fmaxf(fmaxf(fabsf(step[CN_LOG_STRENGTH]) / 0.6f, fabsf(step[CN_LOG_RADIUS]) / 0.25f), 1.0f);
    if (particle->model == CN_SPHERE) {
        /* The phase of the ray through the centre. */
        const float delay = 2 * CN_SIZE_PARAMETER(particle, limits) *
                            (step[CN_INDEX] + (particle->index - 1) * step[CN_LOG_RADIUS]);
        place = size = fmaxf(fmaxf(place, size),
                             fmaxf(fabsf(delay) / 0.7f, fabsf(step[CN_LOG_RADIUS]) / 0.08f));
    }
    UNROLL
    for (int i = 0; i < N; i++)
        step[i] /= i <= CN_Z || i == CN_PHASE ? place : size;
}

/* Particles that overlap all correct the same error. One whose step undoes its last slows down, and
 * one that creeps along a valley speeds up. In its own shadow, the equations overstate every
 * stiffness. */
FUNCTION float adapt_gain(GLOBAL cn_particle *particle, GLOBAL const float *triangle,
                          const float *step, cn_fit_limits limits)
{
    const bool is_in_shadow = limits.wavelength * particle->z < particle->radius * particle->radius;
    float last[N];
    UNROLL
    for (int i = 0; i < N; i++) {
        last[i] = particle->last_step[i];
        particle->last_step[i] = step[i];
    }
    const float repeated =
        quadratic_form(triangle, step, last) / (quadratic_form(triangle, last, last) + 1e-12f);
    const float gain = repeated < -0.6f ? 0.7f * fminf(particle->gain, CN_FULL_GAIN)
                       : repeated > 0.5f && repeated < 1.2f
                           ? 1.4f * particle->gain
                           : fminf(1.1f * particle->gain, CN_FULL_GAIN);
    particle->gain = clamped(gain, 0.3f, is_in_shadow ? 4.0f : 1.7f);
    return particle->gain;
}

FUNCTION void move(GLOBAL cn_particle *particle, const float *step, cn_fit_limits limits)
{
    const float margin_x = (float)(limits.padded_width - limits.width) / 2;
    const float margin_y = (float)(limits.padded_height - limits.height) / 2;
    particle->x = clamped(particle->x + step[CN_X], -margin_x, (float)limits.width + margin_x);
    particle->y = clamped(particle->y + step[CN_Y], -margin_y, (float)limits.height + margin_y);
    particle->z = clamped(particle->z + step[CN_Z], limits.z_low, limits.z_high);
    particle->phase = wrapped_angle(particle->phase + step[CN_PHASE]);
    particle->strength =
        clamped(particle->strength * expf(step[CN_LOG_STRENGTH]), 1e-4f, CN_MAX_STRENGTH);
    particle->radius =
        clamped(particle->radius * expf(step[CN_LOG_RADIUS]), CN_LEAST_RADIUS, limits.max_radius);
    particle->index = clamped(particle->index + step[CN_INDEX], CN_LEAST_INDEX, CN_GREATEST_INDEX);
}

/* The model's flaws gather at the particles, where the frame's mean noise understates them. They
 * are round, so they count for half in the noise of a place, which this gives. */
FUNCTION float judge(GLOBAL cn_particle *particle, GLOBAL const float *sums, cn_fit_limits limits)
{
    const float chance = 3 * sqrtf(2 * sums[CN_SUM_EXPECTED]);
    const float excess = fmaxf(sums[CN_SUM_EXCESS] - chance, 0.0f);
    const float measured = fmaxf(sums[CN_SUM_FRAME_NOISE], sums[CN_SUM_PARTICLE_NOISE]);
    particle->misfit = excess / particle->energy;
    particle->noise =
        fmaxf(fmaxf(measured / (sums[CN_SUM_WEIGHT] + 1e-20f), excess / SMOOTH_MODES), 0.1f);
    const float cone =
        limits.curvature > 0 ? CONE_FLAW * CONE_FLAW * particle->energy / SMOOTH_MODES : 0.0f;
    const float mean = 0.5f * (sums[CN_SUM_FRAME_NOISE] + sums[CN_SUM_PARTICLE_NOISE]);
    particle->noise += cone;
    return fmaxf(fmaxf(mean / (sums[CN_SUM_WEIGHT] + 1e-20f), 0.5f * excess / SMOOTH_MODES), 0.1f) +
           cone;
}

ITEM_KERNEL void fit_step(item_id item, GLOBAL cn_particle *particles,
                          GLOBAL const cn_material *materials, GLOBAL const float *equations,
                          GLOBAL const float *shapes, cn_fit_limits limits, int first)
{
    const int index = first + item.x;
    GLOBAL cn_particle *particle = particles + index;
    if (particle->role > CN_PROBING)
        return;
    GLOBAL const cn_material *material = materials + particle->material;
    GLOBAL const float *sums = equations + (size_t)index * CN_EQUATION_SUMS(N);
    GLOBAL const float *triangle = sums + CN_SUM_PULLS + N;
    particle->energy = triangle[CN_TRIANGLE(CN_LOG_STRENGTH, CN_LOG_STRENGTH)] + 1e-12f;
    const float place_noise = judge(particle, sums, limits);

    const float precision = 1 / CN_WEIGHING_NOISE(particle);
    float matrix[N][N], pulls[N];
    UNROLL
    for (int i = 0; i < N; i++) {
        pulls[i] = precision * sums[CN_SUM_PULLS + i];
        UNROLL
        for (int j = 0; j < N; j++)
            matrix[i][j] = j <= i ? precision * triangle[CN_TRIANGLE(i, j)] : 0.0f;
        matrix[i][i] *= 1 + DAMPING;
    }
    const float undersize = material->log_radius - logf(particle->radius);
    const float size_weight = undersize > -STRANGER ? material->size_weight : 0.0f;
    matrix[CN_LOG_RADIUS][CN_LOG_RADIUS] += 1 + size_weight;
    pulls[CN_LOG_RADIUS] += size_weight * undersize;
    eliminate(matrix, pulls, 0, FREE);

    const float towards[CN_TRAITS] = {
        particle->model == CN_SPHERE ? material->mean[CN_TRAIT_INDEX] - particle->index : 0.0f,
        material->mean[CN_TRAIT_STRENGTH] - logf(particle->strength),
        wrapped_angle(material->mean[CN_TRAIT_PHASE] - particle->phase)};
    float weights[CN_TRAITS], step[N];
    float price = weigh_priors(particle, material, matrix, pulls, towards, weights);
    UNROLL
    for (int trait = 0; trait < CN_TRAITS; trait++) {
        matrix[FREE + trait][FREE + trait] += weights[trait];
        pulls[FREE + trait] += weights[trait] * towards[trait];
    }
    eliminate(matrix, pulls, FREE, N);
    substitute(particle, matrix, pulls, step);
    UNROLL
    for (int trait = 0; trait < CN_TRAITS; trait++)
        price += weights[trait] * (step[FREE + trait] - towards[trait]) *
                 (step[FREE + trait] - towards[trait]);
    const float oversize = step[CN_LOG_RADIUS] - undersize;
    particle->price = price + size_weight * oversize * oversize;
    const float widening = sqrtf(precision * particle->noise);
    UNROLL
    for (int i = 0; i <= CN_INDEX; i++)
        particle->errors[i] *= i < CN_Z ? sqrtf(precision * place_noise) : widening;
    UNROLL
    for (int trait = 0; trait < CN_TRAITS; trait++)
        particle->free_errors[trait] *= widening;

    shorten(particle, triangle, step, limits);
    float saving = sums[CN_SUM_SAVING] - quadratic_form(triangle, step, step);
    UNROLL
    for (int i = 0; i < N; i++)
        saving += 2 * step[i] * sums[CN_SUM_PULLS + i];
    if (particle->role == CN_PROBING)
        particle->misfit =
            fmaxf(particle->misfit - (saving - sums[CN_SUM_SAVING]) / particle->energy, 0.0f);
    /* Light that explains far more than itself is only a part of what is there. */
    particle->saving = fminf(saving, 3 * particle->energy);

    GLOBAL const float *shape = shapes + (size_t)index * SHAPE_ROWS * limits.sample_stride;
    const float2 forward = light_at(particle, shape, 0, 0, limits);
    const float rim = 0.765f * TWO_PI / 2 * particle->radius / limits.max_patch;
    const float opaque = TWO_PI / 2 * particle->radius * particle->radius * (1 - rim * rim / 8);
    particle->forward[0] = forward.x / opaque;
    particle->forward[1] = forward.y / opaque;

    const float gain = particle->role == CN_PROBING ? 1.0f
                       : particle->lens_gain > 0    ? particle->lens_gain
                                                    : adapt_gain(particle, triangle, step, limits);
    UNROLL
    for (int i = 0; i < N; i++)
        step[i] *= gain;
    move(particle, step, limits);

    /* A sharp edge gives many local optima, so a candidate's band widens a little at each step. */
    if (particle->role == CN_PROBING && particle->band >= CN_FULL_BAND * particle->full_band)
        particle->role = CN_PROBED;
    particle->band = fminf(particle->band * 2, 10.0f);
}
