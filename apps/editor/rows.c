#include "rows.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A browser scrolls no further, and holds no more with ease. */
enum { MOST_ROWS = 1000000, MOST_CELLS = 32000000 };

static json_t *cell_json(const cornu_table *table, size_t column, size_t row)
{
    const void *cells = cornu_table_column_data(table, column);
    switch (cornu_table_column_type(table, column)) {
    case CORNU_COLUMN_REAL:
        return number_json(((const double *)cells)[row]);
    case CORNU_COLUMN_INTEGER:
        return json_integer(((const int64_t *)cells)[row]);
    default:
        return text_json(cornu_table_text(table, column, row));
    }
}

json_t *table_json(const cornu_table *table, size_t most)
{
    json_t *columns = json_array(), *rows = json_array();
    for (size_t column = 0; column < cornu_table_columns(table); column++)
        json_array_append_new(columns, text_json(cornu_table_column_name(table, column)));
    for (size_t row = 0; row < cornu_table_rows(table) && row < most; row++) {
        json_t *cells = json_array();
        for (size_t column = 0; column < cornu_table_columns(table); column++)
            json_array_append_new(cells, cell_json(table, column, row));
        json_array_append_new(rows, cells);
    }
    return json_pack("{sssIsoso}", "type", "table", "count", (json_int_t)cornu_table_rows(table),
                     "columns", columns, "rows", rows);
}

static char *columns_header(const cornu_table *table, size_t rows)
{
    json_t *columns = json_array();
    for (size_t column = 0; column < cornu_table_columns(table); column++) {
        const cornu_column_type type = cornu_table_column_type(table, column);
        json_t *texts = type == CORNU_COLUMN_TEXT ? json_array() : NULL;
        for (size_t row = 0; texts && row < rows; row++)
            json_array_append_new(texts, cell_json(table, column, row));
        json_array_append_new(columns,
                              json_pack("{sosbso*}", "name",
                                        text_json(cornu_table_column_name(table, column)), "whole",
                                        type == CORNU_COLUMN_INTEGER, "texts", texts));
    }
    json_t *header = json_pack("{sIso}", "count", (json_int_t)rows, "columns", columns);
    char *text = header ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

reply columns_reply(const cornu_table *table)
{
    const size_t columns = cornu_table_columns(table);
    const size_t most = columns > MOST_CELLS / MOST_ROWS ? MOST_CELLS / columns : MOST_ROWS;
    const size_t rows = cornu_table_rows(table) < most ? cornu_table_rows(table) : most;
    char *header = columns_header(table, rows);
    const size_t length = header ? strlen(header) : 0;
    size_t used = 2 + length / sizeof(double);
    double *body = header ? calloc(used + columns * rows, sizeof *body) : NULL;
    if (body) {
        body[0] = (double)length;
        memcpy(body + 1, header, length + 1);
    }
    free(header);
    for (size_t column = 0; body && column < columns; column++) {
        const cornu_column_type type = cornu_table_column_type(table, column);
        const void *cells = cornu_table_column_data(table, column);
        for (size_t row = 0; type != CORNU_COLUMN_TEXT && row < rows; row++)
            body[used++] = type == CORNU_COLUMN_REAL ? ((const double *)cells)[row]
                                                     : (double)((const int64_t *)cells)[row];
    }
    return (reply){HTTP_OK, "application/octet-stream", body, used * sizeof *body};
}

json_t *record_json(const cornu_table *table, size_t row)
{
    json_t *record = json_object();
    for (size_t column = 0; column < cornu_table_columns(table); column++)
        json_object_set_new(record, cornu_table_column_name(table, column),
                            cell_json(table, column, row));
    return record;
}
