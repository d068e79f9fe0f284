#include "holo/report_views.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "holo/tiles.h"
#include "operation/operation.h"
#include "report/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const cornu_descriptor cn_holo_reconstruct;

enum { LONGEST_PICTURE = 1600, LONGEST_CROP = 160, MOST_CROPS = 48, MOST_MARKS = 20000 };

/* Undisturbed light is the grey 170, which leaves room for bright fringes. */
static const cn_levels amplitude_levels = {0, 1.5f};

/* Of a hologram's pixels, at each end. A few strong fringes would else leave the faint ones grey.
 */
static const double CLIPPED_FRINGES = 0.005;

void cn_views_clear(cn_views *views)
{
    cornu_operation_release(views->tiler);
    cornu_context_release(views->context);
}

/* On the same device, with a budget of its own. Its warnings would repeat those of the detection,
 * so they are dropped. */
static cornu_status open_context(cn_views *views)
{
    if (views->context)
        return CORNU_OK;
    const cornu_context *outer = cn_step_operation(views->step)->context;
    cornu_context *context = views->context = cornu_context_create();
    if (!context)
        return cn_out_of_memory(views->step->error);
    context->options = outer->options;
    context->options.profile = false;
    context->cancel.halted = outer->cancel.halted;
    cn_format(context->selector, sizeof context->selector, "%s",
              views->step->device->info.identifier);
    return CORNU_OK;
}

static cornu_array *input_of(const cn_views *views, int port)
{
    return cn_step_operation(views->step)->inputs[port].array;
}

/* From here on, a failure leaves its message in the context. */
static cornu_status create_with_optics(const cn_views *views, const cornu_descriptor *descriptor,
                                       cornu_operation **operation)
{
    CN_TRY(cn_operation_create(views->context, descriptor, operation));
    CN_TRY(cn_operation_copy_parameters(*operation, cn_step_operation(views->step)));
    const cn_value z = *cn_step_value(views->step, "z");
    char range[80];
    if (z.last > z.number)
        cn_format(range, sizeof range, "%.12gum:%.12gum", z.number, z.last);
    else
        cn_format(range, sizeof range, "%.12gum", z.number);
    return cornu_operation_set(*operation, "z", range);
}

static cornu_status push_frame(const cn_views *views, cornu_operation *operation)
{
    if (input_of(views, CN_REPORT_BACKGROUND))
        CN_TRY(
            cornu_operation_push(operation, "background", input_of(views, CN_REPORT_BACKGROUND)));
    if (input_of(views, CN_REPORT_DARK))
        CN_TRY(cornu_operation_push(operation, "dark", input_of(views, CN_REPORT_DARK)));
    return cornu_operation_push(operation, NULL, input_of(views, CN_REPORT_HOLOGRAM));
}

static cornu_status push_points(const cn_views *views, cn_points points)
{
    static const cn_column_spec columns[] = {{"x_um", CORNU_COLUMN_REAL},
                                             {"y_um", CORNU_COLUMN_REAL},
                                             {"z_um", CORNU_COLUMN_REAL},
                                             {"diameter_um", CORNU_COLUMN_REAL}};
    cn_error *error = cn_context_error(views->context);
    cornu_table *table;
    CN_TRY(cn_table_create(columns, CN_COUNT(columns), &table, error));
    cornu_status status = cn_table_resize(table, points.count, error);
    for (size_t row = 0; status == CORNU_OK && row < points.count; row++) {
        for (int axis = 0; axis < 3; axis++)
            table->columns[axis].reals[row] = points.items[row].at[axis];
        table->columns[3].reals[row] = points.items[row].diameter;
    }
    if (status == CORNU_OK)
        status = cornu_operation_push_table(views->tiler, "particles", table);
    cornu_table_release(table);
    return status;
}

static cn_picture picture_of(const cornu_array *image, const float *values)
{
    return (cn_picture){values, (int)image->shape[CORNU_WIDTH], (int)image->shape[CORNU_HEIGHT],
                        amplitude_levels};
}

