#include "linking/statistics.h"

#include <math.h>
#include <stdlib.h>

void cn_regression_solve(cn_regression *fit)
{
    const int terms = fit->terms;
    double diagonal[CN_MAX_TERMS] = {0}, inverse[CN_MAX_TERMS] = {0};
    for (int i = 0; i < terms; i++)
        diagonal[i] = fit->matrix[i][i];
    for (int i = 0; i < terms; i++) {
        inverse[i] = fit->matrix[i][i] > 1e-12 * diagonal[i] ? 1 / fit->matrix[i][i] : 0;
        for (int row = i + 1; row < terms; row++) {
            const double factor = fit->matrix[row][i] * inverse[i];
            for (int column = i; column < terms; column++)
                fit->matrix[row][column] -= factor * fit->matrix[i][column];
            for (int value = 0; value < fit->values; value++)
                fit->sums[value][row] -= factor * fit->sums[value][i];
        }
    }
    for (int value = 0; value < fit->values; value++) {
        double *solution = fit->sums[value];
        for (int i = terms - 1; i >= 0; i--) {
            for (int column = i + 1; column < terms; column++)
                solution[i] -= fit->matrix[i][column] * solution[column];
            solution[i] *= inverse[i];
        }
    }
}

static int ascending(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

void cn_sort(double *values, int count)
{
    if (count > 24)
        qsort(values, (size_t)count, sizeof *values, ascending);
    else
        for (int i = 1; i < count; i++) {
            const double value = values[i];
            int place = i;
            for (; place > 0 && values[place - 1] > value; place--)
                values[place] = values[place - 1];
            values[place] = value;
        }
}

double cn_quantile(double *values, int count, double share)
{
    cn_sort(values, count);
    return values[(int)(share * (count - 1) + 0.5)];
}

double cn_round_to_digits(double value, int digits)
{
    static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const double size = fabs(value);
    if (!(size < 1e15))
        return value;
    int decimals = 0;
    while (decimals < 22 && size * powers[decimals] < powers[digits - 1])
        decimals++;
    const double rounded = (double)(long long)(size * powers[decimals] + 0.5) / powers[decimals];
    return value < 0 && rounded > 0 ? -rounded : rounded;
}
