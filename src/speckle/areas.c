#include "speckle/areas.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAST_LABEL = 65535 };

static cornu_status add_stretch(cn_areas *areas, cn_stretch stretch, cn_error *error)
{
    if (areas->stretch_count == areas->capacity) {
        const size_t capacity = 2 * areas->capacity + 256;
        cn_stretch *grown = realloc(areas->stretches, capacity * sizeof *grown);
        if (!grown)
            return cn_out_of_memory(error);
        areas->stretches = grown;
        areas->capacity = capacity;
    }
    if (areas->stretch_count == 0 || stretch.first < areas->first_pixel)
        areas->first_pixel = stretch.first;
    areas->end_pixel = CN_MAX(areas->end_pixel, stretch.first + (size_t)stretch.length);
    areas->stretches[areas->stretch_count++] = stretch;
    return CORNU_OK;
}

/* The rectangle is in the recording's coordinates, and `frame` is the part that was read. */
static cornu_status add_rectangle(cn_areas *areas, cn_rectangle given, cn_rectangle frame,
                                  cn_error *error)
{
    const cn_rectangle box = {given.x - frame.x, given.y - frame.y, given.width, given.height};
    const long width = frame.width;
    if (box.x < 0 || box.y < 0 || box.width > width - box.x || box.height > frame.height - box.y)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "rectangles: %ld,%ld,%ld,%ld reaches outside the %s, which is %ldx%ld",
                       given.x, given.y, box.width, box.height,
                       frame.x || frame.y ? "roi" : "frame", width, frame.height);
    for (long y = box.y; y < box.y + box.height; y++)
        CN_TRY(add_stretch(
            areas, (cn_stretch){(size_t)(y * width + box.x), (int)box.width, areas->count}, error));
    areas->items[areas->count].number = areas->count + 1;
    areas->count++;
    return CORNU_OK;
}

cornu_status cn_areas_from_text(cn_areas *areas, const char *text, cn_rectangle frame,
                                cn_error *error)
{
    /* A rectangle takes at least eight characters with its separator. */
    areas->items = calloc(text ? strlen(text) / 8 + 1 : 1, sizeof *areas->items);
    if (!areas->items)
        return cn_out_of_memory(error);
    cn_rectangle box = frame;
    do {
        if (text)
            CN_TRY(cn_rectangle_read("rectangles", &text, &box, error));
        CN_TRY(add_rectangle(areas, box, frame, error));
    } while (text && *text);
    return CORNU_OK;
}

/* Leaves the label in each stretch, and marks it as used. */
static cornu_status trace_labels(cn_areas *areas, const float *labels, int width, int height,
                                 int *used, cn_error *error)
{
    for (int y = 0; y < height; y++)
        for (int x = 0, end; x < width; x = end) {
            const size_t row = (size_t)y * (size_t)width;
            const float label = labels[row + x];
            if (!(label >= 0 && label <= LAST_LABEL) || label != floorf(label))
                return cn_fail(error, CORNU_ERROR_DATA,
                               "labels: the pixel at %d,%d is %g, not a whole number from 0 to %d",
                               x, y, label, LAST_LABEL);
            for (end = x + 1; end < width && labels[row + end] == label;)
                end++;
            used[(int)label] = 1;
            if (label > 0)
                CN_TRY(add_stretch(areas, (cn_stretch){row + x, end - x, (int)label}, error));
        }
    return areas->stretch_count ? CORNU_OK
                                : cn_fail(error, CORNU_ERROR_DATA, "labels: every pixel is 0");
}

cornu_status cn_areas_from_labels(cn_areas *areas, const float *labels, int width, int height,
                                  cn_error *error)
{
    int *places = calloc(LAST_LABEL + 1, sizeof *places);
    areas->items = calloc(LAST_LABEL, sizeof *areas->items);
    const cornu_status status = places && areas->items
                                    ? trace_labels(areas, labels, width, height, places, error)
                                    : cn_out_of_memory(error);
    for (int label = 1; status == CORNU_OK && label <= LAST_LABEL; label++)
        if (places[label]) {
            places[label] = areas->count;
            areas->items[areas->count++].number = label;
        }
    for (size_t i = 0; status == CORNU_OK && i < areas->stretch_count; i++)
        areas->stretches[i].area = places[areas->stretches[i].area];
    free(places);
    return status;
}

static void add_values(cn_area *area, int plane, const float *values, int count)
{
    /* Separate sums, so that additions overlap. */
    enum { WAYS = 8 };
    double sums[WAYS] = {0};
    int valid = 0, x = 0;
    for (; x + WAYS <= count; x += WAYS)
        for (int way = 0; way < WAYS; way++)
            sums[way] += isnan(values[x + way]) ? 0 : values[x + way];
    for (; x < count; x++)
        sums[0] += isnan(values[x]) ? 0 : values[x];
    for (x = 0; x < count; x++)
        valid += !isnan(values[x]);
    for (int way = 0; way < WAYS; way++)
        area->means[plane] += sums[way];
    area->pixels += valid;
}

void cn_areas_measure(cn_areas *areas, const float *map, int plane)
{
    for (int i = 0; i < areas->count; i++) {
        areas->items[i].pixels = 0;
        areas->items[i].means[plane] = 0;
    }
    for (size_t i = 0; i < areas->stretch_count; i++) {
        const cn_stretch stretch = areas->stretches[i];
        add_values(&areas->items[stretch.area], plane, map + stretch.first, stretch.length);
    }
    for (int i = 0; i < areas->count; i++) {
        cn_area *area = &areas->items[i];
        area->means[plane] = area->pixels ? area->means[plane] / (double)area->pixels : NAN;
    }
}

void cn_areas_clear(cn_areas *areas)
{
    free(areas->items);
    free(areas->stretches);
    *areas = (cn_areas){0};
}
