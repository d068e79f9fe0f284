/* From values to greys and colours. */
#ifndef CN_REPORT_COLOUR_H
#define CN_REPORT_COLOUR_H

#include <stddef.h>
#include <stdint.h>

typedef struct cn_colour {
    uint8_t red, green, blue;
} cn_colour;

/* Blue at 0 through green and yellow to red at 1. All of it stands out against grey. */
cn_colour cn_depth_colour(double share);

/* The values that become black and white. */
typedef struct cn_levels {
    float black, white;
} cn_levels;

/* They span all but the most extreme 0.02% of the values at each end. */
cn_levels cn_levels_of(const float *values, size_t count);

/* The same with another share. */
cn_levels cn_levels_clipping(const float *values, size_t count, double share);
uint8_t cn_grey(cn_levels levels, float value);

#endif
