#include "io/csv_dialect.h"

#include "io/source.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_RECORDS = 200 };

typedef struct outline {
    const char *start;
    size_t count, filled, numbers, words;
} outline;

/* A place for the header, and what speaks for it. */
typedef struct guess {
    const char *header;
    char separator;
    size_t numbers; /* in the rows below that fit it; a wrong separator leaves few */
    size_t names;
} guess;

static outline outline_record(const cn_csv_record *record)
{
    outline made = {record->start, record->count, record->filled, 0, 0};
    for (size_t i = 0; i < record->filled && i < CN_MOST_COLUMNS; i++) {
        cn_decimal number;
        const cn_cell cell = record->cells[i];
        if (!cn_cell_number(cell, '.', &number) && !cn_cell_number(cell, ',', &number))
            made.words++;
        else if (isfinite(number.real))
            made.numbers++;
    }
    return made;
}

static bool is_better(guess one, guess other)
{
    return one.numbers != other.numbers ? one.numbers > other.numbers : one.names > other.names;
}

/* A header is mostly words. Where no numbers below fit it, the next row must look like data. */
static guess weigh_header(const outline *rows, size_t count, char separator)
{
    const outline *header = rows;
    guess made = {header->start, separator, 0, header->words};
    if (header->words <= header->numbers)
        return (guess){0};
    for (size_t i = 1; i < count; i++)
        if (rows[i].filled <= header->filled && rows[i].count >= header->filled)
            made.numbers += rows[i].numbers;
    const bool is_split = header->count > 1 || separator == ',';
    const bool leads_on = count == 1 || rows[1].count == header->count || rows[1].numbers > 0;
    return made.numbers > 0 || (is_split && leads_on && separator != ' ') ? made : (guess){0};
}

static guess guess_header(cn_csv_cursor cursor, cn_csv_record *record)
{
    outline rows[SAMPLE_RECORDS];
    size_t count = 0;
    while (count < SAMPLE_RECORDS && cn_csv_next(&cursor, record))
        rows[count++] = outline_record(record);
    guess best = {0};
    for (size_t i = 0; i < count; i++) {
        const guess next = weigh_header(rows + i, count - i, cursor.separator);
        if (is_better(next, best))
            best = next;
        /* Data has begun. Going on could take a damaged row for the header, and drop the rest. */
        if (rows[i].numbers > 0 &&
            (rows[i].words == 0 || (rows[i].numbers > 1 && best.numbers > 0)))
            break;
    }
    return best;
}

/* NumPy's savetxt puts the header in the last comment before the numbers. Gives its text. */
static const char *find_comment_header(cn_csv_cursor cursor)
{
    const char *header = NULL;
    while (cursor.next < cursor.end && *cursor.next == '#') {
        header = ++cursor.next;
        while (cursor.next < cursor.end && *cursor.next++ != '\n')
            continue;
    }
    return header;
}

static guess guess_dialect(cn_csv_cursor cursor, const char *separators, cn_csv_record *record)
{
    guess best = {0};
    /* Spaces also split titles and names, so they are the last resort. */
    for (; *separators && (*separators != ' ' || best.numbers == 0); separators++) {
        cursor.separator = *separators;
        const guess next = guess_header(cursor, record);
        if (is_better(next, best))
            best = next;
    }
    return best;
}

cornu_status cn_csv_find_header(cn_csv_cursor *cursor, cn_csv_record *header, cn_error *error)
{
    char separators[] = ",;\t| ";
    const size_t size = (size_t)(cursor->end - cursor->next);
    /* Excel's own way to name the separator. */
    if (size > 5 && memcmp(cursor->next, "sep=", 4) == 0) {
        separators[0] = cursor->next[4];
        separators[1] = '\0';
        cursor->next += 5;
    }
    guess best = guess_dialect(*cursor, separators, header);
    const cn_csv_cursor comment = {find_comment_header(*cursor), cursor->end, ','};
    if (best.numbers == 0 && comment.next) {
        const guess in_comment = guess_dialect(comment, separators, header);
        best = in_comment.numbers > 0 ? in_comment : best;
    }
    cursor->separator = ',';
    if (!best.header)
        return cn_csv_next(cursor, header)
                   ? cn_damaged(error, "it needs a header row that names the columns")
                   : cn_damaged(error, "the file is empty");
    cursor->next = best.header;
    cursor->separator = best.separator;
    cn_csv_next(cursor, header);
    return CORNU_OK;
}
