#include "io/unicode.h"

#include "io/source.h"

#include <stdlib.h>
#include <string.h>

enum { REPLACEMENT = 0xfffd };

static bool is_utf8(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size;) {
        const unsigned lead = bytes[i++];
        if (lead < 0x80)
            continue;
        if (lead < 0xc2 || lead > 0xf4)
            return false;
        for (int more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3; more > 0; more--)
            if (i == size || (bytes[i++] & 0xc0) != 0x80)
                return false;
    }
    return true;
}

static char *put_letter(char *text, uint32_t letter)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    *text++ = (char)(leads[more] | letter >> 6 * more);
    while (more--)
        *text++ = (char)(0x80 | (letter >> 6 * more & 0x3f));
    return text;
}

static char *from_utf16(const uint8_t *bytes, size_t size, bool big_endian, char *text)
{
    for (size_t i = 0; i + 2 <= size; i += 2) {
        uint32_t letter = (uint32_t)cn_load(bytes + i, 2, big_endian);
        const uint32_t next = i + 4 <= size ? (uint32_t)cn_load(bytes + i + 2, 2, big_endian) : 0;
        if (letter >> 10 == 0x36 && next >> 10 == 0x37) {
            letter = 0x10000 + ((letter & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        }
        text = put_letter(text, letter >> 11 == 0x1b ? REPLACEMENT : letter);
    }
    return text;
}

static char *from_windows_1252(const uint8_t *bytes, size_t size, char *text)
{
    /* Where it differs from Latin-1: 0x80 to 0x9f. */
    static const uint16_t letters[32] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    for (size_t i = 0; i < size; i++)
        text = put_letter(text, bytes[i] >> 5 == 4 ? letters[bytes[i] & 31] : bytes[i]);
    return text;
}

cornu_status cn_as_utf8(const char **text, size_t *size, char **converted, cn_error *error)
{
    const uint8_t *bytes = (const uint8_t *)*text;
    const uint32_t first = *size >= 2 ? cn_load16(bytes) : 0x2020;
    const bool big_endian = first == 0xfffe || (first & 0xff) == 0;
    const bool is_utf16 = big_endian || first == 0xfeff || first >> 8 == 0;
    *converted = NULL;
    if (is_utf16 || !is_utf8(bytes, *size)) {
        *converted = malloc(cn_times(*size, 3));
        if (!*converted)
            return cn_out_of_memory(error);
        const char *end = is_utf16 ? from_utf16(bytes, *size, big_endian, *converted)
                                   : from_windows_1252(bytes, *size, *converted);
        *text = *converted;
        *size = (size_t)(end - *converted);
    }
    while (*size >= 3 && memcmp(*text, "\xef\xbb\xbf", 3) == 0) {
        *text += 3;
        *size -= 3;
    }
    return CORNU_OK;
}
