#include "track/spline.h"

#include "core/arithmetic.h"

#include <math.h>

/* Each function is compiled for each order, so that its loops unroll. */
#define SPECIALISED static inline __attribute__((always_inline))

enum { MOST_KNOTS = 8 }; /* within a gap */

/* Positions count from the latest sample, so that sums stay small. */
typedef struct filter {
    cn_information known;
    double constant;
    double volume, log_volume; /* the first is a factor that has not gone into the second yet */
} filter;

/* Lets time pass without any random change. */
SPECIALISED void coast(int order, int axes, cn_information *known, double ticks)
{
    const double terms[CN_MOST_ORDER] = {1, -ticks, ticks * ticks / 2,
                                         -ticks * ticks * ticks * (1.0 / 6)};
    for (int i = order - 1; i > 0; i--)
        for (int k = 0; k < i; k++) {
            for (int j = 0; j < order; j++)
                known->matrix[i][j] += terms[i - k] * known->matrix[k][j];
            for (int axis = 0; axis < axes; axis++)
                known->vectors[axis][i] += terms[i - k] * known->vectors[axis][k];
        }
    for (int j = order - 1; j > 0; j--)
        for (int k = 0; k < j; k++)
            for (int i = j; i < order; i++)
                known->matrix[i][j] += terms[j - k] * known->matrix[i][k];
    for (int i = 0; i < order; i++)
        for (int j = 0; j < i; j++)
            known->matrix[j][i] = known->matrix[i][j];
}

/* One derivative makes a random jump. */
SPECIALISED void jolt(int order, int axes, filter *self, int which, double variance)
{
    cn_information *known = &self->known;
    const double growth = 1 + variance * CN_MAX(known->matrix[which][which], 0);
    const double share = variance / growth;
    double column[CN_MOST_ORDER];
    for (int i = 0; i < order; i++)
        column[i] = known->matrix[i][which];
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            known->matrix[i][j] -= share * (column[i] * column[j]);
    for (int axis = 0; axis < axes; axis++) {
        const double own = known->vectors[axis][which];
        self->constant -= share * own * own;
        for (int i = 0; i < order; i++)
            known->vectors[axis][i] -= share * own * column[i];
    }
    self->volume *= growth;
    if (self->volume > 1e100 || self->volume < 1e-100) {
        self->log_volume += log(self->volume);
        self->volume = 1;
    }
}

/* The acceleration pulls on its own derivative, in one kick. That is capped to keep it stable. */
SPECIALISED void pull(int axes, cn_information *known, double stiffness, double ticks)
{
    const double kick = stiffness * ticks * ticks < 3 ? stiffness * ticks : 3 / ticks;
    for (int i = 0; i < CN_MOST_ORDER; i++)
        known->matrix[2][i] += kick * known->matrix[3][i];
    for (int i = 0; i < CN_MOST_ORDER; i++)
        known->matrix[i][2] += kick * known->matrix[i][3];
    for (int axis = 0; axis < axes; axis++)
        known->vectors[axis][2] += kick * known->vectors[axis][3];
}

/* The acceleration shrinks by this factor. */
SPECIALISED void fade(int axes, filter *self, double factor)
{
    const double inverse = 1 / factor;
    for (int i = 0; i < 3; i++) {
        self->known.matrix[2][i] *= inverse;
        self->known.matrix[i][2] *= inverse;
    }
    for (int axis = 0; axis < axes; axis++)
        self->known.vectors[axis][2] *= inverse;
    self->volume *= factor * factor;
}

/* Either way in time. The jumps are spread evenly between the samples, so that both ways agree. A
 * velocity that walks needs several, or it would be known too well from the steps on each side. */
SPECIALISED void move(int order, int axes, const cn_path_model *model, filter *self,
                      const cn_sample *from, const cn_sample *to)
{
    const double whole = to->ticks - from->ticks;
    const bool fades = order == 3 && model->fading > 0;
    const int knots = (int)CN_CLAMP(fabs(whole) + 0.5, order == 2 || fades ? 3 : 1, MOST_KNOTS);
    const double ticks = knots > 1 ? whole / knots : whole;
    /* Over half a knot's time. The cap keeps a long gap well-conditioned. */
    const double kept = fades ? exp(-CN_CLAMP(model->fading * ticks / 2, -0.5, 0.5)) : 1;
    for (int knot = 0; knot < knots; knot++) {
        coast(order, axes, &self->known, knot > 0 ? ticks : ticks / 2);
        if (order == CN_MOST_ORDER && model->stiffness > 0)
            pull(axes, &self->known, model->stiffness, ticks);
        if (fades)
            fade(axes, self, kept);
        jolt(order, axes, self, order - 1, model->roughness * fabs(ticks));
        if (fades)
            fade(axes, self, kept);
    }
    coast(order, axes, &self->known, ticks / 2);
    if (model->diffusion > 0)
        jolt(order, axes, self, 0, model->diffusion * fabs(whole));
    for (int axis = 0; axis < axes; axis++) {
        const double shift = to->at[axis] - from->at[axis];
        double *vector = self->known.vectors[axis];
        self->constant += shift * (self->known.matrix[0][0] * shift - 2 * vector[0]);
        for (int i = 0; i < order; i++)
            vector[i] -= self->known.matrix[i][0] * shift;
    }
}

