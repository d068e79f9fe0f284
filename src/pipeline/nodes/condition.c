/* Each part is worked out for all rows as it is read. */
#include "pipeline/nodes/condition.h"

#include "core/points.h"
#include "core/text.h"
#include "core/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_DEPTH = 32, LONGEST_WORD = 256 };
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

typedef struct reader {
    const char *at;
    const cornu_table *table;
    size_t rows;
    int depth;
    cn_error *error;
} reader;

typedef struct operand {
    enum { COLUMN, NUMBER, TEXT } kind;
    char word[LONGEST_WORD]; /* the name, the unit or the text */
    double number;
    const cn_column *column;
} operand;

static size_t word_length(const char *text)
{
    return strcspn(text, " \t\r\n<>=!()\"'`&|");
}

static void skip_spaces(reader *self)
{
    self->at += strspn(self->at, " \t\r\n");
}

static bool take_sign(reader *self, const char *sign)
{
    skip_spaces(self);
    const bool is_there = strncmp(self->at, sign, strlen(sign)) == 0;
    self->at += is_there ? strlen(sign) : 0;
    return is_there;
}

static bool take_word(reader *self, const char *word)
{
    skip_spaces(self);
    const bool is_there =
        word_length(self->at) == strlen(word) && strncasecmp(self->at, word, strlen(word)) == 0;
    self->at += is_there ? strlen(word) : 0;
    return is_there;
}

static cornu_status expected(const reader *self, const char *what)
{
    return *self->at
               ? cn_fail(self->error, CORNU_ERROR_USAGE, "where: %s should come before '%.40s'",
                         what, self->at)
               : cn_fail(self->error, CORNU_ERROR_USAGE, "where: %s should come at its end", what);
}

static cornu_status find_column(const reader *self, operand *found)
{
    found->column = self->table ? cn_column_named(self->table, found->word) : NULL;
    if (found->column || !self->table)
        return CORNU_OK;
    return cn_fail(self->error, CORNU_ERROR_DATA, "where: the table has no column '%s'",
                   found->word);
}

static cornu_status read_operand(reader *self, operand *found)
{
    skip_spaces(self);
    *found = (operand){COLUMN};
    const char first = *self->at, quote[] = {first, '\0'};
    const bool is_quoted = first && strchr("\"'`", first);
    if (first && strchr("0123456789+-.", first)) {
        const char *start = self->at;
        found->kind = NUMBER;
        found->number = cn_parse_number(start, &self->at);
        if (self->at == start)
            return expected(self, "a number");
    }
    const char *word = self->at + is_quoted;
    const size_t length = is_quoted ? strcspn(word, quote) : word_length(word);
    if (length >= LONGEST_WORD)
        return cn_fail(self->error, CORNU_ERROR_USAGE, "where: a name or text may have %d bytes",
                       LONGEST_WORD - 1);
    self->at = word + length;
    if (is_quoted && !take_sign(self, quote))
        return expected(self, "a closing quote");
    if (!is_quoted && found->kind == COLUMN && length == 0)
        return expected(self, "a column or a value");
    memcpy(found->word, word, length);
    if (found->kind == NUMBER && length > 0 && !cn_unit_find(cn_length_units, found->word) &&
        !cn_unit_find(cn_time_units, found->word))
        return cn_fail(self->error, CORNU_ERROR_USAGE, "where: '%s' is no unit of length or time",
                       found->word);
    found->kind = is_quoted && first != '`' ? TEXT : found->kind;
    return found->kind == COLUMN ? find_column(self, found) : CORNU_OK;
}

/* 0 if none comes. */
static int read_relation(reader *self)
{
    static const struct {
        const char *sign;
        int orders;
    } relations[] = {{"<=", LESS | EQUAL},   {">=", GREATER | EQUAL},
                     {"!=", LESS | GREATER}, {"==", EQUAL},
                     {"=", EQUAL},           {"<", LESS},
                     {">", GREATER}};
    for (size_t i = 0; i < CN_COUNT(relations); i++)
        if (take_sign(self, relations[i].sign))
            return relations[i].orders;
    return 0;
}

