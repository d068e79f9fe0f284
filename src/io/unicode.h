/* Text files in the encodings that Windows and spreadsheets write. */
#ifndef CN_IO_UNICODE_H
#define CN_IO_UNICODE_H

#include "core/error.h"

#include <stddef.h>

/* Points `text` at UTF-8 without a byte-order mark. UTF-16 and Windows-1252 are converted into
 * `converted`, which the caller frees; it is NULL if there was no need. */
cornu_status cn_as_utf8(const char **text, size_t *size, char **converted, cn_error *error);

#endif
