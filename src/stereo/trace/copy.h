/* Copies of a recording with calls left out, changed or added. They lie in $TMPDIR without a name,
 * so nothing is left behind however a run ends. */
#ifndef CN_STEREO_TRACE_COPY_H
#define CN_STEREO_TRACE_COPY_H

#include "stereo/trace/script.h"

/* Calls that follow each other both here and in the recording. */
typedef struct cn_call_run {
    uint32_t call, origin, count;
} cn_call_run;

/* The recording itself, or a copy. Starts as zeros. */
typedef struct cn_trace {
    cn_source source;
    CN_LIST(cn_call_run) runs; /* none in the recording itself; added calls lie between them */
} cn_trace;

void cn_trace_clear(cn_trace *trace);
uint32_t cn_trace_origin(const cn_trace *trace, uint32_t call);
bool cn_trace_holds(const cn_trace *trace, uint32_t origin);

/* The number that a call of the recording has in a trace which holds it. */
uint32_t cn_trace_call(const cn_trace *trace, uint32_t origin);

typedef struct cn_trace_edit {
    /* The copy ends when this call of the recording has returned. */
    uint32_t last_origin;
    /* By the calls of the source; NULL keeps all. Those that define signatures must be kept. */
    const uint8_t *kept;
    /* Sees each event that is kept, in order, and may alter its bytes. What it adds to the script
     * is called before the entering, or after the leaving. May be NULL. */
    void (*alter)(void *argument, uint32_t origin, cn_trace_event *event, cn_script *script);
    void *argument;
    uint32_t free_signature; /* of the whole recording, for added calls */
} cn_trace_edit;

/* The source must have no added calls. Clear the copy also after a failure. */
cornu_status cn_trace_copy(const cn_trace *source, const cn_trace_edit *edit, cn_trace *copy,
                           cn_error *error);

#endif
