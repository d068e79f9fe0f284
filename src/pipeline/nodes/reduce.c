/* The node reduce: one number for an image or a column. */
#include "pipeline/graph.h"

#include "core/arithmetic.h"
#include "image/convert.h"
#include "image/runs.h"
#include "pipeline/nodes/tally.cl.h"
#include "pipeline/nodes/tally.h"

#include <math.h>

#define STATISTICS "mean|sum|minimum|maximum|count|zeros|nonzeros"
enum { MEAN, SUM, MINIMUM, MAXIMUM, COUNT, ZEROS, NONZEROS };

/* More lanes keep a GPU busier, and make more to copy back. */
enum { SAMPLES_IN_A_LANE = 128, MOST_LANES = 16384 };

typedef struct reducer {
    cn_arena arena;
    cn_buffer *floats;
} reducer;

typedef struct tally {
    double sum, least, greatest, count, zeros;
} tally;

static cornu_status check(cn_node *node)
{
    const cn_field_type type = cn_node_source(node, 0)->outline.type;
    const bool has_column =
        cn_node_value(node, "column")->known || cn_node_is_wired(node, "column");
    if (type == CN_SCALAR)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "data: it takes images or tables");
    if (type == CN_IMAGE && has_column)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "column: an image has none");
    if (type == CN_TABLE && !has_column && cn_node_value(node, "statistic")->choice != COUNT)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "column: name one, or count the rows");
    return CORNU_OK;
}

static void add_lanes(const float *planes, size_t lanes, tally *found)
{
    for (size_t lane = 0; lane < lanes; lane++) {
        const float *own = planes + lane;
        found->sum += (double)own[CN_TALLY_SUM * lanes] + own[CN_TALLY_ROUNDING * lanes];
        found->least = CN_MIN(found->least, own[CN_TALLY_LEAST * lanes]);
        found->greatest = CN_MAX(found->greatest, own[CN_TALLY_GREATEST * lanes]);
        found->count += own[CN_TALLY_COUNT * lanes];
        found->zeros += own[CN_TALLY_ZEROS * lanes];
    }
}

static cornu_status tally_image(cn_node *node, const cornu_array *image, tally *found)
{
    reducer *self = node->state;
    cn_device *device = image->buffer->device;
    if (device != self->arena.device) {
        cn_arena_clear(&self->arena);
        *self = (reducer){.arena = {device}};
    }
    const size_t *shape = image->shape, count = cn_image_bytes(image) / cn_dtype_size(image->dtype);
    const cn_buffer *samples = image->buffer;
    if (image->dtype != CORNU_FLOAT32) {
        const cn_image_format format = {image->dtype, (int)shape[CORNU_FRAMES],
                                        (int)shape[CORNU_HEIGHT],
                                        (int)(shape[CORNU_WIDTH] * shape[CORNU_CHANNELS]), 1};
        cn_arena_reserve(&self->arena, &self->floats, count * sizeof(float));
        CN_TRY(cn_convert_to_float(device, samples, format, self->floats, node->error));
        samples = self->floats;
    }
    const size_t lanes = CN_MIN(CN_DIVIDE_UP(count, SAMPLES_IN_A_LANE), MOST_LANES);
    cn_datum planes = {0};
    CN_TRY(cn_buffer_pool_take(&node->pool, device, CORNU_FLOAT32,
                               (const size_t[]){1, CN_TALLY_PLANES, lanes, 1}, &planes,
                               node->error));
    cn_grid grid = CN_RUN_GRID(device, (int)lanes, 1);
    grid.grain = 1;
    cn_launch_flow_tally(device, grid, samples, (int64_t)count, (int)lanes, planes.image->buffer);
    cornu_status status = cn_device_status(device, node->error);
    if (status == CORNU_OK)
        status = cn_array_host(planes.image, node->error);
    if (status == CORNU_OK)
        add_lanes(planes.image->data, lanes, found);
    cn_datum_clear(&planes);
    return status;
}

static cornu_status tally_table(const cn_node *node, const cornu_table *table, tally *found)
{
    const char *name = cn_node_value(node, "column")->text;
    if (!name) {
        found->count = (double)table->rows;
        return CORNU_OK;
    }
    const ptrdiff_t index = cornu_table_find(table, name);
    if (index < 0 || table->columns[index].type == CORNU_COLUMN_TEXT)
        return cn_fail(node->error, CORNU_ERROR_DATA, "column: the table has no numbers under '%s'",
                       name);
    const cn_column *column = &table->columns[index];
    for (size_t row = 0; row < table->rows; row++) {
        const double value =
            column->type == CORNU_COLUMN_REAL ? column->reals[row] : (double)column->integers[row];
        if (isfinite(value))
            *found =
                (tally){found->sum + value, fmin(found->least, value), fmax(found->greatest, value),
                        found->count + 1, found->zeros + (value == 0)};
    }
    return CORNU_OK;
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    const cn_datum *data = &cn_node_source(node, 0)->datum;
    tally found = {.least = INFINITY, .greatest = -INFINITY};
    CN_TRY(data->image ? tally_image(node, data->image, &found)
                       : tally_table(node, data->table, &found));
    const bool has_any = found.count > 0;
    const double results[] = {[MEAN] = has_any ? found.sum / found.count : NAN,
                              [SUM] = found.sum,
                              [MINIMUM] = has_any ? found.least : NAN,
                              [MAXIMUM] = has_any ? found.greatest : NAN,
                              [COUNT] = found.count,
                              [ZEROS] = found.zeros,
                              [NONZEROS] = found.count - found.zeros};
    const cn_label result = cn_number_label(results[cn_node_value(node, "statistic")->choice]);
    cn_node_publish(node, 0, cn_node_origin(node, pass));
    return cn_datum_set_scalar(&node->outputs[0].datum, result.text, node->error);
}

static void release(cn_node *node)
{
    cn_arena_clear(&((reducer *)node->state)->arena);
}

// clang-format off
const cn_node_kind cn_reduce_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "reduce",
        .summary = "One number for an image or a column",
        .help = "Takes all planes and channels together, as 32-bit floats, and leaves out values "
                "that are not finite. Zeros are the black pixels of a mask.",
        .inputs = (const cornu_field[]){
            {.name = "data", .type = CN_ANY, .use = CN_REQUIRED, .help = "An image or a table"},
            {0}},
        .outputs = (const cornu_field[]){
            {.name = "value", .type = CN_SCALAR, .help = "The number"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "statistic", .type = CN_CHOICE, .choices = STATISTICS, .default_value = "mean",
             .help = "What to work out"},
            {.name = "column", .type = CN_TEXT, .help = "Of a table; counting rows needs none"},
            {0}}},
    .state_size = sizeof(reducer),
    .check = check,
    .run = run,
    .release = release};
// clang-format on
