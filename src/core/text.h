/* Numbers to and from text, with a decimal point whatever locale the host program chose. */
#ifndef CN_CORE_TEXT_H
#define CN_CORE_TEXT_H

#include "core/macros.h"

#include <stdarg.h>
#include <stddef.h>

/* As snprintf, but gives `text`. */
char *cn_format(char *text, size_t size, const char *format, ...) CN_PRINTF(3, 4);
void cn_format_list(char *text, size_t size, const char *format, va_list arguments) CN_PRINTF(3, 0);

/* As strtod. */
double cn_parse_number(const char *text, const char **end);

/* Quantities for messages, in a unit that suits them: "632.8nm", "1.5GB". */
typedef struct cn_label {
    char text[40];
} cn_label;
cn_label cn_length_label(double length_um);
cn_label cn_bytes_label(double bytes);

#endif
