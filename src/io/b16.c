/* PCO's .b16: one frame of 16 bits, which may begin with the camera's time stamp. */
#include "io/decoder.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { HEADER_LENGTH_AT = 8, WIDTH_AT = 12, HEIGHT_AT = 16, SHORTEST_HEADER = 20 };

/* Each pixel of the stamp holds two decimal digits, after four pixels of frame number. */
enum { CENTURY = 4, YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, HUNDREDTHS, STAMP_PIXELS = 14 };

static bool recognises_b16(const uint8_t *head)
{
    return memcmp(head, "PCO-", 4) == 0;
}

/* Seconds since 1970 by the camera's clock; NaN if these pixels are no stamp. */
static double decode_stamp(const uint8_t *pixels, int shift)
{
    int parts[STAMP_PIXELS];
    for (size_t i = 0; i < STAMP_PIXELS; i++) {
        const int pixel = (int)cn_load16(pixels + 2 * i), code = pixel >> shift;
        if (code << shift != pixel || code >> 4 > 9 || (code & 15) > 9)
            return NAN;
        parts[i] = 10 * (code >> 4) + (code & 15);
    }
    /* A dark frame can look like digits, but hardly like a date behind a number that starts low. */
    if (parts[0] >= 10 || parts[CENTURY] != 20 || parts[MONTH] < 1 || parts[MONTH] > 12 ||
        parts[DAY] < 1 || parts[DAY] > 31 || parts[HOUR] > 23 || parts[MINUTE] > 59 ||
        parts[SECOND] > 59)
        return NAN;
    struct tm date = {.tm_year = 100 + parts[YEAR],
                      .tm_mon = parts[MONTH] - 1,
                      .tm_mday = parts[DAY],
                      .tm_hour = parts[HOUR],
                      .tm_min = parts[MINUTE],
                      .tm_sec = parts[SECOND]};
    const int *fraction = parts + HUNDREDTHS;
    return (double)timegm(&date) + (fraction[0] * 10000 + fraction[1] * 100 + fraction[2]) / 1e6;
}

static cornu_status read_stamp(cn_recording *recording, cn_error *error)
{
    uint8_t pixels[2 * STAMP_PIXELS];
    if (recording->width < (size_t)2 * STAMP_PIXELS)
        return CORNU_OK;
    CN_TRY(
        cn_source_read(&recording->source, recording->layout.offset, pixels, sizeof pixels, error));
    /* Cameras of 14, 12 or 10 bits may align their pixels, the stamp too, to the high end. */
    for (int shift = 0; shift <= 6 && isnan(recording->metadata.time_s); shift += 2)
        recording->metadata.time_s = decode_stamp(pixels, shift);
    return CORNU_OK;
}

static cornu_status open_b16(cn_recording *recording, cn_error *error)
{
    uint8_t header[SHORTEST_HEADER];
    CN_TRY(cn_source_read(&recording->source, 0, header, sizeof header, error));
    recording->layout = (cn_file_layout){.coding = cn_plain_coding(CORNU_UINT16, false),
                                         .offset = cn_load32(header + HEADER_LENGTH_AT)};
    if (recording->layout.offset < SHORTEST_HEADER)
        return cn_damaged(error, "its .b16 header is damaged");
    CN_TRY(cn_set_shape(recording, CORNU_UINT16, cn_load32(header + WIDTH_AT),
                        cn_load32(header + HEIGHT_AT), 1, error));
    CN_TRY(cn_file_layout_set_frames(recording, 1, error));
    return read_stamp(recording, error);
}

static cornu_status read_b16(cn_recording *recording, size_t index, void *pixels,
                             cn_frame_metadata *metadata, cn_error *error)
{
    CN_TRY(cn_file_layout_read(recording, index, pixels, metadata, error));
    /* The pixels beside the stamp are as bright as those that it hides, and as speckled. */
    uint16_t *row = pixels;
    if (isfinite(recording->metadata.time_s) && !recording->options.stored)
        memcpy(row, row + STAMP_PIXELS, STAMP_PIXELS * sizeof *row);
    return CORNU_OK;
}

const cn_decoder cn_b16_decoder = {
    .name = "b16", .recognises = recognises_b16, .open = open_b16, .read = read_b16};
