/* Norpix StreamPix's .seq, uncompressed or in JPEG. */
#include "io/decoder.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Places in the header. */
enum { VERSION = 28, WIDTH = 548, HEIGHT = 552, BITS = 556, REAL_BITS = 560, IMAGE_SIZE = 564 };
enum { IMAGE_FORMAT = 568, RESERVED_FRAMES = 572, FRAME_STRIDE = 580, RATE = 584 };
enum { COMPRESSION = 620, OLDEST_FRAME = 656, HEADER_SIZE = 1024 };

enum { FIRST_MODERN_VERSION = 5, MODERN_START = 8192 };
enum { JPEG_COMPRESSION = 1, GREY_JPEG = 102, MOSAIC_JPEG = 103, COLOUR_JPEG = 201 };

/* A JPEG frame is its size, which counts these bytes too, the picture, and a stamp. */
enum { SIZE_BYTES = 4, MOST_BYTES_BETWEEN = 16 };

typedef struct image_format {
    uint32_t number;
    uint8_t channels;
    bool blue_first, is_mosaic;
    bool is_high; /* the real bits are the high ones */
    bool big_endian;
} image_format;

static const image_format image_formats[] = {
    {100, 1},
    {101, 1, .is_mosaic = true},
    {112, 1, .is_high = true},
    {113, 1, .is_mosaic = true, .is_high = true},
    {114, 1, .is_high = true, .big_endian = true},
    {115, 1, .is_mosaic = true, .is_high = true, .big_endian = true},
    {200, 3, .blue_first = true},
    {400, 3},
    {500, 4, .blue_first = true},
};

typedef struct sequence {
    uint64_t image_size;
    size_t stamp_size; /* 0 where the stamps are of no use */
    int64_t first_time_us;
    unsigned shift;
    size_t oldest;      /* of a loop recording, whose frames lie in a ring */
    uint64_t *pictures; /* where each JPEG frame starts; NULL for uncompressed ones */
} sequence;

static bool recognises_seq(const uint8_t *head)
{
    return cn_load32(head) == 0xfeed;
}

static const image_format *find_format(uint32_t number)
{
    for (size_t i = 0; i < CN_COUNT(image_formats); i++)
        if (image_formats[i].number == number)
            return &image_formats[i];
    return NULL;
}

static cornu_status describe_frames(cn_recording *recording, const uint8_t *header, cn_error *error)
{
    sequence *self = recording->state;
    const uint32_t number = cn_load32(header + IMAGE_FORMAT), bits = cn_load32(header + BITS);
    const bool is_modern = cn_load32(header + VERSION) >= FIRST_MODERN_VERSION;
    if (is_modern && cn_load32(header + COMPRESSION) != 0)
        return cn_damaged(error, "cannot read this compression of .seq; export it uncompressed");
    const image_format *format = find_format(number);
    if (!format || (bits != 8U * format->channels && bits != 16U * format->channels))
        return cn_damaged(error,
                          "cannot read a .seq in image format %u with %u bits; export it "
                          "uncompressed, with 8 or 16 bits",
                          number, bits);
    const unsigned stored_bits = bits / format->channels, real_bits = cn_load32(header + REAL_BITS);
    const unsigned depth = real_bits >= 8 && real_bits < stored_bits ? real_bits : stored_bits;
    const cornu_dtype dtype = stored_bits == 8 ? CORNU_UINT8 : CORNU_UINT16;
    recording->metadata.bit_depth = depth;
    self->shift = format->is_high ? stored_bits - depth : 0;
    recording->layout = (cn_file_layout){.coding = cn_plain_coding(dtype, format->big_endian),
                                         .offset = is_modern ? MODERN_START : HEADER_SIZE,
                                         .frame_stride = cn_load32(header + FRAME_STRIDE),
                                         .blue_first = format->blue_first};
    return cn_set_shape(recording, dtype, cn_load32(header + WIDTH), cn_load32(header + HEIGHT),
                        format->channels, error);
}

