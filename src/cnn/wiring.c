#include "cnn/wiring.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(CN_CELL_LAYERS == CN_MOST_LAYERS, "the kernels must hold any template");

/* A step rises within 1 / STEEP. The outer pieces of a function go on for FAR. */
#define STEEP 0x1p60
#define FAR 0x1p30
#define LONGEST_DELAY 1e9

enum { SIDE = CN_TEMPLATE_SIDE, MIDDLE = SIDE / 2 };

/* height x clamp(slope d + offset, 0, 1) */
typedef struct ramp {
    double slope, offset, height;
} ramp;

typedef struct expansion {
    double constant;
    ramp ramps[CN_MOST_POINTS + 1];
    int count;
    bool is_of_magnitude; /* the ramps take |d| */
} expansion;

typedef struct builder {
    const cn_template *template;
    bool has_mismatch, is_bias;
    int layer;
    cn_wiring wiring;
    cn_coupling *couplings;
} builder;

/* A ramp that starts at x, and is complete after a signed width. */
static void add_ramp(expansion *sum, double x, double width, double height)
{
    if (height != 0)
        sum->ramps[sum->count++] = (ramp){1 / width, -x / width, height};
}

static bool is_even_with_flat_ends(const cn_template_function *f)
{
    for (int i = 0; i < f->count; i++)
        if (f->x[i] != -f->x[f->count - 1 - i] || f->y[i] != f->y[f->count - 1 - i])
            return false;
    return f->y[0] == f->y[1];
}

static expansion expand(const cn_template_function *f, bool may_take_magnitude)
{
    const int last = f->count - 1;
    expansion sum = {.constant = f->y[0]};
    if (f->is_stepped) {
        for (int i = 0; i < last; i++)
            add_ramp(&sum, f->x[i], 1 / STEEP, f->y[i + 1] - f->y[i]);
    } else if (may_take_magnitude && is_even_with_flat_ends(f)) {
        sum.is_of_magnitude = true;
        for (int i = last; f->x[i] > 0; i--)
            add_ramp(&sum, f->x[i], f->x[i - 1] - f->x[i], f->y[i - 1] - f->y[i]);
    } else {
        sum.constant = f->y[1];
        add_ramp(&sum, f->x[1], -FAR, FAR * (f->y[0] - f->y[1]) / (f->x[1] - f->x[0]));
        for (int i = 1; i < last - 1; i++)
            add_ramp(&sum, f->x[i], f->x[i + 1] - f->x[i], f->y[i + 1] - f->y[i]);
        add_ramp(&sum, f->x[CN_MAX(last - 1, 1)], FAR,
                 FAR * (f->y[last] - f->y[last - 1]) / (f->x[last] - f->x[last - 1]));
    }
    return sum;
}

int cn_delay_steps(const cn_template *template, const cn_template_term *term)
{
    return term->delay > 0 ? (int)CN_CLAMP(round(term->delay / template->dt), 1, LONGEST_DELAY) : 0;
}

static cn_wired_signal *wired(cn_wiring *wiring, cn_template_signal signal)
{
    for (int i = 0; i < wiring->signal_count; i++)
        if (cn_signals_equal(wiring->signals[i].signal, signal))
            return &wiring->signals[i];
    wiring->signals[wiring->signal_count] = (cn_wired_signal){signal, 0, 1};
    return &wiring->signals[wiring->signal_count++];
}

static void emit(builder *self, cn_coupling link, int shape, const double *weights, double gain)
{
    cn_wiring *wiring = &self->wiring;
    int radius = -1;
    for (int tap = 0; tap < 9; tap++) {
        const int dx = shape == CN_ROW ? tap - MIDDLE : tap % 3 - 1;
        const int dy = shape == CN_ROW ? link.row : tap / 3 - 1;
        const double weight = shape >> tap & 1 ? weights[(MIDDLE + dy) * SIDE + MIDDLE + dx] : 0;
        link.weights[tap] = (float)(weight * gain);
        link.taps |= (link.weights[tap] != 0) << tap;
        if (link.weights[tap] != 0)
            radius = CN_MAX(radius, CN_MAX(abs(dx), abs(dy)));
    }
    if (radius < 0)
        return;
    link.shape = shape;
    if (self->couplings)
        self->couplings[wiring->coupling_count] = link;
    wiring->coupling_count++;
    int *longest = self->is_bias ? &wiring->bias_delay : &wiring->step_delay;
    *longest = CN_MAX(*longest, link.delay);
    if (self->is_bias)
        return;
    const int index = wiring->coupling_count - 1 - wiring->stack.layers[self->layer].first;
    if (index < (int)CN_COUNT(wiring->leading[0]))
        wiring->leading[self->layer][index] = link;
    wiring->stack.reach = CN_MAX(wiring->stack.reach, shape == CN_ROW ? MIDDLE : radius);
    wiring->radius = CN_MAX(wiring->radius, radius);
    if (link.source_planes > 0)
        wiring->spread = CN_MAX(wiring->spread, radius);
}

