#include "linking/predictor.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "linking/statistics.h"

#include <math.h>
#include <string.h>

enum {
    ENOUGH_SAMPLES = 10,
    HORIZON = 8192, /* links that the sample reaches back over, roughly */
    REFITS = 3
};

/* The weights before any evidence, which count for as much as this many links. */
static const double expected_weights[CN_TRACK_AGES][CN_CUES] = {
    {0, 0, 1}, {0.7, 0, 0.3}, {0.5, 0.5, 0}};
#define EXPECTATION_STRENGTH 8.0

/* 70% of normal errors are smaller than 1.04 standard deviations. */
#define SCATTER_QUANTILE 0.7
/* Shares of the spacing: the scatter with little evidence, and the least there can be. */
#define CAUTIOUS_SCATTER 0.08
#define LEAST_SCATTER 1e-4

void cn_predictor_start(cn_predictor *predictor, double spacing)
{
    memset(predictor, 0, sizeof *predictor);
    predictor->spacing = spacing;
    for (int age = 0; age < CN_TRACK_AGES; age++)
        for (int direction = CN_ACROSS; direction <= CN_ALONG; direction++) {
            predictor->laws[age].scatter[direction] = CAUTIOUS_SCATTER * spacing;
            memcpy(predictor->laws[age].weights[direction], expected_weights[age],
                   sizeof expected_weights[age]);
        }
}

static double predict_axis(const cn_step_law *law, const cn_history *history, int axis)
{
    const double *weights = law->weights[axis == 2 ? CN_ALONG : CN_ACROSS];
    return weights[0] * history->last[axis] + weights[1] * history->recent[axis] +
           weights[2] * history->slow[axis];
}

void cn_predictor_predict(const cn_predictor *predictor, const cn_history *history, double step[3])
{
    for (int axis = 0; axis < 3; axis++)
        step[axis] = predict_axis(&predictor->laws[history->age], history, axis);
}

void cn_predictor_observe(cn_predictor *predictor, const cn_history *history, const double step[3])
{
    cn_step_law *law = &predictor->laws[history->age];
    const uint64_t number = law->seen++;
    const uint64_t slot = number < CN_LAW_SAMPLES
                              ? number
                              : cn_random_bits(0, number) % CN_MIN(law->seen, (uint64_t)HORIZON);
    if (slot >= CN_LAW_SAMPLES)
        return;
    law->samples[slot].before = *history;
    for (int axis = 0; axis < 3; axis++)
        law->samples[slot].step[axis] = (float)step[axis];
}

typedef struct lesson {
    cn_step_law *law;
    int direction, first_axis, axes, samples;
} lesson;

static double error_of(const lesson *from, int sample, int axis)
{
    return from->law->samples[sample].step[axis] -
           predict_axis(from->law, &from->law->samples[sample].before, axis);
}

static double measure_scatter(const lesson *from)
{
    double errors[2 * CN_LAW_SAMPLES];
    int count = 0;
    for (int sample = 0; sample < from->samples; sample++)
        for (int axis = from->first_axis; axis < from->first_axis + from->axes; axis++)
            errors[count++] = fabs(error_of(from, sample, axis));
    return cn_quantile(errors, count, SCATTER_QUANTILE);
}

/* Least squares in which wrong links count for little. */
static void fit_weights(const lesson *from, double scatter, const double *expected)
{
    cn_regression fit = {.terms = CN_CUES, .values = 1};
    const double variance = scatter * scatter;
    for (int sample = 0; sample < from->samples; sample++)
        for (int axis = from->first_axis; axis < from->first_axis + from->axes; axis++) {
            const cn_history *before = &from->law->samples[sample].before;
            const double cues[] = {before->last[axis], before->recent[axis], before->slow[axis]};
            const double step = from->law->samples[sample].step[axis];
            const double error = error_of(from, sample, axis);
            cn_regression_add(&fit, cues, &step, 1 / (variance + error * error / 4));
        }
    for (int cue = 0; cue < CN_CUES; cue++) {
        fit.matrix[cue][cue] += EXPECTATION_STRENGTH;
        fit.sums[0][cue] += EXPECTATION_STRENGTH * expected[cue];
    }
    cn_regression_solve(&fit);
    memcpy(from->law->weights[from->direction], fit.sums[0], CN_CUES * sizeof(double));
}

static void learn_law(cn_step_law *law, const double *expected, double spacing)
{
    const int samples = (int)CN_MIN(law->seen, (uint64_t)CN_LAW_SAMPLES);
    const bool enough = samples >= ENOUGH_SAMPLES;
    const double least = spacing * (enough ? LEAST_SCATTER : CAUTIOUS_SCATTER);
    const lesson lessons[] = {{law, CN_ACROSS, 0, 2, samples}, {law, CN_ALONG, 2, 1, samples}};
    for (int direction = CN_ACROSS; direction <= CN_ALONG; direction++) {
        const lesson *from = &lessons[direction];
        for (int round = 0; enough && round < REFITS; round++)
            fit_weights(from, fmax(measure_scatter(from), least), expected);
        /* A fit to few links looks better than it will do. */
        law->scatter[direction] = fmax(measure_scatter(from) * (1 + 6.0 / samples), least);
    }
    law->seen_when_fitted = law->seen;
}

void cn_predictor_learn(cn_predictor *predictor)
{
    for (int age = 0; age < CN_TRACK_AGES; age++) {
        cn_step_law *law = &predictor->laws[age];
        if (law->seen - law->seen_when_fitted > CN_MIN(law->seen / 8, (uint64_t)HORIZON))
            learn_law(law, expected_weights[age], predictor->spacing);
    }
}

bool cn_predictor_is_known(const cn_predictor *predictor)
{
    return predictor->laws[CN_NEW_TRACK].seen_when_fitted >= ENOUGH_SAMPLES;
}

const double *cn_predictor_scatter(const cn_predictor *predictor, int age)
{
    while (age > CN_NEW_TRACK && predictor->laws[age].seen_when_fitted < ENOUGH_SAMPLES)
        age--;
    return predictor->laws[age].scatter;
}

void cn_history_add(cn_history *history, const double step[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const float taken = (float)step[axis];
        if (history->age == CN_YOUNG_TRACK)
            history->recent[axis] = history->last[axis];
        if (history->age != CN_NEW_TRACK)
            history->recent[axis] += 0.5f * (taken - history->recent[axis]);
        history->slow[axis] += 0.25f * (taken - history->slow[axis]);
        history->last[axis] = taken;
    }
    history->age = CN_MIN(history->age + 1, CN_OLD_TRACK);
}
