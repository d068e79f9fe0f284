/* The node plot. It gathers rows, and draws them when the flow ends or a preview comes to rest. */
#include "pipeline/graph.h"

#include "core/points.h"
#include "os/file.h"
#include "report/chart.h"
#include "report/plot.h"

#include <stdlib.h>
#include <string.h>

enum { PICTURE_PORT, ROWS_PORT };

typedef struct plotter {
    cornu_table *rows;
} plotter;

static cornu_status check(cn_node *node)
{
    node->has_state = true;
    node->outputs[PICTURE_PORT].outline = (cn_outline){CN_IMAGE, CN_PLOT_WIDTH, CN_PLOT_HEIGHT};
    return CORNU_OK;
}

/* The column that the parameter names, else the first of the usual ones that the table has. */
static cornu_status choose(cn_node *node, const char *parameter, const char *const *usual,
                           const cn_column **column)
{
    const cornu_table *table = ((plotter *)node->state)->rows;
    const cn_value *given = cn_node_value(node, parameter);
    *column = given->known ? cn_column_named(table, given->text) : NULL;
    if (given->known && (!*column || ((*column)->type == CORNU_COLUMN_TEXT && table->rows > 0)))
        return cn_fail(node->error, CORNU_ERROR_DATA, "%s: the table has no numbers under '%s'",
                       parameter, given->text);
    for (; !*column && *usual; usual++)
        *column = cn_column_named(table, *usual);
    return CORNU_OK;
}

/* Without a usual column, an axis takes the first that holds numbers and is not the other's. */
static cornu_status choose_axis(cn_node *node, const char *parameter, const char *const *usual,
                                const cn_column *other, const cn_column **column)
{
    const cornu_table *table = ((plotter *)node->state)->rows;
    CN_TRY(choose(node, parameter, usual, column));
    for (size_t i = 0; !*column && i < table->column_count; i++) {
        const cn_column *each = &table->columns[i];
        const bool counts_frames = strcmp(each->name, "frame") == 0 && table->column_count > 2;
        if (each->type != CORNU_COLUMN_TEXT && each != other && !counts_frames)
            *column = each;
    }
    if (!*column)
        return cn_fail(node->error, CORNU_ERROR_DATA, "%s: name a column of numbers", parameter);
    cn_step_resolve(&node->operation->step, parameter, (cn_value){.text = (*column)->name});
    return CORNU_OK;
}

static cornu_status describe(cn_node *node, cn_chart *chart)
{
    static const char *const sizes[] = {"diameter_um", NULL}, *const xs[] = {"x_um", NULL},
                             *const ys[] = {"y_um", NULL},
                             *const groups[] = {"particle", "region", NULL}, *const none[] = {NULL};
    *chart = (cn_chart){.kind = (cn_chart_kind)cn_node_value(node, "kind")->choice,
                        .rows = ((plotter *)node->state)->rows->rows,
                        .bin = cn_node_value(node, "bin")->number};
    CN_TRY(choose_axis(node, "x", chart->kind == CN_HISTOGRAM ? sizes : xs, NULL, &chart->x));
    if (chart->kind == CN_HISTOGRAM)
        return CORNU_OK;
    CN_TRY(choose_axis(node, "y", ys, chart->x, &chart->y));
    CN_TRY(choose(node, "colour", none, &chart->colour));
    if (chart->kind == CN_LINES)
        CN_TRY(choose(node, "group", groups, &chart->group));
    if (chart->group)
        cn_step_resolve(&node->operation->step, "group", (cn_value){.text = chart->group->name});
    return CORNU_OK;
}

