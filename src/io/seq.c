/* Norpix StreamPix's .seq, uncompressed. */
#include "io/decoder.h"

#include <math.h>
#include <string.h>

/* Places in the header. */
enum { VERSION = 28, WIDTH = 548, HEIGHT = 552, BITS = 556, REAL_BITS = 560, IMAGE_SIZE = 564 };
enum { IMAGE_FORMAT = 568, FRAME_STRIDE = 580, RATE = 584, COMPRESSION = 620, HEADER_SIZE = 1024 };

enum { FIRST_MODERN_VERSION = 5, MODERN_START = 8192 };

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
} sequence;

static bool recognises_seq(const uint8_t *head)
{
    return cn_load32(head) == 0xfeed;
}

static cornu_status describe_frames(cn_recording *recording, const uint8_t *header, cn_error *error)
{
    sequence *self = recording->state;
    const uint32_t number = cn_load32(header + IMAGE_FORMAT), bits = cn_load32(header + BITS);
    const bool is_modern = cn_load32(header + VERSION) >= FIRST_MODERN_VERSION;
    if (is_modern && cn_load32(header + COMPRESSION) != 0)
        return cn_damaged(error, "cannot read a compressed .seq; export it uncompressed");
    const image_format *format = NULL;
    for (size_t i = 0; i < CN_COUNT(image_formats); i++)
        if (image_formats[i].number == number)
            format = &image_formats[i];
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
    self->stamp_size = is_modern ? 8 : 6;
    recording->layout = (cn_file_layout){.coding = cn_plain_coding(dtype, format->big_endian),
                                         .offset = is_modern ? MODERN_START : HEADER_SIZE,
                                         .frame_stride = cn_load32(header + FRAME_STRIDE),
                                         .blue_first = format->blue_first};
    if (format->is_mosaic)
        recording->metadata.mosaic = CN_SOME_MOSAIC;
    return cn_set_shape(recording, dtype, cn_load32(header + WIDTH), cn_load32(header + HEIGHT),
                        format->channels, error);
}

static cornu_status count_frames(cn_recording *recording, cn_error *error)
{
    const sequence *self = recording->state;
    cn_file_layout *layout = &recording->layout;
    if (self->image_size < cn_frame_bytes(recording) || layout->frame_stride < self->image_size)
        return cn_damaged(error, "its .seq header is damaged: the frames' sizes do not agree");
    if (self->image_size % recording->height == 0)
        layout->row_stride = self->image_size / recording->height;
    CN_TRY(cn_source_require(&recording->source, layout->offset, self->image_size, error));
    /* The header's count is of frames reserved. A last one that is cut off counts, as damaged. */
    const uint64_t size = recording->source.size - layout->offset;
    return cn_set_frames(recording, 1 + (size - 1) / layout->frame_stride, error);
}

/* The stamp after a frame; 0 if it is missing. */
static int64_t read_time_us(cn_recording *recording, size_t index)
{
    const sequence *self = recording->state;
    const cn_file_layout *layout = &recording->layout;
    const uint64_t offset = layout->offset + index * layout->frame_stride + self->image_size;
    uint8_t stamp[8] = {0};
    cn_error ignored;
    if (self->image_size + self->stamp_size > layout->frame_stride ||
        cn_source_read(&recording->source, offset, stamp, self->stamp_size, &ignored) != CORNU_OK)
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
    CN_TRY(describe_frames(recording, header, error));
    CN_TRY(count_frames(recording, error));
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
    CN_TRY(cn_file_layout_read(recording, index, pixels, metadata, error));
    cn_shift_down(pixels, cn_frame_samples(recording), self->shift);
    const int64_t time_us = self->stamp_size ? read_time_us(recording, index) : 0;
    if (time_us > 0)
        metadata->time_s = (double)(time_us - self->first_time_us) / 1e6;
    return CORNU_OK;
}

const cn_decoder cn_seq_decoder = {.name = "seq",
                                   .state_size = sizeof(sequence),
                                   .recognises = recognises_seq,
                                   .open = open_seq,
                                   .read = read_seq};
