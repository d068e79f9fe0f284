/* Templates as keywords followed by numbers: Candy's .tem files, and those of CNNSim. */
#include "io/template_formats.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define END_OF_DOS_FILE "\x1a"
#define SEPARATORS " \t\r\n\f\v:;,=[]" END_OF_DOS_FILE

/* A layer has one each of those before NEIGHBOURHOOD, unless they say where they are FROM. */
typedef enum block {
    FEEDBACK,
    CONTROL,
    CURRENT,
    BOUNDARY,
    NEIGHBOURHOOD,
    DELAYED_FEEDBACK,
    DELAYED_CONTROL,
    NONLINEAR_FEEDBACK,
    NONLINEAR_CONTROL,
    NONLINEAR_DIFFERENCE,
    DELAY,
    LAYER_COUNT,
    LAYER,
    FUNCTION,
    COMMENT,
    SCRIPT
} block;

enum { LETTERS = 26 };

typedef struct parser {
    const char *rest;
    char word[64], keyword[64]; /* the word is empty at the end */
    int line, keyword_line;
    int lines[NEIGHBOURHOOD]; /* of the blocks that this layer has had */
    int layer, radius;        /* the radius is 0 until it is given */
    double delay;
    bool has_weights;
    bool has_functions; /* then a letter names one, and is no keyword of CNNSim */
    cn_template_function functions[LETTERS];
    struct {
        int letter, line; /* the line is 0 once the term has its function */
    } awaited[CN_MOST_TERMS];
    cn_template *template;
    cn_error *error;
} parser;

static const struct {
    const char *word;
    block block;
} keywords[] = {{"FEEDBACK", FEEDBACK},
                {"A", FEEDBACK},
                {"CONTROL", CONTROL},
                {"B", CONTROL},
                {"CURRENT", CURRENT},
                {"Z", CURRENT},
                {"NEIGHBORHOOD", NEIGHBOURHOOD},
                {"NEIGHBOURHOOD", NEIGHBOURHOOD},
                {"BOUNDARY", BOUNDARY},
                {"C", BOUNDARY},
                {"DELAY", DELAY},
                {"DELAYED_FEEDBACK", DELAYED_FEEDBACK},
                {"DELAYED_CONTROL", DELAYED_CONTROL},
                {"NONLIN_FEEDBACK", NONLINEAR_FEEDBACK},
                {"NONLIN_CONTROL", NONLINEAR_CONTROL},
                {"NONLIN_D", NONLINEAR_DIFFERENCE},
                {"NRLAYERS", LAYER_COUNT},
                {"LAYER", LAYER},
                {"COMMENT", COMMENT},
                {"LABEL", SCRIPT},
                {"TEMPLATE", SCRIPT},
                {"LOOP", SCRIPT}};

#define malformed(self, at, format, ...)                                                           \
    cn_fail((self)->error, CORNU_ERROR_DATA, "line %d: " format, at, __VA_ARGS__)
#define bad_block(self, format, ...)                                                               \
    malformed(self, (self)->keyword_line, "%s " format, (self)->keyword, __VA_ARGS__)

static void next_word(parser *self)
{
    const char *rest = self->rest;
    while (*rest && strchr(SEPARATORS "%#", *rest)) {
        self->line += *rest == '\n' || (*rest == '\r' && rest[1] != '\n');
        rest += *rest == '%' || *rest == '#' ? strcspn(rest, "\r\n") : 1;
    }
    const size_t length = strcspn(rest, SEPARATORS "%#");
    cn_format(self->word, sizeof self->word, "%.*s", (int)CN_MIN(length, sizeof self->word), rest);
    if (length >= sizeof self->word)
        self->word[sizeof self->word - 2] = '?'; /* a number cut short must not pass */
    self->rest = rest + length;
}

static void skip_line(parser *self)
{
    self->rest += strcspn(self->rest, "\r\n");
    next_word(self);
}

static cornu_status in_block(const parser *self, cornu_status status)
{
    return status == CORNU_OK
               ? status
               : malformed(self, self->keyword_line, "%s: %s", self->keyword, self->error->message);
}

