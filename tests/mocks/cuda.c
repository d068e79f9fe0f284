/* A CUDA driver for cards that are not here. It takes or refuses a fatbin by the driver's rules,
 * and runs the self-test on the host's threads; any other launch fails.
 *
 *   MOCK_SM      the compute capability of each card, such as 61,90
 *   MOCK_CUDA    the version that the driver serves, such as 12020
 *   MOCK_MB      free memory
 *   MOCK_START   what cuInit gives
 *   MOCK_BUSY    another program has the card to itself
 *   MOCK_IDLE    kernels do nothing */
#include "device/cuda_driver.h"
#include "device/prelude.clh"
#include "os/threads.h"

#include <stdio.h>

static _Thread_local int local_id;

static void meet(int items)
{
    static cn_mutex lock = CN_MUTEX;
    static cn_condition_variable all_came = CN_CONDITION_VARIABLE;
    static volatile int arrivals;
    cn_lock(&lock);
    const int enough = (arrivals++ / items + 1) * items;
    if (arrivals == enough)
        cn_wake_all(&all_came);
    while (arrivals < enough)
        cn_wait(&all_came, &lock);
    cn_unlock(&lock);
}

#define ON_GPU 1
#define GROUP_KERNEL(size) static
#define LOCAL_ARRAY(type, name, count) static type name[count]
#define LOCAL_ID local_id
#define BARRIER() meet(CN_SELF_TEST_ITEMS)
#define fmaf(a, b, c) ((float)((double)(a) * (b) + (c))) /* MinGW's is not exact */
#include "device/self_test.cl"

#define DECLARE(name, symbol, arguments)                                                           \
    __attribute__((visibility("default"))) int symbol arguments;
CN_CUDA_FUNCTIONS(DECLARE)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

enum { MOST_CARDS = 8, BUSY = 46, NO_CONTEXT = 201, LAUNCH_FAILED = 719, PTX = 1 };

/* A context is the address of its card's entry. */
static int cards[MOST_CARDS], card_count;
static _Thread_local const int *current;

static long setting(const char *name, long otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

int cuInit(unsigned flags)
{
    char *rest = getenv("MOCK_SM");
    for (card_count = 0; rest && *rest && card_count < MOST_CARDS; rest += *rest == ',')
        cards[card_count++] = (int)strtol(rest, &rest, 10);
    return (int)setting("MOCK_START", card_count ? 0 : CUDA_NO_DEVICE);
}

int cuDriverGetVersion(int *version)
{
    *version = (int)setting("MOCK_CUDA", 99000);
    return 0;
}

int cuGetErrorString(int code, const char **text)
{
    *text = code == BUSY ? "CUDA-capable device(s) is/are busy or unavailable" : "mock error";
    return 0;
}

/* nvcc asks for it when it looks for the cards. */
__attribute__((visibility("default"), alias("cuGetErrorString"))) int
cuGetErrorName(int code, const char **text);

int cuDeviceGetCount(int *count)
{
    *count = card_count;
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = index;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Mock sm_%d", cards[device]);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = (size_t)8 << 30;
    return 0;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = (size_t)setting("MOCK_MB", 8000) << 20;
    return cuDeviceTotalMem_v2(total_bytes, 0);
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == CUDA_DEVICE_MAJOR              ? cards[device] / 10
             : attribute == CUDA_DEVICE_MINOR            ? cards[device] % 10
             : attribute == CUDA_DEVICE_MAX_LOCAL_MEMORY ? 48 << 10
             : attribute == CUDA_DEVICE_MAX_GROUP_SIZE   ? 1024
                                                         : 16;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    if (setting("MOCK_BUSY", 0))
        return BUSY;
    *context = &cards[device];
    return 0;
}

/* Cornu never nests them, and must leave none behind. */
int cuCtxPushCurrent_v2(void *context)
{
    if (current)
        abort();
    current = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context)
{
    if (!current)
        abort();
    current = NULL;
    return 0;
}

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return number;
}

/* Machine code serves the later cards of its generation, and PTX every later card. Neither serves a
 * driver of an earlier major release, and PTX needs its own minor release too. PTX 8.2 is CUDA
 * 12.2's. */
