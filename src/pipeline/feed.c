#include "pipeline/feed.h"

#include "core/arithmetic.h"

static bool is_live(const cn_feed *feed)
{
    return feed->sequence.frames == SIZE_MAX;
}

static cn_feed *feed_of(const cn_node *node)
{
    return node->outputs[0].outline.feed;
}

cornu_status cn_feed_check(cn_feed *feed, cn_node *node, const char *frames)
{
    const cn_sequence *sequence = &feed->sequence;
    size_t end = 0;
    CN_TRY(cn_parse_selection(frames, &feed->first, &end, &feed->stride, node->error));
    if (feed->first >= sequence->frames)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "frames: there is no frame %zu; the last is %zu", feed->first,
                       sequence->frames - 1);
    if (feed->drops && !(is_live(feed) && sequence->paths.count > 0))
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "live: the input is not a pipe, so it can wait");
    end = CN_MIN(end, sequence->frames);
    feed->length = end == SIZE_MAX ? CN_ENDLESS : CN_DIVIDE_UP(end - feed->first, feed->stride);
    const size_t *shape = sequence->model->shape;
    node->outputs[0].outline =
        (cn_outline){CN_IMAGE, shape[CORNU_WIDTH], shape[CORNU_HEIGHT], .feed = feed};
    if (sequence->varies)
        node->outputs[0].outline.width = node->outputs[0].outline.height = 0;
    node->length = feed->length;
    node->has_state = node->is_live = is_live(feed);
    node->follows_steps = node->is_live || node->length > 1;
    return CORNU_OK;
}

/* A window needs the frames between the selected ones too. */
static size_t position_of(const cn_feed *feed, size_t step)
{
    return feed->window > 0 ? feed->first + (step - 1) * feed->stride : step - 1;
}

/* Wherever the recording turns out to end, a window lies within these. */
static size_t window_first(size_t window, size_t position)
{
    return window ? position - CN_MIN(position, window - 1) : position;
}

static size_t window_end(size_t window, size_t position)
{
    return position - CN_MIN(position, window / 2) + CN_MAX(window, 1);
}

static cornu_status start(cn_feed *feed, const cn_node *node, const cn_sharing *sharing)
{
    const cn_monitor *monitor = node->flow->monitor;
    const bool is_dense = feed->window > 0;
    const size_t workers = sharing->workers, window = feed->window;
    const size_t end =
        feed->length == CN_ENDLESS ? SIZE_MAX : window_end(window, position_of(feed, feed->length));
    /* A preview shows the newest frame; a run rides out a short delay. */
    const size_t slack = feed->drops && !monitor ? 0 : workers;
    const cn_prefetch_plan plan = {
        .sequence = &feed->sequence,
        .begin = window_first(window, position_of(feed, sharing->step)),
        .end = CN_MIN(end, feed->sequence.frames),
        .first = is_dense ? 0 : feed->first,
        .stride = is_dense ? 1 : feed->stride,
        .depth = workers * sharing->block + sharing->lead + window * 3 / 2 + slack,
        .reserve = is_live(feed) ? CN_LIVE_SAMPLES * (is_dense ? feed->stride : 1) : 0,
        .measures_levels = window > 0,
        .drops = feed->drops,
        .users = workers,
        .block = sharing->block,
        .contexts = sharing->contexts,
        .stop = monitor ? &monitor->stop : NULL};
    cn_feed_stop(feed);
    const cornu_status status = cn_prefetch_start(&plan, &feed->prefetch, node->error);
    if (status != CORNU_OK)
        cn_feed_stop(feed);
    return status;
}

cornu_status cn_feed_share(cn_feed *feed, cn_node *node, const cn_sharing *sharing)
{
    CN_TRY(start(feed, node, sharing));
    feed->is_shared = true;
    return CORNU_OK;
}

void cn_feed_stop(cn_feed *feed)
{
    cn_prefetch_release(feed->prefetch);
    feed->prefetch = NULL;
    feed->is_shared = false;
}

