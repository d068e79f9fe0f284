/* The inside of cornu_context. */
#ifndef CN_OPERATION_CONTEXT_H
#define CN_OPERATION_CONTEXT_H

#include "device/device.h"

struct cornu_context {
    cn_error error; /* first: see cn_context_error */
    atomic_int references;
    cn_device_options options;
    char selector[32]; /* empty until it is set */
    cn_device *device;
    cornu_warning_handler on_warning;
    void *warning_data;
    const atomic_bool *halted; /* of the job that it works for, or NULL */
};

cornu_context *cn_context_retain(cornu_context *context);

/* Opens the device on first use. */
cornu_status cn_context_device(cornu_context *context, cn_device **device);

void cn_context_warn(cornu_context *context, const char *format, ...) CN_PRINTF(2, 3);

#endif
