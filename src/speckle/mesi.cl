/* The model of static_model.clh, plus noise, fitted to each pixel's K^2 at several exposures.
 * Either beta or noise is held: with both free, rates far apart fit to within 0.1%.
 * Residuals are relative, as the error of K^2 is: to `scales`, which has a plane for each exposure.
 */
#include "speckle/mesi_fit.h"
#include "speckle/moments_plan.h"
#include "speckle/static_model.clh"
#include "speckle/stretch.clh"

/* Gives the residual at one exposure. The first slope is by the logarithm of the rate. */
FUNCTION float linearise(const float *trial, float exposure, float square, float scale,
                         float *slopes)
{
    const float x = exposure * trial[CN_RATE], fall = decay(x);
    const float2 own = blur(2 * x, fall * fall), cross = blur(x, fall);
    const float weight = fast_dividef(1.0f, scale), rho = trial[CN_RHO], rest = 1 - rho;
    const float shape = rho * (rho * own.x + 2 * rest * cross.x) + rest * rest;
    slopes[CN_RATE] = weight * trial[CN_BETA] * rho * (rho * own.y + 2 * rest * cross.y);
    slopes[CN_RHO] = weight * trial[CN_BETA] * 2 * (rho * own.x + (rest - rho) * cross.x - rest);
    slopes[CN_BETA] = weight * shape;
    slopes[CN_NOISE] = weight;
    return weight * (square - (trial[CN_BETA] * shape + trial[CN_NOISE]));
}

/* The normal equations of each pixel at its trial values; of the matrix, the lower triangle. */
typedef struct equations {
    float matrix[CN_UNKNOWNS][CN_UNKNOWNS][STRETCH], gradient[CN_UNKNOWNS][STRETCH], cost[STRETCH];
} equations;

FUNCTION void clear_equations(equations *sums, int lanes)
{
    LANES_BETWEEN (0, lanes) {
        sums->cost[lane] = 0;
        UNROLL
        for (int i = 0; i < CN_UNKNOWNS; i++) {
            sums->gradient[i][lane] = 0;
            UNROLL
            for (int j = 0; j <= i; j++)
                sums->matrix[i][j][lane] = 0;
        }
    }
}

/* For the unknowns from `first` on. */
FUNCTION void add_exposure(equations *sums, int lane, int first, const float *trial, float exposure,
                           float square, float scale)
{
    float slopes[CN_UNKNOWNS];
    const float residual = linearise(trial, exposure, square, scale, slopes);
    sums->cost[lane] += residual * residual;
    UNROLL
    for (int i = first; i < CN_UNKNOWNS; i++) {
        sums->gradient[i][lane] += slopes[i] * residual;
        UNROLL
        for (int j = first; j <= i; j++)
            sums->matrix[i][j][lane] += slopes[i] * slopes[j];
    }
}

/* The equations are those at beta = 0 and no noise. The damping's plane holds the search's cost. */
FUNCTION void keep_candidate(cn_mesi_fit fit, const equations *sums, int lane, float rate,
                             float rho, GLOBAL float *own, size_t plane)
{
    const float by_beta = sums->gradient[CN_BETA][lane], by_noise = sums->gradient[CN_NOISE][lane];
    const float betas = sums->matrix[CN_BETA][CN_BETA][lane];
    const float mixed = sums->matrix[CN_NOISE][CN_BETA][lane];
    const float noises = sums->matrix[CN_NOISE][CN_NOISE][lane];
    const float beta = clamped(by_beta / betas, fit.least_beta, fit.greatest_beta);
    const float noise = clamped((by_noise - beta * mixed) / noises, 0.0f, fit.greatest_noise);
    const float cost = sums->cost[lane] + beta * (beta * betas - 2 * by_beta) +
                       noise * (noise * noises + 2 * (beta * mixed - by_noise));
    const float best = own[CN_DAMPING * plane], candidate[CN_UNKNOWNS] = {rate, rho, beta, noise};
    UNROLL
    for (int i = 0; i < CN_UNKNOWNS; i++)
        own[(CN_UNKNOWNS + i) * plane] =
            chosen(cost < best, candidate[i], own[(CN_UNKNOWNS + i) * plane]);
    own[CN_DAMPING * plane] = chosen(cost < best, cost, best);
}

/* Tries one rate and rho, which leave the model linear in the rest, and keeps the best. */
ITEM_KERNEL void mesi_search(item_id item, cn_mesi_fit fit, GLOBAL const float *squares,
                             GLOBAL const float *scales, GLOBAL const float *exposures, float rate,
                             float rho, GLOBAL float *state)
{
    const int x = item.x * STRETCH, lanes = lanes_from(x, fit.width);
    const size_t plane = (size_t)fit.width * fit.height, pixel = (size_t)item.y * fit.width + x;
    const float trial[CN_UNKNOWNS] = {rate, rho, 0, 0};
    equations sums;
    clear_equations(&sums, lanes);
    for (int n = 0; n < fit.exposures; n++)
        LANES_BETWEEN (0, lanes) {
            add_exposure(&sums, lane, CN_BETA, trial, exposures[n],
                         squares[n * plane + pixel + lane], scales[n * plane + pixel + lane]);
        }
    LANES_BETWEEN (0, lanes) {
        keep_candidate(fit, &sums, lane, rate, rho, state + pixel + lane, plane);
    }
}

