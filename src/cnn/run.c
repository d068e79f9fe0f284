/* cnn.run: one template on each frame. */
#include "cnn/plan.h"
#include "core/arithmetic.h"
#include "core/text.h"
#include "image/convert.h"
#include "io/samples.h"

#include <limits.h>
#include <math.h>

enum { IMAGE_PORT, STATE_PORT, BIAS_PORT, MASK_PORT, PREVIOUS_PORT };
static const char *const port_names[] = {"image", "state", "bias", "mask", "previous"};
enum { OUTPUT_PORT, FINAL_STATE_PORT, SNAPSHOTS_PORT };

/* Rest is tested at the same steps on every device: often at first, then after a further eighth. */
enum { STEPS_BETWEEN_TESTS = 16 };

/* The usual cap lets a wave cross the image about ten times. */
#define TIME_PER_SIDE_CELL 10.0
#define LEAST_CAP 1000.0

typedef struct simulation {
    cn_cnn_plan plan;
    cn_network network;
    cornu_dtype dtype;
    int most_steps, steps_between_snapshots;
    int steps, next_test; /* in the frame at hand */
    bool is_settled;
} simulation;

static cornu_status check(cn_step *step)
{
    cn_cnn_plan plan;
    if (cn_step_value(step, "every")->known && !cn_step_wants(step, SNAPSHOTS_PORT))
        return cn_fail(step->error, CORNU_ERROR_USAGE, "snapshots: name a file to keep them in");
    return cn_cnn_plan_of(step, &plan);
}

static bool is_grey(cornu_dtype dtype)
{
    return dtype == CORNU_UINT8 || dtype == CORNU_UINT16 || dtype == CORNU_UINT32;
}

static cornu_status warn_of_range(cn_step *step)
{
    const cn_image_format format = cn_step_format(step, IMAGE_PORT);
    if (is_grey(format.dtype) || format.dtype == CORNU_COMPLEX64)
        return CORNU_OK;
    const void *pixels = NULL;
    CN_TRY(cn_step_input_host(step, IMAGE_PORT, &pixels));
    const size_t count = (size_t)format.width * (size_t)format.height * (size_t)format.channels;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(cn_sample_value(format.dtype, pixels, i)));
    if (largest > 1.001)
        cn_step_warn(step,
                     "%s pixels are taken as cell values, from -1 (white) to 1 (black), but these "
                     "reach %g; scale them, or store them as 8 or 16 bits",
                     cornu_dtype_name(format.dtype), largest);
    return CORNU_OK;
}

static cornu_status prepare(cn_step *step, void *state)
{
    simulation *self = state;
    cn_network_design *design = &self->plan.design;
    const cn_image_format format = cn_step_format(step, IMAGE_PORT);
    CN_TRY(cn_cnn_plan_of(step, &self->plan));
    CN_TRY(cn_cnn_plan_complete(step, cn_step_has_input(step, STATE_PORT), &self->plan));
    cn_cnn_plan_report(step, &self->plan);
    CN_TRY(warn_of_range(step));
    design->width = format.width;
    design->height = format.height;
    design->has_mask = cn_step_has_input(step, MASK_PORT);

    const cn_value *max_time = cn_step_value(step, "max_time"),
                   *every = cn_step_value(step, "every");
    const double usual_cap = fmax(LEAST_CAP, TIME_PER_SIDE_CELL * (format.width + format.height));
    const double cap = max_time->known ? max_time->number : usual_cap;
    if (design->watches)
        cn_step_resolve(step, "max_time", (cn_value){.parts = 1, .number = cap});
    CN_TRY(cn_cnn_steps(&self->plan, design->watches ? cap : design->template.time,
                        &self->most_steps, step->error));
    self->steps_between_snapshots = INT_MAX;
    if (cn_step_wants(step, SNAPSHOTS_PORT))
        CN_TRY(cn_cnn_steps(&self->plan, every->known ? every->number : 1,
                            &self->steps_between_snapshots, step->error));
    const cornu_dtype wide = is_grey(format.dtype) ? CORNU_UINT16 : CORNU_FLOAT32;
    self->dtype = cn_chosen_dtype(step, format.dtype == CORNU_UINT8 ? CORNU_UINT8 : wide);
    return cn_network_create(&step->arena, design, &self->network, step->error);
}

