/* PNG, through libpng. Values are as stored: gamma and colour profiles are not applied. */
#include "io/decoder.h"
#include "io/palette.h"

#include <png.h>
#include <string.h>

enum { DEFLATE_BEST_RATIO = 1032 };

static bool recognises_png(const uint8_t *head)
{
    return png_sig_cmp(head, 0, 8) == 0;
}

static void on_error(png_structp png, const char *message)
{
    cn_error_set(png_get_error_ptr(png), "damaged PNG data: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static size_t take_palette(png_structp png, png_infop info, cn_palette *palette)
{
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int colour_count = 0, alpha_count = 0;
    png_get_PLTE(png, info, &colours, &colour_count);
    png_get_tRNS(png, info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < colour_count; i++) {
        const uint8_t colour[4] = {colours[i].red, colours[i].green, colours[i].blue,
                                   i < alpha_count ? alphas[i] : UINT8_MAX};
        memcpy(palette->colours[i], colour, sizeof colour);
    }
    return alpha_count > 0 ? 4 : cn_palette_channels(palette, png_get_bit_depth(png, info));
}

static void read_rows(png_structp png, png_infop info, uint8_t *pixels)
{
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE)
        png_set_packing(png);
    else if (png_get_bit_depth(png, info) < 8)
        png_set_expand_gray_1_2_4_to_8(png);
    if (!CN_HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < png_get_image_height(png, info); y++)
            png_read_row(png, pixels + y * png_get_rowbytes(png, info), NULL);
    png_read_end(png, NULL);
}

/* Without `pixels`, only finds the shape. */
static cornu_status decode(png_structp png, png_infop info, cn_recording *recording, void *pixels,
                           cn_error *error)
{
    png_init_io(png, recording->source.file);
    png_set_user_limits(png, INT32_MAX, INT32_MAX);
    /* Skips text and profiles, for which libpng would allocate whatever their header claims. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    cn_palette palette = {0};
    const bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    const size_t channels =
        has_palette ? take_palette(png, info, &palette) : png_get_channels(png, info);
    const size_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    const cornu_dtype dtype = png_get_bit_depth(png, info) == 16 ? CORNU_UINT16 : CORNU_UINT8;
    if (!pixels) {
        CN_TRY(cn_set_shape(recording, dtype, width, height, channels, error));
        return cn_require_plausible(recording, height * png_get_rowbytes(png, info),
                                    DEFLATE_BEST_RATIO, error);
    }
    CN_TRY(cn_require_same_shape(recording, dtype, width, height, channels, error));
    read_rows(png, info, pixels);
    if (has_palette)
        cn_palette_apply(&palette, channels, pixels, width * height);
    return CORNU_OK;
}

static cornu_status try_decode(png_structp png, png_infop info, cn_recording *recording,
                               void *pixels, cn_error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return feof(recording->source.file) ? cn_truncated(error) : CORNU_ERROR_DATA;
    return decode(png, info, recording, pixels, error);
}

static cornu_status read_png(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    (void)index;
    (void)metadata;
    CN_TRY(cn_source_seek(&recording->source, 0, error));
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    const cornu_status status =
        info ? try_decode(png, info, recording, pixels, error) : cn_out_of_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}

static cornu_status open_png(cn_recording *recording, cn_error *error)
{
    return read_png(recording, 0, NULL, NULL, error);
}

const cn_decoder cn_png_decoder = {
    .name = "png", .recognises = recognises_png, .open = open_png, .read = read_png};
