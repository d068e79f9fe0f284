#include "core/table.h"

#include "core/arithmetic.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 16 };

static size_t cell_size(cornu_column_type type)
{
    return type == CORNU_COLUMN_TEXT ? sizeof(char *) : sizeof(double);
}

cornu_status cn_table_create(const cn_column_spec *columns, size_t column_count,
                             cornu_table **table, cn_error *error)
{
    *table = calloc(1, sizeof **table);
    if (!*table)
        return cn_out_of_memory(error);
    atomic_init(&(*table)->references, 1);
    (*table)->capacity = FIRST_CAPACITY;
    cornu_status status = CORNU_OK;
    for (size_t i = 0; i < column_count && status == CORNU_OK; i++) {
        status = cn_table_add_column(*table, columns[i].name, columns[i].type, error);
        if (status == CORNU_OK)
            (*table)->columns[i].is_flag = columns[i].is_flag;
    }
    return cn_table_keep_if_ok(status, table);
}

cornu_status cn_table_keep_if_ok(cornu_status status, cornu_table **table)
{
    if (status != CORNU_OK) {
        cornu_table_release(*table);
        *table = NULL;
    }
    return status;
}

cornu_table *cn_table_retain(cornu_table *table)
{
    atomic_fetch_add(&table->references, 1);
    return table;
}

static void drop_rows_from(cornu_table *table, size_t first_row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const cn_column *column = &table->columns[i];
        char **texts = column->type == CORNU_COLUMN_TEXT ? column->texts : column->spellings;
        for (size_t row = first_row; texts && row < table->rows; row++)
            free(texts[row]);
    }
    table->rows = first_row;
}

void cornu_table_release(cornu_table *table)
{
    if (!table || atomic_fetch_sub(&table->references, 1) > 1)
        return;
    drop_rows_from(table, 0);
    for (size_t i = 0; i < table->column_count; i++) {
        free(table->columns[i].name);
        free(table->columns[i].cells);
        free(table->columns[i].spellings);
    }
    free(table->columns);
    free(table);
}

cornu_status cn_table_add_column(cornu_table *table, const char *name, cornu_column_type type,
                                 cn_error *error)
{
    if ((unsigned)type > CORNU_COLUMN_TEXT)
        return cn_fail(error, CORNU_ERROR_USAGE, "unknown column type %d", (int)type);
    if (cornu_table_find(table, name) >= 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "the table already has a column '%s'", name);
    cn_column *columns = realloc(table->columns, (table->column_count + 1) * sizeof *columns);
    if (!columns)
        return cn_out_of_memory(error);
    table->columns = columns;
    char *own_name = strdup(name);
    void *cells = calloc(table->capacity, cell_size(type));
    if (!own_name || !cells) {
        free(own_name);
        free(cells);
        return cn_out_of_memory(error);
    }
    columns[table->column_count++] = (cn_column){.name = own_name, .type = type, .cells = cells};
    return CORNU_OK;
}

static cornu_status reserve(cornu_table *table, size_t rows, cn_error *error)
{
    if (rows <= table->capacity)
        return CORNU_OK;
    if (rows > SIZE_MAX / 2 / sizeof(double))
        return cn_out_of_memory(error);
    const size_t capacity = CN_MAX(rows, 2 * table->capacity);
    for (size_t i = 0; i < table->column_count; i++) {
        cn_column *column = &table->columns[i];
        void *cells = realloc(column->cells, capacity * cell_size(column->type));
        if (!cells)
            return cn_out_of_memory(error);
        column->cells = cells;
        if (!column->spellings)
            continue;
        char **spellings = realloc(column->spellings, capacity * sizeof *spellings);
        if (!spellings)
            return cn_out_of_memory(error);
        column->spellings = spellings;
    }
    table->capacity = capacity;
    return CORNU_OK;
}

cornu_status cn_table_resize(cornu_table *table, size_t rows, cn_error *error)
{
    if (rows <= table->rows) {
        drop_rows_from(table, rows);
        return CORNU_OK;
    }
    CN_TRY(reserve(table, rows, error));
    for (size_t i = 0; i < table->column_count; i++) {
        const size_t size = cell_size(table->columns[i].type);
        memset((char *)table->columns[i].cells + table->rows * size, 0,
               (rows - table->rows) * size);
        for (size_t row = table->rows; table->columns[i].spellings && row < rows; row++)
            table->columns[i].spellings[row] = NULL;
    }
    table->rows = rows;
    return CORNU_OK;
}

cornu_status cn_table_set_text(cornu_table *table, size_t column, size_t row, const char *text,
                               cn_error *error)
{
    if (!cornu_table_text(table, column, row))
        return cn_fail(error, CORNU_ERROR_USAGE, "the table has no text in column %zu, row %zu",
                       column, row);
    char *copy = strdup(text);
    if (!copy)
        return cn_out_of_memory(error);
    free(table->columns[column].texts[row]);
    table->columns[column].texts[row] = copy;
    return CORNU_OK;
}

