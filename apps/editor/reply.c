#include "reply.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

reply reply_copy(const char *type, const void *bytes, size_t size)
{
    void *body = malloc(size + 1);
    if (body)
        memcpy(body, bytes, size);
    return (reply){HTTP_OK, type, body, size};
}

reply reply_json(json_t *value)
{
    char *text = value ? json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
    json_decref(value);
    return (reply){HTTP_OK, "application/json", text, text ? strlen(text) : 0};
}

reply reply_error(unsigned status, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reply answer = reply_json(json_pack("{so}", "error", text_json(message)));
    answer.status = status;
    return answer;
}

reply failure_reply(const cornu_context *context)
{
    return reply_error(HTTP_BAD_REQUEST, "%s", cornu_context_error(context));
}

json_t *text_json(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    char *plain = value || !text ? NULL : strdup(text);
    if (!plain)
        return value;
    for (char *letter = plain; *letter; letter++)
        if ((unsigned char)*letter > 127)
            *letter = '?';
    value = json_string(plain);
    free(plain);
    return value;
}

json_t *number_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

const char *text_in(const json_t *request, const char *key)
{
    const char *text = json_string_value(json_object_get(request, key));
    return text ? text : "";
}

size_t count_in(const json_t *request, const char *key)
{
    const json_int_t count = json_integer_value(json_object_get(request, key));
    return count > 0 ? (size_t)count : 0;
}
