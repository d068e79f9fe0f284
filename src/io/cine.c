/* Phantom's .cine: grey, colour or Bayer frames, plain or packed. */
#include "io/decoder.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

/* Places in the file header, the bitmap header and the setup. */
enum { COMPRESSION = 4, VERSION = 6, IMAGE_COUNT = 20, BITMAP_AT = 24, SETUP_AT = 28 };
enum { TABLE_AT = 32, HEADER_SIZE = 44 };
enum { WIDTH = 4, HEIGHT = 8, BITS = 14, PACKING = 16, BITMAP_SIZE = 20 };
enum {
    OLD_RATE = 0,
    SETUP_LENGTH = 142,
    FLIP_X = 756,
    FLIP_Y = 760,
    RATE = 768,
    EXPOSURE_US = 772
};
enum { REAL_BITS = 896, EXPOSURE_NS = 1568, BLACK_LEVEL = 5732, SETUP_SIZE = 5736 };

enum { JPEG_FRAMES = 1, BAYER_FRAMES = 2, PACKED_10 = 256, PACKED_12 = 1024 };
enum { TIME_BLOCK = 1002, EXPOSURE_BLOCK = 1003, BLOCK_HEADER_SIZE = 8, MOST_BLOCKS = 1000 };

/* Packed 10-bit codes are 12-bit values on the curve of ITU-R BT.709, between these levels. */
enum { CODES = 1024, BLACK = 64, WHITE_CODE = 1014, WHITE_VALUE = 4064, TOP_VALUE = 4095 };

/* The clock counts in 2^-32 s. */
#define TICK_S 0x1p-32

typedef struct cine {
    uint64_t table, times, exposures; /* where each list is; 0 if there is none */
    size_t table_entry_size;
    uint64_t first_time;
    uint32_t black_level;
    bool is_companded;
    uint16_t linear[CODES]; /* for each packed 10-bit code */
} cine;

static bool recognises_cine(const uint8_t *head)
{
    return memcmp(head, "CI", 2) == 0 && cn_load16(head + 2) == HEADER_SIZE;
}

static cornu_status read_bitmap_header(cn_recording *recording, uint64_t offset, cn_error *error)
{
    uint8_t bitmap[BITMAP_SIZE];
    CN_TRY(cn_source_read(&recording->source, offset, bitmap, sizeof bitmap, error));
    const uint32_t bits = cn_load16(bitmap + BITS), packing = cn_load32(bitmap + PACKING);
    const bool is_packed = packing == PACKED_10 || packing == PACKED_12;
    if (!is_packed && (packing != 0 || (bits != 8 && bits != 16 && bits != 24 && bits != 48)))
        return cn_damaged(error, "cannot read a .cine of %u bits with packing %u", bits, packing);
    const size_t channels = !is_packed && bits >= 24 ? 3 : 1;
    const cornu_dtype dtype = is_packed || bits == 16 * channels ? CORNU_UINT16 : CORNU_UINT8;
    recording->layout = (cn_file_layout){
        .coding = cn_plain_coding(dtype, false), .bottom_up = !is_packed, .blue_first = true};
    if (is_packed)
        recording->layout.coding = (cn_coding){CN_HIGH_FIRST, packing == PACKED_10 ? 10 : 12, true};
    return cn_set_shape(recording, dtype, cn_load32(bitmap + WIDTH), cn_load32(bitmap + HEIGHT),
                        channels, error);
}

static uint16_t expand_code(int code)
{
    const double signal = (double)(code - BLACK) / (WHITE_CODE - BLACK);
    const double light = signal < 0.081 ? signal / 4.5 : pow((signal + 0.099) / 1.099, 1 / 0.45);
    return code > WHITE_CODE ? TOP_VALUE : (uint16_t)lrint(BLACK + (WHITE_VALUE - BLACK) * light);
}

