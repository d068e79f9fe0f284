/* The normal equations of each particle at its site: see cn_equation_sum. */
#include "holo/fit/lanes.clh"
#include "holo/fit/solve/sites.clh"

typedef struct problem {
    GLOBAL const cn_particle *particle;
    GLOBAL const cn_material *material;
    GLOBAL const cn_radial_samples *samples;
    GLOBAL const float *shape, *view, *site;
    float4 centre;
} problem;

FUNCTION problem problem_of(int index, GLOBAL const cn_particle *particles,
                            GLOBAL const cn_material *materials,
                            GLOBAL const cn_radial_samples *samples, GLOBAL const float *shapes,
                            GLOBAL const float *views, GLOBAL const float *sites,
                            GLOBAL const float4 *centres, size_t stride)
{
    const int site = particles[index].site;
    const problem made = {particles + index,
                          materials + particles[index].material,
                          samples,
                          shapes + index * stride * SHAPE_ROWS,
                          views + site * stride * VIEW_ROWS,
                          sites + site * stride * SITE_ROWS,
                          centres[site]};
    return made;
}

/* How a parameter's change of the light varies with the direction. */
enum { ROUND, ACROSS, DOWN };

FUNCTION int form_of(int parameter)
{
    return parameter == CN_X || parameter == CN_OWN_PARAMETERS + CN_COMA_X   ? ACROSS
           : parameter == CN_Y || parameter == CN_OWN_PARAMETERS + CN_COMA_Y ? DOWN
                                                                             : ROUND;
}

/* Adds LANES samples from k on to the sums for the first `count` parameters. A shift from the
 * site's centre is taken to first order. */
