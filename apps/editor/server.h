/* HTTP on 127.0.0.1. GET gives the page's files; POST gives JSON to routes.h. */
#ifndef EDITOR_SERVER_H
#define EDITOR_SERVER_H

#include "guard.h"
#include "routes.h"

typedef struct server {
    editor *editor;
    guard guard;
    unsigned port;
    struct MHD_Daemon *daemon;
} server;

/* Comes first. Gives NULL, or why libmicrohttpd cannot be loaded. */
const char *server_load_library(void);

/* Port 0 takes any free one. False, with errno set, if it cannot listen. */
bool server_start(server *self, editor *served, unsigned port);

/* Waits for the requests that are under way. */
void server_stop(server *self);

#endif
