#include "io/samples.h"

#include "io/source.h"

#include <math.h>
#include <string.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))

cn_coding cn_plain_coding(cornu_dtype dtype, bool big_endian)
{
    return (cn_coding){CN_AS_DTYPE, (unsigned)(8 * cn_dtype_size(dtype)), big_endian};
}

uint64_t cn_stored_bytes(cn_coding coding, uint64_t samples)
{
    return cn_plus(cn_times(samples, coding.bits), 7) / 8;
}

static ALWAYS_INLINE uint64_t load_word(const uint8_t *bytes, bool big_endian)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return big_endian == CN_HOST_IS_BIG_ENDIAN ? word : __builtin_bswap64(word);
}

static void swap_pairs(uint16_t *samples, size_t count)
{
    typedef uint16_t eight_samples __attribute__((vector_size(16), aligned(2), may_alias));
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        eight_samples *group = (eight_samples *)(samples + i);
        *group = *group << 8 | *group >> 8;
    }
    for (; i < count; i++)
        samples[i] = __builtin_bswap16(samples[i]);
}

static void swap_bytes(cornu_dtype dtype, void *samples, size_t count)
{
    const size_t size = cn_dtype_size(dtype);
    if (size == 2) {
        swap_pairs(samples, count);
    } else if (dtype == CORNU_FLOAT64) {
        for (uint64_t *word = samples; count--; word++)
            *word = __builtin_bswap64(*word);
    } else if (size >= 4) {
        count *= size / 4;
        for (uint32_t *word = samples; count--; word++)
            *word = __builtin_bswap32(*word);
    }
}

/* The sample that starts `skip` bits into the word. */
static ALWAYS_INLINE uint32_t take_bits(uint64_t word, unsigned skip, unsigned bits,
                                        bool high_first)
{
    const unsigned shift = high_first ? 64 - bits - skip : skip;
    return (uint32_t)(word >> shift & ((UINT64_C(1) << bits) - 1));
}

/* Four samples of 10 or 12 bits fill whole bytes and come from one load. Gives the number done. */
static ALWAYS_INLINE size_t unpack_fours(const uint8_t *stored, size_t count, uint16_t *samples,
                                         unsigned bits, bool high_first)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4, stored += bits / 2) {
        const uint64_t word = load_word(stored, high_first);
        samples[i] = (uint16_t)take_bits(word, 0, bits, high_first);
        samples[i + 1] = (uint16_t)take_bits(word, bits, bits, high_first);
        samples[i + 2] = (uint16_t)take_bits(word, 2 * bits, bits, high_first);
        samples[i + 3] = (uint16_t)take_bits(word, 3 * bits, bits, high_first);
    }
    return i;
}

static ALWAYS_INLINE void unpack_bits(const uint8_t *stored, size_t count, void *samples,
                                      size_t size, unsigned bits, bool high_first)
{
    size_t i = 0;
    if (bits == 10)
        i = unpack_fours(stored, count, samples, 10, high_first);
    else if (bits == 12)
        i = unpack_fours(stored, count, samples, 12, high_first);
    for (; i < count; i++) {
        const uint64_t word = load_word(stored + i * bits / 8, high_first);
        const uint32_t sample = take_bits(word, (unsigned)(i * bits % 8), bits, high_first);
        if (size == 1)
            ((uint8_t *)samples)[i] = (uint8_t)sample;
        else if (size == 2)
            ((uint16_t *)samples)[i] = (uint16_t)sample;
        else
            ((uint32_t *)samples)[i] = sample;
    }
}

static void unpack_shared_byte(const uint8_t *stored, size_t count, uint16_t *samples)
{
    for (; count >= 2; count -= 2, stored += 3, samples += 2) {
        const unsigned first = stored[0], shared = stored[1], second = stored[2];
        samples[0] = (uint16_t)(first << 4 | (shared & 15));
        samples[1] = (uint16_t)(second << 4 | shared >> 4);
    }
    if (count)
        samples[0] = (uint16_t)(stored[0] << 4 | (stored[1] & 15));
}

static float from_float16(unsigned code)
{
    const int exponent = (int)(code >> 10 & 31);
    const float fraction = (float)(code & 1023);
    float magnitude = ldexpf(fraction + 1024, exponent - 25);
    if (exponent == 0)
        magnitude = ldexpf(fraction, -24);
    else if (exponent == 31)
        magnitude = fraction > 0 ? NAN : INFINITY;
    return code >> 15 ? -magnitude : magnitude;
}

