#include "filter/cpu_sobel.h"

#include "core/arithmetic.h"
#include "device/prelude.clh"

#include "filter/sobel.clh"

enum { LINE_BYTES = 64, CHUNK_BYTES = 512, FETCH_AHEAD_BYTES = 1024, ROWS_TOGETHER = 4 };

typedef struct rows {
    const char *up, *here, *down;
} rows;

#define FILTER_SAMPLES(type, magnitude)                                                            \
    for (ptrdiff_t i = 0; i < count / (ptrdiff_t)sizeof(type); i++) {                              \
        const type *up = (const type *)(in.up + first) + i;                                        \
        const type *here = (const type *)(in.here + first) + i;                                    \
        const type *down = (const type *)(in.down + first) + i;                                    \
        ((type *)out)[i] = (type)magnitude(up[-west], up[0], up[east], here[-west], here[east],    \
                                           down[-west], down[0], down[east]);                      \
    }

/* `count` bytes from `first`. The neighbours are so many samples to the west and east. */
CN_INLINE void filter_bytes(rows in, ptrdiff_t first, ptrdiff_t count, ptrdiff_t west,
                            ptrdiff_t east, int sample_bytes, void *restrict out)
{
    if (sample_bytes == 1) {
        FILTER_SAMPLES(uint8_t, sobel_of_8)
    } else if (sample_bytes == 2) {
        FILTER_SAMPLES(uint16_t, sobel_of_16)
    } else {
        FILTER_SAMPLES(float, sobel_of_floats)
    }
}

CN_INLINE cn_ints load_words(const char *row, ptrdiff_t at)
{
#if CN_LANES == 16
    return (cn_ints)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(row + at)));
#elif CN_LANES == 8
    return (cn_ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(row + at)));
#else
    uint16_t words __attribute__((vector_size(2 * CN_LANES)));
    memcpy(&words, row + at, sizeof words);
    return __builtin_convertvector(words, cn_ints);
#endif
}

/* In one loop, the chain from pixels to root is too long for the processor to overlap. */
CN_INLINE void filter_chunk_16(rows in, ptrdiff_t first, ptrdiff_t pixel, uint16_t *out)
{
    _Alignas(LINE_BYTES) int32_t downwards[CHUNK_BYTES / 2], across[CHUNK_BYTES / 2];
    for (ptrdiff_t i = 0; i < CHUNK_BYTES / 2; i += CN_LANES) {
        const ptrdiff_t at = first + 2 * i, west = at - pixel, east = at + pixel;
        const cn_ints falling = load_words(in.up, west) - load_words(in.down, east);
        const cn_ints rising = load_words(in.up, east) - load_words(in.down, west);
        const cn_ints vertical = load_words(in.up, at) - load_words(in.down, at);
        const cn_ints level = load_words(in.here, west) - load_words(in.here, east);
        cn_store((float *)downwards + i, (cn_floats)(falling + rising + 2 * vertical));
        cn_store((float *)across + i, (cn_floats)(falling - rising + 2 * level));
    }
    for (int i = 0; i < CHUNK_BYTES / 2; i++)
        out[i] = (uint16_t)magnitude_of_16(downwards[i], across[i]);
}

CN_INLINE void stream_chunk(rows in, ptrdiff_t first, int channels, int sample_bytes, char *out)
{
    _Alignas(LINE_BYTES) union {
        uint8_t bytes[CHUNK_BYTES];
        uint16_t words[CHUNK_BYTES / 2];
        float floats[CHUNK_BYTES / 4];
    } chunk;
    for (int i = 0; i < CHUNK_BYTES; i += LINE_BYTES)
        __builtin_prefetch(in.down + first + FETCH_AHEAD_BYTES + i);
    if (sample_bytes == 2)
        filter_chunk_16(in, first, (ptrdiff_t)2 * channels, chunk.words);
    else
        filter_bytes(in, first, CHUNK_BYTES, channels, channels, sample_bytes, &chunk);
    for (int i = 0; i < CHUNK_BYTES / 4; i += CN_LANES)
        cn_stream((cn_floats *)((float *)out + i), cn_load(chunk.floats + i));
}

CN_INLINE rows rows_around(const cn_cpu_sobel_job *job, int y, ptrdiff_t pitch)
{
    return (rows){job->in + CN_MAX(y - 1, 0) * pitch, job->in + y * pitch,
                  job->in + CN_MIN(y + 1, job->format.height - 1) * pitch};
}

/* Where a row's first whole cache line after its first pixel starts. */
CN_INLINE ptrdiff_t first_line(const char *row, ptrdiff_t pixel)
{
    return pixel + (ptrdiff_t)(-(uintptr_t)(row + pixel) % LINE_BYTES);
}

/* The rows take turns chunk by chunk, so that what they share is still in the nearest cache. */
CN_INLINE void filter_rows(const cn_cpu_sobel_job *job, int top, int end, int sample_bytes)
{
    const int channels = job->format.channels;
    const ptrdiff_t pixel = (ptrdiff_t)channels * sample_bytes, pitch = job->format.width * pixel;
    const ptrdiff_t last = pitch - pixel, room = job->streams ? last - pixel - LINE_BYTES : 0;
    const ptrdiff_t streamed = room / CHUNK_BYTES * CHUNK_BYTES;
    for (ptrdiff_t done = 0; done < streamed; done += CHUNK_BYTES)
        for (int y = top; y < end; y++) {
            char *out = job->out + y * pitch;
            const ptrdiff_t first = first_line(out, pixel) + done;
            stream_chunk(rows_around(job, y, pitch), first, channels, sample_bytes, out + first);
        }
    for (int y = top; y < end; y++) {
        const rows in = rows_around(job, y, pitch);
        char *out = job->out + y * pitch;
        const ptrdiff_t head = streamed ? first_line(out, pixel) : pixel, tail = head + streamed;
        filter_bytes(in, 0, pixel, 0, channels, sample_bytes, out);
        filter_bytes(in, pixel, head - pixel, channels, channels, sample_bytes, out + pixel);
        filter_bytes(in, tail, last - tail, channels, channels, sample_bytes, out + tail);
        filter_bytes(in, last, pixel, channels, 0, sample_bytes, out + last);
    }
}

static void filter_band(void *argument, size_t index, int worker)
{
    (void)worker;
    const cn_cpu_sobel_job *job = argument;
    const int top = (int)index * job->band_rows;
    const int bottom = CN_MIN(top + job->band_rows, job->format.height);
    for (int y = top; y < bottom; y += ROWS_TOGETHER) {
        const int end = CN_MIN(y + ROWS_TOGETHER, bottom);
        if (job->format.dtype == CORNU_UINT8)
            filter_rows(job, y, end, 1);
        else if (job->format.dtype == CORNU_UINT16)
            filter_rows(job, y, end, 2);
        else
            filter_rows(job, y, end, 4);
    }
    cn_end_streaming();
}

const cn_task CN_SIMD_NAME(cn_cpu_sobel_task) = filter_band;
