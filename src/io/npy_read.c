/* NumPy's .npy, versions 1 to 3, in either byte order and either memory order. */
#include "io/decoder.h"
#include "io/npy.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HEADER_BYTES = 65535, GROUP_BYTES = 64 << 20 };

typedef struct numpy_array {
    bool is_fortran, is_boolean;
    cn_scratch group; /* frames in Fortran order, as stored but one after another */
    size_t group_first, group_count;
} numpy_array;

/* Types that arrays do not have, and what they become. */
static const struct {
    const char *code;
    cornu_dtype dtype;
    cn_packing packing;
    unsigned bits;
} other_types[] = {
    {"b1", CORNU_UINT8, CN_AS_DTYPE, 8},
    {"f2", CORNU_FLOAT32, CN_FROM_FLOAT16, 16},
    {"i8", CORNU_FLOAT64, CN_FROM_INT64, 64},
    {"u8", CORNU_FLOAT64, CN_FROM_UINT64, 64},
    {"c16", CORNU_COMPLEX64, CN_FROM_COMPLEX128, 128},
};

const char *cn_npy_code(cornu_dtype dtype)
{
    static const char *const codes[] = {
        [CORNU_UINT8] = "u1",   [CORNU_UINT16] = "u2",  [CORNU_UINT32] = "u4",
        [CORNU_INT8] = "i1",    [CORNU_INT16] = "i2",   [CORNU_INT32] = "i4",
        [CORNU_FLOAT32] = "f4", [CORNU_FLOAT64] = "f8", [CORNU_COMPLEX64] = "c8"};
    return (size_t)dtype < CN_COUNT(codes) ? codes[dtype] : NULL;
}

static bool recognises_npy(const uint8_t *head)
{
    return memcmp(head, CN_NPY_SIGNATURE, strlen(CN_NPY_SIGNATURE)) == 0;
}

