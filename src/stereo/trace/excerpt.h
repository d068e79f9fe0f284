/* A short trace that draws a few frames of a long one. Of the other frames it keeps what later
 * calls depend on: objects, and the last value of each piece of state. */
#ifndef CN_STEREO_TRACE_EXCERPT_H
#define CN_STEREO_TRACE_EXCERPT_H

#include "stereo/trace/copy.h"

/* Calls of the recording, both included. */
typedef struct cn_call_range {
    uint32_t first, last;
} cn_call_range;

/* The ranges to keep whole are in order, and there is at least one. Clear the excerpt also after a
 * failure. */
cornu_status cn_trace_excerpt(const cn_trace *source, const cn_call_range *ranges, size_t count,
                              cn_trace *excerpt, cn_error *error);

#endif
