/* Recovers thin objects in one plane from a hologram, free of their twin image.
 *
 * An object is a mask: what it adds to the beam in its own plane. Each step gives the masks' light
 * the recorded amplitude, carries the change back, and keeps what an object can be. It brightens
 * nothing, and it is compact, whereas its twin is faint and spread out. Several depths can be tried
 * at once. Lengths are in pixels, and the grid is periodic. */
#ifndef CN_HOLO_RETRIEVAL_H
#define CN_HOLO_RETRIEVAL_H

#include "fft/fft.h"

typedef struct cn_retrieval {
    cn_buffer *amplitude; /* the input, over the beam's; negative where nothing was recorded */
    cn_buffer *masks;     /* a complex image for each depth, which is 0 outside the objects */
    cn_buffer *waves;     /* as many; see each call */

    cn_device *device;
    int width, height;
    cn_fft *fft;
    cn_buffer *depths, *power, *half_smoothed;
} cn_retrieval;

/* How a retrieval narrows down. A mask is kept where it is stronger than a threshold, which falls
 * from the first value to the last. An opaque object has the strength 1. */
typedef struct cn_retrieval_plan {
    float wavelength;
    float first_threshold, last_threshold;
    int steps;
    bool absorbs; /* the objects delay no light, which leaves far fewer masks to choose from */
} cn_retrieval_plan;

/* Destroy it also after a failure. */
cornu_status cn_retrieval_create(cn_retrieval *retrieval, cn_arena *arena, int width, int height,
                                 int most_depths, cn_error *error);
void cn_retrieval_destroy(cn_retrieval *retrieval);

/* Sets `masks`, and leaves in `waves` the least change on the sensor that their light still needs.
 */
void cn_retrieval_run(const cn_retrieval *retrieval, const cn_retrieval_plan *plan,
                      const float *depths, int count);

/* Straight after a run at one depth, gives the spectrum of the twin-free light on the sensor, less
 * the beam. It holds what the mask left out too. */
void cn_retrieval_spectrum(const cn_retrieval *retrieval, float wavelength, cn_buffer *spectrum);

/* Fills `waves` with the light of such a spectrum at these depths. */
void cn_retrieval_refocus(const cn_retrieval *retrieval, float wavelength,
                          const cn_buffer *spectrum, const float *depths, int count);

#endif
