/* The inside of cornu_array. */
#ifndef CN_CORE_ARRAY_H
#define CN_CORE_ARRAY_H

#include "core/error.h"

#include <cornu/array.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* See cornu_array_get. NaN where unknown. */
typedef struct cn_frame_metadata {
    double frame, time_s, interval_s, exposure_s, bit_depth, pixel_um, z_um, z_step_um;
    double mosaic; /* a cn_mosaic, where the file names one */
    /* From a reader to a writer: the frame's index in its z stack, and 1 if its channels are
     * pictures of their own, not colours. */
    double slice, has_separate_channels;
    /* Of a region of interest: its place in the whole frame, and that frame's size, in pixels. */
    double left, top, whole_width, whole_height;
    double row;
    double is_lossy; /* 1 if the pixels went through lossy compression */
    /* Of the median of frames, as means over its pixels: their variance from frame to frame, the
     * variance that this leaves in the median, and how far their mean lies above the median. */
    double frame_variance, median_variance, median_offset;
} cn_frame_metadata;

/* Of a crop, in floats. Undisturbed light has amplitude 1 and phase 0 rad; the mask is 0 or 1. */
enum cn_crop_channel { CN_CROP_AMPLITUDE, CN_CROP_PHASE, CN_CROP_MASK, CN_CROP_CHANNELS };

/* The colours of a Bayer filter's top-left 2x2 pixels, row by row. */
typedef enum cn_mosaic { CN_RGGB = 1, CN_GRBG, CN_GBRG, CN_BGGR, CN_SOME_MOSAIC } cn_mosaic;

struct cornu_array {
    atomic_int references;
    cornu_dtype dtype;
    size_t shape[CORNU_AXES];
    ptrdiff_t strides[CORNU_AXES];
    cn_frame_metadata metadata;
    const char *quantity;  /* a constant that labels a colour bar, such as "flow (1/s)"; or NULL */
    char own_quantity[40]; /* what that points to in an array that may outlive its job */
    char *drawing;         /* of a plot: the same picture as SVG, which the array owns; else NULL */

    /* Host memory. Where there is a buffer too, it is current only after cn_array_host. */
    void *data;
    /* Device memory, dense; NULL for a host array. */
    struct cn_buffer *buffer;
    bool data_is_current;

    /* Set by whoever supplies the memory; either may be NULL. */
    cornu_status (*fetch)(cornu_array *array, cn_error *error);
    void (*release_memory)(cornu_array *array);
    void *owner;
};

size_t cn_dtype_size(cornu_dtype dtype);
cn_frame_metadata cn_unknown_metadata(void);

/* Where a frame's top-left pixel lies in the recording's: 0 unless it is a region of interest. */
typedef struct cn_corner {
    double x, y;
} cn_corner;
cn_corner cn_corner_of(const cn_frame_metadata *frame);

/* What still holds for an image that is computed from such frames. */
cn_frame_metadata cn_derived_metadata(cn_frame_metadata source);

/* A dense array with no memory yet. Refuses empty and absurd shapes. */
cornu_status cn_array_describe(cornu_dtype dtype, const size_t shape[CORNU_AXES],
                               cornu_array **array, cn_error *error);

/* A dense array in host memory, aligned for any vector. */
cornu_status cn_array_create(cornu_dtype dtype, const size_t shape[CORNU_AXES], cornu_array **array,
                             cn_error *error);

cornu_array *cn_array_retain(cornu_array *array);

/* Makes array->data current. */
cornu_status cn_array_host(cornu_array *array, cn_error *error);

size_t cn_array_frame_bytes(const cornu_array *array);
bool cn_array_is_dense(const cornu_array *array);

/* Copies frames out of host memory with any strides. */
void cn_array_pack(const cornu_array *array, size_t first_frame, size_t frames, void *dense);

/* The mean of a dense host frame's finite values. */
double cn_frame_level(const cornu_array *frame);

unsigned cn_greatest16(const uint16_t *values, size_t count);

#endif
