/* A run replaces no file that the page has not named. */
#ifndef EDITOR_OVERWRITE_H
#define EDITOR_OVERWRITE_H

#include "editor.h"

/* {path, text} gives {files}: each output of the flow that exists, with a stamp that changes
 * whenever the file does, or any file of a numbered series. */
reply overwrite_list(editor *self, const json_t *request);

/* A conflict, unless the request's `replace` is true or holds all those stamps. A status of 0 lets
 * the run go on. */
reply overwrite_screen(editor *self, const json_t *request);

#endif
