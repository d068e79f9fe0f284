/* The rules of a profile, and the uploads that they apply to. docs/stereo.md describes the file. */
#ifndef CN_STEREO_RULES_H
#define CN_STEREO_RULES_H

#include "stereo/survey/survey.h"

#include <jansson.h>

#define CN_PROFILE_FORMAT "cornu-stereo-profile"
#define CN_USUAL_SEPARATION 0.03
enum { CN_PROFILE_VERSION = 1, CN_ANY_VALUE = -1 };

/* Each is CN_ANY_VALUE, or what an upload must have. */
typedef struct cn_condition {
    int perspective, pass, viewport;
} cn_condition;

typedef struct cn_rule {
    /* Empty texts and a shader of 0 were not given. */
    cn_parameter parameter;
    bool has_owner;
    cn_condition when;
    bool is_transposed;
    double strength;
    double convergence; /* NaN for the profile's */
} cn_rule;

/* Starts as zeros; release with free(rules.items). */
typedef struct cn_rule_set {
    double separation, convergence; /* NaN where the file has none */
    CN_LIST(cn_rule) rules;
} cn_rule_set;

/* Messages name the file. */
cornu_status cn_rules_read(const char *path, cn_rule_set *profile, cn_error *error);

/* NULL when memory ran out. */
json_t *cn_rule_to_json(const cn_rule *rule);

const char *cn_pass_name(cn_render_pass pass);
const char *cn_viewport_name(cn_viewport viewport);

/* Gives each upload the last rule that applies to it, plus one, or 0; and says of each rule whether
 * it applies to any. Both arrays start as zeros. */
cornu_status cn_rules_apply(const cn_rule_set *profile, const cn_survey *survey,
                            uint32_t *rule_of_upload, bool *is_used, cn_error *error);

#endif
