/* Kernels as the host sees them. tools/kernels.py writes these tables, and a typed function
 * cn_launch_NAME for each kernel, from every .cl file; include "FILE.cl.h" to call them. */
#ifndef CN_DEVICE_KERNEL_H
#define CN_DEVICE_KERNEL_H

#include "device/device.h"

/* Counts items for an item kernel, and groups for a group kernel. Unset y and z count as 1, and
 * x = 0 launches nothing. Only x may be large: CUDA allows 65535 groups along y and z. */
typedef struct cn_grid {
    int x, y, z;
    int group_size;     /* group kernels: as declared in GROUP_KERNEL */
    size_t local_bytes; /* group kernels that use LOCAL_POOL */
    int grain;          /* item kernels on the CPU: items per task; set it low for heavy items */
} cn_grid;

/* One build of a .cl file. A file without VARIANTS has one, whose value is 0. */
typedef struct cn_variant {
    int value;
    const unsigned char *fatbin; /* NULL in a build without CUDA */
} cn_variant;

typedef struct cn_program {
    const char *name;
    const char *source;
    const cn_variant *variants;
    int variant_count;
} cn_program;

/* The items x_begin <= x < x_end of one row. */
typedef struct cn_item_span {
    int x_begin, x_end, y, z;
} cn_item_span;

typedef void cn_cpu_entry(const void *const *arguments, cn_item_span span);

typedef struct cn_kernel {
    const char *entry; /* its name in the built program */
    const char *name;
    const cn_program *program;
    bool is_item_kernel;
    int argument_count;
    const size_t *argument_sizes; /* 0 stands for a buffer */
    cn_cpu_entry *cpu_entries[3]; /* by cn_simd_level */
} cn_kernel;

enum { CN_MAX_KERNEL_ARGUMENTS = 24 };

/* An argument is a cn_buffer, which may be NULL, or points to a value. */
void cn_device_launch(cn_device *device, const cn_kernel *kernel, int variant, cn_grid grid,
                      const void *const *arguments);

#endif
