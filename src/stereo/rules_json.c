/* Rules to and from JSON. People edit these files, so a key that is not known is an error. */
#include "core/text.h"
#include "io/unicode.h"
#include "stereo/rules.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const passes[] = {
    [CN_DEPTH_PASS] = "depth", [CN_TEXTURE_PASS] = "texture", [CN_SCREEN_PASS] = "screen"};
static const char *const viewports[] = {[CN_OTHER_VIEWPORT] = "other",
                                        [CN_SCALED_VIEWPORT] = "scaled",
                                        [CN_WINDOW_VIEWPORT] = "window"};

const char *cn_pass_name(cn_render_pass pass)
{
    return passes[pass];
}

const char *cn_viewport_name(cn_viewport viewport)
{
    return viewports[viewport];
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

json_t *cn_rule_to_json(const cn_rule *rule)
{
    const cn_parameter *parameter = &rule->parameter;
    const cn_condition when = rule->when;
    char shader[24] = "";
    if (parameter->shader)
        cn_format(shader, sizeof shader, "%016" PRIx64, parameter->shader);
    const bool is_narrowed = when.perspective != CN_ANY_VALUE || when.pass != CN_ANY_VALUE ||
                             when.viewport != CN_ANY_VALUE;
    json_t *condition =
        is_narrowed
            ? json_pack("{so* ss* ss*}", "perspective",
                        when.perspective == CN_ANY_VALUE ? NULL : json_boolean(when.perspective),
                        "pass", when.pass == CN_ANY_VALUE ? NULL : passes[when.pass], "viewport",
                        when.viewport == CN_ANY_VALUE ? NULL : viewports[when.viewport])
            : NULL;
    if (is_narrowed && !condition)
        return NULL;
    json_t *transposed = rule->is_transposed ? json_true() : NULL;
    if (parameter->is_in_buffer)
        return json_pack("{sI sI ss ss* so* so*}", "buffer", (json_int_t)parameter->owner, "offset",
                         (json_int_t)parameter->offset, "block", parameter->block, "member",
                         unless_empty(parameter->name), "transposed", transposed, "when",
                         condition);
    return json_pack("{sI ss ss* so* so* so* ss*}", "program", (json_int_t)parameter->owner, "name",
                     parameter->name, "shader", unless_empty(shader), "transposed", transposed,
                     "when", condition, "convergence",
                     parameter->is_for_sky ? json_integer(0) : NULL, "note",
                     parameter->is_for_sky ? "a sky, at infinity" : NULL);
}

/* `known` is like "a, b". Every object may also have a "note". */
static cornu_status check_keys(json_t *object, const char *known, cn_error *error)
{
    if (!json_is_object(object))
        return cn_damaged(error, "expected keys and values in braces");
    for (void *place = json_object_iter(object); place;
         place = json_object_iter_next(object, place)) {
        char list[256], key[CN_NAME_SIZE];
        cn_format(list, sizeof list, ", %s, note,", known);
        if (!strstr(list, cn_format(key, sizeof key, ", %s,", json_object_iter_key(place))))
            return cn_damaged(error, "there is no key \"%s\"; there are %s and note",
                              json_object_iter_key(place), known);
    }
    return CORNU_OK;
}

/* These leave the result as it is when the key is absent or null. */
static const json_t *value_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static cornu_status read_real(const json_t *object, const char *key, double least, double most,
                              double *number, cn_error *error)
{
    const json_t *value = value_at(object, key);
    const char *text = json_string_value(value), *end = "";
    if (!value)
        return CORNU_OK;
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    if (text && *text)
        *number = cn_parse_number(text, &end);
    if (*end || !(*number >= least && *number <= most))
        return cn_damaged(error, "\"%s\" must be a number from %.10g to %.10g", key, least, most);
    return CORNU_OK;
}

static cornu_status read_whole(const json_t *object, const char *key, uint32_t *whole,
                               cn_error *error)
{
    double number = *whole;
    CN_TRY(read_real(object, key, 0, UINT32_MAX, &number, error));
    *whole = (uint32_t)number;
    return *whole == number ? CORNU_OK : cn_damaged(error, "\"%s\" must be a whole number", key);
}

static cornu_status read_text(const json_t *object, const char *key, char text[CN_NAME_SIZE],
                              cn_error *error)
{
    const json_t *value = value_at(object, key);
    if (value && !json_is_string(value))
        return cn_damaged(error, "\"%s\" must be text in quotes", key);
    if (value)
        cn_format(text, CN_NAME_SIZE, "%s", json_string_value(value));
    return CORNU_OK;
}

static cornu_status read_flag(const json_t *object, const char *key, int *flag, cn_error *error)
{
    const json_t *value = value_at(object, key);
    if (value && !json_is_boolean(value))
        return cn_damaged(error, "\"%s\" must be true or false, without quotes", key);
    *flag = value ? json_is_true(value) : *flag;
    return CORNU_OK;
}

static cornu_status read_one_of_three(const json_t *object, const char *key,
                                      const char *const *names, int first, int *choice,
                                      cn_error *error)
{
    char text[CN_NAME_SIZE] = "";
    CN_TRY(read_text(object, key, text, error));
    for (int i = first; i < first + 3; i++)
        *choice = strcmp(text, names[i]) == 0 ? i : *choice;
    if (value_at(object, key) && *choice == CN_ANY_VALUE)
        return cn_damaged(error, "\"%s\" must be \"%s\", \"%s\" or \"%s\"", key, names[first],
                          names[first + 1], names[first + 2]);
    return CORNU_OK;
}

static cornu_status read_condition(json_t *object, cn_condition *when, cn_error *error)
{
    CN_TRY(check_keys(object, "perspective, pass, viewport", error));
    CN_TRY(read_flag(object, "perspective", &when->perspective, error));
    CN_TRY(read_one_of_three(object, "pass", passes, CN_DEPTH_PASS, &when->pass, error));
    return read_one_of_three(object, "viewport", viewports, 0, &when->viewport, error);
}

static cornu_status read_parameter(const json_t *object, cn_rule *rule, cn_error *error)
{
    cn_parameter *parameter = &rule->parameter;
    const bool in_buffer = value_at(object, "buffer") || value_at(object, "block");
    const char *owner = in_buffer ? "buffer" : "program";
    if (!value_at(object, in_buffer ? "offset" : "name") ||
        (in_buffer ? value_at(object, "program") || value_at(object, "shader")
                   : value_at(object, "offset") != NULL))
        return cn_damaged(error, "give \"program\" and \"name\", or \"buffer\" and \"offset\"");
    parameter->is_in_buffer = in_buffer;
    rule->has_owner = value_at(object, owner);
    char shader[CN_NAME_SIZE] = "", *end = NULL;
    CN_TRY(read_whole(object, owner, &parameter->owner, error));
    CN_TRY(read_whole(object, "offset", &parameter->offset, error));
    CN_TRY(read_text(object, "name", parameter->name, error));
    CN_TRY(read_text(object, "block", parameter->block, error));
    CN_TRY(read_text(object, "shader", shader, error));
    parameter->shader = strtoull(shader, &end, 16);
    return *end ? cn_damaged(error, "\"shader\" must be hexadecimal digits") : CORNU_OK;
}

static cornu_status read_rule(json_t *object, cn_rule *rule, cn_error *error)
{
    *rule = (cn_rule){
        .when = {CN_ANY_VALUE, CN_ANY_VALUE, CN_ANY_VALUE}, .strength = 1, .convergence = NAN};
    int is_transposed = false;
    CN_TRY(check_keys(object,
                      "program, name, shader, buffer, offset, block, member, when, transposed, "
                      "strength, convergence",
                      error));
    CN_TRY(read_parameter(object, rule, error));
    CN_TRY(read_flag(object, "transposed", &is_transposed, error));
    rule->is_transposed = is_transposed;
    CN_TRY(read_real(object, "strength", -100, 100, &rule->strength, error));
    CN_TRY(read_real(object, "convergence", 0, 1e30, &rule->convergence, error));
    if (value_at(object, "when") &&
        read_condition(json_object_get(object, "when"), &rule->when, error) != CORNU_OK)
        return cn_damaged(error, "\"when\": %s", error->message);
    return CORNU_OK;
}

static cornu_status read_profile(json_t *root, cn_rule_set *profile, cn_error *error)
{
    const json_t *rules = json_object_get(root, "rules");
    char format[CN_NAME_SIZE] = CN_PROFILE_FORMAT;
    uint32_t version = 1;
    CN_TRY(read_text(root, "format", format, error));
    if (strcmp(format, CN_PROFILE_FORMAT) != 0)
        return cn_damaged(error, "this is not a stereo profile, but has the format %s", format);
    CN_TRY(read_whole(root, "format_version", &version, error));
    if (version > CN_PROFILE_VERSION)
        return cn_damaged(error, "it has format version %u, which needs a later release than %s",
                          version, cornu_version());
    if (!json_is_array(rules))
        return cn_damaged(error, "this is not a stereo profile: it has no list \"rules\"");
    CN_TRY(check_keys(
        root, "format, format_version, separation, convergence, rules, made, evidence", error));
    profile->separation = profile->convergence = NAN;
    CN_TRY(read_real(root, "separation", -1, 1, &profile->separation, error));
    CN_TRY(read_real(root, "convergence", 0, 1e30, &profile->convergence, error));
    for (size_t i = 0; i < json_array_size(rules); i++) {
        cn_rule rule;
        if (read_rule(json_array_get(rules, i), &rule, error) != CORNU_OK)
            return cn_damaged(error, "rule %zu: %s", i + 1, error->message);
        CN_TRY(cn_list_add(&profile->rules, error, rule));
    }
    return CORNU_OK;
}

static cornu_status parse(const char *text, size_t size, cn_rule_set *profile, cn_error *error)
{
    char *converted = NULL;
    CN_TRY(cn_as_utf8(&text, &size, &converted, error));
    json_error_t problem;
    json_t *root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
    free(converted);
    if (!root)
        return cn_damaged(error, "not valid JSON: line %d, column %d: %s", problem.line,
                          problem.column, problem.text);
    const cornu_status status = read_profile(root, profile, error);
    json_decref(root);
    return status;
}

cornu_status cn_rules_read(const char *path, cn_rule_set *profile, cn_error *error)
{
    cn_source source = {0};
    char *text = NULL;
    size_t size = 0;
    cornu_status status = cn_source_open(path, &source, error);
    if (status == CORNU_OK)
        status = cn_source_load(&source, &text, &size, error);
    if (status == CORNU_OK)
        status = parse(text, size, profile, error);
    cn_source_close(&source);
    free(text);
    return status == CORNU_OK ? status : cn_fail(error, status, "%s: %s", path, error->message);
}