/* Decoding goes ahead, and starts over after a jump. */
static cornu_status seek(cn_feed *feed, const cn_node *node, size_t step)
{
    const bool follows = is_live(feed) || step == feed->step || step == feed->step + 1;
    if (!feed->is_shared && !(feed->prefetch && follows)) {
        /* Pinning costs more than it saves on a single frame. */
        const bool pins = feed->length > 1 && node->flow->computes;
        CN_TRY(start(feed, node, &(cn_sharing){step, 1, 1, 0, pins ? &node->flow->context : NULL}));
    }
    if (!feed->is_shared)
        feed->step = step;
    cn_prefetch_hold(feed->prefetch, feed->is_shared ? node->flow->worker : 0,
                     window_first(feed->window, position_of(feed, step)));
    return CORNU_OK;
}

static cornu_status poll_flow(const void *flow)
{
    return cn_flow_poll(flow);
}

static cornu_status wait_for(cn_feed *feed, cn_prefetch *prefetch, const cn_node *node,
                             size_t position, const cn_slot **slot)
{
    const cornu_status status = cn_prefetch_wait(
        prefetch, position, (cn_patience){poll_flow, node->flow}, slot, node->error);
    cn_sequence_relay(&feed->sequence, node->flow->context);
    return status;
}

cornu_status cn_feed_await(cn_node *node, size_t step)
{
    cn_feed *feed = feed_of(node);
    if (!node->is_live || step > node->length)
        return CORNU_OK;
    const cn_slot *slot = NULL;
    CN_TRY(seek(feed, node, step));
    CN_TRY(wait_for(feed, feed->prefetch, node, position_of(feed, step), &slot));
    if (slot)
        return CORNU_OK;
    node->length = step - 1;
    const bool is_stopped = node->flow->monitor && node->flow->monitor->stop;
    if (is_stopped && !node->graph->owner)
        node->flow->most_steps = node->length;
    if (step > 1)
        return CORNU_OK;
    return is_stopped ? cn_fail(node->error, CORNU_ERROR_STOPPED, "stopped")
                      : cn_fail(node->error, CORNU_ERROR_DATA, "%s gave no frames",
                                node->flow->is_command ? "the input" : "it");
}

/* One operation uploads a frame as well by itself, and what works on the host spares the copy. */
static bool stays_on_host(const cn_node *node)
{
    int operations = 0;
    cn_link link = {0};
    while (cn_node_next_link(node, 0, &link)) {
        const bool is_main_input = link.node->kind == &cn_operation_node && link.input == 0;
        if (is_main_input ? ++operations > 1 : !link.node->kind->works_on_host)
            return false;
    }
    return !node->flow->is_preview;
}

static cornu_status give_frame(cn_node *node, const cn_slot *slot, size_t step)
{
    cn_datum *output = &node->outputs[0].datum;
    cn_node_publish(node, 0, step);
    if (stays_on_host(node)) {
        CN_TRY(cn_datum_copy(output, &(cn_datum){.image = slot->frame}, node->error));
    } else {
        cn_device *device = NULL;
        CN_TRY(cn_node_device(node, &device));
        CN_TRY(cn_buffer_pool_upload(&node->pool, device, slot->frame, output, node->error));
    }
    if (feed_of(node)->stride > 1)
        cn_sequence_thin(&feed_of(node)->sequence, slot->number, feed_of(node)->stride,
                         &output->image->metadata);
    return CORNU_OK;
}

