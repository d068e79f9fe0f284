/* Small least squares, quantiles and rounding. */
#ifndef CN_LINKING_STATISTICS_H
#define CN_LINKING_STATISTICS_H

enum { CN_MAX_TERMS = 4 };

/* The normal equations of a fit of up to three values by the same terms. */
typedef struct cn_regression {
    int terms, values;
    double matrix[CN_MAX_TERMS][CN_MAX_TERMS];
    double sums[3][CN_MAX_TERMS]; /* after solving: each value's coefficients */
} cn_regression;

static inline void cn_regression_add(cn_regression *fit, const double *terms, const double *values,
                                     double weight)
{
    for (int i = 0; i < fit->terms; i++) {
        const double weighted = weight * terms[i];
        for (int j = 0; j < fit->terms; j++)
            fit->matrix[i][j] += weighted * terms[j];
        for (int value = 0; value < fit->values; value++)
            fit->sums[value][i] += weighted * values[value];
    }
}

/* A term that the data leave open gets the coefficient 0. */
void cn_regression_solve(cn_regression *fit);

/* Into rising order. */
void cn_sort(double *values, int count);

/* The value that this share of the others lies below. It reorders them; there must be one. */
double cn_quantile(double *values, int count, double share);

/* To at most 15 significant digits, so that a table shows no more than were computed. */
double cn_round_to_digits(double value, int digits);

#endif
