/* An open device: its life, its remembered failure and its queue of work. */
#include "core/cancel.h"
#include "device/backend.h"
#include "device/profile.h"

#include <stdlib.h>

cn_device *cn_device_retain(cn_device *device)
{
    atomic_fetch_add(&device->references, 1);
    return device;
}

void cn_device_release(cn_device *device)
{
    if (!device || atomic_fetch_sub(&device->references, 1) > 1)
        return;
    if (cn_device_is_ours(device))
        device->backend->close(device);
    cn_pool_destroy(device->pool);
    free(device->profile);
    free(device);
}

bool cn_device_is_ours(const cn_device *device)
{
    return device->info.kind == CN_CPU || device->process == cn_process_id();
}

bool cn_device_ready(cn_device *device)
{
    if (device->failure == CORNU_OK && !cn_device_is_ours(device))
        device->failure = cn_fail(&device->failure_error, CORNU_ERROR_DEVICE,
                                  "%s was opened before a fork and cannot be used in the child",
                                  device->info.identifier);
    if (device->failure == CORNU_OK && cn_cancel_poll())
        device->failure = cn_fail(&device->failure_error, CORNU_ERROR_STOPPED, "stopped");
    return device->failure == CORNU_OK;
}

cornu_status cn_device_status(cn_device *device, cn_error *error)
{
    const cornu_status status = device->failure;
    if (status != CORNU_OK)
        *error = device->failure_error;
    device->failure = CORNU_OK;
    return status;
}

cornu_status cn_device_finish(cn_device *device, cn_error *error)
{
    if (cn_device_ready(device))
        device->failure = device->backend->finish(device);
    return cn_device_status(device, error);
}

cornu_status cn_device_join_cuda(cn_device *device, void *stream, cn_error *error)
{
    if (device->info.kind != CN_CUDA)
        return cn_fail(error, CORNU_ERROR_USAGE, "a CUDA stream needs a cuda device, not %s",
                       device->info.identifier);
    if (cn_device_ready(device))
        device->failure = cn_cuda_join(device, stream);
    return cn_device_status(device, error);
}

double cn_timing_begin(const cn_device *device)
{
    return device->profile ? cn_seconds() : 0;
}

void cn_timing_end(cn_device *device, const char *kernel, double began)
{
    if (!device->profile || !cn_device_ready(device))
        return;
    device->failure = device->backend->finish(device);
    cn_profile_add(device->profile, kernel, cn_seconds() - began);
}

void cn_device_stage(cn_device *device, const char *name)
{
    if (device->profile)
        cn_profile_stage(device->profile, name, cn_seconds());
}

static const cn_variant *find_variant(const cn_program *program, int value)
{
    for (int i = 0; i < program->variant_count; i++)
        if (program->variants[i].value == value)
            return &program->variants[i];
    return NULL;
}

void cn_device_launch(cn_device *device, const cn_kernel *kernel, int variant, cn_grid grid,
                      const void *const *arguments)
{
    if (grid.x <= 0 || !cn_device_ready(device))
        return;
    const cn_variant *build = find_variant(kernel->program, variant);
    if (!build || (device->info.kind == CN_CPU && !kernel->cpu_entries[device->simd_level])) {
        device->failure = cn_fail(&device->failure_error, CORNU_ERROR_DEVICE,
                                  "kernel %s (%d) is not built for %s", kernel->name, variant,
                                  device->info.identifier);
        return;
    }
    grid.y = grid.y ? grid.y : 1;
    grid.z = grid.z ? grid.z : 1;
    const double began = cn_timing_begin(device);
    device->failure = device->backend->launch(device, kernel, build, grid, arguments);
    cn_timing_end(device, kernel->name, began);
}

void cn_device_run(cn_device *device, const char *name, size_t count, cn_task task, void *argument)
{
    if (!cn_device_ready(device))
        return;
    const double began = cn_timing_begin(device);
    cn_pool_run(device->pool, count, task, argument);
    cn_timing_end(device, name, began);
}
