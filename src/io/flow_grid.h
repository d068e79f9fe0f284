/* Tells a table of `motion field` from others, so that netCDF and VTK can hold it as a grid. */
#ifndef CN_IO_FLOW_GRID_H
#define CN_IO_FLOW_GRID_H

#include "core/table.h"

enum { CN_GRID_FRAMES = 3, CN_GRID_AXES };

/* x, y, z and the frames, from the fastest to the slowest. */
typedef struct cn_flow_grid {
    const cn_column *columns[CN_GRID_AXES]; /* NULL for z or frames that are absent */
    size_t counts[CN_GRID_AXES], strides[CN_GRID_AXES];
} cn_flow_grid;

/* False for other tables, and for a field whose rows have been cut or rearranged. */
bool cn_flow_grid_of(const cornu_table *rows, cn_flow_grid *grid);

/* 0 along an axis that is absent. */
double cn_flow_grid_place(const cn_flow_grid *grid, int axis, size_t index);

#endif
