/* Templates of cellular neural networks, and the texts that hold them: docs/cnn-templates.md. */
#ifndef CN_IO_TEMPLATE_H
#define CN_IO_TEMPLATE_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>

/* A matrix is 7 x 7 in row order; a smaller one lies in its middle. */
enum { CN_TEMPLATE_SIDE = 7, CN_TEMPLATE_WEIGHTS = 49, CN_TEMPLATE_CENTRE = 24 };
enum { CN_MOST_LAYERS = 8, CN_MOST_TERMS = 32, CN_MOST_POINTS = 32 };

/* These keep the states of a linear template finite. */
#define CN_LARGEST_WEIGHT 1e6
#define CN_LONGEST_DT 2.0

typedef struct cn_boundary {
    enum {
        CN_BOUNDARY_ZERO_FLUX,
        CN_BOUNDARY_FIXED,
        CN_BOUNDARY_PERIODIC,
        CN_BOUNDARY_UNSAID
    } kind;
    double value;
} cn_boundary;

/* What feeds u or x0. */
typedef struct cn_template_port {
    enum { CN_PORT_IMAGE, CN_PORT_CONSTANT, CN_PORT_SECOND_IMAGE, CN_PORT_UNSAID } kind;
    double value;
} cn_template_port;

/* u, or the y or x of a layer. Layers count from 0 here, and from 1 in texts. */
typedef struct cn_template_signal {
    enum { CN_SIGNAL_INPUT, CN_SIGNAL_STATE, CN_SIGNAL_OUTPUT } kind;
    int layer; /* 0 for u */
} cn_template_signal;

/* Straight between its points and beyond them. If stepped, it is y[i] up to and at x[i], and the
 * last y beyond. Without points, it is its argument. */
typedef struct cn_template_function {
    int count;
    bool is_stepped;
    double x[CN_MOST_POINTS], y[CN_MOST_POINTS];
} cn_template_function;

/* Adds to a layer's tau dx/dt the sum over neighbours of weight f(d), or of weight f(d) d. The
 * argument d is the neighbour's `source`, or its difference from the cell's own `centre`, both as
 * they were `delay` ago. */
typedef struct cn_template_term {
    int layer;
    double weights[CN_TEMPLATE_WEIGHTS];
    cn_template_signal source, centre;
    enum { CN_NEIGHBOUR, CN_NEIGHBOUR_LESS_CENTRE, CN_CENTRE_LESS_NEIGHBOUR } argument;
    cn_template_function function;
    bool times_argument;
    double delay;
} cn_template_term;

typedef struct cn_template_layer {
    double feedback[CN_TEMPLATE_WEIGHTS], control[CN_TEMPLATE_WEIGHTS], z;
    double tau; /* 0: not given */
    cn_template_port state;
} cn_template_layer;

/* Zeros are what Cornu's JSON means where it is silent. */
typedef struct cn_template {
    cn_template_layer layers[CN_MOST_LAYERS];
    cn_template_term terms[CN_MOST_TERMS];
    int layer_count, term_count;
    int output_layer; /* -1: unsaid */
    bool is_binary;   /* y is 1 where x is above 0, and else -1 */
    cn_template_port input;
    enum { CN_NO_BIAS_MAP, CN_BIAS_FROM_IMAGE, CN_BIAS_REQUIRED } bias_map;
    bool needs_mask;
    cn_boundary boundary;
    double dt;   /* 0: not given */
    double time; /* 0: until settled */

    /* Other programs' formats have no defaults, and never give a time. */
    bool is_foreign;
    bool has_noted_boundary; /* it is from a comment */
    char twin[64];           /* its name in the published library, by a comment; or empty */
} cn_template;

/* Cornu's JSON, Candy's .tem, CNNSim's format or a library of MatCNN, told apart by the text.
 * `entry` names a template of such a library, or is NULL. Messages give the line. */
cornu_status cn_template_parse(const char *text, const char *entry, cn_template *template,
                               cn_error *error);

/* 1, 9, 25 or 49 numbers between spaces, commas, semicolons or brackets. */
cornu_status cn_matrix_parse(const char *text, double *matrix, cn_error *error);

/* False unless the count is 1, 9, 25 or 49. */
bool cn_matrix_fill(double *matrix, const double *numbers, int count);

/* How far the weights that are not zero reach: from 0 to 3. */
int cn_matrix_radius(const double *matrix);
bool cn_matrix_is_zero(const double *matrix);
double cn_matrix_sum(const double *matrix);

/* Each takes a number too: a fixed boundary's value; a constant; a time in tau. */
cornu_status cn_boundary_parse(const char *text, cn_boundary *boundary, cn_error *error);
cornu_status cn_template_port_parse(const char *text, cn_template_port *port, cn_error *error);
cornu_status cn_template_time_parse(const char *text, double *time, cn_error *error);

/* The whole text as a number of at most CN_LARGEST_WEIGHT. */
bool cn_template_number(const char *text, double *number);

static inline double cn_layer_tau(const cn_template_layer *layer)
{
    return layer->tau > 0 ? layer->tau : 1;
}

static inline bool cn_signals_equal(cn_template_signal a, cn_template_signal b)
{
    return a.kind == b.kind && a.layer == b.layer;
}

/* The source, where a term takes no difference. */
static inline cn_template_signal cn_term_centre(const cn_template_term *term)
{
    return term->argument == CN_NEIGHBOUR ? term->source : term->centre;
}

/* Whether it reads nothing but u. */
static inline bool cn_term_is_static(const cn_template_term *term)
{
    return term->source.kind == CN_SIGNAL_INPUT && cn_term_centre(term).kind == CN_SIGNAL_INPUT;
}

bool cn_template_reads_input(const cn_template *template);

/* Whether a term reads u as it was before time 0. */
bool cn_template_needs_previous(const cn_template *template);

#endif
