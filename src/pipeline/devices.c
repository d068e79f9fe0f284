#include "pipeline/devices.h"

#include "core/arithmetic.h"
#include "pipeline/graph.h"

#include <stdlib.h>
#include <string.h>

/* Further workers keep a GPU busy while one transfers, sorts and writes. They repay their start-up
 * only over some results, and each must have ample memory. */
enum { FEWEST_RESULTS_PER_WORKER = 4, AMPLE_BYTES_PER_PIXEL = 512 };

/* A small frame is mostly launches and waits. Workers are added until their frames hold this many
 * pixels, while each has two cores. Through OpenCL, more than the usual were measured to lose. */
enum { USUAL_WORKERS = 3, BUSY_PIXELS = 8 << 20 };

/* The frames of all workers' blocks are in memory together. A block of this many overlaps spends
 * little on frames that another worker has too. */
enum { OVERLAPS_IN_A_BLOCK = 8 };
static const size_t most_bytes_asked = (size_t)2 << 30, most_bytes_unasked = (size_t)256 << 20;

cornu_status cn_devices_parse(cn_devices *devices, const char *list, cn_error *error)
{
    list = list ? list : cn_environment("CORNU_DEVICE");
    devices->count = 0;
    for (const char *name = list && *list ? list : "auto";; name++) {
        const size_t length = strcspn(name, ",");
        if (devices->count == CN_MOST_DEVICES)
            return cn_fail(error, CORNU_ERROR_USAGE, "device: at most %d can be listed",
                           CN_MOST_DEVICES);
        char *copy = devices->names[devices->count++];
        cn_format(copy, sizeof devices->names[0], "%.*s", (int)length, name);
        CN_TRY(cn_device_check_selector(copy, error));
        name += length;
        if (*name == '\0')
            return CORNU_OK;
    }
}

/* The steps in a block; 0 if not even the shortest fits. */
static size_t block_for(const cn_division *division, size_t workers, size_t total,
                        size_t most_bytes)
{
    const cn_split split = division->split;
    if (workers <= 1 || !cn_division_has_windows(division))
        return CN_MAX(split.period, 1);
    const size_t steps = most_bytes / division->step_bytes;
    const size_t most = (steps - CN_MIN(steps, split.overlap)) / workers;
    const size_t least = CN_MAX(split.period, split.overlap);
    const size_t wanted = CN_MIN(OVERLAPS_IN_A_BLOCK * split.overlap, total / workers);
    return most < least ? 0 : CN_CLAMP(wanted, least, most) / split.period * split.period;
}

static cornu_status add_worker(cn_devices *devices, const cornu_flow *flow, const char *name,
                               size_t sharers, size_t budget)
{
    const cornu_context *own = flow->context;
    cn_error *error = cn_context_error(flow->context);
    CN_TRY(cn_monitor_context(flow->monitor, &devices->contexts[devices->workers], error));
    cornu_context *context = devices->contexts[devices->workers++];
    const int threads = own->options.threads ? own->options.threads : cn_available_cores();
    context->options = own->options;
    context->options.threads = CN_MAX(threads / (int)sharers, 1);
    context->options.memory_budget = budget;
    cn_format(context->selector, sizeof context->selector, "%s", name);
    if (sharers == 1)
        context->device = cn_device_retain(own->device);
    return cn_pass_on(cornu_context_device(context, NULL, NULL), context, error);
}

/* A budget that the user gave stays whole, and a profile would count another worker's kernels. */
static size_t workers_per_device(const cn_devices *devices, const cornu_flow *flow,
                                 const cn_division *division)
{
    const cn_device_options *options = &flow->context->options;
    if (options->memory_budget || options->profile || division->returns_images ||
        division->split.overlap > 0 || (division->is_live && division->is_supplied))
        return 1;
    const size_t total = cn_flow_total(flow);
    const size_t results = total / division->split.period;
    const size_t threads = (size_t)(options->threads ? options->threads : cn_available_cores());
    size_t count =
        CN_CLAMP(CN_MIN(BUSY_PIXELS / division->pixels, threads / 2 / CN_MAX(devices->count, 1)),
                 USUAL_WORKERS, CN_MOST_WORKERS_PER_DEVICE);
    while (count > 1 && count * devices->count * FEWEST_RESULTS_PER_WORKER > results)
        count--;
    for (size_t i = 0; i < devices->count; i++) {
        const cn_device *device = devices->contexts[i]->device;
        if (!device->info.is_gpu)
            return 1;
        count = device->info.kind == CN_OPENCL ? CN_MIN(count, USUAL_WORKERS) : count;
        count =
            CN_MIN(count, cn_device_memory_left(device) / division->pixels / AMPLE_BYTES_PER_PIXEL);
    }
    return count > 1 && block_for(division, count * devices->count, total, most_bytes_unasked)
               ? count
               : 1;
}

/* Replaces each worker by several that share its memory. The old ones go last, which keeps the
 * driver's own context alive. */
static cornu_status multiply_workers(cn_devices *devices, const cornu_flow *flow, size_t parts)
{
    cn_devices single = *devices;
    const size_t count = parts * single.count;
    devices->workers = 0;
    cornu_status status = CORNU_OK;
    for (size_t i = 0; status == CORNU_OK && i < count; i++) {
        const cn_device *device = single.contexts[i % single.count]->device;
        status = add_worker(devices, flow, device->info.identifier, count,
                            cn_device_memory_left(device) / parts);
    }
    cn_devices_clear(&single);
    return status;
}

cornu_status cn_devices_open(cn_devices *devices, const cornu_flow *flow,
                             const cn_division *division, bool must_divide)
{
    const size_t total = cn_flow_total(flow);
    if (devices->count > 1 &&
        !(division->is_possible && block_for(division, devices->count, total, most_bytes_asked))) {
        cn_monitor_warn(
            flow->monitor, "this work cannot be divided by frames (%s), so only %s is used",
            division->is_possible ? "its windows are too large" : division->obstacle.message,
            devices->names[0]);
        devices->count = 1;
    }
    if (!flow->computes)
        return CORNU_OK;
    CN_TRY(cornu_context_device(flow->context, NULL, NULL));
    if (!division->is_possible)
        return CORNU_OK;
    for (size_t i = 0; i < devices->count; i++)
        CN_TRY(add_worker(devices, flow, devices->names[i], devices->count,
                          flow->context->options.memory_budget));
    const size_t parts = workers_per_device(devices, flow, division);
    if (parts > 1)
        CN_TRY(multiply_workers(devices, flow, parts));
    if (devices->workers == 1 && !must_divide)
        cn_devices_clear(devices);
    devices->block = block_for(division, devices->workers, total, most_bytes_asked);
    return CORNU_OK;
}

void cn_devices_clear(cn_devices *devices)
{
    while (devices->workers > 0)
        cornu_context_release(devices->contexts[--devices->workers]);
}

json_t *cn_devices_json(const cn_devices *devices, bool names)
{
    char text[CN_MOST_DEVICES * (sizeof devices->contexts[0]->device->info.name + 1)] = "";
    for (size_t i = 0; i < devices->count; i++) {
        const cn_device_info *info = &cn_context_last_device(devices->contexts[i])->info;
        const size_t used = strlen(text);
        cn_format(text + used, sizeof text - used, "%s%s", i ? "," : "",
                  names ? info->name : info->identifier);
    }
    return cn_json_text(text);
}
