/* Numbers to and from decimal text, exactly, and several times as fast as the C library. */
#ifndef CN_IO_DECIMAL_H
#define CN_IO_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CN_DECIMAL_SIZE = 40 };

/* These give the length, and add no zero byte. A real has the fewest digits that read back as the
 * same double; if that is over 12 and the value is a float, as the same float. */
size_t cn_print_integer(int64_t value, char text[CN_DECIMAL_SIZE]);
size_t cn_print_real(double value, char text[CN_DECIMAL_SIZE]);

typedef struct cn_decimal {
    bool is_integer; /* written without a fraction or an exponent, and fits */
    int64_t integer;
    double real;
} cn_decimal;

/* The whole text must be a decimal number, whose fraction begins at `mark`. */
bool cn_scan_decimal(const char *text, size_t length, char mark, cn_decimal *number);

#endif
