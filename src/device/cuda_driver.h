/* The part of the CUDA driver interface that we call, declared here so that no toolkit is needed.
 * Handles and device addresses are all pointer-sized; every call returns 0 on success. */
#ifndef CN_DEVICE_CUDA_DRIVER_H
#define CN_DEVICE_CUDA_DRIVER_H

#include <stddef.h>

/* Our name, the driver's name, the arguments. */
#define CN_CUDA_FUNCTIONS(X)                                                                       \
    X(init, cuInit, (unsigned flags))                                                              \
    X(driver_version, cuDriverGetVersion, (int *version))                                          \
    X(error_string, cuGetErrorString, (int code, const char **text))                               \
    X(device_count, cuDeviceGetCount, (int *count))                                                \
    X(device, cuDeviceGet, (int *device, int index))                                               \
    X(device_name, cuDeviceGetName, (char *name, int size, int device))                            \
    X(device_memory, cuDeviceTotalMem_v2, (size_t * bytes, int device))                            \
    X(device_attribute, cuDeviceGetAttribute, (int *value, int attribute, int device))             \
    X(retain_context, cuDevicePrimaryCtxRetain, (void **context, int device))                      \
    X(release_context, cuDevicePrimaryCtxRelease_v2, (int device))                                 \
    X(push_context, cuCtxPushCurrent_v2, (void *context))                                          \
    X(pop_context, cuCtxPopCurrent_v2, (void **context))                                           \
    X(create_stream, cuStreamCreate, (void **stream, unsigned flags))                              \
    X(destroy_stream, cuStreamDestroy_v2, (void *stream))                                          \
    X(synchronize, cuStreamSynchronize, (void *stream))                                            \
    X(create_event, cuEventCreate, (void **event, unsigned flags))                                 \
    X(destroy_event, cuEventDestroy_v2, (void *event))                                             \
    X(record_event, cuEventRecord, (void *event, void *stream))                                    \
    X(await_event, cuStreamWaitEvent, (void *stream, void *event, unsigned flags))                 \
    X(pointer_attribute, cuPointerGetAttribute, (void *value, int attribute, void *address))       \
    X(free_memory, cuMemGetInfo_v2, (size_t * free_bytes, size_t * total_bytes))                   \
    X(allocate, cuMemAlloc_v2, (void **memory, size_t bytes))                                      \
    X(release, cuMemFree_v2, (void *memory))                                                       \
    X(pin, cuMemHostAlloc, (void **data, size_t bytes, unsigned flags))                            \
    X(unpin, cuMemFreeHost, (void *data))                                                          \
    X(write, cuMemcpyHtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream))       \
    X(read, cuMemcpyDtoHAsync_v2, (void *to, const void *from, size_t bytes, void *stream))        \
    X(copy, cuMemcpyDtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream))        \
    X(fill, cuMemsetD32Async, (void *memory, unsigned word, size_t count, void *stream))           \
    X(load_module, cuModuleLoadData, (void **module, const void *image))                           \
    X(unload_module, cuModuleUnload, (void *module))                                               \
    X(function, cuModuleGetFunction, (void **function, void *module, const char *name))            \
    X(set_function_attribute, cuFuncSetAttribute, (void *function, int attribute, int value))      \
    X(launch, cuLaunchKernel,                                                                      \
      (void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned size_x,   \
       unsigned size_y, unsigned size_z, unsigned local_bytes, void *stream,                       \
       const void **arguments, void **extra))

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_STUB_LIBRARY = 34,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_IMAGE = 200,
    CUDA_NO_CODE_FOR_GPU = 209,
    CUDA_INVALID_PTX = 218,
    CUDA_PTX_TOO_NEW = 222,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_EVENT_WITHOUT_TIMING = 2,
    CUDA_POINTER_DEVICE = 9,
    CUDA_PIN_FOR_ALL_CONTEXTS = 1,
    CUDA_DEVICE_MAX_GROUP_SIZE = 1,
    CUDA_DEVICE_MULTIPROCESSORS = 16,
    CUDA_DEVICE_MAJOR = 75,
    CUDA_DEVICE_MINOR = 76,
    CUDA_DEVICE_MAX_LOCAL_MEMORY = 97,
    CUDA_FUNCTION_MAX_DYNAMIC_LOCAL_MEMORY = 8
};

#endif
