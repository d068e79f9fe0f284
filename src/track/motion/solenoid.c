#include "track/motion/solenoid.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ITERATIONS = 5000 };
#define TOLERANCE 1e-6 /* of the divergence at the start */

/* With the divergence D and the variances V, the change is -V D' m, where D V D' m = D u. Conjugate
 * gradients solve that, with the diagonal as the preconditioner, and move u as they go. */
typedef struct cell {
    double variances[3], push[3]; /* the second is V D' of the direction */
    double start[3];
    double inverse_diagonal; /* 0 where the divergence is free */
    double residual, direction;
} cell;

typedef struct projection {
    cell *cells;
    cn_flow_node *nodes;
    size_t size, strides[3];
    int axes;
} projection;

static bool is_inner(const projection *self, const cn_lattice *lattice, size_t index)
{
    for (int axis = 0; axis < self->axes; axis++) {
        const size_t stride = self->strides[axis], place = index / stride % lattice->counts[axis];
        if (place == 0 || place + 1 == lattice->counts[axis] ||
            isnan(self->nodes[index - stride].velocity[0]) ||
            isnan(self->nodes[index + stride].velocity[0]))
            return false;
    }
    return true;
}

static size_t prepare(const projection *self, const cn_lattice *lattice,
                      const cn_local_model *model)
{
    /* No part is held so firmly that the system becomes ill-conditioned. */
    const double total = model->scatter[0] + model->scatter[1] + model->scatter[2];
    for (size_t i = 0; i < self->size; i++)
        for (int axis = 0; axis < self->axes && !isnan(self->nodes[i].velocity[0]); axis++) {
            self->cells[i].variances[axis] =
                self->nodes[i].gain * (total > 0 ? model->scatter[axis] / total + 0.02 : 1);
            self->cells[i].start[axis] = self->nodes[i].velocity[axis];
        }
    size_t inner = 0;
    for (size_t i = 0; i < self->size; i++) {
        if (!is_inner(self, lattice, i))
            continue;
        double diagonal = 0;
        for (int axis = 0; axis < self->axes; axis++)
            diagonal += self->cells[i - self->strides[axis]].variances[axis] +
                        self->cells[i + self->strides[axis]].variances[axis];
        self->cells[i].inverse_diagonal = 1 / diagonal;
        inner++;
    }
    return inner;
}

/* Gives their preconditioned square. */
static double find_residuals(const projection *self)
{
    double square = 0;
    for (size_t i = 0; i < self->size; i++) {
        cell *own = &self->cells[i];
        own->residual = 0;
        for (int axis = 0; axis < self->axes && own->inverse_diagonal > 0; axis++)
            own->residual += self->nodes[i + self->strides[axis]].velocity[axis] -
                             self->nodes[i - self->strides[axis]].velocity[axis];
        square += own->inverse_diagonal * own->residual * own->residual;
    }
    return square;
}

/* Gives the direction's square under D V D'. */
static double find_pushes(const projection *self)
{
    double square = 0;
    for (size_t i = 0; i < self->size; i++)
        for (int axis = 0; axis < self->axes; axis++) {
            /* A neighbour that wraps to another row is on a face, where the direction is 0. */
            const size_t stride = self->strides[axis];
            const double slope = (i >= stride ? self->cells[i - stride].direction : 0) -
                                 (i + stride < self->size ? self->cells[i + stride].direction : 0);
            self->cells[i].push[axis] = self->cells[i].variances[axis] * slope;
            square += self->cells[i].push[axis] * slope;
        }
    return square;
}

static void project(const projection *self)
{
    double square = find_residuals(self), memory = 0;
    double enough = TOLERANCE * TOLERANCE * square;
    /* Below the rounding of the velocities, the iteration would wander. */
    for (const cell *own = self->cells; own < self->cells + self->size; own++)
        for (int axis = 0; axis < self->axes; axis++)
            enough += 1e-24 * own->inverse_diagonal * own->start[axis] * own->start[axis];
    for (int iteration = 0; iteration < MOST_ITERATIONS && square > enough; iteration++) {
        for (cell *own = self->cells; own < self->cells + self->size; own++)
            own->direction = own->inverse_diagonal * own->residual + memory * own->direction;
        const double curvature = find_pushes(self), before = square;
        if (!(curvature > 0))
            return;
        for (size_t i = 0; i < self->size; i++)
            for (int axis = 0; axis < self->axes; axis++)
                self->nodes[i].velocity[axis] -= square / curvature * self->cells[i].push[axis];
        square = find_residuals(self);
        memory = square / before;
    }
}

bool cn_remove_divergence(const cn_lattice *lattice, const cn_local_model *model,
                          cn_flow_node *nodes, cn_projection_sums *sums)
{
    const projection self = {calloc(lattice->size, sizeof(cell)),
                             nodes,
                             lattice->size,
                             {1, lattice->counts[0], lattice->counts[0] * lattice->counts[1]},
                             model->axes};
    if (!self.cells)
        return false;
    sums->inner_nodes += prepare(&self, lattice, model);
    project(&self);
    for (size_t i = 0; i < self.size; i++)
        for (int axis = 0; axis < self.axes && !isnan(nodes[i].velocity[0]); axis++) {
            sums->changes += pow(nodes[i].velocity[axis] - self.cells[i].start[axis], 2);
            sums->errors += pow(nodes[i].errors[axis], 2);
            sums->velocities += pow(self.cells[i].start[axis], 2);
        }
    free(self.cells);
    return true;
}
