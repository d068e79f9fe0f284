/* Plain CSV: commas, decimal points, one header row, UTF-8. */
#include "io/csv.h"
#include "io/csv_cells.h"
#include "io/encoder.h"

#include <math.h>
#include <string.h>

bool cn_csv_is_formula(const char *text)
{
    cn_decimal number;
    const char *first = text + strspn(text, " '");
    return *first && strchr("=+-@\t\r", *first) &&
           !cn_scan_decimal(text, strlen(text), '.', &number);
}

static void write_text(FILE *file, const char *text)
{
    const size_t length = strlen(text);
    const bool is_quoted = strpbrk(text, ",;\t\"\r\n") || text[0] == '#' || text[0] == ' ' ||
                           (length > 0 && text[length - 1] == ' ');
    if (is_quoted)
        putc_unlocked('"', file);
    if (cn_csv_is_formula(text))
        putc_unlocked('\'', file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }
    if (is_quoted)
        putc_unlocked('"', file);
}

/* The caller may have changed the number since it was read. */
static const char *spelling_of(const cn_column *column, size_t row)
{
    const char *text = column->spellings ? column->spellings[row] : NULL;
    cn_decimal number;
    if (!text || !cn_cell_number((cn_cell){text, strlen(text)}, '.', &number))
        return NULL;
    const bool is_same = column->type == CORNU_COLUMN_INTEGER
                             ? number.integer == column->integers[row]
                         : isnan(number.real) ? isnan(column->reals[row])
                                              : number.real == column->reals[row];
    return is_same ? text : NULL;
}

static void write_cell(FILE *file, const cn_column *column, size_t row)
{
    char text[CN_DECIMAL_SIZE];
    const char *spelling = spelling_of(column, row);
    if (spelling)
        fputs(spelling, file);
    else if (column->type == CORNU_COLUMN_INTEGER)
        fwrite(text, 1, cn_print_integer(column->integers[row], text), file);
    else if (column->type == CORNU_COLUMN_REAL && !isnan(column->reals[row]))
        fwrite(text, 1, cn_print_real(column->reals[row], text), file);
    else if (column->type == CORNU_COLUMN_TEXT && column->texts[row])
        write_text(file, column->texts[row]);
}

void cn_csv_write_header(FILE *file, const cornu_table *table)
{
    flockfile(file);
    for (size_t i = 0; i < table->column_count; i++) {
        write_text(file, table->columns[i].name);
        putc_unlocked(i + 1 < table->column_count ? ',' : '\n', file);
    }
    funlockfile(file);
}

void cn_csv_write_rows(FILE *file, const cornu_table *table)
{
    flockfile(file);
    for (size_t row = 0; row < table->rows; row++)
        for (size_t i = 0; i < table->column_count; i++) {
            write_cell(file, &table->columns[i], row);
            putc_unlocked(i + 1 < table->column_count ? ',' : '\n', file);
        }
    funlockfile(file);
}

static cornu_status add_rows(cn_encoding *encoding, const cornu_table *rows, cn_error *error)
{
    (void)error;
    if (encoding->count == 0)
        cn_csv_write_header(encoding->file, rows);
    cn_csv_write_rows(encoding->file, rows);
    return CORNU_OK;
}

const cn_encoder cn_csv_encoder = {.name = "CSV", .extensions = {"csv"}, .add_rows = add_rows};
