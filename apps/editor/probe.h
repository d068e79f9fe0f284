/* A look at a flow other than the one on the board. It writes nothing, and leaves the preview as it
 * is. The caller holds the editor's lock. */
#ifndef EDITOR_PROBE_H
#define EDITOR_PROBE_H

#include "editor.h"

/* {path, text, output, samples} gives {total, results}: that output's image or table at so many
 * steps, spread from the first to the last. A node's error is the request's if no step has a
 * result. */
reply probe_flow(editor *self, const json_t *request);

#endif
