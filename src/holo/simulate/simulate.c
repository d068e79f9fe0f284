/* The operation `holo.simulate`: holograms of known particles. */
#include "core/arithmetic.h"
#include "core/random.h"
#include "holo/simulate/render.h"

#include <math.h>
#include <stdlib.h>

enum { HOLOGRAM_PORT, TRUTH_PORT };
enum { FLOAT_BITS = 32 };

typedef struct simulator {
    cn_scene scene;
    cn_sensor sensor;
    const cn_renderer *renderer;
    void *renderer_state;
} simulator;

static double number(const cn_step *step, const char *name)
{
    return cn_step_value(step, name)->number;
}

static cornu_status check(cn_step *step)
{
    const int bits = (int)number(step, "bits");
    if (bits > 16 && bits != FLOAT_BITS)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "bits: %d is no camera's depth; give at most 16, or 32 for floats", bits);
    return cn_scene_check(step);
}

static cn_sensor sensor_of(const cn_step *step)
{
    const cn_value *size = cn_step_value(step, "size");
    const int bits = (int)number(step, "bits");
    const double top = exp2(bits) - 1, noise = number(step, "noise");
    /* The beam is a little off centre, as real ones are. */
    const double centre_x = 0.45 * (size->width - 1), centre_y = 0.55 * (size->height - 1);
    const double corner = fmax(hypot(size->width - 1 - centre_x, centre_y), 1);
    return (cn_sensor){.width = (int)size->width,
                       .height = (int)size->height,
                       .oversample = (int)number(step, "oversample"),
                       .bytes = CN_DIVIDE_UP(bits, 8),
                       .level = (float)(top * number(step, "level")),
                       .top = (float)top,
                       .falloff = (float)(-log1p(-number(step, "falloff")) / (corner * corner)),
                       .centre_x = (float)centre_x,
                       .centre_y = (float)centre_y,
                       .electrons = noise > 1e-9 ? (float)(1 / (noise * noise)) : 0,
                       .read_noise = (float)number(step, "read_noise"),
                       .amplitude_factor = (float)number(step, "amplitude_factor")};
}

static cornu_status prepare(cn_step *step, void *state)
{
    simulator *self = state;
    const cn_scene *scene = &self->scene;
    CN_TRY(cn_scene_read(step, &self->scene));
    self->sensor = sensor_of(step);
    self->renderer = cn_renderer_for(scene);
    self->renderer_state = calloc(1, self->renderer->state_size);
    if (!self->renderer_state)
        return cn_out_of_memory(step->error);
    return self->renderer->start(self->renderer_state, &step->arena, scene, &self->sensor,
                                 step->error);
}

static cornu_status give_truth(cn_step *step, const cn_scene *scene, cn_points particles)
{
    cn_column_spec columns[7] = {{"frame", CORNU_COLUMN_INTEGER},
                                 {"x_um", CORNU_COLUMN_REAL},
                                 {"y_um", CORNU_COLUMN_REAL},
                                 {"z_um", CORNU_COLUMN_REAL},
                                 {"diameter_um", CORNU_COLUMN_REAL}};
    size_t count = 5;
    if (scene->names)
        columns[count++] = (cn_column_spec){"particle", CORNU_COLUMN_INTEGER};
    if (scene->has_spheres)
        columns[count++] = (cn_column_spec){"refractive_index", CORNU_COLUMN_REAL};
    cornu_table *truth;
    CN_TRY(cn_step_output_table(step, TRUTH_PORT, columns, count, &truth));
    CN_TRY(cn_table_resize(truth, particles.count, step->error));
    for (size_t row = 0; row < particles.count; row++) {
        const cn_point *particle = &particles.items[row];
        truth->columns[0].integers[row] = particle->frame;
        for (int axis = 0; axis < 3; axis++)
            truth->columns[1 + axis].reals[row] = particle->at[axis];
        truth->columns[4].reals[row] = particle->diameter;
        if (scene->names)
            truth->columns[5].integers[row] = scene->names->integers[particle->row];
        if (scene->has_spheres)
            truth->columns[count - 1].reals[row] = scene->indices[particle->row];
    }
    return CORNU_OK;
}

