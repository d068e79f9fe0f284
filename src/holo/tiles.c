#include "holo/tiles.h"

#include "core/arithmetic.h"
#include "core/points.h"
#include "holo/cone/cone.h"
#include "holo/contrast.h"

#include <math.h>
#include <stdlib.h>

enum { PARTICLES_PORT = CN_DARK_PORT + 1 };
enum { PLANES = 8192, LEAST_SIDE = 17 };

/* Particles share a plane if it is this near to each, in depths of focus. */
#define DEFOCUS 0.1

typedef struct tiler {
    cn_geometry geometry;
    cn_contrast *contrast;
    cn_sweep *sweep; /* NULL in a diverging beam, where the cone serves */
    cn_cone cone;
    double pixel; /* true, of the plane in hand */
    cn_buffer *plane_on_device;
    float *plane;
    cn_points particles; /* in order of z */
    size_t done, done_in_plane;
} tiler;

static cornu_status prepare(cn_step *step, void *state)
{
    tiler *self = state;
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    const cn_value *z = cn_step_value(step, "z");
    const cn_optics optics = cn_optics_of(step);
    const double span =
        cn_equivalent_depth(&optics, z->last) - cn_equivalent_depth(&optics, z->number);
    const double spacing = fmax(span / PLANES, 1e-3);
    CN_TRY(cn_geometry_of(step, format.width, format.height, spacing, &self->geometry));
    CN_TRY(cn_contrast_create(step, &self->geometry, 0, &self->contrast));
    const size_t bytes = (size_t)format.width * (size_t)format.height * sizeof(float);
    self->plane = malloc(bytes);
    if (!self->plane)
        return cn_out_of_memory(step->error);
    self->plane_on_device = cn_arena_buffer(&step->arena, bytes);
    if (optics.source_distance > 0)
        return cn_cone_create(&step->arena, &self->geometry, &self->cone, step->error);
    return cn_sweep_create(&step->arena, &self->geometry, &self->sweep, step->error);
}

