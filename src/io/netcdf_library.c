#include "io/netcdf_library.h"

#include "io/hdf5_library.h"
#include "os/library.h"
#include "os/threads.h"

#include <string.h>

static cn_netcdf nc;
static bool is_loaded;
static cn_mutex lock = CN_MUTEX;

static cornu_status load(cn_error *error)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define CN_LIST(result, name, symbol, arguments) {#symbol, offsetof(cn_netcdf, name)},
        CN_NETCDF_FUNCTIONS(CN_LIST)
#undef CN_LIST
    };
    void *handle = cn_library_open(CN_NETCDF_LIBRARY, NULL, 0);
    if (!handle)
        return cn_fail(error, CORNU_ERROR_FILE,
                       "netCDF needs libnetcdf 4.6 or later, which is not installed; on Debian and "
                       "Ubuntu, the package netcdf-bin brings it");
    for (size_t i = 0; i < CN_COUNT(functions); i++) {
        void *address = cn_library_symbol(handle, functions[i].name);
        if (!address)
            return cn_fail(error, CORNU_ERROR_FILE, "this system's libnetcdf lacks %s",
                           functions[i].name);
        memcpy((char *)&nc + functions[i].offset, &address, sizeof address);
    }
    return CORNU_OK;
}

/* Entering libhdf5 also keeps it from printing, which libnetcdf does for one thread only. */
cornu_status cn_netcdf_enter(const cn_netcdf **library, cn_error *error)
{
    cn_lock(&lock);
    const cornu_status status = is_loaded ? CORNU_OK : load(error);
    is_loaded = status == CORNU_OK;
    cn_unlock(&lock);
    *library = &nc;
    CN_TRY(status);
    return cn_hdf5_enter(&(const cn_hdf5 *){NULL}, error);
}

void cn_netcdf_leave(void)
{
    cn_hdf5_leave();
}

cornu_status cn_netcdf_status(int result, cornu_status failure, cn_error *error)
{
    return result == 0 ? CORNU_OK : cn_fail(error, failure, "%s", nc.describe(result));
}
