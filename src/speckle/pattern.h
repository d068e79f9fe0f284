/* A pattern of 2x2 pixels would pass for contrast. Odd and even gains are evened out. Of a colour
 * mosaic only the brightest colour's pixels are used, as a frame of half the size. */
#ifndef CN_SPECKLE_PATTERN_H
#define CN_SPECKLE_PATTERN_H

#include "image/mosaic.h"
#include "operation/step.h"

typedef struct cn_pattern {
    cn_device *device;
    enum { CN_NO_PATTERN, CN_UNEVEN_GAINS, CN_COLOUR_MOSAIC } kind;
    cn_mosaic_map map;
    int place;                   /* of the brightest colour in its cell, row by row */
    cn_image_format given, used; /* the frames, and what the windows get of them */
    cn_buffer *whole, *part, *results;
} cn_pattern;

/* From frames spread over the recording. Without `may_read`, frames on a GPU are not fetched for
 * it. */
cornu_status cn_pattern_find(cn_pattern *pattern, cn_step *step, bool may_read);

/* Gives one frame in the format `used`. */
cornu_status cn_pattern_remove(const cn_pattern *pattern, const cn_buffer **pixels,
                               cn_error *error);

/* Of a colour mosaic: from `whole` to floats of the size `used`, and from `results` to a map. */
void cn_pattern_pick(const cn_pattern *pattern, cn_buffer *part);
void cn_pattern_enlarge(const cn_pattern *pattern, int planes, cn_buffer *map);

#endif
