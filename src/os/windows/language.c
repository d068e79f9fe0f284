#include "os/language.h"

#include "os/windows/win32.h"

/* msvcrt.dll has no locale for one thread. Its locale stays plain unless the host itself uses that
 * library, which Python, Java and programs from Visual Studio do not. */
void *cn_plain_locale_begin(void)
{
    return NULL;
}

void cn_plain_locale_end(void *previous)
{
    (void)previous;
}

/* These give the bytes of the first letter, or 0 if it is none. */
static size_t from_utf16(const unsigned char *bytes, size_t left, bool is_big, wchar_t letter[2])
{
    for (size_t i = 0; i < 2 && 2 * i + 2 <= left; i++) {
        letter[i] = (wchar_t)(bytes[2 * i + !is_big] << 8 | bytes[2 * i + is_big]);
        if (i == 1 ? IS_LOW_SURROGATE(letter[1]) : (letter[0] & 0xf800) != 0xd800)
            return 2 * i + 2;
        if (!IS_HIGH_SURROGATE(letter[0]))
            break;
    }
    return 0;
}

static size_t from_utf8(const unsigned char *bytes, size_t left, wchar_t letter[2])
{
    const int size = *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    return (size_t)size <= left && MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS,
                                                       (const char *)bytes, size, letter, 2)
               ? (size_t)size
               : 0;
}

/* Windows turns the five bytes that mean nothing into control codes. */
static size_t from_1252(const unsigned char *bytes, wchar_t letter[2])
{
    return MultiByteToWideChar(1252, 0, (const char *)bytes, 1, letter, 1) && letter[0] >= 0xa0;
}

ptrdiff_t cn_recode(const char *encoding, const char *bytes, size_t *left, char *text)
{
    const bool is_utf8 = strcmp(encoding, "UTF-8") == 0, is_big = strcmp(encoding, "UTF-16BE") == 0,
               is_utf16 = is_big || strcmp(encoding, "UTF-16LE") == 0;
    const unsigned char *in = (const unsigned char *)bytes;
    char *out = text;
    for (size_t used = 1; *left > 0 && used > 0; in += used, *left -= used) {
        wchar_t letter[2] = {*in};
        used = is_utf16     ? from_utf16(in, *left, is_big, letter)
               : *in < 0x80 ? 1
               : is_utf8    ? from_utf8(in, *left, letter)
                            : from_1252(in, letter);
        if (used > 0 && letter[0] < 0x80)
            *out++ = (char)letter[0];
        else if (used > 0)
            out += WideCharToMultiByte(CP_UTF8, 0, letter, used == 4 ? 2 : 1, out,
                                       used == 4 ? 4 : 3, NULL, NULL);
    }
    return out - text;
}
