/* Tables for the page. */
#ifndef EDITOR_ROWS_H
#define EDITOR_ROWS_H

#include "reply.h"

#include <cornu/cornu.h>

/* {type: "table", count, columns, rows}, with the first `most` rows. */
json_t *table_json(const cornu_table *table, size_t most);

/* The first rows of a long table, or all: the length of a header as a double; that header, which is
 * {count, columns: [{name, whole, texts}]}; one to eight zeros, up to a multiple of 8 bytes; and
 * the doubles of each column without `texts`. */
reply columns_reply(const cornu_table *table);

/* One row, as {column: cell}. */
json_t *record_json(const cornu_table *table, size_t row);

#endif
