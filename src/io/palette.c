#include "io/palette.h"

#include <stdbool.h>

size_t cn_palette_channels(const cn_palette *palette, unsigned index_bits)
{
    for (size_t i = 0; i < 256; i++) {
        const uint8_t *colour = palette->colours[i];
        if (colour[0] != colour[1] || colour[0] != colour[2])
            return 3;
    }
    return index_bits == 8 ? 1 : 3;
}

static bool is_ramp(const cn_palette *palette)
{
    for (size_t i = 0; i < 256; i++)
        if (palette->colours[i][0] != i)
            return false;
    return true;
}

void cn_palette_apply(const cn_palette *palette, size_t channels, uint8_t *pixels, size_t count)
{
    if (channels == 1 && is_ramp(palette))
        return;
    /* Backwards, so that no colour lands on an index that is still needed. */
    while (count--) {
        const uint8_t *colour = palette->colours[pixels[count]];
        for (size_t channel = 0; channel < channels; channel++)
            pixels[count * channels + channel] = colour[channel];
    }
}
