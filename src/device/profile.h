/* Time spent in each stage and kernel. Every call takes a NULL profile and then does nothing. */
#ifndef CN_DEVICE_PROFILE_H
#define CN_DEVICE_PROFILE_H

#include "device/device.h"

typedef struct cn_profile cn_profile;

/* Release with free. NULL when memory ran out. */
cn_profile *cn_profile_create(void);

/* Round one piece of work: `begin` gives the time for `end`, which waits for the device. */
double cn_profile_begin(const cn_device *device);
void cn_profile_end(cn_device *device, const char *kernel, double began);

/* See cornu_context_profile. Starts the counts anew. */
cornu_status cn_profile_take(cn_profile *profile, cornu_table **table, cn_error *error);

#endif
