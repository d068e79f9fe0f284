/* A libOpenCL.so.1 that passes the real one's devices off as GPUs, with the faults that the
 * environment asks for. They really compute.
 *
 *   MOCK_LOADER     the path of the real library
 *   MOCK_MB         the device's memory
 *   MOCK_GROUP      its largest group
 *   MOCK_OPENCL     its version, such as "OpenCL 1.1"
 *   MOCK_DRIVER     its driver's version
 *   MOCK_PREFIX     text that goes before every program that holds MOCK_PROGRAM
 *   MOCK_LOG        a file that gets a line for each program and kernel that is made */
#include "device/opencl_driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every argument and result of these calls is an integer or a pointer. */
typedef intptr_t word;
#define WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
typedef word call(WORDS);

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static void note(const char *what, const char *name)
{
    FILE *log = fopen(setting("MOCK_LOG", "/dev/null"), "a");
    fprintf(log, "%s%s\n", what, name);
    fclose(log);
}

static void *address(word argument)
{
    void *pointer;
    memcpy(&pointer, &argument, sizeof pointer);
    return pointer;
}

static void alter_info(uint32_t key, void *value, size_t room)
{
    uint64_t *number = value;
    if (key == OPENCL_DEVICE_TYPE)
        *number = OPENCL_TYPE_GPU;
    if (key == OPENCL_DEVICE_MEMORY)
        *number = strtoull(setting("MOCK_MB", "4096"), NULL, 10) << 20;
    if (key == OPENCL_DEVICE_MAX_GROUP_SIZE)
        *number = strtoull(setting("MOCK_GROUP", "256"), NULL, 10);
    if (key == OPENCL_DEVICE_VERSION)
        snprintf(value, room, "%s mock", setting("MOCK_OPENCL", "OpenCL 1.2"));
    if (key == OPENCL_DRIVER_VERSION)
        snprintf(value, room, "%s", setting("MOCK_DRIVER", "1"));
}

static word forward(const char *name, WORDS)
{
    call *real = (call *)dlsym(dlopen(setting("MOCK_LOADER", ""), RTLD_NOW), name);
    const char *texts[2];
    if (strcmp(name, "clGetDeviceIDs") == 0 && b == OPENCL_TYPE_GPU)
        b = OPENCL_TYPE_CPU;
    if (strcmp(name, "clCreateProgramWithSource") == 0) {
        note("compile", "");
        texts[1] = *(const char **)address(c);
        texts[0] =
            strstr(texts[1], setting("MOCK_PROGRAM", "")) ? setting("MOCK_PREFIX", " ") : " ";
        b = 2, c = (word)texts;
    }
    if (strcmp(name, "clCreateKernel") == 0)
        note("kernel ", address(b));
    const word result = real(a, b, c, d, e, f, g, h, i, j);
    if (strcmp(name, "clGetDeviceInfo") == 0)
        alter_info((uint32_t)b, address(d), (size_t)c);
    return result;
}

#define FORWARD(result, name, symbol, arguments)                                                   \
    __attribute__((visibility("default"))) call symbol;                                            \
    word symbol(WORDS)                                                                             \
    {                                                                                              \
        return forward(#symbol, a, b, c, d, e, f, g, h, i, j);                                     \
    }
CN_OPENCL_FUNCTIONS(FORWARD)