static void take_levels(cn_recording *recording, const uint8_t *setup)
{
    cine *self = recording->state;
    const unsigned stored_bits = recording->layout.coding.bits;
    const uint32_t real_bits = cn_load32(setup + REAL_BITS), black = cn_load32(setup + BLACK_LEVEL);
    const unsigned bits = real_bits >= 8 && real_bits < stored_bits ? real_bits : stored_bits;
    self->is_companded = stored_bits == 10 && !recording->options.stored;
    recording->metadata.bit_depth = self->is_companded ? 12 : stored_bits == 10 ? 10 : bits;
    for (int code = 0; self->is_companded && code < CODES; code++)
        self->linear[code] = expand_code(code);
    if (self->is_companded)
        self->black_level = BLACK;
    /* Frames saved with fewer bits than were recorded are on another scale than the level. */
    else if (!recording->options.stored && real_bits <= stored_bits && black < 1U << (bits - 1))
        self->black_level = black;
}

static cornu_status read_setup(cn_recording *recording, uint64_t offset, uint64_t *end,
                               cn_error *error)
{
    /* An old setup is shorter, and what it lacks stays zero. */
    uint8_t setup[SETUP_SIZE] = {0};
    CN_TRY(cn_source_read(&recording->source, offset, setup, SETUP_LENGTH + 2, error));
    const size_t length = cn_load16(setup + SETUP_LENGTH);
    CN_TRY(cn_source_read(&recording->source, offset, setup, CN_MIN(length, sizeof setup), error));
    *end = offset + length;
    recording->layout.bottom_up ^= cn_load32(setup + FLIP_Y) != 0;
    recording->layout.mirrored = cn_load32(setup + FLIP_X) != 0;
    const uint32_t rate = cn_load32(setup + RATE), exposure_ns = cn_load32(setup + EXPOSURE_NS);
    recording->metadata.interval_s =
        cn_positive_or_unknown(1.0 / (rate ? rate : cn_load16(setup + OLD_RATE)));
    recording->metadata.exposure_s = cn_positive_or_unknown(
        exposure_ns ? exposure_ns / 1e9 : cn_load32(setup + EXPOSURE_US) / 1e6);
    take_levels(recording, setup);
    return CORNU_OK;
}

static cornu_status read_entry(cn_recording *recording, uint64_t list, size_t size, size_t index,
                               uint64_t *entry, cn_error *error)
{
    uint8_t bytes[sizeof *entry];
    CN_TRY(cn_source_read(&recording->source, cn_plus(list, index * size), bytes, size, error));
    *entry = cn_load(bytes, size, false);
    return CORNU_OK;
}

static cornu_status find_blocks(cn_recording *recording, uint64_t offset, cn_error *error)
{
    cine *self = recording->state;
    const uint64_t frames = (uint64_t)recording->frames;
    for (int i = 0; i < MOST_BLOCKS && offset + BLOCK_HEADER_SIZE <= self->table; i++) {
        uint8_t header[BLOCK_HEADER_SIZE];
        CN_TRY(cn_source_read(&recording->source, offset, header, sizeof header, error));
        const uint32_t size = cn_load32(header), type = cn_load16(header + 4);
        if (size < BLOCK_HEADER_SIZE || offset + size > self->table)
            break;
        if (type == TIME_BLOCK && size - BLOCK_HEADER_SIZE >= 8 * frames)
            self->times = offset + BLOCK_HEADER_SIZE;
        if (type == EXPOSURE_BLOCK && size - BLOCK_HEADER_SIZE >= 4 * frames)
            self->exposures = offset + BLOCK_HEADER_SIZE;
        offset += size;
    }
    return CORNU_OK;
}

/* Sets the time and the exposure of one frame, where the file has them. */
static cornu_status read_clocks(cn_recording *recording, size_t index, cn_frame_metadata *metadata,
                                cn_error *error)
{
    const cine *self = recording->state;
    uint64_t ticks = 0;
    if (self->times) {
        CN_TRY(read_entry(recording, self->times, 8, index, &ticks, error));
        metadata->time_s = (double)(int64_t)(ticks - self->first_time) * TICK_S;
    }
    if (self->exposures) {
        CN_TRY(read_entry(recording, self->exposures, 4, index, &ticks, error));
        metadata->exposure_s = ticks ? (double)ticks * TICK_S : metadata->exposure_s;
    }
    return CORNU_OK;
}