/* Gauss-Jordan, in place. A derivative that the samples leave open comes out as 0. Gives the
 * determinant. */
SPECIALISED double invert(int order, double matrix[CN_MOST_ORDER][CN_MOST_ORDER])
{
    double determinant = 1;
#pragma GCC unroll 4
    for (int k = 0; k < order; k++) {
        const double pivot = matrix[k][k], inverse = pivot > 0 ? 1 / pivot : 0;
        determinant *= pivot > 0 ? pivot : 1;
        matrix[k][k] = 1;
        for (int j = 0; j < order; j++)
            matrix[k][j] *= inverse;
        for (int i = 0; i < order; i++) {
            if (i == k)
                continue;
            const double factor = matrix[i][k];
            matrix[i][k] = 0;
            for (int j = 0; j < order; j++)
                matrix[i][j] -= factor * matrix[k][j];
        }
    }
    return determinant;
}

SPECIALISED cn_misfit_sums sums_of(int order, const filter *self)
{
    cn_information known = self->known;
    cn_misfit_sums sums = {self->log_volume + log(self->volume * invert(order, known.matrix)),
                           self->constant};
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0; i < order; i++)
            for (int j = 0; j < order; j++)
                sums.squares -=
                    known.vectors[axis][i] * known.matrix[i][j] * known.vectors[axis][j];
    return sums;
}

SPECIALISED filter filter_forward(int order, int axes, const cn_path_model *model,
                                  const cn_sample *samples, int count, cn_information *states)
{
    filter self = {.volume = 1};
    for (int i = 2; i < order; i++) {
        self.known.matrix[i][i] = 1 / model->spreads[i];
        self.volume *= model->spreads[i];
    }
    for (int i = 0; i < count; i++) {
        if (i > 0)
            move(order, axes, model, &self, &samples[i - 1], &samples[i]);
        self.known.matrix[0][0] += samples[i].weight;
        if (states)
            states[i] = self.known;
    }
    return self;
}

SPECIALISED cn_misfit_sums misfit(int order, const cn_path_model *model, const cn_sample *samples,
                                  int count)
{
    const filter self = filter_forward(order, 2, model, samples, count, NULL);
    return sums_of(order, &self);
}

cn_misfit_sums cn_spline_misfit(const cn_path_model *model, const cn_sample *samples, int count)
{
    return model->order == 2   ? misfit(2, model, samples, count)
           : model->order == 3 ? misfit(3, model, samples, count)
                               : misfit(4, model, samples, count);
}

/* With no axes, it sets only the variances. */
SPECIALISED double smooth(int order, int axes, const cn_path_model *model, const cn_sample *samples,
                          int count, cn_information *scratch, cn_path_point *points)
{
    const filter forward = filter_forward(order, axes, model, samples, count, scratch);
    filter backward = {.volume = 1};
    for (int index = count - 1; index >= 0; index--) {
        if (index < count - 1)
            move(order, axes, model, &backward, &samples[index + 1], &samples[index]);
        double matrix[CN_MOST_ORDER][CN_MOST_ORDER];
        for (int i = 0; i < order; i++)
            for (int j = 0; j < order; j++)
                matrix[i][j] = scratch[index].matrix[i][j] + backward.known.matrix[i][j];
        invert(order, matrix);
        cn_path_point *point = &points[index];
        for (int i = 0; i < CN_DERIVATIVES; i++) {
            point->variances[i] = i < order ? matrix[i][i] : NAN;
            for (int axis = 0; axis < axes; axis++) {
                double value = i == 0 ? samples[index].at[axis] : i < order ? 0 : NAN;
                for (int j = 0; j < order && i < order; j++)
                    value += matrix[i][j] *
                             (scratch[index].vectors[axis][j] + backward.known.vectors[axis][j]);
                point->values[axis][i] = value;
            }
        }
        backward.known.matrix[0][0] += samples[index].weight;
    }
    return axes > 0 && count > 2 ? sums_of(order, &forward).squares : 0;
}

double cn_spline_smooth(const cn_path_model *model, const cn_sample *samples, int count,
                        cn_information *scratch, cn_path_point *points)
{
    return model->order == 2   ? smooth(2, 2, model, samples, count, scratch, points)
           : model->order == 3 ? smooth(3, 2, model, samples, count, scratch, points)
                               : smooth(4, 2, model, samples, count, scratch, points);
}

void cn_spline_variances(const cn_path_model *model, const cn_sample *samples, int count,
                         cn_information *scratch, cn_path_point *points)
{
    if (model->order == 2)
        smooth(2, 0, model, samples, count, scratch, points);
    else if (model->order == 3)
        smooth(3, 0, model, samples, count, scratch, points);
    else
        smooth(4, 0, model, samples, count, scratch, points);
}
