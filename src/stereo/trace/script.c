#include "stereo/trace/script.h"

#include <string.h>

/* A letter for each argument: i is an integer, and n an array of one. The matrix is an array of
 * floats or doubles, f or d, or the same as a blob, F or D. */
static const struct {
    const char *name, *arguments;
} functions[CN_ADDED_FUNCTIONS] = {
    [CN_CALL_MATRIX_MODE] = {"glMatrixMode", "i"},
    [CN_CALL_PUSH_MATRIX] = {"glPushMatrix", ""},
    [CN_CALL_POP_MATRIX] = {"glPopMatrix", ""},
    [CN_CALL_LOAD_MATRIX] = {"glLoadMatrixf", "f"},
    [CN_CALL_UNIFORM_FLOATS] = {"glUniformMatrix4fv", "iiif"},
    [CN_CALL_PROGRAM_FLOATS] = {"glProgramUniformMatrix4fv", "iiiif"},
    [CN_CALL_UNIFORM_DOUBLES] = {"glUniformMatrix4dv", "iiid"},
    [CN_CALL_PROGRAM_DOUBLES] = {"glProgramUniformMatrix4dv", "iiiid"},
    [CN_CALL_UNIFORM_VECTORS] = {"glUniform4fv", "iif"},
    [CN_CALL_PROGRAM_VECTORS] = {"glProgramUniform4fv", "iiif"},
    [CN_CALL_BIND_BUFFER] = {"glBindBuffer", "ii"},
    [CN_CALL_BUFFER_FLOATS] = {"glBufferSubData", "iiiF"},
    [CN_CALL_BUFFER_DOUBLES] = {"glBufferSubData", "iiiD"},
    [CN_CALL_VIEWPORT] = {"glViewport", "iiii"},
    [CN_CALL_GEN_FRAMEBUFFER] = {"glGenFramebuffers", "in"},
    [CN_CALL_BIND_FRAMEBUFFER] = {"glBindFramebuffer", "ii"},
    [CN_CALL_DELETE_FRAMEBUFFER] = {"glDeleteFramebuffers", "in"}};

size_t cn_store_number(uint8_t *target, uint64_t number)
{
    size_t size = 0;
    for (; number > 0x7f; number >>= 7)
        target[size++] = (uint8_t)(number | 0x80);
    target[size] = (uint8_t)number;
    return size + 1;
}

static void put(cn_script *self, const void *bytes, size_t size)
{
    cn_error unused;
    self->has_failed |= cn_bytes_append(&self->bytes, bytes, size, &unused) != CORNU_OK;
}

/* A tag is a small number. */
static void put_number(cn_script *self, uint64_t number)
{
    uint8_t bytes[CN_LONGEST_NUMBER];
    put(self, bytes, cn_store_number(bytes, number));
}

static void put_text(cn_script *self, const char *text, size_t length)
{
    put_number(self, length);
    put(self, text, length);
}

static void put_matrix(cn_script *self, char form, const double *matrix)
{
    const bool is_blob = form == 'F' || form == 'D', is_double = form == 'd' || form == 'D';
    const size_t size = is_double ? sizeof(double) : sizeof(float);
    put_number(self, is_blob ? CN_BLOB_TAG : CN_ARRAY_TAG);
    put_number(self, is_blob ? 16 * size : 16);
    for (int i = 0; i < 16; i++) {
        const float single = (float)matrix[i];
        if (!is_blob)
            put_number(self, is_double ? CN_DOUBLE_TAG : CN_FLOAT_TAG);
        put(self, is_double ? (const void *)&matrix[i] : &single, size);
    }
}

static void put_integer(cn_script *self, char form, int64_t integer)
{
    if (form == 'n') {
        put_number(self, CN_ARRAY_TAG);
        put_number(self, 1);
    }
    put_number(self, integer < 0 ? CN_NEGATIVE_TAG : CN_POSITIVE_TAG);
    put_number(self, (uint64_t)(integer < 0 ? -integer : integer));
}

void cn_script_add(cn_script *self, cn_added_function function, const int64_t *integers,
                   const double *matrix)
{
    const char *name = functions[function].name, *forms = functions[function].arguments;
    const size_t count = strlen(forms);
    put_number(self, CN_ENTER);
    if (self->has_threads)
        put_number(self, self->thread);
    put_number(self, self->free_signature + function);
    if (!self->is_defined[function]) {
        put_text(self, name, strlen(name));
        put_number(self, count);
        for (size_t i = 0; i < count; i++)
            put_text(self, &forms[i], 1);
    }
    self->is_defined[function] = true;
    for (size_t i = 0; i < count; i++) {
        put_number(self, CN_ARGUMENT_PART);
        put_number(self, i);
        if (matrix && i == count - 1)
            put_matrix(self, forms[i], matrix);
        else
            put_integer(self, forms[i], integers[i]);
    }
    put_number(self, CN_END_PART);
    put_number(self, CN_LEAVE);
    put_number(self, self->next_call++);
    put_number(self, CN_END_PART);
}
