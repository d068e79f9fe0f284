#include "track/strength.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "linking/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SAMPLES = 3000,
    LONGEST_PIECE = 100,
    LONGEST_GAP = 50, /* ticks */
    MOST_PIECES = (MOST_SAMPLES + LONGEST_PIECE) / 3,
    ERROR_SAMPLES = 1024,
    RUNGS = 21, /* factors that a class may have */
    MOST_TRIES = 120,
    MIXING_ROUNDS = 8
};

/* Bounds of the search, in powers of ten. */
#define LEAST_ROUGHNESS (-16.0)
#define MOST_STIFFNESS 0.4
#define MOST_AGE 8.0
#define MOST_VARIANCE 1e6
#define RUNG_FACTOR 4.0
/* What -2 log L must gain to justify a term or a lower order, and a further class. */
#define TERM_GAIN 6.0
#define CLASS_GAIN 16.0
/* Between the steps of a random walk, where the exposure lasts the whole interval. */
#define BLUR_CORRELATION 0.25
/* Stated errors count for as much as this many residuals. */
#define STATED_WEIGHT 4.0
/* Of the usual step. Less noise is lost in rounding. */
#define LEAST_NOISE 1e-6

/* A model's errors include the quick motion that it expects to lie hidden in the noise. Real paths
 * have less of that than the order which fits them, and most of all where that is the highest. So
 * errors come from this share of the roughness, which covers both about as well. A model that fades
 * has measured how much quick motion there is, and keeps more. */
#define FADING_SHARE 0.8
static const double unseen_shares[CN_MOST_ORDER + 1] = {[2] = 1, [3] = 0.65, [4] = 0.5};

/* A stretch of a track. */
typedef struct piece {
    int first, count;
    double factor;
    double likelihoods[RUNGS]; /* over the greatest of them */
} piece;

typedef struct study {
    cn_strength *result;
    cn_sample samples[MOST_SAMPLES + LONGEST_PIECE];
    piece pieces[MOST_PIECES + 1];
    int piece_count;
    int axes;
    double least_noise;
} study;

/* At order 3, the stiffness stands for the square of the rate of fading. */
enum { ROUGHNESS, AGE, DIFFUSION, STIFFNESS, POWERS };

/* A model, in powers of ten. */
typedef struct guess {
    int order;
    double powers[POWERS]; /* minus infinity for a term that is left out */
    double cost, noise;    /* the first is -2 log L */
} guess;

void cn_samples_of(const cn_strength *strength, const cn_tracks *tracks, int32_t first, int count,
                   cn_sample *samples)
{
    const bool is_across = strength->direction == CN_ACROSS;
    for (int i = 0; i < count; i++) {
        const int32_t index = tracks->members[first + i];
        const cn_detection *found = &tracks->detections->items[index];
        const double ratio = strength->usual_error / found->error[strength->direction];
        samples[i] = (cn_sample){cn_ticks_of(tracks->detections, index),
                                 {found->at[is_across ? 0 : 2], is_across ? found->at[1] : 0},
                                 isnan(ratio) ? 1 : CN_CLAMP(ratio * ratio, 1e-6, 1e3)};
    }
}

int cn_stretch_length(const cn_sample *samples, int count)
{
    int length = 1;
    while (length < count && samples[length].ticks - samples[length - 1].ticks <= LONGEST_GAP)
        length++;
    return length;
}

static double usual_error(const cn_tracks *tracks, int direction)
{
    double errors[ERROR_SAMPLES];
    const int32_t members = tracks->firsts[tracks->count];
    int count = 0;
    for (int32_t i = 0; i < members; i += 1 + members / ERROR_SAMPLES) {
        errors[count] = tracks->detections->items[tracks->members[i]].error[direction];
        count += !isnan(errors[count]);
    }
    return count ? cn_quantile(errors, count, 0.5) : NAN;
}

/* Gives the sum of their squared steps. */
static double add_pieces(study *self, int first, int count)
{
    double squares = 0;
    for (int end = first + count, length = 0; first < end; first += length) {
        const cn_sample *samples = self->samples + first;
        length = cn_stretch_length(samples, end - first);
        for (int i = 1; i < length; i++)
            squares += pow(samples[i].at[0] - samples[i - 1].at[0], 2) +
                       pow(samples[i].at[1] - samples[i - 1].at[1], 2);
        if (length > 2)
            self->pieces[self->piece_count++] = (piece){first, length, .factor = 1};
    }
    return squares;
}

