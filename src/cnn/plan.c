#include "cnn/plan.h"

#include "cnn/stability.h"
#include "core/arithmetic.h"
#include "core/text.h"

#include <math.h>
#include <string.h>

#define USUAL_DT 0.1
#define MOST_STEPS 1e9
#define MOST_DELAYED_STEPS 1e5

/* Of the leap of a step function in one step: two grey levels. */
#define USUAL_CHATTER 0x1p-6

enum { EULER, RK4 };
enum { CHUA_YANG, FULL_RANGE };

static const char *given(const cn_step *step, const char *name)
{
    const cn_value *value = cn_step_value(step, name);
    return value->known ? value->text : NULL;
}

static cornu_status about(const char *name, cornu_status status, cn_error *error)
{
    return status == CORNU_OK ? status : cn_fail(error, status, "%s: %s", name, error->message);
}

static cornu_status find_template(cn_step *step, cn_cnn_plan *plan)
{
    cn_template *template = &plan->design.template;
    const char *text = given(step, "template"), *entry = given(step, "entry");
    cn_error *error = step->error;
    if (!strpbrk(text, "\n{")) {
        if (entry)
            return cn_fail(error, CORNU_ERROR_USAGE, "entry: it is for a library of MatCNN");
        plan->twin = (cn_twin){.has_same_weights = true, .has_same_start = true};
        CN_TRY(about("template", cn_library_find(text, &plan->twin.entry, error), error));
        return cn_library_template(plan->twin.entry, template, error);
    }
    const cornu_status status = cn_template_parse(text, entry, template, error);
    CN_TRY(about(status == CORNU_ERROR_USAGE ? "entry" : "template", status, error));
    return template->is_foreign ? cn_twin_complete(template, &plan->twin, error) : CORNU_OK;
}

/* One for all layers, or one for each between commas. */
static cornu_status parse_initial(const char *text, cn_template *template, cn_error *error)
{
    int count = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        count++;
    if (count > 1 && count != template->layer_count)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "give one state, or one for each layer: %d, not %d", template->layer_count,
                       count);
    for (int i = 0; i < template->layer_count; i++) {
        char word[64];
        text += strspn(text, " ");
        const size_t length = strcspn(text, ",");
        cn_format(word, sizeof word, "%.*s", (int)CN_MIN(length, sizeof word), text);
        CN_TRY(cn_template_port_parse(word, &template->layers[i].state, error));
        text += text[length] ? length + 1 : 0;
    }
    return CORNU_OK;
}

static cornu_status apply_choices(cn_step *step, cn_template *template)
{
    cn_error *error = step->error;
    const char *feedback = given(step, "feedback"), *control = given(step, "control");
    const char *boundary = given(step, "boundary"), *initial = given(step, "initial");
    if (given(step, "layer"))
        template->output_layer = (int)cn_step_value(step, "layer")->number - 1;
    if (template->output_layer >= template->layer_count)
        return cn_fail(error, CORNU_ERROR_USAGE, "layer: the template has only %d",
                       template->layer_count);
    cn_template_layer *layer = &template->layers[CN_MAX(template->output_layer, 0)];
    if (feedback)
        CN_TRY(about("feedback", cn_matrix_parse(feedback, layer->feedback, error), error));
    if (control)
        CN_TRY(about("control", cn_matrix_parse(control, layer->control, error), error));
    if (boundary)
        CN_TRY(about("boundary", cn_boundary_parse(boundary, &template->boundary, error), error));
    if (initial)
        CN_TRY(about("initial", parse_initial(initial, template, error), error));
    /* A template that ignores u lists none, but new weights need one. */
    if (control)
        template->input.kind = CN_PORT_IMAGE;
    if (given(step, "z"))
        layer->z = cn_step_value(step, "z")->number;
    if (given(step, "dt"))
        template->dt = cn_step_value(step, "dt")->number;
    return CORNU_OK;
}

static double quantised(double weight, double range, double levels)
{
    return CN_CLAMP(round(weight / range * levels), -levels, levels) * range / levels;
}

