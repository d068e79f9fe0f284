#include "flow/nodes/live.h"

#include "flow/flow.h"
#include "io/reader.h"

#include <poll.h>

/* A writer that never pauses must not keep every frame from the flow. */
enum { POLL_MS = 100, MOST_DROPS_IN_A_ROW = 256 };

static bool is_ready(int descriptor, int milliseconds)
{
    struct pollfd watched = {.fd = descriptor, .events = POLLIN};
    return poll(&watched, 1, milliseconds) > 0;
}

static cornu_status wait_for_data(const cn_node *node, int descriptor)
{
    while (!is_ready(descriptor, POLL_MS))
        CN_TRY(cn_flow_poll(node->flow));
    return CORNU_OK;
}

cornu_status cn_live_open(cn_live *live, cn_node *node, const char *path,
                          const char *const *options, bool drops)
{
    cornu_context *context = node->flow->context;
    CN_TRY(cornu_reader_open(context, path, options, &live->reader));
    live->drops = drops;
    live->descriptor = cn_reader_descriptor(live->reader);
    const cornu_dtype dtype = cornu_reader_dtype(live->reader);
    const size_t *shape = cornu_reader_shape(live->reader);
    CN_TRY(cornu_array_create(context, dtype, shape, CORNU_MEMORY_PINNED, &live->frame));
    return cornu_array_create(context, dtype, shape, CORNU_MEMORY_PINNED, &live->spare);
}

/* A last frame that is cut short counts as damaged. */
static cornu_status read_next(cn_live *live, cn_node *node)
{
    size_t count = 0;
    const cornu_status status =
        cornu_reader_fill(node->flow->context, live->reader, live->next_frame, live->spare, &count);
    if (status != CORNU_OK && (status != CORNU_ERROR_DATA || live->next_frame == 0))
        return status;
    if (status != CORNU_OK) {
        cn_node_warn(node, "%s; the frame is skipped", node->error->message);
        node->skipped++;
    }
    live->has_ended = count == 0;
    if (live->has_ended)
        return CORNU_OK;
    cornu_array *newest = live->spare;
    live->spare = live->frame;
    live->frame = newest;
    live->next_frame++;
    return CORNU_OK;
}

cornu_status cn_live_await(cn_live *live, cn_node *node, size_t step)
{
    if (live->frame_for == step)
        return CORNU_OK;
    if (!live->has_ended) {
        CN_TRY(wait_for_data(node, live->descriptor));
        CN_TRY(read_next(live, node));
    }
    if (live->has_ended) {
        node->length = live->frame_for;
        return live->frame_for ? CORNU_OK
                               : cn_fail(node->error, CORNU_ERROR_DATA, "it gave no frames");
    }
    live->frame_for = step;
    for (int drops = 0; live->drops && drops < MOST_DROPS_IN_A_ROW && !live->has_ended &&
                        is_ready(live->descriptor, 0);
         drops++) {
        CN_TRY(read_next(live, node));
        node->dropped += !live->has_ended;
    }
    return CORNU_OK;
}

cornu_status cn_live_give(cn_live *live, cn_node *node, const cn_pass *pass)
{
    if (pass->is_flush || live->frame_for != pass->step)
        return CORNU_OK;
    cn_device *device = NULL;
    CN_TRY(cn_node_device(node, &device));
    cn_node_publish(node, 0, pass->step);
    return cn_buffer_pool_upload(&node->pool, device, live->frame, &node->outputs[0].datum,
                                 node->error);
}

void cn_live_close(cn_live *live)
{
    cornu_reader_release(live->reader);
    cornu_array_release(live->frame);
    cornu_array_release(live->spare);
    *live = (cn_live){0};
}
