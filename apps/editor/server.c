#include "server.h"

#include "assets.h"
#include "os/library.h"
#include "os/socket.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 120, STACK_BYTES = 8 << 20 };

/* The library is loaded when it is needed, so that the other commands start without it. */
#define MHD_FUNCTIONS(each)                                                                        \
    each(start_daemon) each(stop_daemon) each(lookup_connection_value) each(queue_response)        \
        each(create_response_from_buffer) each(add_response_header) each(destroy_response)

#define DECLARE(name) __typeof__(MHD_##name) *(name);
static struct {
    MHD_FUNCTIONS(DECLARE)
} mhd;

const char *server_load_library(void)
{
    static char why[512] = "it is too old";
    void *library = cn_library_open(CN_MICROHTTPD_LIBRARY, why, sizeof why);
#define FIND(name) &&(*(void **)&mhd.name = cn_library_symbol(library, "MHD_" #name))
    return library MHD_FUNCTIONS(FIND) ? NULL : why;
}

typedef struct upload {
    char *bytes;
    size_t size;
    bool is_too_large;
} upload;

static const char *const safety_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"}};

static enum MHD_Result send_reply(struct MHD_Connection *connection, reply answer)
{
    struct MHD_Response *response =
        answer.body
            ? mhd.create_response_from_buffer(answer.size, answer.body, MHD_RESPMEM_MUST_FREE)
            : NULL;
    if (!response) {
        free(answer.body);
        return MHD_NO;
    }
    mhd.add_response_header(response, "Content-Type", answer.type);
    if (answer.status == HTTP_SEE_OTHER)
        mhd.add_response_header(response, "Location", answer.body);
    for (size_t i = 0; i < sizeof safety_headers / sizeof *safety_headers; i++)
        mhd.add_response_header(response, safety_headers[i][0], safety_headers[i][1]);
    const enum MHD_Result result = mhd.queue_response(connection, answer.status, response);
    mhd.destroy_response(response);
    return result;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return mhd.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static reply redirect_to_page(const guard *keys)
{
    char *path = NULL;
    const int length = asprintf(&path, "/%s/", keys->token);
    return (reply){HTTP_SEE_OTHER, "text/plain", length < 0 ? NULL : path, (size_t)length};
}

static reply too_large(void)
{
    return reply_error(HTTP_TOO_LARGE, "a request may hold %d MB at most",
                       MOST_REQUEST_BYTES >> 20);
}

/* Judges a request before its body is read. A status of 0 lets it go on. */
static reply screen(server *self, struct MHD_Connection *connection, const char *path,
                    const char *method)
{
    const char *refusal =
        guard_check_headers(self->port, header(connection, "Host"), header(connection, "Origin"));
    if (refusal)
        return reply_error(HTTP_FORBIDDEN, "%s", refusal);
    if (guard_take_ticket(&self->guard, path))
        return redirect_to_page(&self->guard);
    if (!guard_route(&self->guard, path))
        return reply_error(HTTP_FORBIDDEN,
                           "the token is missing or old; open the address that cornu edit printed");
    if (strcmp(method, "GET") != 0 && strcmp(method, "POST") != 0)
        return reply_error(HTTP_WRONG_METHOD, "only GET and POST are served");
    const char *length = header(connection, "Content-Length");
    return length && strtoull(length, NULL, 10) > MOST_REQUEST_BYTES ? too_large() : (reply){0};
}

/* A body in chunks states no length. No answer can be sent until it ends, so the rest is dropped.
 */
static bool append(upload *body, const char *bytes, size_t size)
{
    body->is_too_large |= size > MOST_REQUEST_BYTES - body->size;
    if (body->is_too_large)
        return true;
    char *grown = realloc(body->bytes, body->size + size);
    if (!grown)
        return false;
    memcpy(grown + body->size, bytes, size);
    *body = (upload){grown, body->size + size};
    return true;
}

static reply serve(server *self, const char *route, const char *method, const upload *body)
{
    if (body->is_too_large)
        return too_large();
    if (strcmp(method, "GET") == 0)
        return serve_page_file(*route ? route : "index.html");
    json_error_t error;
    json_t *request = json_loadb(body->size ? body->bytes : "", body->size, 0, &error);
    const reply answer =
        request ? serve_route(self->editor, route, request)
                : reply_error(HTTP_BAD_REQUEST, "the request is not JSON: %s", error.text);
    json_decref(request);
    return answer;
}

static enum MHD_Result on_request(void *user_data, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *bytes, size_t *size, void **state)
{
    (void)version;
    server *self = user_data;
    if (!*state) {
        const reply early = screen(self, connection, path, method);
        if (early.status)
            return send_reply(connection, early);
        *state = calloc(1, sizeof(upload));
        return *state ? MHD_YES : MHD_NO;
    }
    if (*size == 0)
        return send_reply(connection, serve(self, guard_route(&self->guard, path), method, *state));
    const bool is_taken = append(*state, bytes, *size);
    *size = 0;
    return is_taken ? MHD_YES : MHD_NO;
}

static void on_completed(void *user_data, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode cause)
{
    (void)user_data, (void)connection, (void)cause;
    upload *body = *state;
    if (body)
        free(body->bytes);
    free(body);
    *state = NULL;
}

bool server_start(server *self, editor *served, unsigned port)
{
    *self = (server){.editor = served, .port = port};
    /* The socket is made here, so that the port is known before the first request. */
    const intptr_t listener =
        guard_create(&self->guard) ? cn_listen_on_loopback(&self->port, MOST_CONNECTIONS) : -1;
    if (listener < 0)
        return false;
    /* With a thread for each connection, saving and stopping work while a flow computes. */
    self->daemon = mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, self, MHD_OPTION_LISTEN_SOCKET, (MHD_socket)listener,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_END);
    return self->daemon != NULL;
}

void server_stop(server *self)
{
    mhd.stop_daemon(self->daemon);
}
