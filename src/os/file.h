/* Files, by paths in UTF-8. A call that fails gives false, NULL or -1, and sets errno. Streams are
 * binary, and other programs do not inherit them. */
#ifndef CN_OS_FILE_H
#define CN_OS_FILE_H

#include "os/path.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef enum cn_file_kind {
    CN_NO_FILE, /* errno says why */
    CN_REGULAR_FILE,
    CN_FOLDER,
    CN_LINK,
    CN_PIPE_OR_DEVICE
} cn_file_kind;

typedef struct cn_file_time {
    int64_t seconds; /* since 1970 */
    int nanoseconds;
} cn_file_time;

typedef struct cn_file_status {
    cn_file_kind kind;
    uint64_t size;
    uint64_t volume, number; /* together, they tell it from every other file */
    cn_file_time modified;
    cn_file_time changed; /* in its content, name or permissions */
    unsigned permissions;
    bool is_removed; /* but still open */
} cn_file_status;

/* The first follows symbolic links, and the second does not. */
cn_file_status cn_file_at(const char *path);
cn_file_status cn_entry_at(const char *path);
cn_file_status cn_file_behind(FILE *file);

static inline bool cn_file_exists(const char *path)
{
    return cn_file_at(path).kind != CN_NO_FILE;
}

static inline bool cn_is_same_file(cn_file_status a, cn_file_status b)
{
    return a.kind != CN_NO_FILE && a.kind == b.kind && a.volume == b.volume && a.number == b.number;
}

/* Or, for a folder, whether files may be made in it. */
bool cn_file_is_writable(const char *path);

typedef enum cn_file_use {
    CN_READ_FILE,
    CN_READ_AT_ONCE, /* a named pipe waits for its writer at the first read instead */
    CN_WRITE_NEW,    /* fails if it exists */
    CN_WRITE_DEVICE, /* or pipe, which must exist */
    CN_UPDATE_FILE,  /* which must exist */
    CN_APPEND_FILE   /* and read it; it is made if need be */
} cn_file_use;

FILE *cn_file_open(const char *path, cn_file_use use);

/* A stream of its own on what a descriptor is open to; 0 is standard input. */
FILE *cn_file_duplicate(int descriptor, bool writes);

/* For reading and writing, and gone once it is closed. A NULL folder is the system's own. */
FILE *cn_file_temporary(const char *folder);

/* For writing. Not even a killed program leaves it behind, unless it was given a name, which must
 * be new and in that folder. Some systems and file systems have no such files. */
FILE *cn_file_create_unnamed(const char *folder);
bool cn_file_give_name(FILE *file, const char *path);

/* As read, from a place in the file. It leaves the stream's position alone. */
ptrdiff_t cn_file_read_at(FILE *file, void *bytes, size_t size, uint64_t offset);

bool cn_file_truncate(FILE *file, uint64_t size);

/* Waits until what has been flushed is on the disk. */
bool cn_file_sync(FILE *file);

/* Some file systems keep none, which is no reason to fail. */
void cn_file_set_permissions(FILE *file, unsigned permissions);

/* Held until the stream is closed. Without waiting, errno is EWOULDBLOCK if another has it. */
bool cn_file_lock(FILE *file, bool waits);

/* Whether another program has it open, and so keeps it from being replaced. Only Windows can. */
bool cn_file_is_held(const char *path);

/* Replaces a file at `to` in one step; on Windows in two, if that file is open. */
bool cn_file_rename(const char *from, const char *to);
bool cn_file_remove(const char *path);

/* What is written to `file` ends up in memory. It must stay in place while it is open. */
typedef struct cn_memory_stream {
    FILE *file;
    char *bytes; /* once it is closed: with a zero after them; release with free */
    size_t size;
} cn_memory_stream;

bool cn_memory_stream_open(cn_memory_stream *stream);

/* False, and without bytes, if any write failed. */
bool cn_memory_stream_close(cn_memory_stream *stream);

#endif
