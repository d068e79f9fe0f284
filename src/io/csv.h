/* Tables as CSV text. */
#ifndef CN_IO_CSV_H
#define CN_IO_CSV_H

#include "core/table.h"

#include <stdbool.h>
#include <stdio.h>

/* Check the file for errors afterwards. A number reads back as the same double, or as the same
 * float where it is one; NaN is an empty cell. */
void cn_csv_write_header(FILE *file, const cornu_table *table);
void cn_csv_write_rows(FILE *file, const cornu_table *table);

/* Whether a spreadsheet would run the text. It is then written after an apostrophe. */
bool cn_csv_is_formula(const char *text);

/* See cornu_table_read. The message does not name a file. */
cornu_status cn_csv_parse(const char *text, size_t size, cornu_table **table, cn_error *error);

/* The same where lines are left out after the header; messages count them. */
cornu_status cn_csv_parse_excerpt(const char *text, size_t size, size_t lines_left_out,
                                  cornu_table **table, cn_error *error);

#endif
