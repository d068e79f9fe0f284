/* The OpenCL back end. Kernels are built from their embedded text on first use, and cached. */
#include "core/arithmetic.h"
#include "core/text.h"
#include "device/cache.h"
#include "device/gpu.h"
#include "device/opencl_driver.h"
#include "os/signals.h"
#include "os/threads.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define MEMBER(result, name, symbol, arguments) result(*name) arguments;
static struct opencl_functions {
    CN_OPENCL_FUNCTIONS(MEMBER)
} opencl;

static cn_driver driver;
static void *devices[MAX_DEVICES];

typedef struct opencl_state {
    void *device, *context, *queue;
    cn_built *built;
} opencl_state;

static void add_devices(void *platform, uint64_t type)
{
    void *found[MAX_DEVICES];
    uint32_t count = 0;
    if (opencl.devices(platform, type, MAX_DEVICES, found, &count) != 0)
        return;
    for (uint32_t i = 0; i < count && driver.device_count < MAX_DEVICES; i++) {
        bool listed = false; /* a simulator claims every type */
        for (int earlier = 0; earlier < driver.device_count; earlier++)
            listed |= devices[earlier] == found[i];
        if (!listed)
            devices[driver.device_count++] = found[i];
        driver.has_gpu |= type == OPENCL_TYPE_GPU;
    }
}

static void find_devices(void)
{
#define SYMBOL(result, name, symbol, arguments) {#symbol, offsetof(struct opencl_functions, name)},
    static const cn_symbol symbols[] = {CN_OPENCL_FUNCTIONS(SYMBOL)};
    static const uint64_t types[] = {OPENCL_TYPE_GPU, OPENCL_TYPE_ACCELERATOR, OPENCL_TYPE_CPU};
    if (!cn_driver_load(&driver, CN_OPENCL_LIBRARY, symbols, CN_COUNT(symbols), &opencl))
        return;
    void *platforms[MAX_PLATFORMS];
    uint32_t count = 0;
    if (opencl.platforms(MAX_PLATFORMS, platforms, &count) != 0)
        count = 0;
    for (size_t type = 0; type < CN_COUNT(types); type++)
        for (uint32_t i = 0; i < CN_MIN(count, MAX_PLATFORMS); i++)
            add_devices(platforms[i], types[type]);
    cn_error_set(&driver.error,
                 count ? "its drivers find no device" : "no vendor's driver is registered");
}

static void find_devices_keeping_signals(void)
{
    cn_call_keeping_handlers(find_devices);
}

/* Khronos's loader cuts this list short where it stands in the environment, so child processes
 * would see only the first driver, and opencl:0 would be another device to them. */
static void load_driver(void)
{
    cn_call_keeping_variable("OCL_ICD_FILENAMES", find_devices_keeping_signals);
}

static const cn_driver *opencl_driver(void)
{
    static cn_once once = CN_ONCE;
    cn_run_once(&once, load_driver);
    return &driver;
}

/* Any whole number of up to 64 bits, on a little-endian host. */
static uint64_t device_number(void *device, uint32_t key)
{
    uint64_t number = 0;
    opencl.device_info(device, key, sizeof number, &number, NULL);
    return number;
}

typedef struct device_text {
    char text[512];
} device_text;

static device_text text_of(void *device, uint32_t key)
{
    device_text found = {""};
    opencl.device_info(device, key, sizeof found.text - 1, found.text, NULL);
    return found;
}

static void opencl_describe(int index, cn_device_info *info)
{
    void *device = devices[index];
    cn_format(info->name, sizeof info->name, "%s", text_of(device, OPENCL_DEVICE_NAME).text);
    cn_format(info->driver, sizeof info->driver, "%.10s, driver %s",
              text_of(device, OPENCL_DEVICE_VERSION).text,
              text_of(device, OPENCL_DRIVER_VERSION).text);
    info->kind = CN_OPENCL;
    info->is_gpu = device_number(device, OPENCL_DEVICE_TYPE) & OPENCL_TYPE_GPU;
    info->compute_units = (int)device_number(device, OPENCL_DEVICE_COMPUTE_UNITS);
    info->max_group_size = (int)device_number(device, OPENCL_DEVICE_MAX_GROUP_SIZE);
    info->memory_bytes = device_number(device, OPENCL_DEVICE_MEMORY);
    info->local_memory_bytes = device_number(device, OPENCL_DEVICE_LOCAL_MEMORY);
    info->max_buffer_bytes = device_number(device, OPENCL_DEVICE_MAX_BUFFER);
}

