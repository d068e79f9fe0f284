#include "holo/detect_method.h"

#include <assert.h>
#include <string.h>

size_t cn_detect_columns(const cn_column_spec *own_columns, size_t own_count,
                         cn_column_spec columns[CN_COLUMN_OWN + CN_MAX_OWN_COLUMNS])
{
    static const cn_column_spec first[CN_COLUMN_OWN] = {{"frame", CORNU_COLUMN_INTEGER},
                                                        {"x_um", CORNU_COLUMN_REAL},
                                                        {"y_um", CORNU_COLUMN_REAL},
                                                        {"z_um", CORNU_COLUMN_REAL},
                                                        {"diameter_um", CORNU_COLUMN_REAL}};
    assert(own_count <= CN_MAX_OWN_COLUMNS);
    memcpy(columns, first, sizeof first);
    memcpy(columns + CN_COLUMN_OWN, own_columns, own_count * sizeof *own_columns);
    return CN_COLUMN_OWN + own_count;
}

cornu_status cn_detect_output(cn_step *step, const cn_column_spec *own_columns, size_t own_count,
                              size_t rows, cornu_table **table)
{
    cn_column_spec columns[CN_COLUMN_OWN + CN_MAX_OWN_COLUMNS];
    const size_t count = cn_detect_columns(own_columns, own_count, columns);
    CN_TRY(cn_step_output_table(step, CN_PARTICLES_PORT, columns, count, table));
    CN_TRY(cn_table_resize(*table, rows, step->error));
    for (size_t row = 0; row < rows; row++)
        (*table)->columns[CN_COLUMN_FRAME].integers[row] = (int64_t)step->metadata.frame;
    return CORNU_OK;
}
