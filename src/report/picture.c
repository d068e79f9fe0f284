#include "report/picture.h"

#include "core/arithmetic.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

/* Each grey is the mean of a square of `factor` values a side. */
static void shrink(cn_picture picture, int factor, uint8_t *greys)
{
    for (int top = 0; top < picture.height; top += factor)
        for (int left = 0; left < picture.width; left += factor) {
            const int right = CN_MIN(left + factor, picture.width);
            const int bottom = CN_MIN(top + factor, picture.height);
            float sum = 0;
            for (int y = top; y < bottom; y++)
                for (int x = left; x < right; x++)
                    sum += picture.values[(size_t)y * picture.width + x];
            *greys++ = cn_grey(picture.levels, sum / (float)((right - left) * (bottom - top)));
        }
}

/* NULL when memory ran out. */
static uint8_t *encode(cn_picture picture, int factor, size_t *size)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)CN_DIVIDE_UP(picture.width, factor),
                       .height = (png_uint_32)CN_DIVIDE_UP(picture.height, factor),
                       .format = PNG_FORMAT_GRAY};
    *size = PNG_IMAGE_PNG_SIZE_MAX(image);
    uint8_t *greys = malloc((size_t)image.width * image.height), *bytes = malloc(*size);
    if (greys)
        shrink(picture, factor, greys);
    if (!greys || !bytes || !png_image_write_to_memory(&image, bytes, size, 0, greys, 0, NULL)) {
        free(bytes);
        bytes = NULL;
    }
    free(greys);
    return bytes;
}

cornu_status cn_picture_png(cn_picture picture, void **bytes, size_t *size, cn_error *error)
{
    *bytes = encode(picture, 1, size);
    return *bytes ? CORNU_OK : cn_out_of_memory(error);
}

static char *write_base64(const uint8_t *bytes, size_t size, char *text)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    for (size_t first = 0; first < size; first += 3) {
        uint32_t bits = 0;
        for (size_t i = first; i < first + 3; i++)
            bits = bits << 8 | (i < size ? bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            *text++ = digits[first + i <= size ? bits >> (18 - 6 * i) & 63 : 64];
    }
    return text;
}

json_t *cn_picture_url(cn_picture picture, int longest)
{
    static const char prefix[] = "data:image/png;base64,";
    size_t size = 0;
    uint8_t *bytes =
        encode(picture, CN_DIVIDE_UP(CN_MAX(picture.width, picture.height), longest), &size);
    char *text = bytes ? malloc(sizeof prefix + CN_DIVIDE_UP(size, 3) * 4) : NULL;
    json_t *url = NULL;
    if (text) {
        const char *end = write_base64(bytes, size, stpcpy(text, prefix));
        url = json_stringn_nocheck(text, (size_t)(end - text));
    }
    free(bytes);
    free(text);
    return url;
}