/* Cuts a matrix into the shapes that the kernels have. */
static void emit_matrix(builder *self, cn_coupling link, const double *weights, double gain)
{
    const double *middle = weights + CN_TEMPLATE_CENTRE;
    const int radius = cn_matrix_radius(weights);
    const bool has_corners = middle[-SIDE - 1] != 0 || middle[-SIDE + 1] != 0 ||
                             middle[SIDE - 1] != 0 || middle[SIDE + 1] != 0;
    if (radius > 1) {
        for (link.row = -radius; link.row <= radius; link.row++)
            emit(self, link, CN_ROW, weights, gain);
    } else if (radius == 1 && link.kind == CN_LINEAR) {
        emit(self, link, CN_SQUARE, weights, gain);
    } else {
        emit(self, link, has_corners ? CN_RING : CN_CROSS, weights, gain);
        emit(self, link, CN_CENTRE, weights, gain);
    }
}

/* The weights times the argument itself. */
static void emit_linear(builder *self, cn_coupling link, const cn_template_term *term, double gain)
{
    double centre[CN_TEMPLATE_WEIGHTS] = {0};
    centre[CN_TEMPLATE_CENTRE] = link.centre_share * cn_matrix_sum(term->weights);
    link.kind = CN_LINEAR;
    emit_matrix(self, link, term->weights, gain);
    link.source = link.centre;
    link.source_planes = link.centre_planes;
    emit_matrix(self, link, centre, gain);
}

static void wire_term(builder *self, const cn_template_term *term, int number)
{
    cn_wiring *wiring = &self->wiring;
    const double rate = self->template->dt / cn_layer_tau(&self->template->layers[term->layer]);
    const double sign = term->argument == CN_CENTRE_LESS_NEIGHBOUR ? -1 : 1;
    const cn_wired_signal *source = wired(wiring, term->source);
    const cn_wired_signal *centre = wired(wiring, cn_term_centre(term));
    cn_coupling link = {.centre_share = term->argument == CN_NEIGHBOUR ? 0 : -1,
                        .source = source->first,
                        .centre = centre->first,
                        .delay = cn_delay_steps(self->template, term),
                        .source_planes = source->planes,
                        .centre_planes = centre->planes,
                        .term = number};
    if (term->function.count == 0) {
        emit_linear(self, link, term, sign * rate);
        return;
    }
    expansion sum = expand(&term->function, term->times_argument);
    if (term->times_argument)
        emit_linear(self, link, term, sign * rate * sum.constant);
    else if (self->has_mismatch)
        sum.ramps[sum.count++] = (ramp){0, 1, sum.constant};
    else
        wiring->biases[term->layer].z +=
            (float)(rate * sum.constant * cn_matrix_sum(term->weights));
    link.kind = !term->times_argument ? CN_RAMP
                : sum.is_of_magnitude ? CN_EVEN_PRODUCT
                                      : CN_PRODUCT;
    for (int i = 0; i < sum.count; i++) {
        link.slope = (float)(sum.ramps[i].slope * (sum.is_of_magnitude ? 1 : sign));
        link.offset = (float)sum.ramps[i].offset;
        emit_matrix(self, link, term->weights,
                    rate * sum.ramps[i].height * (term->times_argument ? sign : 1));
    }
}

/* A cell that feeds back only to itself needs no plane for that. */
static bool has_lone_gain(const builder *self, int layer)
{
    return !self->has_mismatch && !self->template->is_binary &&
           cn_matrix_radius(self->template->layers[layer].feedback) == 0;
}

