#include "stereo/survey/glsl.h"

#include <string.h>

/* Limits on what a damaged or circular source can cost. */
enum { DEEPEST_MACRO = 8, DEEPEST_EXPRESSION = 32, EXPANSIONS = 1 << 20 };

bool cn_token_is(cn_token token, const char *text)
{
    return token.length == strlen(text) && strncmp(token.text, text, token.length) == 0;
}

uint64_t cn_token_key(cn_token token)
{
    return CN_KEY(cn_hash_bytes(token.text, token.length));
}

cn_token cn_token_take(cn_token_cursor *cursor)
{
    return cursor->next < cursor->end ? *cursor->next++ : (cn_token){"", 0};
}

bool cn_token_accept(cn_token_cursor *cursor, const char *text)
{
    const bool is_next = cursor->next < cursor->end && cn_token_is(*cursor->next, text);
    cursor->next += is_next;
    return is_next;
}

static const struct {
    const char *text;
    int binding;
} operators[] = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<", 4}, {">", 4},
                 {"<=", 4}, {">=", 4}, {"+", 5},  {"-", 5},  {"*", 6}, {"/", 6}};
enum { UNARY_BINDING = 7 };

static int32_t combine(size_t operator_index, int64_t a, int64_t b)
{
    const int64_t results[CN_COUNT(operators)] = {a || b,  a && b,  a == b, a != b,
                                                  (a < b), (a > b), a <= b, a >= b,
                                                  a + b,   a - b,   a * b,  b ? a / b : 0};
    return (int32_t)results[operator_index];
}

static int32_t evaluate(cn_token_cursor *cursor, const cn_map *constants, int weakest, int depth)
{
    const cn_token first = cn_token_take(cursor);
    int32_t value = (int32_t)cn_map_get(constants, cn_token_key(first));
    if (depth > DEEPEST_EXPRESSION)
        return 0;
    if (cn_token_is(first, "(")) {
        value = evaluate(cursor, constants, 0, depth + 1);
        cn_token_accept(cursor, ")");
    } else if (cn_token_is(first, "!") || cn_token_is(first, "-")) {
        const int64_t operand = evaluate(cursor, constants, UNARY_BINDING, depth + 1);
        value = (int32_t)(*first.text == '!' ? !operand : -operand);
    } else if (first.length > 0 && first.length < 16 && *first.text >= '0' && *first.text <= '9') {
        char digits[16] = "";
        value = (int32_t)strtoll(memcpy(digits, first.text, first.length), NULL, 0);
    }
    for (size_t i = 0; i < CN_COUNT(operators);)
        if (operators[i].binding > weakest && cn_token_accept(cursor, operators[i].text)) {
            value = combine(i, value, evaluate(cursor, constants, operators[i].binding, depth + 1));
            i = 0;
        } else {
            i++;
        }
    return value;
}

int32_t cn_glsl_evaluate(cn_token_cursor *cursor, const cn_map *constants)
{
    return evaluate(cursor, constants, 0, 0);
}

static bool is_word_letter(char letter)
{
    return (letter >= '0' && letter <= '9') || ((letter | 32) >= 'a' && (letter | 32) <= 'z') ||
           letter == '_';
}