static cornu_status check(cn_device *device, int code, const char *action)
{
    if (code == 0)
        return CORNU_OK;
    if (code == OPENCL_ALLOCATION_FAILURE || code == OPENCL_OUT_OF_HOST_MEMORY)
        return cn_fail(&device->failure_error, CORNU_ERROR_MEMORY, "%s ran out of memory in %s",
                       device->info.identifier, action);
    return cn_fail(&device->failure_error, CORNU_ERROR_DEVICE, "%s failed in %s: OpenCL error %d",
                   device->info.identifier, action, code);
}

static void *queue_of(const cn_device *device)
{
    return ((const opencl_state *)device->state)->queue;
}

/* A device's queues share one context, as a GPU runs the kernels of only one context at a time. */
static struct {
    void *context;
    int users;
} shared[MAX_DEVICES];
static cn_mutex sharing = CN_MUTEX;

static void *retain_context(int index, int *code)
{
    cn_lock(&sharing);
    if (shared[index].users == 0)
        shared[index].context = opencl.create_context(NULL, 1, &devices[index], NULL, NULL, code);
    void *context = shared[index].context;
    shared[index].users += context != NULL;
    cn_unlock(&sharing);
    return context;
}

static void release_context(void *context)
{
    cn_lock(&sharing);
    for (int index = 0; index < MAX_DEVICES; index++)
        if (shared[index].users > 0 && shared[index].context == context &&
            --shared[index].users == 0)
            opencl.release_context(context);
    cn_unlock(&sharing);
}

static cornu_status opencl_open(cn_device *device, int index)
{
    opencl_state *state = device->state = calloc(1, sizeof *state);
    if (!state)
        return cn_out_of_memory(&device->failure_error);
    /* The loader would call functions that such a driver lacks. */
    if (strncmp(device->info.driver, "OpenCL 1.2", strlen("OpenCL 1.2")) < 0)
        return cn_fail(&device->failure_error, CORNU_ERROR_DEVICE,
                       "%s has too old a driver: it serves %.10s, and the kernels need OpenCL 1.2",
                       device->info.identifier, device->info.driver);
    int code = 0;
    state->device = devices[index];
    state->context = retain_context(index, &code);
    CN_TRY(check(device, code, "starting"));
    state->queue = opencl.create_queue(state->context, state->device, 0, &code);
    return check(device, code, "starting");
}

static void opencl_close(cn_device *device)
{
    opencl_state *state = device->state;
    if (!state)
        return;
    if (state->queue) {
        opencl.finish(state->queue);
        opencl.release_queue(state->queue);
    }
    for (cn_built *built = state->built, *next = NULL; built; built = next) {
        next = built->next;
        (built->kernel ? opencl.release_kernel : opencl.release_program)(built->handle);
        free(built);
    }
    if (state->context)
        release_context(state->context);
    free(state);
}

static cornu_status opencl_allocate(cn_device *device, cn_buffer *buffer)
{
    const opencl_state *state = device->state;
    int code = 0;
    buffer->memory =
        opencl.allocate(state->context, OPENCL_MEMORY_READ_WRITE, buffer->bytes, NULL, &code);
    return check(device, code, "an allocation");
}

/* Oclgrind's record of which bytes are set keeps the size of the last buffer at an address, or of
 * the host's last store to it, which for a fill is one word. Reads beyond that count as unset. So
 * there addresses are never used twice, and a fill stores the whole buffer. */
static bool is_oclgrind(const cn_device *device)
{
    return strstr(device->info.name, "Oclgrind") != NULL;
}

