#include "operation/context.h"

#include "core/field.h"
#include "core/text.h"
#include "device/device_array.h"
#include "device/profile.h"

#include <stdlib.h>
#include <string.h>

enum { DEVICE, THREADS, MEMORY, SIMD, PROFILE };

static const cornu_field option_fields[] = {
    [DEVICE] = {.name = "device", .type = CN_TEXT},
    [THREADS] = {"threads", CN_INTEGER, .default_value = "auto", .minimum = "1", .maximum = "1024"},
    [MEMORY] = {"memory", CN_BYTES, .default_value = "auto", .minimum = "1kB", .maximum = "1000TB"},
    [SIMD] = {"simd", CN_CHOICE, .default_value = "auto", .choices = "baseline|avx2|avx512"},
    [PROFILE] = {"profile", CN_FLAG, .default_value = "false"},
    {0},
};

const char *cornu_version(void)
{
    return CN_VERSION;
}

cornu_context *cornu_context_create(void)
{
    cornu_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    const char *profile = cn_environment("CORNU_PROFILE");
    atomic_init(&context->references, 1);
    context->options.simd_level = -1;
    context->options.profile =
        profile && (strcmp(profile, "1") == 0 || strcmp(profile, "true") == 0);
    return context;
}

cornu_context *cn_context_retain(cornu_context *context)
{
    atomic_fetch_add(&context->references, 1);
    return context;
}

void cornu_context_release(cornu_context *context)
{
    if (!context || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    for (int i = 0; i < CN_MOST_STAND_INS; i++)
        cn_device_release(context->stand_ins[i]);
    cn_device_release(context->device);
    free(context);
}

cornu_status cornu_context_set(cornu_context *context, const char *name, const char *value)
{
    cn_error *error = &context->error;
    const int option = cn_field_find(option_fields, name);
    if (option < 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "a context has no option '%s'", name);
    if (context->device)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: too late, the device is in use", name);
    cn_value parsed;
    CN_TRY(cn_value_parse(&option_fields[option], value, &parsed, error));
    switch (option) {
    case DEVICE:
        if (value)
            CN_TRY(cn_device_check_selector(value, error));
        cn_format(context->selector, sizeof context->selector, "%s", value ? value : "");
        break;
    case THREADS:
        context->options.threads = (int)parsed.number;
        break;
    case MEMORY:
        context->options.memory_budget = (size_t)parsed.number;
        break;
    case SIMD:
        context->options.simd_level = parsed.known ? parsed.choice : -1;
        break;
    default:
        context->options.profile = parsed.number != 0;
    }
    return CORNU_OK;
}

cornu_status cn_context_device(cornu_context *context, cn_device **device)
{
    if (!context->device) {
        const char *selector =
            *context->selector ? context->selector : cn_environment("CORNU_DEVICE");
        context->options.selector = selector ? selector : "auto";
        cn_device *opened;
        CN_TRY(cn_device_open(&context->options, &opened, &context->error));
        context->device = opened;
        if (*opened->passed_over.message)
            cn_context_warn(context, "%s", opened->passed_over.message);
    }
    *device = context->device;
    return CORNU_OK;
}

bool cn_context_give_way(cornu_context *context, cornu_status failure, cn_device **device)
{
    /* The user's own budget would hold on the next device too. */
    const bool lacks_memory =
        failure == CORNU_ERROR_MEMORY && (*device)->budget != context->options.memory_budget;
    if (!(*device)->can_give_way || context->is_tied ||
        (failure != CORNU_ERROR_DEVICE && !lacks_memory))
        return false;
    int next = 0;
    for (int i = 0; i < CN_MOST_STAND_INS; i++)
        if (context->stand_ins[i] == *device)
            next = i + 1;
    if (next == CN_MOST_STAND_INS)
        return false;
    cn_device **stand_in = &context->stand_ins[next];
    if (!*stand_in) {
        if (cn_device_open_next(&context->options, *device, stand_in, &context->error) != CORNU_OK)
            return false;
        cn_context_warn(context, "%s", (*stand_in)->passed_over.message);
    }
    *device = *stand_in;
    return true;
}

cn_device *cn_context_last_device(const cornu_context *context)
{
    cn_device *last = context->device;
    for (int i = 0; i < CN_MOST_STAND_INS && context->stand_ins[i]; i++)
        last = context->stand_ins[i];
    return last;
}

cornu_status cornu_context_device(cornu_context *context, const char **identifier,
                                  const char **name)
{
    cn_device *device = NULL;
    CN_TRY(cn_context_device(context, &device));
    if (identifier)
        *identifier = device->info.identifier;
    if (name)
        *name = device->info.name;
    return CORNU_OK;
}

cornu_status cornu_context_join_cuda(cornu_context *context, void *stream)
{
    cn_device *device = NULL;
    CN_TRY(cn_context_device(context, &device));
    context->is_tied = true;
    return cn_device_join_cuda(device, stream, &context->error);
}

const char *cornu_context_error(const cornu_context *context)
{
    return context->error.message;
}

void cornu_context_on_warning(cornu_context *context, cornu_warning_handler handler,
                              void *user_data)
{
    context->on_warning = handler;
    context->warning_data = user_data;
}

void cornu_context_on_poll(cornu_context *context, cornu_poll_handler handler, void *user_data)
{
    context->cancel.handler = handler;
    context->cancel.user_data = user_data;
}

void cornu_context_cancel(cornu_context *context)
{
    context->cancel.is_requested = true;
}

cornu_status cn_pass_on(cornu_status status, const cornu_context *context, cn_error *error)
{
    if (status != CORNU_OK)
        *error = context->error;
    return status;
}

void cn_context_warn(cornu_context *context, const char *format, ...)
{
    if (!context->on_warning)
        return;
    cn_error warning;
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    cn_error_set(&warning, "%s", warning.message); /* keeps it to one line */
    context->on_warning(warning.message, context->warning_data);
}

cornu_status cornu_list_devices(cornu_context *context, cornu_table **devices)
{
    return cn_device_list(devices, &context->error);
}

cornu_status cornu_context_profile(cornu_context *context, cornu_table **profile)
{
    const cn_device *device = cn_context_last_device(context);
    return cn_profile_take(device ? device->profile : NULL, profile, &context->error);
}

cornu_status cornu_array_create(cornu_context *context, cornu_dtype dtype,
                                const size_t shape[CORNU_AXES], cornu_memory memory,
                                cornu_array **array)
{
    *array = NULL;
    if (memory == CORNU_MEMORY_HOST)
        return cn_array_create(dtype, shape, array, &context->error);
    if (memory != CORNU_MEMORY_PINNED)
        return cn_fail(&context->error, CORNU_ERROR_USAGE, "unknown kind of memory %d",
                       (int)memory);
    cn_device *device = NULL;
    CN_TRY(cn_context_device(context, &device));
    return cn_array_pinned(device, dtype, shape, array, &context->error);
}

cornu_status cornu_array_wrap_cuda(cornu_context *context, void *address, cornu_dtype dtype,
                                   const size_t shape[CORNU_AXES], cornu_array **array)
{
    *array = NULL;
    cn_device *device = NULL;
    CN_TRY(cn_context_device(context, &device));
    context->is_tied = true;
    return cn_array_wrap_cuda(device, address, dtype, shape, array, &context->error);
}
