/* Two formats of speckle laboratories, neither with a signature. Their authors read them in MATLAB;
 * here, the pixels that follow each other in the file are a row. */
#include "io/decoder.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Dunn's raw bursts: four 16-bit numbers, then bytes. */
enum { DUNN_HEIGHT = 0, DUNN_WIDTH = 2, DUNN_COUNT = 4, DUNN_EXPOSURE_MS = 6, DUNN_PIXELS = 8 };

/* Known by its size. One that is cut short needs the usual name too, such as raw.0001. */
static bool is_dunn(cn_recording *recording, const uint8_t *head)
{
    const uint64_t frame_size =
        (uint64_t)cn_load16(head + DUNN_HEIGHT) * cn_load16(head + DUNN_WIDTH);
    const uint64_t whole_size = DUNN_PIXELS + frame_size * cn_load16(head + DUNN_COUNT);
    const uint64_t size = recording->source.size;
    return frame_size > 1 && size >= DUNN_PIXELS + frame_size &&
           (size == whole_size || (size < whole_size && cn_path_ends_in_number(recording->path)));
}

static cornu_status open_dunn(cn_recording *recording, cn_error *error)
{
    uint8_t header[DUNN_PIXELS];
    CN_TRY(cn_source_read(&recording->source, 0, header, sizeof header, error));
    recording->layout =
        (cn_file_layout){.coding = cn_plain_coding(CORNU_UINT8, false), .offset = DUNN_PIXELS};
    recording->metadata.exposure_s =
        cn_positive_or_unknown(cn_load16(header + DUNN_EXPOSURE_MS) / 1e3);
    CN_TRY(cn_set_shape(recording, CORNU_UINT8, cn_load16(header + DUNN_WIDTH),
                        cn_load16(header + DUNN_HEIGHT), 1, error));
    return cn_file_layout_set_frames(recording, cn_load16(header + DUNN_COUNT), error);
}

const cn_decoder cn_dunn_decoder = {
    .name = "dunn-raw", .claims = is_dunn, .open = open_dunn, .read = cn_file_layout_read};

/* Postnov's .rls: a header of 64-bit numbers, then a 64-bit time before each frame. */
enum { RLS_SIDES = 0, RLS_COUNT = 16, RLS_INTERVAL_MS = 24, RLS_MARK = 32, RLS_VERSION = 36 };
enum { RLS_SAMPLE_SIZE = 44, RLS_FIELDS_SIZE = 52, RLS_FRAMES = 30 * 1024, RLS_STAMP_SIZE = 8 };

typedef struct rls {
    uint64_t first_stamp;
    double tick_s; /* 0 where the stamps are of no use */
} rls;

static bool is_rls(cn_recording *recording, const uint8_t *head)
{
    (void)head;
    return cn_path_has_extension(recording->path, "rls");
}

/* The sum of the steps between samples that lie `width` apart, at the start of the first frame. */
static double roughness(const cn_recording *recording, const void *samples, size_t count,
                        size_t width)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs(cn_sample_value(recording->dtype, samples, i + width) -
                    cn_sample_value(recording->dtype, samples, i));
    return sum;
}

/* Releases of the recorder disagree on the order of the sides. At the true width, a pixel resembles
 * the one below it. */
static cornu_status check_sides(cn_recording *recording, cn_error *error)
{
    enum { MOST_SAMPLES = 1 << 18, LEAST_SAMPLES = 1 << 10 };
    const size_t width = recording->width, height = recording->height;
    const size_t count = CN_MIN(width * height - CN_MAX(width, height), MOST_SAMPLES);
    if (count < LEAST_SAMPLES)
        return CORNU_OK;
    const size_t needed = count + CN_MAX(width, height);
    const size_t size = needed * cn_dtype_size(recording->dtype);
    CN_TRY(cn_scratch_reserve(&recording->scratch, size, error));
    void *samples = recording->scratch.bytes;
    CN_TRY(cn_source_read(&recording->source, recording->layout.offset, samples, size, error));
    cn_decode_samples(recording->layout.coding, recording->dtype, samples, needed, samples);
    if (roughness(recording, samples, count, height) <
        0.9 * roughness(recording, samples, count, width)) {
        recording->width = height;
        recording->height = width;
    }
    return CORNU_OK;
}