cornu_status cn_table_set_spelling(cornu_table *table, size_t column, size_t row, const char *text,
                                   size_t length, cn_error *error)
{
    cn_column *target = &table->columns[column];
    if (!target->spellings && !(target->spellings = calloc(table->capacity, sizeof(char *))))
        return cn_out_of_memory(error);
    free(target->spellings[row]);
    target->spellings[row] = strndup(text, length);
    return target->spellings[row] ? CORNU_OK : cn_out_of_memory(error);
}

cornu_status cn_table_copy_cell(cornu_table *table, size_t column, size_t row,
                                const cn_column *source, size_t source_row, cn_error *error)
{
    if (source->type == CORNU_COLUMN_TEXT) {
        const char *text = source->texts[source_row];
        return text ? cn_table_set_text(table, column, row, text, error) : CORNU_OK;
    }
    memcpy(&table->columns[column].reals[row], &source->reals[source_row], sizeof(double));
    const char *spelling = source->spellings ? source->spellings[source_row] : NULL;
    return spelling ? cn_table_set_spelling(table, column, row, spelling, strlen(spelling), error)
                    : CORNU_OK;
}

static cornu_status create_like(const cornu_table *model, cornu_table **table, cn_error *error)
{
    CN_TRY(cn_table_create(NULL, 0, table, error));
    for (size_t i = 0; i < model->column_count; i++)
        CN_TRY(cn_table_add_column(*table, model->columns[i].name, model->columns[i].type, error));
    return CORNU_OK;
}

static bool same_columns(const cornu_table *a, const cornu_table *b)
{
    bool same = a->column_count == b->column_count;
    for (size_t i = 0; same && i < a->column_count; i++)
        same = a->columns[i].type == b->columns[i].type &&
               strcmp(a->columns[i].name, b->columns[i].name) == 0;
    return same;
}

cornu_status cn_table_append(cornu_table **table, const cornu_table *rows, cn_error *error)
{
    if (!*table)
        CN_TRY(create_like(rows, table, error));
    if (!same_columns(*table, rows))
        return cn_fail(error, CORNU_ERROR_DATA, "a table's columns differ from those of the first");
    const size_t first = (*table)->rows;
    CN_TRY(cn_table_resize(*table, first + rows->rows, error));
    for (size_t i = 0; i < rows->column_count; i++) {
        const cn_column *source = &rows->columns[i];
        (*table)->columns[i].is_flag = source->is_flag;
        if (source->type != CORNU_COLUMN_TEXT && !source->spellings) {
            memcpy((*table)->columns[i].reals + first, source->cells, rows->rows * sizeof(double));
            continue;
        }
        for (size_t row = 0; row < rows->rows; row++)
            CN_TRY(cn_table_copy_cell(*table, i, first + row, source, row, error));
    }
    return CORNU_OK;
}

cornu_status cornu_table_create(cornu_context *context, cornu_table **table)
{
    return cn_table_create(NULL, 0, table, cn_context_error(context));
}

cornu_status cornu_table_add_column(cornu_context *context, cornu_table *table, const char *name,
                                    cornu_column_type type)
{
    return cn_table_add_column(table, name, type, cn_context_error(context));
}

cornu_status cornu_table_resize(cornu_context *context, cornu_table *table, size_t rows)
{
    return cn_table_resize(table, rows, cn_context_error(context));
}

cornu_status cornu_table_set_text(cornu_context *context, cornu_table *table, size_t column,
                                  size_t row, const char *text)
{
    return cn_table_set_text(table, column, row, text, cn_context_error(context));
}

size_t cornu_table_rows(const cornu_table *table)
{
    return table->rows;
}

size_t cornu_table_columns(const cornu_table *table)
{
    return table->column_count;
}

ptrdiff_t cornu_table_find(const cornu_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return (ptrdiff_t)i;
    return -1;
}

const char *cornu_table_column_name(const cornu_table *table, size_t column)
{
    return column < table->column_count ? table->columns[column].name : NULL;
}

cornu_column_type cornu_table_column_type(const cornu_table *table, size_t column)
{
    return column < table->column_count ? table->columns[column].type : CORNU_COLUMN_TEXT;
}

void *cornu_table_column_data(const cornu_table *table, size_t column)
{
    if (cornu_table_column_type(table, column) == CORNU_COLUMN_TEXT)
        return NULL;
    return table->columns[column].cells;
}

const char *cornu_table_text(const cornu_table *table, size_t column, size_t row)
{
    if (column >= table->column_count || row >= table->rows ||
        table->columns[column].type != CORNU_COLUMN_TEXT)
        return NULL;
    const char *text = table->columns[column].texts[row];
    return text ? text : "";
}
