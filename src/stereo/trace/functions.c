#include "stereo/trace/functions.h"

#include "core/text.h"
#include "os/folder.h"

#include <string.h>

#define SETS(what, key_count, by)                                                                  \
    {                                                                                              \
        what, .overwrites = true, .keys = (key_count), .selectors = (by)                           \
    }
#define FOR_DRAWING(what, key_count, by)                                                           \
    {                                                                                              \
        what, .overwrites = true, .keys = (key_count), .selectors = (by), .is_for_drawing = true   \
    }
#define VERTEX_STATE (CN_GL_BY_VERTEX_ARRAY | CN_GL_BY_ARRAY_BUFFER)

/* Patterns, without a vendor's suffix. The first that fits counts. */
static const struct {
    const char *patterns;
    cn_gl_function function;
} known[] = {
    {"eglCreateContext glXCreateContext glXCreateContextAttribs", {CN_GL_CREATE_CONTEXT, 2}},
    {"glXCreateNewContext", {CN_GL_CREATE_CONTEXT, 3}},
    {"wglCreateContext wglCreateContextAttribs", {CN_GL_CREATE_CONTEXT, 1}},
    {"eglMakeCurrent glXMakeContextCurrent", {CN_GL_MAKE_CURRENT, 3}},
    {"glXMakeCurrent wglMakeContextCurrent", {CN_GL_MAKE_CURRENT, 2}},
    {"wglMakeCurrent", {CN_GL_MAKE_CURRENT, 1}},
    {"CGLSetCurrentContext", {CN_GL_MAKE_CURRENT, 0}},
    {"*SwapBuffers* CGLFlushDrawable glFrameTerminatorGREMEDY", {CN_GL_SWAP}},
    {"glDraw*Indirect glDrawTransformFeedback* glMultiDraw* glEvalMesh?", {CN_GL_DRAW}},
    {"glDrawElements*", {CN_GL_DRAW, 1}},
    {"glDrawArrays*", {CN_GL_DRAW, 2}},
    {"glDrawRange*", {CN_GL_DRAW, 3}},
    {"glRect[dfis]*", {CN_GL_DRAW, CN_GL_FEW_VERTICES}},
    {"glCallLists glRasterPos*", {CN_GL_COMPOUND_DRAW}},
    {"glBegin", {CN_GL_BEGIN}},
    {"glVertex[2-4]* glArrayElement glEvalCoord* glEvalPoint?", {CN_GL_VERTEX}},
    {"glEnd", {CN_GL_END}},
    {"glCallList", {CN_GL_CALL_LIST}},
    {"glClear", {CN_GL_CLEAR}},
    {"glClearBuffer*[vi]", {CN_GL_CLEAR, 1}},
    {"glCopyTexImage?D glCopyTexSubImage?D", {CN_GL_COPY_TO_TEXTURE}},
    {"glBlitFramebuffer", {CN_GL_BLIT}},
    {"glDispatchCompute*", {CN_GL_COMPUTE}},
    {"glNewList", {CN_GL_NEW_LIST}},
    {"glEndList", {CN_GL_END_LIST}},

    {"glShaderSource", {CN_GL_SHADER_SOURCE}},
    {"glCreateProgram glCreateProgramObject", {CN_GL_CREATE_PROGRAM}},
    {"glCreateShaderProgramv", {CN_GL_CREATE_SHADER_PROGRAM}},
    {"glAttachShader glAttachObject", {CN_GL_ATTACH_SHADER}},
    {"glDetachShader glDetachObject", {CN_GL_DETACH_SHADER}},
    {"glLinkProgram glProgramBinary", {CN_GL_LINK_PROGRAM}},
    {"glUseProgram glUseProgramObject", SETS(CN_GL_USE_PROGRAM, 0, 0)},
    {"glBindProgramPipeline", {CN_GL_BIND_PIPELINE}},
    {"glUseProgramStages", {CN_GL_USE_STAGES}},
    {"glActiveShaderProgram", {CN_GL_ACTIVE_PROGRAM}},
    {"glGetUniformLocation", {CN_GL_UNIFORM_LOCATION, 1}},
    {"glGetProgramResourceLocation", {CN_GL_UNIFORM_LOCATION, 2}},
    {"glUniform[1-4]*v glUniformMatrix*", SETS(CN_GL_UNIFORM, 2, CN_GL_BY_PROGRAM)},
    {"glUniform[1-4]*", SETS(CN_GL_UNIFORM, 1, CN_GL_BY_PROGRAM)},
    {"glProgramUniform[1-4]*v glProgramUniformMatrix*",
     {CN_GL_UNIFORM, .is_direct = true, .overwrites = true, .keys = 3}},
    {"glProgramUniform[1-4]*", {CN_GL_UNIFORM, .is_direct = true, .overwrites = true, .keys = 2}},
    {"glGetUniformBlockIndex", {CN_GL_BLOCK_INDEX, 1}},
    {"glGetProgramResourceIndex", {CN_GL_BLOCK_INDEX, 2}},
    {"glGetActiveUniformBlockName", {CN_GL_BLOCK_NAME, 4}},
    {"glUniformBlockBinding", {CN_GL_BLOCK_BINDING}},

    {"glBindBuffer", SETS(CN_GL_BIND_BUFFER, 1, CN_GL_BY_VERTEX_ARRAY)},
    {"glBindBufferBase glBindBufferRange", SETS(CN_GL_BIND_BUFFER_RANGE, 2, 0)},
    {"glBindBuffersBase glBindBuffersRange", {CN_GL_BIND_BUFFERS}},
    {"glBufferData", SETS(CN_GL_BUFFER_DATA, 1, CN_GL_BY_TARGET)},
    {"glBufferStorage", {CN_GL_BUFFER_DATA}},
    {"glNamedBufferData glNamedBufferStorage", {CN_GL_BUFFER_DATA, .is_direct = true}},
    {"glBufferSubData", SETS(CN_GL_BUFFER_SUB_DATA, 3, CN_GL_BY_TARGET)},
    {"glNamedBufferSubData", {CN_GL_BUFFER_SUB_DATA, .is_direct = true}},
    {"glCopyBufferSubData", {CN_GL_COPY_BUFFER}},
    {"glCopyNamedBufferSubData glNamedCopyBufferSubData", {CN_GL_COPY_BUFFER, .is_direct = true}},
    {"glMapBuffer", {CN_GL_MAP_BUFFER}},
    {"glMapNamedBuffer", {CN_GL_MAP_BUFFER, .is_direct = true}},
    {"glMapBufferRange", {CN_GL_MAP_BUFFER_RANGE}},
    {"glMapNamedBufferRange", {CN_GL_MAP_BUFFER_RANGE, .is_direct = true}},
    {"memcpy", {CN_GL_MEMCPY}},

    {"glBindFramebuffer", SETS(CN_GL_BIND_FRAMEBUFFER, 1, 0)},
    {"glDeleteFramebuffers", {CN_GL_DELETE_FRAMEBUFFERS}},
    {"glFramebufferTexture*D* glFramebufferRenderbuffer", {CN_GL_ATTACH_IMAGE, 3}},
    {"glFramebufferTexture*", {CN_GL_ATTACH_IMAGE, 2}},
    {"glNamedFramebufferTexture?D glNamedFramebufferRenderbuffer", {CN_GL_ATTACH_IMAGE, 3, true}},
    {"glNamedFramebufferTexture*", {CN_GL_ATTACH_IMAGE, 2, true}},
    {"glDrawBuffer", {CN_GL_DRAW_BUFFER, 0}},
    {"glDrawBuffers", {CN_GL_DRAW_BUFFER, 1}},
    {"glNamedFramebufferDrawBuffer", {CN_GL_DRAW_BUFFER, 1, true}},
    {"glNamedFramebufferDrawBuffers", {CN_GL_DRAW_BUFFER, 2, true}},
    {"glColorMask", SETS(CN_GL_COLOUR_MASK, 0, 0)},
    {"glColorMaski", {CN_GL_COLOUR_MASK, 1}},
    {"glViewport", SETS(CN_GL_VIEWPORT, 0, 0)},

    {"glBindVertexArray", SETS(CN_GL_BIND_VERTEX_ARRAY, 0, 0)},
    {"glActiveTexture", SETS(CN_GL_ACTIVE_TEXTURE, 0, 0)},
    {"glClientActiveTexture", SETS(CN_GL_CLIENT_TEXTURE, 0, 0)},
    {"glBindTexture", SETS(CN_GL_BIND_TEXTURE, 1, CN_GL_BY_TEXTURE_UNIT)},
    {"glEnable",
     {CN_GL_ENABLE, 1, .overwrites = true, .keys = 1, .selectors = CN_GL_BY_TEXTURE_UNIT}},
    {"glDisable", SETS(CN_GL_ENABLE, 1, CN_GL_BY_TEXTURE_UNIT)},
    {"glDepthMask", SETS(CN_GL_DEPTH_MASK, 0, 0)},
    {"glDepthFunc", SETS(CN_GL_DEPTH_FUNCTION, 0, 0)},
    {"glDepthRange glDepthRangef", SETS(CN_GL_DEPTH_RANGE, 0, 0)},
    {"glScissor", SETS(CN_GL_SCISSOR, 0, 0)},
    {"glPushAttrib", {CN_GL_PUSH_STATE}},
    {"glPopAttrib", {CN_GL_POP_STATE}},
    {"glPushClientAttrib", {CN_GL_PUSH_CLIENT_STATE}},
    {"glPopClientAttrib", {CN_GL_POP_CLIENT_STATE}},

    {"glMatrixMode", SETS(CN_GL_MATRIX_MODE, 0, 0)},
    {"glPushMatrix glMatrixPush", {CN_GL_PUSH_MATRIX}},
    {"glPopMatrix glMatrixPop", {CN_GL_POP_MATRIX}},
    {"glLoadIdentity glMatrixLoadIdentity", {CN_GL_LOAD_IDENTITY}},
    {"glLoadMatrix[df] glMatrixLoad[df]", {CN_GL_LOAD_MATRIX}},
    {"glLoadTransposeMatrix[df] glMatrixLoadTranspose[df]", {CN_GL_LOAD_MATRIX, 1}},
    {"glMultMatrix[df] glMatrixMult[df]", {CN_GL_MULTIPLY_MATRIX}},
    {"glMultTransposeMatrix[df] glMatrixMultTranspose[df]", {CN_GL_MULTIPLY_MATRIX, 1}},
    {"glFrustum glFrustumf glMatrixFrustum", {CN_GL_FRUSTUM}},
    {"glOrtho glOrthof glMatrixOrtho", {CN_GL_ORTHO}},
    {"glTranslate[df] glMatrixTranslate[df]", {CN_GL_TRANSLATE}},
    {"glScale[df] glMatrixScale[df]", {CN_GL_SCALE}},
    {"glRotate[df] glMatrixRotate[df]", {CN_GL_ROTATE}},

    /* In fixed point. They are not followed, but what they build on must stay. */
    {"gl*Matrixx glTranslatex glScalex glRotatex glFrustumx glOrthox glLightx*", {CN_GL_PLACE}},

    {"glVertexAttribPointer glVertexAttrib?Pointer", FOR_DRAWING(CN_GL_SETTING, 1, VERTEX_STATE)},
    {"glVertexPointer glNormalPointer glColorPointer", FOR_DRAWING(CN_GL_SETTING, 0, VERTEX_STATE)},
    {"glTexCoordPointer", FOR_DRAWING(CN_GL_SETTING, 0, VERTEX_STATE | CN_GL_BY_CLIENT_TEXTURE)},
    {"gl*ableClientState",
     FOR_DRAWING(CN_GL_SETTING, 1, CN_GL_BY_VERTEX_ARRAY | CN_GL_BY_CLIENT_TEXTURE)},
    {"glColor[34]* glNormal3* glTexCoord[1-4]* glShadeModel glAlphaFunc glPointSize",
     FOR_DRAWING(CN_GL_SETTING, 0, 0)},
    {"glMultiTexCoord[1-4]* glFog[fi]* glLightModel[fi]*", FOR_DRAWING(CN_GL_SETTING, 1, 0)},
    {"glMaterial[fi]*", FOR_DRAWING(CN_GL_SETTING, 2, 0)},
    {"glTexEnv[fi]*", FOR_DRAWING(CN_GL_SETTING, 2, CN_GL_BY_TEXTURE_UNIT)},
    {"glLight[fi]*", FOR_DRAWING(CN_GL_PLACE, 2, 0)},
    {"glClipPlane*", FOR_DRAWING(CN_GL_PLACE, 1, 0)},
    {"glTexGen[dfi]*", FOR_DRAWING(CN_GL_PLACE, 2, CN_GL_BY_TEXTURE_UNIT)},
    {"gl*ableVertexAttribArray glVertexAttribDivisor",
     SETS(CN_GL_SETTING, 1, CN_GL_BY_VERTEX_ARRAY)},
    {"glVertexAttrib4f glVertexAttrib4fv glBindSampler glPixelStorei glPolygonMode "
     "glStencil*Separate",
     SETS(CN_GL_SETTING, 1, 0)},
    {"glClearColor glClearDepth* glClearStencil glCullFace "
     "glFrontFace glBlendFunc glBlendFuncSeparate glBlendEquation glBlendEquationSeparate "
     "glBlendColor glStencilFunc glStencilOp glStencilMask glPolygonOffset glLineWidth",
     SETS(CN_GL_SETTING, 0, 0)},
    {"glGetError glGetIntegerv glGetFloatv glGetDoublev glGetBooleanv glGetString* glIs* glFlush "
     "glFinish "
     "glXGetFBConfigAttrib glXGetCurrent* eglGetCurrent* eglGetError eglQuerySurface "
     "glXQueryDrawable *GetProcAddress",
     {CN_GL_QUERY}},
};

