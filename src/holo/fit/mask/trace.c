#include "holo/fit/mask/trace.h"

#include "core/arithmetic.h"
#include "holo/fit/mask/silhouette.h"
#include "holo/fit/particles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A body has at least this share of the object's level, which is above the rings of its edge, and
 * so many times the median noise, which one pixel in 500 passes by chance. */
static const float FAINTEST_PART = 0.28f, ABOVE_NOISE = 3;

/* The light of a first step, or beyond the margin, is a plain reconstruction. What a mask takes on
 * of its twin would stay. */
static const float FRESH_PART = 0.55f, FLAT_PART = 0.42f;

/* The level, over the noise, from which an outline needs no smoothing. */
static const float CLEAN = 25;

/* A share of the steepest slope, and of the object's level. */
static const float SOFT_SLOPE = 0.5f, DEEP = 0.85f;

/* Of the area inside an outline. */
static const float SPECK_SHARE = 0.02f;

/* The power that a mask may pass. It does not brighten the beam, but its edge rings. */
static const float MOST_PASSED = 1.44f;

/* The share of its length that is bridged from each side of a gap in a fibre. */
static const float GAP_SHARE = 1.0f / 40;

/* In pixels: the margin's width, and how far off an edge's full height is looked for. */
enum { MARGIN = 3, EDGE_REACH = 4 };

enum { MOST_RINGS = 2048, NOISE_SAMPLES = 1024 };

/* Images of the window. */
typedef struct tracer {
    int width, height;
    size_t pixels;
    float complex *smooth;
    float *amplitude, *depth, *work, *spare;
    int *queue;
} tracer;

/* By 1, 2, 1 along each axis, which halves the noise of the finest pixels. */
static void smooth_light(const tracer *self, const float complex *light)
{
    const int width = self->width;
    for (int y = 0; y < self->height; y++) {
        const float complex *above = light + (size_t)CN_MAX(y - 1, 0) * width;
        const float complex *row = light + (size_t)y * width;
        const float complex *below = light + (size_t)CN_MIN(y + 1, self->height - 1) * width;
        float complex before = above[0] + 2 * row[0] + below[0], here = before;
        for (int x = 0; x < width; x++) {
            const int next = CN_MIN(x + 1, width - 1);
            const float complex after = above[next] + 2 * row[next] + below[next];
            const float complex mean = (before + 2 * here + after) / 16;
            self->smooth[(size_t)y * width + x] = mean;
            self->amplitude[(size_t)y * width + x] = sqrtf(cn_power(mean));
            before = here;
            here = after;
        }
    }
}

/* Round an opaque object, light that does not dim the beam is its twin's or another's. */
static void take_amplitude(const tracer *self, const float complex *light, bool is_opaque)
{
    for (size_t at = 0; at < self->pixels; at++)
        self->amplitude[at] = is_opaque ? fmaxf(crealf(light[at]), 0) : sqrtf(cn_power(light[at]));
}

static void take_greater(float *restrict target, const float *restrict source, size_t count)
{
    for (size_t i = 0; i < count; i++)
        target[i] = CN_MAX(target[i], source[i]);
}

/* Each pixel takes the greatest value in the square round it. */
static void dilate(const tracer *self, float *image, int reach)
{
    const size_t width = (size_t)self->width, bytes = self->pixels * sizeof *image;
    memcpy(self->spare, image, bytes);
    for (size_t row = 0; row < self->pixels; row += width)
        for (int shift = 1; shift <= reach; shift++) {
            take_greater(self->spare + row, image + row + shift, width - shift);
            take_greater(self->spare + row + shift, image + row, width - shift);
        }
    memcpy(image, self->spare, bytes);
    for (size_t shift = width; shift <= reach * width; shift += width) {
        take_greater(image, self->spare + shift, self->pixels - shift);
        take_greater(image + shift, self->spare, self->pixels - shift);
    }
}

/* Turns the ones that hang together with a pixel into twos. Gives their number, and leaves their
 * places in `queue`. */
static int flood(const tracer *self, float *image, int start)
{
    int count = 0;
    image[start] = 2;
    self->queue[count++] = start;
    for (int done = 0; done < count; done++) {
        const int at = self->queue[done], x = at % self->width;
        const int beside[4] = {x > 0 ? at - 1 : -1, x + 1 < self->width ? at + 1 : -1,
                               at - self->width, at + self->width};
        for (const int *next = beside; next < beside + 4; next++)
            if (*next >= 0 && (size_t)*next < self->pixels && image[*next] == 1) {
                image[*next] = 2;
                self->queue[count++] = *next;
            }
    }
    return count;
}

