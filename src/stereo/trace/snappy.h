/* Raw Snappy blocks, and the numbers of 7 bits a byte that they share with traces. libsnappy would
 * bring a C++ runtime to every user of the library. */
#ifndef CN_STEREO_TRACE_SNAPPY_H
#define CN_STEREO_TRACE_SNAPPY_H

#include "stereo/containers.h"

enum { CN_LONGEST_NUMBER = 10 };

/* Gives the bytes written. */
size_t cn_put_number(uint8_t *target, uint64_t number);

/* Both append to the list. */
cornu_status cn_snappy_unpack(const uint8_t *block, size_t size, cn_bytes *plain, cn_error *error);
cornu_status cn_snappy_pack(const uint8_t *plain, uint32_t size, cn_bytes *block, cn_error *error);

#endif
