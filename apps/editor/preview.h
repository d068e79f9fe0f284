/* The flow as it is being edited. It writes nothing. The caller holds the editor's lock.
 *
 * Each request names its `page`, a number that the page draws for every flow it opens. Only the
 * page that came last has results. With `aside`, a request means a second preview, which
 * runs only what is watched. */
#ifndef EDITOR_PREVIEW_H
#define EDITOR_PREVIEW_H

#include "editor.h"

/* {page, path, text, live, watch, spare, step, scope, known} gives {fresh, done, total, ended,
 * kept_bytes, nodes}. Outputs come for the nodes directly in `scope`, unless `known` holds their
 * number of runs. cornu_flow_set explains `watch` and `spare`. With `check`, it gives only
 * {changed} if the files of this page's first preview have changed since that read them. */
reply preview_update(editor *self, const json_t *request);

/* {page, output, plane, window} gives that plane's values. */
reply preview_plane(editor *self, const json_t *request);

/* {page, output} gives a whole table. */
reply preview_columns(editor *self, const json_t *request);

void preview_close(editor *self);

#endif
