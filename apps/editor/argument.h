/* What `cornu edit` was given: a flow, or a recording to build one for. */
#ifndef EDITOR_ARGUMENT_H
#define EDITOR_ARGUMENT_H

#include "editor.h"

/* Fills in the editor's `first_file` or `recording`. For a recording outside the root, its folder
 * becomes the root and the current folder. Gives 0, EXDEV for a flow outside, or another errno. */
int argument_take(editor *self, const char *argument);

#endif
