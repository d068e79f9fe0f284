/* Copies of a recording with calls left out or numbers changed. They lie in $TMPDIR without a name,
 * so nothing is left behind however a run ends. */
#ifndef CN_STEREO_TRACE_COPY_H
#define CN_STEREO_TRACE_COPY_H

#include "stereo/trace/reader.h"

/* The recording itself, or a copy. Starts as zeros. */
typedef struct cn_trace {
    cn_source source;
    cn_numbers origins; /* each call's number in the recording; empty where that is its own */
} cn_trace;

void cn_trace_clear(cn_trace *trace);
uint32_t cn_trace_origin(const cn_trace *trace, uint32_t call);

/* The number that a call of the recording has in a trace which holds it. */
uint32_t cn_trace_call(const cn_trace *trace, uint32_t origin);

typedef struct cn_trace_edit {
    /* The copy ends when this call of the recording has returned. */
    uint32_t last_origin;
    /* By the calls of the source; NULL keeps all. Those that define signatures must be kept. */
    const uint8_t *kept;
    /* Sees each call that is entered, in order, and may alter its bytes. May be NULL. */
    void (*alter)(void *argument, uint32_t origin, cn_trace_event *event);
    void *argument;
} cn_trace_edit;

/* A copy of all calls has no origins: they are those of the source. Clear it also after a failure.
 */
cornu_status cn_trace_copy(const cn_trace *source, const cn_trace_edit *edit, cn_trace *copy,
                           cn_error *error);

#endif