/* -1 unless the word starts with a letter. */
static int letter_of(const char *word)
{
    const int lower = tolower((unsigned char)*word);
    return lower >= 'a' && lower <= 'z' ? lower - 'a' : -1;
}

static cornu_status find_block(const parser *self, block *found)
{
    *found = FUNCTION;
    if (self->has_functions && letter_of(self->word) >= 0 && !self->word[1])
        return CORNU_OK;
    for (size_t i = 0; i < CN_COUNT(keywords); i++)
        if (strcasecmp(self->word, keywords[i].word) == 0) {
            *found = keywords[i].block;
            return CORNU_OK;
        }
    return malformed(self, self->line,
                     "'%s' is neither a number from -1e6 to 1e6 nor a keyword such as FEEDBACK, "
                     "CONTROL, CURRENT, A, B or Z",
                     self->word);
}

static cornu_status read_boundary(parser *self)
{
    if (strcasecmp(self->word, "Constant") == 0)
        next_word(self);
    if (cn_boundary_parse(self->word, &self->template->boundary, self->error) != CORNU_OK)
        return malformed(self, self->keyword_line, "the boundary %s", self->error->message);
    next_word(self);
    return CORNU_OK;
}

/* Up to the next keyword. Past CN_LONGEST_FUNCTION_LIST, they are only counted. */
static cornu_status read_numbers(parser *self, double *numbers, int *count)
{
    *count = 0;
    for (double number; cn_template_number(self->word, &number); next_word(self), ++*count)
        if (*count < CN_LONGEST_FUNCTION_LIST)
            numbers[*count] = number;
    block following;
    return *self->word ? find_block(self, &following) : CORNU_OK;
}

static cornu_status read_number(parser *self, double *number)
{
    double numbers[CN_LONGEST_FUNCTION_LIST] = {0};
    int count = 0;
    CN_TRY(read_numbers(self, numbers, &count));
    *number = numbers[0];
    if (count != 1)
        return bad_block(self, "needs one number, not %d; the decimal mark is a point", count);
    return CORNU_OK;
}

static cornu_status read_count(parser *self, int most, int *count)
{
    double number = 0;
    if (!cn_template_number(self->word, &number) || number < 1 || number > most ||
        number != (int)number)
        return bad_block(self, "is %s; it may be from 1 to %d",
                         *self->word ? self->word : "missing", most);
    *count = (int)number;
    next_word(self);
    return CORNU_OK;
}

/* The signal of a block, after any FROM and its layer. */
static cornu_status read_source(parser *self, bool is_control, cn_template_term *term)
{
    int from = is_control ? 1 : self->layer + 1;
    if (strcasecmp(self->word, "FROM") == 0) {
        const size_t length = strlen(self->keyword);
        cn_format(self->keyword + length, sizeof self->keyword - length, " FROM");
        next_word(self);
        CN_TRY(read_count(self, self->template->layer_count, &from));
    }
    if (is_control && from != 1)
        return bad_block(self, "is %d, but the layers share one input, that of layer 1", from);
    *term = (cn_template_term){.layer = self->layer};
    cn_signal_of_letter(is_control ? 'u' : 'y', from - 1, &term->source);
    cn_signal_of_letter(is_control ? 'u' : 'y', self->layer, &term->centre);
    self->has_weights = true;
    return CORNU_OK;
}

/* Weights on the layer's own y or on u go to its A or B, and others make a term. */
static cornu_status add_linear(parser *self, const cn_template_term *term)
{
    cn_template_layer *layer = &self->template->layers[self->layer];
    if (term->delay > 0 || !cn_signals_equal(term->source, term->centre))
        return in_block(self, cn_template_add_term(self->template, term, self->error));
    double *matrix = term->source.kind == CN_SIGNAL_INPUT ? layer->control : layer->feedback;
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
        matrix[i] += term->weights[i];
        if (matrix[i] < -CN_LARGEST_WEIGHT || matrix[i] > CN_LARGEST_WEIGHT)
            return bad_block(self, "brings a weight to %g, beyond 1e6", matrix[i]);
    }
    return CORNU_OK;
}

