#include "io/netcdf_layout.h"

#include "core/points.h"

#include <math.h>
#include <stdlib.h>

static double edge_at(const cornu_table *rows, int side, size_t row)
{
    return cn_column_number(&rows->columns[side], row);
}

static bool is_steady(const cn_column *column, size_t row, size_t first)
{
    const double value = cn_column_number(column, row), model = cn_column_number(column, first);
    return column->type != CORNU_COLUMN_TEXT && (value == model || (isnan(value) && isnan(model)));
}

bool cn_netcdf_layout_fits(cn_netcdf_layout layout, const double *edges, const cornu_table *rows)
{
    if (layout.bins == 0)
        return true;
    bool fits = rows->rows % layout.bins == 0 && (layout.has_records || rows->rows == layout.bins);
    for (size_t row = 0; fits && row < rows->rows; row++) {
        const size_t bin = row % layout.bins;
        for (int side = CN_GRID_LOW_COLUMN; side <= CN_GRID_HIGH_COLUMN; side++)
            fits &= edge_at(rows, side, row) == edges[2 * bin + (size_t)side];
        for (size_t column = layout.first_of_record; column < rows->column_count; column++)
            fits &= is_steady(&rows->columns[column], row, row - bin);
    }
    return fits;
}

double *cn_netcdf_layout_edges(cn_netcdf_layout layout, const cornu_table *rows)
{
    double *edges = calloc(2 * layout.bins + 1, sizeof *edges);
    for (size_t i = 0; edges && i < 2 * layout.bins; i++)
        edges[i] = edge_at(rows, (int)(i % 2), i / 2);
    return edges;
}

/* A distribution that its user has cut or rearranged may be no grid any more. */
cn_netcdf_layout cn_netcdf_layout_of(const cornu_table *rows)
{
    const cn_netcdf_layout list = {.has_records = true};
    const ptrdiff_t time = cornu_table_find(rows, "time_s");
    const ptrdiff_t first = time >= 0 ? time : cornu_table_find(rows, "frames");
    if (cornu_table_find(rows, "diameter_low_um") != CN_GRID_LOW_COLUMN ||
        cornu_table_find(rows, "diameter_high_um") != CN_GRID_HIGH_COLUMN || first < 0 ||
        rows->rows == 0)
        return list;
    cn_netcdf_layout grid = {1, time >= 0, (size_t)first};
    while (grid.bins < rows->rows && edge_at(rows, CN_GRID_LOW_COLUMN, grid.bins) >
                                         edge_at(rows, CN_GRID_LOW_COLUMN, grid.bins - 1))
        grid.bins++;
    double *edges = cn_netcdf_layout_edges(grid, rows);
    const bool fits = edges && cn_netcdf_layout_fits(grid, edges, rows);
    free(edges);
    return fits ? grid : list;
}
