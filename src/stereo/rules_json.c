/* Rules to and from JSON. People edit these files, so a key that is not known is an error. */
#include "core/field.h"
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
static const char *const layers[] = {[CN_BACKDROP] = "backdrop",
                                     [CN_UNDERLAY] = "underlay",
                                     [CN_SCENE] = "scene",
                                     [CN_OVERLAY] = "overlay"};

const char *cn_layer_name(cn_layer layer)
{
    return layers[layer];
}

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
    if (parameter->is_fixed)
        return json_pack("{ss so* so*}", "name", parameter->name, "transposed", transposed, "when",
                         condition);
    return json_pack("{sI ss ss* so* so*}", "program", (json_int_t)parameter->owner, "name",
                     parameter->name, "shader", unless_empty(shader), "transposed", transposed,
                     "when", condition);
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

/* The first names may be NULL. */
static cornu_status read_choice(const json_t *object, const char *key, const char *const *names,
                                int count, int *choice, cn_error *error)
{
    char text[CN_NAME_SIZE] = "", list[CN_NAME_SIZE] = "";
    CN_TRY(read_text(object, key, text, error));
    for (int i = 0; i < count; i++) {
        if (!names[i])
            continue;
        const size_t length = strlen(list);
        const char *before = length == 0 ? "" : i + 1 < count ? ", " : " or ";
        cn_format(list + length, sizeof list - length, "%s\"%s\"", before, names[i]);
        *choice = strcmp(text, names[i]) == 0 ? i : *choice;
    }
    return value_at(object, key) && *choice == CN_ANY_VALUE
               ? cn_damaged(error, "\"%s\" must be %s", key, list)
               : CORNU_OK;
}

static cornu_status read_target(const json_t *object, int *pass, int *viewport, cn_error *error)
{
    CN_TRY(read_choice(object, "pass", passes, CN_COUNT(passes), pass, error));
    return read_choice(object, "viewport", viewports, CN_COUNT(viewports), viewport, error);
}

static cornu_status read_shader(const json_t *object, uint64_t *shader, cn_error *error)
{
    char digits[CN_NAME_SIZE] = "", *end = NULL;
    CN_TRY(read_text(object, "shader", digits, error));
    *shader = strtoull(digits, &end, 16);
    return *end ? cn_damaged(error, "\"shader\" must be hexadecimal digits") : CORNU_OK;
}

static cornu_status read_effect(const json_t *object, double *strength, double *convergence,
                                cn_error *error)
{
    CN_TRY(read_real(object, "strength", -100, 100, strength, error));
    return read_real(object, "convergence", 0, 1e30, convergence, error);
}

static cornu_status read_condition(json_t *object, cn_condition *when, cn_error *error)
{
    CN_TRY(check_keys(object, "perspective, pass, viewport", error));
    CN_TRY(read_flag(object, "perspective", &when->perspective, error));
    return read_target(object, &when->pass, &when->viewport, error);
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
    CN_TRY(read_whole(object, owner, &parameter->owner, error));
    CN_TRY(read_whole(object, "offset", &parameter->offset, error));
    CN_TRY(read_text(object, "name", parameter->name, error));
    CN_TRY(read_text(object, "block", parameter->block, error));
    return read_shader(object, &parameter->shader, error);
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
    CN_TRY(read_effect(object, &rule->strength, &rule->convergence, error));
    if (value_at(object, "when") &&
        read_condition(json_object_get(object, "when"), &rule->when, error) != CORNU_OK)
        return cn_damaged(error, "\"when\": %s", error->message);
    return CORNU_OK;
}

static cornu_status read_object_number(const json_t *object, const char *key, int64_t *number,
                                       cn_error *error)
{
    uint32_t whole = 0;
    CN_TRY(read_whole(object, key, &whole, error));
    *number = value_at(object, key) ? whole : *number;
    return CORNU_OK;
}

static cornu_status read_draw_rule(json_t *object, cn_draw_rule *rule, cn_error *error)
{
    char numbers[CN_NAME_SIZE] = "0:";
    *rule = CN_ANY_DRAW;
    CN_TRY(check_keys(object,
                      "layer, flat, pass, viewport, program, shader, texture, numbers, strength, "
                      "convergence",
                      error));
    CN_TRY(read_choice(object, "layer", layers, CN_LAYERS, &rule->layer, error));
    CN_TRY(read_flag(object, "flat", &rule->is_flat, error));
    CN_TRY(read_target(object, &rule->pass, &rule->viewport, error));
    CN_TRY(read_object_number(object, "program", &rule->program, error));
    CN_TRY(read_object_number(object, "texture", &rule->texture, error));
    CN_TRY(read_shader(object, &rule->shader, error));
    CN_TRY(read_text(object, "numbers", numbers, error));
    if (cn_parse_frames(numbers, &rule->first, &rule->end, error) != CORNU_OK)
        return cn_damaged(error, "\"numbers\" must be a range such as \"0:6\", not \"%s\"",
                          numbers);
    CN_TRY(read_effect(object, &rule->strength, &rule->convergence, error));
    return isnan(rule->strength) && isnan(rule->convergence)
               ? cn_damaged(error, "give \"strength\" or \"convergence\"")
               : CORNU_OK;
}

static cornu_status read_draw_rules(const json_t *rules, cn_rule_set *profile, cn_error *error)
{
    if (rules && !json_is_array(rules))
        return cn_damaged(error, "\"draws\" must be a list in square brackets");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        cn_draw_rule rule;
        if (read_draw_rule(json_array_get(rules, i), &rule, error) != CORNU_OK)
            return cn_damaged(error, "draw rule %zu: %s", i + 1, error->message);
        CN_TRY(cn_list_add(&profile->draw_rules, error, rule));
    }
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
        root,
        "format, format_version, separation, convergence, sky_pass, rules, draws, made, evidence",
        error));
    profile->separation = profile->convergence = NAN;
    CN_TRY(read_real(root, "separation", -1, 1, &profile->separation, error));
    CN_TRY(read_real(root, "convergence", 0, 1e30, &profile->convergence, error));
    int has_sky_pass = false;
    CN_TRY(read_flag(root, "sky_pass", &has_sky_pass, error));
    profile->has_sky_pass = has_sky_pass;
    for (size_t i = 0; i < json_array_size(rules); i++) {
        cn_rule rule;
        if (read_rule(json_array_get(rules, i), &rule, error) != CORNU_OK)
            return cn_damaged(error, "rule %zu: %s", i + 1, error->message);
        CN_TRY(cn_list_add(&profile->rules, error, rule));
    }
    return read_draw_rules(value_at(root, "draws"), profile, error);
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

void cn_rules_clear(cn_rule_set *profile)
{
    free(profile->rules.items);
    free(profile->draw_rules.items);
    *profile = (cn_rule_set){0};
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