/* Each stretch has the same chance, wherever it is in the recording. */
static void choose_pieces(study *self, const cn_tracks *tracks)
{
    double wanted = 0, squares = 0;
    for (int32_t track = 0; track < tracks->count; track++)
        wanted += cn_track_length(tracks, track) > 2 ? cn_track_length(tracks, track) : 0;
    int used = 0;
    for (int32_t track = 0; track < tracks->count; track++)
        for (int32_t first = tracks->firsts[track]; first < tracks->firsts[track + 1];
             first += LONGEST_PIECE) {
            const int count = CN_MIN(tracks->firsts[track + 1] - first, LONGEST_PIECE);
            if (count <= 2 || used >= MOST_SAMPLES ||
                cn_random_share(0, (uint64_t)first) * wanted > MOST_SAMPLES)
                continue;
            cn_sample *samples = self->samples + used;
            cn_samples_of(self->result, tracks, first, count, samples);
            squares += add_pieces(self, used, count);
            used += count;
        }
    self->least_noise = LEAST_NOISE * LEAST_NOISE * squares / CN_MAX(used, 1) + 1e-100;
}

static cn_path_model scaled(cn_path_model model, double factor)
{
    model.roughness = fmin(model.roughness * factor, MOST_VARIANCE);
    model.diffusion = fmin(model.diffusion * factor, MOST_VARIANCE);
    for (int i = 2; i < model.order; i++)
        model.spreads[i] *= factor;
    return model;
}

/* The derivatives start as spread as if their random walk had gone on for a while already. */
static cn_path_model model_of(guess tried)
{
    const double roughness = pow(10, tried.powers[ROUGHNESS]), age = pow(10, tried.powers[AGE]);
    cn_path_model model = {tried.order, roughness, pow(10, tried.powers[DIFFUSION])};
    if (tried.order == CN_MOST_ORDER)
        model.stiffness = pow(10, tried.powers[STIFFNESS]);
    else
        model.fading = pow(10, tried.powers[STIFFNESS] / 2);
    model.spreads[tried.order - 2] = roughness * age * age * age / 3;
    model.spreads[tried.order - 1] = roughness * age;
    return model;
}

static cn_misfit_sums misfit_of(const study *self, const piece *part, cn_path_model model)
{
    return cn_spline_misfit(&model, self->samples + part->first, part->count);
}

/* Takes it, with the noise that suits it, if it is better. */
static bool improve(const study *self, guess *best, const double powers[POWERS])
{
    const double most = log10(MOST_VARIANCE);
    guess tried = {best->order,
                   {CN_CLAMP(powers[ROUGHNESS], LEAST_ROUGHNESS, most),
                    CN_CLAMP(powers[AGE], 0, MOST_AGE), CN_MIN(powers[DIFFUSION], most),
                    CN_MIN(powers[STIFFNESS], MOST_STIFFNESS)}};
    const cn_path_model model = model_of(tried);
    const double stated = self->result->usual_error;
    double residuals = isnan(stated) ? 0 : STATED_WEIGHT;
    double squares = isnan(stated) ? 0 : STATED_WEIGHT * stated * stated;
    for (const piece *part = self->pieces; part < self->pieces + self->piece_count; part++) {
        const cn_misfit_sums sums = misfit_of(self, part, scaled(model, part->factor));
        tried.cost += self->axes * sums.log_volume;
        squares += sums.squares;
        residuals += self->axes * (part->count - 2);
    }
    tried.noise = fmax(squares / residuals, self->least_noise);
    tried.cost += residuals * log(tried.noise) +
                  TERM_GAIN * ((model.diffusion > 0) + (model.stiffness > 0) + (model.fading > 0) +
                               CN_MOST_ORDER - tried.order);
    const bool is_better = tried.cost < best->cost - 0.05;
    *best = is_better ? tried : *best;
    return is_better;
}

/* A compass search. Its diagonal moves follow the valleys: they keep the spread at the start, or
 * trade the noise against both variances. */
static guess refine(const study *self, guess best)
{
    const double moves[][POWERS] = {{1},       {0, 0.5},  {1, best.order > 3 ? -1.0 / 3 : -1},
                                    {0, 0, 1}, {1, 0, 1}, {0, 0, 0, 0.5}};
    const int count = 2 * (int)CN_COUNT(moves);
    double step = 1;
    for (int tries = 0, move = 0, failures = 0; tries < MOST_TRIES && step > 0.1; tries++) {
        const double *way = moves[move / 2];
        double powers[POWERS];
        bool is_idle = best.order == 2 && way[AGE] != 0;
        for (int i = 0; i < POWERS; i++) {
            powers[i] = best.powers[i] + (move % 2 ? -step : step) * way[i];
            is_idle |= way[i] != 0 && isinf(powers[i]);
        }
        if (!is_idle && improve(self, &best, powers)) {
            failures = 0;
            continue;
        }
        move = (move + 1) % count;
        step /= ++failures % count == 0 ? 2 : 1;
    }
    return best;
}

