/* The folder that the editor was started in. Every path from the page goes through folder_resolve.
 * `root` is that folder's real path. */
#ifndef EDITOR_FOLDER_H
#define EDITOR_FOLDER_H

#include "os/file.h"
#include "reply.h"

#include <limits.h>

enum { STAMP_SIZE = 96 };

/* The real path of a file or folder, which need not exist if its parent does. Gives 0, EXDEV if it
 * lies outside the root, or another errno. */
int folder_resolve(const char *root, const char *path, char real[PATH_MAX]);

/* The answer to a path that gave this errno. */
reply folder_refusal(const char *path, int cause);

/* A real path as seen from the root; "" for the root itself. */
const char *folder_relative(const char *root, const char *real);

/* A text that changes whenever the file does. */
const char *folder_stamp(const cn_file_status *metadata, char stamp[STAMP_SIZE]);

bool folder_is_json_name(const char *path);

/* {path} gives {path, folders, files}. */
reply folder_list(const char *root, const json_t *request);

/* These two pass the text through `flow`, which refuses what is no flow and lays out the rest. */

/* {path} gives {path, text, stamp}. */
reply folder_read(const char *root, const json_t *request, cornu_context *context,
                  cornu_flow *flow);

/* {path, text, stamp or replace} gives {path, stamp}. The file appears whole or not at all. One
 * that exists with another stamp is a conflict, unless `replace` is true. */
reply folder_save(const char *root, const json_t *request, cornu_context *context,
                  cornu_flow *flow);

#endif
