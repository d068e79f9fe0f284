/* cnn.simulate: scenes with known truth for the algorithms of Soos et al. (2009). */
#include "core/arithmetic.h"
#include "core/random.h"
#include "operation/step.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { IMAGE_PORT, TRUTH_PORT };
enum { BLOBS, WORMS, VISITOR };
enum { BLACK = 0, WHITE = 255 };

/* Grey levels of the blood sample. */
enum { PLASMA = 205, CELL = 115, BLURRED_WORM = 125, SHARP_WORM = 35, SPECK = 30 };

/* In pixels. Objects keep their size in any frame, and their number follows its area. */
enum { BLOB_PITCH = 64, WORM_PITCH = 170, CELL_PITCH = 36 };
#define WORM_RADIUS 3.5
#define WORM_SWING 7.0
#define SPECK_SHARE 0.003

/* The visitor reaches the middle in this frame. */
#define ARRIVAL 32.0

typedef struct scene {
    int width, height;
    uint64_t seed;
    float *greys;
    uint8_t *pixels, *truth;
} scene;

typedef struct disc {
    double x, y, radius, grey;
    bool is_true;
} disc;

/* Property `which` of object `index`, the same in every frame. */
static double trait(const scene *self, int index, int which, double low, double high)
{
    const uint64_t stream = cn_random_bits(self->seed, (uint64_t)which);
    return low + (high - low) * cn_random_share(stream, (uint64_t)index);
}

/* Darkens, with an edge one pixel wide. */
static void draw(const scene *self, disc shape, double around)
{
    const int left = CN_MAX((int)(shape.x - shape.radius - 1), 0);
    const int right = CN_MIN((int)(shape.x + shape.radius + 2), self->width);
    const int bottom = CN_MIN((int)(shape.y + shape.radius + 2), self->height);
    for (int y = CN_MAX((int)(shape.y - shape.radius - 1), 0); y < bottom; y++)
        for (int x = left; x < right; x++) {
            const size_t at = (size_t)y * self->width + x;
            const double dx = x - shape.x, dy = y - shape.y;
            const double cover = fmin(shape.radius + 0.5 - sqrt(dx * dx + dy * dy), 1);
            if (cover > 0)
                self->greys[at] = fminf(self->greys[at], around + cover * (shape.grey - around));
            if (cover > 0.5 && shape.is_true)
                self->truth[at] = BLACK;
        }
}

static void clear(const scene *self, float grey)
{
    for (size_t at = 0; at < (size_t)self->width * self->height; at++)
        self->greys[at] = grey;
}

/* Each blob has a square to itself. Its discs all hold its middle, so it has no hole. */
static void draw_blobs(const scene *self)
{
    const int columns = self->width / BLOB_PITCH, count = columns * (self->height / BLOB_PITCH);
    clear(self, WHITE);
    for (int blob = 0; blob < count; blob++) {
        const int row = blob / columns;
        const double x = (blob % columns + trait(self, blob, 0, 0.4, 0.6)) * BLOB_PITCH;
        const double y = (row + trait(self, blob, 1, 0.4, 0.6)) * BLOB_PITCH;
        const double size = trait(self, blob, 2, 5, 14);
        for (int part = 4 * blob; part < 4 * blob + 4; part++) {
            const double radius = size * trait(self, part, 3, 0.5, 1);
            const double angle = trait(self, part, 4, 0, 2 * CN_PI), reach = 0.7 * radius;
            draw(self, (disc){x + reach * cos(angle), y + reach * sin(angle), radius, WHITE, true},
                 WHITE);
        }
    }
    for (size_t at = 0; at < (size_t)self->width * self->height; at++)
        self->greys[at] = self->truth[at];
}

/* The line that a worm wriggles about, within a square of its own. */
typedef struct worm {
    double x, y, along_x, along_y, half_length;
} worm;

static worm worm_at(const scene *self, int column, int row)
{
    const int index = row * (self->width / WORM_PITCH) + column;
    const double angle = trait(self, index, 0, 0, CN_PI);
    return (worm){(column + trait(self, index, 1, 0.4, 0.6)) * WORM_PITCH,
                  (row + trait(self, index, 2, 0.4, 0.6)) * WORM_PITCH, cos(angle), sin(angle),
                  trait(self, index, 3, 35, 55)};
}

