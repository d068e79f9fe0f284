/* The inside of cornu_context. */
#ifndef CN_OPERATION_CONTEXT_H
#define CN_OPERATION_CONTEXT_H

#include "core/cancel.h"
#include "device/device.h"

enum { CN_MOST_STAND_INS = 8 };

struct cornu_context {
    cn_error error; /* first: see cn_context_error */
    atomic_int references;
    cn_device_options options;
    char selector[32]; /* empty until it is set */
    cn_device *device;
    cn_device *stand_ins[CN_MOST_STAND_INS]; /* what `auto` took next, in turn */
    bool is_tied; /* to its device, whose memory or streams the caller uses */
    cornu_warning_handler on_warning;
    void *warning_data;
    cn_cancel cancel;
};

cornu_context *cn_context_retain(cornu_context *context);

/* Opens the device on first use. */
cornu_status cn_context_device(cornu_context *context, cn_device **device);

/* After work failed to start on *device: moves that on to the next that `auto` may take, if there
 * is one and it could do better. The context keeps it open. */
bool cn_context_give_way(cornu_context *context, cornu_status failure, cn_device **device);

/* The last device that was opened for it, which has the work that others could not do; or NULL. */
cn_device *cn_context_last_device(const cornu_context *context);

/* Gives `status`, and copies the context's message if it is a failure. */
cornu_status cn_pass_on(cornu_status status, const cornu_context *context, cn_error *error);

void cn_context_warn(cornu_context *context, const char *format, ...) CN_PRINTF(2, 3);

#endif
