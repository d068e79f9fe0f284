/* Windows and OS/2 bitmaps: palettes, run lengths, 24 bits, and bit fields of 16 and 32 bits. */
#include "io/decoder.h"
#include "io/palette.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { FILE_HEADER_SIZE = 14, CORE_HEADER_SIZE = 12, MASKS_OFFSET = 54, HEADER_SIZE = 70 };
enum { UNCOMPRESSED = 0, RUNS_8 = 1, RUNS_4 = 2, BIT_FIELDS = 3, ALPHA_BIT_FIELDS = 6 };
enum { END_OF_ROW = 0, END_OF_IMAGE = 1, JUMP = 2 };
enum { RUNS_BEST_RATIO = 1024 };

typedef struct bitmap {
    uint32_t info_size, bits, compression, colour_count;
    uint32_t masks[4];
    cn_palette palette;
} bitmap;

static bool recognises_bmp(const uint8_t *head)
{
    const uint32_t info_size = cn_load32(head + FILE_HEADER_SIZE);
    return memcmp(head, "BM", 2) == 0 && info_size >= CORE_HEADER_SIZE && info_size <= 124;
}

static bool has_runs(const bitmap *self)
{
    return (self->compression == RUNS_8 && self->bits == 8) ||
           (self->compression == RUNS_4 && self->bits == 4);
}

static bool has_fields(const bitmap *self)
{
    return (self->compression == BIT_FIELDS || self->compression == ALPHA_BIT_FIELDS) &&
           (self->bits == 16 || self->bits == 32);
}

static cornu_status read_palette(cn_recording *recording, bitmap *self, cn_error *error)
{
    const size_t entry_size = self->info_size == CORE_HEADER_SIZE ? 3 : 4;
    const uint64_t start = FILE_HEADER_SIZE + self->info_size;
    if (recording->layout.offset < start + entry_size)
        return cn_damaged(error, "the BMP's palette is missing");
    size_t count = CN_MIN(1U << self->bits, (recording->layout.offset - start) / entry_size);
    if (self->colour_count > 0)
        count = CN_MIN(count, self->colour_count);
    uint8_t entries[256 * 4];
    CN_TRY(cn_source_read(&recording->source, start, entries, count * entry_size, error));
    for (size_t i = 0; i < count; i++)
        for (size_t channel = 0; channel < 3; channel++)
            self->palette.colours[i][channel] = entries[i * entry_size + 2 - channel];
    return CORNU_OK;
}

/* Gives the number of channels. */
static size_t read_masks(bitmap *self, const uint8_t *header)
{
    static const uint32_t usual_16[] = {0x7c00, 0x3e0, 0x1f}, usual_32[] = {0xff0000, 0xff00, 0xff};
    memcpy(self->masks, self->bits == 16 ? usual_16 : usual_32, sizeof usual_16);
    if (!has_fields(self))
        return 3;
    const size_t count = self->info_size >= 56 || self->compression == ALPHA_BIT_FIELDS ? 4 : 3;
    for (size_t i = 0; i < count; i++)
        self->masks[i] = cn_load32(header + MASKS_OFFSET + 4 * i);
    return self->masks[3] ? 4 : 3;
}

static cornu_status open_bmp(cn_recording *recording, cn_error *error)
{
    bitmap *self = recording->state;
    cn_file_layout *layout = &recording->layout;
    uint8_t header[HEADER_SIZE] = {0};
    size_t size = 0;
    CN_TRY(cn_source_read_some(&recording->source, 0, header, sizeof header, &size, error));
    self->info_size = cn_load32(header + FILE_HEADER_SIZE);
    CN_TRY(cn_source_require(&recording->source, FILE_HEADER_SIZE, self->info_size, error));
    const bool is_core = self->info_size == CORE_HEADER_SIZE;
    const uint32_t width = is_core ? cn_load16(header + 18) : cn_load32(header + 18);
    const int64_t height = (int32_t)(is_core ? cn_load16(header + 20) : cn_load32(header + 22));
    self->bits = cn_load16(header + (is_core ? 24 : 28));
    self->compression = self->info_size >= 20 ? cn_load32(header + 30) : UNCOMPRESSED;
    self->colour_count = self->info_size >= 36 ? cn_load32(header + 46) : 0;
    const bool is_power = self->bits >= 1 && self->bits <= 32 && !(self->bits & (self->bits - 1));
    if ((!is_power && self->bits != 24) ||
        (self->compression != UNCOMPRESSED && !has_runs(self) && !has_fields(self)))
        return cn_damaged(error, "cannot read a BMP of %u bits with compression %u", self->bits,
                          self->compression);
    *layout = (cn_file_layout){.coding = cn_plain_coding(CORNU_UINT8, false),
                               .offset = cn_load32(header + 10),
                               .row_stride = CN_ROUND_UP((size_t)width * self->bits, 32) / 8,
                               .bottom_up = height > 0,
                               .blue_first = true};
    if (self->bits <= 8)
        CN_TRY(read_palette(recording, self, error));
    const size_t channels = self->bits <= 8 ? cn_palette_channels(&self->palette, self->bits)
                                            : read_masks(self, header);
    CN_TRY(cn_set_shape(recording, CORNU_UINT8, width, (uint64_t)llabs(height), channels, error));
    if (has_runs(self))
        return cn_require_plausible(recording, width * recording->height, RUNS_BEST_RATIO, error);
    return cn_source_require(&recording->source, layout->offset,
                             layout->row_stride * recording->height, error);
}