/* Solves matrix * step = gradient in place. Only the lower triangle is read. */
FUNCTION void solve(float matrix[CN_UNKNOWNS][CN_UNKNOWNS], float *gradient)
{
    UNROLL
    for (int k = 0; k < CN_UNKNOWNS; k++) {
        matrix[k][k] = fast_dividef(1.0f, matrix[k][k]);
        UNROLL
        for (int i = k + 1; i < CN_UNKNOWNS; i++) {
            const float factor = matrix[i][k] * matrix[k][k];
            gradient[i] -= factor * gradient[k];
            UNROLL
            for (int j = k + 1; j <= i; j++)
                matrix[i][j] -= factor * matrix[j][k];
        }
    }
    UNROLL
    for (int k = CN_UNKNOWNS - 1; k >= 0; k--) {
        UNROLL
        for (int i = k + 1; i < CN_UNKNOWNS; i++)
            gradient[k] -= matrix[i][k] * gradient[i];
        gradient[k] *= matrix[k][k];
    }
}

FUNCTION void read_trial(GLOBAL const float *own, size_t plane, float *trial)
{
    UNROLL
    for (int i = 0; i < CN_UNKNOWNS; i++)
        trial[i] = own[(CN_UNKNOWNS + i) * plane];
}

/* After a step that made things worse, the next one starts from the best values again. */
FUNCTION void take_step(cn_mesi_fit fit, const equations *sums, int lane, GLOBAL float *own,
                        size_t plane)
{
    const float cost = sums->cost[lane], best = own[CN_COST * plane];
    const float change = chosen(cost < best, 0.2f, chosen(cost == best, 1.0f, 10.0f));
    const float damping =
        chosen(best >= CN_UNFITTED, 1e-3f, clamped(own[CN_DAMPING * plane] * change, 1e-6f, 1e6f));
    const float least[] = {fit.least_rate, fit.least_rho, fit.least_beta, 0};
    const float greatest[] = {fit.greatest_rate, 1, fit.greatest_beta, fit.greatest_noise};
    float trial[CN_UNKNOWNS], matrix[CN_UNKNOWNS][CN_UNKNOWNS], step[CN_UNKNOWNS];
    read_trial(own, plane, trial);
    UNROLL
    for (int i = 0; i < CN_UNKNOWNS; i++) {
        step[i] = sums->gradient[i][lane];
        UNROLL
        for (int j = 0; j <= i; j++)
            matrix[i][j] = sums->matrix[i][j][lane];
        /* A value that presses against its bound is held there. */
        const float room = chosen(step[i] > 0, greatest[i] - trial[i], trial[i] - least[i]);
        matrix[i][i] = chosen(room > 0, matrix[i][i] * (1 + damping) + 1e-20f, CN_UNFITTED);
    }
    solve(matrix, step);
    const float growth = clamped(step[CN_RATE], -1.0f, 1.0f);
    step[CN_RATE] = trial[CN_RATE] * fast_dividef(2 * growth, 2 - growth);
    UNROLL
    for (int i = 0; i < CN_UNKNOWNS; i++) {
        const float kept = own[i * plane];
        const float next = clamped(trial[i] + step[i], least[i], greatest[i]);
        own[i * plane] = chosen(cost <= best, trial[i], kept);
        own[(CN_UNKNOWNS + i) * plane] = chosen(cost <= best, next, kept);
    }
    own[CN_COST * plane] = chosen(cost < best, cost, best);
    own[CN_DAMPING * plane] = damping;
}

/* One step of Levenberg and Marquardt's method. */
ITEM_KERNEL void mesi_step(item_id item, cn_mesi_fit fit, GLOBAL const float *squares,
                           GLOBAL const float *scales, GLOBAL const float *exposures,
                           GLOBAL float *state)
{
    const int x = item.x * STRETCH, lanes = lanes_from(x, fit.width);
    const size_t plane = (size_t)fit.width * fit.height, pixel = (size_t)item.y * fit.width + x;
    equations sums;
    clear_equations(&sums, lanes);
    for (int n = 0; n < fit.exposures; n++)
        LANES_BETWEEN (0, lanes) {
            float trial[CN_UNKNOWNS];
            read_trial(state + pixel + lane, plane, trial);
            add_exposure(&sums, lane, 0, trial, exposures[n], squares[n * plane + pixel + lane],
                         scales[n * plane + pixel + lane]);
        }
    LANES_BETWEEN (0, lanes) {
        take_step(fit, &sums, lane, state + pixel + lane, plane);
    }
}

