#include "stereo/findings.h"

#include "core/text.h"
#include "stereo/pictures.h"
#include "stereo/rules.h"

#include <math.h>

// clang-format off
enum { PROGRAM, BUFFER, OFFSET, NAME, VALUES, PASS, VIEWPORT, VERDICT, REASON, UPLOADS, FRAME,
       CHANGED, DISTANCE, RATIO, SHIFT_SCORE, JOINT_SCORE, WITH, WITHOUT, COLUMNS };
// clang-format on

static const cn_column_spec columns[COLUMNS] = {
    [PROGRAM] = {"program", CORNU_COLUMN_INTEGER},
    [BUFFER] = {"buffer", CORNU_COLUMN_INTEGER},
    [OFFSET] = {"offset", CORNU_COLUMN_INTEGER},
    [NAME] = {"name", CORNU_COLUMN_TEXT},
    [VALUES] = {"values", CORNU_COLUMN_TEXT},
    [PASS] = {"pass", CORNU_COLUMN_TEXT},
    [VIEWPORT] = {"viewport", CORNU_COLUMN_TEXT},
    [VERDICT] = {"verdict", CORNU_COLUMN_TEXT},
    [REASON] = {"reason", CORNU_COLUMN_TEXT},
    [UPLOADS] = {"uploads", CORNU_COLUMN_INTEGER},
    [FRAME] = {"frame", CORNU_COLUMN_INTEGER},
    [CHANGED] = {"changed_px", CORNU_COLUMN_INTEGER},
    [DISTANCE] = {"histogram_distance", CORNU_COLUMN_REAL},
    [RATIO] = {"keypoint_ratio", CORNU_COLUMN_REAL},
    [SHIFT_SCORE] = {"shift_score", CORNU_COLUMN_REAL},
    [JOINT_SCORE] = {"joint_score", CORNU_COLUMN_REAL},
    [WITH] = {"unexplained_with_px", CORNU_COLUMN_INTEGER},
    [WITHOUT] = {"unexplained_without_px", CORNU_COLUMN_INTEGER}};

static const char *const reasons[] = {[CN_UNSEEN] = "has no visible effect",
                                      [CN_NOT_PERSPECTIVE] = "has no perspective",
                                      [CN_DISSIMILAR] = "makes the picture dissimilar",
                                      [CN_MISPLACES] = "spoils the shifted picture",
                                      [CN_SIMILAR] = "keeps the picture similar",
                                      [CN_SHIFTS] = "shifts what it draws exactly",
                                      [CN_LIKE_CAMERA] =
                                          "is out of sight but has the camera's values"};

/* In the last row. NaN means that it does not apply, which is -1 among integers. */
static void set_cell(cornu_table *table, int column, double number)
{
    if (columns[column].type == CORNU_COLUMN_REAL)
        table->columns[column].reals[table->rows - 1] = round(number * 1e4) / 1e4;
    else
        table->columns[column].integers[table->rows - 1] = isnan(number) ? -1 : (int64_t)number;
}

static cornu_status add_row(cornu_table *table, const cn_parameter *parameter,
                            const char *texts[COLUMNS], cn_error *error)
{
    char name[2 * CN_NAME_SIZE];
    texts[NAME] = cn_format(name, sizeof name, "%s%s%s", parameter->block,
                            *parameter->block && *parameter->name ? "." : "", parameter->name);
    CN_TRY(cn_table_resize(table, table->rows + 1, error));
    for (int column = 0; column < COLUMNS; column++)
        if (columns[column].type != CORNU_COLUMN_TEXT)
            set_cell(table, column, NAN);
        else if (texts[column])
            CN_TRY(cn_table_set_text(table, (size_t)column, table->rows - 1, texts[column], error));
    texts[NAME] = NULL;
    if (!parameter->is_fixed)
        set_cell(table, parameter->is_in_buffer ? BUFFER : PROGRAM, parameter->owner);
    if (parameter->is_in_buffer)
        set_cell(table, OFFSET, parameter->offset);
    return CORNU_OK;
}

