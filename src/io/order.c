#include "io/order.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "core/units.h"
#include "io/calendar.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COUNTER_DIGITS = 15, FEWEST_STEPS = 5 };

/* Of a step between the times in two names. */
static const double MOST_JITTER = 0.3;

static const char digits[] = "0123456789";

/* A name, read one field at a time: some text, and then a number unless the name ends. */
typedef struct entry {
    char *name, *given; /* the first has its dates and times rewritten, while names are sorted */
    const char *text, *number, *end;
    size_t text_length; /* without the number's sign or dash */
    double value;
} entry;

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_mark(char letter)
{
    return letter == '.' || letter == ',';
}

static void take_field(entry *item)
{
    item->text = item->end;
    item->text_length = strcspn(item->text, digits);
    item->number = item->text + item->text_length;
    item->end = item->number + strspn(item->number, digits);
    while (*item->number && item->text_length > 0 &&
           strchr("-+", item->text[item->text_length - 1]))
        item->text_length--;
}

/* An extension and a folder's end come first, so that run.tif is before "run (2).tif". */
static int rank_at(const entry *item, size_t place)
{
    const int letter = place < item->text_length ? (unsigned char)item->text[place]
                       : *item->number           ? '0'
                                                 : 0;
    return letter == '.'                    ? 1
           : letter == '/'                  ? 2
           : letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A'
                                            : letter;
}

static int compare_texts(const void *one, const void *other)
{
    for (size_t place = 0;; place++) {
        const int order = rank_at(one, place) - rank_at(other, place);
        if (order != 0 || place >= ((const entry *)one)->text_length)
            return order;
    }
}

/* Time stamps have more digits than a double. */
static int compare_numbers(const void *one, const void *other)
{
    const entry *a = one, *b = other;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    if (a->value < 0x1p53)
        return 0;
    const char *first = a->number + strspn(a->number, "0"),
               *second = b->number + strspn(b->number, "0");
    const size_t length = strspn(first, digits), other_length = strspn(second, digits);
    return length == other_length ? strncmp(first, second, length) : length < other_length ? -1 : 1;
}

static int compare_bytes(const void *one, const void *other)
{
    return strcmp(((const entry *)one)->given, ((const entry *)other)->given);
}

/* Of 2024.1.5 and its like, no part is a fraction. */
static size_t fraction_digits(const entry *item)
{
    const bool continues_chain =
        item->number - item->name >= 2 && is_mark(item->number[-1]) && is_digit(item->number[-2]);
    const size_t length = is_mark(*item->end) ? strspn(item->end + 1, digits) : 0;
    if (length == 0 || continues_chain)
        return 0;
    return is_mark(item->end[1 + length]) && is_digit(item->end[2 + length]) ? 0 : length;
}

/* Where fractions differ in length they end in no zero, so 1.9, 1.10 is a second counter. */
static bool has_fractions(const entry *items, size_t count)
{
    size_t shortest = SIZE_MAX, longest = 0;
    bool ends_in_zero = false;
    for (const entry *item = items; item < items + count; item++) {
        const size_t length = fraction_digits(item);
        shortest = length > 0 ? CN_MIN(shortest, length) : shortest;
        longest = CN_MAX(longest, length);
        ends_in_zero |= length > 1 && item->end[length] == '0';
    }
    return !(ends_in_zero && shortest < longest);
}

/* An exponent counts only with its sign, as programs print it: 5e-05. */
static void take_value(entry *item, bool with_fraction)
{
    const size_t fraction = with_fraction ? fraction_digits(item) : 0;
    const char *end = item->end + (fraction ? fraction + 1 : 0);
    const bool is_mantissa = item->end == item->number + 1;
    if (is_mantissa && (*end == 'e' || *end == 'E') && (end[1] == '-' || end[1] == '+') &&
        strspn(end + 2, digits) == 2)
        end += 4;
    char copy[320];
    char *comma =
        strchr(cn_format(copy, sizeof copy, "%.*s", (int)(end - item->number), item->number), ',');
    if (comma)
        *comma = '.';
    item->value = cn_parse_number(copy, &(const char *){NULL});
    item->end = end;
}