/* A quick oscillation can fit a random walk best, which would then give it no velocity. But the
 * steps of a true walk do not persist. */
static bool steps_persist(const study *self, guess tried)
{
    double products = 0, squares = 0, count = 0;
    for (const piece *part = self->pieces; part < self->pieces + self->piece_count; part++) {
        cn_information scratch[LONGEST_PIECE];
        cn_path_point points[LONGEST_PIECE];
        const cn_path_model model = scaled(model_of(tried), part->factor);
        const cn_sample *samples = self->samples + part->first;
        cn_spline_smooth(&model, samples, part->count, scratch, points);
        for (int axis = 0; axis < self->axes; axis++) {
            double last = 0;
            for (int i = 1; i < part->count; i++, count++) {
                const double velocity = points[i].values[axis][1] + points[i - 1].values[axis][1];
                const double step = samples[i].at[axis] - samples[i - 1].at[axis] -
                                    velocity / 2 * (samples[i].ticks - samples[i - 1].ticks);
                products += step * last;
                squares += step * step;
                last = step;
            }
        }
    }
    return products > squares * (BLUR_CORRELATION + 2 / sqrt(count));
}

static guess add_diffusion(const study *self, guess plain)
{
    guess best = {plain.order, .cost = INFINITY};
    const double *old = plain.powers;
    for (int power = -1; power <= 3; power += 2)
        for (int less = 0; less <= 4; less += 4)
            improve(self, &best, (double[]){old[ROUGHNESS] - less, old[AGE], power, -INFINITY});
    improve(self, &best, (double[]){LEAST_ROUGHNESS, 1, best.powers[DIFFUSION], -INFINITY});
    if (best.cost > plain.cost + TERM_GAIN)
        return plain;
    best = refine(self, best);
    return steps_persist(self, best) ? plain : best;
}

static guess add_stiffness(const study *self, guess plain)
{
    guess best = {plain.order, .cost = INFINITY};
    /* The smoother follows motion up to about the frequency whose eighth power is the roughness. */
    const double highest = fmin(plain.powers[ROUGHNESS] / 4, MOST_STIFFNESS);
    for (int lower = 0; lower < 4; lower++) {
        const double stiffness = highest - 0.5 * lower;
        improve(self, &best,
                (double[]){plain.powers[ROUGHNESS] - 0.5, plain.powers[AGE], -INFINITY, stiffness});
    }
    /* A quick oscillation, which the plain model has taken for noise. */
    for (int lower = 0; lower < 4; lower++)
        improve(self, &best, (double[]){0, 0.5, -INFINITY, 0.2 - 0.3 * lower});
    return refine(self, best);
}

static guess add_fading(const study *self, guess plain)
{
    guess best = {plain.order, .cost = INFINITY};
    for (int slower = 0; slower < 4; slower++)
        for (int rougher = 0; rougher < 2; rougher++)
            improve(
                self, &best,
                (double[]){plain.powers[ROUGHNESS] + rougher, slower / 2.0, -INFINITY, -slower});
    return best.cost > plain.cost + TERM_GAIN ? plain : refine(self, best);
}

static guess better_of(guess first, guess second)
{
    return second.cost < first.cost ? second : first;
}

static guess fit_order(const study *self, int order)
{
    guess plain = {order, .cost = INFINITY};
    for (int power = (int)LEAST_ROUGHNESS; power <= 6; power += 2)
        improve(self, &plain, (double[]){power, 1, -INFINITY, -INFINITY});
    plain = refine(self, plain);
    const guess best = better_of(plain, add_diffusion(self, plain));
    if (order == CN_LEAST_ORDER)
        return best;
    return better_of(best,
                     order == CN_MOST_ORDER ? add_stiffness(self, plain) : add_fading(self, plain));
}

static void fit_model(study *self, int least_order)
{
    guess best = fit_order(self, CN_MOST_ORDER);
    for (int order = CN_MOST_ORDER - 1; order >= least_order; order--)
        best = better_of(best, fit_order(self, order));
    self->result->model = model_of(best);
    self->result->noise = best.noise;
}

static double factor_of(int rung)
{
    return pow(RUNG_FACTOR, rung - (RUNGS - 1) / 2.0);
}

/* Sets the classes' shares by expectation-maximisation, and gives -2 log L. */
static double mix(const study *self, const int *rungs, int count, double *shares)
{
    double cost = 0;
    for (int i = 0; i < count; i++)
        shares[i] = 1.0 / count;
    for (int round = 0; round < MIXING_ROUNDS; round++) {
        double counts[CN_MOST_CLASSES] = {0};
        for (const piece *part = self->pieces; part < self->pieces + self->piece_count; part++) {
            double sum = 0;
            for (int i = 0; i < count; i++)
                sum += shares[i] * part->likelihoods[rungs[i]];
            for (int i = 0; i < count; i++)
                counts[i] += shares[i] * part->likelihoods[rungs[i]] / sum;
            cost -= round == MIXING_ROUNDS - 1 ? 2 * log(sum) : 0;
        }
        for (int i = 0; i < count; i++)
            shares[i] = counts[i] / self->piece_count + 1e-9;
    }
    return cost;
}

