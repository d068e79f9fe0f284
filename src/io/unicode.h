/* Text files in the encodings that Windows and spreadsheets write. */
#ifndef CN_IO_UNICODE_H
#define CN_IO_UNICODE_H

#include "core/error.h"

#include <stddef.h>

/* What the bytes are, as in "a ZIP archive", if they are plainly no text; else NULL. */
const char *cn_binary_kind(const char *bytes, size_t size);

/* Points `text` at a copy in UTF-8, without a byte-order mark, of UTF-8, UTF-16 or Windows-1252.
 * The caller frees `converted`, which holds it and is NULL after a failure. */
cornu_status cn_as_utf8(const char **text, size_t *size, char **converted, cn_error *error);

#endif
