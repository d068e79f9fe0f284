/* How failures travel: a status returns, and its message waits in a cn_error. */
#ifndef CN_CORE_ERROR_H
#define CN_CORE_ERROR_H

#include "core/macros.h"

#include <cornu/context.h>

/* Returns from the calling function if the call fails. */
#define CN_TRY(call)                                                                               \
    do {                                                                                           \
        const cornu_status tried_ = (call);                                                        \
        if (tried_ != CORNU_OK)                                                                    \
            return tried_;                                                                         \
    } while (0)

enum { CN_MESSAGE_SIZE = 1024 };

typedef struct cn_error {
    char message[CN_MESSAGE_SIZE];
} cn_error;

/* Control characters become '?', so that users' text cannot break the one line. The arguments may
 * point into the old message. */
void cn_error_set(cn_error *error, const char *format, ...) CN_PRINTF(2, 3);

/* Sets the message and gives the status. A macro, so that analysers see which status it is. */
#define cn_fail(error, status, ...) (cn_error_set(error, __VA_ARGS__), (status))
#define cn_out_of_memory(error) cn_fail(error, CORNU_ERROR_MEMORY, "out of host memory")

/* Where calls on this context leave their message. */
cn_error *cn_context_error(cornu_context *context);

#endif