static bool starts(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* Reads the tokens of a line, which a comment or a backslash may prolong. */
static cornu_status read_line(const char **place, const char *end, cn_tokens *line, cn_error *error)
{
    const char *at = *place;
    for (line->count = 0; at < end && *at != '\n';) {
        const char *start = at++;
        if (starts(start, end, "//") || starts(start, end, "/*")) {
            const char *close = *at++ == '/' ? "\n" : "*/";
            const char *found = memmem(at, (size_t)(end - at), close, strlen(close));
            at = !found ? end : *close == '\n' ? found : found + 2;
        } else if (*start == '\\') {
            at += starts(at, end, "\r\n") ? 2 : starts(at, end, "\n");
        } else if ((unsigned char)*start > ' ') {
            while (is_word_letter(*start) && at < end && is_word_letter(*at))
                at++;
            for (size_t i = 0; i < CN_COUNT(operators); i++)
                at += operators[i].text[1] && starts(start, end, operators[i].text);
            CN_TRY(cn_list_add(line, error, (cn_token){start, (size_t)(at - start)}));
        }
    }
    *place = at + (at < end);
    return CORNU_OK;
}

typedef struct macro {
    size_t first, count; /* in the bodies */
} macro;

typedef enum branch { TAKEN, NOT_YET, OVER } branch;

typedef struct preprocessor {
    cn_map names;
    CN_LIST(macro) macros;
    cn_tokens bodies, line, condition;
    CN_LIST(branch) branches;
    size_t expansions;
    cn_error *error;
} preprocessor;

static cornu_status define(preprocessor *self, cn_token name, cn_token_cursor body)
{
    const macro added = {self->bodies.count, (size_t)(body.end - body.next)};
    while (body.next < body.end)
        CN_TRY(cn_list_add(&self->bodies, self->error, cn_token_take(&body)));
    CN_TRY(cn_list_add(&self->macros, self->error, added));
    return cn_map_set(&self->names, cn_token_key(name), self->macros.count, self->error);
}

static cornu_status expand(preprocessor *self, cn_token_cursor words, int depth, cn_tokens *out)
{
    while (words.next < words.end) {
        cn_token word = cn_token_take(&words);
        const uint64_t found = cn_map_get(&self->names, cn_token_key(word));
        if (found && depth < DEEPEST_MACRO && self->expansions < EXPANSIONS) {
            const macro *known = &self->macros.items[found - 1];
            const cn_token *body = self->bodies.items + known->first;
            self->expansions += known->count;
            CN_TRY(expand(self, (cn_token_cursor){body, body + known->count}, depth + 1, out));
            continue;
        }
        if (cn_token_is(word, "defined")) {
            const bool has_brackets = cn_token_accept(&words, "(");
            const bool is_known = cn_map_get(&self->names, cn_token_key(cn_token_take(&words)));
            word = (cn_token){is_known ? "1" : "0", 1};
            if (has_brackets)
                cn_token_accept(&words, ")");
        }
        CN_TRY(cn_list_add(out, self->error, word));
    }
    return CORNU_OK;
}

static cornu_status test(preprocessor *self, cn_token directive, cn_token_cursor words, bool *holds)
{
    if (cn_token_is(directive, "ifdef") || cn_token_is(directive, "ifndef")) {
        const bool is_known = cn_map_get(&self->names, cn_token_key(cn_token_take(&words)));
        *holds = is_known == cn_token_is(directive, "ifdef");
        return CORNU_OK;
    }
    self->condition.count = 0;
    CN_TRY(expand(self, words, 0, &self->condition));
    const cn_token *first = self->condition.items;
    *holds = self->condition.count == 0 || /* as after #else */
             cn_glsl_evaluate(&(cn_token_cursor){first, first + self->condition.count},
                              &(cn_map){0}) != 0;
    return CORNU_OK;
}

static bool is_active(const preprocessor *self)
{
    return self->branches.count == 0 || self->branches.items[self->branches.count - 1] == TAKEN;
}

static cornu_status obey(preprocessor *self, cn_token_cursor words)
{
    const cn_token directive = cn_token_take(&words);
    const bool opens = directive.length >= 2 && strncmp(directive.text, "if", 2) == 0;
    if (opens)
        CN_TRY(cn_list_add(&self->branches, self->error, is_active(self) ? NOT_YET : OVER));
    if (self->branches.count > 0 &&
        (opens || cn_token_is(directive, "elif") || cn_token_is(directive, "else"))) {
        branch *current = &self->branches.items[self->branches.count - 1];
        bool holds = false;
        CN_TRY(test(self, directive, words, &holds));
        *current = *current != NOT_YET ? OVER : holds ? TAKEN : NOT_YET;
    }
    self->branches.count -= self->branches.count > 0 && cn_token_is(directive, "endif");
    if (!is_active(self) || words.next == words.end)
        return CORNU_OK;
    if (cn_token_is(directive, "version")) {
        const cn_token_cursor number = {words.next, words.next + 1};
        if (cn_token_is(words.end[-1], "es"))
            CN_TRY(define(self, (cn_token){"GL_ES", 5}, number));
        return define(self, (cn_token){"__VERSION__", 11}, number);
    }
    const cn_token name = cn_token_take(&words);
    if (cn_token_is(directive, "undef"))
        return cn_map_set(&self->names, cn_token_key(name), 0, self->error);
    return cn_token_is(directive, "define") ? define(self, name, words) : CORNU_OK;
}

static cornu_status preprocess(preprocessor *self, const char *at, const char *end, cn_tokens *out)
{
    if (!cn_list_reserve(&self->bodies, 1))
        return cn_out_of_memory(self->error);
    while (at < end) {
        CN_TRY(read_line(&at, end, &self->line, self->error));
        if (self->line.count == 0)
            continue;
        cn_token_cursor words = {self->line.items, self->line.items + self->line.count};
        if (cn_token_accept(&words, "#"))
            CN_TRY(obey(self, words));
        else if (is_active(self))
            CN_TRY(expand(self, words, 0, out));
    }
    return CORNU_OK;
}

cornu_status cn_glsl_tokens(const char *source, size_t size, cn_tokens *tokens, cn_error *error)
{
    preprocessor self = {.error = error};
    const cornu_status status = preprocess(&self, source, source + size, tokens);
    cn_map_clear(&self.names);
    free(self.macros.items);
    free(self.bodies.items);
    free(self.line.items);
    free(self.condition.items);
    free(self.branches.items);
    return status;
}
