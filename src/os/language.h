/* What depends on the user's language: the decimal sign, and encodings of text. */
#ifndef CN_OS_LANGUAGE_H
#define CN_OS_LANGUAGE_H

#include <stddef.h>

/* Between these calls, this thread reads and prints numbers with a decimal point. */
void *cn_plain_locale_begin(void);
void cn_plain_locale_end(void *previous);

/* From UTF-8, UTF-16LE, UTF-16BE or WINDOWS-1252 to UTF-8, up to the first byte that is no text.
 * `left` is the size of the bytes, and then of those that remain; `text` has room for three times
 * as many. Gives the size of the text, or -1 if the system lacks the encoding. */
ptrdiff_t cn_recode(const char *encoding, const char *bytes, size_t *left, char *text);

#endif
