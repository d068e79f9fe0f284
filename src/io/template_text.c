/* Templates as keywords followed by numbers: Candy's .tem files, and those of CNNSim. */
#include "io/template.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <string.h>
#include <strings.h>

#define END_OF_DOS_FILE "\x1a"
#define SEPARATORS " \t\r\n\f\v:;,=[]" END_OF_DOS_FILE

typedef enum block { FEEDBACK, CONTROL, CURRENT, NEIGHBOURHOOD, BOUNDARY, BLOCKS } block;

typedef struct parser {
    const char *rest;
    char word[64]; /* empty at the end */
    int line;
    int lines[BLOCKS], counts[BLOCKS]; /* of the blocks seen */
    double radius;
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
                {"C", BOUNDARY}};

static const char *const unsupported[][2] = {{"NONLIN", "nonlinear"},
                                             {"NRLAYERS", "multilayer"},
                                             {"LAYER", "multilayer"},
                                             {"DELAY", "delay"}};

#define malformed(self, at, format, ...)                                                           \
    cn_fail((self)->error, CORNU_ERROR_DATA, "line %d: " format, at, __VA_ARGS__)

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

static cornu_status find_block(const parser *self, block *found)
{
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
        return malformed(self, self->lines[BOUNDARY], "the boundary %s", self->error->message);
    next_word(self);
    return CORNU_OK;
}

static cornu_status read_numbers(parser *self, block kind, const char *keyword)
{
    double numbers[CN_TEMPLATE_WEIGHTS] = {0};
    int count = 0;
    for (double number; cn_template_number(self->word, &number); next_word(self))
        numbers[count++ % CN_TEMPLATE_WEIGHTS] = number;
    block following;
    if (*self->word)
        CN_TRY(find_block(self, &following));
    self->counts[kind] = count;
    if (kind == FEEDBACK || kind == CONTROL) {
        double *matrix = kind == FEEDBACK ? self->template->feedback : self->template->control;
        if (count == 1 || !cn_matrix_fill(matrix, numbers, count))
            return malformed(self, self->lines[kind], "%s needs 9 or 25 numbers, not %d", keyword,
                             count);
        return CORNU_OK;
    }
    if (count != 1)
        return malformed(self, self->lines[kind],
                         "%s needs one number, not %d; the decimal mark is a point", keyword,
                         count);
    *(kind == CURRENT ? &self->template->z : &self->radius) = numbers[0];
    if (kind == NEIGHBOURHOOD && self->radius != 1 && self->radius != 2)
        return malformed(self, self->lines[kind], "%s is %g; it may be 1 (3x3) or 2 (5x5)", keyword,
                         self->radius);
    return CORNU_OK;
}

static cornu_status read_block(parser *self)
{
    block kind = FEEDBACK;
    CN_TRY(find_block(self, &kind));
    if (self->lines[kind])
        return malformed(self, self->line, "%s was given before, on line %d", self->word,
                         self->lines[kind]);
    char keyword[sizeof self->word];
    memcpy(keyword, self->word, sizeof keyword);
    self->lines[kind] = self->line;
    next_word(self);
    return kind == BOUNDARY ? read_boundary(self) : read_numbers(self, kind, keyword);
}

/* Such a file is refused for that, whatever else it holds. */
static cornu_status refuse_unsupported(parser self)
{
    for (next_word(&self); *self.word; next_word(&self))
        for (size_t i = 0; i < CN_COUNT(unsupported); i++)
            if (strncasecmp(self.word, unsupported[i][0], strlen(unsupported[i][0])) == 0)
                return malformed(&self, self.line, "%s: %s templates are not supported", self.word,
                                 unsupported[i][1]);
    return CORNU_OK;
}

cornu_status cn_template_parse(const char *text, cn_template *template, cn_error *error)
{
    /* JSON, also where a comment or a code fence before it makes it invalid. */
    if (strspn(text + strspn(text, " \t\r\n"), "{/`") > 0)
        return cn_template_parse_json(text, template, error);
    *template = (cn_template){0};
    parser self = {.rest = text, .line = 1, .template = template, .error = error};
    CN_TRY(refuse_unsupported(self));
    for (next_word(&self); *self.word;)
        CN_TRY(read_block(&self));
    if (!self.lines[FEEDBACK] && !self.lines[CONTROL] && !self.lines[CURRENT])
        return cn_fail(error, CORNU_ERROR_DATA, "line 1: the file holds no template");
    const int side = 2 * (int)self.radius + 1;
    for (int kind = FEEDBACK; kind <= CONTROL && self.lines[NEIGHBOURHOOD]; kind++)
        if (self.lines[kind] && self.counts[kind] != side * side)
            return malformed(&self, self.lines[kind],
                             "a neighborhood of %g needs %d numbers, not %d", self.radius,
                             side * side, self.counts[kind]);
    return CORNU_OK;
}
