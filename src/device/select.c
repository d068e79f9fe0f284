/* Which devices there are, and opening the one that a selector names. */
#include "core/table.h"
#include "core/text.h"
#include "device/backend.h"
#include "device/profile.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* In the order that `auto` prefers. */
static const cn_backend *const backends[] = {&cn_cuda_backend, &cn_opencl_backend, &cn_cpu_backend};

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

/* A back end lists its GPUs first. */
static selection first_gpu_or_cpu(void)
{
    for (size_t i = 0; i < CN_COUNT(backends); i++) {
        const selection candidate = {backends[i], 0};
        int count = 0;
        cn_error ignored;
        if (backends[i]->count(&count, &ignored) == CORNU_OK && describe(candidate).is_gpu)
            return candidate;
    }
    return (selection){&cn_cpu_backend, 0};
}

static cornu_status find_device(const char *selector, selection *chosen, cn_error *error)
{
    CN_TRY(parse_selector(selector, chosen, error));
    if (!chosen->backend)
        *chosen = first_gpu_or_cpu();
    int count = 0;
    if (chosen->backend->count(&count, error) != CORNU_OK)
        return cn_fail(error, CORNU_ERROR_DEVICE, "device %s is not available: %s", selector,
                       error->message);
    if (chosen->index >= count)
        return cn_fail(error, CORNU_ERROR_DEVICE, "device %s does not exist; the last is %s:%d",
                       selector, chosen->backend->name, count - 1);
    return CORNU_OK;
}

static cornu_status start_device(cn_device *device, int index, const cn_device_options *options)
{
    device->pool = cn_pool_create(options->threads ? options->threads : cn_available_cores());
    device->profile = options->profile ? cn_profile_create() : NULL;
    if (!device->pool || (options->profile && !device->profile))
        return cn_out_of_memory(&device->failure_error);
    return device->backend->open(device, index);
}

cornu_status cn_device_open(const cn_device_options *options, cn_device **device, cn_error *error)
{
    *device = NULL;
    const cn_simd_level best = cn_best_simd_level();
    if (options->simd_level > (int)best)
        return cn_fail(error, CORNU_ERROR_DEVICE, "this processor lacks that instruction set");
    selection chosen;
    CN_TRY(find_device(options->selector, &chosen, error));

    cn_device *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    atomic_init(&made->references, 1);
    made->backend = chosen.backend;
    made->info = describe(chosen);
    made->simd_level = options->simd_level < 0 ? best : (cn_simd_level)options->simd_level;
    made->budget =
        options->memory_budget ? options->memory_budget : made->info.memory_bytes / 5 * 4;
    made->process = getpid();
    const cornu_status status = start_device(made, chosen.index, options);
    if (status != CORNU_OK) {
        *error = made->failure_error;
        cn_device_release(made);
        return status;
    }
    *device = made;
    return CORNU_OK;
}

enum { DEVICE, AVAILABLE, NAME, MEMORY, UNITS, GROUP_SIZE, LOCAL_MEMORY, MAX_BUFFER, NOTE };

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
    return cn_table_set_text(table, NOTE, row, note, error);
}

static cornu_status add_backend(cornu_table *table, const cn_backend *backend, cn_error *error)
{
    int count = 0;
    cn_error reason;
    if (backend->count(&count, &reason) != CORNU_OK) {
        cn_device_info info = {0};
        cn_format(info.identifier, sizeof info.identifier, "%s", backend->name);
        return add_row(table, &info, reason.message, error);
    }
    for (int index = 0; index < count; index++) {
        const cn_device_info info = describe((selection){backend, index});
        CN_TRY(add_row(table, &info, "", error));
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
    };
    cornu_status status = cn_table_create(columns, CN_COUNT(columns), devices, error);
    for (size_t i = 0; i < CN_COUNT(backends) && status == CORNU_OK; i++)
        status = add_backend(*devices, backends[i], error);
    return cn_table_keep_if_ok(status, devices);
}
