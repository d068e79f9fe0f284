/* Copies of a recording as one eye sees it. */
#ifndef CN_STEREO_SHEARING_H
#define CN_STEREO_SHEARING_H

#include "stereo/survey/survey.h"

typedef struct cn_shearing {
    /* False leaves the upload with this index as it is, for this draw. */
    bool (*choose)(const void *argument, size_t upload, const cn_draw *draw, cn_shear *shear);
    /* For a flat draw, of which no matrix is chosen: the separation that moves it whole, or 0. */
    double (*move_flat)(const void *argument, const cn_draw *draw);
    const void *argument;
    bool widens_backdrops; /* by as much as they move, so that they still fill the picture */
} cn_shearing;

bool cn_is_flat(const cn_survey *survey, const cn_shearing *shearing, const cn_draw *draw);

/* A copy up to the end of a frame. Clear it also after a failure. */
cornu_status cn_copy_sheared(const cn_survey *survey, const cn_trace *source, uint32_t last_frame,
                             cn_shearing shearing, cn_trace *copy, cn_error *error);

#endif
