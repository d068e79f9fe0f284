/* A sweep takes a real image and is linear. So two carry back the parts of the retrieved field,
 * with whatever kernel, padding and beam the geometry has. */
#include "core/arithmetic.h"
#include "holo/spectrum.cl.h"
#include "holo/sweep_engine.h"
#include "holo/volume_retrieval.cl.h"
#include "holo/volume_retrieval.h"

enum { REAL, IMAGINARY, PARTS };

/* Planes are made one by one, but all-in-focus makes them twice unless one chunk holds all. */
enum { BATCH = 32 };

typedef struct twin_free_sweep {
    cn_volume_retrieval retrieval;
    int plane_count;
    cn_sweep *sweeps[PARTS];
    cn_buffer *fields[PARTS]; /* a complex plane each; while loading, that part on the sensor */
} twin_free_sweep;

static cornu_status create(void *state, cn_arena *arena, const cn_geometry *geometry, int *batch,
                           cn_error *error)
{
    twin_free_sweep *self = state;
    *batch = CN_MIN(*batch, BATCH);
    self->plane_count = geometry->planes.count;
    for (int part = 0; part < PARTS; part++)
        self->fields[part] =
            cn_arena_buffer(arena, (size_t)geometry->width * geometry->height * 2 * sizeof(float));
    CN_TRY(cn_volume_retrieval_create(&self->retrieval, arena, geometry, error));
    for (int part = 0; part < PARTS; part++)
        CN_TRY(geometry->optics.source_distance > 0
                   ? cn_sweep_create_true(arena, geometry, &self->sweeps[part], error)
                   : cn_sweep_create_within(arena, geometry, 1, &self->sweeps[part], error));
    return CORNU_OK;
}

static void destroy(void *state)
{
    twin_free_sweep *self = state;
    cn_volume_retrieval_destroy(&self->retrieval);
    for (int part = 0; part < PARTS; part++)
        cn_sweep_destroy(self->sweeps[part]);
}

static void load(void *state, const cn_buffer *contrast)
{
    const twin_free_sweep *self = state;
    cn_volume_retrieval_run(&self->retrieval, contrast, self->fields[REAL],
                            self->fields[IMAGINARY]);
    for (int part = 0; part < PARTS; part++)
        cn_sweep_load(self->sweeps[part], self->fields[part]);
}

static cn_grid frame_grid(const twin_free_sweep *self)
{
    return (cn_grid){self->retrieval.frame_width, self->retrieval.frame_height};
}

/* The plane's field, less the beam. */
static const cn_buffer *scatter(const twin_free_sweep *self, int plane)
{
    const cn_grid frame = frame_grid(self);
    for (int part = 0; part < PARTS; part++)
        cn_sweep_planes(self->sweeps[part], plane, 1, CN_PLANE_COMPLEX, self->fields[part]);
    cn_launch_volume_join_parts(self->retrieval.device, (cn_grid){.x = frame.x * frame.y},
                                self->fields[IMAGINARY], self->fields[REAL]);
    return self->fields[REAL];
}

static void give_planes(void *state, int first, int count, cn_plane_kind kind, cn_buffer *planes)
{
    const twin_free_sweep *self = state;
    const cn_grid frame = frame_grid(self);
    for (int i = 0; i < count; i++)
        cn_launch_field_to_planes(self->retrieval.device, frame, scatter(self, first + i), frame.x,
                                  frame.y, 1, (int)kind, frame.x, frame.y, i, planes);
}

static void give_minimum(void *state, cn_buffer *minimum)
{
    const twin_free_sweep *self = state;
    cn_device *device = self->retrieval.device;
    const cn_grid frame = frame_grid(self);
    const uint32_t infinity = 0x7f800000u;
    cn_buffer_fill(device, minimum, infinity, (size_t)frame.x * frame.y * sizeof(float));
    for (int plane = 0; plane < self->plane_count; plane++)
        cn_launch_field_to_least(device, frame, scatter(self, plane), frame.x, frame.y, 1, frame.x,
                                 minimum);
    cn_launch_power_to_amplitude(device, frame, frame.x, minimum);
}

const cn_sweep_engine cn_twin_free_sweep = {.state_size = sizeof(twin_free_sweep),
                                            .create = create,
                                            .destroy = destroy,
                                            .load = load,
                                            .planes = give_planes,
                                            .minimum = give_minimum};
