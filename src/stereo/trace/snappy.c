#include "stereo/trace/snappy.h"

#include "io/source.h"

#include <snappy-c.h>

cornu_status cn_snappy_unpack(const uint8_t *block, size_t size, cn_bytes *plain, cn_error *error)
{
    const char *packed = (const char *)block;
    size_t length = 0;
    /* First, so that no memory is taken for a length that a damaged chunk only claims. */
    if (snappy_validate_compressed_buffer(packed, size) != SNAPPY_OK)
        return cn_damaged(error, "the trace is damaged: a chunk does not unpack");
    snappy_uncompressed_length(packed, size, &length);
    if (!cn_list_reserve(plain, plain->count + length + 1))
        return cn_out_of_memory(error);
    snappy_uncompress(packed, size, (char *)plain->items + plain->count, &length);
    plain->count += length;
    return CORNU_OK;
}

cornu_status cn_snappy_pack(const uint8_t *plain, uint32_t size, cn_bytes *block, cn_error *error)
{
    size_t length = snappy_max_compressed_length(size);
    if (!cn_list_reserve(block, block->count + length))
        return cn_out_of_memory(error);
    snappy_compress((const char *)plain, size, (char *)block->items + block->count, &length);
    block->count += length;
    return CORNU_OK;
}
