/* What the OpenGL functions that matter here do, by name. */
#ifndef CN_STEREO_TRACE_FUNCTIONS_H
#define CN_STEREO_TRACE_FUNCTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum cn_gl_action {
    CN_GL_OTHER,
    CN_GL_QUERY,   /* changes nothing */
    CN_GL_SETTING, /* any other that overwrites a piece of state */
    CN_GL_CREATE_CONTEXT,
    CN_GL_MAKE_CURRENT,
    CN_GL_SWAP,
    CN_GL_DRAW,          /* `argument` counts the vertices; with 0 they are many */
    CN_GL_COMPOUND_DRAW, /* changes state as well, as a raster position does */
    CN_GL_BEGIN,
    CN_GL_VERTEX,
    CN_GL_END,
    CN_GL_CALL_LIST,
    CN_GL_CLEAR,
    CN_GL_BLIT,
    CN_GL_COPY_TO_TEXTURE,
    CN_GL_COMPUTE,
    CN_GL_NEW_LIST,
    CN_GL_END_LIST,
    CN_GL_SHADER_SOURCE,
    CN_GL_CREATE_PROGRAM,
    CN_GL_CREATE_SHADER_PROGRAM,
    CN_GL_ATTACH_SHADER,
    CN_GL_DETACH_SHADER,
    CN_GL_LINK_PROGRAM,
    CN_GL_USE_PROGRAM,
    CN_GL_BIND_PIPELINE,
    CN_GL_USE_STAGES,
    CN_GL_ACTIVE_PROGRAM,
    CN_GL_UNIFORM_LOCATION,
    CN_GL_UNIFORM,
    CN_GL_BLOCK_INDEX,
    CN_GL_BLOCK_NAME,
    CN_GL_BLOCK_BINDING,
    CN_GL_BIND_BUFFER,
    CN_GL_BIND_BUFFER_RANGE, /* without an offset, the whole buffer */
    CN_GL_BIND_BUFFERS,
    CN_GL_BUFFER_DATA,
    CN_GL_BUFFER_SUB_DATA,
    CN_GL_COPY_BUFFER,
    CN_GL_MAP_BUFFER,
    CN_GL_MAP_BUFFER_RANGE,
    CN_GL_MEMCPY, /* stands for what a program wrote into a mapped buffer */
    CN_GL_BIND_VERTEX_ARRAY,
    CN_GL_CLIENT_TEXTURE,
    CN_GL_PUSH_CLIENT_STATE,
    CN_GL_POP_CLIENT_STATE,
    CN_GL_PLACE, /* a setting that goes through the model-view matrix, as a light's position */
    CN_GL_BIND_FRAMEBUFFER,
    CN_GL_DELETE_FRAMEBUFFERS,
    CN_GL_ATTACH_IMAGE,
    CN_GL_DRAW_BUFFER,
    CN_GL_COLOUR_MASK,
    CN_GL_VIEWPORT,
    /* The rest are followed inside display lists too. */
    CN_GL_ENABLE, /* `argument` is 0 for glDisable */
    CN_GL_DEPTH_MASK,
    CN_GL_DEPTH_FUNCTION,
    CN_GL_DEPTH_RANGE,
    CN_GL_SCISSOR,
    CN_GL_ACTIVE_TEXTURE,
    CN_GL_BIND_TEXTURE,
    CN_GL_PUSH_STATE,
    CN_GL_POP_STATE,
    CN_GL_MATRIX_MODE,
    /* These change a stack of matrices. */
    CN_GL_PUSH_MATRIX,
    CN_GL_POP_MATRIX,
    CN_GL_LOAD_IDENTITY,
    CN_GL_LOAD_MATRIX, /* `argument` is 1 if it comes row by row */
    CN_GL_MULTIPLY_MATRIX,
    CN_GL_FRUSTUM,
    CN_GL_ORTHO,
    CN_GL_TRANSLATE,
    CN_GL_SCALE,
    CN_GL_ROTATE
} cn_gl_action;

enum { CN_GL_FEW_VERTICES = UINT8_MAX };

/* State that decides which state a later call sets. */
enum {
    CN_GL_BY_PROGRAM = 1,
    CN_GL_BY_TEXTURE_UNIT = 2,
    CN_GL_BY_VERTEX_ARRAY = 4,
    CN_GL_BY_ARRAY_BUFFER = 8,
    CN_GL_BY_CLIENT_TEXTURE = 16,
    CN_GL_BY_MATRIX_MODE = 32,
    CN_GL_BY_TARGET = 64 /* the buffer that is bound to the first argument */
};

typedef struct cn_gl_function {
    cn_gl_action action;
    uint8_t argument; /* the one that matters most, such as the context to make current */
    bool is_direct;   /* the first argument names the object, which need not be bound */
    /* A later call undoes this one if its first `keys` arguments and its `selectors` are equal. */
    bool overwrites;
    uint8_t keys, selectors;
    bool is_for_drawing;   /* no other call reads what it sets */
    uint8_t columns, rows; /* of a uniform matrix; an array of vec4 has one column */
} cn_gl_function;

cn_gl_function cn_gl_function_named(const char *name);

enum {
    CN_GL_ARRAY_BUFFER = 0x8892,
    CN_GL_ELEMENT_ARRAY_BUFFER = 0x8893,
    CN_GL_UNIFORM_BUFFER = 0x8A11,
    CN_GL_READ_FRAMEBUFFER = 0x8CA8,
    CN_GL_DRAW_FRAMEBUFFER = 0x8CA9,
    CN_GL_COLOUR_ATTACHMENT = 0x8CE0,
    CN_GL_COPY_WRITE_BUFFER = 0x8F37,
    CN_GL_MODELVIEW = 0x1700,
    CN_GL_PROJECTION = 0x1701
};

#endif
