/* Writes a zip archive, through minizip. Its list of entries stays in memory until the end, at
 * 46 bytes and the name for each. */
#ifndef CN_IO_ZIP_H
#define CN_IO_ZIP_H

#include "core/error.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct cn_zip cn_zip;

/* The file is empty, can seek, and stays the caller's. No message names it. */
cornu_status cn_zip_open(FILE *file, cn_zip **zip, cn_error *error);

/* Names are in UTF-8. The first stores bytes that are compressed already, and the second compresses
 * the whole of a file. */
cornu_status cn_zip_add(cn_zip *zip, const char *name, const void *bytes, size_t size,
                        cn_error *error);
cornu_status cn_zip_add_file(cn_zip *zip, const char *name, FILE *source, cn_error *error);

cornu_status cn_zip_finish(cn_zip *zip, cn_error *error);

/* Before the file is closed. */
void cn_zip_release(cn_zip *zip);

#endif
