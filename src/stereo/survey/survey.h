/* One pass over a recording: its frames, its draws, its matrix parameters, and every upload of one
 * that a draw used, with the kind of pass that it served. */
#ifndef CN_STEREO_SURVEY_SURVEY_H
#define CN_STEREO_SURVEY_SURVEY_H

#include "stereo/survey/records.h"

/* Clear the survey also after a failure. */
cornu_status cn_survey_take(cn_source *source, cn_survey *survey, cn_error *error);
void cn_survey_clear(cn_survey *survey);

/* A sky dome, a clearing of the depth and a landscape make the same calls as a landscape, a
 * clearing and a hand. The survey goes by the vertices; this takes the first part for the sky
 * instead. */
void cn_survey_assume_sky_pass(cn_survey *survey);

static inline cn_gl_binding cn_binding_of(const cn_survey *survey, const cn_draw *draw,
                                          uint32_t index)
{
    return survey->bindings.items[draw->first_binding + index];
}

/* Marks a frame, and the earlier ones that last drew into textures which it may show. */
cornu_status cn_survey_mark_needed(const cn_survey *survey, uint32_t frame, bool *frames,
                                   cn_error *error);

#endif
