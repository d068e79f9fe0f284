/* The part of libnetcdf that we call, declared here so that no headers are needed. It is loaded on
 * first use, so that everything else runs without it. A result other than 0 is a failure. */
#ifndef CN_IO_NETCDF_LIBRARY_H
#define CN_IO_NETCDF_LIBRARY_H

#include "core/error.h"

#include <stddef.h>

enum { CN_NC_READ_ONLY = 0, CN_NC_NETCDF4 = 0x1000 };
enum { CN_NC_CHAR = 2, CN_NC_FLOAT = 5, CN_NC_DOUBLE = 6, CN_NC_INT64 = 10, CN_NC_STRING = 12 };
enum { CN_NC_GLOBAL = -1, CN_NC_UNLIMITED = 0, CN_NC_CHUNKED = 0, CN_NC_NAME_SIZE = 257 };

/* The result, our name, the library's name, the arguments. */
#define CN_NETCDF_FUNCTIONS(X)                                                                     \
    X(const char *, describe, nc_strerror, (int))                                                  \
    X(int, create, nc_create, (const char *, int, int *))                                          \
    X(int, open, nc_open, (const char *, int, int *))                                              \
    X(int, close, nc_close, (int))                                                                 \
    X(int, add_dimension, nc_def_dim, (int, const char *, size_t, int *))                          \
    X(int, add_variable, nc_def_var, (int, const char *, int, int, const int *, int *))            \
    X(int, set_chunks, nc_def_var_chunking, (int, int, int, const size_t *))                       \
    X(int, set_compression, nc_def_var_deflate, (int, int, int, int, int))                         \
    X(int, set_cache, nc_set_var_chunk_cache, (int, int, size_t, size_t, float))                   \
    X(int, put_attribute, nc_put_att, (int, int, const char *, int, size_t, const void *))         \
    X(int, put, nc_put_vara, (int, int, const size_t *, const size_t *, const void *))             \
    X(int, count_dimensions, nc_inq_ndims, (int, int *))                                           \
    X(int, count_variables, nc_inq_nvars, (int, int *))                                            \
    X(int, length_of, nc_inq_dimlen, (int, int, size_t *))                                         \
    X(int, about, nc_inq_var, (int, int, char *, int *, int *, int *, int *))                      \
    X(int, about_attribute, nc_inq_att, (int, int, const char *, int *, size_t *))                 \
    X(int, get_number, nc_get_att_double, (int, int, const char *, double *))                      \
    X(int, get_reals, nc_get_vara_double, (int, int, const size_t *, const size_t *, double *))    \
    X(int, get_integers, nc_get_vara_longlong,                                                     \
      (int, int, const size_t *, const size_t *, long long *))                                     \
    X(int, get_texts, nc_get_vara_string, (int, int, const size_t *, const size_t *, char **))     \
    X(int, free_texts, nc_free_string, (size_t, char **))

typedef struct cn_netcdf {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): they are parts of a declaration. */
#define CN_DECLARE(result, name, symbol, arguments) result(*name) arguments;
    CN_NETCDF_FUNCTIONS(CN_DECLARE)
#undef CN_DECLARE
} cn_netcdf;

/* All calls lie between these, as one thread at a time may be in it or in the libhdf5 below it.
 * After a failure, do not leave. */
cornu_status cn_netcdf_enter(const cn_netcdf **library, cn_error *error);
void cn_netcdf_leave(void);

/* CORNU_OK for a result of 0; else `failure`, with the library's own words for the cause. */
cornu_status cn_netcdf_status(int result, cornu_status failure, cn_error *error);

#endif
