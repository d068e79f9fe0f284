/* What a survey finds. */
#ifndef CN_STEREO_SURVEY_RECORDS_H
#define CN_STEREO_SURVEY_RECORDS_H

#include "stereo/matrix.h"
#include "stereo/survey/blocks.h"
#include "stereo/trace/excerpt.h"

/* A uniform of a program, a member of a block in a buffer, or a fixed-function matrix. */
typedef struct cn_parameter {
    bool is_in_buffer, is_fixed;
    uint32_t owner;  /* the recorded number of the program or buffer */
    uint32_t offset; /* from the start of the block */
    uint64_t shader; /* a hash of the program's sources */
    char block[CN_NAME_SIZE], name[CN_NAME_SIZE];
    uint8_t columns, rows;
} cn_parameter;

/* Where draw calls go. Of several that use one upload, the highest counts. */
typedef enum cn_render_pass {
    CN_NO_PASS,
    CN_DEPTH_PASS,
    CN_TEXTURE_PASS,
    CN_SCREEN_PASS
} cn_render_pass;

/* Scaled: of the window's shape, but not its size. */
typedef enum cn_viewport { CN_OTHER_VIEWPORT, CN_SCALED_VIEWPORT, CN_WINDOW_VIEWPORT } cn_viewport;

/* The part that a draw plays in its picture, from the back to the front. See layers.h. */
typedef enum cn_layer { CN_BACKDROP, CN_UNDERLAY, CN_SCENE, CN_OVERLAY, CN_LAYERS } cn_layer;

/* As one number of the state. */
typedef union cn_gl_viewport {
    uint64_t bits;
    struct {
        int16_t x, y;
        uint16_t width, height;
    };
} cn_gl_viewport;

/* Of a 4x4 matrix. A fixed-function one is the work of many calls, so it counts as uploaded by the
 * first that draws with it. */
typedef struct cn_upload {
    uint32_t call, offset; /* in the bytes of the call's event, or among the fixed matrices */
    uint32_t parameter;
    cn_matrix_storage storage;
    cn_matrix_shape shape;
    uint8_t pass, viewport;
    uint32_t first_frame, last_frame; /* in which it was drawn with */
    uint32_t program;                 /* tells apart the programs that last drew with uploads */
    uint32_t draw;                    /* one that uses it, if possible in the layer of the scene */
    uint32_t serial;                  /* its index before uploads were put in order */
    bool is_shared;                   /* by several draws */
    bool is_vectors;                  /* four of them */
} cn_upload;

/* An upload, and where a draw reads it. */
typedef struct cn_gl_binding {
    uint32_t upload;
    uint32_t owner; /* a buffer, the program of a pipeline's stage, or else 0 */
    uint32_t place; /* an offset in the buffer, a location, or a matrix mode */
} cn_gl_binding;

typedef struct cn_draw {
    uint64_t shader;
    cn_gl_viewport view;
    uint32_t call, last_call;  /* they differ from glBegin to glEnd */
    uint32_t frame, number;    /* from 0 in each frame */
    uint32_t program, texture; /* recorded numbers; the texture is that of unit 0 */
    /* Of long arrays in blocks, only the first element is listed. */
    uint32_t first_binding, bindings;
    uint32_t width_px; /* what the viewport's width comes to in the picture */
    /* State that added calls must put back. A display list may change the mode. */
    uint32_t copy_buffer;
    uint16_t matrix_mode, last_matrix_mode;
    uint8_t pass, viewport, layer;
    uint8_t layer_with_sky_pass; /* see cn_survey_assume_sky_pass */
    bool is_in_window, tests_depth;
} cn_draw;

/* A framebuffer's images were drawn into during a frame. */
typedef struct cn_painting {
    uint64_t target;
    uint32_t frame;
} cn_painting;

/* Starts as zeros. */
typedef struct cn_survey {
    cn_numbers frame_ends; /* the calls that show the frames */
    CN_LIST(cn_parameter) parameters;
    CN_LIST(cn_upload) uploads; /* in the order of their calls */
    CN_LIST(cn_matrix) fixed_matrices;
    CN_LIST(cn_draw) draws;
    CN_LIST(cn_gl_binding) bindings;
    CN_LIST(cn_painting) paintings;
    uint32_t free_signature;
} cn_survey;

#endif
