/* Colour maps, resolved so that a frame holds the picture as it looks. */
#ifndef CN_IO_PALETTE_H
#define CN_IO_PALETTE_H

#include <stddef.h>
#include <stdint.h>

typedef struct cn_palette {
    uint8_t colours[256][4]; /* red, green, blue, alpha; black where the file gives none */
} cn_palette;

/* 1 for the 8-bit map of greys that monochrome cameras write, else 3. */
size_t cn_palette_channels(const cn_palette *palette, unsigned index_bits);

/* In place: `pixels` begins with `count` indices, and has room for their colours. */
void cn_palette_apply(const cn_palette *palette, size_t channels, uint8_t *pixels, size_t count);

#endif
