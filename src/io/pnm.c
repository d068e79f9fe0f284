/* PBM, PGM and PPM, plain and binary. Values keep their scale, whatever the stated maximum. */
#include "io/decoder.h"

#include <math.h>
#include <string.h>

enum { MOST_HEADER_BYTES = 4096 };

typedef struct netpbm {
    bool is_plain, is_bitmap;
    uint32_t maximum;
} netpbm;

static bool is_blank(int letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static bool recognises_pnm(const uint8_t *head)
{
    return head[0] == 'P' && head[1] >= '1' && head[1] <= '6' &&
           (is_blank(head[2]) || head[2] == '#');
}

/* The next letter, where a comment counts as the end of its line. */
static int next_letter(FILE *file)
{
    int letter = getc_unlocked(file);
    if (letter == '#')
        while (letter != EOF && letter != '\n' && letter != '\r')
            letter = getc_unlocked(file);
    return letter;
}

/* Reads a number and the blank after it, or else just one digit. */
static cornu_status read_number(FILE *file, bool one_digit, uint32_t *number, cn_error *error)
{
    int letter = next_letter(file);
    while (is_blank(letter))
        letter = next_letter(file);
    if (letter == EOF)
        return cn_truncated(error);
    *number = 0;
    for (; letter != EOF && !is_blank(letter); letter = next_letter(file)) {
        if (letter < '0' || letter > '9' || *number >= UINT32_MAX / 10)
            return cn_damaged(error, "byte %ld is not part of a valid number", ftell(file) - 1);
        *number = *number * 10 + (uint32_t)(letter - '0');
        if (one_digit)
            break;
    }
    return CORNU_OK;
}

/* Programs such as ffmpeg write a recording as images with equal headers, one after another. */
static bool repeats_header(cn_recording *recording, uint64_t offset)
{
    uint8_t first[MOST_HEADER_BYTES], other[MOST_HEADER_BYTES];
    const size_t size = recording->layout.offset;
    cn_error ignored;
    return size <= sizeof first &&
           cn_source_read(&recording->source, offset, other, size, &ignored) == CORNU_OK &&
           cn_source_read(&recording->source, 0, first, size, &ignored) == CORNU_OK &&
           memcmp(first, other, size) == 0;
}

static cornu_status count_frames(cn_recording *recording, cn_error *error)
{
    cn_file_layout *layout = &recording->layout;
    layout->frame_stride = layout->offset + cn_file_layout_bytes(recording);
    CN_TRY(cn_file_layout_set_frames(recording, 1, error));
    if (repeats_header(recording, layout->frame_stride))
        return cn_set_frames(
            recording, 1 + (recording->source.size - layout->offset) / layout->frame_stride, error);
    /* Other bytes may follow the pixels, as they do in the files of LISST-Holo. */
    uint8_t rest[CN_HEAD_SIZE] = {0};
    size_t size = 0;
    CN_TRY(cn_source_read_some(&recording->source, layout->frame_stride, rest, sizeof rest, &size,
                               error));
    if (recognises_pnm(rest))
        cn_recording_warn(recording, "only its first image is read, as the next differs");
    return CORNU_OK;
}

static cornu_status open_pnm(cn_recording *recording, cn_error *error)
{
    static const char *const names[] = {"pbm", "pgm", "ppm"};
    netpbm *self = recording->state;
    FILE *file = recording->source.file;
    CN_TRY(cn_source_seek(&recording->source, 1, error));
    const unsigned kind = (unsigned)(getc(file) - '1');
    uint32_t width = 0, height = 0;
    *self = (netpbm){.is_plain = kind < 3, .is_bitmap = kind % 3 == 0, .maximum = 1};
    recording->format = names[kind % 3];
    CN_TRY(read_number(file, false, &width, error));
    CN_TRY(read_number(file, false, &height, error));
    if (!self->is_bitmap)
        CN_TRY(read_number(file, false, &self->maximum, error));
    if (self->maximum == 0 || self->maximum > UINT16_MAX)
        return cn_damaged(error, "its maximum value, %u, is not from 1 to 65535", self->maximum);
    const cornu_dtype dtype = self->maximum > UINT8_MAX ? CORNU_UINT16 : CORNU_UINT8;
    CN_TRY(cn_set_shape(recording, dtype, width, height, kind % 3 == 2 ? 3 : 1, error));
    cn_file_layout *layout = &recording->layout;
    *layout =
        (cn_file_layout){.coding = cn_plain_coding(dtype, true), .offset = (uint64_t)ftell(file)};
    if (self->is_bitmap) {
        layout->coding = (cn_coding){CN_HIGH_FIRST, 1, true};
        layout->row_stride = cn_stored_bytes(layout->coding, width);
    } else {
        recording->metadata.bit_depth = ceil(log2(self->maximum + 1.0));
    }
    if (self->is_plain)
        return cn_require_plausible(recording, cn_frame_samples(recording), 1, error);
    return count_frames(recording, error);
}

static cornu_status read_plain(cn_recording *recording, void *pixels, cn_error *error)
{
    const netpbm *self = recording->state;
    CN_TRY(cn_source_seek(&recording->source, recording->layout.offset, error));
    for (size_t i = 0; i < cn_frame_samples(recording); i++) {
        uint32_t sample = 0;
        CN_TRY(read_number(recording->source.file, self->is_bitmap, &sample, error));
        if (sample > self->maximum)
            return cn_damaged(error, "the value %u is above the stated maximum, %u", sample,
                              self->maximum);
        cn_set_sample(recording->dtype, pixels, i, sample);
    }
    return CORNU_OK;
}

static cornu_status read_pnm(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    const netpbm *self = recording->state;
    if (index > 0 && !repeats_header(recording, index * recording->layout.frame_stride))
        return cn_damaged(error, "its header differs from that of the first frame");
    CN_TRY(self->is_plain ? read_plain(recording, pixels, error)
                          : cn_file_layout_read(recording, index, pixels, metadata, error));
    /* In a bitmap, 1 is black. */
    uint8_t *samples = pixels;
    for (size_t i = self->is_bitmap ? cn_frame_samples(recording) : 0; i--;)
        samples[i] = samples[i] ? 0 : UINT8_MAX;
    return CORNU_OK;
}

const cn_decoder cn_pnm_decoder = {.name = "pnm",
                                   .state_size = sizeof(netpbm),
                                   .recognises = recognises_pnm,
                                   .open = open_pnm,
                                   .read = read_pnm};
