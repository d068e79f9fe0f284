/* One pass over a recording: its frames, its matrix parameters, and every upload of one that a draw
 * call used, with the kind of pass that it served. */
#ifndef CN_STEREO_SURVEY_SURVEY_H
#define CN_STEREO_SURVEY_SURVEY_H

#include "stereo/survey/records.h"

/* Clear the survey also after a failure. */
cornu_status cn_survey_take(cn_source *source, cn_survey *survey, cn_error *error);
void cn_survey_clear(cn_survey *survey);

/* Marks a frame, and the earlier ones that last drew into textures which it may show. */
cornu_status cn_survey_mark_needed(const cn_survey *survey, uint32_t frame, bool *frames,
                                   cn_error *error);

#endif
