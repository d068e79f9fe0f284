#include "cnn/stability.h"

#include "core/arithmetic.h"

#include <math.h>

/* The largest dt x rate at which a decaying mode still decays. */
#define EULER_REACH 2.0
#define RK4_REACH 2.785

static double magnitude(const double *matrix)
{
    double sum = 0;
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++)
        sum += fabs(matrix[i]);
    return sum;
}

/* How many of the two signals of a term's argument belong to the layers from `first` to `last`. */
static int signals_within(const cn_template_term *term, int first, int last)
{
    const cn_template_signal signals[] = {term->source, term->centre};
    int count = 0;
    for (int i = 0; i <= (term->argument != CN_NEIGHBOUR); i++)
        count += signals[i].kind != CN_SIGNAL_INPUT && signals[i].layer >= first &&
                 signals[i].layer <= last;
    return count;
}

/* Of f(d) or d f(d), apart from steps. */
static double steepest_slope(const cn_template_term *term)
{
    const cn_template_function *f = &term->function;
    double steepest = f->count ? 0 : 1;
    for (int i = 1; i < f->count; i++) {
        const double slope = f->is_stepped ? 0 : (f->y[i] - f->y[i - 1]) / (f->x[i] - f->x[i - 1]);
        for (int end = i - 1; end <= i; end++)
            steepest =
                fmax(steepest, fabs(term->times_argument ? f->y[end] + slope * f->x[end] : slope));
    }
    return steepest;
}

/* The most that a layer's terms can return of a change in its own cells. */
static double gain_of_terms(const cn_template *template, int layer)
{
    double gain = 0;
    for (const cn_template_term *term = template->terms;
         term < template->terms + template->term_count; term++)
        if (term->layer == layer)
            gain += signals_within(term, layer, layer) * steepest_slope(term) *
                    magnitude(term->weights);
    return gain;
}

/* The fastest decay of any pattern is 1 less the least real part of A's Fourier transform. */
static double fastest_decay(const double *feedback)
{
    enum { WAVES = 24, SIDE = CN_TEMPLATE_SIDE };
    double cosines[WAVES], fastest = -INFINITY;
    for (int i = 0; i < WAVES; i++)
        cosines[i] = cos(2 * CN_PI * i / WAVES);
    for (int wave = 0; wave < WAVES * WAVES; wave++) {
        double rate = 1;
        for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
            const int phase =
                wave / WAVES * (i / SIDE - SIDE / 2) + wave % WAVES * (i % SIDE - SIDE / 2);
            rate -= feedback[i] * cosines[(phase + SIDE * WAVES) % WAVES];
        }
        fastest = fmax(fastest, rate);
    }
    return fastest;
}

double cn_longest_stable_dt(const cn_template *template, bool is_rk4)
{
    double fastest = 0;
    for (int i = 0; i < template->layer_count; i++) {
        const cn_template_layer *layer = &template->layers[i];
        /* Saturated cells decay at the rate 1, and so do all whose output is a sign. */
        const double rate = template->is_binary ? 1
                                                : fmax(fastest_decay(layer->feedback), 1) +
                                                      gain_of_terms(template, i);
        fastest = fmax(fastest, rate / cn_layer_tau(layer));
    }
    return (is_rk4 ? RK4_REACH : EULER_REACH) / fastest;
}

double cn_largest_leap(const cn_template *template)
{
    double largest = 0;
    for (const cn_template_term *term = template->terms;
         term < template->terms + template->term_count; term++) {
        const cn_template_function *f = &term->function;
        if (!f->is_stepped || !signals_within(term, term->layer, term->layer))
            continue;
        for (int i = 1; i < f->count; i++) {
            const double leap = (f->y[i] - f->y[i - 1]) * (term->times_argument ? f->x[i - 1] : 1);
            largest = fmax(largest, fabs(leap) * magnitude(term->weights) /
                                        cn_layer_tau(&template->layers[term->layer]));
        }
    }
    return largest;
}

/* It does if each layer reads none after it, and returns less than all of a change in itself. */
bool cn_forgets_its_start(const cn_template *template)
{
    const double almost_all = 1 - 1e-6;
    bool forgets = cn_largest_leap(template) == 0;
    for (int i = 0; i < template->layer_count; i++)
        forgets &= magnitude(template->layers[i].feedback) + gain_of_terms(template, i) <=
                   (template->is_binary ? 0 : almost_all);
    for (int i = 0; i < template->term_count; i++)
        forgets &=
            !signals_within(&template->terms[i], template->terms[i].layer + 1, CN_MOST_LAYERS);
    return forgets;
}

bool cn_meets_boundary(const cn_template *template)
{
    bool meets = false;
    for (int i = 0; i < template->layer_count; i++)
        meets |= cn_matrix_radius(template->layers[i].feedback) > 0 ||
                 cn_matrix_radius(template->layers[i].control) > 0;
    for (int i = 0; i < template->term_count; i++)
        meets |= cn_matrix_radius(template->terms[i].weights) > 0;
    return meets;
}