int cuModuleLoadData(void **module, const void *image)
{
    if (!current)
        return NO_CONTEXT;
    const uint8_t *entry = (const uint8_t *)image + 16, *end = entry + number_at(entry - 8, 8);
    bool has_code = false, has_ptx = false;
    long needed = 0;
    for (; entry < end; entry += number_at(entry + 4, 4) + number_at(entry + 8, 8)) {
        const int built_for = (int)number_at(entry + 28, 4);
        const bool is_ptx = number_at(entry, 2) == PTX;
        if (is_ptx)
            needed =
                1000 * ((long)number_at(entry + 26, 2) + 4) + 10 * (long)number_at(entry + 24, 2);
        has_ptx |= is_ptx && built_for <= *current;
        has_code |= !is_ptx && built_for <= *current && built_for / 10 == *current / 10;
    }
    const long served = setting("MOCK_CUDA", 99000);
    *module = (void *)image;
    if (has_code)
        return served / 1000 >= needed / 1000 ? 0 : CUDA_INVALID_IMAGE;
    return !has_ptx ? CUDA_NO_CODE_FOR_GPU : served >= needed ? 0 : CUDA_PTX_TOO_NEW;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    *function = (void *)name;
    return 0;
}

typedef struct work_item {
    cn_thread thread;
    int id;
    const void **arguments;
} work_item;

static void *run_item(void *argument)
{
    const work_item *item = argument;
    local_id = item->id;
    self_test(*(const cn_self_test_case *)item->arguments[0], *(void *const *)item->arguments[1],
              *(void *const *)item->arguments[2]);
    return NULL;
}

int cuLaunchKernel(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                   unsigned size_x, unsigned size_y, unsigned size_z, unsigned local_bytes,
                   void *stream, const void **arguments, void **extra)
{
    if (!current || setting("MOCK_IDLE", 0))
        return current ? 0 : NO_CONTEXT;
    if (strcmp(function, "self_test") != 0 || groups_x * groups_y * groups_z != 1 ||
        size_x != CN_SELF_TEST_ITEMS || size_y * size_z != 1)
        return LAUNCH_FAILED;
    work_item items[CN_SELF_TEST_ITEMS];
    for (int id = 0; id < CN_SELF_TEST_ITEMS; id++) {
        items[id] = (work_item){.id = id, .arguments = arguments};
        if (cn_thread_create(&items[id].thread, run_item, &items[id], true) != 0)
            abort();
    }
    for (int id = 0; id < CN_SELF_TEST_ITEMS; id++)
        cn_thread_join(items[id].thread);
    return 0;
}

int cuMemAlloc_v2(void **memory, size_t bytes)
{
    *memory = calloc(bytes, 1);
    return *memory ? 0 : CUDA_OUT_OF_MEMORY;
}

int cuMemHostAlloc(void **data, size_t bytes, unsigned flags)
{
    return cuMemAlloc_v2(data, bytes);
}

int cuMemFree_v2(void *memory)
{
    free(memory);
    return 0;
}

int cuMemFreeHost(void *data)
{
    return cuMemFree_v2(data);
}

int cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t bytes, void *stream)
{
    memcpy(to, from, bytes);
    return current ? 0 : NO_CONTEXT;
}

int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, void *stream)
{
    return cuMemcpyDtoDAsync_v2(to, from, bytes, stream);
}

int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, void *stream)
{
    return cuMemcpyDtoDAsync_v2(to, from, bytes, stream);
}

int cuMemsetD32Async(void *memory, unsigned word, size_t count, void *stream)
{
    for (size_t i = 0; i < count; i++)
        ((unsigned *)memory)[i] = word;
    return 0;
}

#define SUCCEEDS(symbol, arguments)                                                                \
    int symbol arguments                                                                           \
    {                                                                                              \
        return 0;                                                                                  \
    }
SUCCEEDS(cuDevicePrimaryCtxRelease_v2, (int device))
SUCCEEDS(cuStreamCreate, (void **stream, unsigned flags))
SUCCEEDS(cuStreamDestroy_v2, (void *stream))
SUCCEEDS(cuStreamSynchronize, (void *stream))
SUCCEEDS(cuEventCreate, (void **event, unsigned flags))
SUCCEEDS(cuEventDestroy_v2, (void *event))
SUCCEEDS(cuEventRecord, (void *event, void *stream))
SUCCEEDS(cuStreamWaitEvent, (void *stream, void *event, unsigned flags))
SUCCEEDS(cuPointerGetAttribute, (void *value, int attribute, void *address))
SUCCEEDS(cuModuleUnload, (void *module))
SUCCEEDS(cuFuncSetAttribute, (void *function, int attribute, int value))

// NOLINTEND(misc-unused-parameters)
