/* CSV as people save it, into a table. */
#include "io/csv.h"
#include "io/csv_dialect.h"
#include "io/options.h"
#include "io/source.h"
#include "io/unicode.h"

#include "core/text.h"

#include <cornu/io.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct column_notes {
    bool is_unnamed, has_content;
    /* The first numbers with a decimal point and with a decimal comma. */
    cn_cell with_point, with_comma;
    bool has_sure_comma; /* one that cannot stand for thousands */
} column_notes;

typedef struct parser {
    const char *text;
    cn_csv_cursor cursor;
    cn_cell header_line;
    cornu_table *table;
    cn_csv_record record;
    column_notes notes[CN_MOST_COLUMNS];
} parser;

static size_t line_of(const parser *self, const char *place)
{
    size_t line = 1;
    for (const char *letter = self->text; letter < place; letter++)
        line += *letter == '\n' || (*letter == '\r' && letter[1] != '\n');
    return line;
}

static cornu_status add_column(parser *self, size_t index, cn_error *error)
{
    char *heading = cn_cell_copy(self->record.cells[index]), unnamed[32];
    if (!heading)
        return cn_out_of_memory(error);
    cn_csv_simplify_name(heading);
    self->notes[index].is_unnamed = !heading[0];
    const char *name =
        heading[0] ? heading : cn_format(unnamed, sizeof unnamed, "column_%zu", index + 1);
    const cornu_status status =
        cornu_table_find(self->table, name) >= 0
            ? cn_damaged(error, "two columns are named '%s'", name)
            : cn_table_add_column(self->table, name, CORNU_COLUMN_INTEGER, error);
    free(heading);
    return status;
}

static cornu_status read_header(parser *self, cn_error *error)
{
    const cn_csv_record *header = &self->record;
    CN_TRY(cn_csv_find_header(&self->cursor, &self->record, error));
    if (header->filled > CN_MOST_COLUMNS)
        return cn_damaged(error, "it has over %d columns", CN_MOST_COLUMNS);
    const cn_cell last = header->cells[header->filled - 1];
    self->header_line = (cn_cell){header->start, (size_t)(last.text + last.length - header->start)};
    CN_TRY(cn_table_create(NULL, 0, &self->table, error));
    for (size_t i = 0; i < header->filled; i++)
        CN_TRY(add_column(self, i, error));
    return CORNU_OK;
}

/* Skips the headers that are left when files are joined. */
static bool next_row(parser *self, cn_csv_cursor *cursor)
{
    const cn_cell header = self->header_line;
    while (cn_csv_next(cursor, &self->record))
        if (self->table->column_count == 1 ||
            (size_t)(cursor->next - self->record.start) < header.length ||
            memcmp(self->record.start, header.text, header.length) != 0)
            return true;
    return false;
}

static cornu_status check_row(const parser *self, cn_error *error)
{
    const cn_csv_record *row = &self->record;
    const size_t columns = self->table->column_count;
    if (row->has_open_quote)
        return cn_damaged(error, "line %zu opens a quote that is never closed",
                          line_of(self, row->start));
    if (row->count >= columns && row->filled <= columns)
        return CORNU_OK;
    const bool may_be_commas = row->filled > columns && self->cursor.separator == ',';
    return cn_damaged(error, "line %zu has %zu %s, and the header has %zu%s",
                      line_of(self, row->start), row->count, row->count == 1 ? "cell" : "cells",
                      columns,
                      may_be_commas ? "; with decimal commas, separate cells by semicolons" : "");
}

static void widen_to_real(cn_column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        const double real = (double)column->integers[row];
        memcpy(&column->reals[row], &real, sizeof real);
    }
    column->type = CORNU_COLUMN_REAL;
}

/* Until read_texts, a column that has turned to text holds nothing. */
static void take_number(cn_column *column, column_notes *notes, size_t row, cn_cell cell)
{
    cn_decimal number;
    notes->has_content |= cell.length > 0;
    if (cn_cell_number(cell, '.', &number)) {
        if (!notes->with_point.text && !number.is_integer && memchr(cell.text, '.', cell.length))
            notes->with_point = cell;
    } else if (cn_cell_number(cell, ',', &number)) {
        if (!notes->with_comma.text)
            notes->with_comma = cell;
        notes->has_sure_comma |= cell.length < 5 || cell.text[cell.length - 4] != ',' ||
                                 fabs(number.real) < 1 || fabs(number.real) >= 1000;
    } else {
        memset(column->cells, 0, row * sizeof(double));
        column->type = CORNU_COLUMN_TEXT;
        return;
    }
    if (column->type == CORNU_COLUMN_INTEGER && !number.is_integer)
        widen_to_real(column, row);
    if (column->type == CORNU_COLUMN_INTEGER)
        column->integers[row] = number.integer;
    else
        column->reals[row] = number.real;
}

