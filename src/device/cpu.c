/* The CPU back end: buffers are host memory, and item kernels run on the thread pool. */
#include "core/arithmetic.h"
#include "core/text.h"
#include "device/backend.h"

#include <string.h>

/* Items in a task: enough that handing one out costs nothing beside its work. */
enum { DEFAULT_GRAIN = 16384 };

cn_simd_level cn_best_simd_level(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return CN_SIMD_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return CN_SIMD_AVX2;
#endif
    return CN_SIMD_BASELINE;
}

static const cn_driver *cpu_driver(void)
{
    static const cn_driver driver = {.device_count = 1};
    return &driver;
}

static void cpu_describe(int index, cn_device_info *info)
{
#ifdef __aarch64__
    static const char *const sets[] = {"NEON"};
#else
    static const char *const sets[] = {"baseline", "AVX2", "AVX-512"};
#endif
    (void)index;
    char model[128];
    cn_processor_name(model, sizeof model);
    cn_format(info->name, sizeof info->name, "%s (%s)", *model ? model : "Processor",
              sets[cn_best_simd_level()]);
    info->kind = CN_CPU;
    info->compute_units = cn_available_cores();
    info->memory_bytes = info->max_buffer_bytes = cn_host_memory();
}

static cornu_status cpu_open(cn_device *device, int index)
{
    (void)device, (void)index;
    return CORNU_OK;
}

static void cpu_close(cn_device *device)
{
    (void)device;
}

static cornu_status host_block(cn_device *device, size_t bytes, void **memory)
{
    *memory = cn_allocate_aligned(bytes);
    if (!*memory)
        return cn_fail(&device->failure_error, CORNU_ERROR_MEMORY,
                       "too little memory on cpu: the system refused %s",
                       cn_bytes_label((double)bytes).text);
    return CORNU_OK;
}

static cornu_status cpu_allocate(cn_device *device, cn_buffer *buffer)
{
    return host_block(device, buffer->bytes, &buffer->memory);
}

static void cpu_release(cn_device *device, cn_buffer *buffer)
{
    (void)device;
    cn_free_aligned(buffer->memory);
}

static cornu_status cpu_pin(cn_device *device, size_t bytes, cn_pinned *pinned)
{
    return host_block(device, bytes, &pinned->data);
}

static void cpu_unpin(cn_device *device, cn_pinned *pinned)
{
    (void)device;
    cn_free_aligned(pinned->data);
}

static cornu_status cpu_write(cn_device *device, cn_buffer *buffer, size_t offset, const void *data,
                              size_t bytes)
{
    (void)device;
    memcpy((char *)buffer->memory + offset, data, bytes);
    return CORNU_OK;
}

static cornu_status cpu_read(cn_device *device, const cn_buffer *buffer, size_t offset, void *data,
                             size_t bytes)
{
    (void)device;
    memcpy(data, (const char *)buffer->memory + offset, bytes);
    return CORNU_OK;
}

static cornu_status cpu_fill(cn_device *device, cn_buffer *buffer, uint32_t word, size_t bytes)
{
    (void)device;
    uint32_t *words = buffer->memory;
    for (size_t i = 0; i < bytes / sizeof word; i++)
        words[i] = word;
    return CORNU_OK;
}

static cornu_status cpu_copy(cn_device *device, cn_buffer *target, size_t target_offset,
                             const cn_buffer *source, size_t source_offset, size_t bytes)
{
    return cpu_write(device, target, target_offset, (const char *)source->memory + source_offset,
                     bytes);
}

/* A task is part of a long row, or several short ones. The split depends on the grid alone, so
 * each item meets the same instructions whatever the number of threads. */
typedef struct item_job {
    cn_cpu_entry *entry;
    const void *arguments[CN_MAX_KERNEL_ARGUMENTS];
    cn_grid grid;
    size_t rows, rows_per_task, tasks_per_row;
} item_job;

static void run_items(void *argument, size_t task, int worker)
{
    (void)worker;
    const item_job *job = argument;
    const size_t first_row = task / job->tasks_per_row * job->rows_per_task;
    const size_t end_row = CN_MIN(first_row + job->rows_per_task, job->rows);
    const int x_begin = (int)(task % job->tasks_per_row) * job->grid.grain;
    const int x_end = x_begin + CN_MIN(job->grid.grain, job->grid.x - x_begin);
    for (size_t row = first_row; row < end_row; row++)
        job->entry(job->arguments, (cn_item_span){x_begin, x_end, (int)(row % (size_t)job->grid.y),
                                                  (int)(row / (size_t)job->grid.y)});
}

static cornu_status cpu_launch(cn_device *device, const cn_kernel *kernel,
                               const cn_variant *variant, cn_grid grid,
                               const void *const *arguments)
{
    (void)variant;
    grid.grain = grid.grain ? grid.grain : DEFAULT_GRAIN;
    item_job job = {.entry = kernel->cpu_entries[device->simd_level],
                    .grid = grid,
                    .rows = (size_t)grid.y * (size_t)grid.z,
                    .rows_per_task = (size_t)CN_MAX(1, grid.grain / grid.x),
                    .tasks_per_row = CN_DIVIDE_UP((size_t)grid.x, (size_t)grid.grain)};
    for (int i = 0; i < kernel->argument_count; i++) {
        const bool is_buffer = kernel->argument_sizes[i] == 0 && arguments[i];
        job.arguments[i] = is_buffer ? ((const cn_buffer *)arguments[i])->memory : arguments[i];
    }
    cn_pool_run(device->pool, CN_DIVIDE_UP(job.rows, job.rows_per_task) * job.tasks_per_row,
                run_items, &job);
    return CORNU_OK;
}

static cornu_status cpu_finish(cn_device *device)
{
    (void)device;
    return CORNU_OK;
}

const cn_backend cn_cpu_backend = CN_BACKEND(cpu);
