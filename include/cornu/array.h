/* An array is one frame or a batch of frames, in host or device memory. It always has four axes:
 * frames, rows, columns, channels. */
#ifndef CORNU_ARRAY_H
#define CORNU_ARRAY_H

#include <cornu/context.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In the machine's byte order. */
typedef enum cornu_dtype {
    CORNU_UINT8 = 0,
    CORNU_UINT16 = 1,
    CORNU_UINT32 = 2,
    CORNU_INT8 = 3,
    CORNU_INT16 = 4,
    CORNU_INT32 = 5,
    CORNU_FLOAT32 = 6,
    CORNU_FLOAT64 = 7,
    CORNU_COMPLEX64 = 8 /* two float32: real, imaginary */
} cornu_dtype;

enum { CORNU_FRAMES = 0, CORNU_HEIGHT = 1, CORNU_WIDTH = 2, CORNU_CHANNELS = 3, CORNU_AXES = 4 };

typedef enum cornu_memory {
    CORNU_MEMORY_HOST = 0,
    CORNU_MEMORY_PINNED = 1 /* host memory that the context's device copies fastest */
} cornu_memory;

typedef struct cornu_array cornu_array;

/* NumPy's name for the type, such as "uint16"; NULL for an unknown one. */
CORNU_API const char *cornu_dtype_name(cornu_dtype dtype);

/* A dense array whose values are not yet set. */
CORNU_API cornu_status cornu_array_create(cornu_context *context, cornu_dtype dtype,
                                          const size_t shape[CORNU_AXES], cornu_memory memory,
                                          cornu_array **array);

/* An array over the caller's host memory, which must outlive it. An operation that is given the
 * array reads that memory until its results have been pulled; as a constant input, until it is
 * replaced. Strides are in bytes and may be negative; NULL means dense. */
CORNU_API cornu_status cornu_array_wrap(cornu_context *context, void *data, cornu_dtype dtype,
                                        const size_t shape[CORNU_AXES],
                                        const ptrdiff_t strides[CORNU_AXES], cornu_array **array);

/* The same over dense memory of the context's device, which must be a CUDA one, in its primary
 * context. Kernels read it after the calls that queue them have returned, so put
 * cornu_context_join_cuda before the push, and between the last pull and the memory's next use. */
CORNU_API cornu_status cornu_array_wrap_cuda(cornu_context *context, void *address,
                                             cornu_dtype dtype, const size_t shape[CORNU_AXES],
                                             cornu_array **array);

CORNU_API void cornu_array_release(cornu_array *array);

CORNU_API cornu_dtype cornu_array_dtype(const cornu_array *array);

/* Four values each, valid as long as the array. */
CORNU_API const size_t *cornu_array_shape(const cornu_array *array);
CORNU_API const ptrdiff_t *cornu_array_strides(const cornu_array *array);

/* The first element in host memory, valid as long as the array. A result that lies on a GPU is
 * copied on the first call. */
CORNU_API cornu_status cornu_array_data(cornu_context *context, cornu_array *array, void **data);

/* The first element of a dense array in CUDA memory; NULL if it lies elsewhere. Put
 * cornu_context_join_cuda before your kernels read a result, and again, once you have released it,
 * before its operation's next call, which may use the memory anew. */
CORNU_API void *cornu_array_cuda_data(const cornu_array *array);

/* What a map's values are, with their unit, such as "flow (1/s)"; NULL where nothing is said. */
CORNU_API const char *cornu_array_quantity(const cornu_array *array);

/* What is known about the frames; NaN when unknown, and for an unknown name.
 *   frame       number of the first frame in its recording
 *   time_s      time of the first frame       interval_s  time from one frame to the next
 *   exposure_s  exposure                      bit_depth   bits that the sensor fills
 *   pixel_um    width of a pixel              z_um        depth of the first plane
 *   z_step_um   distance between planes       row         of a crop: its row in the frame's table
 *   mosaic      a Bayer filter's order: 1 RGGB, 2 GRBG, 3 GBRG, 4 BGGR, 5 some other or unknown
 *   lossy       1 if the pixels went through lossy compression, such as JPEG or H.264 */
CORNU_API double cornu_array_get(const cornu_array *array, const char *name);
CORNU_API cornu_status cornu_array_set(cornu_context *context, cornu_array *array, const char *name,
                                       double value);

#ifdef __cplusplus
}
#endif
#endif