/* It dips in and out of focus along its length. */
static void draw_worm(const scene *self, worm body, double phase)
{
    for (int i = 0; i <= (int)(4 * body.half_length); i++) {
        const double along = 0.5 * i - body.half_length;
        const double aside = WORM_SWING * sin(along / 9 + phase);
        const bool is_sharp = sin(along / 8 + body.x) > 0;
        draw(self,
             (disc){body.x + along * body.along_x - aside * body.along_y,
                    body.y + along * body.along_y + aside * body.along_x, WORM_RADIUS,
                    is_sharp ? SHARP_WORM : BLURRED_WORM, true},
             PLASMA);
    }
}

static bool could_touch(worm body, disc cell)
{
    const double dx = cell.x - body.x, dy = cell.y - body.y, gap = WORM_RADIUS + cell.radius + 4;
    return fabs(dx * body.along_x + dy * body.along_y) < body.half_length + gap &&
           fabs(dy * body.along_x - dx * body.along_y) < WORM_SWING + gap;
}

static bool is_near_a_worm(const scene *self, disc cell)
{
    const int column = (int)cell.x / WORM_PITCH, row = (int)cell.y / WORM_PITCH;
    for (int y = CN_MAX(row - 1, 0); y < CN_MIN(row + 2, self->height / WORM_PITCH); y++)
        for (int x = CN_MAX(column - 1, 0); x < CN_MIN(column + 2, self->width / WORM_PITCH); x++)
            if (could_touch(worm_at(self, x, y), cell))
                return true;
    return false;
}

static void draw_worms(const scene *self, size_t frame)
{
    clear(self, PLASMA);
    for (int row = 0; row < self->height / WORM_PITCH; row++)
        for (int column = 0; column < self->width / WORM_PITCH; column++)
            draw_worm(self, worm_at(self, column, row), 0.4 * (double)frame + column + 2 * row);
    for (int i = 0; i < self->width * self->height / (CELL_PITCH * CELL_PITCH); i++) {
        const disc cell = {trait(self, i, 4, 0, self->width), trait(self, i, 5, 0, self->height),
                           trait(self, i, 6, 5, 9), CELL + trait(self, i, 7, -10, 10)};
        if (!is_near_a_worm(self, cell))
            draw(self, cell, PLASMA);
    }
    const size_t pixels = (size_t)self->width * self->height;
    const uint64_t stream = cn_random_bits(~self->seed, 2 * frame);
    for (size_t i = 0; i < (size_t)(SPECK_SHARE * (double)pixels); i++)
        self->greys[cn_random_bits(stream, i) % pixels] = SPECK;
}

/* A dark disc comes from the left over a tiled wall, and stops in the middle. */
static void draw_visitor(const scene *self, size_t frame)
{
    enum { TILE = 48, VISITOR_GREY = 60, WALL_GREY = 190 };
    for (int y = 0; y < self->height; y++)
        for (int left = 0; left < self->width; left += TILE) {
            const int tile = y / TILE * self->width + left;
            const float grey = (float)trait(self, tile, 0, WALL_GREY - 35, WALL_GREY + 35);
            for (int x = left; x < CN_MIN(left + TILE, self->width); x++)
                self->greys[(size_t)y * self->width + x] = grey;
        }
    const double radius = CN_MIN(self->width, self->height) / 10.0, start = -radius - 1;
    const double share = fmin((double)frame / ARRIVAL, 1);
    draw(self,
         (disc){start + share * (self->width / 2.0 - start), self->height / 2.0, radius,
                VISITOR_GREY, true},
         WALL_GREY);
}

/* A sum of four random bytes is nearly normal. */
static void expose(const scene *self, size_t frame, double noise)
{
    const uint64_t stream = cn_random_bits(~self->seed, 2 * frame + 1);
    const float per_count = (float)(noise / 147.8);
    for (size_t at = 0; at < (size_t)self->width * self->height; at++) {
        const uint32_t bits = (uint32_t)cn_random_bits(stream, at);
        const uint32_t pairs = (bits & 0xff00ffu) + (bits >> 8 & 0xff00ffu);
        const float grey =
            self->greys[at] + per_count * (float)((int)((pairs & 0xffffu) + (pairs >> 16)) - 510);
        self->pixels[at] = (uint8_t)(CN_CLAMP(grey, BLACK, WHITE) + 0.5f);
    }
}

