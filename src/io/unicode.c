#include "io/unicode.h"

#include "core/arithmetic.h"
#include "io/source.h"
#include "os/language.h"

#include <stdlib.h>
#include <string.h>

static bool is_ascii(const char *bytes, size_t size)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (unsigned char)bytes[i];
    return bits < 128;
}

/* `size` is that of the bytes, and then of the text. No letter grows more than threefold. */
static cornu_status convert(const char *encoding, const char *bytes, size_t *size, char *text,
                            cn_error *error)
{
    size_t left = *size;
    const ptrdiff_t made = cn_recode(encoding, bytes, &left, text);
    if (made < 0)
        return cn_fail(error, CORNU_ERROR_FILE, "this system cannot read %s", encoding);
    if (left > 0)
        return cn_damaged(error, "byte %zu is not text in %s; save the file as UTF-8",
                          *size - left + 1, encoding);
    *size = (size_t)made;
    return CORNU_OK;
}

/* NULL for text in single bytes. */
static const char *wide_encoding(const char *bytes, size_t size)
{
    const uint32_t first = size >= 2 ? cn_load16((const uint8_t *)bytes) : 0x2020;
    return first == 0xfffe || (first & 0xff) == 0 ? "UTF-16BE"
           : first == 0xfeff || first >> 8 == 0   ? "UTF-16LE"
                                                  : NULL;
}

const char *cn_binary_kind(const char *bytes, size_t size)
{
    static const struct {
        char start[5];
        const char *kind;
    } signatures[] = {{"PK\3\4", "a ZIP archive or a workbook"},
                      {"\xd0\xcf\x11\xe0", "an old workbook"},
                      {"II*\0", "a TIFF image"},
                      {"MM\0*", "a TIFF image"},
                      {"\x89PNG", "a PNG image"},
                      {"\x89HDF", "an HDF5 or netCDF file"},
                      {"\x93NUM", "a NumPy array"}};
    for (size_t i = 0; size >= 4 && i < CN_COUNT(signatures); i++)
        if (memcmp(bytes, signatures[i].start, 4) == 0)
            return signatures[i].kind;
    if (size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0)
        return "a gzip archive";
    bool has_zero = false;
    if (wide_encoding(bytes, size))
        for (size_t i = 0; !has_zero && i + 1 < size; i += 2)
            has_zero = !bytes[i] && !bytes[i + 1];
    else
        has_zero = size > 0 && memchr(bytes, '\0', size);
    return has_zero ? "a binary file" : NULL;
}

cornu_status cn_as_utf8(const char **text, size_t *size, char **converted, cn_error *error)
{
    const char *encoding = wide_encoding(*text, *size);
    *converted = malloc(cn_plus(cn_times(*size, 3), 1));
    if (!*converted)
        return cn_out_of_memory(error);
    cornu_status status = CORNU_OK;
    if (!encoding && *size > 0 && is_ascii(*text, *size))
        memcpy(*converted, *text, *size);
    else
        status = convert(encoding ? encoding : "UTF-8", *text, size, *converted, error);
    if (status == CORNU_ERROR_DATA && !encoding)
        status = convert("WINDOWS-1252", *text, size, *converted, error);
    const char *kind = status == CORNU_ERROR_DATA ? cn_binary_kind(*text, *size) : NULL;
    if (kind)
        cn_error_set(error, "it is %s, not text", kind);
    if (status != CORNU_OK) {
        free(*converted);
        *converted = NULL;
        return status;
    }
    (*converted)[*size] = '\0';
    for (*text = *converted; strncmp(*text, "\xef\xbb\xbf", 3) == 0; *text += 3)
        *size -= 3;
    return CORNU_OK;
}
