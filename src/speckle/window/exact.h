/* Spatial contrast of 8-bit and 16-bit frames in one pass, from exact sums. Its time hardly depends
 * on the window. */
#ifndef CN_SPECKLE_WINDOW_EXACT_H
#define CN_SPECKLE_WINDOW_EXACT_H

#include "device/device.h"
#include "speckle/recipe.h"
#include "speckle/window/strips.h"

/* Sums over a larger window could overflow. */
enum { CN_EXACT_MAX_WINDOW = 127, CN_EXACT_MAX_FRAMES = 65535 };

typedef struct cn_exact {
    cn_device *device;
    cn_strips strips;
    cn_buffer *scratch; /* on the CPU, for each thread */
} cn_exact;

cn_exact cn_exact_create(cn_arena *arena, int width, int height, int pixel_bytes, int window);
void cn_exact_run(const cn_exact *exact, const cn_buffer *pixels, int frames, cn_recipe recipe,
                  cn_buffer *results);

#endif
