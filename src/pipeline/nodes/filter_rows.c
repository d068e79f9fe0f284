/* The node filter_rows. */
#include "pipeline/graph.h"

#include "core/points.h"
#include "pipeline/nodes/condition.h"
#include "report/groups.h"

#include <math.h>
#include <stdlib.h>

enum { BY_ROW, BY_TRACK };

typedef struct track_list {
    cn_group_member *members;
    size_t count;
    cornu_table *means; /* a row for each track */
    bool *holds;
} track_list;

static cornu_status check(cn_node *node)
{
    const char *condition = cn_node_value(node, "where")->text;
    return condition ? cn_condition_test(condition, NULL, NULL, node->error) : CORNU_OK;
}

/* Of the cells that are not empty. Counting from the first keeps a constant value exact. */
static double mean_of(const cn_column *column, const cn_group_member *members, size_t count)
{
    double first = NAN, sum = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = cn_column_number(column, members[i].row);
        if (!isfinite(value))
            continue;
        first = known++ ? first : value;
        sum += value - first;
    }
    return known ? first + sum / known : NAN;
}

static cornu_status average_tracks(const cornu_table *table, track_list *tracks, cn_error *error)
{
    CN_TRY(cn_table_create(NULL, 0, &tracks->means, error));
    cornu_table *means = tracks->means;
    for (size_t i = 0; i < table->column_count; i++) {
        const bool is_text = table->columns[i].type == CORNU_COLUMN_TEXT;
        CN_TRY(cn_table_add_column(means, table->columns[i].name,
                                   is_text ? CORNU_COLUMN_TEXT : CORNU_COLUMN_REAL, error));
    }
    const bool counts = !cn_column_named(table, "detections");
    if (counts)
        CN_TRY(cn_table_add_column(means, "detections", CORNU_COLUMN_REAL, error));
    for (size_t first = 0, end = 0, row = 0; first < tracks->count; first = end, row++) {
        end = cn_group_end(tracks->members, tracks->count, first);
        CN_TRY(cn_table_resize(means, row + 1, error));
        for (size_t i = 0; i < table->column_count; i++) {
            const cn_column *column = &table->columns[i];
            if (column->type == CORNU_COLUMN_TEXT)
                CN_TRY(
                    cn_table_copy_cell(means, i, row, column, tracks->members[first].row, error));
            else
                means->columns[i].reals[row] =
                    mean_of(column, tracks->members + first, end - first);
        }
        if (counts)
            means->columns[table->column_count].reals[row] = (double)(end - first);
    }
    return CORNU_OK;
}

static cornu_status test_tracks(const char *condition, const cornu_table *table, track_list *tracks,
                                bool *holds, cn_error *error)
{
    const cn_column *numbers = cn_column_named(table, "particle");
    if (!numbers || (numbers->type == CORNU_COLUMN_TEXT && table->rows > 0))
        return cn_fail(error, CORNU_ERROR_DATA, "by: tracks need the column particle, of numbers");
    tracks->members = cn_group_rows(numbers, table->rows, &tracks->count);
    tracks->holds = calloc(table->rows + 1, sizeof *tracks->holds);
    if (!tracks->members || !tracks->holds)
        return cn_out_of_memory(error);
    CN_TRY(average_tracks(table, tracks, error));
    CN_TRY(cn_condition_test(condition, tracks->means, tracks->holds, error));
    for (size_t i = 0, track = 0; i < tracks->count; i++) {
        track += i > 0 && tracks->members[i].value != tracks->members[i - 1].value;
        holds[tracks->members[i].row] = tracks->holds[track];
    }
    return CORNU_OK;
}

static cornu_status copy_rows(const cornu_table *table, const bool *holds, cornu_table **kept,
                              cn_error *error)
{
    CN_TRY(cn_table_create(NULL, 0, kept, error));
    for (size_t i = 0; i < table->column_count; i++) {
        CN_TRY(cn_table_add_column(*kept, table->columns[i].name, table->columns[i].type, error));
        (*kept)->columns[i].is_flag = table->columns[i].is_flag;
    }
    for (size_t row = 0, count = 0; row < table->rows; row++) {
        if (!holds[row])
            continue;
        CN_TRY(cn_table_resize(*kept, ++count, error));
        for (size_t i = 0; i < table->column_count; i++)
            CN_TRY(cn_table_copy_cell(*kept, i, count - 1, &table->columns[i], row, error));
    }
    return CORNU_OK;
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    const cn_datum *input = &cn_node_source(node, 0)->datum;
    cn_datum *output = &node->outputs[0].datum;
    const char *condition = cn_node_value(node, "where")->text;
    cn_node_publish(node, 0, cn_node_origin(node, pass));
    if (!condition)
        return cn_datum_copy(output, input, node->error);
    cn_datum_clear(output);
    bool *holds = calloc(input->table->rows + 1, sizeof *holds);
    if (!holds)
        return cn_out_of_memory(node->error);
    track_list tracks = {0};
    cornu_status status = cn_node_value(node, "by")->choice == BY_TRACK
                              ? test_tracks(condition, input->table, &tracks, holds, node->error)
                              : cn_condition_test(condition, input->table, holds, node->error);
    if (status == CORNU_OK)
        status = copy_rows(input->table, holds, &output->table, node->error);
    cornu_table_release(tracks.means);
    free(tracks.members);
    free(tracks.holds);
    free(holds);
    return status;
}

// clang-format off
const cn_node_kind cn_filter_rows_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "filter_rows",
        .summary = "Keep the rows, or the whole tracks, that meet a condition",
        .help = "Compare columns with numbers, or with text in quotes, by < <= == != >= >. Join "
                "comparisons by and, or, not and brackets. A length or a time may have a unit. A "
                "comparison with an empty number is false.",
        .inputs = (const cornu_field[]){
            {.name = "table", .type = CN_TABLE, .use = CN_REQUIRED, .help = "The rows"},
            {0}},
        .outputs = (const cornu_field[]){
            {.name = "table", .type = CN_TABLE, .help = "Those that are kept, in their order"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "where", .type = CN_TEXT,
             .help = "Such as: diameter_um > 50 and z_um < 120mm. Without it, all are kept"},
            {.name = "by", .type = CN_CHOICE, .choices = "row|track", .default_value = "row",
             .help = "By track, a column stands for its mean over the track, and detections for "
                     "the track's number of rows"},
            {0}}},
    .works_on_host = true,
    .check = check,
    .run = run};
// clang-format on