static size_t pixels_of(cn_picture picture)
{
    return (size_t)picture.width * (size_t)picture.height;
}

static cn_picture stretched(cn_picture picture)
{
    picture.levels = cn_levels_of(picture.values, pixels_of(picture));
    return picture;
}

static cornu_status add_picture(json_t *view, const char *name, cn_picture picture, cn_error *error)
{
    if (json_object_set_new(view, name, cn_picture_url(picture, LONGEST_PICTURE)) != 0)
        return cn_out_of_memory(error);
    return CORNU_OK;
}

/* In the hologram's own plane, the amplitude is the frame over its background or beam. */
static cornu_status flatten(const cn_views *views, cornu_operation **operation, cornu_array **image)
{
    CN_TRY(create_with_optics(views, &cn_holo_reconstruct, operation));
    CN_TRY(cornu_operation_set(*operation, "source_distance", NULL));
    CN_TRY(cornu_operation_set(*operation, "z", "0"));
    CN_TRY(push_frame(views, *operation));
    CN_TRY(cornu_operation_pull(*operation, NULL, image));
    return cn_array_host(*image, cn_context_error(views->context));
}

static cornu_status add_hologram(const cn_views *views, json_t *view)
{
    cornu_operation *operation = NULL;
    cornu_array *image = NULL;
    cornu_status status = flatten(views, &operation, &image);
    if (status == CORNU_OK) {
        cn_picture picture = picture_of(image, image->data);
        picture.levels = cn_levels_clipping(picture.values, pixels_of(picture), CLIPPED_FRINGES);
        status = add_picture(view, "hologram", picture, cn_context_error(views->context));
    }
    cornu_array_release(image);
    cornu_operation_release(operation);
    return status;
}

static cornu_status reconstruct_minimum(const cn_views *views, cornu_operation **operation,
                                        cornu_array **minimum)
{
    CN_TRY(create_with_optics(views, &cn_holo_reconstruct, operation));
    CN_TRY(cornu_operation_set(*operation, "kind", "minimum"));
    CN_TRY(push_frame(views, *operation));
    CN_TRY(cornu_operation_pull(*operation, NULL, minimum));
    return cn_array_host(*minimum, cn_context_error(views->context));
}

static cornu_status add_minimum(const cn_views *views, json_t *view)
{
    cornu_operation *operation = NULL;
    cornu_array *minimum = NULL;
    cornu_status status = reconstruct_minimum(views, &operation, &minimum);
    if (status == CORNU_OK)
        status = add_picture(view, "minimum", stretched(picture_of(minimum, minimum->data)),
                             cn_context_error(views->context));
    if (status == CORNU_OK &&
        json_object_set_new(view, "minimum_pixel", json_real(minimum->metadata.pixel_um)) != 0)
        status = cn_out_of_memory(cn_context_error(views->context));
    cornu_array_release(minimum);
    cornu_operation_release(operation);
    return status;
}

