/* What the kernels of registration.h share with the host. */
#ifndef CN_SPECKLE_CORRELATION_H
#define CN_SPECKLE_CORRELATION_H

/* The sums behind a correlation of the reference a with a map b, where both have a value. */
enum { CN_PAIRS, CN_SUM_A, CN_SUM_B, CN_SUM_AA, CN_SUM_BB, CN_SUM_AB, CN_CORRELATION_SUMS };

/* The shifts of a square grid, row by row, at which two binned maps are compared. */
typedef struct cn_shift_grid {
    int width, height;
    int left, top, side; /* the first shift, and how many lie along each axis */
    int band_rows, bands;
} cn_shift_grid;

typedef struct cn_binning {
    int map_width, map_height;
    int width;
    int margin; /* pixels at the edge, whose shrunken windows would look like a frame */
    int result; /* what the maps hold, from recipe.h */
} cn_binning;

#endif