static cornu_status read_linear(parser *self, block kind)
{
    const int side = 2 * self->radius + 1;
    double numbers[CN_LONGEST_FUNCTION_LIST];
    int count = 0;
    cn_template_term term;
    CN_TRY(read_source(self, kind == CONTROL || kind == DELAYED_CONTROL, &term));
    CN_TRY(read_numbers(self, numbers, &count));
    if (self->radius && count != side * side)
        return malformed(self, self->keyword_line, "a neighborhood of %d needs %d numbers, not %d",
                         self->radius, side * side, count);
    if (count == 1 || !cn_matrix_fill(term.weights, numbers, count))
        return bad_block(self, "needs 9, 25 or 49 numbers, not %d", count);
    if (kind == DELAYED_FEEDBACK || kind == DELAYED_CONTROL) {
        term.delay = self->delay;
        if (term.delay <= 0)
            return bad_block(self, "needs a %s above 0 before it", "DELAY");
    }
    return add_linear(self, &term);
}

/* "x-u#" is a function of the cell's x less its neighbour's u, and "x-u#x-u" is that times its
 * argument. */
static cornu_status read_difference(parser *self, cn_template_term *term)
{
    const char *word = self->word, *factor = self->rest + (*self->rest == '#');
    const size_t length = *self->rest == '#' ? strcspn(factor, SEPARATORS "%") : 0;
    *term = (cn_template_term){.layer = self->layer, .times_argument = length > 0};
    if (strlen(word) != 3 || word[1] != '-' ||
        !cn_signal_of_letter(word[0], self->layer, &term->centre) ||
        !cn_signal_of_letter(word[2], self->layer, &term->source) ||
        (length && (length != 3 || strncasecmp(word, factor, 3) != 0)))
        return bad_block(self, "needs a difference such as %s", "x-u# or x-x#x-x");
    self->rest = factor + length;
    self->has_weights = true;
    next_word(self);
    return CORNU_OK;
}

/* A place holds a weight, or a function's letter: "a0" takes the neighbour, and "a-" the cell less
 * the neighbour. Each letter and argument makes a term. */
static cornu_status read_nonlinear(parser *self, block kind)
{
    const bool is_difference = kind == NONLINEAR_DIFFERENCE;
    const int side = 2 * CN_MAX(self->radius, 1) + 1, count = side * side;
    double numbers[CN_TEMPLATE_WEIGHTS] = {0};
    int marks[CN_TEMPLATE_WEIGHTS];
    cn_template_term term;
    CN_TRY(is_difference ? read_difference(self, &term)
                         : read_source(self, kind == NONLINEAR_CONTROL, &term));
    for (int i = 0; i < count; i++, next_word(self)) {
        const int letter = letter_of(self->word);
        const char *tail = self->word + (letter >= 0);
        marks[i] = letter < 0 ? -1 : 2 * letter + (*tail != '0');
        if (letter < 0
                ? !cn_template_number(tail, &numbers[i]) || (is_difference && numbers[i] != 0)
            : is_difference ? *tail != '\0'
                            : strcmp(tail, "0") != 0 && strcmp(tail, "-") != 0)
            return bad_block(self, "needs %d entries such as %s, but number %d is '%s'", count,
                             is_difference ? "0 or d" : "0.5, a0 or a-", i + 1, self->word);
    }
    cn_matrix_fill(term.weights, numbers, count);
    if (!is_difference)
        CN_TRY(add_linear(self, &term));
    for (int mark = 0; mark < 2 * LETTERS; mark++) {
        const int index = self->template->term_count;
        for (int i = 0; i < count; i++)
            numbers[i] = marks[i] == mark;
        cn_matrix_fill(term.weights, numbers, count);
        term.argument = mark % 2 ? CN_CENTRE_LESS_NEIGHBOUR : CN_NEIGHBOUR;
        CN_TRY(in_block(self, cn_template_add_term(self->template, &term, self->error)));
        if (self->template->term_count > index)
            self->awaited[index].letter = mark / 2, self->awaited[index].line = self->keyword_line;
    }
    return CORNU_OK;
}

