/* What the CUDA and OpenCL back ends share: a driver loaded at run time, and built kernels. */
#ifndef CN_DEVICE_GPU_H
#define CN_DEVICE_GPU_H

#include "device/backend.h"
#include "os/library.h"

/* A function of the driver, and where its address goes in the back end's table. */
typedef struct cn_symbol {
    const char *name;
    size_t offset;
} cn_symbol;

bool cn_driver_load(cn_driver *driver, cn_library_kind library, const cn_symbol *symbols,
                    size_t symbol_count, void *functions);

/* A module is keyed by its variant alone; a function, by variant and kernel. */
typedef struct cn_built {
    const cn_variant *variant;
    const cn_kernel *kernel;
    void *handle;
    size_t local_bytes; /* CUDA: the most that the function has been allowed */
    struct cn_built *next;
} cn_built;

typedef struct cn_builder {
    cornu_status (*module)(cn_device *device, const cn_program *program, const cn_variant *variant,
                           void **module);
    cornu_status (*function)(cn_device *device, void *module, const char *name, void **function);
} cn_builder;

/* Builds on first use. The list holds functions before their modules. */
cornu_status cn_built_function(cn_device *device, cn_built **list, const cn_builder *builder,
                               const cn_kernel *kernel, const cn_variant *variant,
                               cn_built **function);

/* An item kernel's entry takes its grid as three more arguments, and flattens y and z. */
typedef struct cn_launch_shape {
    size_t groups[3], group_size[3];
} cn_launch_shape;

cn_launch_shape cn_launch_shape_of(const cn_device *device, const cn_kernel *kernel, cn_grid grid);

#endif
