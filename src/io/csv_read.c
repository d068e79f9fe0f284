/* CSV as people save it, into a table. */
#include "io/csv.h"
#include "io/csv_dialect.h"
#include "io/netcdf_read.h"
#include "io/options.h"
#include "io/source.h"
#include "io/unicode.h"

#include "core/arithmetic.h"
#include "core/field.h"
#include "core/points.h"
#include "core/text.h"

#include <cornu/io.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct column_notes {
    bool is_unnamed, has_content, is_measured, has_long_integer;
    /* The first numbers with a decimal point and with a decimal comma. */
    cn_cell with_point, with_comma;
    bool has_sure_comma; /* one that cannot stand for thousands */
} column_notes;

typedef struct parser {
    const char *text;
    size_t lines_left_out;
    cn_csv_cursor cursor;
    cn_cell header_line;
    cornu_table *table;
    bool holds_measurements;
    cn_csv_record record;
    column_notes notes[CN_MOST_COLUMNS];
} parser;

static size_t line_of(const parser *self, const char *place)
{
    size_t line = 1 + self->lines_left_out;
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
    self->notes[index].is_measured = cn_column_is_measured(heading);
    self->holds_measurements |= self->notes[index].is_measured;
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
    self->cursor.labelled_cells = self->notes[0].is_measured ? 0 : header->filled;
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
    char label[16] = "";
    if (row->cells[0].length > 0 && row->cells[0].text[0] > '9')
        memcpy(label, row->cells[0].text, CN_MIN(row->cells[0].length, sizeof label - 1));
    if (self->holds_measurements && label[0] &&
        cn_choice_find("total|totals|sum|mean|average", label) >= 0)
        return cn_damaged(error, "line %zu is the %s of other rows; remove it",
                          line_of(self, row->start), label);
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

/* Until read_texts, it then holds nothing. */
static void turn_to_text(cn_column *column, size_t rows)
{
    memset(column->cells, 0, rows * sizeof(double));
    column->type = CORNU_COLUMN_TEXT;
}

/* Digits that a number would not keep: zeros in front, or more than an integer holds. */
static bool is_identifier(cn_cell cell, cn_decimal number)
{
    for (size_t i = 0; i < cell.length; i++)
        if (cell.text[i] < '0' || cell.text[i] > '9')
            return false;
    return cell.length > 1 && (cell.text[0] == '0' || !number.is_integer);
}

static void take_number(cn_column *column, column_notes *notes, size_t row, cn_cell cell)
{
    cn_decimal number;
    notes->has_content |= cell.length > 0;
    if (cn_cell_number(cell, '.', &number)) {
        if (!notes->is_measured && is_identifier(cell, number)) {
            turn_to_text(column, row);
            return;
        }
        notes->has_long_integer |= number.is_integer && fabs(number.real) >= 0x1p53;
        if (!notes->with_point.text && !number.is_integer && memchr(cell.text, '.', cell.length))
            notes->with_point = cell;
    } else if (cn_cell_number(cell, ',', &number)) {
        if (!notes->with_comma.text)
            notes->with_comma = cell;
        notes->has_sure_comma |= cell.length < 5 || cell.text[cell.length - 4] != ',' ||
                                 fabs(number.real) < 1 || fabs(number.real) >= 1000;
    } else {
        turn_to_text(column, row);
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

/* A decimal comma becomes a point, as the table is written with commas between its cells. */
static cornu_status keep_spelling(const parser *self, size_t index, size_t row, cn_error *error)
{
    const cn_column *column = &self->table->columns[index];
    const cn_cell cell = self->record.cells[index];
    char usual[CN_DECIMAL_SIZE];
    const size_t length = column->type == CORNU_COLUMN_INTEGER
                              ? cn_print_integer(column->integers[row], usual)
                          : isnan(column->reals[row]) ? 0
                                                      : cn_print_real(column->reals[row], usual);
    if (length == cell.length && memcmp(usual, cell.text, length) == 0)
        return CORNU_OK;
    CN_TRY(cn_table_set_spelling(self->table, index, row, cell.text, cell.length, error));
    char *comma = strchr(column->spellings[row], ',');
    if (comma)
        *comma = '.';
    return CORNU_OK;
}

static cornu_status read_texts(parser *self, cn_error *error)
{
    const cornu_table *table = self->table;
    bool is_needed = false;
    for (size_t i = 0; i < table->column_count; i++)
        is_needed |= table->columns[i].type == CORNU_COLUMN_TEXT ||
                     (self->holds_measurements && !self->notes[i].is_measured);
    cn_csv_cursor cursor = self->cursor;
    for (size_t row = 0; is_needed && next_row(self, &cursor); row++)
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].type == CORNU_COLUMN_TEXT) {
                if (!(table->columns[i].texts[row] = cn_cell_copy(self->record.cells[i])))
                    return cn_out_of_memory(error);
            } else if (self->holds_measurements && !self->notes[i].is_measured) {
                CN_TRY(keep_spelling(self, i, row, error));
            }
    return CORNU_OK;
}

/* Beside measurements, other columns only pass through, and must neither change nor stop a run. */
static void keep_ambiguous_as_text(parser *self)
{
    bool has_point = false, has_comma = false;
    for (size_t i = 0; i < self->table->column_count; i++) {
        const column_notes *notes = &self->notes[i];
        has_point |= notes->is_measured && notes->with_point.text;
        has_comma |= notes->is_measured && notes->with_comma.text;
    }
    for (size_t i = 0; self->holds_measurements && i < self->table->column_count; i++) {
        const column_notes *notes = &self->notes[i];
        cn_column *column = &self->table->columns[i];
        const bool commas_are_decimal = has_comma || (!has_point && self->cursor.separator != ',');
        const bool is_odd = commas_are_decimal
                                ? notes->with_point.text && (has_comma || notes->with_comma.text)
                                : notes->with_comma.text != NULL;
        if (!notes->is_measured &&
            (is_odd || (notes->has_long_integer && column->type == CORNU_COLUMN_REAL)))
            turn_to_text(column, self->table->rows);
    }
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
            free(table->columns[i].spellings);
        }
    }
    table->column_count = kept;
}

static cornu_status parse(parser *self, const char *text, size_t size, cn_error *error)
{
    /* DOS ends a file with Ctrl-Z. */
    size -= size > 0 && text[size - 1] == '\x1a';
    self->text = text;
    self->cursor = (cn_csv_cursor){text, text + size, ','};
    CN_TRY(read_header(self, error));
    CN_TRY(read_numbers(self, error));
    keep_ambiguous_as_text(self);
    CN_TRY(check_marks(self, error));
    CN_TRY(read_texts(self, error));
    drop_empty_columns(self);
    return CORNU_OK;
}

cornu_status cn_csv_parse(const char *text, size_t size, cornu_table **table, cn_error *error)
{
    return cn_csv_parse_excerpt(text, size, 0, table, error);
}

cornu_status cn_csv_parse_excerpt(const char *text, size_t size, size_t lines_left_out,
                                  cornu_table **table, cn_error *error)
{
    *table = NULL;
    const char *kind = cn_binary_kind(text, size);
    if (kind)
        return cn_damaged(error, "it is %s, not text; save the table as CSV", kind);
    char *converted = NULL;
    CN_TRY(cn_as_utf8(&text, &size, &converted, error));
    parser *self = calloc(1, sizeof *self);
    if (self)
        self->lines_left_out = lines_left_out;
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
    if (cn_is_netcdf(path))
        return cn_netcdf_read(path, 0, SIZE_MAX, table, NULL, error);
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