/* Gives the function of a letter to the terms that wait for it. */
static void hand_out(parser *self, int letter)
{
    for (int i = 0; i < self->template->term_count && self->functions[letter].count; i++)
        if (self->awaited[i].line && self->awaited[i].letter == letter) {
            self->template->terms[i].function = self->functions[letter];
            self->awaited[i].line = 0;
        }
}

static cornu_status read_function(parser *self)
{
    const int letter = CN_MAX(letter_of(self->keyword), 0);
    double numbers[CN_LONGEST_FUNCTION_LIST];
    int count = 0;
    CN_TRY(read_numbers(self, numbers, &count));
    CN_TRY(in_block(self,
                    cn_function_from_list(&self->functions[letter], numbers, count, self->error)));
    hand_out(self, letter);
    return CORNU_OK;
}

/* A dash starts the layer's title. */
static cornu_status read_layer(parser *self)
{
    CN_TRY(read_count(self, self->template->layer_count, &self->layer));
    self->layer--;
    memset(self->lines, 0, sizeof self->lines);
    if (strcmp(self->word, "-") == 0)
        skip_line(self);
    return CORNU_OK;
}

static cornu_status read_block(parser *self)
{
    cn_template *template = self->template;
    block kind = FEEDBACK;
    CN_TRY(find_block(self, &kind));
    memcpy(self->keyword, self->word, sizeof self->keyword);
    self->keyword_line = self->line;
    (kind == COMMENT ? skip_line : next_word)(self);
    if (kind < NEIGHBOURHOOD && strcasecmp(self->word, "FROM") != 0) {
        if (self->lines[kind])
            return bad_block(self, "was given before, on line %d", self->lines[kind]);
        self->lines[kind] = self->keyword_line;
    }
    self->has_weights |= kind == CURRENT;
    switch (kind) {
    case CURRENT:
        return read_number(self, &template->layers[self->layer].z);
    case DELAY:
        return read_number(self, &self->delay);
    case BOUNDARY:
        return read_boundary(self);
    case NEIGHBOURHOOD:
        return read_count(self, CN_TEMPLATE_SIDE / 2, &self->radius);
    case LAYER_COUNT:
        return self->has_weights || template->layer_count > 1
                   ? bad_block(self, "must come %s", "once, before the weights")
                   : read_count(self, CN_MOST_LAYERS, &template->layer_count);
    case LAYER:
        return read_layer(self);
    case NONLINEAR_FEEDBACK:
    case NONLINEAR_CONTROL:
    case NONLINEAR_DIFFERENCE:
        return read_nonlinear(self, kind);
    case FUNCTION:
        return read_function(self);
    case COMMENT:
        return CORNU_OK;
    case SCRIPT:
        return bad_block(self, "belongs to a script of several templates; %s",
                         "chain those in a flow");
    default:
        return read_linear(self, kind);
    }
}

cornu_status cn_template_parse_keywords(const char *text, cn_template *template, cn_error *error)
{
    parser self = {.rest = text, .template = template, .error = error};
    for (next_word(&self); *self.word; next_word(&self))
        self.has_functions |= strncasecmp(self.word, "NONLIN", 6) == 0;
    self.rest = text, self.line = 1;
    for (next_word(&self); *self.word;)
        CN_TRY(read_block(&self));
    if (!self.has_weights)
        return cn_fail(error, CORNU_ERROR_DATA, "line 1: the file holds no template");
    for (int i = 0; i < template->term_count; i++) {
        hand_out(&self, self.awaited[i].letter);
        if (self.awaited[i].line)
            return malformed(&self, self.awaited[i].line, "the function %c is used but not given",
                             'a' + self.awaited[i].letter);
    }
    template->output_layer = template->layer_count > 1 ? -1 : 0;
    cn_template_read_notes(text, text + strlen(text), template);
    return CORNU_OK;
}
