/* The named options of include/cornu/io.h. */
#ifndef CN_IO_OPTIONS_H
#define CN_IO_OPTIONS_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct cn_io_option {
    const char *name;
    const char **value; /* left alone unless the option is given */
} cn_io_option;

cornu_status cn_io_options(const char *const *given, const cn_io_option *known, size_t known_count,
                           cn_error *error);

/* What the frames are for decides which choices must be made, and what is left in the pixels. */
typedef enum cn_read_purpose {
    CN_READ_FOR_CALLER,
    CN_READ_TO_LIST, /* the first series will do */
    CN_READ_TO_COPY, /* time stamps stay */
    /* From here on, one of several separate channels must be chosen. */
    CN_READ_TO_MEASURE,
    CN_READ_AS_FILM,     /* frames are combined over time, so a slice must be chosen too */
    CN_READ_AS_REFERENCE /* a background, to which only the choices apply that it offers */
} cn_read_purpose;

/* See cornu_reader_open. NULL where nothing is chosen. */
typedef struct cn_read_options {
    const char *raw, *series, *channel, *slice;
    bool stored;
    cn_read_purpose purpose;
} cn_read_options;

/* The texts stay the caller's. */
cornu_status cn_read_options_parse(const char *const *given, cn_read_options *options,
                                   cn_error *error);

/* Points the options to copies of their texts in one block, which the caller frees. */
cornu_status cn_read_options_keep(cn_read_options *options, char **block, cn_error *error);

/* The name of one that is chosen, or NULL. */
const char *cn_read_options_chosen(const cn_read_options *options);

#endif
