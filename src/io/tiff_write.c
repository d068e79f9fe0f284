/* TIFF as ImageJ writes it: one directory, all pixels in a row, our times, then the other
 * directories if the file stays under 4 GB. libtiff cannot lay a file out so, and ImageJ relies on
 * it. */
#include "core/arithmetic.h"
#include "io/encoder.h"
#include "io/samples.h"
#include "io/tiff_clocks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

/* Places in the file. All directories share the values that do not fit in an entry. */
enum {
    FIRST_DIRECTORY = 8,
    DIRECTORY_SIZE = 256,
    RESOLUTION_AT = 272,
    BITS_AT = 280,
    DESCRIPTION_AT = 288,
    PIXELS_AT = 1024
};

typedef struct stack {
    cn_frame_metadata metadata; /* of the first frame */
    size_t slices;              /* planes before the depth starts again; 0 if it has not */
    cornu_dtype dtype;          /* of a page */
    size_t pages_a_frame, samples_a_pixel, page_size;
    void *page;
    cn_plane_clock *clocks; /* of each frame, from the first on */
} stack;

typedef struct directory {
    uint8_t bytes[DIRECTORY_SIZE];
    uint16_t entries;
} directory;

/* ImageJ opens interleaved samples only as colour, so other channels get a page each. */
static cornu_status plan_pages(const cn_encoding *encoding, stack *self, cn_error *error)
{
    const bool is_complex = encoding->dtype == CORNU_COMPLEX64;
    const bool fits_colour =
        (encoding->dtype == CORNU_UINT8 && (encoding->channels == 3 || encoding->channels == 4)) ||
        (encoding->dtype == CORNU_UINT16 && encoding->channels == 3);
    const bool is_colour = fits_colour && !(self->metadata.has_separate_channels > 0);
    self->dtype = is_complex ? CORNU_FLOAT32 : encoding->dtype;
    self->samples_a_pixel = is_colour ? encoding->channels : 1;
    self->pages_a_frame = is_colour ? 1 : encoding->channels * (is_complex ? 2 : 1);
    self->page_size = cn_encoding_frame_bytes(encoding) / self->pages_a_frame;
    if (self->page_size > UINT32_MAX - PIXELS_AT)
        return cn_fail(error, CORNU_ERROR_USAGE, "a TIFF page holds under 4 GB; write .npy");
    if (self->pages_a_frame > 1 && !(self->page = malloc(self->page_size)))
        return cn_out_of_memory(error);
    return CORNU_OK;
}

static cornu_status keep_clock(stack *self, size_t index, const cn_frame_metadata *metadata,
                               cn_error *error)
{
    /* The list doubles at each power of two. */
    if ((index & (index - 1)) == 0) {
        cn_plane_clock *grown = realloc(self->clocks, (2 * index + 1) * sizeof *grown);
        if (!grown)
            return cn_out_of_memory(error);
        self->clocks = grown;
    }
    self->clocks[index] =
        (cn_plane_clock){metadata->time_s - self->metadata.time_s, metadata->exposure_s};
    return CORNU_OK;
}

static cornu_status add_frame(cn_encoding *encoding, const void *pixels,
                              const cn_frame_metadata *metadata, cn_error *error)
{
    stack *self = encoding->state;
    if (encoding->count == 0) {
        self->metadata = *metadata;
        CN_TRY(plan_pages(encoding, self, error));
        CN_TRY(cn_encoding_seek(encoding, PIXELS_AT, error));
    } else if (self->slices == 0 && (metadata->z_um == self->metadata.z_um ||
                                     (metadata->slice == 0 && self->metadata.slice == 0))) {
        self->slices = encoding->count;
    }
    CN_TRY(keep_clock(self, encoding->count, metadata, error));
    const size_t size = cn_dtype_size(self->dtype);
    for (size_t page = 0; page < self->pages_a_frame; page++) {
        if (self->page)
            cn_copy_spaced(self->page, 1, (const char *)pixels + page * size, self->pages_a_frame,
                           self->page_size / size, size);
        fwrite(self->page ? self->page : pixels, 1, self->page_size, encoding->file);
    }
    return CORNU_OK;
}

static void add_key(char *description, const char *key, double value)
{
    const size_t length = strlen(description);
    if (isfinite(value))
        cn_format(description + length, PIXELS_AT - DESCRIPTION_AT - length, "%s=%.12g\n", key,
                  value);
}

static double above_one(size_t count)
{
    return count > 1 ? (double)count : NAN;
}

static size_t count_slices(const cn_encoding *encoding)
{
    const stack *self = encoding->state;
    const bool has_depth = isnormal(self->metadata.z_step_um);
    const bool is_stacked = has_depth || (self->slices > 0 && self->metadata.slice == 0);
    const size_t run = self->slices ? self->slices : encoding->count;
    return is_stacked && encoding->count % run == 0 ? run : 1;
}

