/* See smooth.h. */
#include "image/smooth.clh"

FUNCTION int cell_start(int cell, int cells, int pixels)
{
    return (int)((int64_t)cell * pixels / cells);
}

FUNCTION smooth_cell mean_and_count(float sum, float count)
{
    const smooth_cell cell = {count > 0 ? sum / count : 0.0f, count};
    return cell;
}

/* An item is the part of one image row that lies in one cell. */
ITEM_KERNEL void smooth_strips(item_id item, GLOBAL const float *image, int width, int columns,
                               GLOBAL smooth_cell *strips)
{
    GLOBAL const float *row = image + (size_t)item.y * width;
    const int end = cell_start(item.x + 1, columns, width);
    float sum = 0, count = 0;
    for (int x = cell_start(item.x, columns, width); x < end; x++) {
        const float value = row[x];
        sum += is_finite(value) ? value : 0.0f;
        count += is_finite(value) ? 1.0f : 0.0f;
    }
    strips[item.y * columns + item.x] = mean_and_count(sum, count);
}

FUNCTION smooth_cell pooled(GLOBAL const smooth_cell *parts, int begin, int end, int stride)
{
    float sum = 0, count = 0;
    for (int i = begin; i < end; i++) {
        const smooth_cell part = parts[i * stride];
        sum += part.value * part.count;
        count += part.count;
    }
    return mean_and_count(sum, count);
}

ITEM_KERNEL void smooth_cells(item_id item, GLOBAL const smooth_cell *strips, int height,
                              int columns, int rows, GLOBAL smooth_cell *cells)
{
    cells[item.y * columns + item.x] = pooled(strips + item.x, cell_start(item.y, rows, height),
                                              cell_start(item.y + 1, rows, height), columns);
}

ITEM_KERNEL void smooth_row_means(item_id item, GLOBAL const smooth_cell *cells, int columns,
                                  GLOBAL smooth_cell *row_means)
{
    row_means[item.x] = pooled(cells + item.x * columns, 0, columns, 1);
}

ITEM_KERNEL void smooth_mean(item_id item, GLOBAL const smooth_cell *row_means, int rows,
                             GLOBAL float *mean)
{
    mean[item.x] = pooled(row_means, 0, rows, 1).value;
}

/* Fits along x and writes the result transposed, so that two launches do both axes. */
ITEM_KERNEL void smooth_along_rows(item_id item, GLOBAL const smooth_cell *cells, int columns,
                                   int rows, float sigma, GLOBAL smooth_cell *transposed)
{
    GLOBAL const smooth_cell *row = cells + item.y * columns;
    const int reach = (int)(4 * sigma) + 1;
    float weights = 0, offsets = 0, squares = 0, values = 0, products = 0;
    for (int x = max(item.x - reach, 0); x <= min(item.x + reach, columns - 1); x++) {
        const float offset = (float)(x - item.x) / sigma;
        const float weight = row[x].count * expf(-0.5f * offset * offset);
        weights += weight;
        offsets += weight * offset;
        squares += weight * offset * offset;
        values += weight * row[x].value;
        products += weight * offset * row[x].value;
    }
    float value = 0;
    if (weights > 0) {
        const float centre = offsets / weights, spread = squares / weights - centre * centre;
        value = values / weights;
        /* Too short a row has no slope worth following. */
        if (spread > 0.05f)
            value -= centre * (products / weights - centre * value) / spread;
    }
    const smooth_cell cell = {value, row[item.x].count};
    transposed[item.x * rows + item.y] = cell;
}