/* StreamPix 5 and 6 both write version 5, but only 6 pads the header, with zeros. */
static cornu_status find_start(cn_recording *recording, cn_error *error)
{
    cn_file_layout *layout = &recording->layout;
    const uint64_t size = recording->source.size;
    uint8_t padding[MODERN_START - HEADER_SIZE] = {0};
    CN_TRY(cn_source_read_some(&recording->source, HEADER_SIZE, padding, sizeof padding,
                               &(size_t){0}, error));
    const bool is_blank = padding[0] == 0 && memcmp(padding, padding + 1, sizeof padding - 1) == 0;
    const bool fits_short = (size - HEADER_SIZE) % layout->frame_stride == 0;
    const bool fits_padded =
        size > MODERN_START && (size - MODERN_START) % layout->frame_stride == 0;
    if (fits_short != fits_padded ? fits_short : !is_blank)
        layout->offset = HEADER_SIZE;
    return CORNU_OK;
}

static cornu_status count_frames(cn_recording *recording, cn_error *error)
{
    const sequence *self = recording->state;
    cn_file_layout *layout = &recording->layout;
    if (self->image_size < cn_frame_bytes(recording) || layout->frame_stride < self->image_size)
        return cn_damaged(error, "its .seq header is damaged: the frames' sizes do not agree");
    CN_TRY(find_start(recording, error));
    if (self->image_size % recording->height == 0)
        layout->row_stride = self->image_size / recording->height;
    CN_TRY(cn_source_require(&recording->source, layout->offset, self->image_size, error));
    /* The header's count is of frames reserved. A last one that is cut off counts, as damaged. */
    const uint64_t size = recording->source.size - layout->offset;
    return cn_set_frames(recording, 1 + (size - 1) / layout->frame_stride, error);
}

/* 0 unless a JPEG frame starts there. */
static uint64_t picture_size_at(cn_recording *recording, uint64_t offset)
{
    uint8_t start[SIZE_BYTES + 3];
    const bool is_picture = cn_source_read(&recording->source, offset, start, sizeof start,
                                           &(cn_error){""}) == CORNU_OK &&
                            memcmp(start + SIZE_BYTES, "\xff\xd8\xff", 3) == 0 &&
                            cn_load32(start) > sizeof start;
    return is_picture ? cn_load32(start) : 0;
}

/* Stamps have 6, 8 or 16 bytes, by the writer. 0 after the last frame. */
static uint64_t find_next_picture(cn_recording *recording, uint64_t end)
{
    for (uint64_t gap = 6; gap <= MOST_BYTES_BETWEEN; gap += 2)
        if (picture_size_at(recording, end + gap) > 0)
            return end + gap;
    return 0;
}

static cornu_status add_picture(sequence *self, size_t index, uint64_t offset, cn_error *error)
{
    /* The list doubles at each power of two. */
    if ((index & (index - 1)) == 0) {
        uint64_t *grown = realloc(self->pictures, (2 * index + 1) * sizeof *grown);
        if (!grown)
            return cn_out_of_memory(error);
        self->pictures = grown;
    }
    self->pictures[index] = offset;
    return CORNU_OK;
}

static cornu_status list_pictures(cn_recording *recording, uint64_t stated, cn_error *error)
{
    sequence *self = recording->state;
    uint64_t start = picture_size_at(recording, HEADER_SIZE) ? HEADER_SIZE : MODERN_START, end = 0;
    size_t count = 0;
    if (picture_size_at(recording, start) == 0)
        return cn_damaged(error, "its first JPEG frame is missing or truncated");
    CN_TRY(cn_jpeg_read_at(recording, start + SIZE_BYTES, NULL, error));
    for (; start > 0; start = find_next_picture(recording, end)) {
        CN_TRY(add_picture(self, count++, start, error));
        end = start + picture_size_at(recording, start);
    }
    /* Where the chain breaks off early, a damaged frame stands for the rest. */
    if (count < stated && end + MOST_BYTES_BETWEEN < recording->source.size)
        CN_TRY(add_picture(self, count++, end + self->stamp_size, error));
    recording->metadata.bit_depth = 8;
    return cn_set_frames(recording, count, error);
}

static uint64_t frame_start(const cn_recording *recording, size_t index)
{
    const sequence *self = recording->state;
    const size_t place = (index + self->oldest) % (size_t)recording->frames;
    return self->pictures ? self->pictures[place]
                          : recording->layout.offset + place * recording->layout.frame_stride;
}

