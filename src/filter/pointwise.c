/* filter.threshold and filter.arithmetic. */
#include "filter/frames.h"
#include "filter/samples.cl.h"
#include "image/convert.h"

enum { IMAGE_PORT, OTHER_PORT };

static cornu_status threshold(cn_step *step, void *state)
{
    cn_buffer **grey = state;
    const cn_image_format format = cn_step_format(step, IMAGE_PORT);
    const cn_image_format mask_format = {CORNU_UINT8, 1, format.height, format.width, 1};
    const cn_buffer *pixels = NULL;
    cornu_array *mask = NULL;
    cn_arena_reserve(&step->arena, grey,
                     sizeof(float) * (size_t)format.height * (size_t)format.width);
    CN_TRY(cn_step_input(step, IMAGE_PORT, &pixels));
    CN_TRY(cn_convert_to_float(step->device, pixels, format, *grey, step->error));
    CN_TRY(cn_step_output(step, 0, mask_format, &mask));
    mask->metadata.bit_depth = cn_unknown_metadata().bit_depth;
    cn_launch_filter_threshold(step->device, (cn_grid){.x = format.width, .y = format.height},
                               *grey, format.width, (float)cn_step_value(step, "level")->number,
                               cn_step_value(step, "invert")->number != 0, mask->buffer);
    return CORNU_OK;
}

const cornu_descriptor cn_filter_threshold = {
    .name = "filter.threshold",
    .summary = "Make pixels white above a level, and black elsewhere",
    .help = "The result has 8 bits, 0 or 255. Colour is taken as grey.",
    .example = "cornu filter threshold cells.tif --level 900 -o mask.png",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_FILTER_INPUT, {0}},
    .outputs = (const cornu_field[]){CN_FILTER_OUTPUT("image"), {0}},
    .parameters = (const cornu_field[]){{.name = "level",
                                         .type = CN_REAL,
                                         .use = CN_REQUIRED,
                                         .help = "In the pixels' own scale"},
                                        {.name = "invert",
                                         .type = CN_FLAG,
                                         .default_value = "false",
                                         .help = "Swap black and white"},
                                        {0}},
    .state_size = sizeof(cn_buffer *),
    .process = threshold,
};

typedef struct arithmetic_state {
    cn_buffer *image, *other;
    cn_float_result result;
} arithmetic_state;

static cornu_status check_operand(cn_step *step)
{
    const bool has_other = cn_step_has_input(step, OTHER_PORT);
    if (has_other == cn_step_value(step, "value")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "other: give either an image or a value%s",
                       has_other ? ", not both" : "");
    const cn_image_format own = cn_step_format(step, IMAGE_PORT);
    const cn_image_format other = cn_step_format(step, OTHER_PORT);
    if (has_other && (other.frames != 1 || other.width != own.width || other.height != own.height ||
                      other.channels != own.channels))
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "other: it must be one image of %dx%dx%d like the input, not %d of %dx%dx%d",
                       own.width, own.height, own.channels, other.frames, other.width, other.height,
                       other.channels);
    return CORNU_OK;
}

static cornu_status arithmetic(cn_step *step, void *state)
{
    arithmetic_state *self = state;
    const cn_image_format format = cn_step_format(step, IMAGE_PORT);
    const cn_grid grid = {.x = format.width * format.channels, .y = format.height};
    const int kind = cn_step_value(step, "operator")->choice;
    const cn_buffer *image = NULL, *other = NULL;
    CN_TRY(check_operand(step));
    CN_TRY(cn_float_input(step, IMAGE_PORT, &self->image, &image));
    CN_TRY(cn_float_result_begin(step, format, &self->result));
    self->result.image->metadata.bit_depth = cn_unknown_metadata().bit_depth;
    if (cn_step_has_input(step, OTHER_PORT)) {
        CN_TRY(cn_float_input(step, OTHER_PORT, &self->other, &other));
        cn_buffer_copy(step->device, self->result.floats, 0, other, 0,
                       sizeof(float) * (size_t)grid.x * (size_t)grid.y);
        cn_launch_filter_with_image(step->device, grid, image, grid.x, kind, self->result.floats);
    } else {
        cn_launch_filter_with_number(step->device, grid, image, grid.x, kind,
                                     (float)cn_step_value(step, "value")->number,
                                     self->result.floats);
    }
    cn_float_result_end(step, &self->result);
    return CORNU_OK;
}

const cornu_descriptor cn_filter_arithmetic = {
    .name = "filter.arithmetic",
    .summary = "Combine each pixel with a number or with another image",
    .help = "Works in floats, on every channel. The operator difference gives the absolute "
            "difference.",
    .example = "cornu filter arithmetic subtract run.tif --other dark.tif -o corrected.tif\n"
               "cornu filter arithmetic divide run.tif --value 4095 --type float32 -o scaled.tif",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_FILTER_INPUT,
                                    {.name = "other",
                                     .type = CN_IMAGE,
                                     .use = CN_CONSTANT,
                                     .sized_as = "image",
                                     .help = "The second operand, as an image of the same shape"},
                                    {0}},
    .outputs = (const cornu_field[]){CN_FILTER_OUTPUT("image"), {0}},
    .parameters =
        (const cornu_field[]){
            {.name = "operator",
             .type = CN_CHOICE,
             .use = CN_REQUIRED,
             .is_positional = true,
             .choices = CN_OPERATOR_CHOICES,
             .help = "What to do"},
            {.name = "value", .type = CN_REAL, .help = "The second operand, as a number"},
            CN_FILTER_TYPE,
            {0}},
    .state_size = sizeof(arithmetic_state),
    .process = arithmetic,
};
