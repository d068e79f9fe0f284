#include "flow/nodes/sameness.h"

#include "flow/nodes/tally.cl.h"

#include <string.h>

static bool same_tables(const cornu_table *a, const cornu_table *b)
{
    bool same = a->rows == b->rows && a->column_count == b->column_count;
    for (size_t i = 0; same && a->rows > 0 && i < a->column_count; i++) {
        const cornu_column_type type = a->columns[i].type;
        same = type == b->columns[i].type;
        if (same && type != CORNU_COLUMN_TEXT)
            same = memcmp(a->columns[i].cells, b->columns[i].cells, a->rows * sizeof(double)) == 0;
        for (size_t row = 0; same && type == CORNU_COLUMN_TEXT && row < a->rows; row++)
            same = strcmp(cornu_table_text(a, i, row), cornu_table_text(b, i, row)) == 0;
    }
    return same;
}

static cornu_status same_pixels(cn_equality_test *comparer, const cornu_array *a,
                                const cornu_array *b, bool *are_same, cn_error *error)
{
    cn_device *device = a->buffer->device;
    if (device->info.kind == CN_CPU) {
        *are_same = memcmp(a->data, b->data, cn_image_bytes(a)) == 0;
        return CORNU_OK;
    }
    if (!comparer->mark)
        comparer->mark = cn_buffer_create(device, sizeof(uint32_t));
    if (comparer->number == 0 || comparer->number == UINT32_MAX) {
        cn_buffer_fill(device, comparer->mark, 0, sizeof(uint32_t));
        comparer->number = 0;
    }
    const cn_grid grid = {.x = (int)a->strides[CORNU_HEIGHT],
                          .y = (int)(a->shape[CORNU_FRAMES] * a->shape[CORNU_HEIGHT])};
    uint32_t mark = 0;
    cn_launch_flow_differ(device, grid, a->buffer, b->buffer, grid.x, ++comparer->number,
                          comparer->mark);
    CN_TRY(cn_buffer_read(device, comparer->mark, 0, &mark, sizeof mark, error));
    *are_same = mark != comparer->number;
    return CORNU_OK;
}

cornu_status cn_data_are_same(cn_equality_test *comparer, const cn_datum *a, const cn_datum *b,
                              bool *are_same, cn_error *error)
{
    *are_same = a->image == b->image && a->table == b->table && a->scalar == b->scalar;
    if (*are_same)
        return CORNU_OK;
    if (a->scalar && b->scalar)
        *are_same = strcmp(a->scalar, b->scalar) == 0;
    if (a->table && b->table)
        *are_same = same_tables(a->table, b->table);
    if (a->image && b->image && a->image->dtype == b->image->dtype &&
        memcmp(a->image->shape, b->image->shape, sizeof a->image->shape) == 0)
        return same_pixels(comparer, a->image, b->image, are_same, error);
    return CORNU_OK;
}
