/* From a recorded frame to its contrast: (frame - dark) / (background - dark) - 1, with a mean near
 * zero. Without a background, the beam is estimated from the frame itself. A colour
 * mosaic, or odd and even gains, are taken out first. */
#ifndef CN_HOLO_CONTRAST_H
#define CN_HOLO_CONTRAST_H

#include "holo/optics.h"
#include "holo/rim.h"
#include "image/exposure.h"

/* An operation that takes holograms declares these inputs first, and these parameters. */
enum { CN_HOLOGRAM_PORT, CN_BACKGROUND_PORT, CN_DARK_PORT };

// clang-format off
#define CN_HOLOGRAM_INPUTS                                                                         \
    {.name = "hologram", .type = CN_IMAGE, .use = CN_REQUIRED, .help = "The recorded frames"},     \
    {.name = "background", .type = CN_IMAGE, .use = CN_CONSTANT, .sized_as = "hologram",            \
     .help = "The same view without particles; frames are divided by it"},                         \
    {.name = "dark", .type = CN_IMAGE, .use = CN_CONSTANT, .sized_as = "hologram",                  \
     .help = "A frame without light; it is subtracted from frames and background"}

#define CN_CONTRAST_PARAMETERS                                                                     \
    {.name = "flatten", .type = CN_CHOICE, .choices = "auto|none", .default_value = "auto",        \
     .help = "Without a background, divide by the beam's smooth profile, or only by the mean"}
// clang-format on

typedef struct cn_contrast cn_contrast;

/* Call it in `prepare`. Its buffers belong to step->arena. The beam is smoothed over at least
 * `least_sigma` pixels. */
cornu_status cn_contrast_create(cn_step *step, const cn_geometry *geometry, double least_sigma,
                                cn_contrast **contrast);
void cn_contrast_destroy(cn_contrast *contrast);

/* Call it in `process`. Gives height x width floats on the device, valid until the next call. */
cornu_status cn_contrast_run(cn_contrast *contrast, cn_step *step, const cn_buffer **image);

/* The same, but a beam's rim and the dark beyond it are left out of the beam's profile, and fade to
 * 0. With flatten=none and no background, no rim is sought. */
cornu_status cn_contrast_run_within(cn_contrast *contrast, cn_step *step, cn_rim *rim,
                                    const cn_buffer **image);

/* After cn_contrast_run: the frame as recorded, on the device, in the hologram's own format. */
const cn_buffer *cn_contrast_recorded(const cn_contrast *contrast);

/* After cn_contrast_run: the profile that flattened the frame, or NULL if none did. */
const cn_smooth *cn_contrast_profile(const cn_contrast *contrast, const cn_step *step);

/* After cn_contrast_run: that of the hologram or the background. It is not known without one. */
const cn_exposure *cn_contrast_exposure(const cn_contrast *contrast, int port);

/* Makes the last image that of a frame without particles. */
void cn_contrast_blank(cn_contrast *contrast);

#endif
