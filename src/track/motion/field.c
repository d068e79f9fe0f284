/* The operation `motion.field`. */
#include "core/arithmetic.h"
#include "track/motion/sheet.h"
#include "track/motion/solenoid.h"

#include <math.h>
#include <stdlib.h>

#define MOST_ROWS 2e7
#define AT(member) offsetof(cn_flow_node, member)

enum { FEWEST_NODES = 300, MOST_NODES = 20000 }; /* that the automatic spacing aims at */

typedef struct mapper {
    cn_step *step;
    const cn_motion *motion;
    bool is_per_frame, is_solenoidal;
    cn_tracers tracers;
    cn_site *sites;
    cn_swarm *swarms; /* for each frame, or one */
    int32_t swarm_count;
    cn_lattice lattice;
    cn_flow_node *nodes;
} mapper;

static cornu_status gather_swarms(mapper *self)
{
    cn_tracers *tracers = &self->tracers;
    self->swarm_count = self->is_per_frame ? self->motion->detections.frame_count : 1;
    self->sites = calloc((size_t)tracers->count + 1, sizeof *self->sites);
    self->swarms = calloc((size_t)self->swarm_count + 1, sizeof *self->swarms);
    if (!self->sites || !self->swarms)
        return cn_out_of_memory(self->step->error);
    int32_t kept = 0;
    for (int32_t frame = 0, first = 0, end = 0; frame < self->swarm_count; frame++, first = end) {
        while (end < tracers->count && tracers->items[end].frame == frame)
            end++;
        self->swarms[frame] = cn_swarm_of(tracers->items + first, end - first, tracers->variance,
                                          self->sites + first);
        kept += self->swarms[frame].tree.count;
    }
    if (kept < 0.97 * tracers->count)
        cn_step_warn(self->step,
                     "%.0f%% of the velocities are unlike all around them, and are left out",
                     100 - 100.0 * kept / tracers->count);
    return CORNU_OK;
}

static cornu_status lay_lattice(mapper *self)
{
    const cn_value *given = cn_step_value(self->step, "spacing");
    const double tracers =
        (double)self->tracers.count / (self->is_per_frame ? self->swarm_count : 2);
    const double spacing =
        given->known
            ? given->number
            : cn_round_spacing(&self->tracers, CN_CLAMP(tracers, FEWEST_NODES, MOST_NODES));
    cn_step_resolve(self->step, "spacing", (cn_value){.parts = 1, .number = spacing});
    if (!cn_lattice_over(&self->tracers, spacing, MOST_ROWS / self->swarm_count, &self->lattice))
        return cn_fail(self->step->error, CORNU_ERROR_USAGE,
                       "spacing: %g um gives more than %.0f million rows; widen it", spacing,
                       MOST_ROWS / 1e6);
    self->nodes = calloc(self->lattice.size * (size_t)self->swarm_count, sizeof *self->nodes);
    return self->nodes ? CORNU_OK : cn_out_of_memory(self->step->error);
}

static cornu_status judge_projection(cn_step *step, cn_projection_sums sums)
{
    if (sums.inner_nodes == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "divergence_free: no node has known neighbours along every axis; narrow the "
                       "spacing, or drop z_um if the flow is in a plane");
    if (sums.changes > 2 * sums.errors && sums.changes > 1e-4 * sums.velocities)
        cn_step_warn(
            step,
            "removing the divergence changed the velocity by %.0f%%, which is more than "
            "its errors: the particles do not follow such a flow, or the grid is too coarse",
            100 * sqrt(sums.changes / sums.velocities));
    return CORNU_OK;
}

static cornu_status fill_nodes(mapper *self, const cn_local_model *model)
{
    const cn_detection_set *all = &self->motion->detections;
    cn_projection_sums sums = {0};
    for (int32_t frame = 0; frame < self->swarm_count; frame++) {
        cn_flow_node *nodes = self->nodes + (size_t)frame * self->lattice.size;
        for (size_t i = 0; i < self->lattice.size; i++)
            nodes[i] = (cn_flow_node){all->frames[frame].number, cn_time_of_frame(all, frame)};
        cn_lattice_fill(self->step->device->pool, &self->lattice, &self->swarms[frame], model,
                        self->tracers.cell, nodes);
        if (self->is_solenoidal && !cn_remove_divergence(&self->lattice, model, nodes, &sums))
            return cn_out_of_memory(self->step->error);
        if (cn_cancel_poll())
            return cn_fail(self->step->error, CORNU_ERROR_STOPPED, "stopped");
    }
    return self->is_solenoidal ? judge_projection(self->step, sums) : CORNU_OK;
}

