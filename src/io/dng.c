/* DNG: the sensor's own values, which lie behind a preview. */
#include "io/lossless_jpeg.h"
#include "io/tiff.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PHOTOMETRIC_LINEAR_RAW = 34892, MOST_SUBDIRECTORIES = 64, MOST_BLACK_SIDE = 8 };
enum { TOP, LEFT, BOTTOM, RIGHT, EDGES };

typedef struct negative {
    cn_tiff tiff;
    uint64_t directory;
    cn_tiff_page page;
    cn_recording whole; /* with the masked pixels at its edges */
    size_t area[EDGES]; /* of the pixels that see light */
    uint16_t *curve;    /* from a stored value to a linear one; NULL if they are the same */
    /* A pattern that repeats from the area's corner, for each sample of a pixel. */
    size_t black_rows, black_columns;
    double black[MOST_BLACK_SIDE * MOST_BLACK_SIDE * 4];
    cn_scratch stored, block;
} negative;

static double number_in(cn_source *source, uint64_t directory, unsigned code, uint64_t index)
{
    return cn_tiff_tag_number(cn_tiff_find_tag(source, directory, code), index);
}

/* 0 for what is absent or absurd. */
static uint64_t as_count(double number)
{
    return number >= 0 && number <= 0x1p53 ? (uint64_t)number : 0;
}

static bool is_raw_image(cn_source *source, uint64_t directory)
{
    const double kind = number_in(source, directory, TIFFTAG_PHOTOMETRIC, 0);
    return (kind == PHOTOMETRIC_CFA || kind == PHOTOMETRIC_LINEAR_RAW) &&
           !(number_in(source, directory, TIFFTAG_SUBFILETYPE, 0) > 0);
}

/* 0 if there is none. */
static uint64_t find_raw_subdirectory(cn_source *source)
{
    const cn_tiff_tag list = cn_tiff_find_tag(source, 0, TIFFTAG_SUBIFD);
    for (uint64_t i = 0; i < CN_MIN(list.count, MOST_SUBDIRECTORIES); i++) {
        const uint64_t directory = as_count(cn_tiff_tag_number(list, i));
        if (directory > 0 && is_raw_image(source, directory))
            return directory;
    }
    return 0;
}

/* Makers' own raw formats are laid out alike, and their preview must not pass for the picture. */
static bool is_negative(cn_recording *recording, const uint8_t *head)
{
    return cn_tiff_has_signature(head) &&
           (cn_tiff_find_tag(&recording->source, 0, TIFFTAG_DNGVERSION).count > 0 ||
            find_raw_subdirectory(&recording->source) > 0);
}

static cornu_status find_area(cn_recording *recording, negative *self, cn_error *error)
{
    const cn_tiff_page *page = &self->page;
    const cn_tiff_tag tag =
        cn_tiff_find_tag(&recording->source, self->directory, TIFFTAG_ACTIVEAREA);
    size_t *area = self->area;
    area[BOTTOM] = page->height;
    area[RIGHT] = page->width;
    for (size_t i = 0; tag.count == EDGES && !recording->options.stored && i < EDGES; i++)
        area[i] = as_count(cn_tiff_tag_number(tag, i));
    if (area[TOP] >= area[BOTTOM] || area[BOTTOM] > page->height || area[LEFT] >= area[RIGHT] ||
        area[RIGHT] > page->width)
        return cn_damaged(error, "its active area lies outside its pixels");
    CN_TRY(
        cn_set_shape(&self->whole, page->dtype, page->width, page->height, page->samples, error));
    return cn_set_shape(recording, page->dtype, area[RIGHT] - area[LEFT], area[BOTTOM] - area[TOP],
                        page->samples, error);
}

static cornu_status read_curve(cn_recording *recording, negative *self, cn_error *error)
{
    const cn_tiff_tag tag =
        cn_tiff_find_tag(&recording->source, self->directory, TIFFTAG_LINEARIZATIONTABLE);
    if (tag.count == 0 || recording->options.stored)
        return CORNU_OK;
    if (tag.type != TIFF_SHORT || cn_dtype_size(recording->dtype) > 2)
        return cn_damaged(error, "its linearisation table is damaged");
    const size_t count = CN_MIN(tag.count, UINT16_MAX + 1);
    self->curve = malloc((UINT16_MAX + 1) * sizeof *self->curve);
    if (!self->curve)
        return cn_out_of_memory(error);
    CN_TRY(cn_source_read(&recording->source, tag.at, self->curve, 2 * count, error));
    cn_decode_samples(cn_plain_coding(CORNU_UINT16, tag.big_endian), CORNU_UINT16, self->curve,
                      count, self->curve);
    for (size_t i = count; i <= UINT16_MAX; i++)
        self->curve[i] = self->curve[count - 1];
    return cn_set_shape(recording, CORNU_UINT16, recording->width, recording->height,
                        recording->channels, error);
}

