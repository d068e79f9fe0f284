/* The warning that a reconstruction cuts or wraps a good part of a hologram's light. */
#ifndef CN_HOLO_ALIASING_H
#define CN_HOLO_ALIASING_H

#include "fft/fft.h"
#include "holo/optics.h"

typedef struct cn_aliasing_check {
    cn_geometry geometry;
    /* Fringes stay in the frame up to these frequencies, in cycles a pixel. */
    double limit_x, limit_y;
    int width, height; /* of the transform */
    bool is_due;       /* false where no hologram could alias, and once it is done */
    cn_fft *fft;
    cn_buffer *waves, *row_sums;
    float *sums;
} cn_aliasing_check;

/* Call it in `prepare`. Its buffers belong to step->arena. Destroy it also after a failure. */
cornu_status cn_aliasing_check_create(cn_step *step, const cn_geometry *geometry,
                                      cn_aliasing_check *check);
void cn_aliasing_check_destroy(cn_aliasing_check *check);

/* Only the first frame is looked at, as reading waits for the device. */
cornu_status cn_aliasing_check_run(cn_aliasing_check *check, cn_step *step,
                                   const cn_buffer *contrast);

#endif
