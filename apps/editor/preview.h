/* The flow as it is being edited. It writes nothing. The caller holds the editor's lock.
 *
 * Each request names its `page`, a number that the page draws for every flow it opens. Only the
 * page that came last has results. */
#ifndef EDITOR_PREVIEW_H
#define EDITOR_PREVIEW_H

#include "editor.h"

/* {page, path, text, live, step, scope, known} gives {fresh, done, total, ended, nodes}. Outputs
 * come for the nodes directly in `scope`, unless `known` holds their number of runs. */
reply preview_update(editor *self, const json_t *request);

/* {page, output, plane} gives that plane's values. */
reply preview_plane(editor *self, const json_t *request);

/* {page, output, first, count} gives those rows. */
reply preview_rows(editor *self, const json_t *request);

void preview_close(editor *self);

#endif
