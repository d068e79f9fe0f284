/* Raw frames on their way to the windows: without the sensor's pattern, and screened. */
#ifndef CN_SPECKLE_INTAKE_H
#define CN_SPECKLE_INTAKE_H

#include "speckle/pattern.h"
#include "speckle/screen.h"

typedef struct cn_speckle_intake {
    cn_pattern pattern;
    cn_screen screen;
    cn_image_format format; /* of `pixels`: uint8, uint16 or float32, in one channel */
    bool repairs;
    bool may_read; /* false while the caller keeps frames on a GPU */
    bool has_warned;
    const cn_buffer *pixels; /* of the last frames taken, during that call of the operation */
    cn_buffer *converted, *repaired;
} cn_speckle_intake;

cornu_status cn_speckle_intake_start(cn_speckle_intake *intake, cn_step *step, bool repairs);

/* Takes some of the frames in view: one, unless they are integers that need no conversion. It
 * rejects a lone frame that is too clipped to measure, and names any other. */
cornu_status cn_speckle_intake_take(cn_speckle_intake *intake, cn_step *step, int first, int frames,
                                    bool *is_rejected);

/* One of those frames as floats, repaired if need be. They last until the next call. */
const cn_buffer *cn_speckle_intake_floats(const cn_speckle_intake *intake, int frame);

/* Converts an image that goes with the frames, which must be one of their size. */
cornu_status cn_load_companion(cn_step *step, int port, const char *name, cn_buffer *floats);

/* The dark frame, for the pixels that the pattern leaves. */
cornu_status cn_load_dark(cn_step *step, cn_speckle_intake *intake, cn_buffer *floats);

#endif
