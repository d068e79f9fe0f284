/* What the weights of a template say of its dynamics. */
#ifndef CN_CNN_STABILITY_H
#define CN_CNN_STABILITY_H

#include "io/template.h"

/* For an A that is not symmetric, and between layers, the true limit may be lower. For nonlinear
 * terms it may be higher. */
double cn_longest_stable_dt(const cn_template *template, bool is_rk4);

/* The largest leap of a layer's dx/dt as its own cells cross the steps of its functions. A state
 * that is drawn to such a step chatters about it by this times dt, and never settles. */
double cn_largest_leap(const cn_template *template);

/* Whether all initial states end in the same one. */
bool cn_forgets_its_start(const cn_template *template);

/* Whether any cell reads a neighbour. */
bool cn_meets_boundary(const cn_template *template);

#endif
