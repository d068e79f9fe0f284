/* Running a flow for good, as `cornu run` does. The caller holds the editor's lock. */
#ifndef EDITOR_RUN_H
#define EDITOR_RUN_H

#include "editor.h"

/* {path, text} gives {done, rate, skipped, stopped, ended, warnings}, and how often operations
 * `computed` and were `recalled` from the cache. A stop drops the files,
 * unless a source is live and so has no other end. */
reply run_to_end(editor *self, const json_t *request);

#endif