static int largest_first(const void *first, const void *second)
{
    const cn_point *a = first, *b = second;
    if (a->diameter > b->diameter || a->diameter < b->diameter)
        return a->diameter > b->diameter ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static cornu_status embed_tile(cornu_array *square, json_t *crops, cn_error *error)
{
    CN_TRY(cn_array_host(square, error));
    const cn_picture picture = stretched(picture_of(square, square->data));
    json_t *entry = json_array_get(crops, (size_t)square->metadata.frame);
    if (json_object_set_new(entry, "url", cn_picture_url(picture, LONGEST_CROP)) != 0 ||
        json_object_set_new(entry, "side", json_integer(picture.width)) != 0)
        return cn_out_of_memory(error);
    return CORNU_OK;
}

static cornu_status embed_tiles(cn_views *views, cn_points points, json_t *crops)
{
    if (points.count == 0)
        return CORNU_OK;
    if (!views->tiler)
        CN_TRY(create_with_optics(views, &cn_holo_tiles, &views->tiler));
    CN_TRY(push_points(views, points));
    CN_TRY(push_frame(views, views->tiler));
    for (;;) {
        cornu_array *square;
        CN_TRY(cornu_operation_pull(views->tiler, NULL, &square));
        if (!square)
            return CORNU_OK;
        const cornu_status status = embed_tile(square, crops, cn_context_error(views->context));
        cornu_array_release(square);
        CN_TRY(status);
    }
}

/* NaN where the table has no such column. */
static double cell_of(const cornu_table *table, const char *name, size_t row)
{
    const cn_column *column = cn_column_named(table, name);
    return column ? cn_column_number(column, row) : NAN;
}

/* A point whose tile holds the whole object, as far as the table tells its extent. */
static cn_point covering(const cornu_table *table, cn_point point)
{
    const double left = cell_of(table, "left_um", point.row),
                 right = cell_of(table, "right_um", point.row);
    const double top = cell_of(table, "top_um", point.row),
                 bottom = cell_of(table, "bottom_um", point.row);
    if (isfinite(left + right + top + bottom)) {
        point.at[0] = (left + right) / 2;
        point.at[1] = (top + bottom) / 2;
    }
    /* An outline's corners reach beyond the ellipse of its moments. */
    const double extent =
        fmax(fmax(right - left, bottom - top), 1.2 * cell_of(table, "major_axis_um", point.row));
    point.diameter = fmax(point.diameter, extent / 2);
    return point;
}

/* Evenly spaced in order of size, so that they are a fair sample and not the best. */
static cornu_status add_crops(cn_views *views, cn_points points, json_t *crops)
{
    cn_points chosen = {malloc((points.count + 1) * sizeof(cn_point)),
                        CN_MIN(points.count, (size_t)MOST_CROPS)};
    if (!chosen.items)
        return cn_out_of_memory(cn_context_error(views->context));
    memcpy(chosen.items, points.items, points.count * sizeof(cn_point));
    qsort(chosen.items, points.count, sizeof(cn_point), largest_first);
    for (size_t i = 0; i < chosen.count; i++) {
        chosen.items[i] = chosen.items[i ? i * (points.count - 1) / (chosen.count - 1) : 0];
        json_array_append_new(crops, json_pack("{so}", "point", cn_point_json(&chosen.items[i])));
    }
    for (size_t i = 0; i < chosen.count; i++)
        chosen.items[i] =
            covering(cn_step_input_table(views->step, CN_REPORT_TABLE), chosen.items[i]);
    const cornu_status status = embed_tiles(views, chosen, crops);
    free(chosen.items);
    return status;
}

static cornu_status describe(cn_views *views, cn_points points, json_t **view)
{
    const size_t *shape = input_of(views, CN_REPORT_HOLOGRAM)->shape;
    const cn_corner corner = cn_corner_of(&input_of(views, CN_REPORT_HOLOGRAM)->metadata);
    *view = json_pack(
        "{sI s[ff] sI sI sf sI s[] s[]}", "frame", (json_int_t)views->step->metadata.frame,
        "corner", corner.x, corner.y, "width", (json_int_t)shape[CORNU_WIDTH], "height",
        (json_int_t)shape[CORNU_HEIGHT], "pixel", cn_step_value(views->step, "pixel")->number,
        "rows", (json_int_t)points.count, "points", "crops");
    if (!*view)
        return cn_out_of_memory(cn_context_error(views->context));
    for (size_t i = 0; i < points.count; i += CN_DIVIDE_UP(points.count, MOST_MARKS))
        json_array_append_new(json_object_get(*view, "points"), cn_point_json(&points.items[i]));
    const cn_value source = *cn_step_value(views->step, "source_distance");
    if (source.known && json_object_set_new(*view, "source", json_real(source.number)) != 0)
        return cn_out_of_memory(cn_context_error(views->context));
    CN_TRY(add_hologram(views, *view));
    CN_TRY(add_minimum(views, *view));
    return add_crops(views, points, json_object_get(*view, "crops"));
}

cornu_status cn_views_describe(cn_views *views, cn_points points, json_t **view)
{
    *view = NULL;
    CN_TRY(open_context(views));
    return cn_pass_on(describe(views, points, view), views->context, views->step->error);
}
