/* filter.crop. */
#include "filter/frames.h"
#include "filter/samples.cl.h"

static cornu_status crop(cn_step *step, void *state)
{
    (void)state;
    const cn_image_format whole = cn_step_format(step, 0);
    const cn_value *size = cn_step_value(step, "size");
    const int left = (int)cn_step_value(step, "left")->number;
    const int top = (int)cn_step_value(step, "top")->number;
    if (left + size->width > whole.width || top + size->height > whole.height)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "size: %s from column %d and row %d does not fit in the image of %dx%d",
                       size->text, left, top, whole.width, whole.height);
    cn_image_format part = whole;
    part.width = (int)size->width;
    part.height = (int)size->height;
    const cn_buffer *pixels = NULL;
    cornu_array *result = NULL;
    CN_TRY(cn_step_input(step, 0, &pixels));
    CN_TRY(cn_step_output(step, 0, part, &result));
    const int pixel = whole.channels * (int)cn_dtype_size(whole.dtype);
    cn_launch_filter_crop(step->device, (cn_grid){.x = part.width * pixel, .y = part.height},
                          pixels, whole.width * pixel, left * pixel, top, part.width * pixel,
                          result->buffer);
    return CORNU_OK;
}

// clang-format off
static const cornu_field parameters[] = {
    {.name = "size", .type = CN_SIZE, .use = CN_REQUIRED, .minimum = "1", .help = "Of the part to keep"},
    {.name = "left", .type = CN_INTEGER, .default_value = "0", .minimum = "0",
     .maximum = "1000000000", .help = "Its first column, counting from 0"},
    {.name = "top", .type = CN_INTEGER, .default_value = "0", .minimum = "0",
     .maximum = "1000000000", .help = "Its first row, counting from 0"},
    {0}};
// clang-format on

const cornu_descriptor cn_filter_crop = {
    .name = "filter.crop",
    .summary = "Cut a rectangle out of each frame",
    .help = "Keeps the pixel type and the channels.",
    .example = "cornu filter crop run.cine --size 512x512 --left 100 --top 40 -o part.tif",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_FILTER_INPUT, {0}},
    .outputs = (const cornu_field[]){CN_FILTER_OUTPUT("size"), {0}},
    .parameters = parameters,
    .process = crop,
};
