/* PNG, through libpng. uint8 and uint16 are exact; other types become 16 bits over a range. */
#include "io/encoder.h"
#include "io/samples.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* Camera noise hardly compresses, so more effort would only cost time. */
enum { COMPRESSION_LEVEL = 2 };

static void on_error(png_structp png, const char *message)
{
    FILE *file = png_get_io_ptr(png);
    cn_error_set(png_get_error_ptr(png), "cannot write it: %s",
                 file && ferror(file) ? strerror(errno) : message);
    png_longjmp(png, 1);
}

static void write_image(png_structp png, png_infop info, const cn_encoding *encoding, int bits,
                        const uint8_t *pixels)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_init_io(png, encoding->file);
    png_set_user_limits(png, INT32_MAX, INT32_MAX);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_IHDR(png, info, (png_uint_32)encoding->width, (png_uint_32)encoding->height, bits,
                 colour_types[encoding->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (!CN_HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    for (size_t y = 0; y < encoding->height; y++)
        png_write_row(png, pixels + y * png_get_rowbytes(png, info));
    png_write_end(png, NULL);
}

static cornu_status try_write(png_structp png, png_infop info, const cn_encoding *encoding,
                              int bits, const void *pixels)
{
    if (setjmp(png_jmpbuf(png)))
        return CORNU_ERROR_FILE;
    write_image(png, info, encoding, bits, pixels);
    return CORNU_OK;
}

static cornu_status encode(const cn_encoding *encoding, int bits, const void *pixels,
                           cn_error *error)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    const cornu_status status =
        info ? try_write(png, info, encoding, bits, pixels) : cn_out_of_memory(error);
    png_destroy_write_struct(&png, &info);
    return status;
}

static cn_grey_range find_extremes(cornu_dtype dtype, const void *pixels, size_t count)
{
    cn_grey_range range = {.black = INFINITY, .white = -INFINITY};
    for (size_t i = 0; i < count; i++) {
        const double value = cn_sample_value(dtype, pixels, i);
        if (isfinite(value)) {
            range.black = fmin(range.black, value);
            range.white = fmax(range.white, value);
        }
    }
    return range;
}

static cornu_status encode_scaled(cn_encoding *encoding, const void *pixels, cn_error *error)
{
    const char *type = cornu_dtype_name(encoding->dtype);
    const size_t count = encoding->width * encoding->height * encoding->channels;
    cn_grey_range range = encoding->range;
    if (range.kind == CN_RANGE_REFUSED)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "PNG cannot hold %s; write .tif or .npy, or scale the values with --range "
                       "auto or --range LOW:HIGH",
                       type);
    if (range.kind == CN_RANGE_AUTO) {
        range = find_extremes(encoding->dtype, pixels, count);
        cn_error_set(&encoding->warning,
                     "PNG cannot hold %s, so each frame is scaled to its extremes (here %.6g is "
                     "black and %.6g white); .tif and .npy keep the values",
                     type, range.black, range.white);
    }
    uint16_t *levels = malloc(count * sizeof *levels);
    if (!levels)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const double value = cn_sample_value(encoding->dtype, pixels, i);
        const double share = (value - range.black) / (range.white - range.black);
        levels[i] = share > 0 ? (uint16_t)lrint(fmin(share, 1) * UINT16_MAX) : 0;
    }
    const cornu_status status = encode(encoding, 16, levels, error);
    free(levels);
    return status;
}

static cornu_status add_frame(cn_encoding *encoding, const void *pixels,
                              const cn_frame_metadata *metadata, cn_error *error)
{
    (void)metadata;
    if (encoding->dtype == CORNU_COMPLEX64 || encoding->channels > 4)
        return cn_fail(error, CORNU_ERROR_USAGE, "PNG cannot hold %s; write .tif or .npy",
                       encoding->channels > 4 ? "more than four channels" : "complex values");
    const bool is_exact = encoding->dtype == CORNU_UINT8 || encoding->dtype == CORNU_UINT16;
    if (!is_exact || encoding->range.kind == CN_RANGE_GIVEN)
        return encode_scaled(encoding, pixels, error);
    return encode(encoding, encoding->dtype == CORNU_UINT8 ? 8 : 16, pixels, error);
}

const cn_encoder cn_png_encoder = {.name = "PNG",
                                   .extensions = {"png"},
                                   .holds_one_frame = true,
                                   .is_for_viewing = true,
                                   .add_frame = add_frame};