static void opencl_release(cn_device *device, cn_buffer *buffer)
{
    if (!is_oclgrind(device))
        opencl.release(buffer->memory);
}

static cornu_status opencl_pin(cn_device *device, size_t bytes, cn_pinned *pinned)
{
    const opencl_state *state = device->state;
    int code = 0;
    pinned->handle = opencl.allocate(
        state->context, OPENCL_MEMORY_READ_WRITE | OPENCL_MEMORY_IN_HOST, bytes, NULL, &code);
    CN_TRY(check(device, code, "pinning host memory"));
    pinned->data = opencl.map(state->queue, pinned->handle, true, OPENCL_MAP_READ_WRITE, 0, bytes,
                              CN_NO_EVENTS, &code);
    if (code != 0)
        opencl.release(pinned->handle);
    return check(device, code, "pinning host memory");
}

static void opencl_unpin(cn_device *device, cn_pinned *pinned)
{
    opencl.unmap(queue_of(device), pinned->handle, pinned->data, CN_NO_EVENTS);
    opencl.release(pinned->handle);
}

static cornu_status opencl_write(cn_device *device, cn_buffer *buffer, size_t offset,
                                 const void *data, size_t bytes)
{
    const int code =
        opencl.write(queue_of(device), buffer->memory, true, offset, bytes, data, CN_NO_EVENTS);
    return check(device, code, "an upload");
}

static cornu_status opencl_read(cn_device *device, const cn_buffer *buffer, size_t offset,
                                void *data, size_t bytes)
{
    const int code =
        opencl.read(queue_of(device), buffer->memory, true, offset, bytes, data, CN_NO_EVENTS);
    return check(device, code, "a download");
}

static cornu_status fill_through_host(cn_device *device, cn_buffer *buffer, uint32_t word,
                                      size_t bytes)
{
    uint32_t *words = malloc(buffer->bytes);
    if (!words)
        return cn_out_of_memory(&device->failure_error);
    cornu_status status = opencl_read(device, buffer, 0, words, buffer->bytes);
    for (size_t i = 0; i < bytes / sizeof word; i++)
        words[i] = word;
    if (status == CORNU_OK)
        status = opencl_write(device, buffer, 0, words, buffer->bytes);
    free(words);
    return status;
}

static cornu_status opencl_fill(cn_device *device, cn_buffer *buffer, uint32_t word, size_t bytes)
{
    if (is_oclgrind(device))
        return fill_through_host(device, buffer, word, bytes);
    const int code =
        opencl.fill(queue_of(device), buffer->memory, &word, sizeof word, 0, bytes, CN_NO_EVENTS);
    return check(device, code, "a fill");
}

static cornu_status opencl_copy(cn_device *device, cn_buffer *target, size_t target_offset,
                                const cn_buffer *source, size_t source_offset, size_t bytes)
{
    const int code = opencl.copy(queue_of(device), source->memory, target->memory, source_offset,
                                 target_offset, bytes, CN_NO_EVENTS);
    return check(device, code, "a copy");
}

