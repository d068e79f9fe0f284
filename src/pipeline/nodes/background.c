#include "pipeline/nodes/background.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

/* A median over a long recording takes this many frames, evenly spread; fewer of large ones. Its
 * noise is then an eighth of a frame's. */
enum { MOST_SAMPLES = 101, FEWEST_SAMPLES = 15 };
static const size_t most_sample_bytes = (size_t)1 << 30;

/* What is kept from one median to the next. */
typedef struct workspace {
    cornu_array *dark; /* as floats */
    double dark_level;
    size_t dark_step;
    cornu_array *host; /* where a GPU's median is taken */
} workspace;

static void clear_workspace(workspace *space)
{
    cornu_array_release(space->dark);
    cornu_array_release(space->host);
    *space = (workspace){0};
}

static const cn_port *dark_port(const cn_node *node)
{
    return cn_node_source(node, cn_field_find(node->descriptor->inputs, "dark"));
}

static cornu_status take_dark(const cn_node *node, const cn_device *device,
                              const size_t *frame_shape, workspace *space)
{
    const cn_datum *dark = dark_port(node) ? &dark_port(node)->datum : NULL;
    if (!dark || !dark->image || (space->dark && dark->step == space->dark_step))
        return CORNU_OK;
    if (dark->image->dtype == CORNU_COMPLEX64 || dark->image->shape[CORNU_FRAMES] > 1)
        return cn_fail(node->error, CORNU_ERROR_DATA, "dark: give one image of real values");
    CN_TRY(cn_array_host(dark->image, node->error));
    cornu_array_release(space->dark);
    const bool is_level = cn_array_frame_bytes(dark->image) == cn_dtype_size(dark->image->dtype);
    CN_TRY(cn_array_create(CORNU_FLOAT32, is_level ? frame_shape : dark->image->shape, &space->dark,
                           node->error));
    space->dark_step = dark->step;
    space->dark_level = cn_frame_level(dark->image);
    for (size_t i = 0; is_level && i < cn_array_frame_bytes(space->dark) / sizeof(float); i++)
        ((float *)space->dark->data)[i] = (float)space->dark_level;
    if (!is_level)
        cn_median(device, &(cn_frame_set){.count = 1, .frames = {dark->image}}, false, NULL, 0,
                  space->dark);
    return CORNU_OK;
}

static cornu_status check_alike(const cn_frame_set *set, cn_error *error)
{
    const cornu_array *first = set->frames[0];
    if (first->dtype == CORNU_COMPLEX64)
        return cn_fail(error, CORNU_ERROR_DATA, "complex frames have no median");
    for (size_t i = 1; i < set->count; i++)
        if (set->frames[i]->dtype != first->dtype ||
            memcmp(set->frames[i]->shape, first->shape, sizeof first->shape) != 0)
            return cn_fail(error, CORNU_ERROR_DATA, "a median needs frames of one size and type");
    return CORNU_OK;
}

static cornu_status take_median(cn_node *node, const cn_frame_set *set, bool is_lit,
                                workspace *space, cn_datum *median)
{
    const size_t *shape = set->frames[0]->shape;
    cn_device *device = NULL;
    CN_TRY(check_alike(set, node->error));
    CN_TRY(cn_node_device(node, &device));
    CN_TRY(take_dark(node, device, shape, space));
    const bool has_dark =
        space->dark && memcmp(space->dark->shape, shape, sizeof space->dark->shape) == 0;
    const bool is_in_place = device->info.kind == CN_CPU;
    if (is_in_place)
        CN_TRY(cn_buffer_pool_take(&node->pool, device, CORNU_FLOAT32, shape, median, node->error));
    else if (!space->host)
        CN_TRY(cn_array_create(CORNU_FLOAT32, shape, &space->host, node->error));
    else
        CN_TRY(memcmp(space->host->shape, shape, sizeof space->host->shape) == 0
                   ? CORNU_OK
                   : cn_fail(node->error, CORNU_ERROR_DATA, "a median needs frames of one size"));
    cn_median(device, set, is_lit, has_dark ? space->dark : NULL, space->dark_level,
              is_in_place ? median->image : space->host);
    if (!is_in_place)
        CN_TRY(cn_buffer_pool_upload(&node->pool, device, space->host, median, node->error));
    if (!is_lit)
        cn_median_noise(set, is_in_place ? median->image : space->host, &median->image->metadata);
    return CORNU_OK;
}

/* Frames without light had none to flicker. */
static bool is_dark_frame(const cn_node *node)
{
    bool is_dark = strcmp(node->name, "dark") == 0;
    for (cn_link link = {0}; cn_node_next_link(node, 0, &link);) {
        if (strcmp(cn_node_field(link.node, link.input)->name, "dark") != 0)
            return false;
        is_dark = true;
    }
    return is_dark;
}

