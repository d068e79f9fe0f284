/* One data set of an HDF5 file, as planes. All of this is for between cn_hdf5_enter and leave. */
#ifndef CN_IO_HDF5_SET_H
#define CN_IO_HDF5_SET_H

#include "io/dimensions.h"
#include "io/hdf5_library.h"

/* Starts as zeros. */
typedef struct cn_hdf5_set {
    const cn_hdf5 *h5;
    cn_hid id, memory_type;
    cn_dimensions dimensions;
    cornu_dtype dtype;
    bool has_long_integers;
    double scale, offset, missing; /* netCDF's packing; `scale` is NaN where there is none */
    double wrap; /* what a negative integer lacks, where netCDF says that they are unsigned */
} cn_hdf5_set;

/* The shorter side of its planes; 0 for what is no array of numbers with two dimensions or more. */
uint64_t cn_hdf5_least_side(const cn_hdf5 *h5, cn_hid file, const char *name);

/* Close it also after a failure. */
cornu_status cn_hdf5_set_open(cn_hdf5_set *set, const cn_hdf5 *h5, cn_hid file, const char *name,
                              bool as_stored, cn_error *error);
void cn_hdf5_set_close(cn_hdf5_set *set);

/* In the stored order of its two sides. */
cornu_status cn_hdf5_set_read(const cn_hdf5_set *set, uint64_t plane, void *samples,
                              cn_error *error);

/* The coordinates of the one dimension with this letter, in seconds or micrometres; NULL unless
 * they state their unit. Release with free. */
double *cn_hdf5_coordinates(const cn_hdf5_set *set, char letter);

#endif
