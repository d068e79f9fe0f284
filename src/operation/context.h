/* The inside of cornu_context. */
#ifndef CN_OPERATION_CONTEXT_H
#define CN_OPERATION_CONTEXT_H

#include "core/cancel.h"
#include "device/device.h"

struct cornu_context {
    cn_error error; /* first: see cn_context_error */
    atomic_int references;
    cn_device_options options;
    char selector[32]; /* empty until it is set */
    cn_device *device;
    cornu_warning_handler on_warning;
    void *warning_data;
    cn_cancel cancel;
};

cornu_context *cn_context_retain(cornu_context *context);

/* Opens the device on first use. */
cornu_status cn_context_device(cornu_context *context, cn_device **device);

/* Gives `status`, and copies the context's message if it is a failure. */
cornu_status cn_pass_on(cornu_status status, const cornu_context *context, cn_error *error);

void cn_context_warn(cornu_context *context, const char *format, ...) CN_PRINTF(2, 3);

#endif