static cornu_status add_candidate(cornu_table *table, const cn_parameter *parameter,
                                  const cn_candidate *candidate, cn_error *error)
{
    const cn_upload_kind kind = candidate->kind;
    const char *texts[COLUMNS] = {[VALUES] = !kind.is_perspective       ? "affine"
                                             : candidate->is_transposed ? "transposed perspective"
                                                                        : "perspective",
                                  [PASS] = kind.is_perspective ? cn_pass_name(kind.pass) : NULL,
                                  [VIEWPORT] =
                                      kind.is_perspective ? cn_viewport_name(kind.viewport) : NULL,
                                  [VERDICT] = cn_is_accepted(candidate) ? "shear" : "leave",
                                  [REASON] = reasons[candidate->verdict]};
    CN_TRY(add_row(table, parameter, texts, error));
    if (candidate->groups > 1)
        set_cell(table, parameter->is_in_buffer ? BUFFER : PROGRAM, NAN);
    set_cell(table, UPLOADS, (double)candidate->uploads);
    set_cell(table, FRAME, candidate->frame);
    set_cell(table, CHANGED, (double)candidate->changed_px);
    set_cell(table, DISTANCE, candidate->similarity.histogram_distance);
    set_cell(table, RATIO, candidate->similarity.keypoint_ratio);
    set_cell(table, SHIFT_SCORE, cn_effect_score(candidate->alone));
    set_cell(table, JOINT_SCORE, cn_effect_score(candidate->jointly));
    if (candidate->jointly.is_measured) {
        set_cell(table, WITH, (double)candidate->jointly.unexplained_with);
        set_cell(table, WITHOUT, (double)candidate->jointly.unexplained_without);
    }
    return CORNU_OK;
}

static cornu_status add_parameter(cornu_table *table, const cn_survey *survey,
                                  const cn_candidates *candidates, size_t index, cn_error *error)
{
    const cn_parameter *parameter = &survey->parameters.items[index];
    bool is_used = false;
    for (size_t i = 0; i < candidates->groups.count; i++)
        is_used |= candidates->groups.items[i].parameter == index;
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->items[i].parameter == index)
            CN_TRY(add_candidate(table, parameter, &candidates->items[i], error));
    const bool is_square = parameter->columns == 4 && parameter->rows == 4;
    const char *texts[COLUMNS] = {
        [VERDICT] = "leave", [REASON] = is_square ? "is never drawn with" : "is not 4x4"};
    return is_used ? CORNU_OK : add_row(table, parameter, texts, error);
}

cornu_status cn_evidence_table(const cn_survey *survey, const cn_candidates *candidates,
                               cornu_table **table, cn_error *error)
{
    CN_TRY(cn_table_create(columns, COLUMNS, table, error));
    for (size_t i = 0; i < survey->parameters.count; i++)
        CN_TRY(add_parameter(*table, survey, candidates, i, error));
    return CORNU_OK;
}

static bool add_cell(json_t *object, const cn_column *column, size_t row)
{
    json_t *cell = NULL;
    if (column->type == CORNU_COLUMN_TEXT && column->texts[row])
        cell = json_string(column->texts[row]);
    else if (column->type == CORNU_COLUMN_INTEGER && column->integers[row] >= 0)
        cell = json_integer(column->integers[row]);
    else if (column->type == CORNU_COLUMN_REAL && !isnan(column->reals[row]))
        cell = json_real(column->reals[row]);
    else
        return true;
    return json_object_set_new(object, column->name, cell) == 0;
}

static json_t *row_to_json(const cornu_table *table, size_t row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        if (!add_cell(object, &table->columns[i], row)) {
            json_decref(object);
            return NULL;
        }
    return object;
}

/* Gives NULL, having released the list, if the item cannot be added. */
static json_t *with_item(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *cn_evidence_to_json(const cornu_table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; rows && row < table->rows; row++)
        rows = with_item(rows, row_to_json(table, row));
    return rows;
}

/* The tests that a condition makes. */
enum { BY_VALUES = 1, BY_VIEWPORT = 2, BY_PASS = 4, BY_ALL = 7 };

/* Groups without perspective hold uploads of any pass. */
static bool separates(int tests, cn_upload_kind a, cn_upload_kind b)
{
    if (a.is_perspective != b.is_perspective)
        return tests & BY_VALUES;
    return (tests & BY_VIEWPORT && a.viewport != b.viewport) ||
           (tests & BY_PASS && a.pass != b.pass);
}