/* To the unit that the other's name ends in. */
static cornu_status convert(const reader *self, operand *value, const operand *other)
{
    if (value->kind != NUMBER || !*value->word)
        return CORNU_OK;
    const cn_unit *units =
        cn_unit_find(cn_length_units, value->word) ? cn_length_units : cn_time_units;
    const char *ending = strstr(other->word, "_per_") ? NULL : strrchr(other->word, '_');
    const cn_unit *from = cn_unit_find(units, value->word),
                  *to = ending ? cn_unit_find(units, ending + 1) : NULL;
    if (!to)
        return cn_fail(self->error, CORNU_ERROR_USAGE,
                       "where: %s cannot be given in %s; give a bare number", other->word,
                       value->word);
    if (from != to)
        value->number = value->number * from->times * to->over / (from->over * to->times);
    return CORNU_OK;
}

static bool is_text(const operand *value)
{
    return value->kind == TEXT || (value->column && value->column->type == CORNU_COLUMN_TEXT);
}

static double number_at(const operand *value, size_t row)
{
    return value->column ? cn_column_number(value->column, row) : value->number;
}

static const char *text_at(const operand *value, size_t row)
{
    const char *text = value->column ? value->column->texts[row] : value->word;
    return text ? text : "";
}

/* Clears `holds` where it fails. */
static cornu_status compare(const reader *self, operand left, int orders, operand right,
                            bool *holds)
{
    if (left.kind != COLUMN && right.kind != COLUMN)
        return cn_fail(self->error, CORNU_ERROR_USAGE, "where: each comparison needs a column");
    CN_TRY(convert(self, &left, &right));
    CN_TRY(convert(self, &right, &left));
    if (self->rows > 0 && is_text(&left) != is_text(&right))
        return cn_fail(self->error, CORNU_ERROR_DATA, "where: %s holds %s",
                       left.column ? left.word : right.word,
                       is_text(left.column ? &left : &right) ? "text; put the value in quotes"
                                                             : "numbers, not text");
    for (size_t row = 0; row < self->rows; row++) {
        const int order = is_text(&left) ? strcmp(text_at(&left, row), text_at(&right, row)) : 0;
        const double a = is_text(&left) ? order : number_at(&left, row);
        const double b = is_text(&left) ? 0 : number_at(&right, row);
        holds[row] &= (orders & ((a < b) * LESS | (a == b) * EQUAL | (a > b) * GREATER)) != 0;
    }
    return CORNU_OK;
}

static cornu_status read_comparisons(reader *self, bool *holds)
{
    operand left, right;
    CN_TRY(read_operand(self, &left));
    int orders = read_relation(self);
    if (!orders)
        return expected(self, "one of < <= == != >= >");
    for (size_t row = 0; row < self->rows; row++)
        holds[row] = true;
    for (; orders; orders = read_relation(self)) {
        CN_TRY(read_operand(self, &right));
        CN_TRY(compare(self, left, orders, right, holds));
        left = right;
    }
    return CORNU_OK;
}

static cornu_status read_list(reader *self, bool is_or, bool *holds);

static cornu_status read_term(reader *self, bool *holds)
{
    bool is_negated = false;
    while (take_word(self, "not"))
        is_negated = !is_negated;
    if (take_sign(self, "(")) {
        if (++self->depth > MOST_DEPTH)
            return cn_fail(self->error, CORNU_ERROR_USAGE, "where: brackets may nest %d deep",
                           MOST_DEPTH);
        CN_TRY(read_list(self, true, holds));
        self->depth--;
        if (!take_sign(self, ")"))
            return expected(self, "')'");
    } else {
        CN_TRY(read_comparisons(self, holds));
    }
    for (size_t row = 0; row < self->rows; row++)
        holds[row] ^= is_negated;
    return CORNU_OK;
}

static cornu_status read_member(reader *self, bool is_or, bool *holds)
{
    return is_or ? read_list(self, false, holds) : read_term(self, holds);
}

/* `and` binds more tightly than `or`. */
static cornu_status read_list(reader *self, bool is_or, bool *holds)
{
    CN_TRY(read_member(self, is_or, holds));
    while (take_word(self, is_or ? "or" : "and")) {
        bool *next = calloc(self->rows + 1, sizeof *next);
        if (!next)
            return cn_out_of_memory(self->error);
        const cornu_status status = read_member(self, is_or, next);
        for (size_t row = 0; row < self->rows; row++)
            holds[row] = is_or ? holds[row] || next[row] : holds[row] && next[row];
        free(next);
        CN_TRY(status);
    }
    return CORNU_OK;
}

cornu_status cn_condition_test(const char *text, const cornu_table *table, bool *holds,
                               cn_error *error)
{
    reader self = {text, table, table ? table->rows : 0, 0, error};
    CN_TRY(read_list(&self, true, holds));
    return *self.at ? expected(&self, "'and' or 'or'") : CORNU_OK;
}