static size_t row_from_top(const cn_recording *recording, size_t stored_row)
{
    return recording->layout.bottom_up ? recording->height - 1 - stored_row : stored_row;
}

typedef struct pen {
    size_t x, y;
} pen;

/* Draws `count` indices: `code` again and again, or, where it is EOF, those that follow. */
static void draw_run(const cn_recording *recording, pen *at, int count, int code, uint8_t *indices)
{
    const bitmap *self = recording->state;
    const bool is_literal = code == EOF;
    uint8_t *row = indices + row_from_top(recording, at->y) * recording->width;
    int bytes = 0;
    for (int i = 0; i < count; i++, at->x++) {
        if (is_literal && (self->bits == 8 || i % 2 == 0)) {
            code = getc(recording->source.file);
            bytes++;
        }
        if (at->x < recording->width)
            row[at->x] = (uint8_t)(self->bits == 8 ? code : (i % 2 ? code : code >> 4) & 15);
    }
    if (bytes % 2)
        getc(recording->source.file);
}

static cornu_status read_runs(cn_recording *recording, uint8_t *indices, cn_error *error)
{
    FILE *file = recording->source.file;
    CN_TRY(cn_source_seek(&recording->source, recording->layout.offset, error));
    memset(indices, 0, recording->width * recording->height);
    for (pen at = {0, 0}; at.y < recording->height;) {
        const int count = getc(file);
        const int code = getc(file);
        if (code == EOF)
            return cn_truncated(error);
        if (count > 0) {
            draw_run(recording, &at, count, code, indices);
        } else if (code == END_OF_IMAGE) {
            break;
        } else if (code == END_OF_ROW) {
            at = (pen){0, at.y + 1};
        } else if (code == JUMP) {
            at.x += (uint8_t)getc(file);
            at.y += (uint8_t)getc(file);
        } else {
            draw_run(recording, &at, code, EOF, indices);
        }
    }
    return feof(file) ? cn_truncated(error) : CORNU_OK;
}

/* Each field is stretched to 0..255. */
static void split_fields(const cn_recording *recording, const uint8_t *stored, uint8_t *row)
{
    const bitmap *self = recording->state;
    const size_t size = self->bits / 8;
    for (size_t channel = 0; channel < recording->channels; channel++) {
        const uint32_t mask = self->masks[channel];
        const int shift = mask ? __builtin_ctz(mask) : 0;
        const uint64_t top = CN_MAX(mask >> shift, 1);
        for (size_t x = 0; x < recording->width; x++) {
            const uint64_t field = (cn_load(stored + x * size, size, false) & mask) >> shift;
            row[x * recording->channels + channel] =
                (uint8_t)(top == UINT8_MAX ? field : (field * UINT8_MAX + top / 2) / top);
        }
    }
}

/* Gives indices where there is a palette, else colours. */
static cornu_status read_rows(cn_recording *recording, uint8_t *pixels, cn_error *error)
{
    const bitmap *self = recording->state;
    const cn_file_layout *layout = &recording->layout;
    const size_t size = layout->row_stride * recording->height;
    const cn_coding coding = {self->bits < 8 ? CN_HIGH_FIRST : CN_AS_DTYPE, self->bits, false};
    CN_TRY(cn_scratch_reserve(&recording->scratch, size, error));
    uint8_t *stored = recording->scratch.bytes;
    CN_TRY(cn_source_read(&recording->source, layout->offset, stored, size, error));
    for (size_t y = 0; y < recording->height; y++, stored += layout->row_stride) {
        const size_t first = row_from_top(recording, y) * recording->width;
        if (self->bits <= 8)
            cn_decode_samples(coding, CORNU_UINT8, stored, recording->width, pixels + first);
        else
            split_fields(recording, stored, pixels + first * recording->channels);
    }
    return CORNU_OK;
}

static cornu_status read_bmp(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    const bitmap *self = recording->state;
    if (self->bits == 24)
        return cn_file_layout_read(recording, index, pixels, metadata, error);
    CN_TRY(has_runs(self) ? read_runs(recording, pixels, error)
                          : read_rows(recording, pixels, error));
    if (self->bits <= 8)
        cn_palette_apply(&self->palette, recording->channels, pixels,
                         recording->width * recording->height);
    return CORNU_OK;
}

const cn_decoder cn_bmp_decoder = {.name = "bmp",
                                   .state_size = sizeof(bitmap),
                                   .recognises = recognises_bmp,
                                   .open = open_bmp,
                                   .read = read_bmp};
