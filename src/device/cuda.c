/* The CUDA back end, through the driver alone. It works in the device's primary context, which it
 * shares with other libraries, and leaves the calling thread's current context as it was. */
#include "core/arithmetic.h"
#include "core/text.h"
#include "device/cuda_driver.h"
#include "device/gpu.h"
#include "os/threads.h"

#include <stdlib.h>

#define MEMBER(name, symbol, arguments) int(*name) arguments; // NOLINT(bugprone-macro-parentheses)
static struct cuda_functions {
    CN_CUDA_FUNCTIONS(MEMBER)
} cuda;

static cn_driver driver;

typedef struct cuda_state {
    int device;
    void *context, *stream;
    void *event; /* made for the first join */
    cn_built *built;
} cuda_state;

static const char *describe_code(int code)
{
    const char *text = NULL;
    cuda.error_string(code, &text);
    return text ? text : "unknown error";
}

static void load_driver(void)
{
#define SYMBOL(name, symbol, arguments) {#symbol, offsetof(struct cuda_functions, name)},
    static const cn_symbol symbols[] = {CN_CUDA_FUNCTIONS(SYMBOL)};
    if (CN_CUDA_VERSION == 0) {
        cn_error_set(&driver.error, "this build has no CUDA kernels; build it with nvcc installed");
        return;
    }
    if (!cn_driver_load(&driver, CN_CUDA_LIBRARY, symbols, CN_COUNT(symbols), &cuda))
        return;
    int code = cuda.init(0);
    if (code == 0)
        code = cuda.device_count(&driver.device_count);
    driver.has_gpu =
        code == 0 ? driver.device_count > 0 : code != CUDA_NO_DEVICE && code != CUDA_STUB_LIBRARY;
    cn_error_set(&driver.error, "the driver %s (%s)",
                 driver.has_gpu ? "does not start" : "finds no GPU", describe_code(code));
}

static const cn_driver *cuda_driver(void)
{
    static cn_once once = CN_ONCE;
    cn_run_once(&once, load_driver);
    return &driver;
}

/* Of the newest CUDA that the driver serves, as 1000 major + 10 minor. */
static int driver_version(void)
{
    int version = 0;
    cuda.driver_version(&version);
    return version;
}

static void cuda_describe(int index, cn_device_info *info)
{
    int device = 0;
    int local_bytes = 0;
    cuda.device(&device, index);
    cuda.device_name(info->name, sizeof info->name, device);
    cuda.device_memory(&info->memory_bytes, device);
    cuda.device_attribute(&info->compute_units, CUDA_DEVICE_MULTIPROCESSORS, device);
    cuda.device_attribute(&info->max_group_size, CUDA_DEVICE_MAX_GROUP_SIZE, device);
    cuda.device_attribute(&local_bytes, CUDA_DEVICE_MAX_LOCAL_MEMORY, device);
    cn_format(info->driver, sizeof info->driver, "CUDA %d.%d", driver_version() / 1000,
              driver_version() % 1000 / 10);
    info->kind = CN_CUDA;
    info->is_gpu = true;
    info->local_memory_bytes = (size_t)local_bytes;
    info->max_buffer_bytes = info->memory_bytes;
}

static cornu_status check(cn_device *device, int code, const char *action)
{
    if (code == 0)
        return CORNU_OK;
    return cn_fail(&device->failure_error,
                   code == CUDA_OUT_OF_MEMORY ? CORNU_ERROR_MEMORY : CORNU_ERROR_DEVICE,
                   "%s failed in %s: %s", device->info.identifier, action, describe_code(code));
}

static cuda_state *enter(cn_device *device)
{
    cuda_state *state = device->state;
    cuda.push_context(state->context);
    return state;
}

static void leave(void)
{
    void *context = NULL;
    cuda.pop_context(&context);
}

static cornu_status leave_with(cn_device *device, int code, const char *action)
{
    leave();
    return check(device, code, action);
}

