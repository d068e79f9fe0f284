#include "cnn/plan.h"

#include "cnn/library.h"
#include "core/arithmetic.h"
#include "core/text.h"

#include <math.h>
#include <string.h>

#define USUAL_DT 0.1
#define MOST_STEPS 1e9

/* The largest dt x rate at which a decaying mode still decays. */
#define EULER_REACH 2.0
#define RK4_REACH 2.785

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

/* `entry` stays NULL unless the text is a name. */
static cornu_status find_template(const char *text, const cn_library_entry **entry,
                                  cn_template *template, cn_error *error)
{
    if (strpbrk(text, "\n{"))
        return cn_template_parse(text, template, error);
    CN_TRY(cn_library_find(text, entry, error));
    return cn_library_template(*entry, template, error);
}

static cornu_status apply_choices(cn_step *step, cn_template *template)
{
    cn_error *error = step->error;
    const char *feedback = given(step, "feedback"), *control = given(step, "control");
    const char *boundary = given(step, "boundary"), *initial = given(step, "initial");
    if (feedback)
        CN_TRY(about("feedback", cn_matrix_parse(feedback, template->feedback, error), error));
    if (control)
        CN_TRY(about("control", cn_matrix_parse(control, template->control, error), error));
    if (boundary)
        CN_TRY(about("boundary", cn_boundary_parse(boundary, &template->boundary, error), error));
    if (initial)
        CN_TRY(about("initial", cn_template_port_parse(initial, &template->state, error), error));
    /* A template that ignores u lists none, but new weights need one. */
    if (control)
        template->input.kind = CN_PORT_IMAGE;
    if (given(step, "z"))
        template->z = cn_step_value(step, "z")->number;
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
    double range = fabs(template->z);
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++)
        range = fmax(range, fmax(fabs(template->feedback[i]), fabs(template->control[i])));
    range = given(step, "weight_range") ? cn_step_value(step, "weight_range")->number : range;
    if (!given(step, "weight_bits") || range == 0)
        return;
    const double levels = exp2(cn_step_value(step, "weight_bits")->number - 1) - 1;
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
        template->feedback[i] = quantised(template->feedback[i], range, levels);
        template->control[i] = quantised(template->control[i], range, levels);
    }
    template->z = quantised(template->z, range, levels);
}

/* The fastest decay of any pattern is 1 less the least real part of A's Fourier transform, or 1 in
 * saturated cells. For an A that is not symmetric, the true limit may be lower. */
static double longest_stable_dt(const cn_network_design *design)
{
    enum { WAVES = 24 };
    double cosines[WAVES], fastest = 1;
    for (int i = 0; i < WAVES; i++)
        cosines[i] = cos(2 * CN_PI * i / WAVES);
    for (int wave = 0; wave < WAVES * WAVES; wave++) {
        double rate = 1;
        for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
            const int phase = wave / WAVES * (i / 5 - 2) + wave % WAVES * (i % 5 - 2);
            rate -= design->template.feedback[i] * cosines[(phase + 4 * WAVES) % WAVES];
        }
        fastest = fmax(fastest, rate);
    }
    return (design->is_rk4 ? RK4_REACH : EULER_REACH) / fastest;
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
    return plan->is_listed_step && !design->is_rk4 && design->mismatch == 0 &&
           !design->full_signal_range && !given(step, "control") && !given(step, "z") &&
           !given(step, "initial") && !given(step, "weight_bits");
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
    const cn_library_entry *entry = NULL;
    CN_TRY(
        about("template", find_template(given(step, "template"), &entry, template, error), error));
    CN_TRY(apply_choices(step, template));
    quantise(step, template);
    plan->is_listed_step = entry && template->dt == entry->dt && !given(step, "feedback");
    if (entry && entry->time_suffices && !has_listed_dynamics(step, plan))
        template->time = 0;
    if (given(step, "time"))
        CN_TRY(about("time", cn_template_time_parse(given(step, "time"), &template->time, error),
                     error));
    if (template->dt == 0)
        template->dt = fmin(USUAL_DT, longest_stable_dt(&plan->design) / 2);
    plan->design.watches = template->time == 0;
    if (template->time > 0) {
        int steps = 0;
        CN_TRY(cn_cnn_steps(plan, template->time, &steps, error));
        template->dt = template->time / steps;
    }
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
    resolve_number(step, "z", template->z);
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
    const double longest = longest_stable_dt(&plan->design);
    if (!plan->is_listed_step && template->dt >= longest * (1 - 1e-9))
        cn_step_warn(
            step,
            "dt %g is unstable for this template, so the result may oscillate or be wrong; "
            "keep it below %.3g",
            template->dt, longest);
}
