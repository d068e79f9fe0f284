/* The part of OpenGL's state that a survey follows. programs.c, buffers.c and framebuffers.c each
 * follow their own calls, and ignore the rest. */
#ifndef CN_STEREO_SURVEY_TRACKER_H
#define CN_STEREO_SURVEY_TRACKER_H

#include "stereo/survey/records.h"

/* The first part of each key in the map of state. */
typedef enum cn_state_kind {
    /* Of a thread, of a context's handle, and of a context. */
    CN_CURRENT_CONTEXT,
    CN_CONTEXT,
    CN_SHARE_GROUP,
    /* programs.c */
    CN_SHADER,
    CN_PROGRAM,
    CN_CURRENT_PROGRAM,
    CN_CURRENT_PIPELINE,
    CN_PIPELINE_STAGE,
    CN_LOCATION_NAME,
    CN_LOCATION_SLOT,
    CN_BLOCK_AT_INDEX,
    CN_PARAMETER,
    /* buffers.c */
    CN_BOUND_BUFFER,
    CN_BLOCK_BUFFER,
    CN_BLOCK_OFFSET,
    CN_HOLDS_UNIFORMS,
    CN_LAST_ALLOCATION,
    CN_LAST_WRITE,
    CN_LAST_BLOCK_USE,
    CN_BUFFER_SIZE,
    CN_MAPPING,
    CN_BUFFER_ROW,
    /* framebuffers.c */
    CN_DRAW_FRAMEBUFFER,
    CN_READ_FRAMEBUFFER,
    CN_ATTACHMENT,
    CN_HAS_NO_DRAW_BUFFER,
    CN_MASKS_COLOUR,
    CN_VIEWPORT,
    CN_WINDOW,
    CN_LAST_PAINTED
} cn_state_kind;

/* One linking of a program. */
typedef struct cn_gl_program {
    uint32_t number;
    uint64_t shader;
    bool draws_sky;
    cn_numbers shaders; /* that are attached */
    cn_uniform_blocks blocks;
    cn_numbers slots; /* the upload that each of its matrices now holds */
} cn_gl_program;

typedef struct cn_name {
    char text[CN_NAME_SIZE];
} cn_name;

/* Sixteen bytes of a buffer, and where in the trace they came from. */
typedef struct cn_buffer_row {
    uint8_t bytes[16];
    uint32_t call, offset;
    uint32_t arrival; /* that call, or the one that copied them from another buffer */
    uint32_t upload;  /* that starts here, plus one */
} cn_buffer_row;

typedef struct cn_mapping {
    uint64_t group, buffer, address, offset, size;
    uint32_t call;
    bool is_geometry;
} cn_mapping;

/* A call that has returned, with what it was given. */
typedef struct cn_answer {
    uint32_t call;
    uint64_t thread;
    cn_gl_function function;
    uint64_t arguments[4], result;
    cn_name name;
} cn_answer;

/* How a draw call uses uploads. */
typedef struct cn_use {
    cn_render_pass pass;
    cn_viewport viewport;
    uint32_t width_px, program;
} cn_use;

typedef struct cn_tracker {
    cn_survey *survey;
    cn_map state;
    uint64_t thread, context, group; /* of the call in hand */
    CN_LIST(cn_answer) awaited;
    CN_LIST(cn_bytes) sources;
    cn_tokens words; /* of the source in hand */
    CN_LIST(cn_gl_program) programs;
    CN_LIST(cn_name) names;
    CN_LIST(cn_buffer_row) rows;
    CN_LIST(cn_mapping) mappings;
    uint32_t last_draw;
    cn_error *error;
} cn_tracker;

/* The key's parts come last. */
#define cn_state(tracker, ...) cn_map_get(&(tracker)->state, CN_KEY(__VA_ARGS__))
#define cn_state_set(tracker, value, ...)                                                          \
    cn_map_set(&(tracker)->state, CN_KEY(__VA_ARGS__), value, (tracker)->error)

static inline uint64_t cn_argument(const cn_trace_event *event, int index)
{
    return (uint64_t)event->arguments[index].integer;
}

/* Finds or adds it. */
cornu_status cn_tracker_parameter(cn_tracker *tracker, const cn_parameter *parameter,
                                  uint32_t *index);
void cn_tracker_use(cn_tracker *tracker, uint32_t upload, cn_use use);
void cn_tracker_clear(cn_tracker *tracker);

cornu_status cn_programs_follow(cn_tracker *tracker, const cn_trace_event *event);
cornu_status cn_programs_learn(cn_tracker *tracker, const cn_answer *answer);
cornu_status cn_programs_draw(cn_tracker *tracker, cn_use use);

cornu_status cn_buffers_follow(cn_tracker *tracker, const cn_trace_event *event);
cornu_status cn_buffers_learn(cn_tracker *tracker, const cn_answer *answer);
cornu_status cn_buffers_draw(cn_tracker *tracker, const cn_uniform_blocks *blocks, cn_use use);

cornu_status cn_framebuffers_follow(cn_tracker *tracker, const cn_trace_event *event);
cn_use cn_framebuffers_use(const cn_tracker *tracker);

#endif
