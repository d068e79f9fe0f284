#include "core/text.h"

#include "os/language.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void cn_format_list(char *text, size_t size, const char *format, va_list arguments)
{
    void *previous = cn_plain_locale_begin();
    vsnprintf(text, size, format, arguments);
    cn_plain_locale_end(previous);
}

char *cn_format(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(text, size, format, arguments);
    va_end(arguments);
    return text;
}

double cn_parse_number(const char *text, const char **end)
{
    void *previous = cn_plain_locale_begin();
    char *stop = NULL;
    const double number = strtod(text, &stop);
    cn_plain_locale_end(previous);
    if (end)
        *end = stop;
    return number;
}

/* Each unit is 1000 times the one before. */
static cn_label scaled_label(double amount, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; unit + 1 < unit_count && fabs(amount) >= 999.95; unit++)
        amount /= 1000;
    cn_label label;
    cn_format(label.text, sizeof label.text, "%.4g%s", amount, units[unit]);
    return label;
}

cn_label cn_length_label(double length_um)
{
    static const char *const units[] = {"nm", "um", "mm", "m"};
    return scaled_label(length_um * 1000, units, CN_COUNT(units));
}

cn_label cn_bytes_label(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return scaled_label(bytes, units, CN_COUNT(units));
}