static cornu_status give(const mapper *self)
{
    const bool has_z = self->motion->axes == 3;
    const cn_sheet_column columns[] = {
        {"frame", AT(frame), 0, self->is_per_frame},
        {"time_s", AT(time), 14, self->is_per_frame && self->motion->detections.has_clock},
        {"x_um", AT(at[0]), 12, true},
        {"y_um", AT(at[1]), 12, true},
        {"z_um", AT(at[2]), 12, has_z},
        {"vx_um_per_*", AT(velocity[0]), 7, true},
        {"vy_um_per_*", AT(velocity[1]), 7, true},
        {"vz_um_per_*", AT(velocity[2]), 7, has_z},
        {"vx_error_um_per_*", AT(errors[0]), 3, true},
        {"vy_error_um_per_*", AT(errors[1]), 3, true},
        {"vz_error_um_per_*", AT(errors[2]), 3, has_z},
        {"vorticity_x_per_*", AT(vorticity[0]), 5, has_z},
        {"vorticity_y_per_*", AT(vorticity[1]), 5, has_z},
        {"vorticity_z_per_*", AT(vorticity[2]), 5, true},
        {"divergence_per_*", AT(divergence), 5, !self->is_solenoidal}};
    return cn_give_sheet(self->step, self->motion,
                         (cn_sheet){columns, CN_COUNT(columns), self->nodes, sizeof *self->nodes,
                                    self->lattice.size * (size_t)self->swarm_count});
}

static cornu_status map(mapper *self)
{
    cn_step *step = self->step;
    CN_TRY(cn_tracers_of(step->device->pool, self->motion, &self->tracers, step->error));
    if (!self->is_per_frame)
        cn_pool_for_mean(&self->tracers);
    CN_TRY(gather_swarms(self));
    const cn_local_model model = cn_local_model_of(
        self->swarms, self->swarm_count, self->motion->axes, self->motion->detections.tick);
    if (model.neighbours == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA, "there are too few tracks %sfor a field",
                       self->is_per_frame ? "in each frame " : "");
    CN_TRY(lay_lattice(self));
    CN_TRY(fill_nodes(self, &model));
    return give(self);
}

static cornu_status flush(cn_step *step, void *state)
{
    cn_motion *motion = state;
    if (!motion->table)
        return CORNU_OK;
    CN_TRY(cn_motion_take(step, motion));
    mapper self = {step, motion, cn_step_value(step, "per_frame")->number > 0,
                   cn_step_value(step, "divergence_free")->number > 0};
    const cornu_status status = map(&self);
    free(self.tracers.items);
    free(self.sites);
    free(self.swarms);
    free(self.nodes);
    return status;
}

// clang-format off
const cornu_descriptor cn_motion_field = {
    .name = "motion.field",
    .summary = "Velocity and vorticity on a grid",
    .help = "Gives a row for each node, with x running fastest: the velocity with its standard "
            "errors, the vorticity and the divergence. They are empty away from the tracks. As .nc "
            "or .vtk it is a grid, for xarray and ParaView.\n"
            "Each node has a polynomial through the nearest velocities. Its degree and their "
            "number are those that best predict the tracks that are left out in turn.",
    .example = "cornu motion field tracks.csv --divergence-free -o flow.vtk\n"
               "cornu motion field tracks.csv --per-frame --spacing 50um -o flow.nc",
    .reach = CN_REACH_STREAM,
    .inputs = CN_MOTION_INPUTS,
    .outputs = (const cornu_field[]){
        {.name = "field", .type = CN_TABLE, .help = "A row for each node"},
        {0}},
    .parameters = (const cornu_field[]){
        CN_MOTION_PARAMETERS,
        {.name = "spacing", .type = CN_LENGTH, .default_value = "auto", .minimum = "1nm",
         .help = "Between nodes; it does not change how much is smoothed"},
        {.name = "per_frame", .type = CN_FLAG, .default_value = "false",
         .help = "A field for each frame, in place of the mean over time"},
        {.name = "divergence_free", .type = CN_FLAG, .default_value = "false",
         .help = "Make the velocity free of divergence, as that of a liquid is"},
        {0}},
    .state_size = sizeof(cn_motion),
    .process = cn_motion_gather,
    .flush = flush,
    .release = cn_motion_release,
};
// clang-format on
