/* Regions of a frame, from rectangles or a label image, and the means of maps over them. */
#ifndef CN_SPECKLE_AREAS_H
#define CN_SPECKLE_AREAS_H

#include "core/rectangle.h"
#include "speckle/moments_plan.h"

#include <stddef.h>
#include <stdint.h>

/* Pixels that follow each other in a row. */
typedef struct cn_stretch {
    size_t first;
    int length, area;
} cn_stretch;

typedef struct cn_area {
    int64_t number; /* the label, or the rectangle's place in the list from 1 */
    int64_t pixels; /* with a value, in the last map */
    double means[CN_MOST_PLANES];
} cn_area;

/* Starts as zeros. */
typedef struct cn_areas {
    cn_area *items;
    int count;
    cn_stretch *stretches;
    size_t stretch_count, capacity;
    size_t first_pixel, end_pixel; /* enclose all stretches */
} cn_areas;

/* Reads "X,Y,WIDTH,HEIGHT", or several with ';'. NULL stands for the whole frame. */
cornu_status cn_areas_from_text(cn_areas *areas, const char *text, cn_rectangle frame,
                                cn_error *error);

/* Each whole number from 1 to 65535 is a region, and 0 is none. */
cornu_status cn_areas_from_labels(cn_areas *areas, const float *labels, int width, int height,
                                  cn_error *error);

/* Reads only the pixels from first_pixel to end_pixel. NaN is left out, and lies at the same
 * places in each plane of a map. */
void cn_areas_measure(cn_areas *areas, const float *map, int plane);
void cn_areas_clear(cn_areas *areas);

#endif
