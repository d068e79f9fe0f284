#include "device/gpu.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

bool cn_driver_load(cn_driver *driver, cn_library_kind library, const cn_symbol *symbols,
                    size_t symbol_count, void *functions)
{
    driver->process = cn_process_id();
    char why[512];
    void *handle = cn_library_open(library, why, sizeof why);
    if (!handle) {
        cn_error_set(&driver->error, "no driver is installed (%s)", why);
        return false;
    }
    for (size_t i = 0; i < symbol_count; i++) {
        void *address = cn_library_symbol(handle, symbols[i].name);
        if (!address) {
            driver->has_gpu = true;
            cn_error_set(&driver->error, "the driver is too old: it lacks %s", symbols[i].name);
            return false;
        }
        memcpy((char *)functions + symbols[i].offset, &address, sizeof address);
    }
    return true;
}

static cn_built *find_built(cn_built *list, const cn_variant *variant, const cn_kernel *kernel)
{
    while (list && (list->variant != variant || list->kernel != kernel))
        list = list->next;
    return list;
}

/* Takes over `built`: it joins the list, or is freed if building failed. */
static cornu_status keep_built(cornu_status status, cn_built *built, cn_built **list)
{
    if (status != CORNU_OK) {
        free(built);
        return status;
    }
    built->next = *list;
    *list = built;
    return CORNU_OK;
}

cornu_status cn_built_function(cn_device *device, cn_built **list, const cn_builder *builder,
                               const cn_kernel *kernel, const cn_variant *variant,
                               cn_built **function)
{
    *function = find_built(*list, variant, kernel);
    if (*function)
        return CORNU_OK;

    cn_built *module = find_built(*list, variant, NULL);
    if (!module) {
        module = calloc(1, sizeof *module);
        if (!module)
            return cn_out_of_memory(&device->failure_error);
        module->variant = variant;
        CN_TRY(keep_built(builder->module(device, kernel->program, variant, &module->handle),
                          module, list));
    }
    cn_built *built = calloc(1, sizeof *built);
    if (!built)
        return cn_out_of_memory(&device->failure_error);
    built->variant = variant;
    built->kernel = kernel;
    CN_TRY(keep_built(builder->function(device, module->handle, kernel->entry, &built->handle),
                      built, list));
    *function = built;
    return CORNU_OK;
}

cn_launch_shape cn_launch_shape_of(const cn_device *device, const cn_kernel *kernel, cn_grid grid)
{
    if (!kernel->is_item_kernel)
        return (cn_launch_shape){{(size_t)grid.x, (size_t)grid.y, (size_t)grid.z},
                                 {(size_t)grid.group_size, 1, 1}};
    /* Few group shapes, because PoCL compiles a kernel anew for each. */
    const size_t size = (size_t)CN_MIN(256, device->info.max_group_size);
    const size_t rows = (size_t)grid.y * (size_t)grid.z;
    const size_t across = rows == 1 ? size : CN_MIN(64, size);
    const size_t down = size / across;
    const size_t row_groups = CN_DIVIDE_UP(rows, down);
    const size_t layers = CN_DIVIDE_UP(row_groups, 65535);
    return (cn_launch_shape){
        {CN_DIVIDE_UP((size_t)grid.x, across), CN_DIVIDE_UP(row_groups, layers), layers},
        {across, down, 1}};
}
