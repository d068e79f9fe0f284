/* Maps of values as colour pictures, with a bar that tells the scale. */
#ifndef CN_REPORT_COLOUR_MAP_H
#define CN_REPORT_COLOUR_MAP_H

#include "core/array.h"
#include "report/canvas.h"
#include "report/scale.h"

/* In the order of CN_COLOUR_MAPS. */
typedef enum cn_colour_map { CN_VIRIDIS, CN_INFERNO, CN_RAINBOW, CN_GREY } cn_colour_map;
#define CN_COLOUR_MAPS "viridis|inferno|rainbow|grey"

enum { CN_SHADES = 256 };

/* Paints all maps of a stream on one scale. It starts as zeros. */
typedef struct cn_painter {
    cn_scale scale;
    cn_colour shades[CN_SHADES + 1]; /* the last is for NaN */
    cornu_array *picture;
} cn_painter;

/* The maps are dense, real, of one channel and in host memory, and all like the first. Without a
 * `scale`, it spans all but the outer 1% of the first map's values at each end. */
cornu_status cn_painter_start(cn_painter *painter, const cornu_array *maps, cn_colour_map colours,
                              const cn_scale *scale, cn_error *error);

/* Into painter->picture, whose top left pixel is the map's. */
void cn_paint(cn_painter *painter, const cornu_array *maps, size_t frame);
void cn_painter_clear(cn_painter *painter);

#endif
