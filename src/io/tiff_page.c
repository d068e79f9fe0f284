#include "io/tiff.h"

#include "core/arithmetic.h"
#include "io/palette.h"

static bool choose_type(unsigned format, unsigned bits, cn_tiff_page *page)
{
    static const struct {
        unsigned format, bits;
        cornu_dtype dtype;
        cn_packing packing;
    } types[] = {
        {SAMPLEFORMAT_UINT, 8, CORNU_UINT8},
        {SAMPLEFORMAT_UINT, 16, CORNU_UINT16},
        {SAMPLEFORMAT_UINT, 32, CORNU_UINT32},
        {SAMPLEFORMAT_UINT, 64, CORNU_FLOAT64, CN_FROM_UINT64},
        {SAMPLEFORMAT_INT, 8, CORNU_INT8},
        {SAMPLEFORMAT_INT, 16, CORNU_INT16},
        {SAMPLEFORMAT_INT, 32, CORNU_INT32},
        {SAMPLEFORMAT_INT, 64, CORNU_FLOAT64, CN_FROM_INT64},
        {SAMPLEFORMAT_IEEEFP, 16, CORNU_FLOAT32, CN_FROM_FLOAT16},
        {SAMPLEFORMAT_IEEEFP, 32, CORNU_FLOAT32},
        {SAMPLEFORMAT_IEEEFP, 64, CORNU_FLOAT64},
        {SAMPLEFORMAT_COMPLEXIEEEFP, 64, CORNU_COMPLEX64},
    };
    format = format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : format;
    /* libtiff gives samples of whole bytes in the host's order. */
    for (size_t i = 0; i < CN_COUNT(types); i++)
        if (types[i].format == format && types[i].bits == bits) {
            page->dtype = types[i].dtype;
            page->coding = (cn_coding){types[i].packing, bits, CN_HOST_IS_BIG_ENDIAN};
            return true;
        }
    const bool low_first = bits == 24 && !CN_HOST_IS_BIG_ENDIAN;
    page->dtype = bits < 8 ? CORNU_UINT8 : bits < 16 ? CORNU_UINT16 : CORNU_UINT32;
    page->coding = (cn_coding){low_first ? CN_LOW_FIRST : CN_HIGH_FIRST, bits, true};
    return format == SAMPLEFORMAT_UINT && bits >= 1 && bits < 32;
}