static cornu_status reduce(cn_node *node, const cn_samples *samples, bool is_strict)
{
    const cn_frame_set *set = &samples->set;
    cn_datum *output = &node->outputs[0].datum;
    if (is_strict && samples->damage.message[0])
        return cn_fail(node->error, CORNU_ERROR_DATA, "%s", samples->damage.message);
    if (set->count < (is_strict ? 1 : CN_MEDIAN_FEWEST))
        return cn_fail(node->error, CORNU_ERROR_DATA,
                       "background: median needs at least %d sound frames, and there %s %zu",
                       CN_MEDIAN_FEWEST, set->count == 1 ? "is" : "are", set->count);
    cn_device *device = NULL;
    CN_TRY(cn_node_device(node, &device));
    workspace space = {0};
    const cornu_status status =
        set->count > 1 ? take_median(node, set, !is_dark_frame(node), &space, output)
                       : cn_buffer_pool_upload(&node->pool, device, (cornu_array *)set->frames[0],
                                               output, node->error);
    clear_workspace(&space);
    return status;
}

cornu_status cn_give_median(cn_node *node, cn_feed *feed, bool is_strict)
{
    const cn_port *dark = dark_port(node);
    if (cn_datum_exists(&node->outputs[0].datum) || (dark && !dark->datum.image))
        return CORNU_OK;
    const size_t affordable = most_sample_bytes / cn_sequence_frame_bytes(&feed->sequence);
    cn_samples samples = {0};
    cornu_status status =
        cn_feed_sample(feed, node, CN_CLAMP(affordable, FEWEST_SAMPLES, MOST_SAMPLES), &samples);
    if (status == CORNU_OK)
        status = reduce(node, &samples, is_strict);
    cn_samples_clear(&samples);
    if (status == CORNU_OK)
        cn_node_publish(node, 0, dark ? dark->datum.step : 1);
    return status;
}

void cn_infer_dark(cn_node *node)
{
    for (cn_link link = {0}; cn_node_next_link(node, 0, &link);)
        if (strcmp(cn_node_field(link.node, link.input)->name, "background") == 0)
            cn_node_borrow_wire(node, "dark", link.node, "dark");
}

static size_t window_of(const cn_node *node)
{
    return (size_t)cn_node_value(node, "window")->number;
}

static cornu_status check(cn_node *node)
{
    const cn_outline *frames = &cn_node_source(node, 0)->outline;
    const cn_node *source = node->graph->nodes[node->wires[0].node];
    cn_feed *feed = frames->feed;
    if (source->fault != CORNU_OK)
        return CORNU_OK;
    if (!feed || (source->kind != &cn_read_node && source->kind != &cn_webcam_node))
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "frames: wire it straight to a source, as it looks at other steps' frames");
    if (window_of(node) == 0 && source->is_live)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "background: a pipe cannot be read twice; give a file, or a sliding window "
                       "such as median:25");
    if (window_of(node) > feed->window) {
        cn_feed_stop(feed);
        feed->window = window_of(node);
    }
    node->looks_past_steps = window_of(node) == 0;
    return CORNU_OK;
}

/* A frame amid damaged ones has no background, and is skipped with them. */
static cornu_status run(cn_node *node, const cn_pass *pass)
{
    const cn_port *frames = cn_node_source(node, 0);
    if (!frames->outline.feed)
        return CORNU_OK;
    if (window_of(node) == 0)
        return cn_give_median(node, frames->outline.feed, false);
    if (!frames->datum.image)
        cn_node_drop_results(node);
    if (!cn_node_has_news(node, 0))
        return CORNU_OK;
    cn_samples samples = {0};
    CN_TRY(
        cn_feed_window(frames->outline.feed, node, frames->datum.step, window_of(node), &samples));
    if (samples.set.count < 2)
        return cn_node_skip(node, pass, "background: a median needs other sound frames nearby");
    cn_node_publish(node, 0, frames->datum.step);
    return take_median(node, &samples.set, true, node->state, &node->outputs[0].datum);
}

cornu_status cn_background_of_sample(cn_node *node, size_t number, cn_datum *background)
{
    cn_samples samples = {0};
    cornu_status status = cn_feed_sample_window(cn_node_source(node, 0)->outline.feed, node, number,
                                                window_of(node), &samples);
    if (status == CORNU_OK && samples.set.count >= 2)
        status = take_median(node, &samples.set, true, node->state, background);
    cn_samples_clear(&samples);
    return status;
}

static void release(cn_node *node)
{
    clear_workspace(node->state);
}

_Static_assert(CN_MEDIAN_FEWEST == 3 && CN_MEDIAN_MOST == 255, "the limits of the window");

// clang-format off
const cn_node_kind cn_background_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "background",
        .summary = "The median of a recording, or of a window that slides along it",
        .help = "Each frame's light is first scaled to the same mean. The median takes no notice "
                "of which frames the source selects.",
        .reach = CN_REACH_FRAME,
        .inputs = (const cornu_field[]){
            {.name = "frames", .type = CN_IMAGE, .use = CN_REQUIRED,
             .help = "Straight from a read or a webcam"},
            {.name = "dark", .type = CN_IMAGE, .use = CN_CONSTANT, .sized_as = "frames",
             .help = "A frame without light; else that of the node which takes the background"},
            {0}},
        .outputs = (const cornu_field[]){
            {.name = "background", .type = CN_IMAGE, .sized_as = "frames", .help = "The median"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "window", .type = CN_INTEGER, .minimum = "3", .maximum = "255",
             .help = "The frames around each frame; without it, the whole recording"},
            {0}}},
    .state_size = sizeof(workspace),
    .has_fixed_parameters = true,
    .runs_always = true,
    .works_on_host = true,
    .infer_wires = cn_infer_dark,
    .check = check,
    .run = run,
    .rewind = release};
// clang-format on