cornu_status cn_feed_give(cn_node *node, const cn_pass *pass)
{
    cn_feed *feed = feed_of(node);
    const size_t step = CN_MIN(pass->step, node->length);
    if (node->time >= step)
        return CORNU_OK;
    const cn_slot *slot = NULL;
    CN_TRY(seek(feed, node, step));
    CN_TRY(wait_for(feed, feed->prefetch, node, position_of(feed, step), &slot));
    if (!slot)
        return CORNU_OK;
    cn_step_note *note = &node->flow->note;
    if ((node->follows_steps || node->zone == CN_PARALLEL_NODES) && note->arrived_s == 0) {
        note->frame = slot->number;
        note->arrived_s = slot->arrived_s;
    }
    return slot->damaged ? cn_node_skip(node, pass, slot->damage.message)
                         : give_frame(node, slot, step);
}

/* Takes the positions up to `end`, or as many as there are. */
static cornu_status gather(cn_feed *feed, const cn_node *node, size_t first, size_t end,
                           size_t stride, cn_samples *samples)
{
    cn_frame_set *set = &samples->set;
    const cn_slot *slot = NULL;
    for (size_t position = first; position < end; position += stride) {
        CN_TRY(wait_for(feed, samples->own ? samples->own : feed->prefetch, node, position, &slot));
        if (!slot)
            break;
        if (slot->damaged) {
            samples->damage = slot->damage;
            continue;
        }
        samples->numbers[set->count] = position;
        set->frames[set->count] = slot->frame;
        set->levels[set->count++] = slot->level;
    }
    return CORNU_OK;
}

static cornu_status read_apart(cn_feed *feed, const cn_node *node, size_t first, size_t end,
                               bool spread, cn_samples *samples)
{
    const cn_prefetch_plan plan = {.sequence = &feed->sequence,
                                   .begin = first,
                                   .end = end,
                                   .stride = 1,
                                   .spread = spread,
                                   .depth = end - first,
                                   .measures_levels = end - first > 1,
                                   .users = 1,
                                   .block = 1};
    CN_TRY(cn_prefetch_start(&plan, &samples->own, node->error));
    return gather(feed, node, first, end, 1, samples);
}

cornu_status cn_feed_sample(cn_feed *feed, cn_node *node, size_t count, cn_samples *samples)
{
    if (is_live(feed)) {
        const size_t first = position_of(feed, CN_MAX(feed->step, 1));
        const size_t stride = position_of(feed, 2) - position_of(feed, 1);
        return gather(feed, node, first, first + CN_MIN(count, CN_LIVE_SAMPLES) * stride, stride,
                      samples);
    }
    const size_t frames = feed->sequence.frames;
    count = CN_MIN(count, frames);
    CN_TRY(read_apart(feed, node, 0, count, true, samples));
    for (size_t i = 0; i < samples->set.count; i++)
        samples->numbers[i] = samples->numbers[i] * (frames - 1) / CN_MAX(count - 1, 1);
    return CORNU_OK;
}

static cornu_status window_in_ring(cn_feed *feed, const cn_node *node, size_t position,
                                   size_t window, cn_samples *samples)
{
    size_t end = position + 1;
    for (const cn_slot *slot = NULL; end < window_end(window, position); end++) {
        CN_TRY(wait_for(feed, feed->prefetch, node, end, &slot));
        if (!slot)
            break;
    }
    return gather(feed, node, end - CN_MIN(end, window), end, 1, samples);
}

cornu_status cn_feed_window(cn_feed *feed, cn_node *node, size_t step, size_t window,
                            cn_samples *samples)
{
    CN_TRY(seek(feed, node, step));
    return window_in_ring(feed, node, position_of(feed, step), window, samples);
}

cornu_status cn_feed_sample_window(cn_feed *feed, cn_node *node, size_t number, size_t window,
                                   cn_samples *samples)
{
    if (is_live(feed))
        return window_in_ring(feed, node, number, window, samples);
    const size_t end = CN_MIN(window_end(window, number), feed->sequence.frames);
    return read_apart(feed, node, end - CN_MIN(end, window), end, false, samples);
}

void cn_samples_clear(cn_samples *samples)
{
    cn_prefetch_release(samples->own);
    samples->own = NULL;
    samples->set.count = 0;
}
