/* Names of files: lists of them, and whether two mean the same file. */
#ifndef CN_IO_PATHS_H
#define CN_IO_PATHS_H

#include "core/error.h"
#include "os/path.h"

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros, and owns its strings. */
typedef struct cn_paths {
    char **names;
    size_t count, capacity;
    bool keeps_order; /* the user gave it, in a list */
} cn_paths;

cornu_status cn_paths_add(cn_paths *paths, const char *name, cn_error *error);
void cn_paths_clear(cn_paths *paths);

/* Adds the file, the recordings in the folder, what the pattern matches, or what @LIST names. From
 * a folder or a pattern it leaves out the files in `except`. With `raw`, a folder's bare frames
 * count instead. */
cornu_status cn_paths_expand(cn_paths *paths, const char *input, bool raw, const cn_paths *except,
                             cn_error *error);

/* The list's own path, for an input such as @LIST.txt; else NULL. */
const char *cn_path_of_list(const char *input);

/* In either case, and without its dot. */
bool cn_path_has_extension(const char *path, const char *extension);

/* Whether the extension is all digits, as in raw.0001. */
bool cn_path_ends_in_number(const char *path);

/* Whether the extension is one that bare frames usually have. */
bool cn_path_is_raw(const char *path);

/* Whether it can be read only once, as a pipe or a device. "-" is standard input. */
bool cn_path_is_pipe(const char *path);

/* Adds the other files that opening this one may read: a Photron recording is two. */
cornu_status cn_paths_add_companions(cn_paths *paths, const char *path, cn_error *error);

/* Sees through links, and works for files that do not exist yet. */
bool cn_path_same(const char *a, const char *b);

/* Whether writing to `output`, which may hold a frame number as %d, could replace `file`. */
bool cn_path_overwrites(const char *output, const char *file);

/* The first `length` bytes of `path`, then the formatted rest; release with free. */
char *cn_path_join(const char *path, size_t length, const char *format, ...) CN_PRINTF(3, 4);

#endif
