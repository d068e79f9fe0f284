#include "os/library.h"

#include "os/windows/win32.h"

static const char *const names[] = {
    [CN_CUDA_LIBRARY] = "nvcuda.dll",      [CN_OPENCL_LIBRARY] = "OpenCL.dll",
    [CN_HDF5_LIBRARY] = "hdf5.dll",        [CN_NETCDF_LIBRARY] = "netcdf.dll",
    [CN_CAIRO_LIBRARY] = "libcairo-2.dll", [CN_MICROHTTPD_LIBRARY] = "libmicrohttpd-12.dll"};

/* Beside the program, in the system's folder or on the PATH. The current folder holds users' data,
 * and no code is taken from it. */
void *cn_library_open(cn_library_kind kind, char *why, size_t size)
{
    const cn_wide_text name = cn_widen(names[kind]);
    const wchar_t *folders = _wgetenv(L"PATH");
    wchar_t found[PATH_MAX];
    HMODULE library = LoadLibraryExW(name.text, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library && folders && SearchPathW(folders, name.text, NULL, PATH_MAX, found, NULL))
        library = LoadLibraryExW(
            found, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
    if (!library)
        snprintf(why, size, "%s cannot be loaded", names[kind]);
    return library;
}

void *cn_library_symbol(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}
