#include "cnn/twin.h"

#include "cnn/stability.h"

#include <math.h>

/* Libraries for 8-bit greys put a step this far from 0 to mean "just above". */
static const double JUST_ABOVE = 0.001;

static bool are_within(const double *a, const double *b, int count, double margin)
{
    bool within = true;
    for (int i = 0; i < count; i++)
        within &= fabs(a[i] - b[i]) <= margin;
    return within;
}

static bool are_equal(const double *a, const double *b, int count)
{
    return are_within(a, b, count, 0);
}

static bool terms_equal(const cn_template_term *a, const cn_template_term *b)
{
    const cn_template_function *f = &a->function, *g = &b->function;
    return a->layer == b->layer && a->argument == b->argument && a->delay == b->delay &&
           a->times_argument == b->times_argument && cn_signals_equal(a->source, b->source) &&
           cn_signals_equal(cn_term_centre(a), cn_term_centre(b)) &&
           are_equal(a->weights, b->weights, CN_TEMPLATE_WEIGHTS) && f->count == g->count &&
           f->is_stepped == g->is_stepped && are_within(f->x, g->x, f->count, JUST_ABOVE) &&
           are_equal(f->y, g->y, f->count);
}

static bool have_same_weights(const cn_template *a, const cn_template *b)
{
    bool same = a->layer_count == b->layer_count && a->term_count == b->term_count &&
                a->is_binary == b->is_binary && a->bias_map == b->bias_map;
    for (int i = 0; same && i < a->layer_count; i++)
        same = a->layers[i].z == b->layers[i].z &&
               are_equal(a->layers[i].feedback, b->layers[i].feedback, CN_TEMPLATE_WEIGHTS) &&
               are_equal(a->layers[i].control, b->layers[i].control, CN_TEMPLATE_WEIGHTS);
    for (int i = 0; same && i < a->term_count; i++)
        same = terms_equal(&a->terms[i], &b->terms[i]);
    return same;
}

static bool have_same_start(const cn_template *a, const cn_template *b)
{
    bool same = true;
    for (int i = 0; i < a->layer_count; i++)
        same &= a->layers[i].state.kind == b->layers[i].state.kind &&
                a->layers[i].state.value == b->layers[i].state.value;
    return same;
}

/* Weights that several templates share, as Sub and Invert do, need the start to tell them apart.
 * Leaves the twin in `known`. */
static cornu_status find_twin(const cn_template *template, cn_template *known, cn_twin *twin,
                              cn_error *error)
{
    const cn_library_entry *alike = NULL, *same = NULL, *named = NULL;
    int count = 0;
    for (size_t i = 0; cn_library_at(i); i++) {
        CN_TRY(cn_library_template(cn_library_at(i), known, error));
        if (!have_same_weights(template, known))
            continue;
        alike = count++ ? NULL : cn_library_at(i);
        same = have_same_start(template, known) ? cn_library_at(i) : same;
    }
    cn_error ignored;
    if (cn_library_find(template->twin, &named, &ignored) != CORNU_OK)
        named = NULL;
    const cn_library_entry *entry = same ? same : alike ? alike : named;
    if (entry)
        CN_TRY(cn_library_template(entry, known, error));
    if (entry && known->layer_count == template->layer_count)
        *twin = (cn_twin){entry, .has_same_weights = same || alike};
    return CORNU_OK;
}

cornu_status cn_twin_complete(cn_template *template, cn_twin *twin, cn_error *error)
{
    cn_template known = {0};
    *twin = (cn_twin){0};
    CN_TRY(find_twin(template, &known, twin, error));
    if (!twin->entry)
        return CORNU_OK;
    for (int i = 0; i < template->layer_count; i++)
        if (template->layers[i].state.kind == CN_PORT_UNSAID)
            template->layers[i].state = known.layers[i].state;
    twin->has_same_start = have_same_start(template, &known);
    const cn_boundary given = template->boundary;
    twin->corrects_boundary = template->has_noted_boundary && given.kind == CN_BOUNDARY_FIXED &&
                              given.value == 0 && known.boundary.value == -1;
    if (given.kind == CN_BOUNDARY_UNSAID || twin->corrects_boundary)
        template->boundary = known.boundary;
    template->output_layer = known.output_layer;
    template->time = known.time;
    if (template->dt == 0 &&
        (twin->has_same_weights || known.dt <= cn_longest_stable_dt(template, false) / 2))
        template->dt = known.dt;
    return CORNU_OK;
}