/* Each piece is a frame. */
static cornu_status flush(cn_step *step, void *state)
{
    simulator *self = state;
    const int64_t frame = (int64_t)step->piece;
    const cn_points *all = &self->scene.particles, particles = cn_points_in_frame(all, frame);
    cn_sensor *sensor = &self->sensor;
    const uint64_t key = cn_random_bits(cn_random_stream_of(step, CN_NOISE_STREAM), step->piece);
    sensor->key_low = (uint32_t)key;
    sensor->key_high = (uint32_t)(key >> 32);

    const cornu_dtype dtype = sensor->bytes == 1   ? CORNU_UINT8
                              : sensor->bytes == 2 ? CORNU_UINT16
                                                   : CORNU_FLOAT32;
    cornu_array *image;
    CN_TRY(cn_step_output(step, HOLOGRAM_PORT,
                          (cn_image_format){dtype, 1, sensor->height, sensor->width, 1}, &image));
    image->metadata.frame = (double)frame;
    image->metadata.pixel_um = number(step, "pixel");
    image->metadata.bit_depth = dtype == CORNU_FLOAT32 ? NAN : number(step, "bits");
    self->renderer->render(self->renderer_state, particles, sensor, image->buffer);
    step->more = cn_points_seek(all, frame + 1) < all->count;
    if (step->more)
        step->piece_count = (size_t)all->items[all->count - 1].frame + 1;
    CN_TRY(give_truth(step, &self->scene, particles));
    return cn_device_status(step->device, step->error);
}

static void release(void *state)
{
    simulator *self = state;
    if (self->renderer_state)
        self->renderer->release(self->renderer_state);
    free(self->renderer_state);
    cn_scene_release(&self->scene);
}

