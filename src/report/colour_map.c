#include "report/colour_map.h"

#include "core/arithmetic.h"
#include "io/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STOPS = 12, MOST_SAMPLES = 4096, LEAST_HEIGHT = 140, PANEL_LETTERS = 14 };

/* Samples of the maps by Smith and van der Walt (CC0), whose lightness rises evenly. */
static const uint8_t stops[][STOPS][3] = {
    {{68, 1, 84},
     {72, 33, 115},
     {67, 62, 133},
     {56, 88, 140},
     {45, 112, 142},
     {37, 133, 142},
     {30, 155, 138},
     {42, 176, 127},
     {82, 197, 105},
     {134, 213, 73},
     {194, 223, 35},
     {253, 231, 37}},
    {{0, 0, 4},
     {20, 11, 52},
     {57, 9, 99},
     {95, 19, 110},
     {133, 33, 107},
     {169, 46, 94},
     {203, 65, 73},
     {230, 93, 47},
     {247, 132, 16},
     {252, 174, 18},
     {245, 219, 76},
     {252, 255, 164}},
};

static cn_colour shade(cn_colour_map colours, double share)
{
    if (colours == CN_RAINBOW)
        return cn_depth_colour(share);
    const double place = share * (STOPS - 1);
    const int below = CN_MIN((int)place, STOPS - 2);
    uint8_t mixed[3];
    for (int i = 0; i < 3; i++)
        mixed[i] =
            (uint8_t)lrint(colours == CN_GREY ? 255 * share
                                              : (below + 1 - place) * stops[colours][below][i] +
                                                    (place - below) * stops[colours][below + 1][i]);
    return (cn_colour){mixed[0], mixed[1], mixed[2]};
}

static int ascending(const void *first, const void *second)
{
    return (*(const float *)first > *(const float *)second) -
           (*(const float *)first < *(const float *)second);
}

static cn_scale scale_of(const cornu_array *maps)
{
    const size_t pixels = maps->shape[CORNU_HEIGHT] * maps->shape[CORNU_WIDTH];
    float samples[MOST_SAMPLES];
    size_t count = 0;
    /* Steps of the golden ratio fall on no pattern of rows or columns. */
    for (size_t i = 0; i < MOST_SAMPLES; i++) {
        const size_t pixel = (size_t)(fmod((double)i * 0.6180339887498949, 1) * (double)pixels);
        samples[count] = (float)cn_sample_value(maps->dtype, maps->data, pixel);
        count += isfinite(samples[count]) != 0;
    }
    qsort(samples, count, sizeof *samples, ascending);
    return count ? cn_scale_around(samples[count / 100], samples[count - 1 - count / 100])
                 : cn_scale_between(0, 1);
}

static int text_scale_for(int height)
{
    return 1 + height / 400;
}

static void draw_bar(const cn_painter *painter, cn_canvas canvas, int map_width, const char *title)
{
    const cn_colour ink = {255, 255, 255};
    const int size = text_scale_for(canvas.height), line = CN_GLYPH_HEIGHT * size;
    const int left = map_width + line, top = 4 * line, length = canvas.height - top - 2 * line;
    /* A long title has its brackets on a second line. */
    const char *rest = title && strlen(title) > PANEL_LETTERS ? strchr(title, '(') : NULL;
    cn_label first;
    cn_format(first.text, sizeof first.text, "%.*s", rest ? (int)(rest - title) : -1,
              title ? title : "");
    cn_draw_text(canvas, left, rest ? line / 2 : line, size, first.text, ink);
    cn_draw_text(canvas, left, 2 * line, size, rest ? rest : "", ink);
    for (int y = 0; y <= length; y++)
        cn_draw_box(canvas, left, top + y, 2 * line, 1,
                    painter->shades[(length - y) * (CN_SHADES - 1) / length]);
    for (int i = 0; !isnan(cn_scale_tick(painter->scale, i)); i++) {
        const double tick = cn_scale_tick(painter->scale, i);
        const int y = top + (int)lrint(length * (1 - cn_scale_share(painter->scale, tick)));
        cn_draw_box(canvas, left + 2 * line, y - size / 2, line / 2, size, ink);
        cn_draw_text(canvas, left + 3 * line, y - line / 2, size, cn_tick_label(tick).text, ink);
    }
}

cornu_status cn_painter_start(cn_painter *painter, const cornu_array *maps, cn_colour_map colours,
                              const cn_scale *scale, cn_error *error)
{
    painter->scale = scale ? *scale : scale_of(maps);
    for (int i = 0; i < CN_SHADES; i++)
        painter->shades[i] = shade(colours, (double)i / (CN_SHADES - 1));
    painter->shades[CN_SHADES] =
        colours == CN_GREY ? (cn_colour){255, 0, 255} : (cn_colour){128, 128, 128};

    const int map_width = (int)maps->shape[CORNU_WIDTH];
    const int height = CN_MAX((int)maps->shape[CORNU_HEIGHT], LEAST_HEIGHT);
    const int width = map_width + (PANEL_LETTERS + 1) * CN_GLYPH_WIDTH * text_scale_for(height);
    const size_t shape[CORNU_AXES] = {1, (size_t)height, (size_t)width, 3};
    CN_TRY(cn_array_create(CORNU_UINT8, shape, &painter->picture, error));
    memset(painter->picture->data, 0, cn_array_frame_bytes(painter->picture));
    draw_bar(painter, (cn_canvas){painter->picture->data, width, height}, map_width,
             maps->quantity);
    return CORNU_OK;
}

void cn_paint(cn_painter *painter, const cornu_array *maps, size_t frame)
{
    const size_t width = maps->shape[CORNU_WIDTH], height = maps->shape[CORNU_HEIGHT];
    const float low = (float)painter->scale.low;
    const float gain = (float)((CN_SHADES - 1) / (painter->scale.high - painter->scale.low));
    const float *floats = maps->dtype == CORNU_FLOAT32 ? maps->data : NULL;
    for (size_t y = 0; y < height; y++) {
        cn_colour *row =
            (cn_colour *)painter->picture->data + y * painter->picture->shape[CORNU_WIDTH];
        for (size_t x = 0, index = (frame * height + y) * width; x < width; x++, index++) {
            const float value =
                floats ? floats[index] : (float)cn_sample_value(maps->dtype, maps->data, index);
            const float place = (value - low) * gain + 0.5f;
            row[x] =
                painter->shades[isnan(place) ? CN_SHADES : (int)CN_CLAMP(place, 0, CN_SHADES - 1)];
        }
    }
    painter->picture->metadata = maps->metadata;
}

void cn_painter_clear(cn_painter *painter)
{
    cornu_array_release(painter->picture);
    painter->picture = NULL;
}
