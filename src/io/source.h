/* A file that is being read, and the numbers in it. */
#ifndef CN_IO_SOURCE_H
#define CN_IO_SOURCE_H

#include "core/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Once `has_ended`, which may be NULL, says so, a pipe ends after the bytes that it holds then. */
typedef struct cn_pipe_watch {
    bool (*has_ended)(const void *argument);
    const void *argument;
} cn_pipe_watch;

/* Messages from here on down do not name the file; the public functions add that. */
typedef struct cn_source {
    FILE *file; /* for parsers that read in order; cn_source_read leaves its position alone */
    uint64_t size;
    bool is_pipe; /* then the size is unknown, and offsets are ignored */
    uint64_t piped_bytes;
    cn_pipe_watch watch;
    bool is_ending;
    size_t bytes_left; /* once it is ending */
} cn_source;

/* "-" is standard input. */
cornu_status cn_source_open(const char *path, cn_source *source, cn_error *error);
void cn_source_close(cn_source *source);

/* With a pipe's usual 64 kB, writer and reader would take turns many times a frame. */
void cn_source_widen_pipe(const cn_source *source);

/* For messages: the path, or "standard input". */
const char *cn_source_name(const char *path);

/* Fails unless the file holds these bytes. */
cornu_status cn_source_require(const cn_source *source, uint64_t offset, uint64_t size,
                               cn_error *error);

/* Reads exactly `size` bytes. */
cornu_status cn_source_read(cn_source *source, uint64_t offset, void *bytes, size_t size,
                            cn_error *error);

/* Reads fewer only at the end of the file. */
cornu_status cn_source_read_some(cn_source *source, uint64_t offset, void *bytes, size_t size,
                                 size_t *count, cn_error *error);

/* Moves source->file, and forgets that it met the end. */
cornu_status cn_source_seek(cn_source *source, uint64_t offset, cn_error *error);

/* The whole file with a zero byte after it; release with free. */
cornu_status cn_source_load(cn_source *source, char **text, size_t *size, cn_error *error);

#define cn_damaged(error, ...) cn_fail(error, CORNU_ERROR_DATA, __VA_ARGS__)
#define cn_truncated(error) cn_damaged(error, "the file is truncated")

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t cn_load(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

/* Little-endian. */
static inline uint32_t cn_load16(const uint8_t *bytes)
{
    return (uint32_t)cn_load(bytes, 2, false);
}

static inline uint32_t cn_load32(const uint8_t *bytes)
{
    return (uint32_t)cn_load(bytes, 4, false);
}

/* These stop at UINT64_MAX, so that a size from a damaged header fails the next check. */
static inline uint64_t cn_times(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t cn_plus(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

#endif
