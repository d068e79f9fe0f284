#include "track/motion/overview.h"

#include "core/arithmetic.h"
#include "track/motion/displacement.h"
#include "track/motion/lattice.h"
#include "track/motion/outline.h"

#include <math.h>
#include <stdlib.h>

enum { LAGS = 100, LISTED = 10, PLANE_NODES = 400, MOST_PLANE_NODES = 4 * PLANE_NODES };

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static cornu_status add_displacements(const cn_motion *motion, json_t *overview, cn_error *error)
{
    cn_displacements curve;
    const cornu_status status = cn_displacements_of(motion, LAGS, &curve, error);
    json_t *lags = json_array();
    for (int i = 0; i < curve.count; i++) {
        const cn_lag *lag = &curve.lags[i];
        json_array_append_new(lags, json_pack("[ooo]", number(lag->time),
                                              number(lag->axes[0] + lag->axes[1]),
                                              number(motion->axes == 3 ? lag->axes[2] : NAN)));
    }
    json_object_set_new(overview, "lags", lags);
    free(curve.lags);
    const cn_diffusion fit = cn_diffusion_of(motion, CN_ACROSS);
    if (fit.coefficient > 2 * fit.error && cn_departure_from_diffusion(motion, fit) == 1)
        json_object_set_new(overview, "diffusion",
                            json_pack("{sf sf sf}", "value", fit.coefficient, "error", fit.error,
                                      "intercept", fit.intercept));
    return status;
}

static int by_length(const void *first, const void *second)
{
    const cn_track_outline *a = first, *b = second;
    if (a->detections != b->detections)
        return a->detections > b->detections ? -1 : 1;
    return (a->particle > b->particle) - (a->particle < b->particle);
}

static cornu_status add_longest(cn_pool *pool, const cn_motion *motion, json_t *overview,
                                cn_error *error)
{
    cn_track_outline *outlines;
    const cornu_status status = cn_outline_tracks(pool, motion, &outlines, error);
    if (status == CORNU_OK) {
        qsort(outlines, (size_t)motion->tracks.count, sizeof *outlines, by_length);
        json_t *rows = json_array();
        for (const cn_track_outline *row = outlines;
             row < outlines + CN_MIN(motion->tracks.count, LISTED) && row->detections > 1; row++)
            json_array_append_new(
                rows, json_pack("{sI s[II] sI so so so so}", "particle", (json_int_t)row->particle,
                                "frames", (json_int_t)row->first_frame, (json_int_t)row->last_frame,
                                "detections", (json_int_t)row->detections, "path",
                                number(row->path), "speed", number(row->speed), "straightness",
                                number(row->straightness), "diameter", number(row->diameter)));
        json_object_set_new(overview, "longest", rows);
    }
    free(outlines);
    return status;
}

static json_t *plane_json(const cn_lattice *lattice, const cn_flow_node *nodes)
{
    json_t *arrows = json_array();
    double squares = 0, variances = 0;
    for (const cn_flow_node *node = nodes; node < nodes + lattice->size; node++) {
        if (isnan(node->velocity[0]))
            continue;
        json_array_append_new(arrows,
                              json_pack("[fffff]", node->at[0], node->at[1], node->velocity[0],
                                        node->velocity[1], node->vorticity[2]));
        for (int axis = 0; axis < 2; axis++) {
            squares += node->velocity[axis] * node->velocity[axis];
            variances += node->errors[axis] * node->errors[axis];
        }
    }
    /* A picture of noise would pass for a flow. */
    if (squares > 9 * variances)
        return json_pack("{sf sf so}", "spacing", lattice->spacing, "z", lattice->origin[2],
                         "nodes", arrows);
    json_decref(arrows);
    return NULL;
}

/* The mean flow in the plane at the tracers' mean z. */
static void add_plane(cn_pool *pool, cn_tracers tracers, int axes, cn_site *sites,
                      cn_flow_node *nodes, json_t *overview)
{
    cn_pool_for_mean(&tracers);
    const cn_swarm swarm = cn_swarm_of(tracers.items, tracers.count, tracers.variance, sites);
    const cn_local_model model = cn_local_model_of(&swarm, 1, axes, 0);
    double z = 0;
    for (int i = 0; i < swarm.tree.count; i++)
        z += swarm.items[i].at[2] / swarm.tree.count;
    tracers.low[2] = tracers.high[2] = z;
    cn_lattice lattice;
    if (model.neighbours == 0 || !cn_lattice_over(&tracers, cn_round_spacing(&tracers, PLANE_NODES),
                                                  MOST_PLANE_NODES, &lattice))
        return;
    cn_lattice_fill(pool, &lattice, &swarm, &model, tracers.cell, nodes);
    json_t *plane = plane_json(&lattice, nodes);
    if (plane)
        json_object_set_new(overview, "flow", plane);
}

static cornu_status add_flow(cn_pool *pool, const cn_motion *motion, json_t *overview,
                             cn_error *error)
{
    cn_tracers tracers;
    cornu_status status = cn_tracers_of(pool, motion, &tracers, error);
    cn_site *sites = calloc((size_t)tracers.count + 1, sizeof *sites);
    cn_flow_node *nodes = calloc(MOST_PLANE_NODES, sizeof *nodes);
    if (!sites || !nodes)
        status = cn_out_of_memory(error);
    else if (status == CORNU_OK)
        add_plane(pool, tracers, motion->axes, sites, nodes, overview);
    free(tracers.items);
    free(sites);
    free(nodes);
    return status;
}

static cornu_status add_all(cn_pool *pool, const cornu_table *tracks, cn_motion *motion,
                            json_t *overview, cn_error *error)
{
    CN_TRY(cn_motion_read(tracks, 0, false, motion, error));
    json_object_set_new(overview, "axes", json_integer(motion->axes));
    CN_TRY(add_displacements(motion, overview, error));
    CN_TRY(add_longest(pool, motion, overview, error));
    return add_flow(pool, motion, overview, error);
}

cornu_status cn_motion_overview(cn_pool *pool, const cornu_table *tracks, json_t *overview,
                                cn_error *error)
{
    cn_motion motion = {0};
    const cornu_status status = add_all(pool, tracks, &motion, overview, error);
    cn_motion_release(&motion);
    return status;
}
