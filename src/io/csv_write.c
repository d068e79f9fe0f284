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

/* Numbers gather here, as a call of fwrite costs as much as printing one. */
typedef struct block {
    FILE *file;
    size_t used;
    char text[1 << 14];
} block;

static FILE *drained(block *pending)
{
    fwrite(pending->text, 1, pending->used, pending->file);
    pending->used = 0;
    return pending->file;
}

/* It leaves room for the separator. */
static void write_cell(block *pending, const cn_column *column, size_t row)
{
    if (pending->used + CN_DECIMAL_SIZE >= sizeof pending->text)
        drained(pending);
    char *text = pending->text + pending->used;
    const char *spelling = spelling_of(column, row);
    if (spelling)
        fputs(spelling, drained(pending));
    else if (column->type == CORNU_COLUMN_INTEGER)
        pending->used += cn_print_integer(column->integers[row], text);
    else if (column->type == CORNU_COLUMN_REAL && !isnan(column->reals[row]))
        pending->used += cn_print_real(column->reals[row], text);
    else if (column->type == CORNU_COLUMN_TEXT && column->texts[row])
        write_text(drained(pending), column->texts[row]);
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
    block pending = {file};
    flockfile(file);
    for (size_t row = 0; row < table->rows; row++)
        for (size_t i = 0; i < table->column_count; i++) {
            write_cell(&pending, &table->columns[i], row);
            pending.text[pending.used++] = i + 1 < table->column_count ? ',' : '\n';
        }
    funlockfile(drained(&pending));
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
