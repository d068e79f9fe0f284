#include "io/stamp.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* Each pixel of the stamp holds two decimal digits, after four pixels of frame number. */
enum { CENTURY = 4, YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, HUNDREDTHS };

/* Lettering is about 290 pixels wide, and starts within the first 20. */
enum { LETTER_ROWS = 7, BAND_ROWS = 8, PROBE_FIRST = 24, PROBE_END = 152, BAND_END = 320 };

bool cn_has_room_for_stamp(const cn_recording *recording)
{
    return recording->dtype == CORNU_UINT16 && recording->channels == 1 &&
           recording->width >= (size_t)2 * CN_STAMP_PIXELS;
}

static double decode_digits(const uint16_t *pixels, int shift)
{
    int parts[CN_STAMP_PIXELS];
    for (size_t i = 0; i < CN_STAMP_PIXELS; i++) {
        const int code = pixels[i] >> shift;
        if (code << shift != pixels[i] || code >> 4 > 9 || (code & 15) > 9)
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

double cn_stamp_time(const uint16_t pixels[CN_STAMP_PIXELS])
{
    double time_s = NAN;
    /* Cameras of 14, 12 or 10 bits may align their pixels, the stamp too, to the high end. */
    for (int shift = 0; shift <= 6 && isnan(time_s); shift += 2)
        time_s = decode_digits(pixels, shift);
    return time_s;
}

typedef struct lettering {
    uint16_t *pixels;
    size_t width;
    uint16_t paper, ink;
} lettering;

/* How many of a rectangle's pixels are neither paper nor ink. */
static size_t count_others(lettering text, size_t left, size_t right, size_t top, size_t bottom)
{
    size_t count = 0;
    for (size_t y = top; y < bottom; y++)
        for (size_t x = left; x < right; x++)
            count += text.pixels[y * text.width + x] != text.paper &&
                     text.pixels[y * text.width + x] != text.ink;
    return count;
}

/* Lettering has just two levels, which the picture below it has not. */
static void cover_lettering(uint16_t *pixels, size_t width)
{
    enum { PROBE_WIDTH = PROBE_END - PROBE_FIRST };
    lettering text = {pixels, width, UINT16_MAX, 0};
    for (size_t y = 0; y < LETTER_ROWS; y++)
        for (size_t x = PROBE_FIRST; x < PROBE_END; x++) {
            text.paper = CN_MIN(text.paper, pixels[y * width + x]);
            text.ink = CN_MAX(text.ink, pixels[y * width + x]);
        }
    if (text.ink - text.paper < UINT8_MAX ||
        count_others(text, PROBE_FIRST, PROBE_END, 0, LETTER_ROWS) > 0 ||
        count_others(text, PROBE_FIRST, PROBE_END, BAND_ROWS, BAND_ROWS + 1) < PROBE_WIDTH / 2)
        return;
    size_t left = PROBE_FIRST, right = PROBE_END;
    while (left > 0 && count_others(text, left - 1, left, 1, LETTER_ROWS) == 0)
        left--;
    while (right < CN_MIN(width, BAND_END) &&
           count_others(text, right, right + 1, 0, LETTER_ROWS) == 0)
        right++;
    const bool has_margin = count_others(text, left, right, LETTER_ROWS, BAND_ROWS) == 0;
    for (size_t y = 0; y < (has_margin ? BAND_ROWS : LETTER_ROWS); y++)
        memcpy(pixels + y * width + left, pixels + (y + BAND_ROWS) * width + left,
               (right - left) * sizeof *pixels);
}

void cn_cover_stamps(const cn_recording *recording, void *pixels)
{
    uint16_t *row = pixels;
    if (!cn_has_room_for_stamp(recording))
        return;
    const bool has_digits = isfinite(cn_stamp_time(row));
    if (recording->width >= PROBE_END && recording->height >= (size_t)2 * BAND_ROWS)
        cover_lettering(row, recording->width);
    if (has_digits)
        memcpy(row, row + CN_STAMP_PIXELS, CN_STAMP_PIXELS * sizeof *row);
}
