/* The user's trace, surveyed, and excerpts of it. The trace itself is only read. */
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

#define CN_NO_FRAME UINT32_MAX

/* The last frame with a fair number of the draws that count, or CN_NO_FRAME. Recordings tend to end
 * in a menu or a parting screen, which has few or none. */
uint32_t cn_last_full_frame(const cn_survey *survey,
                            bool (*counts)(const void *argument, const cn_draw *draw),
                            const void *argument);

#endif
