#include "io/metadata.h"

#include "core/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";

cn_text_span cn_line_value(const char *text, const char *key, char sign)
{
    const size_t key_length = strlen(key);
    for (; *text; text += strcspn(text, "\r\n"), text += strspn(text, blanks)) {
        if (strncmp(text, key, key_length) != 0)
            continue;
        const char *value = text + key_length + strspn(text + key_length, " \t");
        if (*value++ != sign)
            continue;
        value += strspn(value, " \t");
        size_t length = strcspn(value, "\r\n");
        while (length > 0 && value[length - 1] == ' ')
            length--;
        return (cn_text_span){value, length};
    }
    return (cn_text_span){0};
}

cn_text_span cn_span_after(cn_text_span whole, cn_text_span part)
{
    if (!part.text)
        return part;
    const char *start = part.text + part.length;
    return (cn_text_span){start, (size_t)(whole.text + whole.length - start)};
}

bool cn_span_is(cn_text_span span, const char *text)
{
    return span.text && span.length == strlen(text) && !strncasecmp(span.text, text, span.length);
}

double cn_span_number(cn_text_span span)
{
    char copy[64];
    const char *end = NULL;
    if (!span.text || span.length >= sizeof copy)
        return NAN;
    memcpy(copy, span.text, span.length);
    copy[span.length] = '\0';
    const double number = cn_parse_number(copy, &end);
    return end > copy && isfinite(number) ? number : NAN;
}

size_t cn_span_count(cn_text_span span)
{
    const double number = cn_span_number(span);
    return number >= 1 && number <= 0x1p53 && number == floor(number) ? (size_t)number : 0;
}
