/* What a back end supplies. It trusts its arguments: device.c and buffer.c have checked them. */
#ifndef CN_DEVICE_BACKEND_H
#define CN_DEVICE_BACKEND_H

#include "device/kernel.h"

/* Host memory that the device reaches directly. */
typedef struct cn_pinned {
    cn_device *device;
    void *data;
    void *handle;
} cn_pinned;

/* The outcome of loading a driver, which happens once in a process. */
typedef struct cn_driver {
    int device_count;
    bool has_gpu;   /* whether it works or not */
    cn_error error; /* why there are no devices */
    int process;    /* 0 if it serves a forked child too */
} cn_driver;

/* Calls on an open device leave their message in device->failure_error. */
typedef struct cn_backend {
    const char *name;
    const cn_driver *(*driver)(void);
    void (*describe)(int index, cn_device_info *info);
    cornu_status (*open)(cn_device *device, int index);
    void (*close)(cn_device *device); /* also after `open` failed */

    cornu_status (*allocate)(cn_device *device, cn_buffer *buffer);
    void (*release)(cn_device *device, cn_buffer *buffer);
    cornu_status (*pin)(cn_device *device, size_t bytes, cn_pinned *pinned);
    void (*unpin)(cn_device *device, cn_pinned *pinned);

    cornu_status (*write)(cn_device *device, cn_buffer *buffer, size_t offset, const void *data,
                          size_t bytes);
    cornu_status (*read)(cn_device *device, const cn_buffer *buffer, size_t offset, void *data,
                         size_t bytes);
    cornu_status (*fill)(cn_device *device, cn_buffer *buffer, uint32_t word, size_t bytes);
    cornu_status (*copy)(cn_device *device, cn_buffer *target, size_t target_offset,
                         const cn_buffer *source, size_t source_offset, size_t bytes);
    cornu_status (*launch)(cn_device *device, const cn_kernel *kernel, const cn_variant *variant,
                           cn_grid grid, const void *const *arguments);
    cornu_status (*finish)(cn_device *device);
} cn_backend;

/* The table of a back end whose functions are named PREFIX_driver, PREFIX_describe and so on. */
#define CN_BACKEND(prefix)                                                                         \
    {                                                                                              \
#prefix, prefix##_driver, prefix##_describe, prefix##_open, prefix##_close,                \
            prefix##_allocate, prefix##_release, prefix##_pin, prefix##_unpin, prefix##_write,     \
            prefix##_read, prefix##_fill, prefix##_copy, prefix##_launch, prefix##_finish          \
    }

extern const cn_backend cn_cpu_backend, cn_cuda_backend, cn_opencl_backend;

/* What only CUDA has: memory and streams of other libraries. */
bool cn_cuda_holds(cn_device *device, void *address);
cornu_status cn_cuda_join(cn_device *device, void *stream);

/* False once a failure is remembered. Remembers one for a GPU in a forked child. */
bool cn_device_ready(cn_device *device);

/* Whether the driver may be called to free something: not in a forked child. */
bool cn_device_is_ours(const cn_device *device);

cn_simd_level cn_best_simd_level(void);

/* Round one piece of work, for the profile: `begin` gives the time for `end`, which waits for the
 * device. Without a profile they do nothing. */
double cn_timing_begin(const cn_device *device);
void cn_timing_end(cn_device *device, const char *kernel, double began);

#endif
