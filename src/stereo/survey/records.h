/* What a survey finds. */
#ifndef CN_STEREO_SURVEY_RECORDS_H
#define CN_STEREO_SURVEY_RECORDS_H

#include "stereo/matrix.h"
#include "stereo/survey/blocks.h"
#include "stereo/trace/excerpt.h"

/* A uniform of a program, or a member of a block in a buffer. */
typedef struct cn_parameter {
    bool is_in_buffer;
    uint32_t owner;  /* the recorded number of the program or buffer */
    uint32_t offset; /* from the start of the block */
    uint64_t shader; /* a hash of the program's sources */
    char block[CN_NAME_SIZE], name[CN_NAME_SIZE];
    uint8_t columns, rows;
    /* Its shader swizzles by xyww: a small box round the camera, drawn at the far plane. */
    bool is_for_sky;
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

/* Of a 4x4 matrix. */
typedef struct cn_upload {
    uint32_t call, offset; /* in the bytes of the call's event */
    uint32_t parameter;
    cn_matrix_storage storage;
    cn_matrix_shape shape;
    uint8_t pass, viewport;
    uint32_t first_frame, last_frame; /* in which it was drawn with */
    uint32_t program;                 /* tells apart the programs that last drew with uploads */
    uint32_t width_px;                /* what the viewport's width comes to in the picture */
} cn_upload;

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
    CN_LIST(cn_painting) paintings;
    bool draws, draws_with_programs;
} cn_survey;

#endif