static const cn_unit *unit_after(const entry *item, const cn_unit *units)
{
    char word[16];
    const int length = (int)strcspn(item->end, "0123456789._-+/) ");
    return length > 0 ? cn_unit_find(units, cn_format(word, sizeof word, "%.*s", length, item->end))
                      : NULL;
}

/* 900ms comes before 1s, if every name has a unit of that kind. */
static void take_units(entry *items, size_t count, const cn_unit *units)
{
    const cn_unit *first = unit_after(items, units);
    bool do_differ = false;
    for (size_t i = 0; i < count; i++) {
        const cn_unit *unit = unit_after(&items[i], units);
        if (!unit)
            return;
        do_differ |= unit != first;
    }
    for (size_t i = 0; do_differ && i < count; i++) {
        const cn_unit *unit = unit_after(&items[i], units);
        items[i].value = items[i].value * unit->times / unit->over;
    }
}

static size_t dashes(const entry *item)
{
    return strspn(item->text + item->text_length, "-");
}

/* A dash is a sign after another separator, and where the series passes through zero: img-1 before
 * img0, or img--1 before img-0. */
static void take_signs(entry *items, size_t count)
{
    size_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = CN_MAX(most, dashes(&items[i]));
    double least_plain = INFINITY, greatest_dashed = 0;
    for (const entry *item = items; item < items + count; item++)
        if (dashes(item) == most)
            greatest_dashed = fmax(greatest_dashed, item->value);
        else
            least_plain = fmin(least_plain, item->value);
    const char *dash = items->text + items->text_length;
    if (dash == items->name || strchr("_=/( ", dash[-1]) || least_plain <= greatest_dashed)
        for (size_t i = 0; i < count; i++)
            items[i].value *= dashes(&items[i]) == most ? -1 : 1;
}

static void sort_fields(entry *items, size_t count);

/* Sorts, and hands on each run of several that are equal. */
static void sort_by(entry *items, size_t count, int (*compare)(const void *, const void *),
                    void (*settle)(entry *, size_t))
{
    qsort(items, count, sizeof *items, compare);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare(&items[first], &items[end]) == 0)
            end++;
        if (end - first > 1)
            settle(items + first, end - first);
    }
}

static void sort_numbers(entry *items, size_t count)
{
    if (!*items->number) {
        qsort(items, count, sizeof *items, compare_bytes);
        return;
    }
    const bool with_fractions = has_fractions(items, count);
    for (size_t i = 0; i < count; i++)
        take_value(&items[i], with_fractions);
    take_units(items, count, cn_time_units);
    take_units(items, count, cn_length_units);
    take_signs(items, count);
    sort_by(items, count, compare_numbers, sort_fields);
}

static void sort_fields(entry *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        take_field(&items[i]);
    sort_by(items, count, compare_texts, sort_numbers);
}

cornu_status cn_names_sort(char **names, size_t count, cn_error *error)
{
    size_t bytes = (count + 1) * sizeof(entry);
    for (size_t i = 0; i < count; i++)
        bytes += strlen(names[i]) + 1 + CN_CALENDAR_GROWTH;
    entry *items = malloc(bytes);
    if (!items)
        return cn_out_of_memory(error);
    char *copy = (char *)(items + count);
    for (size_t i = 0; i < count; i++) {
        const size_t size = strlen(names[i]) + 1;
        items[i] = (entry){.name = copy, .given = names[i], .end = copy};
        names[i] = memcpy(copy, names[i], size);
        copy += size + CN_CALENDAR_GROWTH;
    }
    cn_rewrite_calendars(names, count);
    sort_fields(items, count);
    for (size_t i = 0; i < count; i++)
        names[i] = items[i].given;
    free(items);
    return CORNU_OK;
}

