/* The events of an apitrace file, in order. Each call has one on entering and one on leaving, and
 * those of other threads may lie between. Memory follows the largest event, not the file. */
#ifndef CN_STEREO_TRACE_READER_H
#define CN_STEREO_TRACE_READER_H

#include "io/source.h"
#include "stereo/containers.h"
#include "stereo/trace/functions.h"

typedef enum cn_trace_type {
    CN_TRACE_NOTHING, /* absent, null, or of no interest */
    CN_TRACE_INTEGER, /* also enumerations and pointers */
    CN_TRACE_REAL,
    CN_TRACE_BYTES,  /* a string or a blob */
    CN_TRACE_FLOATS, /* an array; a byte of tag stands between its numbers */
    CN_TRACE_DOUBLES,
    CN_TRACE_ARRAY
} cn_trace_type;

typedef struct cn_trace_value {
    cn_trace_type type;
    int64_t integer; /* 0 for other types */
    /* Of the first byte or number in the event's bytes, or of the first of its elements. */
    size_t offset, count;
    double real; /* also of an integer */
} cn_trace_value;

/* A number has 7 bits in each of its bytes. */
enum { CN_LONGEST_NUMBER = 10 };

/* What a value, or a part of a call, starts with. */
// clang-format off
enum { CN_NULL_TAG, CN_FALSE_TAG, CN_TRUE_TAG, CN_NEGATIVE_TAG, CN_POSITIVE_TAG, CN_FLOAT_TAG,
       CN_DOUBLE_TAG, CN_STRING_TAG, CN_BLOB_TAG, CN_ENUMERATION_TAG, CN_BITMASK_TAG, CN_ARRAY_TAG,
       CN_STRUCTURE_TAG, CN_POINTER_TAG, CN_TWO_FORMS_TAG, CN_WIDE_STRING_TAG };
enum { CN_END_PART, CN_ARGUMENT_PART, CN_RESULT_PART, CN_THREAD_PART, CN_BACKTRACE_PART,
       CN_FLAGS_PART };
// clang-format on

enum { CN_TRACE_ARGUMENTS = 8 };
typedef enum cn_event_kind { CN_ENTER, CN_LEAVE, CN_HEADER, CN_END_OF_TRACE } cn_event_kind;

typedef struct cn_trace_event {
    cn_event_kind kind;
    uint32_t call;
    /* These three on entering only. */
    uint64_t thread;
    uint32_t function_index;
    cn_gl_function function;

    bool is_fake; /* the recorder made the call up */
    bool defines; /* it holds the only copy of a signature that later events may use */
    cn_trace_value arguments[CN_TRACE_ARGUMENTS], result;
    const cn_trace_value *elements;

    /* The event as stored, which the caller may alter. On leaving, what follows the call's number
     * starts at `body`. */
    uint8_t *bytes;
    size_t size, body;
} cn_trace_event;

typedef struct cn_trace_reader cn_trace_reader;

/* Several readers may share a source. Release the reader also after a failure. */
cornu_status cn_trace_open(cn_source *source, cn_trace_reader **reader, cn_error *error);
void cn_trace_release(cn_trace_reader *reader);

/* The header comes first. The event is valid until the next call. */
cornu_status cn_trace_next(cn_trace_reader *reader, cn_trace_event **event, cn_error *error);

/* Whether entering a call names its thread, once the header is read. */
bool cn_trace_has_threads(const cn_trace_reader *reader);

/* The first number from which on no function has been defined so far. */
uint32_t cn_trace_free_signature(const cn_trace_reader *reader);

/* Element `index` of an array, or nothing. Any other value is its own element 0. */
cn_trace_value cn_trace_element(const cn_trace_event *event, cn_trace_value value, size_t index);

#endif
