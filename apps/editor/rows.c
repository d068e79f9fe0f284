#include "rows.h"

#include <stdint.h>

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

json_t *table_json(const cornu_table *table, size_t first, size_t most)
{
    json_t *columns = json_array(), *rows = json_array();
    for (size_t column = 0; column < cornu_table_columns(table); column++)
        json_array_append_new(columns, text_json(cornu_table_column_name(table, column)));
    for (size_t row = first; row < cornu_table_rows(table) && row - first < most; row++) {
        json_t *cells = json_array();
        for (size_t column = 0; column < cornu_table_columns(table); column++)
            json_array_append_new(cells, cell_json(table, column, row));
        json_array_append_new(rows, cells);
    }
    return json_pack("{sssIsoso}", "type", "table", "count", (json_int_t)cornu_table_rows(table),
                     "columns", columns, "rows", rows);
}

json_t *record_json(const cornu_table *table, size_t row)
{
    json_t *record = json_object();
    for (size_t column = 0; column < cornu_table_columns(table); column++)
        json_object_set_new(record, cornu_table_column_name(table, column),
                            cell_json(table, column, row));
    return record;
}
