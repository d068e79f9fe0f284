#include "io/metadata.h"

#include "core/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";

cn_text_span cn_span_of(const char *text)
{
    return (cn_text_span){text, text ? strlen(text) : 0};
}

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

typedef struct unit {
    const char *names; /* parted by spaces */
    double size;
} unit;

static double unit_size(const unit *units, cn_text_span name)
{
    for (; name.text && units->names; units++)
        for (const char *word = units->names; *word; word += strspn(word, " ")) {
            const size_t length = strcspn(word, " ");
            if (length == name.length && strncasecmp(word, name.text, length) == 0)
                return units->size;
            word += length;
        }
    return name.text ? NAN : 1;
}

double cn_unit_um(cn_text_span name)
{
    static const unit lengths[] = {
        {"um \u00b5m \u03bcm \\u00B5m \xb5m micron microns micrometer micrometers micrometre", 1},
        {"nm", 1e-3},
        {"mm", 1e3},
        {"cm", 1e4},
        {"m meter meters metre metres", 1e6},
        {0}};
    return unit_size(lengths, name);
}

double cn_unit_s(cn_text_span name)
{
    static const unit times[] = {
        {"s sec second seconds", 1},
        {"ms msec millisecond milliseconds", 1e-3},
        {"us \u00b5s \u03bcs \\u00B5s usec microsecond microseconds", 1e-6},
        {"ns nanosecond nanoseconds", 1e-9},
        {"min minute minutes", 60},
        {"h hr hour hours", 3600},
        {"d day days", 86400},
        {0}};
    return unit_size(times, name);
}
