/* The part of libhdf5 that we call, declared here so that no headers are needed. It is loaded on
 * first use, so that everything else runs without it. A negative result is a failure. */
#ifndef CN_IO_HDF5_LIBRARY_H
#define CN_IO_HDF5_LIBRARY_H

#include "core/error.h"

#include <cornu/array.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t cn_hid;

enum { CN_H5_DEFAULT = 0, CN_H5_HARD_LINK = 0 };
enum { CN_H5_INTEGER = 0, CN_H5_FLOAT = 1, CN_H5_STRING = 3, CN_H5_COMPOUND = 6, CN_H5_LIST = 9 };
enum { CN_H5_MOST_DIMENSIONS = 32 };

typedef struct cn_hdf5_fault {
    cn_hid kinds[3];
    unsigned line;
    const char *function, *file, *description;
} cn_hdf5_fault;

typedef int cn_hdf5_link_visitor(cn_hid group, const char *name, const int *kind, void *argument);
typedef int cn_hdf5_fault_visitor(unsigned depth, const cn_hdf5_fault *fault, void *argument);

/* The result, our name, the library's name, the arguments. */
#define CN_HDF5_FUNCTIONS(X)                                                                       \
    X(int, start, H5open, (void))                                                                  \
    X(int, free, H5free_memory, (void *memory))                                                    \
    X(int, set_printer, H5Eset_auto2, (cn_hid stack, void *printer, void *argument))               \
    X(int, visit_faults, H5Ewalk2,                                                                 \
      (cn_hid stack, int direction, cn_hdf5_fault_visitor *visitor, void *argument))               \
    X(int, clear_faults, H5Eclear2, (cn_hid stack))                                                \
    X(int, release, H5Idec_ref, (cn_hid any))                                                      \
    X(ptrdiff_t, name_of, H5Iget_name, (cn_hid object, char *name, size_t size))                   \
    X(cn_hid, open_file, H5Fopen, (const char *path, unsigned flags, cn_hid access))               \
    X(int, visit_links, H5Lvisit,                                                                  \
      (cn_hid group, int index, int order, cn_hdf5_link_visitor *visitor, void *argument))         \
    X(cn_hid, follow, H5Rdereference2,                                                             \
      (cn_hid object, cn_hid access, int kind, const void *reference))                             \
    X(cn_hid, open_set, H5Dopen2, (cn_hid group, const char *name, cn_hid access))                 \
    X(cn_hid, set_space, H5Dget_space, (cn_hid set))                                               \
    X(cn_hid, set_type, H5Dget_type, (cn_hid set))                                                 \
    X(cn_hid, set_storage, H5Dget_create_plist, (cn_hid set))                                      \
    X(int, read, H5Dread,                                                                          \
      (cn_hid set, cn_hid type, cn_hid memory, cn_hid part, cn_hid transfer, void *values))        \
    X(int, has_attribute, H5Aexists, (cn_hid object, const char *name))                            \
    X(cn_hid, open_attribute, H5Aopen, (cn_hid object, const char *name, cn_hid access))           \
    X(cn_hid, attribute_space, H5Aget_space, (cn_hid attribute))                                   \
    X(cn_hid, attribute_type, H5Aget_type, (cn_hid attribute))                                     \
    X(int, read_attribute, H5Aread, (cn_hid attribute, cn_hid type, void *values))                 \
    X(cn_hid, create_space, H5Screate_simple,                                                      \
      (int rank, const uint64_t *sizes, const uint64_t *most))                                     \
    X(int, sizes_of, H5Sget_simple_extent_dims, (cn_hid space, uint64_t * sizes, uint64_t * most)) \
    X(int64_t, count_of, H5Sget_simple_extent_npoints, (cn_hid space))                             \
    X(int, select, H5Sselect_hyperslab,                                                            \
      (cn_hid space, int operation, const uint64_t *start, const uint64_t *stride,                 \
       const uint64_t *count, const uint64_t *block))                                              \
    X(int, class_of, H5Tget_class, (cn_hid type))                                                  \
    X(size_t, size_of, H5Tget_size, (cn_hid type))                                                 \
    X(int, is_signed, H5Tget_sign, (cn_hid type))                                                  \
    X(int, is_open_ended, H5Tis_variable_str, (cn_hid type))                                       \
    X(int, count_members, H5Tget_nmembers, (cn_hid type))                                          \
    X(char *, member_name, H5Tget_member_name, (cn_hid type, unsigned member))                     \
    X(cn_hid, create_type, H5Tcreate, (int kind, size_t size))                                     \
    X(cn_hid, create_list_type, H5Tvlen_create, (cn_hid element))                                  \
    X(cn_hid, copy_type, H5Tcopy, (cn_hid type))                                                   \
    X(int, add_member, H5Tinsert, (cn_hid type, const char *name, size_t offset, cn_hid member))   \
    X(cn_hid, create_settings, H5Pcreate, (cn_hid kind))                                           \
    X(int, chunk_of, H5Pget_chunk, (cn_hid storage, int room, uint64_t *sizes))                    \
    X(int, has_filters, H5Pall_filters_avail, (cn_hid storage))                                    \
    X(int, set_cache, H5Pset_chunk_cache,                                                          \
      (cn_hid access, size_t slots, size_t bytes, double preference))

typedef struct cn_hdf5 {
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are types
#define CN_DECLARE(result, name, symbol, arguments) result(*name) arguments;
    CN_HDF5_FUNCTIONS(CN_DECLARE)
#undef CN_DECLARE
    cn_hid types[CORNU_FLOAT64 + 1]; /* by cornu_dtype */
    cn_hid reference_type, set_access;
} cn_hdf5;

/* Most builds of the library serve one thread, so every call lies between these two. */
cornu_status cn_hdf5_enter(const cn_hdf5 **library, cn_error *error);
void cn_hdf5_leave(void);

/* Fails with the cause of the library's last failure. */
cornu_status cn_hdf5_failure(cn_error *error);

/* Passes over one that failed to open. */
void cn_hdf5_release(cn_hid any);

/* Entry `index` of an attribute; empty or NaN where there is no such text or number. */
enum { CN_H5_TEXT_SIZE = 64 };
char *cn_hdf5_text(cn_hid object, const char *name, size_t index, char text[CN_H5_TEXT_SIZE]);
double cn_hdf5_number(cn_hid object, const char *name);

/* The data set of coordinates along a dimension; negative where there is none. */
cn_hid cn_hdf5_scale(cn_hid set, size_t dimension);

#endif
