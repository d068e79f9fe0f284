/* The part of OpenGL's state that a survey follows. programs.c, buffers.c, framebuffers.c and
 * commands.c each follow their own calls, and ignore the rest. */
#ifndef CN_STEREO_SURVEY_TRACKER_H
#define CN_STEREO_SURVEY_TRACKER_H

#include "stereo/survey/context.h"
#include "stereo/survey/layers.h"
#include "stereo/survey/traits.h"

/* The first part of each key in the map of state. */
typedef enum cn_state_kind {
    /* Of a thread, of a context's handle, and of a context. */
    CN_CURRENT_CONTEXT,
    CN_CONTEXT,
    CN_SHARE_GROUP,
    /* commands.c */
    CN_CONTEXT_STATE,
    CN_DISPLAY_LIST,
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
    CN_LAST_BLOCK_BINDINGS,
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
    CN_LAST_PAINTED,
    CN_LAST_AREA,
    CN_COLOUR_CLEARED,
    CN_DEPTH_CLEARED
} cn_state_kind;

/* One linking of a program. */
typedef struct cn_gl_program {
    uint32_t number;
    uint64_t shader;
    cn_shader_traits traits;
    cn_numbers shaders; /* that are attached */
    cn_uniform_blocks blocks;
    CN_LIST(cn_gl_binding) slots; /* the upload that each of its matrices now holds */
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
    uint32_t program;
} cn_use;

typedef CN_LIST(cn_gl_command) cn_display_list;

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
    CN_LIST(cn_gl_context) contexts;
    CN_LIST(cn_display_list) lists;
    CN_LIST(cn_gl_binding) bindings;       /* of the draw in hand */
    CN_LIST(cn_gl_binding) block_bindings; /* of the blocks that this frame has read */
    cn_sketches sketches;                  /* of this frame's draws */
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

/* The state of the current context, valid until the next call. */
cornu_status cn_commands_context(cn_tracker *tracker, cn_gl_context **context);
/* Also runs display lists, and takes down the calls that draw. */
cornu_status cn_commands_follow(cn_tracker *tracker, const cn_trace_event *event);

/* The state in which a call drew. For a display list, it sums up the draws inside. */
typedef struct cn_drawing {
    uint32_t call;
    bool has_drawn, tests_depth, needs_to_be_nearer, writes_depth;
    bool is_at_far_plane, is_near; /* by the depth range */
    bool is_centred;               /* by the fixed-function matrices */
    uint32_t texture;
    uint64_t vertices;
    /* The mode whose matrix holds the projection, or 0 if the call itself changed that. */
    uint16_t projecting_mode, matrix_mode;
} cn_drawing;

cornu_status cn_draws_add(cn_tracker *tracker, cn_gl_context *context, const cn_drawing *drawing);

cornu_status cn_programs_follow(cn_tracker *tracker, const cn_trace_event *event);
cornu_status cn_programs_learn(cn_tracker *tracker, const cn_answer *answer);
/* Adds to the bindings, names the program in the draw, and gives the traits of all stages. */
cornu_status cn_programs_draw(cn_tracker *tracker, cn_use use, cn_draw *draw,
                              cn_shader_traits *traits);

cornu_status cn_buffers_follow(cn_tracker *tracker, const cn_trace_event *event);
cornu_status cn_buffers_learn(cn_tracker *tracker, const cn_answer *answer);
cornu_status cn_buffers_draw(cn_tracker *tracker, const cn_uniform_blocks *blocks, cn_use use);

cornu_status cn_framebuffers_follow(cn_tracker *tracker, const cn_trace_event *event);
/* Fills in where the draw goes. */
cornu_status cn_framebuffers_draw(cn_tracker *tracker, cn_draw *draw, cn_sketch *sketch);

#endif