static int by_depth(const void *first, const void *second)
{
    const cn_point *a = first, *b = second;
    if (a->at[2] != b->at[2])
        return a->at[2] < b->at[2] ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static cornu_status load(cn_step *step, tiler *self)
{
    free(self->particles.items);
    self->done = self->done_in_plane = 0;
    CN_TRY(cn_points_read(cn_step_input_table(step, PARTICLES_PORT), CN_NEEDS_Z, &self->particles,
                          step->error));
    qsort(self->particles.items, self->particles.count, sizeof(cn_point), by_depth);
    const cn_buffer *contrast;
    CN_TRY(cn_contrast_run(self->contrast, step, &contrast));
    if (self->sweep)
        cn_sweep_load(self->sweep, contrast);
    else
        cn_cone_load(&self->cone, contrast);
    return CORNU_OK;
}

static double within_range(const cn_planes *planes, double z)
{
    return CN_CLAMP(z, planes->first, planes->first + (planes->count - 1) * planes->step);
}

static double pixel_at(const cn_geometry *geometry, double z)
{
    return geometry->sensor_pixel /
           cn_magnification(&geometry->optics, within_range(&geometry->true_planes, z));
}

static void make_plane(tiler *self, double z)
{
    const cn_planes *planes = &self->geometry.true_planes;
    z = within_range(planes, z);
    self->pixel = pixel_at(&self->geometry, z);
    if (self->sweep)
        cn_sweep_planes(self->sweep, (int)rint((z - planes->first) / planes->step), 1,
                        CN_PLANE_AMPLITUDE, self->plane_on_device);
    else
        cn_cone_plane_at(&self->cone, z, self->pixel, CN_PLANE_AMPLITUDE, 0, self->plane_on_device);
}

/* Makes the plane that serves as many of the next particles as possible. */
static cornu_status next_plane(cn_step *step, tiler *self)
{
    const cn_optics *optics = &self->geometry.optics;
    const cn_point *particles = self->particles.items;
    double limit = INFINITY;
    size_t end = self->done;
    for (; end < self->particles.count; end++) {
        /* The edge of a large particle blurs sooner than its outline. */
        const double pixel = pixel_at(&self->geometry, particles[end].at[2]);
        const double detail = fmin(fmax(particles[end].diameter, 2 * pixel), 8 * pixel);
        const double slack = DEFOCUS * cn_depth_of_focus(optics, detail);
        limit = fmin(limit, particles[self->done].at[2] + 2 * slack);
        if (particles[end].at[2] > limit)
            break;
    }
    self->done_in_plane = end;
    make_plane(self, (particles[self->done].at[2] + particles[end - 1].at[2]) / 2);
    return cn_buffer_read(step->device, self->plane_on_device, 0, self->plane,
                          self->plane_on_device->bytes, step->error);
}

/* Beyond the frame, the square shows undisturbed light. */
static cornu_status give_square(cn_step *step, const tiler *self, const cn_point *particle)
{
    const int width = self->geometry.width, height = self->geometry.height;
    const double pixel = self->pixel;
    /* A magnified plane keeps its centre on the axis. */
    const double shift = (1 - self->geometry.sensor_pixel / pixel) / 2;
    const int side = (int)fmin(fmax(2.5 * particle->diameter / pixel, LEAST_SIDE),
                               1.25 * CN_MAX(width, height)) |
                     1;
    const cn_corner corner = cn_corner_of(&step->metadata);
    const double x_um = particle->at[0] - corner.x * self->geometry.sensor_pixel;
    const double y_um = particle->at[1] - corner.y * self->geometry.sensor_pixel;
    const long left = lrint(x_um / pixel + shift * (width - 1)) - side / 2;
    const long top = lrint(y_um / pixel + shift * (height - 1)) - side / 2;
    cornu_array *square;
    CN_TRY(cn_step_output(step, 0, (cn_image_format){CORNU_FLOAT32, 1, side, side, 1}, &square));
    float *values = malloc(cn_array_frame_bytes(square)), *value = values;
    if (!values)
        return cn_out_of_memory(step->error);
    for (long y = top; y < top + side; y++)
        for (long x = left; x < left + side; x++)
            *value++ = x >= 0 && x < width && y >= 0 && y < height ? self->plane[y * width + x] : 1;
    square->metadata.frame = (double)particle->row;
    square->metadata.pixel_um = pixel;
    cn_buffer_write(step->device, square->buffer, 0, values, cn_array_frame_bytes(square));
    free(values);
    return CORNU_OK;
}

/* Each piece is a particle. */
static cornu_status process(cn_step *step, void *state)
{
    tiler *self = state;
    if (step->piece == 0)
        CN_TRY(load(step, self));
    if (self->done == self->particles.count)
        return CORNU_OK;
    if (self->done == self->done_in_plane)
        CN_TRY(next_plane(step, self));
    CN_TRY(give_square(step, self, &self->particles.items[self->done++]));
    step->more = self->done < self->particles.count;
    return CORNU_OK;
}

static void release(void *state)
{
    tiler *self = state;
    cn_sweep_destroy(self->sweep);
    cn_cone_destroy(&self->cone);
    cn_contrast_destroy(self->contrast);
    free(self->plane);
    free(self->particles.items);
}

// clang-format off
const cornu_descriptor cn_holo_tiles = {
    .name = "tiles",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){
        CN_HOLOGRAM_INPUTS, {.name = "particles", .type = CN_TABLE, .use = CN_CONSTANT}, {0}},
    .outputs = (const cornu_field[]){{.name = "tiles", .type = CN_IMAGE}, {0}},
    .parameters = (const cornu_field[]){
        CN_OPTICS_PARAMETERS, CN_PROPAGATION_PARAMETERS, CN_CONTRAST_PARAMETERS, {0}},
    .state_size = sizeof(tiler),
    .prepare = prepare,
    .process = process,
    .release = release,
};
// clang-format on