/* The stamp after a frame; 0 if it is missing. */
static int64_t read_time_us(cn_recording *recording, size_t index)
{
    const sequence *self = recording->state;
    const uint64_t start = frame_start(recording, index);
    const uint64_t size = self->pictures ? picture_size_at(recording, start) : self->image_size;
    uint8_t stamp[8] = {0};
    if ((!self->pictures && size + self->stamp_size > recording->layout.frame_stride) ||
        cn_source_read(&recording->source, start + size, stamp, self->stamp_size, &(cn_error){""}))
        return 0;
    return (cn_load32(stamp) * INT64_C(1000) + cn_load16(stamp + 4)) * 1000 + cn_load16(stamp + 6);
}

static void find_times(cn_recording *recording, double rate)
{
    sequence *self = recording->state;
    const size_t far = (size_t)recording->frames - (recording->frames > 2 ? 2 : 1);
    self->first_time_us = read_time_us(recording, 0);
    const double span_s = (double)(read_time_us(recording, far) - self->first_time_us) / 1e6;
    recording->metadata.interval_s = cn_positive_or_unknown(1 / rate);
    /* The header's rate is only one for playback, and older stamps are too coarse for a fast one.
     */
    const double tick_s = self->stamp_size == 8 ? 1e-6 : 1e-3;
    const double slack_s = 0.01 * span_s + 2 * tick_s;
    if (span_s > 0 && !(fabs(span_s - (double)far / rate) < slack_s))
        recording->metadata.interval_s = span_s / (double)far;
    if (span_s <= 0 || recording->metadata.interval_s < 2 * tick_s)
        self->stamp_size = 0;
}

static cornu_status open_seq(cn_recording *recording, cn_error *error)
{
    sequence *self = recording->state;
    uint8_t header[HEADER_SIZE];
    CN_TRY(cn_source_read(&recording->source, 0, header, sizeof header, error));
    self->image_size = cn_load32(header + IMAGE_SIZE);
    const uint32_t format = cn_load32(header + IMAGE_FORMAT);
    const bool is_modern = cn_load32(header + VERSION) >= FIRST_MODERN_VERSION;
    self->stamp_size = is_modern ? 8 : 6;
    if (format == GREY_JPEG || format == MOSAIC_JPEG || format == COLOUR_JPEG ||
        (is_modern && cn_load32(header + COMPRESSION) == JPEG_COMPRESSION)) {
        CN_TRY(list_pictures(recording, cn_load32(header + RESERVED_FRAMES), error));
    } else {
        CN_TRY(describe_frames(recording, header, error));
        CN_TRY(count_frames(recording, error));
    }
    const image_format *known = find_format(format);
    if (recording->channels == 1 && (format == MOSAIC_JPEG || (known && known->is_mosaic)))
        recording->metadata.mosaic = CN_SOME_MOSAIC;
    if (is_modern && cn_load32(header + OLDEST_FRAME) < (uint64_t)recording->frames)
        self->oldest = cn_load32(header + OLDEST_FRAME);
    const uint64_t rate_bits = cn_load(header + RATE, sizeof rate_bits, false);
    double rate = 0;
    memcpy(&rate, &rate_bits, sizeof rate);
    find_times(recording, rate);
    return CORNU_OK;
}

static cornu_status read_seq(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    const sequence *self = recording->state;
    const uint64_t start = frame_start(recording, index);
    CN_TRY(self->pictures ? cn_jpeg_read_at(recording, start + SIZE_BYTES, pixels, error)
                          : cn_file_layout_read_at(recording, start, pixels, error));
    cn_shift_down(pixels, cn_frame_samples(recording), self->shift);
    const int64_t time_us = self->stamp_size ? read_time_us(recording, index) : 0;
    if (time_us > 0)
        metadata->time_s = (double)(time_us - self->first_time_us) / 1e6;
    return CORNU_OK;
}

static void close_seq(cn_recording *recording)
{
    free(((sequence *)recording->state)->pictures);
}

const cn_decoder cn_seq_decoder = {.name = "seq",
                                   .state_size = sizeof(sequence),
                                   .recognises = recognises_seq,
                                   .open = open_seq,
                                   .read = read_seq,
                                   .close = close_seq};