static cornu_status read_numbers(parser *self, cn_error *error)
{
    cornu_table *table = self->table;
    for (cn_csv_cursor cursor = self->cursor; next_row(self, &cursor);) {
        CN_TRY(check_row(self, error));
        CN_TRY(cn_table_resize(table, table->rows + 1, error));
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].type != CORNU_COLUMN_TEXT)
                take_number(&table->columns[i], &self->notes[i], table->rows - 1,
                            self->record.cells[i]);
    }
    return CORNU_OK;
}

static cornu_status read_texts(parser *self, cn_error *error)
{
    const cornu_table *table = self->table;
    bool has_text = false;
    for (size_t i = 0; i < table->column_count; i++)
        has_text |= table->columns[i].type == CORNU_COLUMN_TEXT;
    cn_csv_cursor cursor = self->cursor;
    for (size_t row = 0; has_text && next_row(self, &cursor); row++)
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].type == CORNU_COLUMN_TEXT &&
                !(table->columns[i].texts[row] = cn_cell_copy(self->record.cells[i])))
                return cn_out_of_memory(error);
    return CORNU_OK;
}

/* A mark may stand for thousands where both occur, or where commas also part the cells. */
static cornu_status check_marks(const parser *self, cn_error *error)
{
    cn_cell point = {0}, comma = {0};
    bool is_sure = self->cursor.separator != ',';
    for (size_t i = self->table->column_count; i--;) {
        if (self->table->columns[i].type == CORNU_COLUMN_TEXT)
            continue;
        point = self->notes[i].with_point.text ? self->notes[i].with_point : point;
        comma = self->notes[i].with_comma.text ? self->notes[i].with_comma : comma;
        is_sure |= self->notes[i].has_sure_comma;
    }
    if (comma.text && !is_sure)
        return cn_damaged(error,
                          "line %zu has %.*s, which may be thousands or a fraction; save numbers "
                          "without a mark for thousands, and with a decimal point",
                          line_of(self, comma.text), (int)comma.length, comma.text);
    if (!point.text || !comma.text)
        return CORNU_OK;
    return cn_damaged(error,
                      "line %zu has %.*s and line %zu has %.*s; use one decimal mark, and none "
                      "for thousands",
                      line_of(self, point.text), (int)point.length, point.text,
                      line_of(self, comma.text), (int)comma.length, comma.text);
}

/* A spreadsheet's table need not begin in its first column. */
static void drop_empty_columns(const parser *self)
{
    cornu_table *table = self->table;
    size_t kept = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (self->notes[i].has_content || !self->notes[i].is_unnamed) {
            table->columns[kept++] = table->columns[i];
        } else {
            free(table->columns[i].name);
            free(table->columns[i].cells);
        }
    }
    table->column_count = kept;
}

static cornu_status parse(parser *self, const char *text, size_t size, cn_error *error)
{
    /* DOS ends a file with Ctrl-Z. */
    size -= size > 0 && text[size - 1] == '\x1a';
    if (memchr(text, '\0', size))
        return cn_damaged(error, "it is not text; save the table as CSV");
    self->text = text;
    self->cursor = (cn_csv_cursor){text, text + size, ','};
    CN_TRY(read_header(self, error));
    CN_TRY(read_numbers(self, error));
    CN_TRY(check_marks(self, error));
    CN_TRY(read_texts(self, error));
    drop_empty_columns(self);
    return CORNU_OK;
}

cornu_status cn_csv_parse(const char *text, size_t size, cornu_table **table, cn_error *error)
{
    *table = NULL;
    char *converted = NULL;
    CN_TRY(cn_as_utf8(&text, &size, &converted, error));
    parser *self = calloc(1, sizeof *self);
    const cornu_status status = self ? parse(self, text, size, error) : cn_out_of_memory(error);
    if (status == CORNU_OK)
        *table = self->table;
    else if (self)
        cornu_table_release(self->table);
    free(self);
    free(converted);
    return status;
}

cornu_status cornu_table_read(cornu_context *context, const char *path, const char *const *options,
                              cornu_table **table)
{
    cn_error *error = cn_context_error(context);
    *table = NULL;
    CN_TRY(cn_io_options(options, NULL, 0, error));
    cn_source source;
    char *text = NULL;
    size_t size = 0;
    cornu_status status = cn_source_open(path, &source, error);
    if (status == CORNU_OK)
        status = cn_source_load(&source, &text, &size, error);
    if (status == CORNU_OK)
        status = cn_csv_parse(text, size, table, error);
    cn_source_close(&source);
    free(text);
    if (status != CORNU_OK)
        cn_error_set(error, "%s: %s", cn_source_name(path), error->message);
    return status;
}
