#include "io/csv_dialect.h"

#include "io/source.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_RECORDS = 200 };

typedef struct outline {
    const char *start;
    size_t count, filled, numbers, words;
} outline;

/* A place for the header, and how many cells below it it would explain. */
typedef struct guess {
    const char *header;
    char separator;
    size_t score;
} guess;

static outline outline_record(const cn_record *record)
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

/* A header is mostly words, and the rows below fit it. Numbers there count for more, since a wrong
 * separator leaves few of them; words count against any row with numbers, which a title is above.
 */
static size_t score_header(const outline *rows, size_t count)
{
    const outline *header = rows;
    if (header->words <= header->numbers)
        return 0;
    size_t score = 0;
    for (size_t i = 1; i < count; i++)
        if (rows[i].filled <= header->filled && rows[i].count >= header->filled &&
            rows[i].numbers > 0)
            score += rows[i].numbers * SAMPLE_RECORDS * CN_MOST_COLUMNS / (1 + rows[i].words);
    return score + (score > 0 || count == 1 || rows[1].count == header->count ? header->words : 0);
}

static guess guess_header(cn_csv_cursor cursor, cn_record *record)
{
    outline rows[SAMPLE_RECORDS];
    size_t count = 0;
    while (count < SAMPLE_RECORDS && cn_csv_next(&cursor, record))
        rows[count++] = outline_record(record);
    guess best = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t score = score_header(rows + i, count - i);
        if (score > best.score)
            best = (guess){rows[i].start, cursor.separator, score};
        /* Data has begun. Going on would take a damaged row for the header, and drop the rest. */
        if (rows[i].numbers > 0 && (rows[i].words == 0 || (best.header && rows[i].numbers > 1 &&
                                                           best.score > CN_MOST_COLUMNS)))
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

static guess guess_dialect(cn_csv_cursor cursor, const char *separators, cn_record *record)
{
    guess best = {0};
    for (; *separators; separators++) {
        cursor.separator = *separators;
        const guess next = guess_header(cursor, record);
        /* Spaces also split titles and names, so they need numbers to speak for them. */
        if (next.score > best.score && (*separators != ' ' || next.score > CN_MOST_COLUMNS))
            best = next;
    }
    return best;
}

cornu_status cn_csv_find_header(cn_csv_cursor *cursor, cn_record *header, cn_error *error)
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
    if (!best.header && comment.next)
        best = guess_dialect(comment, separators, header);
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
