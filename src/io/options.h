/* The named options of include/cornu/io.h. */
#ifndef CN_IO_OPTIONS_H
#define CN_IO_OPTIONS_H

#include "core/error.h"

#include <stddef.h>

typedef struct cn_io_option {
    const char *name;
    const char **value; /* left alone unless the option is given */
} cn_io_option;

cornu_status cn_io_options(const char *const *given, const cn_io_option *known, size_t known_count,
                           cn_error *error);

#endif
