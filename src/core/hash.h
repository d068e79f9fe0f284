/* FNV-1a. Checkpoints and stereo profiles store it, so it must never change. */
#ifndef CN_CORE_HASH_H
#define CN_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define CN_HASH_START UINT64_C(0xcbf29ce484222325)

/* Pass CN_HASH_START, or the hash so far. */
static inline uint64_t cn_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
