#include "report/ecotaxa_table.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/decimal.h"

#include <math.h>
#include <string.h>

/* EcoTaxa's database holds so many letters in a cell, and so many free columns of a process. */
enum { LONGEST_TEXT = 250, MOST_PROCESS_COLUMNS = 30 };

/* Parameters that tell of the instrument. All others are of the processing. */
static const char *const of_acquisition[] = {"wavelength", "pixel", "index", "source_distance"};

/* What one pass over the run's columns writes. */
typedef enum part { NAMES, TYPES, VALUES } part;

static bool is_utf8(const char *text, size_t length)
{
    json_t *string = json_stringn(text, length);
    json_decref(string);
    return string != NULL;
}

void cn_ecotaxa_clean(const char *text, size_t length, char *clean, size_t size)
{
    const bool is_valid = is_utf8(text, length);
    size_t kept = CN_MIN(length, size - 1);
    while (is_valid && kept < length && ((unsigned char)text[kept] & 0xc0) == 0x80)
        kept--;
    for (size_t i = 0; i < kept; i++) {
        const unsigned char byte = (unsigned char)text[i];
        clean[i] = (char)(byte < ' ' ? ' ' : byte > 127 && !is_valid ? '?' : byte);
    }
    clean[kept] = '\0';
}

/* After a tab. It holds no line break, so a line of the file is an object. */
static void write_text(FILE *file, const char *text)
{
    char clean[LONGEST_TEXT]; /* which leaves room for the apostrophe */
    cn_ecotaxa_clean(text, strlen(text), clean, sizeof clean);
    const char *quote = strchr(clean, '"') ? "\"" : "";
    fprintf(file, "\t%s%s", quote, cn_csv_is_formula(clean) ? "'" : "");
    for (const char *letter = clean; *letter; letter++) {
        if (*letter == '"')
            fputc('"', file);
        fputc(*letter, file);
    }
    fputs(quote, file);
}

/* EcoTaxa refuses -inf. */
static void write_real(FILE *file, double value)
{
    char text[CN_DECIMAL_SIZE];
    fputc('\t', file);
    if (isfinite(value))
        fwrite(text, 1, cn_print_real(value, text), file);
}

static cn_ecotaxa_name name_of(const cn_ecotaxa_table *table, const cn_frame_metadata *crop,
                               const char *extension)
{
    cn_ecotaxa_name name;
    cn_format(name.text, sizeof name.text, "%s_%06.0f_%04.0f%s", table->name, crop->frame,
              crop->row, extension);
    return name;
}

cn_ecotaxa_name cn_ecotaxa_picture_name(const cn_ecotaxa_table *table,
                                        const cn_frame_metadata *crop)
{
    return name_of(table, crop, ".png");
}

void cn_ecotaxa_table_add(const cn_ecotaxa_table *table, const cornu_table *rows, size_t row,
                          const cn_frame_metadata *crop)
{
    FILE *file = table->lines;
    fputs(cn_ecotaxa_picture_name(table, crop).text, file);
    write_text(file, name_of(table, crop, "").text);
    for (const cn_column *column = rows->columns; column < rows->columns + rows->column_count;
         column++) {
        if (column->type == CORNU_COLUMN_TEXT)
            write_text(file, column->texts[row] ? column->texts[row] : "");
        else if (column->type == CORNU_COLUMN_REAL)
            write_real(file, column->reals[row]);
        else
            fprintf(file, "\t%lld", (long long)column->integers[row]);
    }
    write_real(file, (float)crop->pixel_um);
    fputc('\n', file);
}

static void write_object_heading(FILE *file, const cornu_table *columns, part which)
{
    fputs(which == NAMES ? "img_file_name\tobject_id" : "[t]\t[t]", file);
    for (size_t i = 0; columns && i < columns->column_count; i++) {
        if (which == NAMES)
            fprintf(file, "\tobject_%s", columns->columns[i].name);
        else
            fputs(columns->columns[i].type == CORNU_COLUMN_TEXT ? "\t[t]" : "\t[f]", file);
    }
    fputs(which == NAMES ? "\tobject_pixel_um" : "\t[f]", file);
}

/* EcoTaxa keeps all but an object's columns as text. */
static void write_run_cell(FILE *file, part which, const char *prefix, const char *name,
                           const char *value)
{
    if (which == NAMES)
        fprintf(file, "\t%s_%s", prefix, name);
    else
        write_text(file, which == TYPES ? "[t]" : value ? value : "");
}

static bool is_of_acquisition(const char *name)
{
    for (size_t i = 0; i < CN_COUNT(of_acquisition); i++)
        if (strcmp(name, of_acquisition[i]) == 0)
            return true;
    return false;
}

/* A prefix that has any column needs the one named id. A value of several lines, as the learnt
 * optics are, is left to the parameter file. */
static void write_run(FILE *file, part which, const char *name, json_t *provenance)
{
    static const char *const prefixes[] = {"sample", "acq", "process"};
    static const char *const facts[] = {"version", "operation"};
    for (size_t i = 0; i < CN_COUNT(prefixes); i++)
        write_run_cell(file, which, prefixes[i], "id", name);
    write_run_cell(file, which, "process", "software", "Cornu");
    for (size_t i = 0; i < CN_COUNT(facts); i++)
        write_run_cell(file, which, "process", facts[i],
                       json_string_value(json_object_get(provenance, facts[i])));
    size_t room = MOST_PROCESS_COLUMNS - 1 - CN_COUNT(facts);
    json_t *parameters = json_object_get(provenance, "parameters");
    for (void *place = json_object_iter(parameters); place;
         place = json_object_iter_next(parameters, place)) {
        const char *key = json_object_iter_key(place);
        const char *value = json_string_value(json_object_iter_value(place));
        if (!value || !*value || strchr(value, '\n'))
            continue;
        if (is_of_acquisition(key)) {
            write_run_cell(file, which, "acq", key, value);
        } else if (room > 0) {
            write_run_cell(file, which, "process", key, value);
            room--;
        }
    }
    fputc('\n', file);
}

bool cn_ecotaxa_table_write(const cn_ecotaxa_table *table, const cornu_table *columns,
                            json_t *provenance, FILE *file)
{
    if (fflush(table->lines) != 0 || fseek(table->lines, 0, SEEK_SET) != 0)
        return false;
    /* Without the byte-order mark, EcoTaxa reads Latin-1. */
    fputs("\xef\xbb\xbf", file);
    for (part which = NAMES; which <= TYPES; which++) {
        write_object_heading(file, columns, which);
        write_run(file, which, table->name, provenance);
    }
    for (int letter; (letter = fgetc(table->lines)) != EOF;) {
        if (letter == '\n')
            write_run(file, VALUES, table->name, provenance);
        else
            fputc(letter, file);
    }
    return !ferror(table->lines) && fflush(file) == 0 && !ferror(file);
}