static cornu_status build_failure(cn_device *device, void *module, const char *name)
{
    const opencl_state *state = device->state;
    size_t size = 0;
    opencl.build_info(module, state->device, OPENCL_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return cn_out_of_memory(&device->failure_error);
    opencl.build_info(module, state->device, OPENCL_BUILD_LOG, size, log, NULL);
    for (char *end = strchr(log, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    cn_error_set(&device->failure_error, "%s cannot build %s: %s", device->info.identifier, name,
                 log);
    free(log);
    return CORNU_ERROR_DEVICE;
}

/* NULL unless the cache has it and the driver takes it. */
static void *load_module(const opencl_state *state, cn_cache_key key, const char *options)
{
    size_t size = 0;
    int code = 0;
    void *binary = cn_cache_load(key, &size);
    void *module =
        binary ? opencl.load_program(state->context, 1, &state->device, &size, &binary, NULL, &code)
               : NULL;
    free(binary);
    if (!module || opencl.build_program(module, 1, &state->device, options, NULL, NULL) == 0)
        return module;
    opencl.release_program(module);
    return NULL;
}

static void store_module(void *module, cn_cache_key key)
{
    size_t size = 0;
    opencl.program_info(module, OPENCL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    void *binary = size ? malloc(size) : NULL;
    if (binary &&
        opencl.program_info(module, OPENCL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == 0)
        cn_cache_store(key, binary, size);
    free(binary);
}

/* PoCL keeps its own, and to give a binary would compile every kernel once more. Oclgrind needs the
 * text for its reports. */
static bool caches_programs(const cn_device *device)
{
    const opencl_state *state = device->state;
    return !is_oclgrind(device) &&
           !strstr(text_of(state->device, OPENCL_DEVICE_VERSION).text, "PoCL");
}

static cornu_status build_module(cn_device *device, const cn_program *program,
                                 const cn_variant *variant, void **module)
{
    const opencl_state *state = device->state;
    const bool nvidia = device_number(state->device, OPENCL_DEVICE_VENDOR) == OPENCL_VENDOR_NVIDIA;
    /* Without -w, some compilers print their warnings to the user's terminal. */
    char options[96], name[256];
    cn_format(options, sizeof options, "-cl-std=CL1.2 -w -DVARIANT=%d%s", variant->value,
              nvidia ? " -DON_NVIDIA=1" : "");
    cn_format(name, sizeof name, "%s %s", program->name, options);
    const cn_cache_key key = cn_cache_key_of(&device->info, name, program->source);
    *module = caches_programs(device) ? load_module(state, key, options) : NULL;
    if (*module)
        return CORNU_OK;
    int code = 0;
    *module = opencl.create_program(state->context, 1, &program->source, NULL, &code);
    CN_TRY(check(device, code, program->name));
    if (opencl.build_program(*module, 1, &state->device, options, NULL, NULL) != 0) {
        const cornu_status status = build_failure(device, *module, program->name);
        opencl.release_program(*module);
        return status;
    }
    if (caches_programs(device))
        store_module(*module, key);
    return CORNU_OK;
}

static cornu_status build_function(cn_device *device, void *module, const char *name,
                                   void **function)
{
    int code = 0;
    *function = opencl.create_kernel(module, name, &code);
    return check(device, code, name);
}

static int set_arguments(void *function, const cn_kernel *kernel, cn_grid grid,
                         const void *const *arguments)
{
    int code = 0;
    uint32_t index = 0;
    for (; index < (uint32_t)kernel->argument_count && code == 0; index++) {
        const size_t size = kernel->argument_sizes[index];
        const cn_buffer *buffer = arguments[index];
        code = size ? opencl.set_argument(function, index, size, arguments[index])
                    : opencl.set_argument(function, index, sizeof(void *),
                                          buffer ? &buffer->memory : NULL);
    }
    const int extent[] = {grid.x, grid.y, grid.z};
    for (int axis = 0; kernel->is_item_kernel && axis < 3 && code == 0; axis++)
        code = opencl.set_argument(function, index++, sizeof(int), &extent[axis]);
    return code;
}

static cornu_status opencl_launch(cn_device *device, const cn_kernel *kernel,
                                  const cn_variant *variant, cn_grid grid,
                                  const void *const *arguments)
{
    static const cn_builder builder = {build_module, build_function};
    opencl_state *state = device->state;
    cn_built *function = NULL;
    CN_TRY(cn_built_function(device, &state->built, &builder, kernel, variant, &function));
    CN_TRY(check(device, set_arguments(function->handle, kernel, grid, arguments), kernel->name));

    const cn_launch_shape shape = cn_launch_shape_of(device, kernel, grid);
    size_t items[3];
    for (int axis = 0; axis < 3; axis++)
        items[axis] = shape.groups[axis] * shape.group_size[axis];
    const int code = opencl.launch(state->queue, function->handle, 3, NULL, items, shape.group_size,
                                   CN_NO_EVENTS);
    return check(device, code, kernel->name);
}

static cornu_status opencl_finish(cn_device *device)
{
    return check(device, opencl.finish(queue_of(device)), "a kernel");
}

const cn_backend cn_opencl_backend = CN_BACKEND(opencl);
