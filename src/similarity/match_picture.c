#include "similarity/match_picture.h"

#include "core/arithmetic.h"
#include "report/canvas.h"

#include <stdlib.h>
#include <string.h>

/* More lines would hide the images and each other. */
enum { GAP = 8, MOST_LINES = 100 };

static size_t bytes_of(cn_byte_image image)
{
    return (size_t)image.width * (size_t)image.height * (size_t)image.channels;
}

/* Darkened and grey, so that the colours of the marks stand out. */
static void paste(cn_canvas canvas, int left, cn_byte_image image, const uint8_t *samples)
{
    const int next = image.channels / 3;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++, samples += image.channels) {
            const uint8_t grey =
                (uint8_t)((samples[0] + 2 * samples[next] + samples[next + next]) / 5);
            canvas.pixels[(size_t)y * canvas.width + left + x] = (cn_colour){grey, grey, grey};
        }
}

/* A match's colour tells its place in the reference, so a false one is out of tune on the right. */
static void draw_marks(cn_canvas canvas, cn_byte_image reference, cn_matches matches)
{
    const int right = reference.width + GAP, every = CN_DIVIDE_UP(matches.count, MOST_LINES);
    const double thickness = 1 + canvas.width / 4000.0;
    for (int i = 0; i < matches.count; i++) {
        const cn_match match = matches.items[i];
        const cn_colour colour = cn_depth_colour(match.y[CN_REFERENCE] / (double)reference.height);
        for (int side = 0; side < CN_SIDES; side++)
            cn_draw_ring(canvas, match.x[side] + (double)side * right, match.y[side],
                         1.5 * match.scale[side], thickness, colour);
        if (i % every == 0)
            cn_draw_line(canvas, match.x[0], match.y[0], match.x[1] + (double)right, match.y[1],
                         thickness, colour);
    }
}

cornu_status cn_draw_matches(cn_step *step, int port, const cn_byte_image images[CN_SIDES],
                             cn_matches matches, cn_match_picture *scratch)
{
    const cn_byte_image left = images[CN_REFERENCE], right = images[CN_COMPARED];
    cn_canvas canvas = {NULL, left.width + GAP + right.width, CN_MAX(left.height, right.height)};
    const size_t canvas_bytes = (size_t)canvas.width * (size_t)canvas.height * sizeof(cn_colour);
    const size_t bytes = canvas_bytes + CN_MAX(bytes_of(left), bytes_of(right));
    if (scratch->bytes < bytes) {
        free(scratch->memory);
        scratch->memory = malloc(bytes);
        scratch->bytes = scratch->memory ? bytes : 0;
    }
    if (!scratch->memory)
        return cn_out_of_memory(step->error);
    canvas.pixels = memset(scratch->memory, 255, canvas_bytes);
    uint8_t *samples = scratch->memory + canvas_bytes;
    for (int side = 0; side < CN_SIDES; side++) {
        CN_TRY(cn_buffer_read(step->device, images[side].samples, 0, samples,
                              bytes_of(images[side]), step->error));
        paste(canvas, side * (left.width + GAP), images[side], samples);
    }
    draw_marks(canvas, left, matches);

    cornu_array *picture;
    CN_TRY(cn_step_output(
        step, port, (cn_image_format){CORNU_UINT8, 1, canvas.height, canvas.width, 3}, &picture));
    picture->metadata.bit_depth = 8;
    cn_buffer_write(step->device, picture->buffer, 0, canvas.pixels, canvas_bytes);
    return cn_device_status(step->device, step->error);
}
