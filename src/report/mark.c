/* The operation `mark`: frames with a ring round each particle. */
#include "core/arithmetic.h"
#include "core/points.h"
#include "core/text.h"
#include "image/convert.h"
#include "report/canvas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { IMAGE_PORT, PARTICLES_PORT };
enum { LEGEND_ROWS = CN_GLYPH_HEIGHT + 6, NARROWEST_LEGEND = 160 };

typedef struct marker {
    cn_points particles;
    bool has_frames;
    double z_low, z_high;
    int scale; /* of lines and lettering, so that they show in a large frame */
    cn_buffer *grey_on_device;
    float *grey;
    cn_canvas canvas;
} marker;

static cornu_status read_particles(cn_step *step, marker *self)
{
    const cornu_table *table = cn_step_input_table(step, PARTICLES_PORT);
    free(self->particles.items);
    CN_TRY(cn_points_read(table, 0, &self->particles, step->error));
    self->has_frames = cn_column_named(table, "frame");
    self->z_low = INFINITY;
    self->z_high = -INFINITY;
    for (size_t i = 0; i < self->particles.count; i++) {
        self->z_low = fmin(self->z_low, self->particles.items[i].at[2]);
        self->z_high = fmax(self->z_high, self->particles.items[i].at[2]);
    }
    return CORNU_OK;
}

static cornu_status prepare(cn_step *step, void *state)
{
    marker *self = state;
    if (!cn_step_has_input(step, PARTICLES_PORT))
        return cn_fail(step->error, CORNU_ERROR_USAGE, "particles: give the table to mark");
    const cn_image_format format = cn_step_format(step, IMAGE_PORT);
    self->scale = 1 + format.width / 700;
    const bool legend = cn_step_value(step, "legend")->number && format.width >= NARROWEST_LEGEND;
    self->canvas.width = format.width;
    self->canvas.height = format.height + (legend ? LEGEND_ROWS * self->scale : 0);
    const size_t pixels = (size_t)format.width * (size_t)self->canvas.height;
    self->canvas.pixels = calloc(pixels, sizeof(cn_colour));
    self->grey = calloc(pixels, sizeof(float));
    if (!self->canvas.pixels || !self->grey)
        return cn_out_of_memory(step->error);
    self->grey_on_device = cn_arena_buffer(&step->arena, pixels * sizeof(float));
    return cn_device_status(step->device, step->error);
}

static cornu_status draw_frame(cn_step *step, marker *self, cn_image_format format)
{
    const size_t pixels = (size_t)format.width * (size_t)format.height;
    const cn_buffer *frame;
    CN_TRY(cn_step_input(step, IMAGE_PORT, &frame));
    CN_TRY(cn_convert_to_float(step->device, frame, format, self->grey_on_device, step->error));
    CN_TRY(cn_buffer_read(step->device, self->grey_on_device, 0, self->grey, pixels * sizeof(float),
                          step->error));
    const cn_levels levels = cn_levels_of(self->grey, pixels);
    for (size_t i = 0; i < pixels; i++) {
        const uint8_t grey = cn_grey(levels, self->grey[i]);
        self->canvas.pixels[i] = (cn_colour){grey, grey, grey};
    }
    return CORNU_OK;
}

static void draw_rings(const marker *self, cn_points particles, double pixel, cn_corner corner)
{
    const double depth = self->z_high - self->z_low, thickness = 1 + self->scale / 2.0;
    for (size_t i = 0; i < particles.count; i++) {
        const cn_point *particle = &particles.items[i];
        const double radius = fmax(particle->diameter / 2 / pixel, 1) + 2 + 1.5 * thickness;
        cn_draw_ring(self->canvas, particle->at[0] / pixel - corner.x,
                     particle->at[1] / pixel - corner.y, radius, thickness,
                     cn_depth_colour(depth > 0 ? (particle->at[2] - self->z_low) / depth : 1));
    }
}

static void draw_legend(const marker *self, int top)
{
    static const cn_colour paper = {255, 255, 255}, ink = {30, 30, 30};
    const cn_canvas canvas = self->canvas;
    cn_draw_box(canvas, 0, top, canvas.width, canvas.height - top, paper);
    if (!(self->z_high > self->z_low))
        return;
    const bool in_mm = fmax(fabs(self->z_low), fabs(self->z_high)) >= 10000;
    char low[32], high[32];
    cn_format(low, sizeof low, " z %.4g ", self->z_low / (in_mm ? 1000 : 1));
    cn_format(high, sizeof high, " %.4g %s ", self->z_high / (in_mm ? 1000 : 1),
              in_mm ? "mm" : "um");
    const int letter = CN_GLYPH_WIDTH * self->scale, line = top + 3 * self->scale;
    const int left = (int)strlen(low) * letter, right = canvas.width - (int)strlen(high) * letter;
    cn_draw_text(canvas, 0, line, self->scale, low, ink);
    cn_draw_text(canvas, right, line, self->scale, high, ink);
    for (int x = left; x < right; x++)
        cn_draw_box(canvas, x, line, 1, CN_GLYPH_HEIGHT * self->scale,
                    cn_depth_colour((x - left + 0.5) / (right - left)));
}

static cornu_status process(cn_step *step, void *state)
{
    marker *self = state;
    if (cn_step_input_is_new(step, PARTICLES_PORT))
        CN_TRY(read_particles(step, self));
    const cn_image_format format = cn_step_format(step, IMAGE_PORT);
    CN_TRY(draw_frame(step, self, format));
    const int64_t frame = self->has_frames ? (int64_t)step->metadata.frame : 0;
    draw_rings(self, cn_points_in_frame(&self->particles, frame),
               cn_step_value(step, "pixel")->number, cn_corner_of(&step->metadata));
    if (self->canvas.height > format.height)
        draw_legend(self, format.height);

    cornu_array *picture;
    CN_TRY(cn_step_output(step, 0,
                          (cn_image_format){CORNU_UINT8, 1, self->canvas.height, format.width, 3},
                          &picture));
    picture->metadata.bit_depth = 8;
    cn_buffer_write(step->device, picture->buffer, 0, self->canvas.pixels,
                    cn_array_frame_bytes(picture));
    return cn_device_status(step->device, step->error);
}

static void release(void *state)
{
    marker *self = state;
    free(self->particles.items);
    free(self->grey);
    free(self->canvas.pixels);
}

// clang-format off
const cornu_descriptor cn_mark = {
    .name = "mark",
    .summary = "Draw a ring round each particle of a table",
    .help = "Each frame is stretched to 8 bits and gets the rings of its own rows, or of all rows "
            "if the table has no column frame. A ring is a little wider than its particle, and "
            "its colour runs from blue at the least z to red at the greatest.",
    .example = "cornu mark hologram.png --particles found.csv --pixel 0.75um -o marked.png",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){
        {.name = "image", .type = CN_IMAGE, .use = CN_REQUIRED, .help = "The frames to draw on"},
        {.name = "particles", .type = CN_TABLE, .use = CN_CONSTANT,
         .help = "The table, with x_um and y_um at least"},
        {0}},
    .outputs = (const cornu_field[]){
        {.name = "picture", .type = CN_IMAGE, .help = "The frames in colour"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "pixel", .type = CN_LENGTH, .use = CN_REQUIRED, .minimum = "0.001nm",
         .help = "Width of a pixel in the object"},
        {.name = "legend", .type = CN_FLAG, .default_value = "true",
         .help = "Add a strip below the frame with the scale of z"},
        {0}},
    .state_size = sizeof(marker),
    .prepare = prepare,
    .process = process,
    .release = release,
};
// clang-format on
