/* The user's trace, surveyed, and sheared copies of it. The trace itself is only read. */
#ifndef CN_STEREO_RECORDING_H
#define CN_STEREO_RECORDING_H

#include "stereo/survey/survey.h"

/* Starts as zeros. */
typedef struct cn_gl_recording {
    cn_trace trace;
    cn_survey survey;
} cn_gl_recording;

/* Fails for one that draws with no 4x4 matrix. Clear the recording also after a failure. */
cornu_status cn_gl_recording_open(const char *path, cn_gl_recording *recording, cn_error *error);
void cn_gl_recording_clear(cn_gl_recording *recording);

/* An excerpt of `source`, which is the recording or an excerpt that has these frames. */
cornu_status cn_excerpt_frames(const cn_survey *survey, const cn_trace *source,
                               const uint32_t *frames, size_t count, cn_trace *excerpt,
                               cn_error *error);

typedef struct cn_shearing {
    /* False leaves the upload with this index as it is. */
    bool (*choose)(const void *argument, size_t upload, cn_shear *shear);
    const void *argument;
} cn_shearing;

/* A copy up to the end of a frame, with the source's numbers for its calls. */
cornu_status cn_copy_sheared(const cn_survey *survey, const cn_trace *source, uint32_t last_frame,
                             cn_shearing shearing, cn_trace *copy, cn_error *error);

#endif
