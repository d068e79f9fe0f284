/* Bare frames from a file or a pipe, in the pixel formats of GenICam. */
#include "io/decoder.h"

#include "core/arithmetic.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    cn_coding coding;
    unsigned bit_depth;
} formats[] = {
    {"Mono8", {CN_AS_DTYPE, 8, false}, 8},      {"Mono10", {CN_AS_DTYPE, 16, false}, 10},
    {"Mono12", {CN_AS_DTYPE, 16, false}, 12},   {"Mono14", {CN_AS_DTYPE, 16, false}, 14},
    {"Mono16", {CN_AS_DTYPE, 16, false}, 16},   {"Mono10p", {CN_LOW_FIRST, 10, false}, 10},
    {"Mono12p", {CN_LOW_FIRST, 12, false}, 12}, {"Mono12Packed", {CN_SHARED_BYTE, 12, false}, 12},
};

/* Reads digits and the separator after them; 0 if either is missing. */
static uint64_t take_side(const char **text, char separator)
{
    const size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || (*text)[digits] != separator)
        return 0;
    const uint64_t side = strtoull(*text, NULL, 10);
    *text += digits + 1;
    return side;
}

cornu_status cn_raw_describe(cn_recording *recording, const char *text, cn_error *error)
{
    const char *rest = text;
    const uint64_t width = take_side(&rest, 'x');
    const uint64_t height = take_side(&rest, ':');
    if (width == 0 || height == 0)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "raw '%s' is not WIDTHxHEIGHT:FORMAT, such as 1280x1024:Mono8", text);
    for (size_t i = 0; i < CN_COUNT(formats); i++) {
        if (strcasecmp(rest, formats[i].name) != 0)
            continue;
        recording->layout.coding = formats[i].coding;
        recording->metadata.bit_depth = formats[i].bit_depth;
        const cornu_dtype dtype = formats[i].bit_depth > 8 ? CORNU_UINT16 : CORNU_UINT8;
        return cn_set_shape(recording, dtype, width, height, 1, error) == CORNU_OK
                   ? CORNU_OK
                   : CORNU_ERROR_USAGE;
    }
    return cn_fail(error, CORNU_ERROR_USAGE,
                   "raw format '%s' is not Mono8, Mono10, Mono12, Mono14, Mono16, Mono10p, "
                   "Mono12p or Mono12Packed",
                   rest);
}

static cornu_status open_raw(cn_recording *recording, cn_error *error)
{
    const uint64_t frame_size = cn_file_layout_bytes(recording), size = recording->source.size;
    recording->layout.frame_stride = frame_size;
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

static cornu_status read_raw(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    const cn_source *source = &recording->source;
    const uint64_t frame_size = recording->layout.frame_stride;
    if (!source->is_pipe)
        return cn_file_layout_read(recording, index, pixels, metadata, error);
    if (index < CN_DIVIDE_UP(source->piped_bytes, frame_size))
        return cn_fail(error, CORNU_ERROR_USAGE, "a pipe cannot be read twice");
    cornu_status status = CORNU_OK;
    while (status == CORNU_OK && source->piped_bytes / frame_size <= index)
        status = cn_file_layout_read_at(recording, 0, pixels, error);
    if (status != CORNU_ERROR_DATA)
        return status;
    /* The pipe has ended. A part of a frame counts as a damaged one. */
    recording->frames = (ptrdiff_t)CN_DIVIDE_UP(source->piped_bytes, frame_size);
    return index < (size_t)recording->frames ? status : CORNU_OK;
}

const cn_decoder cn_raw_decoder = {.name = "raw", .open = open_raw, .read = read_raw};
