/* Samples from the way that a file stores them to a cornu_dtype. */
#ifndef CN_IO_SAMPLES_H
#define CN_IO_SAMPLES_H

#include "core/array.h"
#include "core/text.h"

#include <stdint.h>

typedef enum cn_packing {
    CN_AS_DTYPE,       /* the array's own type, perhaps in the other byte order */
    CN_HIGH_FIRST,     /* a stream of 1 to 32 bits a sample: AB CD EF is ABC, DEF */
    CN_LOW_FIRST,      /* the same from the low end: DAB, EFC */
    CN_SHARED_BYTE,    /* 12 bits, the low four in the middle byte: ABD, EFC */
    CN_SHARED_BYTE_10, /* the same three bytes, with two low bits for each sample */
    CN_FROM_FLOAT16,   /* to float32 */
    CN_FROM_INT64,     /* to float64 */
    CN_FROM_UINT64,
    CN_FROM_COMPLEX128 /* to complex64 */
} cn_packing;

typedef struct cn_coding {
    cn_packing packing;
    unsigned bits; /* as stored */
    bool big_endian;
} cn_coding;

/* cn_decode_samples may read this many bytes past the last sample. */
enum { CN_SAMPLE_SLACK = 16 };

#define CN_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

cn_coding cn_plain_coding(cornu_dtype dtype, bool big_endian);

/* Rounded up to whole bytes. */
uint64_t cn_stored_bytes(cn_coding coding, uint64_t samples);

/* With CN_AS_DTYPE, `stored` and `samples` may be the same memory. */
void cn_decode_samples(cn_coding coding, cornu_dtype dtype, const void *stored, size_t count,
                       void *samples);

/* Brings samples that fill the high end of 16 bits to their true values. */
void cn_shift_down(uint16_t *samples, size_t count, unsigned shift);

/* Element `index` of an array of a real type. */
double cn_sample_value(cornu_dtype dtype, const void *samples, size_t index);

/* Rounds, for a type of integers; the value must be in its range. */
void cn_set_sample(cornu_dtype dtype, void *samples, size_t index, double value);

/* Copies `count` elements of `size` bytes; the steps are in elements. */
void cn_copy_spaced(void *target, size_t target_step, const void *origin, size_t origin_step,
                    size_t count, size_t size);

/* For messages: "640x480 uint8", or "640x480x3 uint8" with channels. */
cn_label cn_frame_label(cornu_dtype dtype, size_t width, size_t height, size_t channels);

#endif
