#include "pipeline/nodes/equality.h"

#include "pipeline/nodes/tally.cl.h"

#include <string.h>

static bool equal_tables(const cornu_table *a, const cornu_table *b)
{
    bool equal = a->rows == b->rows && a->column_count == b->column_count;
    for (size_t i = 0; equal && a->rows > 0 && i < a->column_count; i++) {
        const cornu_column_type type = a->columns[i].type;
        equal = type == b->columns[i].type;
        if (equal && type != CORNU_COLUMN_TEXT)
            equal = memcmp(a->columns[i].cells, b->columns[i].cells, a->rows * sizeof(double)) == 0;
        for (size_t row = 0; equal && type == CORNU_COLUMN_TEXT && row < a->rows; row++)
            equal = strcmp(cornu_table_text(a, i, row), cornu_table_text(b, i, row)) == 0;
    }
    return equal;
}

static cornu_status equal_pixels(cn_equality_test *test, cornu_array *a, cornu_array *b,
                                 bool *are_equal, cn_error *error)
{
    cn_device *device = a->buffer->device;
    if (device->info.kind == CN_CPU || b->buffer->device != device ||
        (test->mark && test->mark->device != device)) {
        CN_TRY(cn_array_host(a, error));
        CN_TRY(cn_array_host(b, error));
        *are_equal = memcmp(a->data, b->data, cn_image_bytes(a)) == 0;
        return CORNU_OK;
    }
    if (!test->mark)
        test->mark = cn_buffer_create(device, sizeof(uint32_t));
    if (test->number == 0 || test->number == UINT32_MAX) {
        cn_buffer_fill(device, test->mark, 0, sizeof(uint32_t));
        test->number = 0;
    }
    const cn_grid grid = {.x = (int)a->strides[CORNU_HEIGHT],
                          .y = (int)(a->shape[CORNU_FRAMES] * a->shape[CORNU_HEIGHT])};
    uint32_t mark = 0;
    cn_launch_flow_differ(device, grid, a->buffer, b->buffer, grid.x, ++test->number, test->mark);
    CN_TRY(cn_buffer_read(device, test->mark, 0, &mark, sizeof mark, error));
    *are_equal = mark != test->number;
    return CORNU_OK;
}

cornu_status cn_data_are_equal(cn_equality_test *test, const cn_datum *a, const cn_datum *b,
                               bool *are_equal, cn_error *error)
{
    *are_equal = a->image == b->image && a->table == b->table && a->scalar == b->scalar;
    if (*are_equal)
        return CORNU_OK;
    if (a->scalar && b->scalar)
        *are_equal = strcmp(a->scalar, b->scalar) == 0;
    if (a->table && b->table)
        *are_equal = equal_tables(a->table, b->table);
    if (a->image && b->image && a->image->dtype == b->image->dtype &&
        memcmp(a->image->shape, b->image->shape, sizeof a->image->shape) == 0)
        return equal_pixels(test, a->image, b->image, are_equal, error);
    return CORNU_OK;
}
