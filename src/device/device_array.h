/* Arrays whose memory comes from a device. They keep the device alive. */
#ifndef CN_DEVICE_DEVICE_ARRAY_H
#define CN_DEVICE_DEVICE_ARRAY_H

#include "core/array.h"
#include "device/device.h"

/* In a buffer of its own. Clear data_is_current whenever the buffer is written again. */
cornu_status cn_array_on_device(cn_device *device, cornu_dtype dtype,
                                const size_t shape[CORNU_AXES], cornu_array **array,
                                cn_error *error);

/* In host memory that the device copies fastest. */
cornu_status cn_array_pinned(cn_device *device, cornu_dtype dtype, const size_t shape[CORNU_AXES],
                             cornu_array **array, cn_error *error);

/* See cornu_array_wrap_cuda. The memory does not count towards the budget. */
cornu_status cn_array_wrap_cuda(cn_device *device, void *address, cornu_dtype dtype,
                                const size_t shape[CORNU_AXES], cornu_array **array,
                                cn_error *error);

#endif