static cornu_status read_black(cn_recording *recording, negative *self, cn_error *error)
{
    cn_source *source = &recording->source;
    const cn_tiff_tag sides =
        cn_tiff_find_tag(source, self->directory, TIFFTAG_BLACKLEVELREPEATDIM);
    const cn_tiff_tag levels = cn_tiff_find_tag(source, self->directory, TIFFTAG_BLACKLEVEL);
    self->black_rows = CN_MAX(as_count(cn_tiff_tag_number(sides, 0)), 1);
    self->black_columns = CN_MAX(as_count(cn_tiff_tag_number(sides, 1)), 1);
    if (self->black_rows > MOST_BLACK_SIDE || self->black_columns > MOST_BLACK_SIDE)
        return cn_damaged(error,
                          "its pattern of black levels is over the limit of %d pixels a side",
                          MOST_BLACK_SIDE);
    const size_t count = self->black_rows * self->black_columns * recording->channels;
    for (size_t i = 0; levels.count > 0 && !recording->options.stored && i < count; i++) {
        const double level = cn_tiff_tag_number(levels, i % levels.count);
        self->black[i] = isfinite(level) ? fmax(level, 0) : 0;
    }
    return CORNU_OK;
}

/* The pattern names colours as 0 red, 1 green and 2 blue. */
static cn_mosaic find_mosaic(cn_source *source, uint64_t directory)
{
    static const char *const orders[] = {
        [CN_RGGB] = "0112", [CN_GRBG] = "1021", [CN_GBRG] = "1201", [CN_BGGR] = "2110"};
    const cn_tiff_tag pattern = cn_tiff_find_tag(source, directory, TIFFTAG_CFAPATTERN);
    char order[5] = "";
    for (size_t i = 0; pattern.count == 4 && i < 4; i++)
        order[i] = (char)('0' + CN_MIN(as_count(cn_tiff_tag_number(pattern, i)), 9));
    for (int mosaic = CN_RGGB; mosaic <= CN_BGGR; mosaic++)
        if (strcmp(order, orders[mosaic]) == 0)
            return (cn_mosaic)mosaic;
    return CN_SOME_MOSAIC;
}

static cornu_status read_metadata(cn_recording *recording, const negative *self, cn_error *error)
{
    cn_source *source = &recording->source;
    cn_frame_metadata *metadata = &recording->metadata;
    const double white = number_in(source, self->directory, TIFFTAG_WHITELEVEL, 0);
    if (cn_dtype_size(recording->dtype) <= 2)
        metadata->bit_depth = white >= 1 && white <= UINT16_MAX ? ceil(log2(white + 1))
                              : self->curve                     ? 16
                                                                : self->page.coding.bits;
    const uint64_t exif = as_count(number_in(source, 0, TIFFTAG_EXIFIFD, 0));
    metadata->exposure_s =
        cn_positive_or_unknown(fmax(number_in(source, 0, EXIFTAG_EXPOSURETIME, 0),
                                    number_in(source, exif, EXIFTAG_EXPOSURETIME, 0)));
    if (self->page.photometric != PHOTOMETRIC_CFA)
        return CORNU_OK;
    metadata->mosaic = find_mosaic(source, self->directory);
    if (cn_tiff_find_tag(source, self->directory, TIFFTAG_CFAPATTERN).count > 4 &&
        recording->options.purpose >= CN_READ_TO_MEASURE)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "its colour filter does not repeat every 2x2 pixels, so it can be converted "
                       "but not measured");
    return CORNU_OK;
}

