#include "core/error.h"

#include "core/text.h"

#include <string.h>

void cn_error_set(cn_error *error, const char *format, ...)
{
    char message[CN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *letter = message; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = '?';
    memcpy(error->message, message, strlen(message) + 1);
}

cn_error *cn_context_error(cornu_context *context)
{
    /* A context begins with its error, so that the lowest layer can report without knowing more. */
    return (cn_error *)context;
}
