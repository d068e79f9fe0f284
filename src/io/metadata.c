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

/* The first `text` that has one of `before` in front of it and one of `after` behind it. */
static cn_text_span find_word(cn_text_span span, const char *before, const char *text,
                              const char *after)
{
    const size_t length = strlen(text);
    for (cn_text_span rest = span; rest.text;) {
        const cn_text_span found = {memmem(rest.text, rest.length, text, length), length};
        rest = cn_span_after(span, found);
        if (found.text && found.text > span.text && rest.length > 0 &&
            strchr(before, found.text[-1]) && strchr(after, rest.text[0]))
            return found;
    }
    return (cn_text_span){0};
}

cn_text_span cn_xml_tag(cn_text_span xml, const char *name)
{
    const cn_text_span rest = cn_span_after(xml, find_word(xml, "<:", name, " \t\r\n/>"));
    const char *end = rest.text ? memchr(rest.text, '>', rest.length) : NULL;
    return end ? (cn_text_span){rest.text, (size_t)(end - rest.text) + 1} : (cn_text_span){0};
}

cn_text_span cn_xml_content(cn_text_span xml, const char *name)
{
    const cn_text_span rest = cn_span_after(xml, cn_xml_tag(xml, name));
    const char *end = rest.text ? find_word(rest, "/:", name, ">").text : NULL;
    end = end ? memrchr(rest.text, '<', (size_t)(end - rest.text)) : NULL;
    return end ? (cn_text_span){rest.text, (size_t)(end - rest.text)} : (cn_text_span){0};
}

cn_text_span cn_xml_attribute(cn_text_span tag, const char *name)
{
    const cn_text_span rest = cn_span_after(tag, find_word(tag, blanks, name, "="));
    if (rest.length < 2 || (rest.text[1] != '"' && rest.text[1] != '\''))
        return (cn_text_span){0};
    const char *end = memchr(rest.text + 2, rest.text[1], rest.length - 2);
    return end ? (cn_text_span){rest.text + 2, (size_t)(end - rest.text) - 2} : (cn_text_span){0};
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
