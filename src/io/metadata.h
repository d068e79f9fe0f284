/* Values in the text that cameras and programs write beside their pixels. */
#ifndef CN_IO_METADATA_H
#define CN_IO_METADATA_H

#include <stdbool.h>
#include <stddef.h>

/* Part of a string that ends in a zero byte. `text` is NULL for something that is absent, and every
 * function here passes that on. */
typedef struct cn_text_span {
    const char *text;
    size_t length;
} cn_text_span;

cn_text_span cn_span_of(const char *text);

/* What follows the key and the `sign` on a line such as "unit=um" or "Color Bit : 16". */
cn_text_span cn_line_value(const char *text, const char *key, char sign);

/* What is left of `whole` after its `part`. */
cn_text_span cn_span_after(cn_text_span whole, cn_text_span part);

bool cn_span_is(cn_text_span span, const char *text);

/* The number that the span begins with, or NaN. */
double cn_span_number(cn_text_span span);

/* The same if it is a whole number from 1 to 2^53, else 0. */
size_t cn_span_count(cn_text_span span);

/* The size of a unit in micrometres, or in seconds: 1 where none is named, NaN for an unknown one.
 * ImageJ takes "inch" and "pixel" from files without a calibration, so those are unknown. */
double cn_unit_um(cn_text_span name);
double cn_unit_s(cn_text_span name);

#endif
