#include "holo/threshold/refocus.h"

#include "core/arithmetic.h"
#include "holo/threshold/refocus.cl.h"

#include <math.h>
#include <stdlib.h>

enum { PARTS = 32, GROUP = 128, MOST_CHUNK = 16 };

void cn_refocuser_free(cn_refocuser *refocuser)
{
    cn_sweep_destroy(refocuser->sweep);
    free(refocuser->host_sums);
    free(refocuser->targets);
}

cornu_status cn_refocuser_add(cn_refocuser *refocuser, cn_refocus_target target, cn_error *error)
{
    if (refocuser->count == refocuser->capacity) {
        const size_t capacity = 2 * refocuser->capacity + 64;
        cn_refocus_target *targets = realloc(refocuser->targets, capacity * sizeof *targets);
        if (!targets)
            return cn_out_of_memory(error);
        refocuser->targets = targets;
        refocuser->capacity = capacity;
    }
    const cn_planes *planes = &refocuser->geometry.planes;
    const double last = planes->count - 1;
    target.first = (int)CN_CLAMP(floor((target.near - planes->first) / planes->step), 0, last);
    target.last = (int)CN_CLAMP(ceil((target.far - planes->first) / planes->step), 0, last);
    target.best = target.first;
    target.previous = target.before = target.after = NAN;
    target.peak = -1;
    refocuser->targets[refocuser->count++] = target;
    return CORNU_OK;
}

/* The sweep comes last, as it sizes its batches from the memory left. */
static cornu_status take_memory(cn_refocuser *self, cn_arena *arena, cn_error *error)
{
    const size_t field_bytes =
        (size_t)self->geometry.width * (size_t)self->geometry.height * 2 * sizeof(float);
    if (self->fields->bytes < field_bytes)
        self->fields = cn_arena_buffer(arena, field_bytes);
    CN_TRY(cn_device_status(arena->device, error));
    self->chunk = (int)CN_MIN(self->fields->bytes / field_bytes, (size_t)MOST_CHUNK);
    const size_t sum_bytes = (size_t)self->chunk * GROUP * PARTS * sizeof(float);
    self->boxes = cn_arena_buffer(arena, GROUP * sizeof(cn_box));
    self->sums = cn_arena_buffer(arena, sum_bytes);
    free(self->host_sums);
    self->host_sums = malloc(sum_bytes);
    return self->host_sums ? cn_sweep_create(arena, &self->geometry, &self->sweep, error)
                           : cn_out_of_memory(error);
}

/* Near the hologram plane the twin image adds to every slope, which would pull the focus there. */
static double twin_gain(const cn_planes *planes, int plane)
{
    const double z = planes->first / planes->step + plane;
    return 1 + 0.5 / (1 + z * z);
}

static void follow_peak(cn_refocus_target *target, int plane, double sum)
{
    if (plane < target->first || plane > target->last)
        return;
    if (sum > target->peak) {
        target->best = plane;
        target->before = target->previous;
        target->peak = sum;
        target->after = NAN;
    } else if (plane == target->best + 1) {
        target->after = sum;
    }
    target->previous = sum;
}

static cornu_status measure_group(cn_refocuser *self, cn_device *device,
                                  cn_refocus_target *const *group, int size, int first, int planes,
                                  cn_error *error)
{
    cn_box boxes[GROUP];
    for (int i = 0; i < size; i++)
        boxes[i] = group[i]->box;
    cn_buffer_write(device, self->boxes, 0, boxes, (size_t)size * sizeof *boxes);
    cn_launch_refocus_sums(device, (cn_grid){.x = PARTS, .y = size, .z = planes}, self->fields,
                           self->geometry.width, self->geometry.height, self->boxes, size, PARTS,
                           self->sums);
    CN_TRY(cn_buffer_read(device, self->sums, 0, self->host_sums,
                          (size_t)planes * (size_t)size * PARTS * sizeof(float), error));
    const float *next = self->host_sums;
    for (int plane = first; plane < first + planes; plane++)
        for (int i = 0; i < size; i++) {
            double sum = 0;
            for (int part = 0; part < PARTS; part++)
                sum += *next++;
            follow_peak(group[i], plane, sum / twin_gain(&self->geometry.planes, plane));
        }
    return CORNU_OK;
}

static cornu_status measure_chunk(cn_refocuser *self, cn_device *device, int first, int planes,
                                  cn_error *error)
{
    cn_sweep_planes(self->sweep, first, planes, CN_PLANE_COMPLEX, self->fields);
    cn_refocus_target *group[GROUP];
    int size = 0;
    for (size_t i = 0; i < self->count; i++) {
        cn_refocus_target *target = &self->targets[i];
        if (target->first < first + planes && target->last >= first)
            group[size++] = target;
        if (size == GROUP || (size > 0 && i + 1 == self->count)) {
            CN_TRY(measure_group(self, device, group, size, first, planes, error));
            size = 0;
        }
    }
    return CORNU_OK;
}

/* The first plane from `plane` on that a target needs, or the number of planes. */
static int next_plane(const cn_refocuser *self, int plane)
{
    int next = self->geometry.planes.count;
    for (size_t i = 0; i < self->count; i++)
        if (self->targets[i].last >= plane)
            next = CN_MIN(next, CN_MAX(self->targets[i].first, plane));
    return next;
}

cornu_status cn_refocuser_run(cn_refocuser *refocuser, cn_arena *arena, const cn_buffer *contrast,
                              cn_error *error)
{
    if (!refocuser->sweep)
        CN_TRY(take_memory(refocuser, arena, error));
    cn_sweep_load(refocuser->sweep, contrast);
    const cn_planes *planes = &refocuser->geometry.planes;
    for (int first = next_plane(refocuser, 0); first < planes->count;
         first = next_plane(refocuser, first + refocuser->chunk))
        CN_TRY(measure_chunk(refocuser, arena->device, first,
                             CN_MIN(refocuser->chunk, planes->count - first), error));
    for (size_t i = 0; i < refocuser->count; i++) {
        cn_refocus_target *target = &refocuser->targets[i];
        const double bend = 2 * target->peak - target->before - target->after;
        const double shift = bend > 0 ? (target->after - target->before) / (2 * bend) : 0;
        target->z = planes->first + (target->best + shift) * planes->step;
    }
    return CORNU_OK;
}
