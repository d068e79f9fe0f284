#include "io/csv_cells.h"

#include "io/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_line_end(char letter)
{
    return letter == '\n' || letter == '\r';
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool starts_with(const char *text, const char *end, const char *start)
{
    return (size_t)(end - text) >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static const char no_break_space[] = "\xc2\xa0", minus_sign[] = "\xe2\x88\x92";

static const char *skip_blanks(const char *text, const cn_csv_cursor *cursor)
{
    for (; text < cursor->end; text++) {
        if (starts_with(text, cursor->end, no_break_space))
            text++;
        else if (!is_blank(*text) || (*text == '\t' && cursor->separator == '\t'))
            break;
    }
    return text;
}

static const char *find_cell_end(const char *text, const cn_csv_cursor *cursor)
{
    const char separator = cursor->separator, other = separator == ' ' ? '\t' : '\n';
    while (text < cursor->end && *text != separator && *text != other && !is_line_end(*text))
        text++;
    return text;
}

static const char *find_closing_quote(const char *text, const char *end)
{
    while ((text = memchr(text, '"', (size_t)(end - text))) && text + 1 < end && text[1] == '"')
        text += 2;
    return text;
}

static cn_cell trimmed(const char *start, const char *end)
{
    while (end > start) {
        if (end - start >= 2 && starts_with(end - 2, end, no_break_space))
            end--;
        else if (!is_blank(end[-1]))
            break;
        end--;
    }
    return (cn_cell){start, (size_t)(end - start), false};
}

/* Leaves the cursor on what ends the cell. */
static cn_cell take_cell(cn_csv_cursor *cursor, bool *has_open_quote)
{
    const char *start = skip_blanks(cursor->next, cursor);
    if (start < cursor->end && *start == '"') {
        const char *quote = find_closing_quote(start + 1, cursor->end);
        *has_open_quote |= !quote;
        if (quote) {
            cursor->next = find_cell_end(quote + 1, cursor);
            if (trimmed(quote + 1, cursor->next).length == 0)
                return (cn_cell){start + 1, (size_t)(quote - start - 1), true};
        }
    }
    cursor->next = find_cell_end(start, cursor);
    return trimmed(start, cursor->next);
}

static void take_record(cn_csv_cursor *cursor, cn_csv_record *record)
{
    record->count = record->filled = 0;
    record->start = cursor->next;
    record->has_open_quote = false;
    bool has_more = true;
    while (has_more) {
        const cn_cell cell = take_cell(cursor, &record->has_open_quote);
        if (record->count < CN_MOST_COLUMNS)
            record->cells[record->count] = cell;
        record->count++;
        if (cell.length > 0)
            record->filled = record->count;
        has_more = cursor->next < cursor->end && !is_line_end(*cursor->next++);
    }
}

/* A line that starts with # is a row if it has a row's cells, and a number among them. */
static bool is_comment(cn_csv_cursor cursor, cn_csv_record *record)
{
    /* A spreadsheet's #N/A is a value. */
    if (*cursor.next != '#' || starts_with(cursor.next, cursor.end, "#N/A"))
        return false;
    if (cursor.labelled_cells == 0 || cursor.next + 1 == cursor.end || is_blank(cursor.next[1]))
        return true;
    take_record(&cursor, record);
    if (record->count < cursor.labelled_cells || record->filled > cursor.labelled_cells)
        return true;
    cn_decimal number;
    for (size_t i = 1; i < record->filled; i++)
        if (record->cells[i].length > 0 && (cn_cell_number(record->cells[i], '.', &number) ||
                                            cn_cell_number(record->cells[i], ',', &number)))
            return false;
    return true;
}

bool cn_csv_next(cn_csv_cursor *cursor, cn_csv_record *record)
{
    while (cursor->next < cursor->end) {
        if (is_comment(*cursor, record)) {
            while (cursor->next < cursor->end && !is_line_end(*cursor->next))
                cursor->next++;
            continue;
        }
        take_record(cursor, record);
        if (record->filled > 0)
            return true;
    }
    return false;
}

bool cn_cell_number(cn_cell cell, char mark, cn_decimal *number)
{
    static const struct {
        const char *text;
        double value;
    } words[] = {{"", NAN},          {"nan", NAN},       {"na", NAN},   {"n/a", NAN},
                 {"#n/a", NAN},      {"null", NAN},      {"-nan", NAN}, {"inf", INFINITY},
                 {"+inf", INFINITY}, {"-inf", -INFINITY}};
    if (cn_scan_decimal(cell.text, cell.length, mark, number))
        return true;
    const char *end = cell.text + cell.length;
    while (cell.text < end && is_blank(*cell.text))
        cell.text++;
    cell = trimmed(cell.text, end);
    const size_t sign_length = starts_with(cell.text, end, minus_sign) ? strlen(minus_sign) : 0;
    if (cn_scan_decimal(cell.text + sign_length, cell.length - sign_length, mark, number)) {
        if (sign_length > 0)
            *number = (cn_decimal){number->is_integer, (int64_t)(0 - (uint64_t)number->integer),
                                   -number->real};
        return true;
    }
    for (size_t i = 0; i < CN_COUNT(words); i++)
        if (strlen(words[i].text) == cell.length &&
            strncasecmp(words[i].text, cell.text, cell.length) == 0) {
            *number = (cn_decimal){.real = words[i].value};
            return true;
        }
    return false;
}

char *cn_cell_copy(cn_cell cell)
{
    char *copy = calloc(cell.length + 1, 1);
    if (!copy)
        return NULL;
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i++) {
        copy[length++] = cell.text[i];
        i += cell.is_quoted && cell.text[i] == '"';
    }
    if (copy[0] == '\'' && cn_csv_is_formula(copy + 1))
        memmove(copy, copy + 1, length);
    return copy;
}

void cn_csv_simplify_name(char *name)
{
    const char *end = name + strlen(name);
    char *target = name;
    bool has_gap = false;
    for (const char *next = name; next < end; next++) {
        char letter = *next;
        const bool is_micro = starts_with(next, end, "\u00b5") || starts_with(next, end, "\u03bc");
        if (is_micro || starts_with(next, end, no_break_space)) {
            letter = is_micro ? 'u' : ' ';
            next++;
        }
        if (strchr(" \t\r\n()[]_", letter) || (letter == '-' && target > name)) {
            has_gap = target > name;
            continue;
        }
        if (has_gap)
            *target++ = '_';
        has_gap = false;
        *target++ = (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
    }
    *target = '\0';
}
