/* The rules of a profile, and the uploads that they apply to. docs/stereo.md describes the file. */
#ifndef CN_STEREO_RULES_H
#define CN_STEREO_RULES_H

#include "stereo/survey/survey.h"

#include <jansson.h>
#include <math.h>

#define CN_PROFILE_FORMAT "cornu-stereo-profile"
#define CN_USUAL_SEPARATION 0.03
enum { CN_PROFILE_VERSION = 2, CN_ANY_VALUE = -1 };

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

/* Changes how the matrices that rules name are sheared for some draws, and moves flat ones. */
typedef struct cn_draw_rule {
    /* Each is CN_ANY_VALUE, or what a draw must have. A shader of 0 was not given. */
    int layer, is_flat, pass, viewport;
    int64_t program, texture;
    uint64_t shader;
    size_t first, end;            /* of its number in the frame */
    double strength, convergence; /* NaN leaves them as they are */
} cn_draw_rule;

#define CN_ANY_DRAW                                                                                \
    ((cn_draw_rule){CN_ANY_VALUE, CN_ANY_VALUE, CN_ANY_VALUE, CN_ANY_VALUE, CN_ANY_VALUE,          \
                    CN_ANY_VALUE, 0, 0, SIZE_MAX, NAN, NAN})

/* Starts as zeros. */
typedef struct cn_rule_set {
    double separation, convergence; /* NaN where the file has none */
    bool has_sky_pass;
    CN_LIST(cn_rule) rules;
    CN_LIST(cn_draw_rule) draw_rules;
} cn_rule_set;

/* Messages name the file. Clear the rules also after a failure. */
cornu_status cn_rules_read(const char *path, cn_rule_set *profile, cn_error *error);
void cn_rules_clear(cn_rule_set *profile);

/* NULL when memory ran out. */
json_t *cn_rule_to_json(const cn_rule *rule);

const char *cn_pass_name(cn_render_pass pass);
const char *cn_viewport_name(cn_viewport viewport);
const char *cn_layer_name(cn_layer layer);

/* Gives each upload the last rule that applies to it, plus one, or 0; and says of each rule whether
 * it applies to any. Both arrays start as zeros. */
cornu_status cn_rules_apply(const cn_rule_set *profile, const cn_survey *survey,
                            uint32_t *rule_of_upload, bool *is_used, cn_error *error);

bool cn_draw_rule_fits(const cn_draw_rule *rule, const cn_draw *draw, bool is_flat);

/* Replaces the two with the values of each rule that fits the draw, in turn. */
void cn_draw_rules_apply(const cn_rule_set *profile, const cn_draw *draw, bool is_flat,
                         double *strength, double *convergence);

#endif
