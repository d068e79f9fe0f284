#include "track/motion/sheet.h"

#include "core/text.h"
#include "linking/statistics.h"

#include <string.h>

enum { NAME_SIZE = 48 };

static void fill(cn_column *target, const cn_sheet_column *column, cn_sheet sheet)
{
    for (size_t row = 0; row < sheet.row_count; row++) {
        const void *cell = (const char *)sheet.rows + row * sheet.row_size + column->offset;
        if (column->digits == 0)
            target->integers[row] = *(const int64_t *)cell;
        else
            target->reals[row] = cn_round_to_digits(*(const double *)cell, column->digits);
    }
}

cornu_status cn_give_sheet(cn_step *step, const cn_motion *motion, cn_sheet sheet)
{
    char names[CN_MOST_SHEET_COLUMNS][NAME_SIZE];
    cn_column_spec specs[CN_MOST_SHEET_COLUMNS];
    const cn_sheet_column *shown[CN_MOST_SHEET_COLUMNS];
    const char *unit = motion->detections.has_clock ? "s" : "frame";
    size_t count = 0;
    for (size_t i = 0; i < sheet.column_count; i++) {
        const cn_sheet_column *column = &sheet.columns[i];
        if (!column->is_shown)
            continue;
        const int length = (int)strcspn(column->name, "*");
        cn_format(names[count], NAME_SIZE, "%.*s%s", length, column->name,
                  column->name[length] ? unit : "");
        specs[count] = (cn_column_spec){names[count],
                                        column->digits ? CORNU_COLUMN_REAL : CORNU_COLUMN_INTEGER};
        shown[count++] = column;
    }
    cornu_table *table;
    CN_TRY(cn_step_output_table(step, 0, specs, count, &table));
    CN_TRY(cn_table_resize(table, sheet.row_count, step->error));
    for (size_t i = 0; i < count; i++)
        fill(&table->columns[i], shown[i], sheet);
    return CORNU_OK;
}
