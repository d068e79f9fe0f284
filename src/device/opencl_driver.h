/* The part of OpenCL 1.2 that we call, declared here so that no headers are needed. Handles are
 * pointers, and a code of 0 is success. */
#ifndef CN_DEVICE_OPENCL_DRIVER_H
#define CN_DEVICE_OPENCL_DRIVER_H

#include <stddef.h>
#include <stdint.h>

/* The last arguments of every queued command. */
#define CN_EVENT_ARGUMENTS uint32_t wait_count, const void *waits, void *event
#define CN_NO_EVENTS 0, NULL, NULL

/* The result, our name, the driver's name, the arguments. */
#define CN_OPENCL_FUNCTIONS(X)                                                                     \
    X(int, platforms, clGetPlatformIDs, (uint32_t room, void **platforms, uint32_t *count))        \
    X(int, devices, clGetDeviceIDs,                                                                \
      (void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count))             \
    X(int, device_info, clGetDeviceInfo,                                                           \
      (void *device, uint32_t key, size_t room, void *value, size_t *size))                        \
    X(void *, create_context, clCreateContext,                                                     \
      (const void *properties, uint32_t count, void *const *devices, void *notify, void *user,     \
       int *code))                                                                                 \
    X(int, release_context, clReleaseContext, (void *context))                                     \
    X(void *, create_queue, clCreateCommandQueue,                                                  \
      (void *context, void *device, uint64_t properties, int *code))                               \
    X(int, release_queue, clReleaseCommandQueue, (void *queue))                                    \
    X(int, finish, clFinish, (void *queue))                                                        \
    X(void *, allocate, clCreateBuffer,                                                            \
      (void *context, uint64_t flags, size_t bytes, void *data, int *code))                        \
    X(int, release, clReleaseMemObject, (void *memory))                                            \
    X(void *, map, clEnqueueMapBuffer,                                                             \
      (void *queue, void *memory, uint32_t blocking, uint64_t flags, size_t offset, size_t bytes,  \
       CN_EVENT_ARGUMENTS, int *code))                                                             \
    X(int, unmap, clEnqueueUnmapMemObject,                                                         \
      (void *queue, void *memory, void *data, CN_EVENT_ARGUMENTS))                                 \
    X(int, write, clEnqueueWriteBuffer,                                                            \
      (void *queue, void *memory, uint32_t blocking, size_t offset, size_t bytes,                  \
       const void *data, CN_EVENT_ARGUMENTS))                                                      \
    X(int, read, clEnqueueReadBuffer,                                                              \
      (void *queue, void *memory, uint32_t blocking, size_t offset, size_t bytes, void *data,      \
       CN_EVENT_ARGUMENTS))                                                                        \
    X(int, fill, clEnqueueFillBuffer,                                                              \
      (void *queue, void *memory, const void *pattern, size_t pattern_bytes, size_t offset,        \
       size_t bytes, CN_EVENT_ARGUMENTS))                                                          \
    X(int, copy, clEnqueueCopyBuffer,                                                              \
      (void *queue, void *from, void *to, size_t from_offset, size_t to_offset, size_t bytes,      \
       CN_EVENT_ARGUMENTS))                                                                        \
    X(void *, create_program, clCreateProgramWithSource,                                           \
      (void *context, uint32_t count, const char *const *texts, const size_t *sizes, int *code))   \
    X(void *, load_program, clCreateProgramWithBinary,                                             \
      (void *context, uint32_t count, void *const *devices, const size_t *sizes,                   \
       void *const *binaries, int *codes, int *code))                                              \
    X(int, program_info, clGetProgramInfo,                                                         \
      (void *program, uint32_t key, size_t room, void *value, size_t *size))                       \
    X(int, build_program, clBuildProgram,                                                          \
      (void *program, uint32_t count, void *const *devices, const char *options, void *notify,     \
       void *user))                                                                                \
    X(int, build_info, clGetProgramBuildInfo,                                                      \
      (void *program, void *device, uint32_t key, size_t room, void *value, size_t *size))         \
    X(int, release_program, clReleaseProgram, (void *program))                                     \
    X(void *, create_kernel, clCreateKernel, (void *program, const char *name, int *code))         \
    X(int, release_kernel, clReleaseKernel, (void *kernel))                                        \
    X(int, set_argument, clSetKernelArg,                                                           \
      (void *kernel, uint32_t index, size_t size, const void *value))                              \
    X(int, launch, clEnqueueNDRangeKernel,                                                         \
      (void *queue, void *kernel, uint32_t axes, const size_t *offset, const size_t *items,        \
       const size_t *group_size, CN_EVENT_ARGUMENTS))

enum {
    OPENCL_ALLOCATION_FAILURE = -4,
    OPENCL_OUT_OF_HOST_MEMORY = -6,
    OPENCL_TYPE_CPU = 2,
    OPENCL_TYPE_GPU = 4,
    OPENCL_TYPE_ACCELERATOR = 8,
    OPENCL_MEMORY_READ_WRITE = 1,
    OPENCL_MEMORY_IN_HOST = 16,
    OPENCL_MAP_READ_WRITE = 3,
    OPENCL_DEVICE_TYPE = 0x1000,
    OPENCL_DEVICE_VENDOR = 0x1001,
    OPENCL_DEVICE_COMPUTE_UNITS = 0x1002,
    OPENCL_DEVICE_MAX_GROUP_SIZE = 0x1004,
    OPENCL_DEVICE_MAX_BUFFER = 0x1010,
    OPENCL_DEVICE_MEMORY = 0x101F,
    OPENCL_DEVICE_LOCAL_MEMORY = 0x1023,
    OPENCL_DEVICE_NAME = 0x102B,
    OPENCL_DRIVER_VERSION = 0x102D,
    OPENCL_DEVICE_VERSION = 0x102F,
    OPENCL_PROGRAM_BINARY_SIZES = 0x1165,
    OPENCL_PROGRAM_BINARIES = 0x1166,
    OPENCL_BUILD_LOG = 0x1183,
    OPENCL_VENDOR_NVIDIA = 0x10DE
};

#endif
