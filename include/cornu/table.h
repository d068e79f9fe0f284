/* A table is named columns of equal length, in host memory. A column's name ends in its unit. */
#ifndef CORNU_TABLE_H
#define CORNU_TABLE_H

#include <cornu/context.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cornu_column_type {
    CORNU_COLUMN_REAL = 0,    /* double; NaN where unknown */
    CORNU_COLUMN_INTEGER = 1, /* int64_t */
    CORNU_COLUMN_TEXT = 2     /* UTF-8 */
} cornu_column_type;

CORNU_API cornu_status cornu_table_create(cornu_context *context, cornu_table **table);
CORNU_API void cornu_table_release(cornu_table *table);

/* New cells, from either call, are zero or empty. A name may be used once. */
CORNU_API cornu_status cornu_table_add_column(cornu_context *context, cornu_table *table,
                                              const char *name, cornu_column_type type);
CORNU_API cornu_status cornu_table_resize(cornu_context *context, cornu_table *table, size_t rows);

CORNU_API size_t cornu_table_rows(const cornu_table *table);
CORNU_API size_t cornu_table_columns(const cornu_table *table);

/* The column's index, or -1. Later releases may add columns, so look them up by name. */
CORNU_API ptrdiff_t cornu_table_find(const cornu_table *table, const char *name);

/* NULL past the last column. */
CORNU_API const char *cornu_table_column_name(const cornu_table *table, size_t column);
CORNU_API cornu_column_type cornu_table_column_type(const cornu_table *table, size_t column);

/* The values of a numeric column, to read or write until the table is resized. NULL for text. */
CORNU_API void *cornu_table_column_data(const cornu_table *table, size_t column);

/* NULL unless the cell exists and holds text. */
CORNU_API const char *cornu_table_text(const cornu_table *table, size_t column, size_t row);
CORNU_API cornu_status cornu_table_set_text(cornu_context *context, cornu_table *table,
                                            size_t column, size_t row, const char *text);

#ifdef __cplusplus
}
#endif
#endif
