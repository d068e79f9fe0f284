#include "filter/sobel.h"

#include "core/arithmetic.h"
#include "filter/cpu_sobel.h"
#include "filter/frames.h"
#include "filter/sobel.cl.h"

/* The least work that is worth a task on the CPU. */
enum { BAND_BYTES = 1 << 16 };

typedef void wide_launch(cn_device *, cn_grid, const cn_buffer *, int, int, cn_buffer *);

static wide_launch *wide_kernel_for(cn_image_format format)
{
    if (format.channels != 1)
        return format.channels == 3 && format.dtype == CORNU_UINT8 ? cn_launch_sobel_wide_rgb
                                                                   : NULL;
    if (format.dtype == CORNU_FLOAT32)
        return cn_launch_sobel_wide_floats;
    return format.dtype == CORNU_UINT8 ? cn_launch_sobel_wide_8 : cn_launch_sobel_wide_16;
}

/* The two sides have launches of their own, which keeps the middle free of branches. */
static void run_narrow(cn_device *device, const cn_buffer *in, cn_image_format format,
                       cn_buffer *out)
{
    const int pixel = format.channels, row = format.width * pixel;
    const cn_sobel_columns parts[] = {{row, format.height, pixel, pixel, pixel},
                                      {row, format.height, 0, 0, pixel},
                                      {row, format.height, row - pixel, pixel, 0}};
    for (size_t i = 0; i < CN_COUNT(parts); i++) {
        const cn_grid grid = {.x = i ? pixel : row - 2 * pixel, .y = format.height};
        if (format.dtype == CORNU_UINT8)
            cn_launch_sobel_8(device, grid, in, parts[i], out);
        else if (format.dtype == CORNU_UINT16)
            cn_launch_sobel_16(device, grid, in, parts[i], out);
        else
            cn_launch_sobel_floats(device, grid, in, parts[i], out);
    }
}

static void run_on_cpu(cn_device *device, const cn_buffer *in, cn_image_format format,
                       size_t row_bytes, cn_buffer *out)
{
    const size_t height = (size_t)format.height, rows = CN_DIVIDE_UP(BAND_BYTES, row_bytes);
    cn_cpu_sobel_job job = {.in = in->memory,
                            .out = out->memory,
                            .format = format,
                            .band_rows = (int)CN_MAX(rows, CN_MIN(height / 64, 64)),
                            .streams = row_bytes * height >= CN_SOBEL_STREAMED_BYTES};
    cn_device_run(device, "sobel_bands", CN_DIVIDE_UP(height, (size_t)job.band_rows),
                  *CN_SIMD_CHOOSE(device->simd_level, cn_cpu_sobel_task), &job);
}

void cn_sobel(cn_device *device, const cn_buffer *in, cn_image_format format, cn_buffer *out)
{
    const int sample_bytes = (int)cn_dtype_size(format.dtype);
    const size_t row_bytes = (size_t)format.width * (size_t)format.channels * (size_t)sample_bytes;
    wide_launch *wide = wide_kernel_for(format);
    if (format.width == 1) { /* ImageJ leaves such an image alone */
        cn_buffer_copy(device, out, 0, in, 0, row_bytes * (size_t)format.height);
    } else if (device->info.kind == CN_CPU) {
        run_on_cpu(device, in, format, row_bytes, out);
    } else if (wide && row_bytes % CN_SOBEL_BYTES == 0) {
        const int across = (int)(row_bytes / CN_SOBEL_BYTES);
        const int groups =
            CN_DIVIDE_UP(across, CN_SOBEL_GROUP) * CN_DIVIDE_UP(format.height, CN_SOBEL_ROWS);
        wide(device, (cn_grid){.x = groups, .group_size = CN_SOBEL_GROUP}, in, across,
             format.height, out);
    } else {
        run_narrow(device, in, format, out);
    }
    if (cn_has_alpha(format))
        cn_launch_sobel_keep_alpha(device, (cn_grid){.x = format.width, .y = format.height}, in,
                                   format.width, format.channels * sample_bytes, sample_bytes, out);
}

static cornu_status process(cn_step *step, void *state)
{
    cn_image_format format = cn_step_format(step, 0);
    const cn_buffer *pixels = NULL;
    cornu_array *edges = NULL;
    if (cn_kept_dtype(format.dtype) == format.dtype)
        CN_TRY(cn_step_input(step, 0, &pixels));
    else
        CN_TRY(cn_float_input(step, 0, state, &pixels));
    format.dtype = cn_kept_dtype(format.dtype);
    CN_TRY(cn_step_output(step, 0, format, &edges));
    edges->metadata.bit_depth = cn_unknown_metadata().bit_depth;
    cn_sobel(step->device, pixels, format, edges->buffer);
    return CORNU_OK;
}

const cornu_descriptor cn_filter_sobel = {
    .name = "filter.sobel",
    .summary = "Find edges, exactly as ImageJ does",
    .help =
        "Gives the magnitude of the 3x3 Sobel gradient, with the border repeated. 8-bit, 16-bit "
        "and float images keep their type, and integers are truncated and saturate. Other types "
        "become float. Each colour is filtered by itself, and alpha is kept.",
    .example = "cornu filter sobel cells.tif -o edges.tif",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_FILTER_INPUT, {0}},
    .outputs =
        (const cornu_field[]){
            {.name = "image", .type = CN_IMAGE, .sized_as = "image", .help = "The edges"}, {0}},
    .state_size = sizeof(cn_buffer *),
    .process = process,
};