/* Takes the ends back to where a number can begin and end. */
static void find_common_ends(char *const *names, size_t count, cn_counter *counter)
{
    const char *first = names[0], *end = first + strlen(first);
    size_t prefix = strlen(first), suffix = prefix;
    for (size_t i = 1; i < count; i++) {
        const size_t length = strlen(names[i]);
        size_t same = 0;
        while (same < prefix && names[i][same] == first[same])
            same++;
        prefix = same;
        for (same = 0;
             same < CN_MIN(suffix, length) && names[i][length - 1 - same] == *(end - 1 - same);)
            same++;
        suffix = same;
    }
    while (prefix > 0 && is_digit(first[prefix - 1]))
        prefix--;
    if (prefix >= 2 && is_mark(first[prefix - 1]) && is_digit(first[prefix - 2]))
        prefix--;
    while (prefix > 0 && is_digit(first[prefix - 1]))
        prefix--;
    while (suffix > 0 && is_digit(*(end - suffix)))
        suffix--;
    *counter = (cn_counter){.prefix = prefix,
                            .suffix = suffix,
                            .digits = MOST_COUNTER_DIGITS,
                            .least_decimals = MOST_COUNTER_DIGITS,
                            .may_be_time = {true, true}};
}

static entry number_in(const cn_counter *counter, char *name)
{
    const char *start = name + counter->prefix,
               *number = start + (*start == '-' || *start == '+' ? 1 : 0);
    return (entry){.name = name, .number = number, .end = number + strspn(number, digits)};
}

static double count_of(const cn_counter *counter, const char *name)
{
    entry item = number_in(counter, (char *)name);
    take_value(&item, true);
    return name[counter->prefix] == '-' ? -item.value : item.value;
}

static bool take_count(cn_counter *counter, entry item)
{
    const size_t length = (size_t)(item.end - item.number), decimals = fraction_digits(&item);
    if (length == 0 || length > MOST_COUNTER_DIGITS || decimals > MOST_COUNTER_DIGITS)
        return false;
    counter->digits = CN_MIN(counter->digits, (int)length);
    counter->least_decimals = CN_MIN(counter->least_decimals, (int)decimals);
    counter->decimals = CN_MAX(counter->decimals, (int)decimals);
    if (decimals > 0)
        counter->mark = *item.end;
    counter->keeps_zeros |= decimals > 0 && item.end[decimals] == '0';
    counter->may_be_time[0] &= length >= 4 && item.number[length - 2] < '6';
    counter->may_be_time[1] &= length >= 7 && item.number[length - 5] < '6';
    take_value(&item, true);
    return strlen(item.end) <= counter->suffix;
}

/* Whether the names end in one number each, before their common end. */
static bool take_counts(char *const *names, size_t count, cn_counter *counter, entry *items)
{
    for (size_t i = 0; i < count; i++)
        items[i] = number_in(counter, names[i]);
    for (size_t i = 0; i < count; i++)
        if (!take_count(counter, items[i]))
            return false;
    if (!has_fractions(items, count))
        return false;
    take_value(&items[0], true);
    counter->suffix = strlen(items[0].end);
    return true;
}

/* Whether a clock's seconds may have run over between the two. */
static bool passes_minute(const cn_counter *counter, double low, double high)
{
    static const double minutes[] = {100, 100000};
    for (size_t i = 0; i < CN_COUNT(minutes); i++)
        if (counter->may_be_time[i] && fabs(counter->step) < 0.6 * minutes[i] &&
            floor(low / minutes[i]) != floor(high / minutes[i]))
            return true;
    return false;
}

static int compare_values(const void *one, const void *other)
{
    const double a = fabs(((const entry *)one)->value), b = fabs(((const entry *)other)->value);
    return (a > b) - (a < b);
}

