/* Bare frames from a file or a pipe, in the pixel formats of GenICam. */
#include "io/decoder.h"
#include "io/metadata.h"

#include "core/arithmetic.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A format's name is one of each. */
static const struct {
    const char *name;
    cn_mosaic mosaic;
} filters[] = {{"Mono"},
               {"BayerRG", CN_RGGB},
               {"BayerGR", CN_GRBG},
               {"BayerGB", CN_GBRG},
               {"BayerBG", CN_BGGR}};

static const struct {
    const char *name;
    cornu_dtype dtype;
    unsigned bit_depth;
    cn_coding coding;
} depths[] = {
    {"1p", CORNU_UINT8, 1, {CN_LOW_FIRST, 1}},
    {"2p", CORNU_UINT8, 2, {CN_LOW_FIRST, 2}},
    {"4p", CORNU_UINT8, 4, {CN_LOW_FIRST, 4}},
    {"8", CORNU_UINT8, 8, {CN_AS_DTYPE, 8}},
    {"8s", CORNU_INT8, 8, {CN_AS_DTYPE, 8}},
    {"10", CORNU_UINT16, 10, {CN_AS_DTYPE, 16}},
    {"10p", CORNU_UINT16, 10, {CN_LOW_FIRST, 10}},
    {"10Packed", CORNU_UINT16, 10, {CN_SHARED_BYTE_10, 12}},
    {"12", CORNU_UINT16, 12, {CN_AS_DTYPE, 16}},
    {"12p", CORNU_UINT16, 12, {CN_LOW_FIRST, 12}},
    {"12Packed", CORNU_UINT16, 12, {CN_SHARED_BYTE, 12}},
    {"14", CORNU_UINT16, 14, {CN_AS_DTYPE, 16}},
    {"14p", CORNU_UINT16, 14, {CN_LOW_FIRST, 14}},
    {"16", CORNU_UINT16, 16, {CN_AS_DTYPE, 16}},
    {"32", CORNU_UINT32, 32, {CN_AS_DTYPE, 32}},
    {"32f", CORNU_FLOAT32, 0, {CN_AS_DTYPE, 32}},
};

/* Steps over the separator and the digits after it, if both are there. */
static uint64_t take_number(const char **text, const char *separator)
{
    const size_t length = strlen(separator);
    const size_t digits =
        strncasecmp(*text, separator, length) == 0 ? strspn(*text + length, "0123456789") : 0;
    const uint64_t number = digits > 0 ? strtoull(*text + length, NULL, 10) : 0;
    *text += digits > 0 ? length + digits : 0;
    return number;
}

static bool take_format(cn_recording *recording, cn_text_span name)
{
    for (size_t i = 0; i < CN_COUNT(filters); i++)
        for (size_t j = 0; j < CN_COUNT(depths); j++) {
            char known[32];
            if (!cn_span_is(
                    name, cn_format(known, sizeof known, "%s%s", filters[i].name, depths[j].name)))
                continue;
            recording->dtype = depths[j].dtype;
            recording->layout.coding = depths[j].coding;
            recording->metadata.bit_depth = cn_positive_or_unknown(depths[j].bit_depth);
            recording->metadata.mosaic = cn_positive_or_unknown(filters[i].mosaic);
            return true;
        }
    return false;
}

cornu_status cn_raw_describe(cn_recording *recording, const char *text, cn_error *error)
{
    const char *rest = text;
    const uint64_t width = take_number(&rest, ""), height = take_number(&rest, "x");
    const bool has_size = width > 0 && height > 0 && *rest++ == ':';
    const cn_text_span name = {rest, has_size ? strcspn(rest, ":") : 0};
    rest += name.length;
    const uint64_t header = has_size ? take_number(&rest, ":") : 0;
    const uint64_t frame_header = has_size ? take_number(&rest, ":") : 0;
    if (!has_size || *rest)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "raw '%s' is not WIDTHxHEIGHT:FORMAT, such as 1280x1024:Mono8; after it, "
                       ":512 skips a header's bytes, and :512:16 also 16 before each frame",
                       text);
    if (!take_format(recording, name))
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "raw format '%.*s' is not Mono, BayerRG, BayerGR, BayerGB or BayerBG with "
                       "8, 10, 10p, 10Packed, 12, 12p, 12Packed, 14, 14p, 16, 1p, 2p, 4p, 8s, 32 "
                       "or 32f, such as Mono12p",
                       (int)name.length, name.text);
    if (cn_set_shape(recording, recording->dtype, width, height, 1, error) != CORNU_OK)
        return CORNU_ERROR_USAGE;
    if (header > CN_MOST_FRAME_BYTES || frame_header > CN_MOST_FRAME_BYTES)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "raw '%s': a header is over the limit of %" PRIu64 " GiB", text,
                       CN_MOST_FRAME_BYTES >> 30);
    recording->layout.offset = header + frame_header;
    recording->layout.frame_stride = frame_header + cn_file_layout_bytes(recording);
    return CORNU_OK;
}

/* The bytes after the file's header. */
static uint64_t body_of(const cn_recording *recording, uint64_t size)
{
    const cn_file_layout *layout = &recording->layout;
    const uint64_t header =
        layout->offset - (layout->frame_stride - cn_file_layout_bytes(recording));
    return size - CN_MIN(size, header);
}

static cornu_status open_raw(cn_recording *recording, cn_error *error)
{
    const uint64_t frame_size = CN_MAX(recording->layout.frame_stride, 1);
    const uint64_t size = body_of(recording, recording->source.size);
    if (recording->source.is_pipe) {
        cn_source_widen_pipe(&recording->source);
        recording->sequential = true;
        recording->frames = -1;
        return CORNU_OK;
    }
    if (size < frame_size)
        return cn_damaged(error, "it has %" PRIu64 " bytes, and one frame takes %" PRIu64, size,
                          frame_size);
    if (size % frame_size != 0)
        cn_recording_warn(recording,
                          "its %" PRIu64 " bytes are not a whole number of frames of %" PRIu64
                          "; check their size and format",
                          size, frame_size);
    return cn_set_frames(recording, CN_DIVIDE_UP(size, frame_size), error);
}

static cornu_status skip_to(cn_source *source, uint64_t offset, cn_error *error)
{
    uint8_t unused[1 << 16];
    while (source->piped_bytes < offset)
        CN_TRY(cn_source_read(source, 0, unused,
                              CN_MIN(sizeof unused, offset - source->piped_bytes), error));
    return CORNU_OK;
}

static cornu_status read_raw(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    cn_source *source = &recording->source;
    const uint64_t frame_size = recording->layout.frame_stride;
    const uint64_t start = cn_plus(recording->layout.offset, cn_times(index, frame_size));
    if (!source->is_pipe)
        return cn_file_layout_read(recording, index, pixels, metadata, error);
    if (start < source->piped_bytes)
        return cn_fail(error, CORNU_ERROR_USAGE, "a pipe cannot be read twice");
    cornu_status status = skip_to(source, start, error);
    if (status == CORNU_OK)
        status = cn_file_layout_read_at(recording, 0, pixels, error);
    if (status != CORNU_ERROR_DATA)
        return status;
    /* The pipe has ended. A part of a frame counts as a damaged one. */
    recording->frames =
        (ptrdiff_t)CN_DIVIDE_UP(body_of(recording, source->piped_bytes), frame_size);
    return index < (size_t)recording->frames ? status : CORNU_OK;
}

const cn_decoder cn_raw_decoder = {.name = "raw", .open = open_raw, .read = read_raw};