static void convert_words(cn_coding coding, const uint8_t *stored, size_t count, void *samples)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = load_word(stored + 8 * i, coding.big_endian);
        double real = 0;
        memcpy(&real, &word, sizeof real);
        if (coding.packing == CN_FROM_COMPLEX128)
            ((float *)samples)[i] = (float)real;
        else
            ((double *)samples)[i] =
                coding.packing == CN_FROM_INT64 ? (double)(int64_t)word : (double)word;
    }
}

void cn_decode_samples(cn_coding coding, cornu_dtype dtype, const void *stored, size_t count,
                       void *samples)
{
    const uint8_t *bytes = stored;
    const size_t size = cn_dtype_size(dtype);
    switch (coding.packing) {
    case CN_AS_DTYPE:
        if (stored != samples)
            memcpy(samples, stored, count * size);
        if (coding.big_endian != CN_HOST_IS_BIG_ENDIAN)
            swap_bytes(dtype, samples, count);
        break;
    case CN_HIGH_FIRST:
        unpack_bits(bytes, count, samples, size, coding.bits, true);
        break;
    case CN_LOW_FIRST:
        unpack_bits(bytes, count, samples, size, coding.bits, false);
        break;
    case CN_SHARED_BYTE:
        unpack_shared_byte(bytes, count, samples);
        break;
    case CN_SHARED_BYTE_10:
        unpack_shared_byte(bytes, count, samples);
        for (uint16_t *sample = samples; count--; sample++)
            *sample = (uint16_t)(*sample >> 4 << 2 | (*sample & 3));
        break;
    case CN_FROM_FLOAT16:
        for (size_t i = 0; i < count; i++)
            ((float *)samples)[i] =
                from_float16((unsigned)cn_load(bytes + 2 * i, 2, coding.big_endian));
        break;
    case CN_FROM_INT64:
    case CN_FROM_UINT64:
        convert_words(coding, bytes, count, samples);
        break;
    case CN_FROM_COMPLEX128:
        convert_words(coding, bytes, 2 * count, samples);
        break;
    }
}

void cn_shift_down(uint16_t *samples, size_t count, unsigned shift)
{
    for (size_t i = 0; shift > 0 && i < count; i++)
        samples[i] >>= shift;
}

double cn_sample_value(cornu_dtype dtype, const void *samples, size_t index)
{
    switch (dtype) {
    case CORNU_UINT8:
        return ((const uint8_t *)samples)[index];
    case CORNU_UINT16:
        return ((const uint16_t *)samples)[index];
    case CORNU_UINT32:
        return ((const uint32_t *)samples)[index];
    case CORNU_INT8:
        return ((const int8_t *)samples)[index];
    case CORNU_INT16:
        return ((const int16_t *)samples)[index];
    case CORNU_INT32:
        return ((const int32_t *)samples)[index];
    case CORNU_FLOAT64:
        return ((const double *)samples)[index];
    default:
        return ((const float *)samples)[index];
    }
}

void cn_set_sample(cornu_dtype dtype, void *samples, size_t index, double value)
{
    switch (dtype) {
    case CORNU_UINT8:
    case CORNU_INT8:
        ((uint8_t *)samples)[index] = (uint8_t)llrint(value);
        break;
    case CORNU_UINT16:
    case CORNU_INT16:
        ((uint16_t *)samples)[index] = (uint16_t)llrint(value);
        break;
    case CORNU_UINT32:
    case CORNU_INT32:
        ((uint32_t *)samples)[index] = (uint32_t)llrint(value);
        break;
    case CORNU_FLOAT64:
        ((double *)samples)[index] = value;
        break;
    default:
        ((float *)samples)[index] = (float)value;
    }
}

static ALWAYS_INLINE void copy_spaced(char *target, size_t target_step, const char *origin,
                                      size_t origin_step, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(target + i * target_step * size, origin + i * origin_step * size, size);
}

void cn_copy_spaced(void *target, size_t target_step, const void *origin, size_t origin_step,
                    size_t count, size_t size)
{
    /* A constant size turns each memcpy into one move. */
    if (target_step == 1 && origin_step == 1)
        memcpy(target, origin, count * size);
    else if (size == 1)
        copy_spaced(target, target_step, origin, origin_step, count, 1);
    else if (size == 2)
        copy_spaced(target, target_step, origin, origin_step, count, 2);
    else if (size == 4)
        copy_spaced(target, target_step, origin, origin_step, count, 4);
    else
        copy_spaced(target, target_step, origin, origin_step, count, size);
}

cn_label cn_frame_label(cornu_dtype dtype, size_t width, size_t height, size_t channels)
{
    cn_label label;
    const char *type = cornu_dtype_name(dtype);
    if (channels == 1)
        cn_format(label.text, sizeof label.text, "%zux%zu %s", width, height, type);
    else
        cn_format(label.text, sizeof label.text, "%zux%zux%zu %s", width, height, channels, type);
    return label;
}
