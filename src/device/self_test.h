/* Keeps a GPU that cannot run the kernels, or runs them wrongly, from being used. */
#ifndef CN_DEVICE_SELF_TEST_H
#define CN_DEVICE_SELF_TEST_H

#include "device/device.h"

/* For a device that has just been opened. It takes a few kB, whatever the budget. */
cornu_status cn_self_test(cn_device *device, cn_error *error);

#endif