/* The mean of the rises near their median, since times are rounded and jitter. */
static double usual_step(char *const *names, size_t rises, const cn_counter *counter, entry *items)
{
    for (size_t i = 0; i < rises; i++)
        items[i].value = count_of(counter, names[i + 1]) - count_of(counter, names[i]);
    qsort(items, rises, sizeof *items, compare_values);
    const double median = items[(rises - 1) / 2].value;
    double sum = 0, singles = 0;
    for (size_t i = 0; i < rises; i++)
        if (fabs(items[i].value - median) <= MOST_JITTER * fabs(median)) {
            sum += items[i].value;
            singles++;
        }
    return sum / singles;
}

/* A few names show a series only if they are exact. A whole number with a unit, as in 5ms, is more
 * often a setting. */
static bool is_series(char *const *names, size_t rises, cn_counter *counter)
{
    size_t singles = 0;
    bool is_exact = true;
    counter->is_even = true;
    for (size_t i = 0; i < rises; i++) {
        const double low = count_of(counter, names[i]), high = count_of(counter, names[i + 1]);
        const double steps = (high - low) / counter->step, error = fabs(steps - rint(steps));
        if (!(steps > 0))
            return false;
        if (passes_minute(counter, low, high))
            continue;
        singles += fabs(steps - 1) <= MOST_JITTER;
        is_exact &= error < 1e-3;
        counter->is_even &= error <= MOST_JITTER && rint(steps) >= 1;
    }
    const bool has_unit = !strchr("._-/) ", names[0][strlen(names[0]) - counter->suffix]);
    if (is_exact && (!has_unit || counter->decimals > 0))
        return 2 * singles >= rises;
    return singles >= FEWEST_STEPS && 3 * singles >= 2 * rises;
}

cornu_status cn_counter_find(char *const *names, size_t count, cn_counter *counter, bool *is_found,
                             cn_error *error)
{
    *is_found = false;
    if (count < 3)
        return CORNU_OK;
    entry *items = calloc(count, sizeof *items);
    if (!items)
        return cn_out_of_memory(error);
    find_common_ends(names, count, counter);
    if (take_counts(names, count, counter, items)) {
        counter->step = usual_step(names, count - 1, counter, items);
        *is_found = counter->step != 0 && is_series(names, count - 1, counter);
    }
    free(items);
    return CORNU_OK;
}

size_t cn_counter_gap(const cn_counter *counter, const char *name, const char *next)
{
    const double low = count_of(counter, name), high = count_of(counter, next);
    const double absent = rint((high - low) / counter->step) - 1;
    return passes_minute(counter, low, high) ? 0 : (size_t)CN_CLAMP(absent, 0, INT32_MAX);
}

const char *cn_counter_name(const cn_counter *counter, const char *name, size_t steps, char *text,
                            size_t size)
{
    const double value = count_of(counter, name) + (double)steps * counter->step;
    char number[64];
    const int decimals = counter->decimals,
              width = counter->digits + (decimals > 0 ? decimals + 1 : 0);
    size_t length =
        strlen(cn_format(number, sizeof number, "%0*.*f", width, decimals, fabs(value)));
    const bool is_negative = value < 0 && strpbrk(number, "123456789");
    if (decimals > 0 && length > (size_t)decimals) {
        number[length - (size_t)decimals - 1] = counter->mark;
        /* Python prints 1.0 beside 0.25, and C's %g prints 1. */
        const bool is_padded = counter->keeps_zeros || counter->least_decimals == decimals;
        for (int left = decimals;
             left > (is_padded ? counter->least_decimals : 0) && number[length - 1] == '0'; left--)
            length--;
        length -= is_mark(number[length - 1]);
    }
    return cn_format(text, size, "%.*s%s%.*s%s", (int)counter->prefix, name,
                     is_negative                    ? "-"
                     : name[counter->prefix] == '+' ? "+"
                                                    : "",
                     (int)length, number, name + strlen(name) - counter->suffix);
}
