#include "io/calendar.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";
static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* Three numbers with one kind of mark between them. */
typedef struct triple {
    char *start, *end;
    int values[3];
    size_t lengths[3];
} triple;

static bool read_triple(char *text, triple *read)
{
    read->start = read->end = text;
    const char mark = text[strspn(text, digits)];
    for (int i = 0; i < 3; i++) {
        if (i > 0 && *read->end++ != mark)
            return false;
        read->lengths[i] = strspn(read->end, digits);
        if (read->lengths[i] == 0 || read->lengths[i] > 4 || !mark || !strchr("-_.:", mark))
            return false;
        read->values[i] = (int)strtol(read->end, &read->end, 10);
    }
    return true;
}

/* The first one that `suits`. */
static bool find_triple(char *name, bool (*suits)(const triple *), triple *found)
{
    for (char *at = name + strcspn(name, digits); *at; at += strcspn(at, digits)) {
        if (read_triple(at, found) && suits(found))
            return true;
        at += strspn(at, digits);
    }
    return false;
}

static void replace(char *start, const char *end, const char *text)
{
    const size_t length = strlen(text);
    memmove(start + length, end, strlen(end) + 1);
    while (*text)
        *start++ = *text++;
}

static bool is_date(const triple *date)
{
    const int *values = date->values;
    return date->lengths[0] <= 2 && date->lengths[1] <= 2 && values[2] >= 1970 &&
           values[2] < 2100 && CN_MIN(values[0], values[1]) >= 1 &&
           CN_MIN(values[0], values[1]) <= 12 && CN_MAX(values[0], values[1]) <= 31;
}

/* Roughly in days, with the month in this place. INT_MAX if a name lacks such a date. */
static int span_of_dates(char *const *names, size_t count, int month)
{
    int first = INT_MAX, last = 0;
    for (size_t i = 0; i < count; i++) {
        triple date;
        if (!find_triple(names[i], is_date, &date) || date.values[month] > 12)
            return INT_MAX;
        const int day = 31 * (12 * date.values[2] + date.values[month]) + date.values[1 - month];
        first = CN_MIN(first, day);
        last = CN_MAX(last, day);
    }
    return last - first;
}

static void rewrite_dates(char *const *names, size_t count)
{
    const int spans[] = {span_of_dates(names, count, 0), span_of_dates(names, count, 1)};
    const int month = spans[1] < spans[0];
    for (size_t i = 0; i < count && spans[month] < INT_MAX; i++) {
        triple date;
        char text[16];
        if (find_triple(names[i], is_date, &date))
            replace(date.start, date.end,
                    cn_format(text, sizeof text, "%04d-%02d-%02d", date.values[2],
                              date.values[month], date.values[1 - month]));
    }
}

/* Where AM or PM follows, after any fraction of a second; or NULL. */
static char *half_of_day(const triple *time)
{
    char *at = time->end;
    if (*at && strchr("-_.,", *at))
        at += 1 + strspn(at + 1, digits);
    at += strspn(at, "-_ ");
    return strspn(at, letters) == 2 && strchr("aApP", at[0]) && strchr("mM", at[1]) ? at : NULL;
}

static bool is_clock(const triple *time)
{
    return time->lengths[0] <= 2 && time->values[0] >= 1 && time->values[0] <= 12 &&
           time->lengths[1] == 2 && time->lengths[2] == 2 && half_of_day(time);
}

static void rewrite_clock(char *name)
{
    triple time;
    if (!find_triple(name, is_clock, &time))
        return;
    char *half = half_of_day(&time), text[4];
    const int hour = time.values[0] % 12 + (*half == 'p' || *half == 'P' ? 12 : 0);
    replace(half, half + 2, "");
    replace(time.start, time.start + time.lengths[0], cn_format(text, sizeof text, "%02d", hour));
}

void cn_rewrite_calendars(char *const *names, size_t count)
{
    if (count > 0)
        rewrite_dates(names, count);
    for (size_t i = 0; i < count; i++)
        rewrite_clock(names[i]);
}