static bool fits_any(const char *patterns, const char *name)
{
    while (*patterns) {
        char pattern[48];
        const size_t length = strcspn(patterns, " ");
        if (cn_fits_pattern(cn_format(pattern, sizeof pattern, "%.*s", (int)length, patterns),
                            name))
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

static void drop_vendor(char *name)
{
    static const char *const vendors[] = {"ARB", "EXT", "OES", "KHR", "NV", "ANGLE", "APPLE"};
    const size_t length = strlen(name);
    for (size_t i = 0; i < CN_COUNT(vendors); i++)
        if (length > strlen(vendors[i]) &&
            strcmp(name + length - strlen(vendors[i]), vendors[i]) == 0)
            name[length - strlen(vendors[i])] = '\0';
}

/* From the end of the name: "4fv", "Matrix4fv" or "Matrix4x3fv". */
static void read_shape(const char *name, cn_gl_function *function)
{
    const char *shape = strpbrk(name, "234");
    if (shape && strstr(name, "Matrix")) {
        function->columns = (uint8_t)(shape[0] - '0');
        function->rows = (uint8_t)(shape[shape[1] == 'x' ? 2 : 0] - '0');
    } else if (shape && strcmp(shape, "4fv") == 0) {
        function->columns = 1;
        function->rows = 4;
    }
}

cn_gl_function cn_gl_function_named(const char *name)
{
    char bare[80];
    drop_vendor(cn_format(bare, sizeof bare, "%s", name));
    for (size_t i = 0; i < CN_COUNT(known); i++)
        if (fits_any(known[i].patterns, bare)) {
            cn_gl_function function = known[i].function;
            function.is_for_drawing |= function.action == CN_GL_UNIFORM;
            if (function.action >= CN_GL_PUSH_MATRIX)
                function.is_direct = cn_fits_pattern("glMatrix*", bare);
            if (function.action == CN_GL_UNIFORM)
                read_shape(bare, &function);
            return function;
        }
    return (cn_gl_function){CN_GL_OTHER};
}
