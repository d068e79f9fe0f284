/* MatCNN's libraries: MATLAB scripts that set NAME_A, NAME_B, NAME_I and so on. They are read as
 * data, so a value is a product of numbers, earlier variables and one matrix. */
#include "io/template_formats.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NAME = 63, MOST_REFERENCES = 16 };

/* Each nonlinear matrix is followed by its function. */
static const char *const parts[] = {"A", "B", "I", "Aa", "a", "Bb", "b", "Dd", "d"};
enum {
    FEEDBACK,
    CONTROL,
    CURRENT,
    NONLINEAR_FEEDBACK,
    NONLINEAR_CONTROL = 5,
    GENERAL = 7,
    PARTS = 9
};

typedef struct assignment {
    const char *start, *value; /* NULL past the last */
    char name[LONGEST_NAME + 1];
    int part;    /* -1 for other variables */
    size_t stem; /* the length of the template's name */
} assignment;

typedef struct value {
    double numbers[CN_LONGEST_FUNCTION_LIST + 1];
    int count;
} value;

typedef struct reader {
    const char *text;
    int references;
    cn_error *error;
} reader;

static size_t name_length(const char *at)
{
    size_t length = 0;
    while (isalpha((unsigned char)*at) && (isalnum((unsigned char)at[length]) || at[length] == '_'))
        length++;
    return length;
}

static const char *past_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

static assignment assignment_from(const char *at)
{
    assignment found = {0};
    while (*at) {
        const size_t length = name_length(at);
        const char *sign = length ? past_blanks(at + length) : at;
        if (length && length <= LONGEST_NAME && *sign == '=') {
            found = (assignment){.start = at, .value = sign + 1, .part = -1};
            memcpy(found.name, at, length);
            break;
        }
        at += *at == '%' || *at == '#' ? strcspn(at, "\r\n") : CN_MAX(length, 1);
    }
    const char *suffix = strrchr(found.name, '_');
    for (int i = 0; suffix && i < PARTS; i++)
        if (strcmp(suffix + 1, parts[i]) == 0)
            found.part = i, found.stem = (size_t)(suffix - found.name);
    return found;
}

static assignment after(const assignment *given)
{
    return assignment_from(given->value);
}

bool cn_text_is_matcnn(const char *text)
{
    for (assignment each = assignment_from(text); each.start; each = after(&each))
        if (each.part >= 0)
            return true;
    return false;
}

