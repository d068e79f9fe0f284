/* The inside of cornu_table. */
#ifndef CN_CORE_TABLE_H
#define CN_CORE_TABLE_H

#include "core/error.h"

#include <cornu/table.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct cn_column_spec {
    const char *name;
    cornu_column_type type;
    bool is_flag; /* integers, 0 or 1, that JSON shows as false or true */
} cn_column_spec;

typedef struct cn_column {
    char *name;
    cornu_column_type type;
    bool is_flag;
    union {
        void *cells;
        double *reals;
        int64_t *integers;
        char **texts; /* NULL stands for an empty cell */
    };
    /* NULL, or for each row NULL or how a file spelled the number, where we would not: 1.50, NA. */
    char **spellings;
} cn_column;

struct cornu_table {
    atomic_int references;
    cn_column *columns;
    size_t column_count;
    size_t rows;
    size_t capacity;
};

/* A table with these columns and no rows. */
cornu_status cn_table_create(const cn_column_spec *columns, size_t column_count,
                             cornu_table **table, cn_error *error);
cornu_table *cn_table_retain(cornu_table *table);

/* Gives the status back. If it is a failure, releases the table and leaves NULL. */
cornu_status cn_table_keep_if_ok(cornu_status status, cornu_table **table);
cornu_status cn_table_add_column(cornu_table *table, const char *name, cornu_column_type type,
                                 cn_error *error);

/* Keeps its memory when it shrinks, and doubles it when it grows. */
cornu_status cn_table_resize(cornu_table *table, size_t rows, cn_error *error);
cornu_status cn_table_set_text(cornu_table *table, size_t column, size_t row, const char *text,
                               cn_error *error);

/* Keeps a copy of `length` bytes as the spelling of a number. */
cornu_status cn_table_set_spelling(cornu_table *table, size_t column, size_t row, const char *text,
                                   size_t length, cn_error *error);

/* Copies a cell, with its spelling, from a column of the same type. */
cornu_status cn_table_copy_cell(cornu_table *table, size_t column, size_t row,
                                const cn_column *source, size_t source_row, cn_error *error);

/* Copies the rows to the end of *table, which is made if it is NULL and must else have the same
 * columns. */
cornu_status cn_table_append(cornu_table **table, const cornu_table *rows, cn_error *error);

#endif
