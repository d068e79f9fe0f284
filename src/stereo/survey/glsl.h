/* The words of a shader's source, after its preprocessor. This is enough of GLSL to read
 * declarations: macros with parameters are not expanded. */
#ifndef CN_STEREO_SURVEY_GLSL_H
#define CN_STEREO_SURVEY_GLSL_H

#include "stereo/containers.h"

/* A name, a number or an operator. It points into the source. */
typedef struct cn_token {
    const char *text;
    size_t length;
} cn_token;

typedef CN_LIST(cn_token) cn_tokens;

cornu_status cn_glsl_tokens(const char *source, size_t size, cn_tokens *tokens, cn_error *error);

typedef struct cn_token_cursor {
    const cn_token *next, *end;
} cn_token_cursor;

bool cn_token_is(cn_token token, const char *text);
uint64_t cn_token_key(cn_token token);

/* An empty token at the end. */
cn_token cn_token_take(cn_token_cursor *cursor);

/* Steps over the next token if it is this one. */
bool cn_token_accept(cn_token_cursor *cursor, const char *text);

/* Steps over an integer expression. Names have the values in the map, or 0. */
int32_t cn_glsl_evaluate(cn_token_cursor *cursor, const cn_map *constants);

#endif