static cornu_status prepare(cn_step *step, void *state)
{
    scene *self = state;
    const cn_value *size = cn_step_value(step, "size");
    const size_t pixels = (size_t)size->width * (size_t)size->height;
    *self = (scene){(int)size->width, (int)size->height};
    self->greys = calloc(pixels, sizeof(float));
    self->pixels = malloc(pixels);
    self->truth = malloc(pixels);
    return self->greys && self->pixels && self->truth ? CORNU_OK : cn_out_of_memory(step->error);
}

static cornu_status give(cn_step *step, const scene *self, int port, const uint8_t *pixels)
{
    if (!cn_step_wants(step, port))
        return CORNU_OK;
    cornu_array *image = NULL;
    const cn_image_format format = {CORNU_UINT8, 1, self->height, self->width, 1};
    CN_TRY(cn_step_output(step, port, format, &image));
    image->metadata.frame = (double)step->piece;
    cn_buffer_write(step->device, image->buffer, 0, pixels, cn_array_frame_bytes(image));
    return CORNU_OK;
}

/* Each piece is a frame. */
static cornu_status flush(cn_step *step, void *state)
{
    scene *self = state;
    const int kind = cn_step_value(step, "scene")->choice;
    const size_t frame = step->piece;
    self->seed =
        cn_random_bits((uint64_t)cn_step_value(step, "seed")->number, kind == BLOBS ? frame : 0);
    memset(self->truth, WHITE, (size_t)self->width * self->height);
    if (kind == BLOBS)
        draw_blobs(self);
    else if (kind == WORMS)
        draw_worms(self, frame);
    else
        draw_visitor(self, frame);
    expose(self, frame, kind == BLOBS ? 0 : cn_step_value(step, "noise")->number);
    step->piece_count = (size_t)cn_step_value(step, "frames")->number;
    step->more = frame + 1 < step->piece_count;
    CN_TRY(give(step, self, IMAGE_PORT, self->pixels));
    return give(step, self, TRUTH_PORT, self->truth);
}

static void release(void *state)
{
    scene *self = state;
    free(self->greys);
    free(self->pixels);
    free(self->truth);
}

// clang-format off
const cornu_descriptor cn_cnn_simulate = {
    .name = "cnn.simulate",
    .summary = "Make scenes with known truth, to try templates and flows on",
    .help = "blobs: black shapes without holes, one in each square of 64 pixels, new in each frame.\n"
            "worms: a blood sample with a wriggling, partly sharp worm in each square of 170 "
            "pixels, among cells and specks.\n"
            "visitor: a dark disc that comes from the left over a wall, and stops in frame 32.",
    .example = "cornu cnn simulate worms --frames 20 --truth worms.truth.tif -o worms.tif",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){{0}},
    .outputs = (const cornu_field[]){
        {.name = "image", .type = CN_IMAGE, .sized_as = "size", .help = "The frames, in 8 bits"},
        {.name = "truth", .type = CN_IMAGE, .sized_as = "size",
         .help = "Black on the blobs, the worms or the visitor"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "scene", .type = CN_CHOICE, .use = CN_REQUIRED, .is_positional = true,
         .choices = "blobs|worms|visitor", .help = "What to show"},
        {.name = "size", .type = CN_SIZE, .default_value = "512x512", .minimum = "1x1",
         .maximum = "16384x16384", .help = "Width and height of a frame, in pixels"},
        {.name = "frames", .type = CN_INTEGER, .default_value = "1", .minimum = "1",
         .maximum = "10000000", .help = "How many frames"},
        {.name = "noise", .type = CN_REAL, .default_value = "4", .minimum = "0", .maximum = "255",
         .help = "Standard deviation in grey levels; blobs have none"},
        {.name = "seed", .type = CN_INTEGER, .default_value = "0", .minimum = "0",
         .maximum = "4294967295", .help = "Picks the shapes and the noise"},
        {0}},
    .state_size = sizeof(scene),
    .prepare = prepare,
    .flush = flush,
    .release = release,
};
// clang-format on