/* Beyond the frame, a window is darker than the noise that the object lies in. */
static float median_noise(const tracer *self, const cn_mask *mask)
{
    cn_sort_key keys[2 * NOISE_SAMPLES];
    const size_t stride = (self->pixels / NOISE_SAMPLES + 1) | 1;
    int count = 0;
    for (size_t at = 0; at < self->pixels; at += stride)
        if (mask->region[at] == CN_OPEN)
            keys[count++] = (cn_sort_key){cn_float_key(self->amplitude[at]), 0};
    return count > 0 ? cn_key_float(cn_sort_keys(keys, count)[count / 2].key) : 0;
}

/* A mean weighted by power. */
static float level_of(const tracer *self, const cn_mask *mask)
{
    double cubes = 0, squares = 1e-30;
    for (size_t at = 0; at < self->pixels; at++) {
        const float amplitude = mask->region[at] == CN_INSIDE ? self->amplitude[at] : 0;
        cubes += amplitude * amplitude * amplitude;
        squares += amplitude * amplitude;
    }
    return (float)fmin(cubes / squares, 1);
}

/* Leaves 2 in `depth` where the open beam can be reached without crossing a steep edge or a place
 * as deep as the object. Round a flat object, the light there is that of others out of focus. */
static void find_soft_places(const tracer *self, const cn_mask *mask)
{
    float *slope = self->depth, steepest = 0;
    const size_t width = (size_t)self->width;
    for (size_t at = 0; at < self->pixels; at++) {
        const bool is_within =
            at >= width && at + width < self->pixels && at % width > 0 && at % width + 1 < width;
        const float complex *here = self->smooth + at;
        slope[at] =
            is_within ? cn_power(here[1] - here[-1]) + cn_power(here[width] - *(here - width)) : 0;
        steepest = mask->region[at] != CN_OPEN ? fmaxf(steepest, slope[at]) : steepest;
    }
    dilate(self, slope, 1);
    for (size_t at = 0; at < self->pixels; at++)
        slope[at] = slope[at] < SOFT_SLOPE * SOFT_SLOPE * steepest &&
                    self->amplitude[at] < DEEP * mask->level;
    for (size_t at = 0; at < self->pixels; at++)
        if (slope[at] == 1 && self->amplitude[at] < FAINTEST_PART * mask->level)
            flood(self, slope, (int)at);
}

/* Leaves 1 in `work` for the body and its margin. False if there is none. */
static bool find_body(const tracer *self, const cn_mask *mask, float least)
{
    float *body = self->work, *is_strong = self->depth;
    if (mask->is_flat)
        find_soft_places(self, mask);
    int strongest = -1;
    for (size_t at = 0; at < self->pixels; at++) {
        const float amplitude = self->amplitude[at];
        const float part = !mask->is_flat                ? 0
                           : mask->region[at] == CN_OPEN ? FRESH_PART
                                                         : FLAT_PART;
        const bool is_kept = mask->has_parts && mask->region[at] == CN_INSIDE && amplitude > least;
        body[at] = is_strong[at] = is_kept || (amplitude > fmaxf(least, part * mask->level) &&
                                               !(mask->is_flat && self->depth[at] == 2));
        if (body[at] > 0 && mask->region[at] == CN_INSIDE &&
            (strongest < 0 || amplitude > self->amplitude[strongest]))
            strongest = (int)at;
    }
    if (strongest < 0)
        return false;
    dilate(self, body, (int)CN_CLAMP(mask->silhouette.longest * GAP_SHARE, 1, 6));
    flood(self, body, strongest);
    for (size_t at = 0; at < self->pixels; at++)
        body[at] = body[at] == 2 && is_strong[at] > 0;
    dilate(self, body, MARGIN);
    return true;
}

/* They would add little area, and much perimeter. */
static void sink_specks(const tracer *self, float least)
{
    float *inside = self->work, area = 0;
    for (size_t at = 0; at < self->pixels; at++) {
        inside[at] = self->depth[at] > 0;
        area += inside[at];
    }
    for (size_t at = 0; at < self->pixels; at++) {
        const int count = inside[at] == 1 ? flood(self, inside, (int)at) : 0;
        for (int i = 0; i < count && (float)count < SPECK_SHARE * area; i++)
            self->depth[self->queue[i]] = -least;
    }
}

/* The outline runs halfway up each edge. What it encloses is inside, unless the beam shows there.
 */
