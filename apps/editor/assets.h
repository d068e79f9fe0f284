/* The files inside the executable: the page and the examples. cmake/Editor.cmake lists them. */
#ifndef EDITOR_ASSETS_H
#define EDITOR_ASSETS_H

#include "reply.h"

reply serve_page_file(const char *name);

/* [{name, text}] */
json_t *examples_json(void);

#endif