static bool read_stamp(cn_recording *recording, size_t index, uint64_t *stamp)
{
    uint8_t bytes[RLS_STAMP_SIZE] = {0};
    const uint64_t at = RLS_FRAMES + index * recording->layout.frame_stride;
    const cornu_status status =
        cn_source_read(&recording->source, at, bytes, sizeof bytes, &(cn_error){""});
    *stamp = cn_load(bytes, sizeof bytes, false);
    return status == CORNU_OK;
}

/* Stamps are in microseconds, or in the unit that makes them agree with the header's interval. */
static void find_times(cn_recording *recording, double stated_s)
{
    rls *self = recording->state;
    const uint64_t held = (recording->source.size - RLS_FRAMES) / recording->layout.frame_stride;
    const size_t last = CN_MIN(held, (uint64_t)recording->frames) - 1;
    uint64_t last_stamp = 0;
    recording->metadata.interval_s = cn_positive_or_unknown(stated_s);
    if (!read_stamp(recording, 0, &self->first_stamp) ||
        !read_stamp(recording, last, &last_stamp) || last_stamp <= self->first_stamp)
        return;
    const double ticks = (double)(last_stamp - self->first_stamp) / (double)last;
    self->tick_s = stated_s > 0 ? pow(1e3, round(log10(stated_s / ticks) / 3)) : 1e-6;
    cn_set_measured_interval(recording, ticks * self->tick_s);
}

static cornu_status open_rls(cn_recording *recording, cn_error *error)
{
    uint8_t header[RLS_FIELDS_SIZE];
    CN_TRY(cn_source_read(&recording->source, 0, header, sizeof header, error));
    const bool has_version = memcmp(header + RLS_MARK, "Ver.", 4) == 0;
    const uint64_t sample_size = has_version && cn_load(header + RLS_VERSION, 8, false) > 1
                                     ? cn_load(header + RLS_SAMPLE_SIZE, 8, false)
                                     : 1;
    if (sample_size != 1 && sample_size != 2)
        return cn_damaged(error, "its .rls header is damaged: a pixel is not 1 or 2 bytes");
    const cornu_dtype dtype = sample_size == 1 ? CORNU_UINT8 : CORNU_UINT16;
    const uint64_t sides[] = {cn_load(header + RLS_SIDES, 8, false),
                              cn_load(header + RLS_SIDES + 8, 8, false)};
    CN_TRY(cn_set_shape(recording, dtype, sides[has_version], sides[!has_version], 1, error));
    recording->layout =
        (cn_file_layout){.coding = cn_plain_coding(dtype, false),
                         .offset = RLS_FRAMES + RLS_STAMP_SIZE,
                         .frame_stride = RLS_STAMP_SIZE + cn_frame_bytes(recording)};
    CN_TRY(cn_file_layout_set_frames(recording, cn_load(header + RLS_COUNT, 8, false), error));
    find_times(recording, (double)cn_load(header + RLS_INTERVAL_MS, 8, false) / 1e3);
    return check_sides(recording, error);
}

static cornu_status read_rls(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    const rls *self = recording->state;
    uint64_t stamp = 0;
    if (self->tick_s > 0 && read_stamp(recording, index, &stamp) && stamp >= self->first_stamp)
        metadata->time_s = (double)(stamp - self->first_stamp) * self->tick_s;
    return cn_file_layout_read(recording, index, pixels, metadata, error);
}

const cn_decoder cn_rls_decoder = {
    .name = "rls", .state_size = sizeof(rls), .claims = is_rls, .open = open_rls, .read = read_rls};