static void quantise(const cn_step *step, cn_template *template)
{
    double *matrices[2 * CN_MOST_LAYERS + CN_MOST_TERMS], range = 0;
    int count = 0;
    for (int i = 0; i < template->layer_count; i++) {
        matrices[count++] = template->layers[i].feedback;
        matrices[count++] = template->layers[i].control;
        range = fmax(range, fabs(template->layers[i].z));
    }
    for (int i = 0; i < template->term_count; i++)
        matrices[count++] = template->terms[i].weights;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < CN_TEMPLATE_WEIGHTS; j++)
            range = fmax(range, fabs(matrices[i][j]));
    range = given(step, "weight_range") ? cn_step_value(step, "weight_range")->number : range;
    if (!given(step, "weight_bits") || range == 0)
        return;
    const double levels = exp2(cn_step_value(step, "weight_bits")->number - 1) - 1;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < CN_TEMPLATE_WEIGHTS; j++)
            matrices[i][j] = quantised(matrices[i][j], range, levels);
    for (int i = 0; i < template->layer_count; i++)
        template->layers[i].z = quantised(template->layers[i].z, range, levels);
}

cornu_status cn_cnn_steps(const cn_cnn_plan *plan, double time, int *steps, cn_error *error)
{
    const double dt = plan->design.template.dt, count = fmax(ceil(time / dt - 1e-6), 1);
    if (count > MOST_STEPS)
        return cn_fail(error, CORNU_ERROR_USAGE, "dt: a time of %g in steps of %g is over %g steps",
                       time, dt, MOST_STEPS);
    *steps = (int)count;
    return CORNU_OK;
}

static bool has_listed_dynamics(const cn_step *step, const cn_cnn_plan *plan)
{
    const cn_network_design *design = &plan->design;
    return plan->is_listed_step && plan->twin.has_same_start && !design->is_rk4 &&
           design->mismatch == 0 && !design->full_signal_range && !given(step, "control") &&
           !given(step, "z") && !given(step, "initial") && !given(step, "weight_bits");
}

static double usual_dt(const cn_network_design *design)
{
    const cn_template *template = &design->template;
    const double dt = fmin(USUAL_DT, cn_longest_stable_dt(template, design->is_rk4) / 2);
    const double leap = cn_largest_leap(template);
    return template->is_binary ? fmin(1, cn_longest_stable_dt(template, false) / 2)
           : leap > 0          ? fmin(dt, USUAL_CHATTER / leap)
                               : dt;
}

static cornu_status check_step(const cn_network_design *design, cn_error *error)
{
    const cn_template *template = &design->template;
    for (int i = 0; i < template->layer_count; i++)
        if (template->dt > CN_LONGEST_DT * cn_layer_tau(&template->layers[i]))
            return cn_fail(error, CORNU_ERROR_USAGE, "dt: %g is over twice the tau of layer %d",
                           template->dt, i + 1);
    for (int i = 0; i < template->term_count; i++) {
        const cn_template_term *term = &template->terms[i];
        if (term->delay == 0 || cn_term_is_static(term))
            continue;
        if (design->is_rk4)
            return cn_fail(error, CORNU_ERROR_USAGE, "method: delayed feedback needs euler");
        if (term->delay > MOST_DELAYED_STEPS * template->dt)
            return cn_fail(error, CORNU_ERROR_USAGE,
                           "dt: a delay of %g in steps of %g is over %g steps", term->delay,
                           template->dt, MOST_DELAYED_STEPS);
    }
    return CORNU_OK;
}

cornu_status cn_cnn_plan_of(cn_step *step, cn_cnn_plan *plan)
{
    cn_error *error = step->error;
    *plan = (cn_cnn_plan){
        .design = {.is_rk4 = cn_step_value(step, "method")->choice == RK4,
                   .full_signal_range = cn_step_value(step, "model")->choice == FULL_RANGE,
                   .has_16_bit_state = cn_step_value(step, "state_bits")->choice == 1,
                   .mismatch = cn_step_value(step, "mismatch")->number,
                   .seed = (uint32_t)cn_step_value(step, "seed")->number,
                   .tolerance = cn_step_value(step, "tolerance")->number}};
    cn_template *template = &plan->design.template;
    CN_TRY(find_template(step, plan));
    const cn_library_entry *entry = plan->twin.entry;
    CN_TRY(apply_choices(step, template));
    quantise(step, template);
    plan->is_listed_step = entry && plan->twin.has_same_weights && template->dt == entry->dt &&
                           !given(step, "feedback");
    if (entry && entry->time_suffices && !has_listed_dynamics(step, plan))
        template->time = 0;
    if (given(step, "time"))
        CN_TRY(about("time", cn_template_time_parse(given(step, "time"), &template->time, error),
                     error));
    if (template->dt == 0)
        template->dt = usual_dt(&plan->design);
    plan->design.watches = template->time == 0;
    if (template->time > 0) {
        int steps = 0;
        CN_TRY(cn_cnn_steps(plan, template->time, &steps, error));
        template->dt = template->time / steps;
    }
    return check_step(&plan->design, error);
}

