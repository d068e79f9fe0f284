/* The operation `holo.simulate`: holograms of known particles. */
#include "core/arithmetic.h"
#include "core/random.h"
#include "core/text.h"
#include "holo/simulate/render.h"

#include <math.h>
#include <stdlib.h>

enum { LIST_PORT };
enum { HOLOGRAM_PORT, TRUTH_PORT };
enum { DEFAULT_COUNT = 100, MAX_FRAMES = 1000000, MAX_SCATTERED = 10000000, FLOAT_BITS = 32 };
#define MAX_LENGTH 1e7 /* um */

/* Streams of random numbers, so that the noise does not depend on the particles. */
enum { PARTICLE_STREAM, NOISE_STREAM };

typedef struct simulator {
    cn_points particles;
    const cn_column *names; /* the list's column `particle`, if it holds whole numbers */
    cn_sensor sensor;
    cn_renderer renderer;
} simulator;

static double number(const cn_step *step, const char *name)
{
    return cn_step_value(step, name)->number;
}

static uint64_t stream_of(const cn_step *step, int stream)
{
    return cn_random_bits((uint64_t)number(step, "seed"), (uint64_t)stream);
}

static cornu_status check(cn_step *step)
{
    const int bits = (int)number(step, "bits");
    if (cn_step_value(step, "source_distance")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "source_distance: only plane waves are simulated");
    if (bits > 16 && bits != FLOAT_BITS)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "bits: %d is no camera's depth; give at most 16, or 32 for floats", bits);
    if (cn_step_value(step, "z")->step != 0 || cn_step_value(step, "diameter")->step != 0)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z and diameter take a value or a range A:B here, without a step");
    return CORNU_OK;
}

/* Values are floats, which print briefly. */
static double draw(uint64_t stream, size_t index, double low, double high)
{
    return (float)(low + (high - low) * cn_random_share(stream, index));
}

/* Copies the first frame's particles to the later ones, carried along x as between two walls at the
 * ends of the range z. What leaves on one side comes back on the other. */
static void let_drift(const cn_step *step, cn_points *particles, size_t count)
{
    const cn_value *z = cn_step_value(step, "z");
    const double span = cn_step_value(step, "size")->width * number(step, "pixel");
    for (size_t i = count; i < particles->count; i++) {
        cn_point particle = particles->items[i % count];
        const double depth =
            z->last > z->number ? (particle.at[2] - z->number) / (z->last - z->number) : 0.5;
        particle.frame = (int64_t)(i / count);
        const double x = particle.at[0] +
                         (double)particle.frame * number(step, "drift") * 4 * depth * (1 - depth);
        particle.at[0] = (float)(x - span * floor(x / span));
        particles->items[i] = particle;
    }
}

static cornu_status scatter_particles(cn_step *step, cn_points *particles)
{
    const cn_value *z = cn_step_value(step, "z"), *size = cn_step_value(step, "size");
    if (!z->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z: give the depths to fill, such as 100um:1mm, or a list of particles");
    const double pixel = number(step, "pixel");
    cn_value diameter = *cn_step_value(step, "diameter"), count = *cn_step_value(step, "count");
    if (!diameter.known)
        diameter = (cn_value){.parts = 1, .number = 4 * pixel, .last = 4 * pixel};
    if (!count.known)
        count = (cn_value){.parts = 1, .number = DEFAULT_COUNT};
    cn_step_resolve(step, "diameter", diameter);
    cn_step_resolve(step, "count", count);

    if (number(step, "frames") > 1 &&
        (count.number == 0 || count.number * number(step, "frames") > MAX_SCATTERED))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "frames: all of them together must hold from 1 to %d particles",
                       MAX_SCATTERED);
    particles->count = (size_t)(count.number * number(step, "frames"));
    particles->items = calloc(particles->count + 1, sizeof(cn_point));
    if (!particles->items)
        return cn_out_of_memory(step->error);
    const uint64_t stream = stream_of(step, PARTICLE_STREAM);
    for (size_t i = 0; i < (size_t)count.number; i++)
        particles->items[i] =
            (cn_point){.at = {draw(stream, 4 * i, 0, (size->width - 1) * pixel),
                              draw(stream, 4 * i + 1, 0, (size->height - 1) * pixel),
                              draw(stream, 4 * i + 2, z->number, z->last)},
                       .diameter = draw(stream, 4 * i + 3, diameter.number, diameter.last)};
    let_drift(step, particles, (size_t)count.number);
    return CORNU_OK;
}