/* How many frames share a time in ImageJ's model, where a plain stack may be a film. */
static size_t frames_a_time(const cn_encoding *encoding)
{
    return count_slices(encoding) < encoding->count ? count_slices(encoding) : 1;
}

static double find_interval(const cn_encoding *encoding)
{
    const stack *self = encoding->state;
    const size_t step = frames_a_time(encoding), last = encoding->count / step - 1;
    const double mean_s = self->clocks[last * step].time_s / (double)last;
    return isnan(self->metadata.interval_s) && mean_s > 0 ? mean_s : self->metadata.interval_s;
}

/* Whether one interval and one exposure would not give every frame's back. */
static bool needs_clock_table(const cn_encoding *encoding)
{
    const stack *self = encoding->state;
    const size_t step = frames_a_time(encoding);
    const double interval_s = find_interval(encoding);
    for (size_t i = 1; i < encoding->count; i++) {
        const cn_plane_clock clock = self->clocks[i];
        const size_t moment = i / step;
        const double even_s = moment > 0 ? (double)moment * interval_s : 0;
        if (fabs(clock.time_s - even_s) > 1e-9 * fabs(clock.time_s) ||
            fabs(clock.exposure_s - self->metadata.exposure_s) > 0)
            return true;
    }
    return false;
}

static void describe(const cn_encoding *encoding, char *description)
{
    const stack *self = encoding->state;
    const cn_frame_metadata *metadata = &self->metadata;
    const bool has_depth = isnormal(metadata->z_step_um);
    const size_t slices = count_slices(encoding);
    const bool is_hyperstack = self->pages_a_frame > 1 || (slices > 1 && slices < encoding->count);
    cn_format(description, PIXELS_AT - DESCRIPTION_AT, "ImageJ=1.11a\n%s%s",
              is_hyperstack ? "hyperstack=true\nmode=grayscale\n" : "",
              metadata->pixel_um > 0 ? "unit=micron\n" : "");
    add_key(description, "images", (double)(encoding->count * self->pages_a_frame));
    add_key(description, "channels", above_one(self->pages_a_frame));
    add_key(description, "slices", above_one(slices));
    add_key(description, "frames", above_one(encoding->count / slices));
    add_key(description, "finterval", find_interval(encoding));
    if (has_depth) {
        add_key(description, "spacing", metadata->z_step_um);
        add_key(description, "zorigin", (0 - metadata->z_um) / metadata->z_step_um);
    }
    /* ImageJ ignores these; tiff_describe.c reads them. */
    add_key(description, "cornu_format", 1);
    add_key(description, "cornu_complex", encoding->dtype == CORNU_COMPLEX64 ? 1 : NAN);
    add_key(description, "cornu_z_um", metadata->z_um);
    add_key(description, "cornu_exposure_s", metadata->exposure_s);
    add_key(description, "cornu_bit_depth", metadata->bit_depth);
    add_key(description, "cornu_mosaic", metadata->mosaic);
    add_key(description, "cornu_lossy", metadata->is_lossy);
    add_key(description, "cornu_separate_channels", metadata->has_separate_channels);
    add_key(description, "cornu_clocks", needs_clock_table(encoding) ? 1 : NAN);
    /* A file for each frame keeps the times of the series. */
    add_key(description, "cornu_time_s", encoding->count == 1 ? metadata->time_s : NAN);
}

static void add_entry(directory *self, uint16_t tag, uint16_t type, size_t count, uint64_t value)
{
    uint8_t *entry = self->bytes + 2 + (size_t)12 * self->entries++;
    const uint16_t names[2] = {tag, type}, short_value = (uint16_t)value;
    const uint32_t numbers[2] = {(uint32_t)count, (uint32_t)value};
    memcpy(entry, names, sizeof names);
    memcpy(entry + 4, numbers, sizeof numbers);
    if (type == TIFF_SHORT && count == 1) {
        memset(entry + 8, 0, 4);
        memcpy(entry + 8, &short_value, sizeof short_value);
    }
}

