/* Matrices of 4x4 as a trace stores them: what their values suggest, and the stereo shear. */
#ifndef CN_STEREO_MATRIX_H
#define CN_STEREO_MATRIX_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct cn_matrix_storage {
    uint8_t stride; /* in bytes, from one number to the next */
    bool is_double, is_row_major;
} cn_matrix_storage;

static inline double cn_load_real(const uint8_t *bytes, bool is_double)
{
    float single;
    double number;
    if (is_double)
        return *(double *)memcpy(&number, bytes, sizeof number);
    return *(float *)memcpy(&single, bytes, sizeof single);
}

/* Column by column, unless its storage says otherwise. */
typedef struct cn_matrix {
    double numbers[16];
} cn_matrix;

#define CN_IDENTITY ((cn_matrix){{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}})
#define CN_MATRIX_STORAGE(is_row_major) ((cn_matrix_storage){sizeof(double), true, is_row_major})

/* The numbers keep their order. */
cn_matrix cn_matrix_load(const uint8_t *bytes, cn_matrix_storage storage);
cn_matrix cn_matrix_product(const cn_matrix *left, const cn_matrix *right);

typedef struct cn_matrix_shape {
    /* Neither it nor its transpose leaves w alone. */
    bool is_perspective;
    /* The shader seems to compute v * M. A bare projection looks right either way round. */
    bool is_transposed, is_certain;
    /* It moves nothing: the origin stays where the camera is. */
    bool is_centred;
    /* A projection gives z = depth_gain * w + depth_offset, whatever model and view it includes. So
     * these two tell one camera from another. NaN where there is no such relation. */
    float depth_gain, depth_offset;
} cn_matrix_shape;

cn_matrix_shape cn_matrix_shape_of(const uint8_t *bytes, cn_matrix_storage storage);
bool cn_matrix_same_depths(cn_matrix_shape a, cn_matrix_shape b);

/* The w of the near plane, and one between that and the far plane; 1 if they are unknown. */
double cn_matrix_near_depth(cn_matrix_shape shape);
double cn_matrix_middle_depth(cn_matrix_shape shape);

/* x += separation * (w - convergence) in clip space. */
typedef struct cn_shear {
    double separation, convergence;
    bool is_transposed;
} cn_shear;

void cn_matrix_shear(uint8_t *bytes, cn_matrix_storage storage, cn_shear shear);

#endif