static cornu_status at_line(const reader *self, const assignment *place, cornu_status status)
{
    int line = 1;
    for (const char *at = self->text; status != CORNU_OK && at < place->start; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return status == CORNU_OK ? status
                              : cn_fail(self->error, status, "line %d: %s: %s", line, place->name,
                                        self->error->message);
}

static cornu_status read_number(const reader *self, const char **at, double *number)
{
    const size_t length = strcspn(*at, " \t\r\n,;]*/%\x1a");
    char word[64];
    cn_format(word, sizeof word, "%.*s", (int)CN_MIN(length, sizeof word), *at);
    *at += length;
    if (length >= sizeof word || !cn_template_number(word, number))
        return cn_fail(self->error, CORNU_ERROR_DATA, "'%s' is not a number from -1e6 to 1e6",
                       word);
    return CORNU_OK;
}

static cornu_status read_matrix(const reader *self, const char **at, value *matrix)
{
    for (++*at; *(*at += strspn(*at, " \t\r\n,;")) != ']';) {
        if (**at == '%' || strncmp(*at, "...", 3) == 0)
            *at += strcspn(*at, "\r\n");
        else if (!**at || matrix->count == (int)CN_COUNT(matrix->numbers))
            return cn_fail(self->error, CORNU_ERROR_DATA, "the matrix is too long, or has no ]");
        else
            CN_TRY(read_number(self, at, &matrix->numbers[matrix->count++]));
    }
    ++*at;
    return CORNU_OK;
}

static cornu_status evaluate(reader *self, const assignment *given, value *result);

static cornu_status read_factor(reader *self, const assignment *given, const char **at,
                                value *factor)
{
    const size_t length = name_length(*at);
    *factor = (value){.count = **at != '['};
    if (!length)
        return **at == '[' ? read_matrix(self, at, factor) : read_number(self, at, factor->numbers);
    assignment latest = {0};
    for (assignment each = assignment_from(self->text); each.start; each = after(&each))
        if (each.start < given->start && strlen(each.name) == length &&
            strncmp(each.name, *at, length) == 0)
            latest = each;
    if (!latest.start || ++self->references > MOST_REFERENCES)
        return cn_fail(self->error, CORNU_ERROR_DATA,
                       "'%.*s' is not set above, or only through over %d other variables",
                       (int)CN_MIN(length, LONGEST_NAME), *at, MOST_REFERENCES);
    *at += length;
    return evaluate(self, &latest, factor);
}

static cornu_status evaluate(reader *self, const assignment *given, value *result)
{
    const char *at = past_blanks(given->value);
    CN_TRY(read_factor(self, given, &at, result));
    while (*(at = past_blanks(at)) == '*' || *at == '/') {
        const bool divides = *at == '/';
        value factor;
        at = past_blanks(at + 1);
        CN_TRY(read_factor(self, given, &at, &factor));
        if (factor.count != 1 && (divides || result->count != 1))
            return cn_fail(self->error, CORNU_ERROR_DATA,
                           "a matrix can only be scaled by a number");
        const double scale = factor.count == 1 ? factor.numbers[0] : result->numbers[0];
        *result = factor.count == 1 ? *result : factor;
        for (int i = 0; i < result->count; i++) {
            result->numbers[i] = divides ? result->numbers[i] / scale : result->numbers[i] * scale;
            if (!(fabs(result->numbers[i]) <= CN_LARGEST_WEIGHT))
                return cn_fail(self->error, CORNU_ERROR_DATA, "a result is not from -1e6 to 1e6");
        }
    }
    if (*at && !strchr(";,%\r\n\x1a", *at))
        return cn_fail(
            self->error, CORNU_ERROR_DATA,
            "only numbers, matrices, variables, * and / are read; the script is not run");
    return CORNU_OK;
}

static cornu_status read_weights(reader *self, const assignment *given, double *matrix)
{
    value found;
    CN_TRY(evaluate(self, given, &found));
    if (given->part == CURRENT && found.count != 1)
        return cn_fail(self->error, CORNU_ERROR_DATA, "one number is expected, not %d",
                       found.count);
    if (!cn_matrix_fill(matrix, found.numbers, found.count))
        return cn_fail(self->error, CORNU_ERROR_DATA, "a matrix needs 9, 25 or 49 numbers, not %d",
                       found.count);
    return CORNU_OK;
}

/* The list of d ends in two digits for the neighbour's signal and the cell's: 1 is u, 2 is x and 3
 * is y. With 100 more, the function is multiplied by their difference. */
static cornu_status read_function(reader *self, const assignment *given, cn_template_term *term)
{
    value found;
    CN_TRY(evaluate(self, given, &found));
    double code = given->part - 1 == NONLINEAR_FEEDBACK ? 33 : 11;
    if (given->part - 1 == GENERAL && found.count > 0)
        code = found.numbers[--found.count];
    const int digits = (int)code, source = digits / 10 % 10, centre = digits % 10;
    if (digits != code || digits > 133 || source < 1 || source > 3 || centre < 1 || centre > 3)
        return cn_fail(self->error, CORNU_ERROR_DATA,
                       "it ends in %g, not in 11 to 33 or 111 to 133 for the signals", code);
    cn_signal_of_letter("uxy"[source - 1], 0, &term -> source);
    cn_signal_of_letter("uxy"[centre - 1], 0, &term -> centre);
    term->times_argument = digits > 100;
    return cn_function_from_list(&term->function, found.numbers, found.count, self->error);
}

static cornu_status read_parts(reader *self, const assignment *found, cn_template *template)
{
    for (int part = 0; part < PARTS; part += part < NONLINEAR_FEEDBACK ? 1 : 2) {
        const assignment *given = &found[part];
        cn_template_term term = {.argument = CN_NEIGHBOUR_LESS_CENTRE};
        if (!given->start)
            continue;
        CN_TRY(at_line(self, given, read_weights(self, given, term.weights)));
        if (part == CURRENT) {
            template->layers->z = term.weights[CN_TEMPLATE_CENTRE];
        } else if (part < CURRENT) {
            memcpy(part == FEEDBACK ? template->layers->feedback : template->layers->control,
                   term.weights, sizeof term.weights);
        } else if (!given[1].start) {
            return at_line(self, given,
                           cn_fail(self->error, CORNU_ERROR_DATA, "its function %.*s_%s is missing",
                                   (int)given->stem, given->name, parts[part + 1]));
        } else {
            CN_TRY(at_line(self, given + 1, read_function(self, given + 1, &term)));
            CN_TRY(cn_template_add_term(template, &term, self->error));
        }
    }
    return CORNU_OK;
}

static bool belongs_to(const assignment *each, const char *entry)
{
    return each->part >= 0 && each->stem == strlen(entry) &&
           strncasecmp(each->name, entry, each->stem) == 0;
}

/* The first name, and as many as a message has room for. Gives their count. */
static int list_entries(const char *text, char *first, char *names, size_t size)
{
    char last[LONGEST_NAME + 1] = "";
    int count = 0;
    for (assignment each = assignment_from(text); each.start; each = after(&each)) {
        if (each.part < 0 || belongs_to(&each, last))
            continue;
        cn_format(last, sizeof last, "%.*s", (int)each.stem, each.name);
        const size_t used = strlen(names);
        if (count++ == 0)
            memcpy(first, last, sizeof last);
        if (used + each.stem + 3 < size)
            cn_format(names + used, size - used, "%s%s", used ? ", " : "", last);
    }
    return count;
}

cornu_status cn_template_parse_matcnn(const char *text, const char *entry, cn_template *template,
                                      cn_error *error)
{
    char first[LONGEST_NAME + 1] = "", names[80] = "";
    const int count = list_entries(text, first, names, sizeof names);
    assignment found[PARTS] = {0};
    const char *notes = text, *notes_end = NULL;
    for (assignment each = assignment_from(text); each.start; each = after(&each)) {
        if ((entry || count == 1) && belongs_to(&each, entry ? entry : first)) {
            found[each.part] = each;
            notes_end = notes_end ? notes_end : each.start;
        } else if (!notes_end) {
            notes = each.value;
        }
    }
    if (!notes_end)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "name one of the library's %d templates, such as %s", count, names);
    reader self = {.text = text, .error = error};
    CN_TRY(read_parts(&self, found, template));
    cn_template_read_notes(notes, notes_end, template);
    return CORNU_OK;
}
