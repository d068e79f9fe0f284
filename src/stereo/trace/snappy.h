/* The chunks of a trace, which are raw Snappy blocks. */
#ifndef CN_STEREO_TRACE_SNAPPY_H
#define CN_STEREO_TRACE_SNAPPY_H

#include "stereo/containers.h"

/* Both append to the list. */
cornu_status cn_snappy_unpack(const uint8_t *block, size_t size, cn_bytes *plain, cn_error *error);
cornu_status cn_snappy_pack(const uint8_t *plain, uint32_t size, cn_bytes *block, cn_error *error);

#endif