// clang-format off
const cornu_descriptor cn_holo_simulate = {
    .name = "holo.simulate",
    .summary = "Make holograms of known particles, with their truth",
    .help = "Opaque discs, or with a refractive index Lorenz-Mie spheres, by single scattering. "
            "The light is a plane wave polarised along x, seen directly or through a lens, or it "
            "comes from a point source. It is integrated over each pixel, and what leaves the "
            "frame is lost.\n"
            "Particles are scattered at random over the frame and the range z, or come from a "
            "list with the columns x_um, y_um, z_um and diameter_um, and refractive_index for "
            "spheres. A column frame in the list gives several frames. The same seed gives the "
            "same particles and noise.",
    .example = "cornu holo simulate --wavelength 632.8nm --pixel 0.75um --z 100um:1mm --count 500 "
               "--diameter 2um:6um --noise 0.02 -o hologram.png\n"
               "cornu holo simulate --wavelength 532nm --pixel 0.65um --index 1.333 --z 40um:800um "
               "--diameter 3um --particle-index 1.598 --na 0.3 --coma 0.3 -o beads.png\n"
               "cornu holo simulate --wavelength 532nm --pixel 5um --size 640x480 --particles "
               "list.csv --bits 12 -o frames.tif",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){
        {.name = "particles", .type = CN_TABLE, .use = CN_CONSTANT,
         .help = "A list of particles, in place of random ones"},
        {0}},
    .outputs = (const cornu_field[]){
        {.name = "hologram", .type = CN_IMAGE, .sized_as = "size", .help = "The frames"},
        {.name = "truth", .type = CN_TABLE, .use = CN_REQUIRED, .help = "The particles in them"},
        {0}},
    .parameters = (const cornu_field[]){
        CN_LIGHT_PARAMETERS,
        {.name = "size", .type = CN_SIZE, .default_value = "1024x1024", .minimum = "1x1",
         .maximum = "16384x16384", .help = "Width and height of a frame, in pixels"},
        {.name = "z", .type = CN_LENGTH_RANGE, .minimum = "-10m", .maximum = "10m",
         .help = "Depths of the random particles, from the hologram plane towards the light"},
        {.name = "count", .type = CN_INTEGER, .default_value = "auto", .minimum = "0",
         .maximum = "10000000", .help = "How many random particles; auto is 100"},
        {.name = "diameter", .type = CN_LENGTH_RANGE, .default_value = "auto", .minimum = "1nm",
         .maximum = "100mm", .help = "Diameter, or a range to draw from evenly; auto is the "
         "list's, or 4 pixels"},
        {.name = "particle_index", .type = CN_REAL, .minimum = "0.1", .maximum = "10",
         .help = "Makes all particles clear spheres of this refractive index"},
        {.name = "na", .type = CN_REAL, .minimum = "0.001", .maximum = "5",
         .help = "Numerical aperture of a lens between the particles and the sensor"},
        {.name = "astigmatism", .type = CN_REAL, .minimum = "-20", .maximum = "20",
         .help = "The lens's astigmatism, in waves at the rim"},
        {.name = "astigmatism_angle", .type = CN_REAL, .minimum = "-360", .maximum = "360",
         .help = "Its direction, in degrees from x towards y"},
        {.name = "coma", .type = CN_REAL, .minimum = "-20", .maximum = "20",
         .help = "The lens's coma, in waves at the rim"},
        {.name = "coma_angle", .type = CN_REAL, .minimum = "-360", .maximum = "360",
         .help = "Its direction, in degrees from x towards y"},
        {.name = "spherical", .type = CN_REAL, .minimum = "-20", .maximum = "20",
         .help = "The lens's spherical aberration, in waves at the rim"},
        {.name = "amplitude_factor", .type = CN_REAL, .default_value = "1", .minimum = "0",
         .maximum = "10", .help = "Scales the scattered field; real microscopes have about 0.7"},
        {.name = "frames", .type = CN_INTEGER, .default_value = "1", .minimum = "1",
         .maximum = "1000000", .help = "How many frames to show the random particles in"},
        {.name = "drift", .type = CN_LENGTH, .default_value = "0", .minimum = "-10m",
         .maximum = "10m",
         .help = "How far they move along x in a frame, in the middle of the range z; as in a "
         "channel, it falls to 0 at both ends"},
        {.name = "seed", .type = CN_INTEGER, .default_value = "0", .minimum = "0",
         .maximum = "4294967295", .help = "Picks the particles and the noise"},
        {.name = "noise", .type = CN_REAL, .default_value = "0", .minimum = "0", .maximum = "10",
         .help = "Shot noise as a share of the beam: 0.02 is that of 2500 electrons"},
        {.name = "read_noise", .type = CN_REAL, .default_value = "0", .minimum = "0",
         .maximum = "10",
         .help = "Noise that does not depend on the light, as a share of the beam"},
        {.name = "falloff", .type = CN_REAL, .default_value = "0", .minimum = "0",
         .maximum = "0.999",
         .help = "How much dimmer a Gaussian beam is in the darkest corner: 0.3 is 30%"},
        {.name = "bits", .type = CN_INTEGER, .default_value = "8", .minimum = "1", .maximum = "32",
         .help = "Bits in a pixel, up to 16; 32 gives unrounded floats with the beam at 1"},
        {.name = "level", .type = CN_REAL, .default_value = "0.4", .minimum = "0.0001",
         .maximum = "10", .help = "The beam as a share of the greatest pixel value"},
        {.name = "oversample", .type = CN_INTEGER, .default_value = "2", .minimum = "2",
         .maximum = "8",
         .help = "Samples along a pixel's side; raise it for particles under 2 pixels wide"},
        {0}},
    .state_size = sizeof(simulator),
    .check = check,
    .prepare = prepare,
    .flush = flush,
    .release = release,
};
// clang-format on
