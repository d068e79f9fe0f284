/* A fit's particles as the rows of holo.detect. */
#ifndef CN_HOLO_FIT_ROWS_H
#define CN_HOLO_FIT_ROWS_H

#include "holo/detect_method.h"
#include "holo/fit/fitter.h"

enum {
    CN_COLUMN_X_ERROR = CN_COLUMN_OWN,
    CN_COLUMN_Y_ERROR,
    CN_COLUMN_Z_ERROR,
    CN_COLUMN_DIAMETER_ERROR,
    CN_COLUMN_STRENGTH,
    CN_COLUMN_PHASE,
    CN_COLUMN_SIGNIFICANCE,
    CN_COLUMN_GOODNESS,
    CN_COLUMN_AT_EDGE,
    CN_COLUMN_NOT_ROUND,
    CN_COLUMN_INDEX,
    CN_COLUMN_INDEX_ERROR,
    CN_COLUMN_AREA,
    CN_COLUMN_LONGEST,
    CN_COLUMN_SHORTEST,
    CN_COLUMN_PERIMETER,
    CN_COLUMN_ANGLE,
    CN_COLUMN_LEFT,
    CN_COLUMN_TOP,
    CN_COLUMN_RIGHT,
    CN_COLUMN_BOTTOM,
    CN_FIT_COLUMNS,
    CN_FIT_OWN_COLUMNS = CN_FIT_COLUMNS - CN_COLUMN_OWN
};

extern const cn_column_spec cn_fit_columns[CN_FIT_OWN_COLUMNS];

/* The particles in the volume, nearest first. The keys lie in their list's scratch memory. */
const cn_sort_key *cn_fit_row_order(const cn_fitter *fitter, int *count);

/* Fills all but `frame` of a table that has a row for each of those. */
void cn_fit_write_rows(const cn_fitter *fitter, const cn_sort_key *order, cornu_table *table);

#endif