/* The setup has the camera's rate, but a file may keep only every n-th frame. */
static cornu_status check_interval(cn_recording *recording, cn_error *error)
{
    cine *self = recording->state;
    const size_t last = (size_t)recording->frames - 1;
    if (!self->times || last == 0)
        return CORNU_OK;
    cn_frame_metadata metadata = recording->metadata;
    CN_TRY(read_entry(recording, self->times, 8, 0, &self->first_time, error));
    CN_TRY(read_clocks(recording, last, &metadata, error));
    const double interval_s = metadata.time_s / (double)last;
    if (interval_s <= 0)
        self->times = 0;
    cn_set_measured_interval(recording, interval_s);
    return CORNU_OK;
}

static cornu_status open_cine(cn_recording *recording, cn_error *error)
{
    cine *self = recording->state;
    uint8_t header[HEADER_SIZE];
    uint64_t setup_end = 0;
    CN_TRY(cn_source_read(&recording->source, 0, header, sizeof header, error));
    const uint32_t compression = cn_load16(header + COMPRESSION);
    if (compression == JPEG_FRAMES || compression > BAYER_FRAMES)
        return cn_damaged(error, "cannot read a compressed .cine; save it uncompressed");
    if (compression == BAYER_FRAMES)
        recording->metadata.mosaic = CN_SOME_MOSAIC;
    self->table = cn_load32(header + TABLE_AT);
    self->table_entry_size = cn_load16(header + VERSION) == 0 ? 4 : 8;
    CN_TRY(read_bitmap_header(recording, cn_load32(header + BITMAP_AT), error));
    CN_TRY(cn_set_frames(recording, cn_load32(header + IMAGE_COUNT), error));
    /* The table and one frame. Those past a cut fail when their turn comes. */
    const uint64_t table_size = (uint64_t)recording->frames * self->table_entry_size;
    CN_TRY(cn_source_require(&recording->source, self->table,
                             table_size + cn_file_layout_bytes(recording), error));
    CN_TRY(read_setup(recording, cn_load32(header + SETUP_AT), &setup_end, error));
    CN_TRY(find_blocks(recording, setup_end, error));
    if (recording->frames == 1)
        self->times = 0;
    return check_interval(recording, error);
}

static void subtract_black(const cn_recording *recording, uint32_t black, void *pixels)
{
    const size_t count = cn_frame_samples(recording);
    uint8_t *narrow = pixels;
    uint16_t *wide = pixels;
    if (recording->dtype == CORNU_UINT8)
        for (size_t i = 0; i < count; i++)
            narrow[i] -= CN_MIN(narrow[i], (uint8_t)black);
    else
        for (size_t i = 0; i < count; i++)
            wide[i] -= CN_MIN(wide[i], (uint16_t)black);
}

static cornu_status read_cine(cn_recording *recording, size_t index, void *pixels,
                              cn_frame_metadata *metadata, cn_error *error)
{
    const cine *self = recording->state;
    cn_file_layout *layout = &recording->layout;
    uint64_t start = 0, annotation_size = 0, stored_size = 0;
    CN_TRY(read_entry(recording, self->table, self->table_entry_size, index, &start, error));
    CN_TRY(read_entry(recording, start, 4, 0, &annotation_size, error));
    if (start <= self->table || annotation_size < 8)
        return cn_damaged(error, "its entry in the table of frames is damaged");
    /* The annotation ends with the size of the pixels, which shows whether rows are padded. */
    CN_TRY(read_entry(recording, start + annotation_size - 4, 4, 0, &stored_size, error));
    const size_t row_size = cn_stored_bytes(layout->coding, recording->width * recording->channels);
    const size_t padded_size = CN_ROUND_UP(row_size, 4);
    layout->row_stride =
        padded_size > row_size && stored_size == padded_size * recording->height ? padded_size : 0;
    CN_TRY(cn_file_layout_read_at(recording, start + annotation_size, pixels, error));
    uint16_t *codes = pixels;
    for (size_t i = self->is_companded ? cn_frame_samples(recording) : 0; i--;)
        codes[i] = self->linear[codes[i]];
    if (self->black_level > 0)
        subtract_black(recording, self->black_level, pixels);
    return read_clocks(recording, index, metadata, error);
}

const cn_decoder cn_cine_decoder = {.name = "cine",
                                    .state_size = sizeof(cine),
                                    .recognises = recognises_cine,
                                    .open = open_cine,
                                    .read = read_cine};