FUNCTION void add_samples(problem p, int k, const int count, cn_fit_limits limits, lanes *sums)
{
    const size_t stride = limits.sample_stride;
    GLOBAL const cn_particle *particle = p.particle;
    GLOBAL const float *pupil = p.material->pupil_change;
    const lanes frequency = load_lanes(p.samples->frequency + k),
                axial = load_lanes(p.samples->axial + k);
    const lanes angular = TWO_PI * frequency, rho = frequency * (1 / limits.rim);
    const lanes square = rho * rho, cube = TWO_PI * square * rho;
    const lanes delay = COMA_DELAY(particle, frequency, limits);
    const lanes coma_x = delay * (particle->x - 0.5f * (float)limits.width),
                coma_y = delay * (particle->y - 0.5f * (float)limits.height);
    const waves factor = scaled(
        turned((particle->z - p.centre.z) * axial + particle->phase * (1 / TWO_PI) +
               pupil[CN_SPHERICAL] * square * square),
        particle->strength * exponential(square * (pupil[CN_MTF_2] + square * pupil[CN_MTF_4]) -
                                         0.25f * (coma_x * coma_x + coma_y * coma_y)));
    const waves light = times(load_waves(p.shape + SHAPE_VALUE * stride + k, stride), factor);

    waves changes[CN_ALL_PARAMETERS];
    changes[CN_X] = changes[CN_Y] = quadrature(light, -angular);
    changes[CN_Z] = quadrature(light, TWO_PI * axial);
    changes[CN_LOG_RADIUS] =
        times(load_waves(p.shape + SHAPE_BY_RADIUS * stride + k, stride), factor);
    changes[CN_INDEX] = times(load_waves(p.shape + SHAPE_BY_INDEX * stride + k, stride), factor);
    changes[CN_LOG_STRENGTH] = light;
    changes[CN_PHASE] = quadrature(light, splat(1.0f));
    changes[CN_OWN_PARAMETERS + CN_SPHERICAL] = quadrature(light, cube * rho);
    changes[CN_OWN_PARAMETERS + CN_MTF_2] = scaled(light, square);
    changes[CN_OWN_PARAMETERS + CN_MTF_4] = scaled(light, square * square);
    changes[CN_OWN_PARAMETERS + CN_COMA_X] = changes[CN_OWN_PARAMETERS + CN_COMA_Y] =
        quadrature(light, cube);

    const lanes weight = load_lanes(p.site + SITE_WEIGHT * stride + k);
    lanes seen[3][3];
    seen[ROUND][ROUND] = weight * load_lanes(p.view + VIEW_ALL * stride + k);
    seen[ROUND][ACROSS] = seen[ACROSS][ROUND] = weight * load_lanes(p.view + VIEW_X * stride + k);
    seen[ROUND][DOWN] = seen[DOWN][ROUND] = weight * load_lanes(p.view + VIEW_Y * stride + k);
    seen[ACROSS][ACROSS] = weight * load_lanes(p.view + VIEW_XX * stride + k);
    seen[ACROSS][DOWN] = seen[DOWN][ACROSS] = weight * load_lanes(p.view + VIEW_XY * stride + k);
    seen[DOWN][DOWN] = seen[ROUND][ROUND] - seen[ACROSS][ACROSS];

    const waves twin = load_waves(p.site + SITE_TWIN * stride + k, stride);
    const waves both = plus(light, times(twin, conjugate(light)));
    const lanes tilt_x = pupil[CN_COMA_X] * cube - coma_x - (particle->x - p.centre.x) * angular;
    const lanes tilt_y = pupil[CN_COMA_Y] * cube - coma_y - (particle->y - p.centre.y) * angular;
    waves left[3];
    lanes saving = -load_lanes(p.site + SITE_RIVALS * stride + k);
    UNROLL
    for (int form = ROUND; form <= DOWN; form++) {
        const waves data = load_waves(p.site + (SITE_ROUND + 2 * form) * stride + k, stride);
        left[form] =
            minus(data, times(both, make_waves(seen[form][ROUND], tilt_x * seen[form][ACROSS] +
                                                                      tilt_y * seen[form][DOWN])));
        saving +=
            overlap(form == ROUND ? light : quadrature(light, form == ACROSS ? tilt_x : tilt_y),
                    plus(data, left[form]));
    }
    sums[CN_SUM_SAVING] += saving;

    UNROLL
    for (int i = 0; i < count; i++) {
        sums[CN_SUM_PULLS + i] += overlap(changes[i], left[form_of(i)]);
        const waves mirrored = times(twin, conjugate(changes[i]));
        const waves change =
            form_of(i) == ROUND ? plus(changes[i], mirrored) : minus(changes[i], mirrored);
        UNROLL
        for (int j = 0; j < count; j++)
            if (j <= i)
                sums[CN_SUM_PULLS + count + CN_TRIANGLE(i, j)] +=
                    seen[form_of(i)][form_of(j)] * overlap(change, changes[j]);
    }

    const lanes unexplained =
        overlap(left[ROUND], left[ROUND]) / (seen[ROUND][ROUND] + FAINT_VIEW * weight + 1e-20f);
    const lanes expected = load_lanes(p.site + SITE_EXPECTED * stride + k);
    const lanes judged = chosen(frequency < main_lobes(particle), splat(1.0f), splat(0.0f));
    const lanes leverage = seen[ROUND][ROUND] * overlap(changes[CN_X], changes[CN_X]);
    const lanes noise = load_lanes(p.samples->noise + k);
    sums[CN_SUM_EXCESS] += judged * (unexplained - expected);
    sums[CN_SUM_EXPECTED] += judged * expected;
    sums[CN_SUM_WEIGHT] += leverage;
    sums[CN_SUM_FRAME_NOISE] += leverage * noise;
    sums[CN_SUM_PARTICLE_NOISE] += leverage * noise * unexplained / (expected + 1e-6f);
}

enum { MOST_SUMS = CN_EQUATION_SUMS(CN_ALL_PARAMETERS) };

FUNCTION void sum_samples(problem p, int first, int step, const int count, cn_fit_limits limits,
                          lanes *sums)
{
    UNROLL
    for (int i = 0; i < CN_EQUATION_SUMS(count); i++)
        sums[i] = splat(0.0f);
    const int end =
        p.particle->role <= CN_PROBING
            ? samples_below(p.particle->full_band + weighted_taper(p.particle, limits), limits)
            : 0;
    for (int k = first; k < end; k += step)
        add_samples(p, k, count, limits, sums);
}

