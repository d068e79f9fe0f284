/* cnn.list: the built-in templates as a table. */
#include "cnn/library.h"
#include "core/text.h"
#include "operation/step.h"

#include <string.h>

enum { BRIEF_COLUMNS = 2 };

static const cn_column_spec columns[] = {
    {"name", CORNU_COLUMN_TEXT},        {"description", CORNU_COLUMN_TEXT},
    {"other_names", CORNU_COLUMN_TEXT}, {"feedback", CORNU_COLUMN_TEXT},
    {"control", CORNU_COLUMN_TEXT},     {"input", CORNU_COLUMN_TEXT},
    {"initial", CORNU_COLUMN_TEXT},     {"boundary", CORNU_COLUMN_TEXT},
    {"time_tau", CORNU_COLUMN_TEXT},    {"dt_tau", CORNU_COLUMN_REAL},
    {"z", CORNU_COLUMN_REAL},           {"more", CORNU_COLUMN_TEXT}};

static cornu_status add_row(cornu_table *table, const cn_library_entry *entry, cn_error *error)
{
    const size_t row = table->rows, length = strcspn(entry->names, " ");
    char name[64], feedback[256], control[256];
    cn_format(feedback, sizeof feedback, "[%s]", entry->feedback);
    cn_format(control, sizeof control, "[%s]", entry->control);
    cn_format(name, sizeof name, "%.*s", (int)length, entry->names);
    const char *others = entry->names + length + (entry->names[length] == ' ');
    const char *const texts[] = {name,       entry->description, others,         feedback,
                                 control,    entry->input,       entry->initial, entry->boundary,
                                 entry->time};
    const double numbers[] = {entry->dt, entry->z};
    CN_TRY(cn_table_resize(table, row + 1, error));
    for (size_t column = 0; column < table->column_count; column++)
        if (column < CN_COUNT(texts))
            CN_TRY(cn_table_set_text(table, column, row, texts[column], error));
        else if (column < CN_COUNT(texts) + CN_COUNT(numbers))
            table->columns[column].reals[row] = numbers[column - CN_COUNT(texts)];
        else
            CN_TRY(cn_table_set_text(table, column, row, entry->more ? entry->more : "", error));
    return CORNU_OK;
}

static cornu_status list(cn_step *step, void *state)
{
    (void)state;
    const bool in_full = cn_step_value(step, "details")->number != 0;
    cornu_table *table = NULL;
    CN_TRY(cn_step_output_table(step, 0, columns, in_full ? CN_COUNT(columns) : BRIEF_COLUMNS,
                                &table));
    for (size_t i = 0; cn_library_at(i); i++)
        CN_TRY(add_row(table, cn_library_at(i), step->error));
    return CORNU_OK;
}

const cornu_descriptor cn_cnn_list = {
    .name = "cnn.list",
    .summary = "List the built-in templates of cellular neural networks",
    .help = "Where a description speaks of the state, that is a second image, for --state.",
    .example = "cornu cnn list\ncornu cnn list --details -o templates.csv",
    .reach = CN_REACH_STREAM,
    .outputs =
        (const cornu_field[]){{.name = "templates", .type = CN_TABLE, .help = "A row for each"},
                              {0}},
    .parameters =
        (const cornu_field[]){
            {.name = "details",
             .type = CN_FLAG,
             .default_value = "false",
             .help =
                 "Add other names, weights, ports, boundary, time, and further terms and layers"},
            {0}},
    .flush = list,
};
