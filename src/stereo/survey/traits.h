/* What a shader's source says of how it places vertices. */
#ifndef CN_STEREO_SURVEY_TRAITS_H
#define CN_STEREO_SURVEY_TRAITS_H

#include "stereo/survey/glsl.h"

enum {
    CN_PLACES_VERTICES = 1,
    CN_READS_FIXED_PROJECTION = 2,
    CN_SETS_Z_TO_W = 4,  /* as a sky box does */
    CN_SETS_Z_TO_ONE = 8 /* a flat shape on the far plane */
};
typedef unsigned cn_shader_traits;

cn_shader_traits cn_shader_traits_of(cn_token_cursor shader);

#endif
