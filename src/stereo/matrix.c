#include "stereo/matrix.h"

#include <math.h>

enum { X, Y, Z, W };

/* Limits that leave room for the rounding of a few products in single precision. */
static const double negligible = 1e-6, parallel = 1e-4;

typedef struct matrix {
    double rows[4][4];
} matrix;

static size_t place_of(cn_matrix_storage storage, bool is_transposed, int row, int column)
{
    const int index = storage.is_row_major != is_transposed ? 4 * row + column : 4 * column + row;
    return (size_t)index * storage.stride;
}

static matrix load(const uint8_t *bytes, cn_matrix_storage storage, bool is_transposed)
{
    matrix m;
    for (int i = 0; i < 16; i++)
        m.rows[i / 4][i % 4] =
            cn_load_real(bytes + place_of(storage, is_transposed, i / 4, i % 4), storage.is_double);
    return m;
}

cn_matrix cn_matrix_load(const uint8_t *bytes, cn_matrix_storage storage)
{
    cn_matrix m;
    for (size_t i = 0; i < 16; i++)
        m.numbers[i] = cn_load_real(bytes + i * storage.stride, storage.is_double);
    return m;
}

cn_matrix cn_matrix_product(const cn_matrix *left, const cn_matrix *right)
{
    cn_matrix m = {0};
    for (int i = 0; i < 16; i++)
        for (int k = 0; k < 4; k++)
            m.numbers[i] += left->numbers[4 * k + i % 4] * right->numbers[i / 4 * 4 + k];
    return m;
}

/* Of the parts that multiply a position. */
static double dot(const double *a, const double *b)
{
    return a[X] * b[X] + a[Y] * b[Y] + a[Z] * b[Z];
}

static double length(const double *row)
{
    return sqrt(dot(row, row));
}

static bool changes_w(const matrix *m)
{
    return length(m->rows[W]) > negligible * fmax(length(m->rows[X]), length(m->rows[Y]));
}

static bool relate_depths(const matrix *m, cn_matrix_shape *shape)
{
    const double *z = m->rows[Z], *w = m->rows[W];
    const double gain = dot(z, w) / dot(w, w);
    const double rest[3] = {z[X] - gain * w[X], z[Y] - gain * w[Y], z[Z] - gain * w[Z]};
    const bool holds = length(rest) <= parallel * fmax(length(z), length(w));
    shape->depth_gain = holds ? (float)gain : NAN;
    shape->depth_offset = holds ? (float)(z[W] - gain * w[W]) : NAN;
    const double off_centre = fabs(m->rows[X][W]) + fabs(m->rows[Y][W]) + fabs(w[W]);
    shape->is_centred = holds && off_centre < cn_matrix_near_depth(*shape) / 2;
    return holds;
}

cn_matrix_shape cn_matrix_shape_of(const uint8_t *bytes, cn_matrix_storage storage)
{
    const matrix plain = load(bytes, storage, false), turned = load(bytes, storage, true);
    if (!changes_w(&plain) || !changes_w(&turned))
        return (cn_matrix_shape){.is_centred =
                                     length(plain.rows[W]) + length(turned.rows[W]) < 1e-3,
                                 .depth_gain = NAN,
                                 .depth_offset = NAN};
    cn_matrix_shape as_is = {true, false}, transposed = {true, true};
    const bool fits = relate_depths(&plain, &as_is),
               other_fits = relate_depths(&turned, &transposed);
    as_is.is_certain = transposed.is_certain = fits != other_fits;
    if (!fits || !other_fits)
        return other_fits ? transposed : as_is;
    /* Unless the model is scaled, w is a distance. */
    return fabs(log(length(turned.rows[W]))) < fabs(log(length(plain.rows[W]))) ? transposed
                                                                                : as_is;
}

bool cn_matrix_same_depths(cn_matrix_shape a, cn_matrix_shape b)
{
    return fabsf(a.depth_gain - b.depth_gain) <= 1e-3F &&
           fabsf(a.depth_offset - b.depth_offset) <= 0.02F * fabsf(a.depth_offset);
}

/* The planes are where z = -w and z = w. One may be at infinity, or behind the camera. */
static double plane_depth(cn_matrix_shape shape, double side)
{
    const double depth = shape.depth_offset / (side - shape.depth_gain);
    return depth > 0 ? depth : INFINITY;
}

double cn_matrix_near_depth(cn_matrix_shape shape)
{
    const double near = fmin(plane_depth(shape, -1), plane_depth(shape, 1));
    return isfinite(near) ? near : 1;
}

double cn_matrix_middle_depth(cn_matrix_shape shape)
{
    const double one = plane_depth(shape, -1), other = plane_depth(shape, 1);
    const double near = fmin(one, other), far = fmin(fmax(one, other), 1e4 * near);
    return isfinite(near) ? sqrt(near * far) : 1;
}

void cn_matrix_shear(uint8_t *bytes, cn_matrix_storage storage, cn_shear shear)
{
    const matrix m = load(bytes, storage, shear.is_transposed);
    for (int column = 0; column < 4; column++) {
        const double w = m.rows[W][column] - (column == W ? shear.convergence : 0);
        const double x = m.rows[X][column] + shear.separation * w;
        const float single = (float)x;
        uint8_t *place = bytes + place_of(storage, shear.is_transposed, X, column);
        if (storage.is_double)
            memcpy(place, &x, sizeof x);
        else
            memcpy(place, &single, sizeof single);
    }
}
