#include "io/flow_grid.h"

#include "core/points.h"

double cn_flow_grid_place(const cn_flow_grid *grid, int axis, size_t index)
{
    return grid->columns[axis] ? cn_column_number(grid->columns[axis], index * grid->strides[axis])
                               : 0;
}

static bool holds_numbers(const cornu_table *rows)
{
    for (size_t i = 0; i < rows->column_count; i++)
        if (rows->columns[i].type == CORNU_COLUMN_TEXT)
            return false;
    return rows->rows > 0;
}

bool cn_flow_grid_of(const cornu_table *rows, cn_flow_grid *grid)
{
    static const char *const names[CN_GRID_AXES] = {"x_um", "y_um", "z_um", "frame"};
    if (!holds_numbers(rows) || (!cn_column_named(rows, "vorticity_z_per_s") &&
                                 !cn_column_named(rows, "vorticity_z_per_frame")))
        return false;
    size_t stride = 1;
    for (int axis = 0; axis < CN_GRID_AXES; axis++) {
        grid->columns[axis] = cn_column_named(rows, names[axis]);
        grid->strides[axis] = stride;
        size_t count = 1;
        while (count * stride < rows->rows &&
               cn_flow_grid_place(grid, axis, count) > cn_flow_grid_place(grid, axis, count - 1))
            count++;
        grid->counts[axis] = count;
        stride *= count;
    }
    bool fits = stride == rows->rows && grid->columns[0] && grid->columns[1];
    for (int axis = 0; axis < CN_GRID_AXES; axis++)
        for (size_t row = 0; fits && grid->columns[axis] && row < rows->rows; row++)
            fits = cn_column_number(grid->columns[axis], row) ==
                   cn_flow_grid_place(grid, axis, row / grid->strides[axis] % grid->counts[axis]);
    return fits;
}
