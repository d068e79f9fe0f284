#include "holo/stored_rows.h"

#include <math.h>
#include <string.h>

/* Each column of reals that release 0.1.0 lacked, and the one that it follows. */
static const struct {
    const char *name, *after;
} added_columns[] = {{"refractive_index", "not_round"},
                     {"refractive_index_error", "refractive_index"},
                     {"area_um2", "refractive_index_error"},
                     {"longest_um", "area_um2"},
                     {"shortest_um", "longest_um"},
                     {"perimeter_um", "shortest_um"},
                     {"angle_deg", "perimeter_um"},
                     {"left_um", "angle_deg"},
                     {"top_um", "left_um"},
                     {"right_um", "top_um"},
                     {"bottom_um", "right_um"}};

cornu_status cn_detect_upgrade_rows(cornu_table *rows, cn_error *error)
{
    const bool is_fitted = cornu_table_find(rows, "not_round") >= 0;
    for (size_t i = 0; i < CN_COUNT(added_columns) && is_fitted; i++) {
        const size_t place = (size_t)(cornu_table_find(rows, added_columns[i].after) + 1);
        if (cornu_table_find(rows, added_columns[i].name) >= 0)
            continue;
        CN_TRY(cn_table_add_column(rows, added_columns[i].name, CORNU_COLUMN_REAL, error));
        const size_t last = rows->column_count - 1;
        const cn_column added = rows->columns[last];
        for (size_t row = 0; row < rows->rows; row++)
            added.reals[row] = NAN;
        memmove(&rows->columns[place + 1], &rows->columns[place], (last - place) * sizeof added);
        rows->columns[place] = added;
    }
    return CORNU_OK;
}
