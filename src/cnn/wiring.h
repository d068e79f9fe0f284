/* From a template to the couplings that the kernels run. */
#ifndef CN_CNN_WIRING_H
#define CN_CNN_WIRING_H

#include "cnn/couplings.h"
#include "io/template.h"

/* A signal that cells read, and its planes among the framed ones: see cn_coupling. */
typedef struct cn_wired_signal {
    cn_template_signal signal;
    int first, planes;
} cn_wired_signal;

typedef struct cn_wiring {
    cn_cell_stack stack;
    /* Couplings that read u alone belong to the bias. z is times the rate. */
    struct {
        int first, end;
        float z;
    } biases[CN_CELL_LAYERS];
    cn_wired_signal signals[2 * CN_CELL_LAYERS + 1]; /* u is the last */
    int signal_count, framed_planes;
    int coupling_count;
    cn_coupling leading[CN_CELL_LAYERS][2]; /* the first of each layer's steps */
    /* How far the steps' couplings look: all of them, and those that read other than u. */
    int radius, spread;
    int step_delay, bias_delay; /* the longest, in steps */
} cn_wiring;

/* A delay is a whole number of steps, and at least one. */
int cn_delay_steps(const cn_template *template, const cn_template_term *term);

/* Writes the couplings unless that is NULL; a first call gives their count. With mismatch, every
 * weight stays in a coupling. */
cn_wiring cn_wiring_of(const cn_template *template, bool has_mismatch, cn_coupling *couplings);

#endif
