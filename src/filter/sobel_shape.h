/* How the Sobel kernels divide an image. */
#ifndef CN_FILTER_SOBEL_SHAPE_H
#define CN_FILTER_SOBEL_SHAPE_H

/* Columns of samples from `first` on, whose neighbours are so many samples to the west and east. */
typedef struct cn_sobel_columns {
    int row_samples, height;
    int first, west, east;
} cn_sobel_columns;

/* A work-item of the wide kernels takes 16 bytes from each of its rows. */
#define CN_SOBEL_BYTES 16
#define CN_SOBEL_ROWS 4
#define CN_SOBEL_GROUP 128

#endif