static void weigh_rungs(study *self)
{
    for (piece *part = self->pieces; part < self->pieces + self->piece_count; part++) {
        double costs[RUNGS], least = INFINITY;
        for (int rung = 0; rung < RUNGS; rung++) {
            const cn_misfit_sums sums =
                misfit_of(self, part, scaled(self->result->model, factor_of(rung)));
            costs[rung] = self->axes * sums.log_volume + sums.squares / self->result->noise;
            least = fmin(least, costs[rung]);
        }
        for (int rung = 0; rung < RUNGS; rung++)
            part->likelihoods[rung] = exp(fmax((least - costs[rung]) / 2, -200));
    }
}

/* Adds one class at a time, and lets the earlier ones move to make room. */
static void find_classes(study *self)
{
    weigh_rungs(self);
    int rungs[CN_MOST_CLASSES] = {RUNGS / 2}, count = 1;
    double shares[CN_MOST_CLASSES], cost = mix(self, rungs, 1, shares);
    for (; count < CN_MOST_CLASSES; count++) {
        int more[CN_MOST_CLASSES] = {rungs[0], rungs[1], rungs[2], rungs[3]};
        double least = INFINITY;
        for (int moved = count; moved >= 0; moved--) {
            int best = more[moved];
            for (more[moved] = 0; more[moved] < RUNGS; more[moved]++) {
                const double tried = mix(self, more, count + 1, shares);
                best = tried < least ? more[moved] : best;
                least = fmin(least, tried);
            }
            more[moved] = best;
        }
        if (least > cost - CLASS_GAIN)
            break;
        cost = least;
        for (int i = 0; i <= count; i++)
            rungs[i] = more[i];
    }
    mix(self, rungs, count, shares);
    self->result->class_count = count;
    for (int i = 0; i < count; i++) {
        self->result->factors[i] = factor_of(rungs[i]);
        self->result->log_shares[i] = log(shares[i]);
    }
    for (piece *part = self->pieces; part < self->pieces + self->piece_count; part++) {
        int best = 0;
        for (int i = 1; i < count; i++)
            if (shares[i] * part->likelihoods[rungs[i]] >
                shares[best] * part->likelihoods[rungs[best]])
                best = i;
        part->factor = self->result->factors[best];
    }
}

bool cn_strength_of(const cn_tracks *tracks, int direction, int least_order, cn_strength *strength)
{
    const double stated = usual_error(tracks, direction);
    *strength = (cn_strength){direction,        stated,         stated * stated,
                              {CN_LEAST_ORDER}, .factors = {1}, .class_count = 1};
    study *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->result = strength;
    self->axes = direction == CN_ACROSS ? 2 : 1;
    choose_pieces(self, tracks);
    /* A model of all tracks alike is a poor one of any class, so it is fitted again. */
    for (int round = 0; round < 2 && self->piece_count > 0; round++)
        if (round == 0 || strength->class_count > 1) {
            fit_model(self, least_order);
            find_classes(self);
        }
    free(self);
    return true;
}

void cn_smooth_track(const cn_strength *strength, const cn_sample *samples, int count,
                     cn_information *scratch, cn_path_point *points)
{
    const int axes = strength->direction == CN_ACROSS ? 2 : 1;
    double factor = 1, least = INFINITY;
    for (int i = 0; i < strength->class_count; i++) {
        const cn_path_model tried = scaled(strength->model, strength->factors[i]);
        double cost = -2 * strength->log_shares[i];
        if (strength->class_count > 1 && count > 2) {
            const cn_misfit_sums sums = cn_spline_misfit(&tried, samples, count);
            cost += axes * sums.log_volume + sums.squares / strength->noise;
        }
        factor = cost < least ? strength->factors[i] : factor;
        least = fmin(least, cost);
    }
    /* Chance exceeds this sum of squares in fewer than one track of a thousand. */
    const double residuals = axes * (count - 2);
    const double tolerated = strength->noise * (1.1 * residuals + 4 * sqrt(2 * residuals) + 6);
    cn_path_model model = scaled(strength->model, factor);
    while (cn_spline_smooth(&model, samples, count, scratch, points) > tolerated &&
           model.roughness < MOST_VARIANCE)
        model = scaled(model, RUNG_FACTOR);
    model.roughness *= model.fading > 0 ? FADING_SHARE : unseen_shares[model.order];
    cn_spline_variances(&model, samples, count, scratch, points);
}
