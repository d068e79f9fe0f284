/* What the dimensions of a stored array mean, by their names, or else by their places. */
#ifndef CN_IO_DIMENSIONS_H
#define CN_IO_DIMENSIONS_H

#include "io/axes.h"

enum { CN_MOST_DIMENSIONS = 8, CN_DIMENSION_NAME_SIZE = 64 };

typedef struct cn_dimensions {
    /* Given, the slowest first. A name may be empty. */
    size_t count;
    uint64_t sizes[CN_MOST_DIMENSIONS];
    char names[CN_MOST_DIMENSIONS][CN_DIMENSION_NAME_SIZE];
    bool is_column_major; /* MATLAB's: a column's pixels follow each other */

    /* Found: Y and X in the stored order, S for the samples of a pixel, and C, Z or T. */
    char letters[CN_MOST_DIMENSIONS + 1];
    bool has_colours;     /* its S or C are red, green and blue */
    cn_plane_order order; /* of the dimensions C, Z and T */
} cn_dimensions;

/* For 2 to CN_MOST_DIMENSIONS. */
void cn_dimensions_interpret(cn_dimensions *dimensions);

/* Of the first with this letter; 1 if there is none. */
uint64_t cn_dimension_size(const cn_dimensions *dimensions, char letter);

/* The corner and the sides of the block that is one plane. */
void cn_dimensions_locate(const cn_dimensions *dimensions, uint64_t plane, uint64_t *start,
                          uint64_t *count);

#endif
