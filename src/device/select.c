/* Which devices there are, and opening the one that a selector names. */
#include "core/table.h"
#include "core/text.h"
#include "device/backend.h"
#include "device/profile.h"
#include "device/self_test.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* In the order that `auto` prefers. */
static const cn_backend *const backends[] = {&cn_cuda_backend, &cn_opencl_backend, &cn_cpu_backend};

/* With less, a GPU could not hold a camera's frame and its transform. */
enum { LEAST_GPU_BYTES = 64 << 20 };

typedef struct selection {
    const cn_backend *backend; /* NULL for auto */
    int index;
} selection;

static cornu_status parse_selector(const char *selector, selection *chosen, cn_error *error)
{
    *chosen = (selection){0};
    if (strcasecmp(selector, "auto") == 0)
        return CORNU_OK;
    for (size_t i = 0; i < CN_COUNT(backends); i++) {
        const size_t length = strlen(backends[i]->name);
        if (strncasecmp(selector, backends[i]->name, length) != 0)
            continue;
        chosen->backend = backends[i];
        const char *rest = selector + length;
        if (*rest == '\0')
            return CORNU_OK;
        const size_t digits = strspn(rest + 1, "0123456789");
        if (*rest == ':' && digits >= 1 && digits <= 4 && rest[1 + digits] == '\0') {
            chosen->index = (int)strtol(rest + 1, NULL, 10);
            return CORNU_OK;
        }
    }
    return cn_fail(error, CORNU_ERROR_USAGE,
                   "device: '%s' is not one of auto, cpu, cuda[:N], opencl[:N]", selector);
}

cornu_status cn_device_check_selector(const char *selector, cn_error *error)
{
    selection chosen;
    return parse_selector(selector, &chosen, error);
}

static cn_device_info describe(selection chosen)
{
    cn_device_info info = {0};
    chosen.backend->describe(chosen.index, &info);
    if (info.kind == CN_CPU)
        cn_format(info.identifier, sizeof info.identifier, "cpu");
    else
        cn_format(info.identifier, sizeof info.identifier, "%s:%d", chosen.backend->name,
                  chosen.index);
    return info;
}

/* Fails, saying why, rather than count none. */
static cornu_status count_devices(const cn_backend *backend, int *count, cn_error *error)
{
    const cn_driver *driver = backend->driver();
    if (driver->device_count == 0)
        return cn_fail(error, CORNU_ERROR_DEVICE, "%s", driver->error.message);
    if (driver->process && driver->process != cn_process_id())
        return cn_fail(error, CORNU_ERROR_DEVICE,
                       "the driver was started before a fork; use the cpu device here, or spawn "
                       "processes instead of forking");
    *count = driver->device_count;
    return CORNU_OK;
}

static cornu_status start_device(cn_device *device, const cn_device_options *options,
                                 cn_error *error)
{
    device->pool = cn_pool_create(options->threads ? options->threads : cn_available_cores());
    if (!device->pool)
        return cn_out_of_memory(error);
    device->failure = device->backend->open(device, device->index);
    CN_TRY(cn_device_status(device, error));
    if (device->info.kind != CN_CPU && !options->memory_budget && device->budget < LEAST_GPU_BYTES)
        return cn_fail(error, CORNU_ERROR_MEMORY, "too little memory on %s: only %s is free",
                       device->info.identifier, cn_bytes_label((double)device->budget).text);
    if (device->info.kind != CN_CPU)
        CN_TRY(cn_self_test(device, error));
    device->profile = options->profile ? cn_profile_create() : NULL;
    return options->profile && !device->profile ? cn_out_of_memory(error) : CORNU_OK;
}

static cornu_status open_device(selection chosen, const cn_device_options *options,
                                cn_device **device, cn_error *error)
{
    cn_device *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    atomic_init(&made->references, 1);
    made->backend = chosen.backend;
    made->index = chosen.index;
    made->info = describe(chosen);
    made->simd_level =
        options->simd_level < 0 ? cn_best_simd_level() : (cn_simd_level)options->simd_level;
    made->budget =
        options->memory_budget ? options->memory_budget : made->info.memory_bytes / 5 * 4;
    made->process = cn_process_id();
    const cornu_status status = start_device(made, options, error);
    if (status == CORNU_OK)
        *device = made;
    else
        cn_device_release(made);
    return status;
}

static void add_reason(cn_error *reasons, const char *reason)
{
    cn_error_set(reasons, "%s%.300s; ", reasons->message, reason);
}

/* NULL if none from `first` on will open. A back end lists its GPUs first. */
static cn_device *open_gpu(selection first, const cn_device_options *options, cn_error *reasons)
{
    cn_device *device = NULL;
    cn_error why;
    int count = 0;
    if (count_devices(first.backend, &count, &why) != CORNU_OK &&
        first.backend->driver()->has_gpu) {
        cn_error_set(&why, "%s: %s", first.backend->name, why.message);
        add_reason(reasons, why.message);
    }
    for (selection next = first; !device && next.index < count && describe(next).is_gpu;
         next.index++)
        if (open_device(next, options, &device, &why) != CORNU_OK)
            add_reason(reasons, why.message);
    return device;
}