/* Cameras store 10, 12 or 14 bits in 16 without saying so. The recording's peak counts too, so
 * that a dark frame stays dark. */
static cornu_status find_bits(cn_step *step, int port, double *bits)
{
    const cn_image_format format = cn_step_format(step, port);
    const double stated = cn_step_metadata(step, port).bit_depth;
    *bits = fmin(stated, 8.0 * (double)cn_dtype_size(format.dtype));
    if (format.dtype != CORNU_UINT16 || !isnan(stated))
        return CORNU_OK;
    cn_brightness recording = {0};
    const void *pixels = NULL;
    if (port == IMAGE_PORT || port == PREVIOUS_PORT)
        CN_TRY(cn_step_brightness(step, &recording));
    if (recording.peak >= 0x1p14)
        return CORNU_OK;
    CN_TRY(cn_step_input_host(step, port, &pixels));
    const size_t count = (size_t)format.width * (size_t)format.height * (size_t)format.channels;
    const double peak = fmax(recording.peak, cn_greatest16(pixels, count));
    while (*bits > 8 && peak < exp2(*bits - 2))
        *bits -= 2;
    return CORNU_OK;
}

static cornu_status signal_from(cn_step *step, int port, cn_signal *signal)
{
    if (!cn_step_has_input(step, port))
        return CORNU_OK;
    const cn_image_format format = cn_step_format(step, port), frame = cn_step_format(step, 0);
    if (format.frames != 1 || format.width != frame.width || format.height != frame.height)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "%s: it must be one image of %dx%d like the input, not %d of %dx%d",
                       port_names[port], frame.width, frame.height, format.frames, format.width,
                       format.height);
    double bits = 0;
    CN_TRY(find_bits(step, port, &bits));
    *signal = (cn_signal){.format = format, .white = is_grey(format.dtype) ? exp2(bits) - 1 : 0};
    return cn_step_input(step, port, &signal->pixels);
}

static bool asks_for_state(const cn_template *template)
{
    bool asks = false;
    for (int i = 0; i < template->layer_count; i++)
        asks |= template->layers[i].state.kind == CN_PORT_SECOND_IMAGE;
    return asks;
}

static cornu_status check_ports(cn_step *step, const cn_network_design *design)
{
    const cn_template *template = &design->template;
    const bool needs_state = asks_for_state(template);
    const bool needs[] = {[STATE_PORT] = needs_state,
                          [BIAS_PORT] = template->bias_map == CN_BIAS_REQUIRED,
                          [MASK_PORT] = template->needs_mask,
                          [PREVIOUS_PORT] = cn_template_needs_previous(template)};
    static const char *const roles[] = {[STATE_PORT] = "as its initial state",
                                        [BIAS_PORT] = "as a map of its bias",
                                        [MASK_PORT] = "black where cells keep their state",
                                        [PREVIOUS_PORT] =
                                            "the frame before; in a flow, a delay node gives it"};
    for (int port = STATE_PORT; port <= PREVIOUS_PORT; port++)
        if (needs[port] && !cn_step_has_input(step, port))
            return cn_fail(step->error, CORNU_ERROR_USAGE,
                           "%s: this template takes a second image, %s", port_names[port],
                           roles[port]);
    if (cn_step_has_input(step, PREVIOUS_PORT) && !needs[PREVIOUS_PORT])
        return cn_fail(step->error, CORNU_ERROR_USAGE, "previous: this template delays no input");
    if (cn_step_has_input(step, MASK_PORT) && !design->has_mask)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "mask: give it before the first frame");
    if (cn_step_has_input(step, STATE_PORT) && !needs_state &&
        cn_step_value(step, "initial")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "initial: give this or a state, not both");
    return CORNU_OK;
}