static cornu_status open_dng(cn_recording *recording, cn_error *error)
{
    negative *self = recording->state;
    cn_source *source = &recording->source;
    const cn_tiff_page *page = &self->page;
    if (is_raw_image(source, 0))
        self->directory = cn_tiff_first_directory(source);
    else if (!(self->directory = find_raw_subdirectory(source)))
        return cn_damaged(error, "it has a preview, but its raw image is missing or truncated");
    CN_TRY(cn_tiff_open(&self->tiff, source, error));
    CN_TRY(cn_tiff_go_to(&self->tiff, self->directory, error));
    CN_TRY(cn_tiff_inspect(&self->tiff, &self->page, error));
    const bool is_count = page->dtype == CORNU_UINT8 || page->dtype == CORNU_UINT16;
    const bool is_jpeg = page->compression == COMPRESSION_JPEG;
    if (page->samples > 4 || page->needs_rendering || !(is_count || page->dtype == CORNU_FLOAT32) ||
        (is_jpeg && (!is_count || page->is_planar)))
        return cn_damaged(error, "cannot read this kind of raw image; save it as a plain DNG");
    if (is_jpeg)
        self->page.dtype = CORNU_UINT16;
    CN_TRY(find_area(recording, self, error));
    CN_TRY(read_curve(recording, self, error));
    CN_TRY(read_black(recording, self, error));
    return read_metadata(recording, self, error);
}

static cornu_status decode_jpeg_block(cn_source *source, negative *self, uint32_t x, uint32_t y,
                                      uint16_t *pixels, cn_error *error)
{
    const cn_tiff_page *page = &self->page;
    TIFF *handle = self->tiff.handle;
    const uint32_t index =
        page->is_tiled ? TIFFComputeTile(handle, x, y, 0, 0) : TIFFComputeStrip(handle, y, 0);
    const uint64_t at = TIFFGetStrileOffset(handle, index);
    const uint64_t size = TIFFGetStrileByteCount(handle, index);
    const size_t rows = CN_MIN(page->block_height, page->height - y);
    const size_t row_size = (size_t)page->block_width * page->samples;
    const size_t kept = (size_t)CN_MIN(page->block_width, page->width - x) * page->samples;
    CN_TRY(cn_source_require(source, at, size, error));
    CN_TRY(cn_scratch_reserve(&self->stored, size, error));
    CN_TRY(cn_scratch_reserve(&self->block, rows * row_size * sizeof *pixels, error));
    CN_TRY(cn_source_read(source, at, self->stored.bytes, size, error));
    uint16_t *block = (uint16_t *)self->block.bytes;
    CN_TRY(cn_lossless_jpeg_decode(self->stored.bytes, size, block, rows * row_size, error));
    for (size_t row = 0; row < rows; row++)
        memcpy(pixels + ((y + row) * page->width + x) * page->samples, block + row * row_size,
               kept * sizeof *pixels);
    return CORNU_OK;
}

static cornu_status decode_whole(cn_source *source, negative *self, void *pixels, cn_error *error)
{
    const cn_tiff_page *page = &self->page;
    if (page->compression != COMPRESSION_JPEG)
        return cn_tiff_decode(&self->tiff, page, &self->block, pixels, error);
    for (uint64_t y = 0; y < page->height; y += page->block_height)
        for (uint64_t x = 0; x < page->width; x += page->block_width)
            CN_TRY(decode_jpeg_block(source, self, (uint32_t)x, (uint32_t)y, pixels, error));
    return CORNU_OK;
}

static cornu_status read_dng(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    (void)index;
    (void)metadata;
    negative *self = recording->state;
    const cn_recording *whole = &self->whole;
    const size_t samples = recording->channels, row_size = recording->width * samples;
    const size_t period = self->black_columns * samples;
    CN_TRY(cn_scratch_reserve(&recording->scratch, cn_frame_bytes(whole), error));
    CN_TRY(decode_whole(&recording->source, self, recording->scratch.bytes, error));
    for (size_t y = 0; y < recording->height; y++) {
        const size_t first = ((self->area[TOP] + y) * whole->width + self->area[LEFT]) * samples;
        const double *black = self->black + y % self->black_rows * period;
        for (size_t i = 0; i < row_size; i++) {
            const double stored =
                cn_sample_value(whole->dtype, recording->scratch.bytes, first + i);
            const double linear = self->curve ? self->curve[(size_t)stored] : stored;
            cn_set_sample(recording->dtype, pixels, y * row_size + i,
                          fmax(linear - black[i % period], 0));
        }
    }
    return CORNU_OK;
}

static void close_dng(cn_recording *recording)
{
    negative *self = recording->state;
    cn_tiff_close(&self->tiff);
    free(self->curve);
    free(self->stored.bytes);
    free(self->block.bytes);
}

const cn_decoder cn_dng_decoder = {.name = "dng",
                                   .state_size = sizeof(negative),
                                   .claims = is_negative,
                                   .open = open_dng,
                                   .read = read_dng,
                                   .close = close_dng};
