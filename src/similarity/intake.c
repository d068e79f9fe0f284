#include "similarity/intake.h"

#include "core/arithmetic.h"
#include "image/convert.h"
#include "similarity/intake.cl.h"

#include <math.h>

static const int ports[CN_SIDES] = {[CN_COMPARED] = 0, [CN_REFERENCE] = 1};

cn_surf_options cn_surf_options_of(const cn_step *step)
{
    return (cn_surf_options){(float)cn_step_value(step, "threshold")->number,
                             (int)cn_step_value(step, "max_points")->number,
                             (float)cn_step_value(step, "ratio_test")->number};
}

static bool is_ready(cn_image_format format)
{
    return format.dtype == CORNU_UINT8 && format.channels % 2 == 1;
}

/* A power of two, so that 12 bits in 16 and floats from 0 to 1 keep their upper 8 bits. */
static float white_for(float most, cornu_dtype dtype)
{
    const bool is_real = dtype == CORNU_FLOAT32 || dtype == CORNU_FLOAT64;
    int exponent = 0;
    const bool is_power = frexpf(fmaxf(most, 0x1p-100f), &exponent) == 0.5f;
    return ldexpf(1, is_real ? CN_MIN(exponent - is_power, 126) : CN_MAX(exponent, 8));
}

static cornu_status find_span(cn_step *step, cn_intake *intake, cn_side side,
                              cn_image_format format)
{
    struct cn_intake_side *own = &intake->sides[side];
    const cn_value *given = cn_step_value(step, "white");
    if (format.dtype == CORNU_UINT8 || given->known) {
        own->own = (cn_intake_range){0, format.dtype == CORNU_UINT8 ? 256 : (float)given->number};
        return CORNU_OK;
    }
    struct {
        float most;
        uint32_t has_negatives;
    } found;
    const int run = step->device->info.kind == CN_CPU ? format.width : 32;
    const cn_grid grid = {.x = CN_DIVIDE_UP(format.width, run), .y = format.height, .grain = 32};
    cn_arena_reserve(&step->arena, &intake->extremes, sizeof found);
    cn_buffer_fill(step->device, intake->extremes, 0, sizeof found);
    cn_launch_intake_extremes(step->device, grid, own->floats, format.width, format.channels, run,
                              intake->extremes);
    CN_TRY(cn_buffer_read(step->device, intake->extremes, 0, &found, sizeof found, step->error));
    const float white = white_for(found.most, format.dtype);
    own->own = (cn_intake_range){found.has_negatives ? -white : 0, white};
    return CORNU_OK;
}

static cornu_status take(cn_step *step, cn_intake *intake, cn_side side)
{
    const cn_image_format format = cn_step_format(step, ports[side]);
    const char *name = side == CN_REFERENCE ? "reference" : "image";
    CN_TRY(cn_check_compared_size(format.width, format.height, step->error));
    if (format.frames != 1)
        return cn_fail(step->error, CORNU_ERROR_DATA, "the %s has %d frames; give one", name,
                       format.frames);
    if (format.channels > 4)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "the %s has %d channels; it must be grey or RGB", name, format.channels);
    cn_byte_image *image = &intake->images[side];
    *image = (cn_byte_image){NULL, format.width, format.height, format.channels < 3 ? 1 : 3};
    CN_TRY(cn_step_input(step, ports[side], &image->samples));
    if (is_ready(format))
        return CORNU_OK;

    struct cn_intake_side *own = &intake->sides[side];
    const size_t samples = (size_t)format.width * (size_t)format.height * (size_t)format.channels;
    const cn_image_format flat = {format.dtype, format.channels, format.height, format.width, 1};
    cn_arena_reserve(&step->arena, &own->floats, samples * sizeof(float));
    cn_arena_reserve(&step->arena, &own->bytes, samples);
    CN_TRY(cn_convert_to_float(step->device, image->samples, flat, own->floats, step->error));
    image->samples = own->bytes;
    return find_span(step, intake, side, format);
}

static void make_bytes(cn_step *step, cn_intake *intake, cn_side side, cn_intake_range span)
{
    const cn_image_format format = cn_step_format(step, ports[side]);
    struct cn_intake_side *own = &intake->sides[side];
    const int colours = intake->images[side].channels, row = format.width * colours;
    const float gain = 256 / (span.white - span.black);
    own->used = span;
    if (colours == format.channels)
        cn_launch_intake_bytes(step->device, (cn_grid){.x = row, .y = format.height}, own->floats,
                               row, span.black, gain, own->bytes);
    else
        cn_launch_intake_bytes_without_alpha(
            step->device, (cn_grid){.x = format.width, .y = format.height}, own->floats,
            format.width, colours, span.black, gain, own->bytes);
}

/* Images of one type share a span, so that a change of brightness shows. It depends on the pair
 * alone, not on the images that came before. */
static cn_intake_range span_for(const cn_step *step, const cn_intake *intake, cn_side side)
{
    if (cn_step_format(step, 0).dtype != cn_step_format(step, 1).dtype)
        return intake->sides[side].own;
    if (cn_step_format(step, 0).dtype == CORNU_UINT8)
        return (cn_intake_range){0, 256};
    const cn_intake_range a = intake->sides[CN_REFERENCE].own, b = intake->sides[CN_COMPARED].own;
    const float white = fmaxf(a.white, b.white);
    return (cn_intake_range){a.black < 0 || b.black < 0 ? -white : 0, white};
}

cornu_status cn_take_images(cn_step *step, cn_intake *intake)
{
    if (!cn_step_has_input(step, ports[CN_REFERENCE]))
        return cn_fail(step->error, CORNU_ERROR_USAGE, "reference: give the image to compare with");
    intake->is_learnt &= !cn_step_input_is_new(step, ports[CN_REFERENCE]);
    if (!intake->is_learnt)
        CN_TRY(take(step, intake, CN_REFERENCE));
    CN_TRY(take(step, intake, CN_COMPARED));

    if (!is_ready(cn_step_format(step, ports[CN_COMPARED])))
        make_bytes(step, intake, CN_COMPARED, span_for(step, intake, CN_COMPARED));
    if (!is_ready(cn_step_format(step, ports[CN_REFERENCE]))) {
        const cn_intake_range span = span_for(step, intake, CN_REFERENCE);
        const cn_intake_range before = intake->sides[CN_REFERENCE].used;
        intake->is_learnt &= span.black == before.black && span.white == before.white;
        if (!intake->is_learnt)
            make_bytes(step, intake, CN_REFERENCE, span);
    }
    return cn_device_status(step->device, step->error);
}
