#include "job/lanes.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "operation/context.h"

#include <stdlib.h>
#include <string.h>

/* Further lanes keep a GPU busy while one transfers, sorts and writes. They repay their start-up
 * only over some frames, and each must have ample memory. */
enum { FEWEST_FRAMES_PER_LANE = 4, AMPLE_BYTES_PER_PIXEL = 512 };

typedef struct device_list {
    size_t count;
    char names[CN_MOST_DEVICES][32];
} device_list;

static cornu_status list_devices(const cn_settings *settings, device_list *list, cn_error *error)
{
    const char *given = cn_settings_option(settings, "device").text;
    given = given ? given : getenv("CORNU_DEVICE");
    given = given && *given ? given : "auto";
    list->count = 0;
    for (const char *name = given;; name++) {
        const size_t length = strcspn(name, ",");
        if (list->count == CN_MOST_DEVICES)
            return cn_fail(error, CORNU_ERROR_USAGE, "device: at most %d can be listed",
                           CN_MOST_DEVICES);
        char *copy = list->names[list->count++];
        cn_format(copy, sizeof list->names[0], "%.*s", (int)length, name);
        CN_TRY(cn_device_check_selector(copy, error));
        name += length;
        if (*name == '\0')
            return CORNU_OK;
    }
}

static cornu_status create_operation(const cn_settings *settings, cornu_context *context,
                                     cornu_operation **operation)
{
    CN_TRY(cornu_operation_create(context, settings->descriptor->name, operation));
    for (size_t i = 0; i < settings->count; i++) {
        const cn_job_setting *entry = &settings->entries[i];
        if (entry->value && entry->kind == CN_SETTING_PARAMETER)
            CN_TRY(cornu_operation_set(*operation, entry->field->name,
                                       entry->file_text ? entry->file_text : entry->value));
        if (entry->value && entry->kind == CN_SETTING_OUTPUT)
            CN_TRY(cornu_operation_request(*operation, entry->field->name));
    }
    return cornu_operation_check(*operation);
}

/* The operation blames a parameter for what is wrong in the file that it names. */
static void blame_file(const cn_settings *settings, cn_error *error)
{
    for (size_t i = 0; i < settings->count; i++) {
        const cn_job_setting *entry = &settings->entries[i];
        const size_t length = strlen(entry->field->name);
        if (entry->file_text && strncmp(error->message, entry->field->name, length) == 0 &&
            error->message[length] == ':')
            cn_error_set(error, "%s%s", entry->value, error->message + length);
    }
}

cornu_status cn_lanes_check(const cn_settings *settings, cn_monitor *monitor, cn_error *error)
{
    device_list list;
    CN_TRY(list_devices(settings, &list, error));
    if (settings->is_copy)
        return CORNU_OK;
    cornu_context *context = NULL;
    cornu_operation *operation = NULL;
    CN_TRY(cn_monitor_context(monitor, &context, error));
    const cornu_status status =
        cn_pass_on(create_operation(settings, context, &operation), context, error);
    if (status != CORNU_OK)
        blame_file(settings, error);
    cornu_operation_release(operation);
    cornu_context_release(context);
    return status;
}

typedef struct lane_plan {
    const char *device, *memory;
    int threads;
} lane_plan;

static cornu_status start_lane(cn_lanes *lanes, size_t lane, const cn_settings *settings,
                               lane_plan plan)
{
    cornu_context *context = lanes->contexts[lane];
    const char *profile = cn_settings_option(settings, "profile").text;
    char threads[16];
    cn_format(threads, sizeof threads, "%d", plan.threads);
    CN_TRY(cornu_context_set(context, "device", plan.device));
    CN_TRY(cornu_context_set(context, "threads", threads));
    CN_TRY(cornu_context_set(context, "memory", plan.memory));
    CN_TRY(cornu_context_set(context, "simd", cn_settings_option(settings, "simd").text));
    if (profile)
        CN_TRY(cornu_context_set(context, "profile", profile));
    CN_TRY(cn_context_device(context, &lanes->devices[lane]));
    return create_operation(settings, context, &lanes->operations[lane]);
}

static cornu_status add_lane(cn_lanes *lanes, const cn_settings *settings, lane_plan plan,
                             cn_monitor *monitor, cn_error *error)
{
    const size_t lane = lanes->count;
    CN_TRY(cn_monitor_context(monitor, &lanes->contexts[lane], error));
    lanes->count++;
    if (settings->is_copy)
        return CORNU_OK;
    return cn_pass_on(start_lane(lanes, lane, settings, plan), lanes->contexts[lane], error);
}

/* A budget that the user gave stays whole, and a profile would count the other lane's kernels. */
static size_t lanes_per_device(const cn_lanes *lanes, const cn_settings *settings, size_t frames,
                               size_t pixels)
{
    if (settings->is_copy || cn_settings_option(settings, "memory").known)
        return 1;
    size_t count = CN_MIN(frames / lanes->count / FEWEST_FRAMES_PER_LANE, CN_MOST_LANES_PER_DEVICE);
    for (size_t i = 0; i < lanes->count; i++) {
        const cn_device *device = lanes->devices[i];
        if (!device->info.is_gpu || lanes->contexts[i]->options.profile)
            return 1;
        count = CN_MIN(count, cn_device_memory_left(device) / pixels / AMPLE_BYTES_PER_PIXEL);
    }
    return CN_MAX(count, 1);
}

/* Replaces each lane by several that share its memory. The old ones go last, which keeps the
 * driver's own context alive. */
static cornu_status split_lanes(cn_lanes *lanes, const cn_settings *settings, size_t parts,
                                int threads, cn_monitor *monitor, cn_error *error)
{
    cn_lanes single = *lanes;
    *lanes = (cn_lanes){.device_count = single.count};
    cornu_status status = CORNU_OK;
    for (size_t lane = 0; status == CORNU_OK && lane < parts * single.count; lane++) {
        const cn_device *device = single.devices[lane % single.count];
        char memory[32];
        cn_format(memory, sizeof memory, "%zuB", cn_device_memory_left(device) / parts);
        const lane_plan plan = {device->info.identifier, memory, CN_MAX(threads / (int)parts, 1)};
        status = add_lane(lanes, settings, plan, monitor, error);
    }
    cn_lanes_clear(&single);
    return status;
}

cornu_status cn_lanes_open(cn_lanes *lanes, const cn_settings *settings, size_t frames,
                           size_t pixels, cn_monitor *monitor, cn_error *error)
{
    device_list list;
    CN_TRY(list_devices(settings, &list, error));
    const bool divisible = settings->takes_frames && settings->descriptor->reach == CN_REACH_FRAME;
    if (list.count > 1 && !divisible)
        cn_monitor_warn(monitor, "this work cannot be divided by frames, so only %s is used",
                        list.names[0]);
    lanes->device_count = divisible && !settings->is_copy ? list.count : 1;
    const int threads = CN_MAX(cn_settings_threads(settings) / (int)lanes->device_count, 1);
    const char *memory = cn_settings_option(settings, "memory").text;
    for (size_t i = 0; i < lanes->device_count; i++)
        CN_TRY(
            add_lane(lanes, settings, (lane_plan){list.names[i], memory, threads}, monitor, error));
    const size_t parts = divisible ? lanes_per_device(lanes, settings, frames, pixels) : 1;
    return parts > 1 ? split_lanes(lanes, settings, parts, threads, monitor, error) : CORNU_OK;
}

void cn_lanes_clear(cn_lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++) {
        cornu_operation_release(lanes->operations[i]);
        cornu_context_release(lanes->contexts[i]);
    }
    *lanes = (cn_lanes){0};
}
