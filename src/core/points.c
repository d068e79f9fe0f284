#include "core/points.h"

#include "core/field.h"
#include "core/text.h"
#include "core/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LAST_FRAME 9e15 /* whole numbers up to here are exact in a double */

/* A column, which may be absent, and the factor that brings it to um. */
typedef struct source {
    const cn_column *column;
    double scale;
} source;

const cn_column *cn_column_named(const cornu_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcasecmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    return NULL;
}

double cn_column_number(const cn_column *column, size_t row)
{
    if (column->type == CORNU_COLUMN_TEXT)
        return NAN;
    return column->type == CORNU_COLUMN_REAL ? column->reals[row] : (double)column->integers[row];
}

static cornu_status missing_column(const cornu_table *table, const char *name, cn_error *error)
{
    char names[200] = "";
    for (size_t i = 0; i < table->column_count; i++) {
        const size_t used = strlen(names);
        cn_format(names + used, sizeof names - used, "%s%s", i ? ", " : "", table->columns[i].name);
    }
    return cn_fail(error, CORNU_ERROR_DATA, "the table has no column %s; its columns are: %s", name,
                   names);
}

static bool is_number(const char *text, bool with_comma)
{
    char copy[64];
    char *comma = strchr(cn_format(copy, sizeof copy, "%s", text), ',');
    if (comma && with_comma)
        *comma = '.';
    const char *end;
    cn_parse_number(copy, &end);
    return *end == '\0';
}

/* A cell with a decimal comma is blamed last, as another has likelier made the column text. */
static cornu_status check_numeric(const cn_column *column, size_t rows, cn_error *error)
{
    if (!column || column->type != CORNU_COLUMN_TEXT || rows == 0)
        return CORNU_OK;
    for (int pass = 0; pass < 2; pass++)
        for (size_t row = 0; row < rows; row++)
            if (column->texts[row] && !is_number(column->texts[row], pass == 0))
                return cn_fail(error, CORNU_ERROR_DATA, "%s in data row %zu is '%s', not a number",
                               column->name, row + 1, column->texts[row]);
    return cn_fail(error, CORNU_ERROR_DATA, "the column %s holds text, not numbers", column->name);
}

/* The unit in a name such as z_um, "Z (microns)", z/mm or "z in nm"; NULL for any other name. */
static const cn_unit *unit_in(const char *name, const char *quantity)
{
    static const char gaps[] = "_ /.,:([";
    if (strncasecmp(name, quantity, strlen(quantity)) != 0)
        return NULL;
    const char *rest = name + strlen(quantity);
    const size_t gap = strspn(rest, gaps);
    rest += gap;
    if (strncasecmp(rest, "in", 2) == 0 && strspn(rest + 2, gaps) > 0)
        rest += 2 + strspn(rest + 2, gaps);
    char symbol[32];
    cn_format(symbol, sizeof symbol, "%.*s", (int)strcspn(rest, ")]"), rest);
    /* ImageJ's XM and YM are a centre of mass, in a unit that they do not name. */
    return gap > 0 || strlen(symbol) > 1 ? cn_unit_find(cn_length_units, symbol) : NULL;
}

static bool has_word(const char *name, const char *words)
{
    while (*name) {
        const size_t length = strcspn(name, "_ /.,:()[]-");
        char word[32];
        if (cn_choice_find(words, cn_format(word, sizeof word, "%.*s", (int)length, name)) >= 0)
            return true;
        name += length + (name[length] != '\0');
    }
    return false;
}

/* Such a column would otherwise be left out without a word. */
static const cn_column *find_likely_z(const cornu_table *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        if (has_word(name, "z|zpos|posz|zposition|positionz|zcoord|zcentre|zcenter|centrez|centerz|"
                           "zcentroid|centroidz|zc|zm|zpx|depth|zdepth|axial") &&
            !has_word(name, "score|error|err|std|sigma|size|velocity|speed|acceleration|vorticity|"
                            "per|bit|bits|of|water"))
            return &table->columns[i];
    }
    return NULL;
}

const cn_column *cn_length_column(const cornu_table *table, const char *quantity, double *scale)
{
    const cn_unit *best = NULL;
    const cn_column *column = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        const cn_unit *unit = unit_in(table->columns[i].name, quantity);
        if (unit && (!best || unit < best)) {
            best = unit;
            column = &table->columns[i];
        }
    }
    *scale = best ? best->times / best->over : 0;
    return column;
}

