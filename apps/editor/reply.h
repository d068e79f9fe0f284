/* A request that has passed the guards, and the answer to it. */
#ifndef EDITOR_REPLY_H
#define EDITOR_REPLY_H

#include "os/format.h"

#include <cornu/cornu.h>
#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    HTTP_OK = 200,
    HTTP_SEE_OTHER = 303,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_FAILED = 500
};

/* The most that a request's body, and so a flow, may hold. */
enum { MOST_REQUEST_BYTES = 4 << 20 };

typedef struct reply {
    unsigned status;
    const char *type;
    void *body; /* from malloc; NULL when memory ran out */
    size_t size;
} reply;

reply reply_copy(const char *type, const void *bytes, size_t size);

/* Takes the reference to `value`. */
reply reply_json(json_t *value);

/* {"error": one line for the user} */
reply reply_error(unsigned status, const char *format, ...) CN_PRINTF(2, 3);

/* The context's last error. */
reply failure_reply(const cornu_context *context);

/* Any text as a string, with '?' for what is not UTF-8; null for NULL. */
json_t *text_json(const char *text);

/* null for NaN and infinity. */
json_t *number_json(double number);

/* A member of a request; "" or 0 when it is missing or of another type. */
const char *text_in(const json_t *request, const char *key);
size_t count_in(const json_t *request, const char *key);

#endif