static cornu_status cuda_open(cn_device *device, int index)
{
    cuda_state *state = device->state = calloc(1, sizeof *state);
    if (!state)
        return cn_out_of_memory(&device->failure_error);
    cuda.device(&state->device, index);
    CN_TRY(check(device, cuda.retain_context(&state->context, state->device), "starting"));
    enter(device);
    /* Other programs may hold much of the card. */
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (cuda.free_memory(&free_bytes, &total_bytes) == 0)
        device->budget = CN_MIN(device->budget, free_bytes / 10 * 9);
    return leave_with(device, cuda.create_stream(&state->stream, CUDA_STREAM_NON_BLOCKING),
                      "starting");
}

static void cuda_close(cn_device *device)
{
    cuda_state *state = device->state;
    if (state && state->context) {
        enter(device);
        if (state->stream) {
            cuda.synchronize(state->stream);
            cuda.destroy_stream(state->stream);
        }
        if (state->event)
            cuda.destroy_event(state->event);
        for (cn_built *built = state->built, *next = NULL; built; built = next) {
            next = built->next;
            if (!built->kernel)
                cuda.unload_module(built->handle);
            free(built);
        }
        leave();
        cuda.release_context(state->device);
    }
    free(state);
}

static cornu_status cuda_allocate(cn_device *device, cn_buffer *buffer)
{
    enter(device);
    return leave_with(device, cuda.allocate(&buffer->memory, buffer->bytes), "an allocation");
}

static void cuda_release(cn_device *device, cn_buffer *buffer)
{
    cuda.synchronize(enter(device)->stream);
    cuda.release(buffer->memory);
    leave();
}

static cornu_status cuda_pin(cn_device *device, size_t bytes, cn_pinned *pinned)
{
    enter(device);
    return leave_with(device, cuda.pin(&pinned->data, bytes, CUDA_PIN_FOR_ALL_CONTEXTS),
                      "pinning host memory");
}

static void cuda_unpin(cn_device *device, cn_pinned *pinned)
{
    enter(device);
    cuda.unpin(pinned->data);
    leave();
}

static cornu_status cuda_write(cn_device *device, cn_buffer *buffer, size_t offset,
                               const void *data, size_t bytes)
{
    void *stream = enter(device)->stream;
    const int code = cuda.write((char *)buffer->memory + offset, data, bytes, stream);
    return leave_with(device, code ? code : cuda.synchronize(stream), "an upload");
}

static cornu_status cuda_read(cn_device *device, const cn_buffer *buffer, size_t offset, void *data,
                              size_t bytes)
{
    void *stream = enter(device)->stream;
    const int code = cuda.read(data, (const char *)buffer->memory + offset, bytes, stream);
    return leave_with(device, code ? code : cuda.synchronize(stream), "a download");
}

static cornu_status cuda_fill(cn_device *device, cn_buffer *buffer, uint32_t word, size_t bytes)
{
    void *stream = enter(device)->stream;
    return leave_with(device, cuda.fill(buffer->memory, word, bytes / sizeof word, stream),
                      "a fill");
}

static cornu_status cuda_copy(cn_device *device, cn_buffer *target, size_t target_offset,
                              const cn_buffer *source, size_t source_offset, size_t bytes)
{
    void *stream = enter(device)->stream;
    const int code = cuda.copy((char *)target->memory + target_offset,
                               (const char *)source->memory + source_offset, bytes, stream);
    return leave_with(device, code, "a copy");
}

/* The driver's own message names neither the card's generation nor the version that would serve. */
static cornu_status explain_refusal(cn_device *device, int code)
{
    const cuda_state *state = device->state;
    int major = 0, minor = 0;
    cuda.device_attribute(&major, CUDA_DEVICE_MAJOR, state->device);
    cuda.device_attribute(&minor, CUDA_DEVICE_MINOR, state->device);
    if (10 * major + minor < CN_CUDA_OLDEST_GPU)
        return cn_fail(&device->failure_error, CORNU_ERROR_DEVICE,
                       "%s is too old a card: it has compute capability %d.%d, and this build's "
                       "CUDA kernels need %d.%d",
                       device->info.identifier, major, minor, CN_CUDA_OLDEST_GPU / 10,
                       CN_CUDA_OLDEST_GPU % 10);
    if (driver_version() < CN_CUDA_VERSION)
        return cn_fail(&device->failure_error, CORNU_ERROR_DEVICE,
                       "%s has too old a driver: it serves %s, and this build needs CUDA %d.%d",
                       device->info.identifier, device->info.driver, CN_CUDA_VERSION / 1000,
                       CN_CUDA_VERSION % 1000 / 10);
    return check(device, code, "loading its kernels");
}