static void find_outline(const tracer *self, cn_mask *mask, float least)
{
    float *depth = self->depth, *outside = self->work;
    memcpy(depth, self->amplitude, self->pixels * sizeof *depth);
    dilate(self, depth, EDGE_REACH);
    for (int y = 0, at = 0; y < self->height; y++)
        for (int x = 0; x < self->width; x++, at++) {
            const bool is_open = self->work[at] == 0 || x == 0 || y == 0 || x == self->width - 1 ||
                                 y == self->height - 1;
            const float half = CN_MIN(depth[at], mask->level) / 2;
            depth[at] = is_open ? -least : self->amplitude[at] - CN_MAX(half, least);
            mask->region[at] = is_open ? CN_OPEN : CN_MARGIN;
            outside[at] = depth[at] <= 0;
        }
    for (size_t at = 0; at < self->pixels; at++)
        if (mask->region[at] == CN_OPEN && outside[at] == 1)
            flood(self, outside, (int)at);
    for (size_t at = 0; at < self->pixels; at++)
        depth[at] = outside[at] == 1 ? least : depth[at];
    sink_specks(self, least);
    for (size_t at = 0; at < self->pixels; at++)
        mask->region[at] = depth[at] > 0 ? CN_INSIDE : mask->region[at];
}

/* Noise has 1 / ln 2 times the power of its median. */
static void keep_light(const tracer *self, cn_mask *mask)
{
    const double noise = mask->noise * mask->noise / M_LN2;
    double energy = 0, left = 0, inside = 0;
    double complex sum = 0;
    for (size_t at = 0; at < self->pixels; at++) {
        float complex *light = &mask->light[at];
        if (mask->region[at] == CN_OPEN) {
            left += cn_power(self->smooth[at]) - noise;
            *light = 0;
            continue;
        }
        const float passed = cn_power(1 - *light);
        *light = passed > MOST_PASSED ? 1 - (1 - *light) / sqrtf(passed / MOST_PASSED) : *light;
        energy += cn_power(*light);
        inside += mask->region[at] == CN_INSIDE;
        sum += mask->region[at] == CN_INSIDE ? *light : 0;
    }
    mask->energy = (float)energy;
    mask->misfit = (float)(fmax(left, 0) / energy);
    mask->mean = (float complex)(sum / inside);
}

/* What is left after the mean of each ring round the centroid, half a pixel wide, is taken out. */
static float asymmetry(const tracer *self, const cn_mask *mask)
{
    const float x = mask->silhouette.x - (float)mask->window.left;
    const float y = mask->silhouette.y - (float)mask->window.top;
    const float reach = mask->silhouette.longest + 2 * MARGIN;
    const float per_pixel = fminf(2, (MOST_RINGS - 1) / reach);
    float complex sums[MOST_RINGS] = {0};
    int counts[MOST_RINGS] = {0};
    double energy = 0, kept = 0, round = 0;
    for (int row = 0, at = 0; row < self->height; row++)
        for (int column = 0; column < self->width; column++, at++) {
            const float across = (float)column - x, down = (float)row - y;
            const int ring = (int)(per_pixel * fminf(sqrtf(across * across + down * down), reach));
            const float complex light = mask->region[at] != CN_OPEN ? self->smooth[at] : 0;
            sums[ring] += light;
            counts[ring]++;
            energy += cn_power(light);
            kept += mask->region[at] != CN_OPEN;
        }
    for (int ring = 0; ring < MOST_RINGS; ring++)
        round += cn_power(sums[ring]) / (float)CN_MAX(counts[ring], 1);
    return (float)(1 - (round + kept * mask->noise * mask->noise / M_LN2) / energy);
}

static void trace(const tracer *self, cn_mask *mask)
{
    const bool is_fresh = mask->energy == 0 && mask->z_error > 0;
    smooth_light(self, mask->light);
    mask->noise = median_noise(self, mask);
    const bool is_opaque = cn_mask_is_opaque(mask);
    if (is_opaque)
        take_amplitude(self, self->smooth, true);
    mask->level = level_of(self, mask);
    const float least =
        fmaxf((is_fresh ? FRESH_PART : FAINTEST_PART) * mask->level, ABOVE_NOISE * mask->noise);
    mask->silhouette.area = 0;
    if (!(mask->level > least) || !find_body(self, mask, least))
        return;

    /* Smoothing rounds corners off. */
    if (mask->is_flat && mask->level > CLEAN * mask->noise)
        take_amplitude(self, mask->light, is_opaque);
    find_outline(self, mask, least);
    mask->silhouette = cn_measure_silhouette(self->depth, mask->window);
    if (mask->silhouette.area == 0)
        return;
    keep_light(self, mask);
    mask->asymmetry = asymmetry(self, mask);
}

cornu_status cn_mask_trace(cn_mask *mask, cn_error *error)
{
    const size_t pixels = cn_window_pixels(mask->window);
    float complex *smooth = calloc(pixels, sizeof *smooth);
    float *images = calloc(4 * pixels, sizeof *images);
    int *queue = malloc(pixels * sizeof *queue);
    const bool has_room = smooth && images && queue;
    if (has_room)
        trace(&(tracer){mask->window.width, mask->window.height, pixels, smooth, images,
                        images + pixels, images + 2 * pixels, images + 3 * pixels, queue},
              mask);
    free(smooth);
    free(images);
    free(queue);
    return has_room ? CORNU_OK : cn_out_of_memory(error);
}