/* The simplest that keeps out the parameter's groups with another verdict. */
static int tests_for(const cn_candidates *candidates, const cn_group *group)
{
    const cn_candidate *own = &candidates->items[group->candidate];
    int tests = 0;
    for (size_t i = 0; tests < BY_ALL && i < candidates->groups.count;) {
        const cn_group *other = &candidates->groups.items[i];
        const cn_candidate *judged = &candidates->items[other->candidate];
        const bool intrudes =
            other->parameter == group->parameter && !separates(tests, group->kind, other->kind) &&
            (!cn_is_accepted(judged) || judged->is_transposed != own->is_transposed);
        tests += intrudes;
        i = intrudes ? 0 : i + 1;
    }
    return tests;
}

json_t *cn_accepted_rules(const cn_survey *survey, const cn_candidates *candidates)
{
    json_t *rules = json_array();
    for (size_t i = 0; rules && i < candidates->groups.count; i++) {
        const cn_group *group = &candidates->groups.items[i];
        if (!cn_is_accepted(&candidates->items[group->candidate]))
            continue;
        /* In another recording, the same fixed-function matrix is sure to draw a HUD as well. */
        const int tests = tests_for(candidates, group) |
                          (survey->parameters.items[group->parameter].is_fixed ? BY_VALUES : 0);
        json_t *rule = cn_rule_to_json(
            &(cn_rule){survey->parameters.items[group->parameter],
                       .when = {tests & BY_VALUES ? group->kind.is_perspective : CN_ANY_VALUE,
                                tests & BY_PASS ? group->kind.pass : CN_ANY_VALUE,
                                tests & BY_VIEWPORT ? group->kind.viewport : CN_ANY_VALUE},
                       .is_transposed = candidates->items[group->candidate].is_transposed});
        bool is_new = true;
        for (size_t j = 0; is_new && j < json_array_size(rules); j++)
            is_new = !json_equal(rule, json_array_get(rules, j));
        if (is_new)
            rules = with_item(rules, rule);
        else
            json_decref(rule);
    }
    return rules;
}

double cn_to_three_digits(double number)
{
    char digits[32];
    return isfinite(number) ? cn_parse_number(cn_format(digits, sizeof digits, "%.3g", number),
                                              &(const char *){NULL})
                            : number;
}

json_t *cn_placement_rules(const cn_placement *placement)
{
    json_t *rules = json_array();
    for (cn_layer layer = 0; layer < CN_LAYERS; layer++) {
        const double convergence = cn_to_three_digits(placement->convergences[layer]);
        const bool with_cameras = !isnan(convergence);
        const bool with_flats = layer == CN_BACKDROP && placement->moves_flat_backdrops;
        if (with_cameras || with_flats)
            rules = with_item(
                rules, json_pack("{ss so* so}", "layer", cn_layer_name(layer), "flat",
                                 with_cameras && with_flats ? NULL : json_boolean(with_flats),
                                 "convergence",
                                 convergence > 0 ? json_real(convergence) : json_integer(0)));
    }
    if (placement->sky_draws > 0)
        rules = with_item(rules, json_pack("{so sb si}", "numbers",
                                           json_sprintf("0:%u", placement->sky_draws), "flat",
                                           false, "convergence", 0));
    return rules;
}

/* JSON has no infinity. */
static json_t *depth_to_json(double depth)
{
    return isfinite(depth) ? json_real(cn_to_three_digits(depth)) : json_null();
}

json_t *cn_depths_to_json(const cn_placement *placement)
{
    json_t *layers = json_object();
    for (cn_layer layer = 0; layers && layer < CN_LAYERS; layer++) {
        const cn_seen_depths depths = placement->depths[layer];
        if (depths.details > 0 &&
            json_object_set_new(layers, cn_layer_name(layer),
                                json_pack("[ooo]", depth_to_json(depths.w1),
                                          depth_to_json(depths.w25), depth_to_json(depths.w75)))) {
            json_decref(layers);
            return NULL;
        }
    }
    return layers;
}
