#include "guard.h"

#include "os/system.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_HTTP_PORT = 80 };

static bool draw_secret(char secret[TOKEN_LETTERS + 1])
{
    unsigned char bytes[TOKEN_LETTERS / 2];
    if (!cn_random_bytes(bytes, sizeof bytes))
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

bool guard_create(guard *self)
{
    atomic_init(&self->is_ticket_used, false);
    return draw_secret(self->token) && draw_secret(self->ticket);
}

static bool is_own_host(unsigned port, const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char own[32];
        snprintf(own, sizeof own, "%s:%u", names[i], port);
        if (strcasecmp(host, own) == 0 ||
            (port == DEFAULT_HTTP_PORT && strcasecmp(host, names[i]) == 0))
            return true;
    }
    return false;
}

const char *guard_check_headers(unsigned port, const char *host, const char *origin)
{
    static const char scheme[] = "http://";
    if (!host || !is_own_host(port, host))
        return "the Host header must be 127.0.0.1 or localhost, with the editor's port";
    if (origin && (strncmp(origin, scheme, strlen(scheme)) != 0 ||
                   strcasecmp(origin + strlen(scheme), host) != 0))
        return "the Origin header names another site";
    return NULL;
}

/* The time that it takes does not tell how many letters were right. */
static const char *after_secret(const char *secret, const char *path)
{
    if (strlen(path) < TOKEN_LETTERS + 2 || path[0] != '/' || path[TOKEN_LETTERS + 1] != '/')
        return NULL;
    unsigned difference = 0;
    for (size_t i = 0; i < TOKEN_LETTERS; i++)
        difference |= (unsigned)(secret[i] ^ path[i + 1]);
    return difference ? NULL : path + TOKEN_LETTERS + 2;
}

const char *guard_route(const guard *self, const char *path)
{
    return after_secret(self->token, path);
}

bool guard_take_ticket(guard *self, const char *path)
{
    return after_secret(self->ticket, path) && !atomic_exchange(&self->is_ticket_used, true);
}
