/* What the page can ask for. The routes are private to it, and change with it. */
#ifndef EDITOR_ROUTES_H
#define EDITOR_ROUTES_H

#include "editor.h"

/* Any thread may call it. */
reply serve_route(editor *self, const char *route, const json_t *request);

#endif