/* A state goes to the layers that ask for it, or else to all. */
static cornu_status gather_inputs(cn_step *step, const simulation *self, cn_network_inputs *inputs)
{
    const cn_template *template = &self->plan.design.template;
    cn_signal image = {0}, state = {0};
    CN_TRY(check_ports(step, &self->plan.design));
    CN_TRY(signal_from(step, IMAGE_PORT, &image));
    CN_TRY(signal_from(step, STATE_PORT, &state));
    *inputs = (cn_network_inputs){.input.constant = template->input.value};
    inputs->input = template->input.kind == CN_PORT_IMAGE ? image : inputs->input;
    inputs->bias = template->bias_map == CN_BIAS_FROM_IMAGE ? image : inputs->bias;
    for (int i = 0; i < template->layer_count; i++) {
        const cn_template_port port = template->layers[i].state;
        const bool takes_state =
            port.kind == CN_PORT_SECOND_IMAGE || (state.pixels && !asks_for_state(template));
        inputs->states[i] = takes_state                  ? state
                            : port.kind == CN_PORT_IMAGE ? image
                                                         : (cn_signal){.constant = port.value};
    }
    CN_TRY(signal_from(step, PREVIOUS_PORT, &inputs->previous));
    CN_TRY(signal_from(step, BIAS_PORT, &inputs->bias));
    return signal_from(step, MASK_PORT, &inputs->mask);
}

static cornu_status begin(cn_step *step, simulation *self, const cn_network_inputs *inputs)
{
    self->steps = 0;
    self->next_test = self->plan.design.watches ? STEPS_BETWEEN_TESTS : INT_MAX;
    self->is_settled = false;
    return cn_network_begin(&self->network, inputs, step->error);
}

static bool has_ended(const simulation *self)
{
    return self->is_settled || self->steps == self->most_steps;
}

/* Up to the next snapshot, or to the end. */
static cornu_status advance(cn_step *step, simulation *self)
{
    const int end =
        self->steps + CN_MIN(self->steps_between_snapshots, self->most_steps - self->steps);
    while (self->steps < end && !self->is_settled) {
        const int stop = CN_MIN(end, self->next_test);
        cn_network_advance(&self->network, stop - self->steps);
        self->steps = stop;
        if (self->plan.design.watches && (stop == self->next_test || stop == self->most_steps)) {
            CN_TRY(cn_network_is_settled(&self->network, &self->is_settled, step->error));
            self->next_test += CN_ROUND_UP(stop / 8 + 1, STEPS_BETWEEN_TESTS);
        }
    }
    return CORNU_OK;
}

static cornu_status give(cn_step *step, const simulation *self, int port)
{
    if (!cn_step_wants(step, port))
        return CORNU_OK;
    const cn_cell_grid cells = self->network.cells;
    const cornu_dtype dtype = port == FINAL_STATE_PORT ? CORNU_FLOAT32 : self->dtype;
    cornu_array *image = NULL;
    CN_TRY(cn_step_output(step, port, (cn_image_format){dtype, 1, cells.height, cells.width, 1},
                          &image));
    image->metadata.bit_depth = dtype == CORNU_UINT16 ? 16 : NAN;
    if (port == SNAPSHOTS_PORT)
        image->metadata.time_s = image->metadata.interval_s = NAN;
    if (port == FINAL_STATE_PORT)
        cn_network_store_state(&self->network, image->buffer);
    else
        cn_network_store_output(&self->network, dtype, image->buffer);
    return CORNU_OK;
}

static cornu_status finish(cn_step *step, const simulation *self)
{
    char text[32];
    cn_format(text, sizeof text, "%.9g", self->steps * self->plan.design.template.dt);
    cn_step_resolve(step, "time", (cn_value){.text = text});
    if (self->plan.design.watches && !self->is_settled)
        cn_step_warn(step,
                     "frame %.0f has not settled, and was stopped at the cap of %s time constants; "
                     "raise max-time, shorten dt, or give a fixed time",
                     step->metadata.frame, text);
    CN_TRY(give(step, self, OUTPUT_PORT));
    return give(step, self, FINAL_STATE_PORT);
}

