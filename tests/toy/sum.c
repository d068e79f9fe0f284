/* toy.sum, an operation that test_doors.py adds to a copy of the build. */
#include "operation/step.h"

static cornu_status sum(cn_step *step, void *state)
{
    (void)state;
    static const cn_column_spec columns[] = {{"frame", CORNU_COLUMN_INTEGER},
                                             {"sum", CORNU_COLUMN_REAL}};
    const cn_image_format format = cn_step_format(step, 0);
    if (format.dtype != CORNU_UINT8)
        return cn_fail(step->error, CORNU_ERROR_DATA, "image: give 8-bit frames");
    const void *pixels = NULL;
    cornu_table *table = NULL;
    CN_TRY(cn_step_input_host(step, 0, &pixels));
    CN_TRY(cn_step_output_table(step, 0, columns, CN_COUNT(columns), &table));
    CN_TRY(cn_table_resize(table, 1, step->error));
    double total = 0;
    for (int i = 0; i < format.height * format.width * format.channels; i++)
        total += ((const uint8_t *)pixels)[i];
    table->columns[0].integers[0] = (int64_t)step->metadata.frame;
    table->columns[1].reals[0] = total * cn_step_value(step, "gain")->number;
    return CORNU_OK;
}

// clang-format off
const cornu_descriptor cn_toy_sum = {
    .name = "toy.sum",
    .summary = "Add up the pixels of each frame",
    .help = "For tests.",
    .example = "cornu toy sum in.tif",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){
        {.name = "image", .type = CN_IMAGE, .use = CN_REQUIRED, .help = "Frames"}, {0}},
    .outputs = (const cornu_field[]){
        {.name = "sums", .type = CN_TABLE, .use = CN_REQUIRED, .help = "A row a frame"}, {0}},
    .parameters = (const cornu_field[]){
        {.name = "gain", .type = CN_REAL, .default_value = "1", .help = "A factor"}, {0}},
    .process = sum,
};
// clang-format on
