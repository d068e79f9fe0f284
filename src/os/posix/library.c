#include "os/library.h"

#include <dlfcn.h>
#include <stdio.h>

enum { MOST_NAMES = 8 };

static const char *const names[][MOST_NAMES + 1] = {
#ifdef __APPLE__
    [CN_CUDA_LIBRARY] = {"libcuda.dylib"},
    [CN_OPENCL_LIBRARY] = {"/System/Library/Frameworks/OpenCL.framework/OpenCL"},
    [CN_HDF5_LIBRARY] = {"libhdf5.dylib"},
    [CN_NETCDF_LIBRARY] = {"libnetcdf.dylib"},
    [CN_CAIRO_LIBRARY] = {"libcairo.2.dylib"},
    [CN_MICROHTTPD_LIBRARY] = {"libmicrohttpd.12.dylib"}
#else
    [CN_CUDA_LIBRARY] = {"libcuda.so.1"},
    [CN_OPENCL_LIBRARY] = {"libOpenCL.so.1"},
    /* Debian adds "_serial". */
    [CN_HDF5_LIBRARY] = {"libhdf5_serial.so.320", "libhdf5.so.320", "libhdf5_serial.so.310",
                         "libhdf5.so.310", "libhdf5_serial.so.200", "libhdf5.so.200",
                         "libhdf5_serial.so.103", "libhdf5.so.103"},
    [CN_NETCDF_LIBRARY] = {"libnetcdf.so.22", "libnetcdf.so.19", "libnetcdf.so.18",
                           "libnetcdf.so.15", "libnetcdf.so.13", "libnetcdf.so"},
    [CN_CAIRO_LIBRARY] = {"libcairo.so.2"},
    [CN_MICROHTTPD_LIBRARY] = {"libmicrohttpd.so.12"}
#endif
};

void *cn_library_open(cn_library_kind kind, char *why, size_t size)
{
    void *library = NULL;
    for (const char *const *name = names[kind]; !library && *name; name++)
        library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        snprintf(why, size, "%s", dlerror());
    return library;
}

void *cn_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}
