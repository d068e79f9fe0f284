/* Frames in which no particle could be found, had there been one. */
#ifndef CN_HOLO_USABILITY_H
#define CN_HOLO_USABILITY_H

#include "holo/contrast.h"

/* After cn_contrast_run: whether the frame is plainly clipped or unlit, and why. */
bool cn_hologram_is_unusable(const cn_step *step, const cn_contrast *contrast, cn_error *cause);

/* For operations that go on with such a frame. True if it has warned. */
bool cn_warn_if_unusable(cn_step *step, const cn_contrast *contrast);

/* For a frame that gave no particles: rejects it if it is the sensor's black level and noise, which
 * only its dimness tells from an empty beam. */
cornu_status cn_reject_if_dim(cn_step *step, const cn_contrast *contrast);

#endif
