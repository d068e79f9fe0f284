/* Tells the formats of templates apart, and builds and examines their terms. */
#include "io/template_formats.h"

#include <ctype.h>
#include <string.h>

/* Closer points would make a slope that floats cannot hold. */
#define LEAST_PIECE 1e-9

cornu_status cn_template_parse(const char *text, const char *entry, cn_template *template,
                               cn_error *error)
{
    /* JSON, also where a comment or a code fence before it makes it invalid. */
    const bool is_json = strspn(text + strspn(text, " \t\r\n"), "{/`") > 0;
    const bool is_library = !is_json && cn_text_is_matcnn(text);
    *template = (cn_template){.layer_count = 1, .is_foreign = !is_json};
    if (entry && !is_library)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "the file holds one template; an entry is for a library of MatCNN");
    if (is_json)
        return cn_template_parse_json(text, template, error);
    template->boundary.kind = CN_BOUNDARY_UNSAID;
    for (int i = 0; i < CN_MOST_LAYERS; i++)
        template->layers[i].state.kind = CN_PORT_UNSAID;
    return is_library ? cn_template_parse_matcnn(text, entry, template, error)
                      : cn_template_parse_keywords(text, template, error);
}

cornu_status cn_template_add_term(cn_template *template, const cn_template_term *term,
                                  cn_error *error)
{
    if (cn_matrix_is_zero(term->weights))
        return CORNU_OK;
    if (template->term_count == CN_MOST_TERMS)
        return cn_fail(error, CORNU_ERROR_DATA, "a template has at most %d terms beside A and B",
                       CN_MOST_TERMS);
    template->terms[template->term_count++] = *term;
    return CORNU_OK;
}

cornu_status cn_function_fill(cn_template_function *function, bool is_stepped,
                              const double *numbers, int count, cn_error *error)
{
    if (count % 2 || count < 4 || count > 2 * CN_MOST_POINTS)
        return cn_fail(error, CORNU_ERROR_DATA, "a function needs from 2 to %d points of x and y",
                       CN_MOST_POINTS);
    *function = (cn_template_function){.count = count / 2, .is_stepped = is_stepped};
    for (int i = 0; i < function->count; i++) {
        function->x[i] = numbers[2 * i];
        function->y[i] = numbers[2 * i + 1];
        /* The last step goes on for ever, wherever it is said to end. */
        const bool counts = i > 0 && !(is_stepped && i == function->count - 1);
        if (counts && function->x[i] < function->x[i - 1] + LEAST_PIECE)
            return cn_fail(error, CORNU_ERROR_DATA,
                           "the points of a function must go from left to right, but %g follows %g",
                           function->x[i], function->x[i - 1]);
    }
    return CORNU_OK;
}

cornu_status cn_function_from_list(cn_template_function *function, const double *numbers, int count,
                                   cn_error *error)
{
    if (count < 2 || (numbers[0] != 0 && numbers[0] != 1) || 2 * numbers[1] != count - 2)
        return cn_fail(
            error, CORNU_ERROR_DATA,
            "a function is 0 (steps) or 1 (lines), a count, and so many pairs of x and y");
    return cn_function_fill(function, numbers[0] == 0, numbers + 2, count - 2, error);
}

bool cn_signal_of_letter(char letter, int layer, cn_template_signal *signal)
{
    const int lower = tolower((unsigned char)letter);
    *signal = (cn_template_signal){CN_SIGNAL_INPUT, 0};
    if (lower == 'x' || lower == 'y')
        *signal = (cn_template_signal){lower == 'x' ? CN_SIGNAL_STATE : CN_SIGNAL_OUTPUT, layer};
    return lower == 'u' || lower == 'x' || lower == 'y';
}

static bool term_reads_input(const cn_template_term *term)
{
    return term->source.kind == CN_SIGNAL_INPUT || cn_term_centre(term).kind == CN_SIGNAL_INPUT;
}

bool cn_template_reads_input(const cn_template *template)
{
    bool reads = false;
    for (int i = 0; i < template->layer_count; i++)
        reads |= !cn_matrix_is_zero(template->layers[i].control);
    for (int i = 0; i < template->term_count; i++)
        reads |= term_reads_input(&template->terms[i]);
    return reads;
}

bool cn_template_needs_previous(const cn_template *template)
{
    bool needs = false;
    for (int i = 0; i < template->term_count; i++)
        needs |= template->terms[i].delay > 0 && term_reads_input(&template->terms[i]);
    return needs;
}
