/* Finds and repairs clipping and glints, in every frame.
 *
 * Leaving out the windows that hold a clipped pixel would drop those of highest contrast. So where
 * speckle like that nearby could reach the clip level, a clipped pixel gets the value that it is
 * expected to have had. What speckle could not give is a glint or a hot pixel, and becomes NaN with
 * its surroundings, as does a tile that is over a quarter clipped. So does the rim of a dark area,
 * as a window or a run that reaches into it would take the step for contrast. */
#ifndef CN_SPECKLE_SCREEN_H
#define CN_SPECKLE_SCREEN_H

#include "operation/step.h"
#include "speckle/tiles.h"

enum { CN_MOST_SCREENED = 128 };

typedef struct cn_screen {
    cn_device *device;
    cn_tiling tiling;
    int capacity; /* in frames; 0 if all pass as they are, as those smaller than a tile do */
    cn_buffer *tiles, *remedies, *findings;
    uint32_t found[CN_MOST_SCREENED][CN_FINDINGS];
} cn_screen;

typedef struct cn_blemishes {
    bool needs_repair;
    double peak, clipped_share, lost_share;
} cn_blemishes;

/* For up to format.frames frames at a time, of uint8, uint16 or float32. `saturation` may be 0. */
void cn_screen_start(cn_screen *screen, cn_arena *arena, cn_image_format format, double saturation);

/* Waits for the device. */
cornu_status cn_screen_run(cn_screen *screen, const cn_buffer *pixels, int frames, cn_error *error);

/* These two are about one of the frames of the last run. */
cn_blemishes cn_screen_blemishes(const cn_screen *screen, int frame);
void cn_screen_repair(const cn_screen *screen, const cn_buffer *pixels, int frame,
                      cn_buffer *floats);

#endif
