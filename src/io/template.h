/* Templates of cellular neural networks, and the texts that hold them: docs/cnn.md. */
#ifndef CN_IO_TEMPLATE_H
#define CN_IO_TEMPLATE_H

#include "core/error.h"

#include <stdbool.h>

/* A matrix is 5 x 5 in row order; a smaller one lies in its middle. */
enum { CN_TEMPLATE_SIDE = 5, CN_TEMPLATE_WEIGHTS = 25, CN_TEMPLATE_CENTRE = 12 };

/* These keep every state finite. */
#define CN_LARGEST_WEIGHT 1e6
#define CN_LONGEST_DT 2.0

typedef struct cn_boundary {
    enum { CN_BOUNDARY_ZERO_FLUX, CN_BOUNDARY_FIXED, CN_BOUNDARY_PERIODIC } kind;
    double value;
} cn_boundary;

/* What feeds u or x0. */
typedef struct cn_template_port {
    enum { CN_PORT_IMAGE, CN_PORT_CONSTANT, CN_PORT_SECOND_IMAGE } kind;
    double value;
} cn_template_port;

/* All zeros is what a file means where it is silent. */
typedef struct cn_template {
    double feedback[CN_TEMPLATE_WEIGHTS], control[CN_TEMPLATE_WEIGHTS], z;
    cn_template_port input, state;
    cn_boundary boundary;
    double dt;   /* 0: not given */
    double time; /* 0: until settled */
} cn_template;

/* Cornu's JSON, Candy's .tem or CNNSim's format, told apart by the text. Messages give the line. */
cornu_status cn_template_parse(const char *text, cn_template *template, cn_error *error);
cornu_status cn_template_parse_json(const char *text, cn_template *template, cn_error *error);

/* 1, 9 or 25 numbers between spaces, commas, semicolons or brackets. */
cornu_status cn_matrix_parse(const char *text, double *matrix, cn_error *error);

/* False unless the count is 1, 9 or 25. */
bool cn_matrix_fill(double *matrix, const double *numbers, int count);

/* How far the weights that are not zero reach: 0, 1 or 2. */
int cn_matrix_radius(const double *matrix);

/* Each takes a number too: a fixed boundary's value; a constant; a time in tau. */
cornu_status cn_boundary_parse(const char *text, cn_boundary *boundary, cn_error *error);
cornu_status cn_template_port_parse(const char *text, cn_template_port *port, cn_error *error);
cornu_status cn_template_time_parse(const char *text, double *time, cn_error *error);

/* The whole text as a number of at most CN_LARGEST_WEIGHT. */
bool cn_template_number(const char *text, double *number);

#endif
