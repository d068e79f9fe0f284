/* What is worth keeping between runs, in the user's cache folder. It only saves time: an entry that
 * is missing, stale, damaged or cannot be written is no failure. */
#ifndef CN_DEVICE_CACHE_H
#define CN_DEVICE_CACHE_H

#include "device/device.h"

/* A device has one file for each name, so a new driver or release replaces the old entries. */
typedef struct cn_cache_key {
    uint64_t file, content;
} cn_cache_key;

/* `source` is all that the entry depends on, beside the device and its driver. */
cn_cache_key cn_cache_key_of(const cn_device_info *device, const char *name, const char *source);

/* NULL if there is none; else release with free. */
void *cn_cache_load(cn_cache_key key, size_t *size);
void cn_cache_store(cn_cache_key key, const void *bytes, size_t size);

#endif