static cornu_status build_module(cn_device *device, const cn_program *program,
                                 const cn_variant *variant, void **module)
{
    (void)program;
    enter(device);
    const int code = cuda.load_module(module, variant->fatbin);
    leave();
    if (code == CUDA_INVALID_IMAGE || code == CUDA_NO_CODE_FOR_GPU || code == CUDA_INVALID_PTX ||
        code == CUDA_PTX_TOO_NEW)
        return explain_refusal(device, code);
    return check(device, code, "loading its kernels");
}

static cornu_status build_function(cn_device *device, void *module, const char *name,
                                   void **function)
{
    enter(device);
    return leave_with(device, cuda.function(function, module, name), name);
}

static cornu_status cuda_launch(cn_device *device, const cn_kernel *kernel,
                                const cn_variant *variant, cn_grid grid,
                                const void *const *arguments)
{
    static const cn_builder builder = {build_module, build_function};
    static void *const no_memory = NULL;
    cuda_state *state = device->state;
    cn_built *function = NULL;
    CN_TRY(cn_built_function(device, &state->built, &builder, kernel, variant, &function));

    const void *values[CN_MAX_KERNEL_ARGUMENTS + 3];
    const int count = kernel->argument_count;
    for (int i = 0; i < count; i++) {
        const cn_buffer *buffer = arguments[i];
        values[i] = kernel->argument_sizes[i] ? arguments[i]
                    : buffer                  ? &buffer->memory
                                              : &no_memory;
    }
    values[count] = &grid.x;
    values[count + 1] = &grid.y;
    values[count + 2] = &grid.z;

    const cn_launch_shape shape = cn_launch_shape_of(device, kernel, grid);
    enter(device);
    if (grid.local_bytes > function->local_bytes &&
        cuda.set_function_attribute(function->handle, CUDA_FUNCTION_MAX_DYNAMIC_LOCAL_MEMORY,
                                    (int)grid.local_bytes) == 0)
        function->local_bytes = grid.local_bytes;
    const int code = cuda.launch(function->handle, (unsigned)shape.groups[0],
                                 (unsigned)shape.groups[1], (unsigned)shape.groups[2],
                                 (unsigned)shape.group_size[0], (unsigned)shape.group_size[1], 1,
                                 (unsigned)grid.local_bytes, state->stream, values, NULL);
    return leave_with(device, code, kernel->name);
}

static cornu_status cuda_finish(cn_device *device)
{
    void *stream = enter(device)->stream;
    return leave_with(device, cuda.synchronize(stream), "a kernel");
}

bool cn_cuda_holds(cn_device *device, void *address)
{
    const int own = enter(device)->device;
    int holder = -1;
    const int code = cuda.pointer_attribute(&holder, CUDA_POINTER_DEVICE, address);
    leave();
    return code == 0 && holder == own;
}

/* A wait keeps the point that the event had then, so one event serves for all. */
static int follow(void *follower, void *leader, void *event)
{
    const int code = cuda.record_event(event, leader);
    return code ? code : cuda.await_event(follower, event, 0);
}

cornu_status cn_cuda_join(cn_device *device, void *stream)
{
    cuda_state *state = enter(device);
    int code = state->event ? 0 : cuda.create_event(&state->event, CUDA_EVENT_WITHOUT_TIMING);
    code = code ? code : follow(state->stream, stream, state->event);
    code = code ? code : follow(stream, state->stream, state->event);
    return leave_with(device, code, "joining a stream");
}

const cn_backend cn_cuda_backend = CN_BACKEND(cuda);
