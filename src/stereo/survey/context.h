/* The state of a context that display lists can change too: the fixed-function matrices, and how
 * depth is tested. */
#ifndef CN_STEREO_SURVEY_CONTEXT_H
#define CN_STEREO_SURVEY_CONTEXT_H

#include "stereo/matrix.h"
#include "stereo/trace/reader.h"

/* A call, as a display list holds it. */
typedef struct cn_gl_command {
    cn_gl_action action;
    uint8_t argument;       /* of its function */
    uint32_t mode;          /* of the matrix that it names, or 0 for the current one */
    uint32_t first, second; /* its arguments as integers */
    uint64_t vertices;      /* that it draws, roughly */
    cn_matrix given;        /* its matrix, or its arguments as numbers */
} cn_gl_command;

cn_gl_command cn_gl_command_of(const cn_trace_event *event);

typedef struct cn_gl_settings {
    bool has_depth_test, masks_depth, has_scissors;
    uint16_t depth_function, matrix_mode;
    uint32_t texture_unit, texture; /* the latter of unit 0 */
    double depth_range[2], scissor_area;
    uint64_t viewport; /* only in saved settings, as is the mask of what was saved */
    uint32_t mask;
} cn_gl_settings;

/* As deep as Mesa's. */
enum { CN_MATRIX_STACK = 32, CN_STATE_STACK = 16 };

typedef struct cn_matrix_stack {
    cn_matrix matrices[CN_MATRIX_STACK];
    int top;
    uint32_t upload; /* that holds the top, plus one, until a command touches the stack */
} cn_matrix_stack;

typedef struct cn_gl_context {
    cn_gl_settings settings, saved[CN_STATE_STACK];
    int saved_count;
    cn_matrix_stack modelview, projection;
    uint32_t list; /* the index of the display list that is being defined, plus one */
    bool runs_list;
    uint32_t open_draw; /* that awaits its glEnd, plus one */
} cn_gl_context;

void cn_gl_context_start(cn_gl_context *context);

/* The viewport is kept elsewhere, but saved and restored with the rest. */
void cn_gl_context_obey(cn_gl_context *context, const cn_gl_command *command, uint64_t *viewport);

/* NULL for other modes than those two. */
cn_matrix_stack *cn_gl_context_stack(cn_gl_context *context, uint32_t mode);

#endif