FUNCTION void sum_alone(problem p, const int count, cn_fit_limits limits, GLOBAL float *equations)
{
    lanes sums[MOST_SUMS];
    sum_samples(p, 0, LANES, count, limits, sums);
    for (int i = 0; i < CN_EQUATION_SUMS(count); i++)
        equations[i] = sum_of_lanes(sums[i]);
}

/* For `count` parameters, which is CN_OWN_PARAMETERS or CN_ALL_PARAMETERS, and for the particles
 * whose number is a multiple of `every`. The CPU's version. */
ITEM_KERNEL void fit_equations(item_id item, GLOBAL const cn_particle *particles,
                               GLOBAL const cn_material *materials,
                               GLOBAL const cn_radial_samples *samples, GLOBAL const float *shapes,
                               GLOBAL const float *views, GLOBAL const float *sites,
                               GLOBAL const float4 *centres, GLOBAL float *equations,
                               cn_fit_limits limits, int first, int every, int count)
{
#ifdef ON_CPU
    const problem p = problem_of((first + item.x) * every, particles, materials, samples, shapes,
                                 views, sites, centres, limits.sample_stride);
    GLOBAL float *own = equations + (size_t)(first + item.x) * CN_EQUATION_SUMS(count);
    if (count == CN_OWN_PARAMETERS)
        sum_alone(p, CN_OWN_PARAMETERS, limits, own);
    else
        sum_alone(p, CN_ALL_PARAMETERS, limits, own);
#endif
}

#ifdef ON_GPU

enum { PITCH = CN_SUM_GROUP + 1 };

FUNCTION void sum_in_group(problem p, const int count, cn_fit_limits limits, LOCAL float *parts,
                           GLOBAL float *equations)
{
    float sums[MOST_SUMS];
    sum_samples(p, LOCAL_ID, CN_SUM_GROUP, count, limits, sums);
    UNROLL
    for (int i = 0; i < CN_EQUATION_SUMS(count); i++)
        parts[i * PITCH + LOCAL_ID] = sums[i];
    BARRIER();
    for (int i = LOCAL_ID; i < CN_EQUATION_SUMS(count); i += CN_SUM_GROUP) {
        float sum = 0;
        for (int lane = 0; lane < CN_SUM_GROUP; lane++)
            sum += parts[i * PITCH + lane];
        equations[i] = sum;
    }
}

/* The same with a group for each particle: a GPU has more lanes than a hologram has particles. */
GROUP_KERNEL(CN_SUM_GROUP)
void fit_own_equations(GLOBAL const cn_particle *particles, GLOBAL const cn_material *materials,
                       GLOBAL const cn_radial_samples *samples, GLOBAL const float *shapes,
                       GLOBAL const float *views, GLOBAL const float *sites,
                       GLOBAL const float4 *centres, GLOBAL float *equations, cn_fit_limits limits,
                       int first, int every)
{
    enum { SUMS = CN_EQUATION_SUMS(CN_OWN_PARAMETERS) };
    LOCAL_ARRAY(float, parts, SUMS *PITCH);
    sum_in_group(problem_of((first + GROUP_X) * every, particles, materials, samples, shapes, views,
                            sites, centres, limits.sample_stride),
                 CN_OWN_PARAMETERS, limits, parts, equations + (size_t)(first + GROUP_X) * SUMS);
}

GROUP_KERNEL(CN_SUM_GROUP)
void fit_all_equations(GLOBAL const cn_particle *particles, GLOBAL const cn_material *materials,
                       GLOBAL const cn_radial_samples *samples, GLOBAL const float *shapes,
                       GLOBAL const float *views, GLOBAL const float *sites,
                       GLOBAL const float4 *centres, GLOBAL float *equations, cn_fit_limits limits,
                       int first, int every)
{
    LOCAL_ARRAY(float, parts, MOST_SUMS *PITCH);
    sum_in_group(problem_of((first + GROUP_X) * every, particles, materials, samples, shapes, views,
                            sites, centres, limits.sample_stride),
                 CN_ALL_PARAMETERS, limits, parts,
                 equations + (size_t)(first + GROUP_X) * MOST_SUMS);
}

#endif