static cornu_status read_particles(cn_step *step, simulator *self)
{
    const cn_value *diameter = cn_step_value(step, "diameter");
    if (cn_step_value(step, "z")->known || cn_step_value(step, "count")->known ||
        (diameter->known && diameter->last != diameter->number))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z, count and a range of diameters are for random particles, not a list");
    if (number(step, "frames") > 1 || number(step, "drift") != 0)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "frames and drift are for random particles; give the list a column frame");
    const cornu_table *list = cn_step_input_table(step, LIST_PORT);
    CN_TRY(cn_points_read(list, CN_NEEDS_Z | (diameter->known ? 0 : CN_NEEDS_DIAMETER),
                          &self->particles, step->error));
    for (size_t i = 0; i < self->particles.count; i++) {
        cn_point *particle = &self->particles.items[i];
        if (diameter->known)
            particle->diameter = diameter->number;
        const double *at = particle->at;
        if (fmax(fmax(fabs(at[0]), fabs(at[1])), fmax(fabs(at[2]), particle->diameter)) >
            MAX_LENGTH)
            return cn_fail(step->error, CORNU_ERROR_DATA, "data row %zu has a length above %s",
                           particle->row + 1, cn_length_label(MAX_LENGTH).text);
        if (particle->frame >= MAX_FRAMES)
            return cn_fail(step->error, CORNU_ERROR_DATA, "frame in data row %zu must be below %d",
                           particle->row + 1, MAX_FRAMES);
    }
    const cn_column *names = cn_column_named(list, "particle");
    self->names = names && names->type == CORNU_COLUMN_INTEGER ? names : NULL;
    return CORNU_OK;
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
                       .read_noise = (float)number(step, "read_noise")};
}

static cornu_status prepare(cn_step *step, void *state)
{
    simulator *self = state;
    CN_TRY(cn_step_has_input(step, LIST_PORT) ? read_particles(step, self)
                                              : scatter_particles(step, &self->particles));
    size_t most = 0;
    for (size_t first = 0; first < self->particles.count;) {
        const size_t count =
            cn_points_in_frame(&self->particles, self->particles.items[first].frame).count;
        most = CN_MAX(most, count);
        first += count;
    }
    self->sensor = sensor_of(step);
    const cn_optics optics = cn_optics_of(step);
    return cn_renderer_start(&self->renderer, &step->arena, &optics, &self->sensor, most,
                             step->error);
}

static cornu_status give_truth(cn_step *step, const simulator *self, cn_points particles)
{
    static const cn_column_spec columns[] = {
        {"frame", CORNU_COLUMN_INTEGER},    {"x_um", CORNU_COLUMN_REAL},
        {"y_um", CORNU_COLUMN_REAL},        {"z_um", CORNU_COLUMN_REAL},
        {"diameter_um", CORNU_COLUMN_REAL}, {"particle", CORNU_COLUMN_INTEGER}};
    cornu_table *truth;
    CN_TRY(
        cn_step_output_table(step, TRUTH_PORT, columns, CN_COUNT(columns) - !self->names, &truth));
    CN_TRY(cn_table_resize(truth, particles.count, step->error));
    for (size_t row = 0; row < particles.count; row++) {
        const cn_point *particle = &particles.items[row];
        truth->columns[0].integers[row] = particle->frame;
        for (int axis = 0; axis < 3; axis++)
            truth->columns[1 + axis].reals[row] = particle->at[axis];
        truth->columns[4].reals[row] = particle->diameter;
        if (self->names)
            truth->columns[5].integers[row] = self->names->integers[particle->row];
    }
    return CORNU_OK;
}

/* Each piece is a frame. */
static cornu_status flush(cn_step *step, void *state)
{
    simulator *self = state;
    const int64_t frame = (int64_t)step->piece;
    const cn_points particles = cn_points_in_frame(&self->particles, frame);
    cn_sensor *sensor = &self->sensor;
    const uint64_t key = cn_random_bits(stream_of(step, NOISE_STREAM), step->piece);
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
    cn_render(&self->renderer, particles, sensor, image->buffer);
    step->more = cn_points_seek(&self->particles, frame + 1) < self->particles.count;
    if (step->more)
        step->piece_count = (size_t)self->particles.items[self->particles.count - 1].frame + 1;
    CN_TRY(give_truth(step, self, particles));
    return cn_device_status(step->device, step->error);
}

static void release(void *state)
{
    simulator *self = state;
    free(self->particles.items);
    cn_renderer_release(&self->renderer);
}

// clang-format off
const cornu_descriptor cn_holo_simulate = {
    .name = "holo.simulate",
    .summary = "Make holograms of known particles, with their truth",
    .help = "Opaque discs in a plane wave, by exact scalar diffraction and single scattering. "
            "Light is integrated over each pixel, and what leaves the frame is lost.\n"
            "Particles are scattered at random over the frame and the range z, or come from a "
            "list with the columns x_um, y_um, z_um and diameter_um. A column frame in the list "
            "gives several frames. The same seed gives the same particles and noise.",
    .example = "cornu holo simulate --wavelength 632.8nm --pixel 0.75um --z 100um:1mm --count 500 "
               "--diameter 2um:6um --noise 0.02 -o hologram.png\n"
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