/* Numbers count the terms, and then A and B of each layer. False for a term that needs no
 * couplings. */
static bool find_term(const builder *self, int number, cn_template_term *term)
{
    const cn_template *template = self->template;
    if (number < template->term_count) {
        *term = template->terms[number];
    } else {
        number -= template->term_count;
        const int layer = number / 2;
        *term = (cn_template_term){.layer = layer};
        if (number % 2 == 0)
            term->source = (cn_template_signal){CN_SIGNAL_OUTPUT, layer};
        memcpy(term->weights,
               number % 2 ? template->layers[layer].control : template->layers[layer].feedback,
               sizeof term->weights);
        if (number % 2 == 0 && has_lone_gain(self, layer))
            return false;
    }
    return !cn_matrix_is_zero(term->weights);
}

static void place_signals(builder *self, int terms)
{
    cn_wiring *wiring = &self->wiring;
    cn_cell_stack *stack = &wiring->stack;
    bool steps_read_input = false;
    cn_template_term term;
    for (int i = 0; i < 2 * terms; i++) {
        if (!find_term(self, i / 2, &term) || cn_term_is_static(&term))
            continue;
        const cn_template_signal signal = i % 2 ? cn_term_centre(&term) : term.source;
        steps_read_input |= signal.kind == CN_SIGNAL_INPUT;
        cn_wired_signal *place = signal.kind == CN_SIGNAL_INPUT ? NULL : wired(wiring, signal);
        if (place)
            place->planes = CN_MAX(place->planes, cn_delay_steps(self->template, &term) + 1);
    }
    for (int i = 0; i < wiring->signal_count; i++) {
        cn_wired_signal *place = &wiring->signals[i];
        cn_cell_layer *layer = &stack->layers[place->signal.layer];
        place->first = wiring->framed_planes;
        wiring->framed_planes += place->planes;
        *(place->signal.kind == CN_SIGNAL_OUTPUT ? &layer->output_plane : &layer->state_plane) =
            place->first;
    }
    stack->planes = wiring->signal_count + steps_read_input;
    stack->input_plane = steps_read_input ? wiring->framed_planes : -1;
    wiring->signals[wiring->signal_count++] = (cn_wired_signal){.first = wiring->framed_planes};
    wiring->framed_planes += 1 + cn_template_needs_previous(self->template);
}

static void wire_layer(builder *self, int layer, int terms, bool is_bias)
{
    cn_template_term term;
    self->layer = layer;
    self->is_bias = is_bias;
    for (int number = 0; number < terms; number++)
        if (find_term(self, number, &term) && term.layer == layer &&
            cn_term_is_static(&term) == is_bias)
            wire_term(self, &term, number);
}

cn_wiring cn_wiring_of(const cn_template *template, bool has_mismatch, cn_coupling *couplings)
{
    builder self = {.template = template, .has_mismatch = has_mismatch, .couplings = couplings};
    cn_wiring *wiring = &self.wiring;
    const int terms = 2 * template->layer_count + template->term_count;
    wiring->stack =
        (cn_cell_stack){.count = template->layer_count, .is_binary = template->is_binary};
    for (int i = 0; i < CN_CELL_LAYERS; i++)
        wiring->stack.layers[i] = (cn_cell_layer){.output_plane = -1, .state_plane = -1};
    place_signals(&self, terms);
    for (int i = 0; i < template->layer_count; i++) {
        const cn_template_layer *given = &template->layers[i];
        cn_cell_layer *layer = &wiring->stack.layers[i];
        const double rate = template->dt / cn_layer_tau(given);
        layer->rate = (float)rate;
        layer->keep = (float)(1 - rate);
        if (has_lone_gain(&self, i))
            layer->gain = (float)(rate * given->feedback[CN_TEMPLATE_CENTRE]);
        wiring->biases[i].z = (float)(rate * given->z);
        wiring->biases[i].first = wiring->coupling_count;
        wire_layer(&self, i, terms, true);
        wiring->biases[i].end = layer->first = wiring->coupling_count;
        wire_layer(&self, i, terms, false);
        layer->end = wiring->coupling_count;
    }
    return self.wiring;
}
