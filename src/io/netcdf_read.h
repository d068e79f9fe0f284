/* Tables from netCDF-4 files of one dimension, as Cornu writes its lists. */
#ifndef CN_IO_NETCDF_READ_H
#define CN_IO_NETCDF_READ_H

#include "core/table.h"

/* By the start of a regular file. */
bool cn_is_netcdf(const char *path);

/* Up to `most` rows from `first` on; each variable is a column. `total` may be NULL, and else gets
 * how many the file has. Messages name the file. */
cornu_status cn_netcdf_read(const char *path, size_t first, size_t most, cornu_table **table,
                            size_t *total, cn_error *error);

#endif
