/* A device: memory and a queue of kernels, on the CPU, CUDA or OpenCL.
 *
 * Calls that return nothing, and allocations, cannot report a failure. The device remembers the
 * first one, skips all further work, and the next call that returns a status reports and clears
 * it. So queue a run of allocations or launches, then check once. */
#ifndef CN_DEVICE_DEVICE_H
#define CN_DEVICE_DEVICE_H

#include "core/error.h"
#include "core/pool.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum cn_backend_kind { CN_CPU, CN_CUDA, CN_OPENCL } cn_backend_kind;
typedef enum cn_simd_level { CN_SIMD_BASELINE, CN_SIMD_AVX2, CN_SIMD_AVX512 } cn_simd_level;

typedef struct cn_device_info {
    cn_backend_kind kind;
    char identifier[24]; /* "cuda:0" */
    char name[160];
    char driver[96]; /* its version; empty for the CPU */
    bool is_gpu;
    int compute_units;
    int max_group_size;
    size_t memory_bytes, local_memory_bytes, max_buffer_bytes;
} cn_device_info;

typedef struct cn_device_options {
    const char *selector; /* auto, cpu, cuda[:N] or opencl[:N] */
    int threads;          /* 0: every core */
    size_t memory_budget; /* 0: most of what the device has */
    int simd_level;       /* -1: the best that the processor has */
    bool profile;
} cn_device_options;

typedef struct cn_device {
    cn_device_info info;
    cn_pool *pool; /* every device has one, for work on the host */
    cn_simd_level simd_level;
    bool can_give_way;    /* `auto` took it, and has others left */
    cn_error passed_over; /* why `auto` took none before it; empty if there was none */

    /* The rest belongs to src/device. */
    const struct cn_backend *backend;
    int index;
    void *state;
    atomic_int references;
    size_t budget;
    atomic_size_t allocated;
    cornu_status failure;
    cn_error failure_error;
    struct cn_profile *profile;
    int process;
} cn_device;

typedef struct cn_buffer {
    cn_device *device;
    size_t bytes;
    void *memory; /* on the CPU, the data itself; aligned for any vector, unless it is an input */
    struct cn_buffer *next_in_arena;
} cn_buffer;

/* Buffers that are freed together. It starts as {device}. */
typedef struct cn_arena {
    cn_device *device;
    cn_buffer *buffers;
} cn_arena;

/* A GPU opens only if it passes the self-test. */
cornu_status cn_device_open(const cn_device_options *options, cn_device **device, cn_error *error);

/* What `auto` takes after one that can give way, and that failed at some work with `error`. */
cornu_status cn_device_open_next(const cn_device_options *options, const cn_device *failed,
                                 cn_device **device, cn_error *error);
cn_device *cn_device_retain(cn_device *device);
void cn_device_release(cn_device *device);

/* Fails only for a malformed selector; it does not look for the device. */
cornu_status cn_device_check_selector(const char *selector, cn_error *error);

/* See cornu_list_devices. */
cornu_status cn_device_list(cornu_table **devices, cn_error *error);

/* Reports a remembered failure without waiting. Call it before touching CPU buffers directly. */
cornu_status cn_device_status(cn_device *device, cn_error *error);

/* Waits for all queued work. */
cornu_status cn_device_finish(cn_device *device, cn_error *error);

/* See cornu_context_join_cuda. */
cornu_status cn_device_join_cuda(cn_device *device, void *stream, cn_error *error);

/* What the budget still allows. Work that could use more runs in chunks. */
size_t cn_device_memory_left(const cn_device *device);

/* Contents start undefined. NULL on failure. */
cn_buffer *cn_buffer_create(cn_device *device, size_t bytes);
void cn_buffer_destroy(cn_buffer *buffer);
cn_buffer *cn_arena_buffer(cn_arena *arena, size_t bytes);
cn_buffer *cn_arena_upload(cn_arena *arena, const void *data, size_t bytes);

/* Makes *buffer, which is NULL or the arena's, hold at least `bytes`. Growing loses the contents.
 */
void cn_arena_reserve(cn_arena *arena, cn_buffer **buffer, size_t bytes);
void cn_arena_clear(cn_arena *arena);

/* Offsets and sizes are in bytes. Writes and reads wait for the queue; fills and copies join it. */
void cn_buffer_write(cn_device *device, cn_buffer *buffer, size_t offset, const void *data,
                     size_t bytes);
cornu_status cn_buffer_read(cn_device *device, const cn_buffer *buffer, size_t offset, void *data,
                            size_t bytes, cn_error *error);
void cn_buffer_fill(cn_device *device, cn_buffer *buffer, uint32_t word, size_t bytes);
void cn_buffer_copy(cn_device *device, cn_buffer *target, size_t target_offset,
                    const cn_buffer *source, size_t source_offset, size_t bytes);

/* Names the stage that the following work counts towards in a profile; NULL ends it. The name must
 * be a constant. Costs nothing unless profiling is on. */
void cn_device_stage(cn_device *device, const char *name);

/* Runs tasks on the host's threads. It counts in profiles, and is skipped after a failure. */
void cn_device_run(cn_device *device, const char *name, size_t count, cn_task task, void *argument);

#endif
