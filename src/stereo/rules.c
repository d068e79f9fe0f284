#include "stereo/rules.h"

#include <string.h>

/* "m" names every element of an array m. */
static bool has_name(const cn_parameter *parameter, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(parameter->name, name, length) == 0 &&
           (parameter->name[length] == '\0' || parameter->name[length] == '[');
}

/* In all but the number of the program or buffer. */
static bool describes(const cn_parameter *wanted, const cn_parameter *parameter)
{
    if (wanted->is_in_buffer != parameter->is_in_buffer)
        return false;
    if (wanted->is_in_buffer)
        return wanted->offset == parameter->offset &&
               (!*wanted->block || strcmp(wanted->block, parameter->block) == 0);
    return has_name(parameter, wanted->name) &&
           (!wanted->shader || wanted->shader == parameter->shader);
}

static bool allows(int64_t wanted, int64_t value)
{
    return wanted == CN_ANY_VALUE || wanted == value;
}

static bool holds(cn_condition when, const cn_upload *upload)
{
    return allows(when.perspective, upload->shape.is_perspective) &&
           allows(when.pass, upload->pass) && allows(when.viewport, upload->viewport);
}

/* Numbers differ between recordings of one program, but shaders and the names of blocks do not. */
static bool goes_by_number(const cn_rule *rule, const cn_survey *survey)
{
    const cn_parameter *wanted = &rule->parameter;
    bool is_there = !wanted->shader && !*wanted->block;
    for (size_t i = 0; !is_there && i < survey->parameters.count; i++)
        is_there = survey->parameters.items[i].owner == wanted->owner &&
                   describes(wanted, &survey->parameters.items[i]);
    return rule->has_owner && is_there;
}

cornu_status cn_rules_apply(const cn_rule_set *profile, const cn_survey *survey,
                            uint32_t *rule_of_upload, bool *is_used, cn_error *error)
{
    cn_numbers *rules_of = calloc(survey->parameters.count, sizeof *rules_of);
    cornu_status status = rules_of ? CORNU_OK : cn_out_of_memory(error);
    for (uint32_t index = 0; status == CORNU_OK && index < profile->rules.count; index++) {
        const cn_rule *rule = &profile->rules.items[index];
        const bool by_number = goes_by_number(rule, survey);
        for (size_t i = 0; status == CORNU_OK && i < survey->parameters.count; i++) {
            const cn_parameter *parameter = &survey->parameters.items[i];
            if ((!by_number || parameter->owner == rule->parameter.owner) &&
                describes(&rule->parameter, parameter))
                status = cn_list_add(&rules_of[i], error, index);
        }
    }
    for (size_t i = 0; status == CORNU_OK && i < survey->uploads.count; i++) {
        const cn_upload *upload = &survey->uploads.items[i];
        const cn_numbers *rules = &rules_of[upload->parameter];
        for (size_t j = 0; j < rules->count; j++)
            if (holds(profile->rules.items[rules->items[j]].when, upload)) {
                rule_of_upload[i] = rules->items[j] + 1;
                is_used[rules->items[j]] = true;
            }
    }
    for (size_t i = 0; rules_of && i < survey->parameters.count; i++)
        free(rules_of[i].items);
    free(rules_of);
    return status;
}

bool cn_draw_rule_fits(const cn_draw_rule *rule, const cn_draw *draw, bool is_flat)
{
    return allows(rule->layer, draw->layer) && allows(rule->is_flat, is_flat) &&
           allows(rule->pass, draw->pass) && allows(rule->viewport, draw->viewport) &&
           allows(rule->program, draw->program) && allows(rule->texture, draw->texture) &&
           (!rule->shader || rule->shader == draw->shader) && draw->number >= rule->first &&
           draw->number < rule->end;
}

void cn_draw_rules_apply(const cn_rule_set *profile, const cn_draw *draw, bool is_flat,
                         double *strength, double *convergence)
{
    for (size_t i = 0; i < profile->draw_rules.count; i++) {
        const cn_draw_rule *rule = &profile->draw_rules.items[i];
        if (!cn_draw_rule_fits(rule, draw, is_flat))
            continue;
        *strength = isnan(rule->strength) ? *strength : rule->strength;
        *convergence = isnan(rule->convergence) ? *convergence : rule->convergence;
    }
}
