/* Matrices of 4x4 as a trace stores them: what their values suggest, and the stereo shear. */
#ifndef CN_STEREO_MATRIX_H
#define CN_STEREO_MATRIX_H

#include <stdbool.h>
#include <stdint.h>

typedef struct cn_matrix_storage {
    uint8_t stride; /* in bytes, from one number to the next */
    bool is_double, is_row_major;
} cn_matrix_storage;

typedef struct cn_matrix_shape {
    /* Neither it nor its transpose leaves w alone. */
    bool is_perspective;
    /* The shader seems to compute v * M. A bare projection looks right either way round. */
    bool is_transposed, is_certain;
    /* A projection gives z = depth_gain * w + depth_offset, whatever model and view it includes. So
     * these two tell one camera from another. NaN where there is no such relation. */
    float depth_gain, depth_offset;
} cn_matrix_shape;

cn_matrix_shape cn_matrix_shape_of(const uint8_t *bytes, cn_matrix_storage storage);
bool cn_matrix_same_depths(cn_matrix_shape a, cn_matrix_shape b);

/* A w between the near and far planes; 1 if they are unknown. */
double cn_matrix_middle_depth(cn_matrix_shape shape);

/* x += separation * (w - convergence) in clip space. */
typedef struct cn_shear {
    double separation, convergence;
    bool is_transposed;
} cn_shear;

void cn_matrix_shear(uint8_t *bytes, cn_matrix_storage storage, cn_shear shear);

#endif
