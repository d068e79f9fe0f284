/* Libraries that are loaded when they are needed. They stay: they keep threads and exit handlers.
 */
#ifndef CN_OS_LIBRARY_H
#define CN_OS_LIBRARY_H

#include <stddef.h>

typedef enum cn_library_kind {
    CN_CUDA_LIBRARY,
    CN_OPENCL_LIBRARY,
    CN_HDF5_LIBRARY,   /* releases 1.10 to 2 */
    CN_NETCDF_LIBRARY, /* release 4.6 or later */
    CN_CAIRO_LIBRARY,
    CN_MICROHTTPD_LIBRARY
} cn_library_kind;

/* NULL if it is not to be had; `why`, of `size` bytes, then names the file and the cause. */
void *cn_library_open(cn_library_kind kind, char *why, size_t size);

/* NULL if the library lacks it. */
void *cn_library_symbol(void *library, const char *name);

#endif