static bool is_pixelwise(const cn_step *step, const simulation *self,
                         const cn_network_inputs *inputs)
{
    return !cn_step_wants(step, FINAL_STATE_PORT) && !cn_step_wants(step, SNAPSHOTS_PORT) &&
           cn_network_is_pixelwise(&self->network, inputs, self->dtype);
}

static cornu_status run_pixelwise(cn_step *step, const simulation *self,
                                  const cn_network_inputs *inputs)
{
    const cn_cell_grid cells = self->network.cells;
    const cn_image_format format = {self->dtype, 1, cells.height, cells.width, 1};
    cornu_array *image = NULL;
    CN_TRY(cn_step_output(step, OUTPUT_PORT, format, &image));
    image->metadata.bit_depth = self->dtype == CORNU_UINT16 ? 16 : NAN;
    cn_network_run_pixelwise(&self->network, inputs, self->most_steps, self->dtype, image->buffer);
    return CORNU_OK;
}

/* With snapshots, there is a piece for each. */
static cornu_status process(cn_step *step, void *state)
{
    simulation *self = state;
    if (step->piece == 0) {
        cn_network_inputs inputs;
        CN_TRY(gather_inputs(step, self, &inputs));
        if (is_pixelwise(step, self, &inputs))
            return run_pixelwise(step, self, &inputs);
        CN_TRY(begin(step, self, &inputs));
    }
    if (step->piece > 0 || !cn_step_wants(step, SNAPSHOTS_PORT))
        CN_TRY(advance(step, self));
    CN_TRY(give(step, self, SNAPSHOTS_PORT));
    step->more = !has_ended(self);
    return step->more ? CORNU_OK : finish(step, self);
}

// clang-format off
static const cornu_field inputs[] = {
    {.name = "image", .type = CN_IMAGE, .use = CN_REQUIRED,
     .help = "Feeds the input u, the initial state or both, as the template says"},
    {.name = "state", .type = CN_IMAGE, .use = CN_CONSTANT, .sized_as = "image",
     .help = "The initial state; the second image of templates that take two"},
    {.name = "bias", .type = CN_IMAGE, .use = CN_CONSTANT, .sized_as = "image",
     .help = "A map that is added to z"},
    {.name = "mask", .type = CN_IMAGE, .use = CN_CONSTANT, .sized_as = "image",
     .help = "Cells that are black here keep their initial state"},
    {.name = "previous", .type = CN_IMAGE, .use = CN_CONSTANT, .sized_as = "image",
     .help = "The frame before, for templates of motion, whose input is delayed"},
    {0}};

static const cornu_field outputs[] = {
    {.name = "image", .type = CN_IMAGE, .sized_as = "image",
     .help = "The output y at the end"},
    {.name = "final_state", .type = CN_IMAGE, .sized_as = "image",
     .help = "The state x at the end, as floats"},
    {.name = "snapshots", .type = CN_IMAGE, .sized_as = "image",
     .help = "The output from time 0 to the end, as a stack"},
    {0}};

