/* What a column's name says, in the terms of the CF conventions. */
#ifndef CN_IO_NETCDF_NAMES_H
#define CN_IO_NETCDF_NAMES_H

#include <stdbool.h>

enum { CN_CF_TEXT_SIZE = 320 };

typedef struct cn_cf_labels {
    char units[CN_CF_TEXT_SIZE]; /* as UDUNITS spells them; empty where the name does not tell */
    char long_name[CN_CF_TEXT_SIZE];
} cn_cf_labels;

/* water_content_g_per_m3 is "water content" in "g m-3". */
cn_cf_labels cn_cf_labels_of(const char *column);

/* Whether one column holds the other's standard error, as z_error_um does that of z_um. */
bool cn_is_error_of(const char *error_column, const char *column);

#endif