cornu_status cn_cnn_plan_complete(cn_step *step, bool has_state, cn_cnn_plan *plan)
{
    cn_template *template = &plan->design.template;
    const bool lacks_state = template->layers->state.kind == CN_PORT_UNSAID;
    const bool lacks_boundary = template->boundary.kind == CN_BOUNDARY_UNSAID;
    const bool lacks_time = template->is_foreign && !plan->twin.entry && !given(step, "time");
    const struct {
        bool matters;
        const char *name, *choices;
    } questions[] = {
        {lacks_state && !has_state && (template->time > 0 || !cn_forgets_its_start(template)),
         "initial", "image, white, black or a number"},
        {lacks_boundary && cn_meets_boundary(template), "boundary",
         "zeroflux, periodic, white, black or a number"},
        {template->output_layer < 0, "layer", "the number of the one to give"},
        {lacks_time && (cn_largest_leap(template) > 0 || cn_template_needs_previous(template)),
         "time", "a number or settled"}};
    char asked[256] = "";
    const char *first = NULL;
    for (size_t i = 0; i < CN_COUNT(questions); i++) {
        const size_t used = strlen(asked);
        if (questions[i].matters)
            cn_format(asked + used, sizeof asked - used, "%s%s (%s)", first ? ", " : "",
                      questions[i].name, questions[i].choices);
        first = first || !questions[i].matters ? first : questions[i].name;
    }
    if (first)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "%s: the result depends on what the template's file does not say; give %s",
                       first, asked);
    for (int i = 0; i < template->layer_count && lacks_state; i++)
        template->layers[i].state = (cn_template_port){CN_PORT_CONSTANT, 0};
    if (lacks_boundary)
        template->boundary.kind = CN_BOUNDARY_ZERO_FLUX;
    return CORNU_OK;
}

static void resolve_number(cn_step *step, const char *name, double number)
{
    char text[32];
    cn_step_resolve(step, name, (cn_value){.text = cn_format(text, sizeof text, "%.9g", number)});
}

void cn_cnn_plan_report(cn_step *step, const cn_cnn_plan *plan)
{
    const cn_template *template = &plan->design.template;
    resolve_number(step, "dt", template->dt);
    resolve_number(step, "z", template->layers[template->output_layer].z);
    if (template->time > 0)
        resolve_number(step, "time", template->time);
    if (template->boundary.kind == CN_BOUNDARY_FIXED)
        resolve_number(step, "boundary", template->boundary.value);
    else
        cn_step_resolve(step, "boundary",
                        (cn_value){.text = template->boundary.kind == CN_BOUNDARY_PERIODIC
                                               ? "periodic"
                                               : "zeroflux"});
    if (template->time > 0 && given(step, "max_time"))
        cn_step_warn(step,
                     "max-time has no effect, as the time is fixed at %g; give another time, or "
                     "settled",
                     template->time);
    if (plan->twin.corrects_boundary && !given(step, "boundary"))
        cn_step_warn(
            step,
            "the file's boundary of 0 can spoil this template, so it is white as in %.*s; set "
            "the boundary to choose",
            (int)strcspn(plan->twin.entry->names, " "), plan->twin.entry->names);
    const double longest = cn_longest_stable_dt(template, plan->design.is_rk4);
    if (!plan->is_listed_step && template->dt >= longest * (1 - 1e-9))
        cn_step_warn(
            step,
            "dt %g %s unstable for this template, so the result may oscillate or be wrong; "
            "keep it below %.3g",
            template->dt, template->term_count ? "may be" : "is", longest);
}
