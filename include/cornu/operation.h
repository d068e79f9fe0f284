/* Operations, and the descriptors that say what each one takes and gives.
 *
 * Create an operation, set its parameters, push any constant inputs, then for each frame push it
 * and pull until nothing comes. After the last frame, flush and pull again. The first frame
 * prepares the operation; later ones must have its size and type. */
#ifndef CORNU_OPERATION_H
#define CORNU_OPERATION_H

#include <cornu/array.h>
#include <cornu/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Descriptors, their fields and all their strings are constant and never released. */
typedef struct cornu_descriptor cornu_descriptor;
typedef struct cornu_field cornu_field;
typedef struct cornu_operation cornu_operation;

typedef enum cornu_role { CORNU_INPUT = 0, CORNU_OUTPUT = 1, CORNU_PARAMETER = 2 } cornu_role;

/* NULL past the last operation, or for an unknown name. Names look like "holo.detect". */
CORNU_API const cornu_descriptor *cornu_descriptor_at(size_t index);
CORNU_API const cornu_descriptor *cornu_descriptor_find(const char *name);

/* Keys: name, summary, help, example, and reach: "frame", "window" or "stream", which is how many
 * frames one result depends on. stream_flag names a flag that makes it "stream", so that results
 * come at the flush. pictures is "true" if the frames may differ in size and type, and
 * report if a job can write one. origin names the operation that must have made its table; only a
 * job or a flow can then run it. NULL for a key that is unknown or does not apply. */
CORNU_API const char *cornu_descriptor_get(const cornu_descriptor *descriptor, const char *key);

/* NULL past the last field. The first input and the first output are the main ones. */
CORNU_API const cornu_field *cornu_descriptor_field(const cornu_descriptor *descriptor,
                                                    cornu_role role, size_t index);

/* NULL where a key does not apply.
 *   name, help
 *   type       of a port: image, table. Of a parameter: flag, integer, real, length, time,
 *              length_range, size, bytes, choice, text
 *   use        required or optional; for an input also constant: optional, and held for all frames
 *   default, minimum, maximum    as a user would type them; a default may be auto
 *   choices    separated by |
 *   applies    such as method=fit|quick, or weight_bits for any value of that parameter.
 *              Giving it otherwise is a usage error
 *   positional true: the command line takes it before INPUT, without a flag
 *   path       true: it names a file that the operation itself opens
 *   file       true: a job reads a file of this name; an operation takes the file's text
 *   per_row    true: an output with an image for each row of the first; their sizes differ
 *   learnt_by  the operation by which a job learns it from a recording, unless it is given */
CORNU_API const char *cornu_field_get(const cornu_field *field, const char *key);

CORNU_API cornu_status cornu_operation_create(cornu_context *context, const char *name,
                                              cornu_operation **operation);
CORNU_API void cornu_operation_release(cornu_operation *operation);

/* The value is text as on the command line: "632.8nm", "80mm:180mm", "true". NULL restores the
 * default, and a refused value changes nothing. After the first frame, this resets the operation:
 * pending results are dropped, and frames are counted from 0 again. */
CORNU_API cornu_status cornu_operation_set(cornu_operation *operation, const char *name,
                                           const char *value);

/* The value in use: as set, else the default; an automatic one as it was last worked out. NULL if
 * there is none. Valid until the next call on the operation. */
CORNU_API const char *cornu_operation_get(const cornu_operation *operation, const char *name);

/* Asks for an optional output, before the first frame. */
CORNU_API cornu_status cornu_operation_request(cornu_operation *operation, const char *port);

/* Whether a parameter or port has any effect with the parameters as they are set; 0 for an unknown
 * name. */
CORNU_API int cornu_operation_applies(const cornu_operation *operation, const char *name);

/* Finds missing and conflicting parameters without any data. The first frame does so too. */
CORNU_API cornu_status cornu_operation_check(cornu_operation *operation);

/* A NULL port is the main one. The operation takes its own reference to the input. */
CORNU_API cornu_status cornu_operation_push(cornu_operation *operation, const char *port,
                                            cornu_array *frames);
CORNU_API cornu_status cornu_operation_push_table(cornu_operation *operation, const char *port,
                                                  cornu_table *table);

/* The next result, or NULL when there is none for now. A batch or a long result comes in pieces,
 * and the next piece is worked out once every requested port is empty: with several, go round them
 * until all give NULL. The caller releases each result, which lets its memory be used again. */
CORNU_API cornu_status cornu_operation_pull(cornu_operation *operation, const char *port,
                                            cornu_array **frames);
CORNU_API cornu_status cornu_operation_pull_table(cornu_operation *operation, const char *port,
                                                  cornu_table **table);

/* Ends the stream, so that results held back can be pulled. Runs an operation that takes no
 * frames. */
CORNU_API cornu_status cornu_operation_flush(cornu_operation *operation);

/* Starts a new stream, of any frame size. Parameters and constant inputs stay. */
CORNU_API void cornu_operation_reset(cornu_operation *operation);

#ifdef __cplusplus
}
#endif
#endif