/* False unless the page is indices of up to 8 bits into a map. */
static bool load_palette(TIFF *handle, const cn_tiff_page *page, cn_palette *palette)
{
    uint16_t *maps[3];
    if (page->photometric != PHOTOMETRIC_PALETTE || page->dtype != CORNU_UINT8 ||
        page->samples != 1 || !TIFFGetField(handle, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return false;
    const size_t count = (size_t)1 << page->coding.bits;
    /* Old programs stored 8-bit colours in the 16-bit map. */
    unsigned all_bits = 0;
    for (size_t i = 0; i < 3 * count; i++)
        all_bits |= maps[i % 3][i / 3];
    *palette = (cn_palette){0};
    for (size_t i = 0; i < 3 * count; i++)
        palette->colours[i / 3][i % 3] = (uint8_t)(maps[i % 3][i / 3] >> (all_bits > 255 ? 8 : 0));
    return true;
}

static void inspect_colours(TIFF *handle, cn_tiff_page *page)
{
    if (page->photometric == PHOTOMETRIC_YCBCR && page->compression == COMPRESSION_JPEG &&
        !page->is_planar && page->samples == 3) {
        TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        page->photometric = PHOTOMETRIC_RGB;
    }
    uint16_t extras = 0, *meanings = NULL;
    TIFFGetField(handle, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
    const bool has_alpha =
        page->samples == 2 && extras == 1 && meanings[0] != EXTRASAMPLE_UNSPECIFIED;
    page->has_separate_samples =
        page->photometric == PHOTOMETRIC_MINISBLACK && page->samples > 1 && !has_alpha;
    cn_palette palette;
    page->channels = load_palette(handle, page, &palette)
                         ? cn_palette_channels(&palette, page->coding.bits)
                         : page->samples;
    page->needs_rendering =
        page->photometric == PHOTOMETRIC_SEPARATED || page->photometric == PHOTOMETRIC_YCBCR ||
        page->photometric == PHOTOMETRIC_CIELAB || page->photometric == PHOTOMETRIC_LOGL ||
        page->photometric == PHOTOMETRIC_LOGLUV;
    if (page->needs_rendering) {
        page->dtype = CORNU_UINT8;
        page->channels = 3;
    }
}

/* The most that a codec shrinks a flat image. */
static uint64_t best_ratio(const cn_tiff_page *page)
{
    switch (page->compression) {
    case COMPRESSION_NONE:
        return page->photometric == PHOTOMETRIC_YCBCR ? 3 : 1;
    case COMPRESSION_PACKBITS:
        return 192;
    case COMPRESSION_LZW:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_JPEG:
    case COMPRESSION_OJPEG:
        return 4096;
    default:
        return 65536;
    }
}

static uint64_t block_row_size(const cn_tiff_page *page)
{
    return cn_stored_bytes(page->coding,
                           (uint64_t)page->block_width * (page->is_planar ? 1 : page->samples));
}

static cornu_status check_size(const cn_tiff *tiff, const cn_tiff_page *page, cn_error *error)
{
    const uint64_t row_size = cn_stored_bytes(page->coding, (uint64_t)page->width * page->samples);
    const uint64_t block_size = cn_times(block_row_size(page), page->block_height);
    const uint64_t size = CN_MAX(cn_times(row_size, page->height), block_size);
    if (block_size > 0 && block_size <= CN_MOST_FRAME_BYTES &&
        size <= cn_times(tiff->source->size, best_ratio(page)))
        return CORNU_OK;
    return cn_damaged(error, "the file is truncated or damaged: it is too short for %ux%u pixels",
                      page->width, page->height);
}

cornu_status cn_tiff_inspect(cn_tiff *tiff, cn_tiff_page *page, cn_error *error)
{
    TIFF *handle = tiff->handle;
    uint16_t bits = 0, format = 0, planes = 0;
    *page = (cn_tiff_page){.photometric = PHOTOMETRIC_MINISBLACK, .is_tiled = TIFFIsTiled(handle)};
    TIFFGetField(handle, TIFFTAG_IMAGEWIDTH, &page->width);
    TIFFGetField(handle, TIFFTAG_IMAGELENGTH, &page->height);
    TIFFGetField(handle, TIFFTAG_PHOTOMETRIC, &page->photometric);
    TIFFGetFieldDefaulted(handle, TIFFTAG_SAMPLESPERPIXEL, &page->samples);
    TIFFGetFieldDefaulted(handle, TIFFTAG_COMPRESSION, &page->compression);
    TIFFGetFieldDefaulted(handle, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetFieldDefaulted(handle, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetFieldDefaulted(handle, TIFFTAG_PLANARCONFIG, &planes);
    page->is_planar = planes == PLANARCONFIG_SEPARATE && page->samples > 1;
    if (page->is_tiled) {
        TIFFGetField(handle, TIFFTAG_TILEWIDTH, &page->block_width);
        TIFFGetField(handle, TIFFTAG_TILELENGTH, &page->block_height);
    } else {
        TIFFGetFieldDefaulted(handle, TIFFTAG_ROWSPERSTRIP, &page->block_height);
        page->block_height = CN_MIN(page->block_height, page->height);
        page->block_width = page->width;
    }
    if (!choose_type(format, bits, page))
        return cn_damaged(error, "cannot read TIFF samples of %u bits in format %u", bits, format);
    if (!TIFFIsCODECConfigured(page->compression))
        return cn_damaged(error, "libtiff cannot decode its compression, number %u",
                          page->compression);
    if (tiff->ignores_display &&
        (page->photometric == PHOTOMETRIC_PALETTE || page->photometric == PHOTOMETRIC_MINISWHITE))
        page->photometric = PHOTOMETRIC_MINISBLACK;
    inspect_colours(handle, page);
    return check_size(tiff, page, error);
}

bool cn_tiff_is_bare(const cn_tiff *tiff, const cn_tiff_page *page, uint64_t *offset)
{
    uint16_t fill_order = 0;
    TIFFGetFieldDefaulted(tiff->handle, TIFFTAG_FILLORDER, &fill_order);
    if (page->compression != COMPRESSION_NONE || page->is_tiled || page->is_planar ||
        page->needs_rendering || page->coding.packing != CN_AS_DTYPE ||
        fill_order != FILLORDER_MSB2LSB)
        return false;
    *offset = TIFFGetStrileOffset(tiff->handle, 0);
    const uint64_t strip_size = block_row_size(page) * page->block_height;
    const uint32_t strips = TIFFNumberOfStrips(tiff->handle);
    for (uint32_t strip = 1; strip < strips; strip++)
        if (TIFFGetStrileOffset(tiff->handle, strip) != *offset + strip * strip_size)
            return false;
    return *offset > 0;
}

typedef struct block {
    uint32_t x, y;
    uint16_t plane;
} block;

/* `scratch` has room for a decoded row of the block, and after it for the stored block. */
static cornu_status decode_block(cn_tiff *tiff, const cn_tiff_page *page, block at,
                                 uint8_t *scratch, uint8_t *pixels, cn_error *error)
{
    TIFF *handle = tiff->handle;
    const size_t size = cn_dtype_size(page->dtype), row_size = block_row_size(page);
    const size_t rows = CN_MIN(page->block_height, page->height - at.y);
    const size_t count = (size_t)CN_MIN(page->block_width, page->width - at.x) *
                         (page->is_planar ? 1 : page->samples);
    const size_t pixel_size = page->samples * size;
    uint8_t *corner = pixels + ((size_t)at.y * page->width + at.x) * pixel_size + at.plane * size;
    const bool is_direct =
        !page->is_tiled && !page->is_planar && page->coding.packing == CN_AS_DTYPE;
    uint8_t *stored = is_direct ? corner : scratch + page->width * pixel_size;
    const tmsize_t wanted = (tmsize_t)(row_size * (page->is_tiled ? page->block_height : rows));
    const uint32_t index = page->is_tiled ? TIFFComputeTile(handle, at.x, at.y, 0, at.plane)
                                          : TIFFComputeStrip(handle, at.y, at.plane);
    if (TIFFGetStrileOffset(handle, index) >= tiff->source->size ||
        TIFFGetStrileByteCount(handle, index) > tiff->source->size)
        return cn_truncated(error);
    const tmsize_t got = page->is_tiled ? TIFFReadEncodedTile(handle, index, stored, wanted)
                                        : TIFFReadEncodedStrip(handle, index, stored, wanted);
    if (got != wanted || tiff->complaint.message[0])
        return cn_tiff_failure(tiff, error);
    for (size_t row = 0; row < rows && !is_direct; row++) {
        cn_decode_samples(page->coding, page->dtype, stored + row * row_size, count, scratch);
        cn_copy_spaced(corner + row * page->width * pixel_size, page->is_planar ? page->samples : 1,
                       scratch, 1, count, size);
    }
    return CORNU_OK;
}

static cornu_status render(cn_tiff *tiff, const cn_tiff_page *page, cn_scratch *scratch,
                           uint8_t *pixels, cn_error *error)
{
    const size_t count = (size_t)page->width * page->height;
    CN_TRY(cn_scratch_reserve(scratch, count * sizeof(uint32_t), error));
    uint32_t *colours = (uint32_t *)scratch->bytes;
    uint16_t as_stored = 0;
    TIFFGetFieldDefaulted(tiff->handle, TIFFTAG_ORIENTATION, &as_stored);
    if (!TIFFReadRGBAImageOriented(tiff->handle, page->width, page->height, colours, as_stored, 1))
        return cn_tiff_failure(tiff, error);
    for (size_t i = 0; i < 3 * count; i++)
        pixels[i] = (uint8_t)(colours[i / 3] >> 8 * (i % 3));
    return CORNU_OK;
}

cornu_status cn_tiff_decode(cn_tiff *tiff, const cn_tiff_page *page, cn_scratch *scratch,
                            void *pixels, cn_error *error)
{
    if (page->needs_rendering)
        return render(tiff, page, scratch, pixels, error);
    const size_t row_size = (size_t)page->width * page->samples * cn_dtype_size(page->dtype);
    CN_TRY(
        cn_scratch_reserve(scratch, row_size + block_row_size(page) * page->block_height, error));
    for (unsigned plane = 0; plane < (page->is_planar ? page->samples : 1); plane++)
        for (uint64_t y = 0; y < page->height; y += page->block_height)
            for (uint64_t x = 0; x < page->width; x += page->block_width)
                CN_TRY(decode_block(tiff, page, (block){(uint32_t)x, (uint32_t)y, (uint16_t)plane},
                                    scratch->bytes, pixels, error));
    return CORNU_OK;
}

/* Alpha stays. So do signed and real samples, which have no value for white. */
static void invert(const cn_tiff_page *page, void *pixels, size_t count)
{
    const uint32_t white = (uint32_t)((UINT64_C(1) << CN_MIN(page->coding.bits, 32)) - 1);
    const size_t step = page->samples;
    for (size_t i = 0; page->dtype == CORNU_UINT8 && i < count; i++)
        ((uint8_t *)pixels)[i * step] ^= (uint8_t)white;
    for (size_t i = 0; page->dtype == CORNU_UINT16 && i < count; i++)
        ((uint16_t *)pixels)[i * step] ^= (uint16_t)white;
    for (size_t i = 0; page->dtype == CORNU_UINT32 && i < count; i++)
        ((uint32_t *)pixels)[i * step] ^= white;
}

void cn_tiff_develop(const cn_tiff *tiff, const cn_tiff_page *page, void *pixels)
{
    const size_t count = (size_t)page->width * page->height;
    cn_palette palette = {0};
    if (page->needs_rendering)
        return;
    if (load_palette(tiff->handle, page, &palette)) {
        cn_palette_apply(&palette, page->channels, pixels, count);
        return;
    }
    if (page->photometric == PHOTOMETRIC_MINISWHITE)
        invert(page, pixels, count);
    if (page->coding.bits < 8) {
        /* As in PNG, the few levels span 0..255. */
        const unsigned white = (1U << page->coding.bits) - 1;
        for (unsigned level = 1; level <= white; level++)
            palette.colours[level][0] = (uint8_t)((level * UINT8_MAX + white / 2) / white);
        cn_palette_apply(&palette, 1, pixels, count * page->samples);
    }
}