static unsigned sample_format(cornu_dtype dtype)
{
    if (dtype == CORNU_FLOAT32 || dtype == CORNU_FLOAT64)
        return SAMPLEFORMAT_IEEEFP;
    const bool is_signed = dtype == CORNU_INT8 || dtype == CORNU_INT16 || dtype == CORNU_INT32;
    return is_signed ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

static directory make_directory(const cn_encoding *encoding, size_t page, size_t description_size,
                                uint32_t next)
{
    const stack *self = encoding->state;
    const size_t samples = self->samples_a_pixel;
    directory made = {0};
    add_entry(&made, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, encoding->width);
    add_entry(&made, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, encoding->height);
    add_entry(&made, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, samples,
              samples > 1 ? BITS_AT : 8 * cn_dtype_size(self->dtype));
    add_entry(&made, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
    add_entry(&made, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1,
              samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (description_size > 0)
        add_entry(&made, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description_size, DESCRIPTION_AT);
    add_entry(&made, TIFFTAG_STRIPOFFSETS, TIFF_LONG, 1, PIXELS_AT + page * self->page_size);
    add_entry(&made, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, samples);
    add_entry(&made, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, encoding->height);
    add_entry(&made, TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, 1, self->page_size);
    add_entry(&made, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_AT);
    add_entry(&made, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_AT);
    add_entry(&made, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE);
    if (samples == 4)
        add_entry(&made, TIFFTAG_EXTRASAMPLES, TIFF_SHORT, 1, EXTRASAMPLE_UNASSALPHA);
    if (samples == 1)
        add_entry(&made, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1, sample_format(self->dtype));
    memcpy(made.bytes, &made.entries, sizeof made.entries);
    memcpy(made.bytes + 2 + (size_t)12 * made.entries, &next, sizeof next);
    return made;
}

/* Pixels per micrometre, as a fraction that keeps a decimal pixel size exact. */
static void put_resolution(double pixel_um, uint8_t *place)
{
    uint32_t fraction[2] = {1, 1};
    if (pixel_um > 0) {
        fraction[0] = 1000000000;
        while (fraction[0] > 1 && pixel_um * fraction[0] > INT32_MAX)
            fraction[0] /= 10;
        fraction[1] = (uint32_t)CN_CLAMP(round(pixel_um * fraction[0]), 1, INT32_MAX);
    }
    memcpy(place, fraction, sizeof fraction);
}

static cornu_status write_header(cn_encoding *encoding, uint32_t second_directory, cn_error *error)
{
    const stack *self = encoding->state;
    const uint16_t signature[2] = {CN_HOST_IS_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN,
                                   TIFF_VERSION_CLASSIC};
    const uint32_t first_directory = FIRST_DIRECTORY;
    const uint16_t bits = (uint16_t)(8 * cn_dtype_size(self->dtype));
    const uint16_t all_bits[4] = {bits, bits, bits, bits};
    uint8_t header[PIXELS_AT] = {0};
    char *description = (char *)header + DESCRIPTION_AT;
    describe(encoding, description);
    const directory first = make_directory(encoding, 0, strlen(description) + 1, second_directory);
    memcpy(header, signature, sizeof signature);
    memcpy(header + 4, &first_directory, sizeof first_directory);
    memcpy(header + FIRST_DIRECTORY, first.bytes, sizeof first.bytes);
    memcpy(header + BITS_AT, all_bits, sizeof all_bits);
    put_resolution(self->metadata.pixel_um, header + RESOLUTION_AT);
    CN_TRY(cn_encoding_seek(encoding, 0, error));
    fwrite(header, 1, sizeof header, encoding->file);
    return CORNU_OK;
}

static cornu_status finish(cn_encoding *encoding, cn_error *error)
{
    const stack *self = encoding->state;
    const size_t pages = encoding->count * self->pages_a_frame;
    uint64_t end = PIXELS_AT + (uint64_t)pages * self->page_size;
    if (needs_clock_table(encoding)) {
        end += fwrite(CN_CLOCK_MARK, 1, sizeof CN_CLOCK_MARK, encoding->file);
        end += fwrite(self->clocks, 1, encoding->count * sizeof *self->clocks, encoding->file);
    }
    const uint64_t second = CN_ROUND_UP(end, 2);
    if (pages == 1 || second + (pages - 1) * DIRECTORY_SIZE > UINT32_MAX)
        return write_header(encoding, 0, error);
    CN_TRY(cn_encoding_seek(encoding, second, error));
    for (size_t page = 1; page < pages; page++) {
        const uint64_t next = page + 1 < pages ? second + page * DIRECTORY_SIZE : 0;
        const directory made = make_directory(encoding, page, 0, (uint32_t)next);
        fwrite(made.bytes, 1, sizeof made.bytes, encoding->file);
    }
    return write_header(encoding, (uint32_t)second, error);
}

static void close_stack(cn_encoding *encoding)
{
    stack *self = encoding->state;
    free(self->page);
    free(self->clocks);
}

const cn_encoder cn_tiff_encoder = {.name = "TIFF",
                                    .extensions = {"tif", "tiff"},
                                    .state_size = sizeof(stack),
                                    .seeks = true,
                                    .add_frame = add_frame,
                                    .finish = finish,
                                    .close = close_stack};