static cornu_status find_length(const cornu_table *table, const char *quantity, bool needed,
                                source *found, cn_error *error)
{
    found->column = cn_length_column(table, quantity, &found->scale);
    if (found->column)
        return check_numeric(found->column, table->rows, error);
    const cn_column *bare = strcmp(quantity, "z") == 0 ? find_likely_z(table)
                            : needed                   ? cn_column_named(table, quantity)
                                                       : NULL;
    if (bare)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "the column %s has no unit that can be used, or is not named as %s is: name "
                       "it %s_um, %s_mm or %s_m%s",
                       bare->name, quantity, quantity, quantity, quantity,
                       needed ? "" : ", or give it another name if it is no coordinate");
    char name[32];
    return needed ? missing_column(table, cn_format(name, sizeof name, "%s_um", quantity), error)
                  : CORNU_OK;
}

bool cn_column_is_measured(const char *name)
{
    static const char *const lengths[] = {"x", "y", "z", "diameter"};
    for (size_t i = 0; i < CN_COUNT(lengths); i++)
        if (unit_in(name, lengths[i]))
            return true;
    return cn_choice_find("frame|time_s|particle|region", name) >= 0;
}

static cornu_status read_length(source from, size_t row, bool needed, double *length,
                                cn_error *error)
{
    if (!from.column)
        return CORNU_OK;
    *length = cn_column_number(from.column, row) * from.scale;
    if (fabs(*length) < 1e15 || (!needed && isnan(*length)))
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_DATA, "%s in data row %zu is %s", from.column->name, row + 1,
                   isnan(*length) ? "empty" : "too large");
}

static cornu_status read_point(const source lengths[4], const cn_column *frames, unsigned needs,
                               size_t row, cn_point *point, cn_error *error)
{
    *point = (cn_point){.diameter = NAN, .row = row};
    for (int axis = 0; axis < 3; axis++)
        CN_TRY(read_length(lengths[axis], row, true, &point->at[axis], error));
    CN_TRY(read_length(lengths[3], row, needs & CN_NEEDS_DIAMETER, &point->diameter, error));
    if (needs & CN_NEEDS_DIAMETER && point->diameter <= 0)
        return cn_fail(error, CORNU_ERROR_DATA, "%s in data row %zu must be above 0",
                       lengths[3].column->name, row + 1);
    const double frame = frames ? cn_column_number(frames, row) : 0;
    if (!(frame >= 0 && frame <= LAST_FRAME && frame == floor(frame)))
        return cn_fail(error, CORNU_ERROR_DATA,
                       "frame in data row %zu must be a whole number from 0, not %g", row + 1,
                       frame);
    point->frame = (int64_t)frame;
    return CORNU_OK;
}

static int by_frame(const void *first, const void *second)
{
    const cn_point *a = first, *b = second;
    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

cornu_status cn_points_read(const cornu_table *table, unsigned needs, cn_points *points,
                            cn_error *error)
{
    *points = (cn_points){0};
    source lengths[4];
    CN_TRY(find_length(table, "x", true, &lengths[0], error));
    CN_TRY(find_length(table, "y", true, &lengths[1], error));
    CN_TRY(find_length(table, "z", needs & CN_NEEDS_Z, &lengths[2], error));
    CN_TRY(find_length(table, "diameter", needs & CN_NEEDS_DIAMETER, &lengths[3], error));
    const cn_column *frames = cn_column_named(table, "frame");
    if (!frames && needs & CN_NEEDS_FRAME)
        return missing_column(table, "frame", error);
    CN_TRY(check_numeric(frames, table->rows, error));
    if (table->rows > INT32_MAX)
        return cn_fail(error, CORNU_ERROR_DATA, "the table has more than %d rows", INT32_MAX);

    cn_point *items = malloc((table->rows + 1) * sizeof *items);
    if (!items)
        return cn_out_of_memory(error);
    bool sorted = true;
    for (size_t row = 0; row < table->rows; row++) {
        const cornu_status status = read_point(lengths, frames, needs, row, &items[row], error);
        if (status != CORNU_OK) {
            free(items);
            return status;
        }
        sorted = sorted && (row == 0 || items[row - 1].frame <= items[row].frame);
    }
    if (!sorted)
        qsort(items, table->rows, sizeof *items, by_frame);
    *points = (cn_points){items, table->rows};
    return CORNU_OK;
}

size_t cn_points_seek(const cn_points *points, int64_t frame)
{
    size_t low = 0, high = points->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (points->items[middle].frame < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

cn_points cn_points_in_frame(const cn_points *points, int64_t frame)
{
    const size_t first = cn_points_seek(points, frame);
    return (cn_points){points->items + first, cn_points_seek(points, frame + 1) - first};
}
