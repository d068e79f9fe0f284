/* How frames of integers are cut up for a GPU: each work-item has a quad of four columns, and walks
 * down a band of rows. Kernels share this file with the host. */
#ifndef CN_SPECKLE_WINDOW_STRIPS_H
#define CN_SPECKLE_WINDOW_STRIPS_H

enum { CN_PACKED_GROUP = 128, CN_ANY_GROUP = 256 };

/* In quads. Windows of up to 9 need only one, but two keep the stores aligned to 32 bytes. */
enum { CN_PACKED_MARGIN = 2, CN_PACKED_STRIP = CN_PACKED_GROUP - 2 * CN_PACKED_MARGIN };

typedef struct cn_strips {
    int width, height, radius;
    int pixel_bytes;
    int band_rows;
} cn_strips;

#endif
