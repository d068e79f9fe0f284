/* Who may talk to the server: only a page that it served itself, to the user who started it. */
#ifndef EDITOR_GUARD_H
#define EDITOR_GUARD_H

#include <stdatomic.h>
#include <stdbool.h>

enum { TOKEN_LETTERS = 32 };

typedef struct guard {
    /* The first part of every path. A cookie would also go to other ports of this machine. */
    char token[TOKEN_LETTERS + 1];
    /* Stands for the token once. It goes on the browser's command line, which others can read. */
    char ticket[TOKEN_LETTERS + 1];
    atomic_bool is_ticket_used;
} guard;

/* False if the system has no randomness to give. */
bool guard_create(guard *self);

/* Why a request with these headers is refused, or NULL. `host` and `origin` may be NULL. */
const char *guard_check_headers(unsigned port, const char *host, const char *origin);

/* What follows "/TOKEN/" in the path; NULL without the right token. */
const char *guard_route(const guard *self, const char *path);

/* Whether the path is "/TICKET/", for the first time. */
bool guard_take_ticket(guard *self, const char *path);

#endif
