#include "stereo/trace/snappy.h"

#include "core/arithmetic.h"
#include "io/source.h"

#include <string.h>

/* The low two bits of an element's tag. Copies have distances of 11, 16 or 32 bits. */
enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };
enum { LONGEST_COPY = 64, SHORTEST_COPY = 4, LONG_LITERAL = 60, TABLE_BITS = 13 };

size_t cn_put_number(uint8_t *target, uint64_t number)
{
    size_t size = 0;
    for (; number > 0x7f; number >>= 7)
        target[size++] = (uint8_t)(number | 0x80);
    target[size] = (uint8_t)number;
    return size + 1;
}

static bool unpack_elements(const uint8_t *in, const uint8_t *end, uint8_t *out, size_t size)
{
    size_t done = 0;
    while (in < end) {
        const unsigned kind = *in & 3, high = *in++ >> 2;
        const size_t extra = kind == FAR_COPY       ? 4
                             : kind != LITERAL      ? kind
                             : high >= LONG_LITERAL ? high - LONG_LITERAL + 1
                                                    : 0;
        if (extra > (size_t)(end - in))
            return false;
        const size_t number = cn_load(in, extra, false);
        in += extra;
        const size_t length = kind == NEAR_COPY          ? SHORTEST_COPY + (high & 7)
                              : kind == LITERAL && extra ? number + 1
                                                         : high + 1;
        const size_t distance = kind == NEAR_COPY ? number + (high >> 3 << 8) : number;
        if (length > size - done ||
            (kind == LITERAL ? length > (size_t)(end - in) : distance == 0 || distance > done))
            return false;
        if (kind == LITERAL) {
            memcpy(out + done, in, length);
            in += length;
        } else if (distance >= length) {
            memcpy(out + done, out + done - distance, length);
        } else {
            for (size_t i = done; i < done + length; i++)
                out[i] = out[i - distance];
        }
        done += length;
    }
    return done == size;
}

cornu_status cn_snappy_unpack(const uint8_t *block, size_t size, cn_bytes *plain, cn_error *error)
{
    size_t length = 0, used = 0;
    for (bool more = true; more && used < CN_MIN(size, 5); used++) {
        length |= (size_t)(block[used] & 0x7f) << 7 * used;
        more = block[used] & 0x80;
    }
    /* Three bytes make at most one longest copy. */
    const bool is_possible = length / LONGEST_COPY <= size / 3;
    if (is_possible && !cn_list_reserve(plain, plain->count + length + 1))
        return cn_out_of_memory(error);
    if (!is_possible ||
        !unpack_elements(block + used, block + size, plain->items + plain->count, length))
        return cn_damaged(error, "the trace is damaged: a chunk does not unpack");
    plain->count += length;
    return CORNU_OK;
}

static uint8_t *put_literal(uint8_t *out, const uint8_t *bytes, uint32_t size)
{
    if (size == 0)
        return out;
    const bool is_long = size > LONG_LITERAL;
    *out++ = (uint8_t)((is_long ? LONG_LITERAL + 3 : size - 1) << 2);
    for (int i = 0; is_long && i < 4; i++)
        *out++ = (uint8_t)((size - 1) >> 8 * i);
    return mempcpy(out, bytes, size);
}

cornu_status cn_snappy_pack(const uint8_t *plain, uint32_t size, cn_bytes *block, cn_error *error)
{
    if (!cn_list_reserve(block, block->count + size + size / 8 + 32))
        return cn_out_of_memory(error);
    uint8_t *out = block->items + block->count;
    out += cn_put_number(out, size);
    uint32_t seen[1 << TABLE_BITS] = {0}, packed = 0;
    for (uint32_t at = 0; at + SHORTEST_COPY <= size;) {
        uint32_t word, length = 0;
        memcpy(&word, plain + at, sizeof word);
        uint32_t *last = &seen[word * 0x9e3779b1U >> (32 - TABLE_BITS)];
        const uint32_t distance = at - *last;
        *last = at;
        const uint32_t most = distance && distance <= 0xffff ? CN_MIN(size - at, LONGEST_COPY) : 0;
        while (length < most && plain[at + length] == plain[at + length - distance])
            length++;
        if (length < SHORTEST_COPY) {
            at += 1 + (at - packed) / 32; /* hurries over what will not pack, such as textures */
            continue;
        }
        out = put_literal(out, plain + packed, at - packed);
        *out++ = (uint8_t)((length - 1) << 2 | COPY);
        *out++ = (uint8_t)distance;
        *out++ = (uint8_t)(distance >> 8);
        packed = at += length;
    }
    block->count = (size_t)(put_literal(out, plain + packed, size - packed) - block->items);
    return CORNU_OK;
}
