/* Recovers the light on the sensor, with its phase, from a hologram of objects anywhere in a range.
 *
 * As in retrieval.h, the objects are thin masks that brighten nothing, and each step gives their
 * light the recorded amplitude. Here the masks of a few planes explain the hologram together, and
 * what is kept of each is its strong edges: those stay compact even where a large or clear object
 * overlaps its twin. Thresholds fall from the strongest edge towards the noise, so faint objects
 * fare like dark ones. */
#ifndef CN_HOLO_VOLUME_RETRIEVAL_H
#define CN_HOLO_VOLUME_RETRIEVAL_H

#include "fft/fft.h"
#include "holo/optics.h"

enum { CN_MOST_MASKS = 8 };

/* Lengths are in pixels. Images and spectra are padded, and the frame is at their top left. */
typedef struct cn_volume_retrieval {
    cn_device *device;
    int frame_width, frame_height, width, height;
    float wavelength;
    int count;
    float depths[CN_MOST_MASKS];
    cn_fft *fft;

    /* Spectra on the sensor: of each mask's light, of their sum now and a step before, and of what
     * the hologram asks for. */
    cn_buffer *lights[CN_MOST_MASKS], *sum, *former, *wanted;
    cn_buffer *amplitude, *waves, *scratch, *shares, *peaks, *row_sums, *thresholds, *misfits;
} cn_volume_retrieval;

/* The geometry's planes lie on one side of the sensor. Destroy it also after a failure. */
cornu_status cn_volume_retrieval_create(cn_volume_retrieval *retrieval, cn_arena *arena,
                                        const cn_geometry *geometry, cn_error *error);
void cn_volume_retrieval_destroy(cn_volume_retrieval *retrieval);

/* All three are floats of the frame's size, on the sensor's own grid. The last two get the field,
 * less the beam. What no mask explains is in it as in a plain reconstruction, with its twin. */
void cn_volume_retrieval_run(const cn_volume_retrieval *retrieval, const cn_buffer *contrast,
                             cn_buffer *real, cn_buffer *imaginary);

#endif
