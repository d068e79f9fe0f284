/* Kernels share this file with the host. */
#ifndef CN_IMAGE_MOSAIC_H
#define CN_IMAGE_MOSAIC_H

/* For each place in a cell of 2x2 pixels, row by row: the line that makes its values like those of
 * the brightest. A gain of 0 marks one that is too faint to use. */
typedef struct cn_mosaic_map {
    float gains[4], offsets[4];
} cn_mosaic_map;

#endif
