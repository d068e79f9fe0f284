/* Calls to add to a copy of a trace, in the trace's own format. */
#ifndef CN_STEREO_TRACE_SCRIPT_H
#define CN_STEREO_TRACE_SCRIPT_H

#include "stereo/trace/reader.h"

typedef enum cn_added_function {
    CN_CALL_MATRIX_MODE,
    CN_CALL_PUSH_MATRIX,
    CN_CALL_POP_MATRIX,
    CN_CALL_LOAD_MATRIX,
    /* Each of these three is followed by its twin that names the program. */
    CN_CALL_UNIFORM_FLOATS,
    CN_CALL_PROGRAM_FLOATS,
    CN_CALL_UNIFORM_DOUBLES,
    CN_CALL_PROGRAM_DOUBLES,
    CN_CALL_UNIFORM_VECTORS,
    CN_CALL_PROGRAM_VECTORS,
    CN_CALL_BIND_BUFFER,
    CN_CALL_BUFFER_FLOATS,
    CN_CALL_BUFFER_DOUBLES,
    CN_CALL_VIEWPORT,
    CN_CALL_GEN_FRAMEBUFFER,
    CN_CALL_BIND_FRAMEBUFFER,
    CN_CALL_DELETE_FRAMEBUFFER,
    CN_ADDED_FUNCTIONS
} cn_added_function;

/* Starts as zeros; release with free(bytes.items). */
typedef struct cn_script {
    cn_bytes bytes;
    bool has_failed; /* memory ran out */
    uint64_t thread;
    uint32_t next_call, free_signature;
    bool has_threads, is_defined[CN_ADDED_FUNCTIONS];
} cn_script;

/* The function's integer arguments in their order, and the 16 numbers of its matrix or NULL. */
void cn_script_add(cn_script *script, cn_added_function function, const int64_t *integers,
                   const double *matrix);
#define cn_script_call(script, function, matrix, ...)                                              \
    cn_script_add(script, function, (const int64_t[]){__VA_ARGS__}, matrix)

/* Gives the bytes written, at most CN_LONGEST_NUMBER. */
size_t cn_store_number(uint8_t *target, uint64_t number);

#endif