static const cornu_field parameters[] = {
    {.name = "template", .type = CN_TEXT, .use = CN_REQUIRED, .is_positional = true,
     .may_name_file = true,
     .help = "A name from cornu cnn list, or a file: JSON, Candy's .tem, CNNSim's or MatCNN's"},
    {.name = "time", .type = CN_TEXT, .default_value = "auto",
     .help = "How long to run, in time constants, or settled"},
    {.name = "dt", .type = CN_REAL, .default_value = "auto", .minimum = "0.000001", .maximum = "2",
     .help = "The step, in time constants"},
    {.name = "method", .type = CN_CHOICE, .choices = "euler|rk4", .default_value = "euler",
     .help = "How to integrate"},
    {.name = "boundary", .type = CN_TEXT, .default_value = "auto",
     .help = "zeroflux, periodic, or a fixed value: white, black or a number"},
    {.name = "initial", .type = CN_TEXT, .default_value = "auto",
     .help = "The initial state: image, white, black or a number; or one for each layer, between commas"},
    {.name = "feedback", .type = CN_TEXT, .default_value = "auto",
     .help = "The weights A in row order, such as '0 1 0; 1 3 1; 0 1 0'"},
    {.name = "control", .type = CN_TEXT, .default_value = "auto", .help = "The weights B"},
    {.name = "z", .type = CN_REAL, .default_value = "auto", .minimum = "-1e6", .maximum = "1e6",
     .help = "The bias"},
    {.name = "max_time", .type = CN_REAL, .default_value = "auto", .minimum = "0.000001",
     .help = "Where a run that does not settle stops; else 10 x (width + height), at least 1000"},
    {.name = "tolerance", .type = CN_REAL, .default_value = "0.0001", .minimum = "0",
     .maximum = "1", .help = "The network has settled when no |dx/dt| is above this"},
    {.name = "every", .type = CN_REAL, .default_value = "auto", .minimum = "0.000001",
     .help = "The time between snapshots, else 1; rounded up to whole steps"},
    {.name = "type", .type = CN_CHOICE, .choices = CN_DTYPE_CHOICES, .default_value = "auto",
     .help = "Grey levels or cell values as the result; else like the input"},
    {.name = "model", .type = CN_CHOICE, .choices = "chua-yang|full-range",
     .default_value = "chua-yang",
     .help = "The full-signal-range cell keeps its state from -1 to 1"},
    {.name = "state_bits", .type = CN_CHOICE, .choices = "32|16", .default_value = "32",
     .help = "16 rounds the state to 1/2048 after each step, and saturates it at 8"},
    {.name = "weight_bits", .type = CN_INTEGER, .minimum = "2", .maximum = "24",
     .help = "Round A, B and z to this many bits, with the sign"},
    {.name = "weight_range", .type = CN_REAL, .default_value = "auto", .minimum = "0.000001",
     .maximum = "1e6", .help = "The largest weight that those bits hold; else the template's",
     .applies = "weight_bits"},
    {.name = "mismatch", .type = CN_REAL, .default_value = "0", .minimum = "0", .maximum = "1",
     .help = "The relative standard deviation of each cell's own weights and bias"},
    {.name = "seed", .type = CN_INTEGER, .default_value = "1", .minimum = "0",
     .maximum = "4294967295", .help = "Picks the mismatch, which is the same for every frame"},
    {.name = "layer", .type = CN_INTEGER, .default_value = "auto", .minimum = "1", .maximum = "8",
     .help = "The layer to give, and whose A, B and z the flags set"},
    {.name = "entry", .type = CN_TEXT, .help = "Which template of a MatCNN library, such as MEDIAN"},
    {0}};
// clang-format on

const cornu_descriptor cn_cnn_run = {
    .name = "cnn.run",
    .summary = "Run a template on a cellular neural network",
    .help =
        "Each pixel is a cell with dx/dt = -x + A * y + B * u + z, whose output y is its state x "
        "limited to -1 and 1. Black is 1 and white is -1. Unsigned pixels are grey levels; "
        "floats are cell values.\n"
        "The template knows what INPUT feeds, and its boundary, step and time. Flags override "
        "them. It may have several layers, and nonlinear and delayed terms.",
    .example = "cornu cnn run HoleFiller cells.png -o filled.png\n"
               "cornu cnn run Recall cells.png --state marks.png -o marked.png\n"
               "cornu cnn run Diffusion cells.png --time 20 --snapshots transient.tif -o out.png",
    .reach = CN_REACH_FRAME,
    .inputs = inputs,
    .outputs = outputs,
    .parameters = parameters,
    .state_size = sizeof(simulation),
    .check = check,
    .prepare = prepare,
    .process = process,
};