/* The error of K^2 grows with the camera's noise that was taken out of it, the floor. */
ITEM_KERNEL void mesi_scale(item_id item, cn_mesi_fit fit, float gain, float dark_variance,
                            GLOBAL const float *moments, int exposure, GLOBAL const float *squares,
                            GLOBAL float *floors, GLOBAL float *scales)
{
    const size_t plane = (size_t)fit.width * fit.height,
                 pixel = (size_t)item.y * fit.width + item.x;
    const float square = moments[CN_SQUARE_PLANE * plane + pixel];
    const float noise = (gain * sqrtf(fabsf(square)) + dark_variance) / square;
    floors[exposure * plane + pixel] = noise;
    scales[exposure * plane + pixel] = squares[exposure * plane + pixel] + noise;
}

/* Relative to the measured values, a low one would count for more than a high one, and raise the
 * rate. So the scales become the model's values; item.z is the exposure. */
ITEM_KERNEL void mesi_rescale(item_id item, cn_mesi_fit fit, GLOBAL const float *exposures,
                              GLOBAL const float *state, GLOBAL const float *floors,
                              GLOBAL float *scales)
{
    const size_t plane = (size_t)fit.width * fit.height,
                 pixel = (size_t)item.y * fit.width + item.x;
    float best[CN_UNKNOWNS], slopes[CN_UNKNOWNS];
    UNROLL
    for (int i = 0; i < CN_UNKNOWNS; i++)
        best[i] = state[i * plane + pixel];
    const float model = -linearise(best, exposures[item.z], 0, 1, slopes);
    scales[item.z * plane + pixel] = chosen(state[CN_COST * plane + pixel] < CN_UNFITTED,
                                            model + floors[item.z * plane + pixel], NO_RESULT);
}

/* The next step then starts from the best values, and forgets their cost. */
ITEM_KERNEL void mesi_restart(item_id item, cn_mesi_fit fit, GLOBAL float *state)
{
    const size_t plane = (size_t)fit.width * fit.height,
                 pixel = (size_t)item.y * fit.width + item.x;
    UNROLL
    for (int i = 0; i < CN_UNKNOWNS; i++)
        state[(CN_UNKNOWNS + i) * plane + pixel] = state[i * plane + pixel];
    state[CN_COST * plane + pixel] = CN_UNFITTED;
}

/* Gives 1 where the rival costs less than `allowance` times as much, summed over a grid of pixels
 * `spacing` apart that has `reach` of them to each side. A pixel whose own fit is far better keeps
 * it. */
ITEM_KERNEL void mesi_compare(item_id item, cn_mesi_fit fit, int reach, int spacing,
                              float allowance, GLOBAL const float *rival, GLOBAL const float *state,
                              GLOBAL float *choices)
{
    const size_t costs = (size_t)CN_COST * fit.width * fit.height;
    float lead = 0;
    for (int row = -reach; row <= reach; row++)
        for (int column = -reach; column <= reach; column++) {
            const int x = min(max(item.x + column * spacing, 0), fit.width - 1);
            const int y = min(max(item.y + row * spacing, 0), fit.height - 1);
            const float kept = state[costs + (size_t)y * fit.width + x];
            const float offered = rival[costs + (size_t)y * fit.width + x];
            lead += chosen(fminf(kept, offered) < CN_UNFITTED, allowance * kept - offered, 0);
        }
    const size_t pixel = (size_t)item.y * fit.width + item.x;
    const bool is_tenable = rival[costs + pixel] < 100 * state[costs + pixel];
    choices[pixel] = chosen((lead > 0) & is_tenable, 1, 0);
}

ITEM_KERNEL void mesi_keep_chosen(item_id item, cn_mesi_fit fit, GLOBAL const float *choices,
                                  GLOBAL const float *rival, GLOBAL float *state)
{
    const size_t plane = (size_t)fit.width * fit.height,
                 pixel = (size_t)item.y * fit.width + item.x;
    const bool is_better = choices[pixel] > 0;
    UNROLL
    for (int i = 0; i <= CN_COST; i++) {
        const float offered = rival[i * plane + pixel], kept = state[i * plane + pixel];
        state[i * plane + pixel] = is_better ? offered : kept;
    }
}

/* The cost's plane gives the root mean square of the residuals. */
ITEM_KERNEL void mesi_result(item_id item, cn_mesi_fit fit, GLOBAL const float *state, int wanted,
                             GLOBAL float *map)
{
    const size_t plane = (size_t)fit.width * fit.height,
                 pixel = (size_t)item.y * fit.width + item.x;
    const float cost = state[CN_COST * plane + pixel], value = state[wanted * plane + pixel];
    const float result = wanted == CN_COST ? sqrtf(cost / (float)fit.exposures) : value;
    map[pixel] = cost < CN_UNFITTED ? result : NO_RESULT;
}