/* What follows the key in the header's dictionary, past any quote; empty if the key is absent. */
static const char *find_value(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static bool is_code(const char *text, const char *code)
{
    const size_t length = strlen(code);
    return strcspn(text, "'\"") == length && strncmp(text, code, length) == 0;
}

static cornu_status parse_type(cn_recording *recording, const char *text, cornu_dtype *dtype,
                               cn_error *error)
{
    numpy_array *self = recording->state;
    const bool big_endian = text[0] == '>' || (text[0] == '=' && CN_HOST_IS_BIG_ENDIAN);
    const char *code = text + strspn(text, "<>=|");
    for (*dtype = CORNU_UINT8; cn_npy_code(*dtype); ++*dtype) {
        recording->layout.coding = cn_plain_coding(*dtype, big_endian);
        if (is_code(code, cn_npy_code(*dtype)))
            return CORNU_OK;
    }
    self->is_boolean = is_code(code, "b1");
    if (is_code(code, "c16"))
        cn_recording_warn(recording, "its complex128 values are rounded to complex64");
    for (size_t i = 0; i < CN_COUNT(other_types); i++) {
        *dtype = other_types[i].dtype;
        recording->layout.coding =
            (cn_coding){other_types[i].packing, other_types[i].bits, big_endian};
        if (is_code(code, other_types[i].code))
            return CORNU_OK;
    }
    return cn_damaged(error, "its elements, of type '%.*s', are not pixels",
                      (int)strcspn(text, "'\","), text);
}

static cornu_status parse_shape(const char *text, uint64_t shape[CORNU_AXES], cn_error *error)
{
    uint64_t sides[CORNU_AXES] = {1, 1, 1, 1};
    size_t axes = 0;
    text += strspn(text, "( ");
    for (; *text >= '0' && *text <= '9'; axes++) {
        char *end = NULL;
        sides[axes % CORNU_AXES] = strtoull(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    if (*text != ')')
        return cn_damaged(error, "its .npy header is damaged");
    if (axes < 2 || axes > CORNU_AXES)
        return cn_damaged(error,
                          "its array has %zu axes; images are (height, width), (frames, height, "
                          "width) or (frames, height, width, channels)",
                          axes);
    const uint64_t single[CORNU_AXES] = {1, sides[0], sides[1], 1};
    memcpy(shape, axes == 2 ? single : sides, sizeof sides);
    return CORNU_OK;
}

static cornu_status open_npy(cn_recording *recording, cn_error *error)
{
    numpy_array *self = recording->state;
    uint8_t start[12];
    CN_TRY(cn_source_read(&recording->source, 0, start, sizeof start, error));
    const size_t length_size = start[6] == 1 ? 2 : 4;
    const size_t length = cn_load(start + 8, length_size, false);
    if (start[6] < 1 || start[6] > 3 || length > MOST_HEADER_BYTES)
        return cn_damaged(error, "its .npy header is damaged");
    CN_TRY(cn_scratch_reserve(&recording->scratch, length + 1, error));
    char *header = (char *)recording->scratch.bytes;
    CN_TRY(cn_source_read(&recording->source, 8 + length_size, header, length, error));
    header[length] = '\0';

    cornu_dtype dtype = CORNU_UINT8;
    uint64_t shape[CORNU_AXES];
    CN_TRY(parse_shape(find_value(header, "shape"), shape, error));
    CN_TRY(parse_type(recording, find_value(header, "descr"), &dtype, error));
    self->is_fortran = find_value(header, "fortran_order")[0] == 'T';
    CN_TRY(cn_set_shape(recording, dtype, shape[CORNU_WIDTH], shape[CORNU_HEIGHT],
                        shape[CORNU_CHANNELS], error));
    if ((recording->width == 3 || recording->width == 4) && recording->channels == 1 &&
        recording->height > 16 && shape[CORNU_FRAMES] > 16)
        cn_recording_warn(recording,
                          "read as frames %zu pixels wide; save a colour image as image[None]",
                          recording->width);
    recording->layout.offset = 8 + length_size + length;
    /* In Fortran's order, every frame reaches to the end. */
    if (self->is_fortran)
        CN_TRY(cn_source_require(&recording->source, recording->layout.offset,
                                 cn_times(shape[CORNU_FRAMES], cn_file_layout_bytes(recording)),
                                 error));
    if (recording->channels == 2 || recording->channels > 4)
        recording->metadata.has_separate_channels = 1;
    return cn_file_layout_set_frames(recording, shape[CORNU_FRAMES], error);
}

/* The frame's index runs fastest, so any frame takes a pass over the whole file. One pass gathers
 * as many as GROUP_BYTES hold. */
static cornu_status gather_group(cn_recording *recording, size_t first, cn_error *error)
{
    numpy_array *self = recording->state;
    const size_t frames = (size_t)recording->frames, height = recording->height;
    const size_t size = recording->layout.coding.bits / 8,
                 frame_size = cn_file_layout_bytes(recording);
    const size_t columns = recording->width * recording->channels,
                 run_size = frames * height * size;
    const size_t count = CN_CLAMP(GROUP_BYTES / frame_size, 1, frames - first);
    self->group_count = 0;
    CN_TRY(cn_scratch_reserve(&self->group, count * frame_size, error));
    CN_TRY(cn_scratch_reserve(&recording->scratch, run_size, error));
    uint8_t *run = recording->scratch.bytes;
    for (size_t i = 0; i < columns; i++) {
        const size_t x = i % recording->width, channel = i / recording->width;
        uint8_t *top = self->group.bytes + (x * recording->channels + channel) * size;
        CN_TRY(cn_source_read(&recording->source, recording->layout.offset + i * run_size, run,
                              run_size, error));
        for (size_t frame = 0; frame < count; frame++)
            cn_copy_spaced(top + frame * frame_size, columns, run + (first + frame) * size, frames,
                           height, size);
    }
    self->group_first = first;
    self->group_count = count;
    return CORNU_OK;
}

static cornu_status read_fortran(cn_recording *recording, size_t index, void *pixels,
                                 cn_error *error)
{
    const numpy_array *self = recording->state;
    if (index < self->group_first || index >= self->group_first + self->group_count)
        CN_TRY(gather_group(recording, index, error));
    cn_decode_samples(recording->layout.coding, recording->dtype,
                      self->group.bytes +
                          (index - self->group_first) * cn_file_layout_bytes(recording),
                      cn_frame_samples(recording), pixels);
    return CORNU_OK;
}

static cornu_status read_npy(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    const numpy_array *self = recording->state;
    CN_TRY(self->is_fortran ? read_fortran(recording, index, pixels, error)
                            : cn_file_layout_read(recording, index, pixels, metadata, error));
    uint8_t *samples = pixels;
    for (size_t i = self->is_boolean ? cn_frame_samples(recording) : 0; i--;)
        samples[i] = samples[i] ? UINT8_MAX : 0;
    return cn_require_exact(recording, recording->layout.coding, pixels, error);
}

static void close_npy(cn_recording *recording)
{
    free(((numpy_array *)recording->state)->group.bytes);
}

const cn_decoder cn_npy_decoder = {.name = "npy",
                                   .state_size = sizeof(numpy_array),
                                   .recognises = recognises_npy,
                                   .open = open_npy,
                                   .read = read_npy,
                                   .close = close_npy};
