/* The comments at the head of Candy's templates, which say how to run them:
 *
 *   %TemLibName: HoleFiller
 *   %CNNModel:   Single-layer, CT-CNN
 *   %Setting:    Input:P, IniState:1, Boundary:Fixed(0)
 *
 * They are comments, so what cannot be understood stays unsaid. */
#include "io/template_formats.h"

#include "core/text.h"

#include <ctype.h>
#include <string.h>

typedef struct note {
    char text[256]; /* in lower case, without spaces */
} note;

/* What follows "%key:" on its line; empty if there is no such line. */
static note note_of(const char *text, const char *end, const char *key)
{
    note line;
    for (const char *at = text; (at = memchr(at, '%', (size_t)(end - at)));) {
        size_t length = 0;
        for (; at < end && *at != '\n' && *at != '\r'; at++)
            if (!strchr("% \t", *at) && length + 1 < sizeof line.text)
                line.text[length++] = (char)tolower((unsigned char)*at);
        line.text[length] = '\0';
        if (strncmp(line.text, key, strlen(key)) == 0) {
            memmove(line.text, line.text + strlen(key), length + 1 - strlen(key));
            return line;
        }
    }
    return (note){""};
}

/* Of "key:value" between commas. */
static note field_of(const note *setting, const char *key)
{
    const char *at = strstr(setting->text, key);
    note value = {""};
    if (at)
        cn_format(value.text, sizeof value.text, "%.*s", (int)strcspn(at + strlen(key), ",;"),
                  at + strlen(key));
    return value;
}

/* A number, alone or as in Fixed(0) and Arbitrary(0). */
static bool number_of(note value, double *number)
{
    const char *bracket = strchr(value.text, '(');
    value.text[strcspn(value.text, ")")] = '\0';
    return cn_template_number(bracket ? bracket + 1 : value.text, number);
}

static bool is_picture(const note *value)
{
    return value->text[0] == 'p' &&
           strspn(value->text + 1, "0123456789") == strlen(value->text + 1);
}

static bool is_of_no_account(const note *value)
{
    return strcmp(value->text, "-") == 0 || strncmp(value->text, "arbitrary", 9) == 0;
}

static void read_boundary(const note *value, cn_template *template)
{
    cn_boundary boundary = {CN_BOUNDARY_FIXED, 0};
    cn_error ignored;
    const bool is_known =
        (number_of(*value, &boundary.value) && boundary.value >= -1 && boundary.value <= 1) ||
        cn_boundary_parse(value->text, &boundary, &ignored) == CORNU_OK;
    template->has_noted_boundary = is_known &&template->boundary.kind == CN_BOUNDARY_UNSAID;
    if (template->has_noted_boundary)
        template->boundary = boundary;
}

/* The image is the picture that feeds u, or else the one that feeds x. */
static void read_ports(const note *setting, cn_template *template)
{
    const note input = field_of(setting, "input:"), initial = field_of(setting, "inistate:");
    const note bias = field_of(setting, "biasmap:"), mask = field_of(setting, "fixedstatemap:");
    const note *image = is_picture(&input) ? &input : &initial;
    cn_template_port state = {CN_PORT_UNSAID, 0};
    if (is_picture(&initial))
        state.kind = strcmp(initial.text, image->text) == 0 ? CN_PORT_IMAGE : CN_PORT_SECOND_IMAGE;
    else if (number_of(initial, &state.value) || is_of_no_account(&initial))
        state.kind = CN_PORT_CONSTANT;
    for (int i = 0; i < template->layer_count; i++)
        template->layers[i].state = state;
    if (number_of(input, &template->input.value))
        template->input.kind = CN_PORT_CONSTANT;
    if (is_picture(&bias))
        template->bias_map =
            strcmp(bias.text, image->text) == 0 ? CN_BIAS_FROM_IMAGE : CN_BIAS_REQUIRED;
    template->needs_mask = is_picture(&mask);
}

void cn_template_read_notes(const char *text, const char *end, cn_template *template)
{
    const note twin = note_of(text, end, "temlibname:"), setting = note_of(text, end, "setting:");
    const note model = note_of(text, end, "cnnmodel:"), purpose = note_of(text, end, "function:");
    const note input = field_of(&setting, "input:"), boundary = field_of(&setting, "boundary:");
    cn_format(template->twin, sizeof template->twin, "%.*s", (int)strcspn(twin.text, ".("),
              twin.text);
    /* Weights that read an input which is said not to matter are not those that the notes are for.
     */
    if (is_of_no_account(&input) && cn_template_reads_input(template))
        return;
    if (strstr(model.text, "dt-cnn")) {
        template->dt = 1;
        template->is_binary = !strstr(purpose.text, "piecewise-linear");
    }
    read_boundary(&boundary, template);
    read_ports(&setting, template);
}
