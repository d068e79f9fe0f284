/* Small sums that every layer needs. */
#ifndef CN_CORE_ARITHMETIC_H
#define CN_CORE_ARITHMETIC_H

#include <stddef.h>

#define CN_PI 3.14159265358979323846

/* These evaluate their arguments more than once. */
#define CN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CN_CLAMP(value, low, high) CN_MIN(CN_MAX(value, low), high)
#define CN_DIVIDE_UP(count, size) (((count) + (size)-1) / (size))
#define CN_ROUND_UP(count, size) (CN_DIVIDE_UP(count, size) * (size))

/* The least one. Neither is 0. */
static inline size_t cn_common_multiple(size_t a, size_t b)
{
    size_t divisor = a;
    for (size_t rest = b; rest > 0;) {
        const size_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return a / divisor * b;
}

#endif
