/* JSON Lines: each row of a table as an object on a line, so that one row is a JSON text too. */
#include "io/decimal.h"
#include "io/encoder.h"

#include <jansson.h>
#include <math.h>

/* Text that is not UTF-8, as a file's name may be, loses what is beyond ASCII. */
static void write_text(FILE *file, const char *text)
{
    json_t *valid = json_string(text);
    fputc('"', file);
    for (const unsigned char *letter = (const unsigned char *)text; *letter; letter++) {
        if (*letter < ' ')
            fprintf(file, "\\u%04x", *letter);
        else if (*letter == '"' || *letter == '\\')
            fprintf(file, "\\%c", *letter);
        else
            fputc(*letter < 128 || valid ? *letter : '?', file);
    }
    fputc('"', file);
    json_decref(valid);
}

static void write_cell(FILE *file, const cn_column *column, size_t row)
{
    char text[CN_DECIMAL_SIZE];
    if (column->is_flag)
        fputs(column->integers[row] ? "true" : "false", file);
    else if (column->type == CORNU_COLUMN_INTEGER)
        fwrite(text, 1, cn_print_integer(column->integers[row], text), file);
    else if (column->type == CORNU_COLUMN_TEXT)
        write_text(file, column->texts[row] ? column->texts[row] : "");
    else if (isfinite(column->reals[row]))
        fwrite(text, 1, cn_print_real(column->reals[row], text), file);
    else
        fputs("null", file);
}

static cornu_status add_rows(cn_encoding *encoding, const cornu_table *rows, cn_error *error)
{
    (void)error;
    FILE *file = encoding->file;
    for (size_t row = 0; row < rows->rows; row++) {
        fputc('{', file);
        for (size_t i = 0; i < rows->column_count; i++) {
            fputs(i ? ", " : "", file);
            write_text(file, rows->columns[i].name);
            fputs(": ", file);
            write_cell(file, &rows->columns[i], row);
        }
        fputs("}\n", file);
    }
    return CORNU_OK;
}

const cn_encoder cn_json_lines_encoder = {
    .name = "JSON Lines", .extensions = {"jsonl"}, .add_rows = add_rows};
