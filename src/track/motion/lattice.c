#include "track/motion/lattice.h"

#include "core/arithmetic.h"

#include <math.h>

enum { BLOCK = 32 }; /* nodes in a task */

double cn_round_spacing(const cn_tracers *tracers, double nodes)
{
    const double wanted = cn_tracers_spacing(tracers, nodes), power = pow(10, floor(log10(wanted)));
    const double rest = wanted / power;
    return power * (rest < 1.5 ? 1 : rest < 2.3 ? 2 : rest < 3.8 ? 2.5 : rest < 7.5 ? 5 : 10);
}

bool cn_lattice_over(const cn_tracers *tracers, double spacing, double most, cn_lattice *lattice)
{
    *lattice = (cn_lattice){.spacing = spacing, .size = 1};
    for (int axis = 0; axis < 3; axis++) {
        const double low = tracers->low[axis], high = tracers->high[axis];
        const double first = ceil(low / spacing), count = floor(high / spacing) - first + 1;
        if (fmax(count, 1) * (double)lattice->size > most)
            return false;
        lattice->origin[axis] = count >= 1 ? first * spacing : (low + high) / 2;
        lattice->counts[axis] = (size_t)fmax(count, 1);
        lattice->size *= lattice->counts[axis];
    }
    return true;
}

typedef struct filling {
    const cn_lattice *lattice;
    const cn_swarm *swarm;
    const cn_local_model *model;
    double cell;
    cn_flow_node *nodes;
} filling;

static void fill_node(const filling *self, size_t index)
{
    const cn_lattice *lattice = self->lattice;
    cn_flow_node *node = &self->nodes[index];
    for (int axis = 0; axis < 3; axis++) {
        node->at[axis] =
            lattice->origin[axis] + lattice->spacing * (double)(index % lattice->counts[axis]);
        index /= lattice->counts[axis];
    }
    cn_local_flow flow = {0};
    const bool is_known = cn_local_flow_at(self->swarm, self->model, self->cell, node->at, &flow);
    node->gain = flow.gain;
    node->divergence =
        is_known ? flow.gradient[0][0] + flow.gradient[1][1] + flow.gradient[2][2] : NAN;
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        node->velocity[axis] = is_known ? flow.velocity[axis] : NAN;
        node->errors[axis] = is_known ? flow.errors[axis] : NAN;
        node->vorticity[axis] =
            is_known ? flow.gradient[last][next] - flow.gradient[next][last] : NAN;
    }
}

static void fill_block(void *argument, size_t block, int worker)
{
    (void)worker;
    const filling *self = argument;
    for (size_t i = block * BLOCK; i < CN_MIN((block + 1) * BLOCK, self->lattice->size); i++)
        fill_node(self, i);
}

void cn_lattice_fill(cn_pool *pool, const cn_lattice *lattice, const cn_swarm *swarm,
                     const cn_local_model *model, double cell, cn_flow_node *nodes)
{
    filling self = {lattice, swarm, model, cell, nodes};
    cn_pool_run(pool, CN_DIVIDE_UP(lattice->size, BLOCK), fill_block, &self);
}

/* More tracers go partly into finer cells and partly into less noise in each. */
void cn_pool_for_mean(cn_tracers *tracers)
{
    cn_tracers_pool(tracers, cn_tracers_spacing(tracers, fmax(4000, 2 * pow(tracers->count, 0.7))));
}