/* The first device from `first` on that works. */
static cornu_status open_automatic(selection first, const cn_device_options *options,
                                   cn_error *reasons, cn_device **device, cn_error *error)
{
    *device = NULL;
    for (size_t i = 0; !*device && i + 1 < CN_COUNT(backends); i++)
        if (backends[i] == first.backend) {
            *device = open_gpu(first, options, reasons);
            first = (selection){backends[i + 1], 0};
        }
    if (*device)
        (*device)->can_give_way = true;
    else
        CN_TRY(open_device((selection){&cn_cpu_backend, 0}, options, device, error));
    if (*reasons->message)
        cn_error_set(&(*device)->passed_over, "%susing %s instead", reasons->message,
                     (*device)->info.identifier);
    return CORNU_OK;
}

cornu_status cn_device_open(const cn_device_options *options, cn_device **device, cn_error *error)
{
    *device = NULL;
    if (options->simd_level > (int)cn_best_simd_level())
        return cn_fail(error, CORNU_ERROR_DEVICE, "this processor lacks that instruction set");
    const char *selector = options->selector;
    selection chosen;
    CN_TRY(parse_selector(selector, &chosen, error));
    if (!chosen.backend)
        return open_automatic((selection){backends[0], 0}, options, &(cn_error){""}, device, error);
    int count = 0;
    if (count_devices(chosen.backend, &count, error) != CORNU_OK)
        return cn_fail(error, CORNU_ERROR_DEVICE, "device %s is not available: %s", selector,
                       error->message);
    if (chosen.index >= count)
        return cn_fail(error, CORNU_ERROR_DEVICE, "device %s does not exist; the last is %s:%d",
                       selector, chosen.backend->name, count - 1);
    return open_device(chosen, options, device, error);
}

cornu_status cn_device_open_next(const cn_device_options *options, const cn_device *failed,
                                 cn_device **device, cn_error *error)
{
    cn_error reasons = {""};
    if (!strstr(error->message, failed->info.identifier))
        cn_error_set(error, "%s: %s", failed->info.identifier, error->message);
    add_reason(&reasons, error->message);
    return open_automatic((selection){failed->backend, failed->index + 1}, options, &reasons,
                          device, error);
}

enum { DEVICE, AVAILABLE, NAME, MEMORY, UNITS, GROUP_SIZE, LOCAL_MEMORY, MAX_BUFFER, NOTE, DRIVER };

static cornu_status add_row(cornu_table *table, const cn_device_info *info, const char *note,
                            cn_error *error)
{
    const size_t row = table->rows;
    CN_TRY(cn_table_resize(table, row + 1, error));
    table->columns[AVAILABLE].integers[row] = *note == '\0';
    table->columns[MEMORY].integers[row] = (int64_t)info->memory_bytes;
    table->columns[UNITS].integers[row] = info->compute_units;
    table->columns[GROUP_SIZE].integers[row] = info->max_group_size;
    table->columns[LOCAL_MEMORY].integers[row] = (int64_t)info->local_memory_bytes;
    table->columns[MAX_BUFFER].integers[row] = (int64_t)info->max_buffer_bytes;
    CN_TRY(cn_table_set_text(table, DEVICE, row, info->identifier, error));
    CN_TRY(cn_table_set_text(table, NAME, row, info->name, error));
    CN_TRY(cn_table_set_text(table, DRIVER, row, info->driver, error));
    return cn_table_set_text(table, NOTE, row, note, error);
}

static cornu_status add_backend(cornu_table *table, const cn_backend *backend, cn_error *error)
{
    int count = 0;
    cn_error reason;
    if (count_devices(backend, &count, &reason) != CORNU_OK) {
        cn_device_info info = {0};
        cn_format(info.identifier, sizeof info.identifier, "%s", backend->name);
        return add_row(table, &info, reason.message, error);
    }
    for (int index = 0; index < count; index++) {
        const selection each = {backend, index};
        const cn_device_info info = describe(each);
        cn_device *device = NULL;
        open_device(each, &(cn_device_options){.threads = 1}, &device, &reason);
        const char *note = device ? "" : reason.message;
        cn_device_release(device);
        CN_TRY(add_row(table, &info, note, error));
    }
    return CORNU_OK;
}

cornu_status cn_device_list(cornu_table **devices, cn_error *error)
{
    static const cn_column_spec columns[] = {
        [DEVICE] = {"device", CORNU_COLUMN_TEXT},
        [AVAILABLE] = {"available", CORNU_COLUMN_INTEGER},
        [NAME] = {"name", CORNU_COLUMN_TEXT},
        [MEMORY] = {"memory_bytes", CORNU_COLUMN_INTEGER},
        [UNITS] = {"compute_units", CORNU_COLUMN_INTEGER},
        [GROUP_SIZE] = {"max_group_size", CORNU_COLUMN_INTEGER},
        [LOCAL_MEMORY] = {"local_memory_bytes", CORNU_COLUMN_INTEGER},
        [MAX_BUFFER] = {"max_buffer_bytes", CORNU_COLUMN_INTEGER},
        [NOTE] = {"note", CORNU_COLUMN_TEXT},
        [DRIVER] = {"driver", CORNU_COLUMN_TEXT},
    };
    cornu_status status = cn_table_create(columns, CN_COUNT(columns), devices, error);
    for (size_t i = 0; i < CN_COUNT(backends) && status == CORNU_OK; i++)
        status = add_backend(*devices, backends[i], error);
    return cn_table_keep_if_ok(status, devices);
}