/* As pixels, and as SVG for a file that asks for it. */
static cornu_status paint(cn_node *node, cornu_array *picture)
{
    cn_chart chart;
    CN_TRY(describe(node, &chart));
    const cn_surface pixels =
        cn_pixel_surface((cn_canvas){picture->data, CN_PLOT_WIDTH, CN_PLOT_HEIGHT});
    CN_TRY(cn_chart_draw(&chart, &pixels, CN_PLOT_WIDTH, CN_PLOT_HEIGHT, node->error));
    if (chart.kind == CN_HISTOGRAM)
        cn_step_resolve(&node->operation->step, "bin", (cn_value){.parts = 1, .number = chart.bin});
    if (node->flow->is_preview)
        return CORNU_OK;
    cn_memory_stream text;
    if (!cn_memory_stream_open(&text))
        return cn_out_of_memory(node->error);
    const cn_surface svg = cn_svg_surface(text.file, CN_PLOT_WIDTH, CN_PLOT_HEIGHT);
    const cornu_status status =
        cn_chart_draw(&chart, &svg, CN_PLOT_WIDTH, CN_PLOT_HEIGHT, node->error);
    cn_svg_surface_finish(&svg);
    picture->drawing = cn_memory_stream_close(&text) ? text.bytes : NULL;
    return picture->drawing ? status : cn_out_of_memory(node->error);
}

static cornu_status give_picture(cn_node *node, const cn_pass *pass)
{
    cn_device *device = NULL;
    cornu_array *picture = NULL;
    CN_TRY(cn_node_device(node, &device));
    CN_TRY(cn_array_create(CORNU_UINT8, (const size_t[]){1, CN_PLOT_HEIGHT, CN_PLOT_WIDTH, 3},
                           &picture, node->error));
    cornu_status status = paint(node, picture);
    if (status == CORNU_OK)
        status = cn_buffer_pool_upload(&node->pool, device, picture,
                                       &node->outputs[PICTURE_PORT].datum, node->error);
    cornu_array_release(picture);
    cn_node_publish(node, PICTURE_PORT, pass->time);
    return status;
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    plotter *self = node->state;
    cn_node_drop_results(node);
    if (cn_node_has_news(node, 0))
        CN_TRY(cn_table_append(&self->rows, cn_node_source(node, 0)->datum.table, node->error));
    const bool rests =
        node->flow->is_preview && (node->graph->owner || pass->time == node->flow->goal_time);
    if (!self->rows || !(pass->is_flush || rests))
        return CORNU_OK;
    /* A node after it would take the same rows again at each rest. */
    if (pass->is_flush || !cn_node_next_link(node, ROWS_PORT, &(cn_link){0})) {
        CN_TRY(cn_datum_detach(&node->outputs[ROWS_PORT].datum, &(cn_datum){.table = self->rows},
                               node->error));
        cn_node_publish(node, ROWS_PORT, pass->time);
    }
    return give_picture(node, pass);
}

static void forget(cn_node *node)
{
    plotter *self = node->state;
    cornu_table_release(self->rows);
    self->rows = NULL;
}

// clang-format off
const cn_node_kind cn_plot_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "plot",
        .summary = "A histogram, a scatter plot or lines, of a table's columns",
        .help = "It takes the rows of all steps, and gives its picture at the end; a preview shows "
                "those so far. Write the picture to .png or .svg.",
        .reach = CN_REACH_STREAM,
        .inputs = (const cornu_field[]){
            {.name = "table", .type = CN_TABLE, .use = CN_REQUIRED, .help = "The rows"},
            {0}},
        .outputs = (const cornu_field[]){
            {.name = "picture", .type = CN_IMAGE, .help = "The plot"},
            {.name = "rows", .type = CN_TABLE, .help = "The rows of all steps, as one table"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "kind", .type = CN_CHOICE, .choices = CN_CHART_KINDS,
             .default_value = "histogram", .help = "What to draw"},
            {.name = "x", .type = CN_TEXT, .default_value = "auto", .help = "The column across"},
            {.name = "y", .type = CN_TEXT, .default_value = "auto", .applies = "kind=scatter|line",
             .help = "The column upwards"},
            {.name = "colour", .type = CN_TEXT, .applies = "kind=scatter|line",
             .help = "A column that colours the points"},
            {.name = "group", .type = CN_TEXT, .default_value = "auto", .applies = "kind=line",
             .help = "A line joins the rows that share this column's value: particle or region"},
            {.name = "bin", .type = CN_REAL, .default_value = "auto", .minimum = "1e-30",
             .applies = "kind=histogram", .help = "The width of a bar, in the column's unit"},
            {0}}},
    .state_size = sizeof(plotter),
    .runs_always = true,
    .check = check,
    .run = run,
    .rewind = forget};
// clang-format on
