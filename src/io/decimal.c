#include "io/decimal.h"

#include "core/text.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { LONGEST_NUMBER = 400, MOST_TYPED_DIGITS = 12, MOST_EXACT_POWER = 22 };

__extension__ typedef unsigned __int128 wide;

static const double powers_of_ten[MOST_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* digits / 10^decimals */
typedef struct fixed_point {
    uint64_t digits;
    int decimals;
} fixed_point;

static wide wide_power(int exponent)
{
    const int half = exponent / 2;
    return (wide)(uint64_t)powers_of_ten[half] * (uint64_t)powers_of_ten[exponent - half];
}

/* The shortest decimal that is nearer to the value than to its neighbours with `bits` significant
 * bits. From 1e-4 to 1e15, all products fit 128 bits and are exact. */
static fixed_point find_shortest(double value, int bits)
{
    int exponent = 0;
    const double fraction = frexp(value, &exponent);
    const uint64_t quarters = (uint64_t)(fraction * (double)(UINT64_C(4) << bits));
    const int shift = bits + 2 - exponent;
    int decimals = 17 - (int)floor((exponent - 1) * 0.30103);
    decimals = decimals > 21 ? 21 : decimals;
    const wide scale = wide_power(decimals) << (shift < 0 ? -shift : 0);
    const int down = shift < 0 ? 0 : shift;
    /* Candidates lie above `low` and up to `high`. Below a power of two, numbers are denser. */
    uint64_t low = (uint64_t)((quarters - (fraction == 0.5 ? 1 : 2)) * scale >> down);
    uint64_t high = (uint64_t)(((quarters + 2) * scale - 1) >> down);
    uint64_t digits = (uint64_t)(quarters * scale >> down);
    bool rounds_up = down > 0 && (quarters * scale >> (down - 1) & 1);
    for (; decimals >= 4 && low / 10000 < high / 10000; decimals -= 4) {
        rounds_up = digits % 10000 >= 5000;
        low /= 10000, high /= 10000, digits /= 10000;
    }
    for (; decimals > 0 && low / 10 < high / 10; decimals--) {
        rounds_up = digits % 10 >= 5;
        low /= 10, high /= 10, digits /= 10;
    }
    digits += rounds_up;
    return (fixed_point){digits <= low ? low + 1 : digits > high ? high : digits, decimals};
}

/* The same, faster, for a value that was typed or rounded to nine digits or fewer. No two such
 * decimals read as one double, so one that reads back is the shortest. */
static bool find_rounded(double value, fixed_point *number)
{
    int decimals = 4;
    while (value * powers_of_ten[decimals] < 1e8)
        decimals += 4;
    if (value >= 1e9)
        return false;
    uint64_t digits = (uint64_t)(int64_t)(value * powers_of_ten[decimals] + 0.5);
    if ((double)digits / powers_of_ten[decimals] != value)
        return false;
    for (; decimals >= 4 && digits % 10000 == 0; decimals -= 4)
        digits /= 10000;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    *number = (fixed_point){digits, decimals};
    return true;
}

/* The last `count` digits, up to `end`. Gives those before them. Pairs halve the long divisions. */
static uint64_t put_digits(uint64_t digits, int count, char *end)
{
    for (; count >= 2; count -= 2, digits /= 100) {
        const unsigned pair = (unsigned)(digits % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    if (count > 0)
        end[-1] = (char)('0' + digits % 10);
    return count > 0 ? digits / 10 : digits;
}

static size_t print_fixed(bool is_negative, fixed_point number, char *text)
{
    int whole = 1;
    if (number.digits < UINT64_C(1) << DBL_MANT_DIG)
        while (whole + number.decimals <= MOST_EXACT_POWER &&
               (double)(int64_t)number.digits >= powers_of_ten[whole + number.decimals])
            whole++;
    else
        while (number.digits >= wide_power(whole + number.decimals))
            whole++;
    text[0] = '-';
    char *point = text + is_negative + whole,
         *end = point + (number.decimals > 0) + number.decimals;
    *point = '.';
    put_digits(put_digits(number.digits, number.decimals, end), whole, point);
    return (size_t)(end - text);
}

size_t cn_print_integer(int64_t value, char text[CN_DECIMAL_SIZE])
{
    const uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    return print_fixed(value < 0, (fixed_point){magnitude, 0}, text);
}

static size_t print_scientific(double value, char *text)
{
    const bool is_float = fabs(value) <= FLT_MAX && (double)(float)value == value;
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        const double back =
            cn_parse_number(cn_format(text, CN_DECIMAL_SIZE, "%.*g", digits, value), NULL);
        if (back == value || (is_float && (float)back == value))
            break;
    }
    return strlen(text);
}

size_t cn_print_real(double value, char text[CN_DECIMAL_SIZE])
{
    const double magnitude = fabs(value);
    if (!(magnitude < 1e15) || (magnitude < 1e-4 && value != 0))
        return print_scientific(value, text);
    fixed_point number = {(uint64_t)magnitude, 0};
    if ((double)number.digits != magnitude && !find_rounded(magnitude, &number))
        number = find_shortest(magnitude, DBL_MANT_DIG);
    if (number.decimals == 0)
        number = (fixed_point){number.digits * 10, 1};
    else if ((double)number.digits >= powers_of_ten[MOST_TYPED_DIGITS] && (float)value == value)
        number = find_shortest(magnitude, FLT_MANT_DIG);
    return print_fixed(value < 0, number, text);
}

/* Adds the digits at `text` to `number`, which stops at UINT64_MAX. Gives their end. */
static const char *take_digits(const char *text, const char *end, uint64_t *number)
{
    uint64_t sum = *number;
    for (; text < end && *text >= '0' && *text <= '9'; text++)
        sum = sum < UINT64_MAX / 10 ? sum * 10 + (uint64_t)(*text - '0') : UINT64_MAX;
    *number = sum;
    return text;
}

static const char *take_sign(const char *text, const char *end, bool *is_negative)
{
    *is_negative = text < end && *text == '-';
    return text + (text < end && (*text == '-' || *text == '+'));
}

/* digits / 10^decimals, rounded once: a last bit stands for any remainder. */
static double divide_exactly(uint64_t digits, int decimals)
{
    const int shift = __builtin_clzll(digits) + 63;
    const wide dividend = (wide)digits << shift, divisor = (uint64_t)powers_of_ten[decimals];
    const wide quotient = dividend / divisor;
    return ldexp((double)(quotient | (quotient * divisor != dividend)), -shift);
}

static double scan_slowly(const char *text, size_t length, char mark)
{
    char copy[LONGEST_NUMBER + 1];
    memcpy(copy, text, length);
    copy[length] = '\0';
    char *point = memchr(copy, mark, length);
    if (point)
        *point = '.';
    return fabs(cn_parse_number(copy, NULL));
}

bool cn_scan_decimal(const char *text, size_t length, char mark, cn_decimal *number)
{
    const char *end = text + length;
    bool is_negative = false, scales_down = false;
    uint64_t digits = 0, exponent = 0;
    const char *first = take_sign(text, end, &is_negative);
    const char *point = take_digits(first, end, &digits), *next = point;
    if (point < end && *point == mark)
        next = take_digits(point + 1, end, &digits);
    const int decimals = next > point ? (int)(next - point - 1) : 0;
    if (length > LONGEST_NUMBER || (point == first && decimals == 0))
        return false;
    if (next < end && (*next == 'e' || *next == 'E')) {
        const char *start = take_sign(next + 1, end, &scales_down);
        next = take_digits(start, end, &exponent);
        if (next == start)
            return false;
    }
    if (next != end)
        return false;
    number->is_integer = point == end && digits <= INT64_MAX;
    number->integer = (int64_t)(is_negative ? 0 - digits : digits);
    const int power = exponent > 999 ? 9999 : (scales_down ? -1 : 1) * (int)exponent - decimals;
    if (digits <= UINT64_C(1) << DBL_MANT_DIG && power >= -MOST_EXACT_POWER &&
        power <= MOST_EXACT_POWER)
        number->real = power < 0 ? (double)digits / powers_of_ten[-power]
                                 : (double)digits * powers_of_ten[power];
    else if (digits < UINT64_MAX && power <= 0 && power >= -19)
        number->real = divide_exactly(digits, -power);
    else
        number->real = scan_slowly(text, length, mark);
    if (is_negative)
        number->real = -number->real;
    return true;
}
