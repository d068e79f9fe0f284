#include "job/feed.h"

#include "core/arithmetic.h"
#include "job/median.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DECODERS = 16 };

/* Very large frames get fewer decoders, as each needs a slot. */
static const size_t most_bytes_ahead = (size_t)512 << 20;

struct cn_feed {
    cn_feed_plan plan;
    cn_monitor *monitor;
    cn_slot *slots;
    size_t slot_count;
    size_t most_decoders;

    /* Under the monitor's lock. The end comes closer when a pipe runs dry. */
    size_t oldest, next, end;
    bool closing;
    pthread_t decoders[MOST_DECODERS];
    size_t decoder_count;
};

static bool is_over(const cn_feed *feed)
{
    return feed->next >= feed->end || feed->closing || feed->monitor->halted;
}

static bool has_room(const cn_feed *feed)
{
    return feed->next < feed->oldest + feed->slot_count;
}

/* Wakes one decoder at a time, which passes it on: waking all would delay the threads that
 * compute. */
static void call_decoder(cn_feed *feed)
{
    if (is_over(feed) || has_room(feed))
        pthread_cond_signal(&feed->monitor->events[CN_ROOM]);
}

static bool claim_position(cn_feed *feed, size_t *position)
{
    pthread_mutex_lock(&feed->monitor->lock);
    while (!is_over(feed) && !has_room(feed))
        cn_monitor_wait(feed->monitor, CN_ROOM);
    const bool claimed = !is_over(feed);
    if (claimed)
        *position = feed->next++;
    call_decoder(feed);
    pthread_mutex_unlock(&feed->monitor->lock);
    return claimed;
}

static size_t frame_at(const cn_feed_plan *plan, size_t position)
{
    if (!plan->spread || plan->end < 2)
        return position;
    return position * (plan->recording->frames - 1) / (plan->end - 1);
}

/* Only a pipe drops frames, and it has one decoder. */
static bool drop_if_full(cn_feed *feed)
{
    pthread_mutex_lock(&feed->monitor->lock);
    const bool drops = !is_over(feed) && !has_room(feed);
    if (drops) {
        feed->monitor->dropped++;
        feed->end -= feed->end != SIZE_MAX;
    }
    pthread_mutex_unlock(&feed->monitor->lock);
    return drops;
}

/* Only operations that take separate pictures meet files that are unlike the first. */
static cornu_status fit_slot(const cn_feed_plan *plan, size_t position, cn_slot *slot,
                             cn_error *error)
{
    const cn_sequence_file *file =
        &plan->recording->files[cn_sequence_file_of(plan->recording, frame_at(plan, position))];
    if (file->damage || (file->dtype == slot->frame->dtype &&
                         memcmp(file->shape, slot->frame->shape, sizeof file->shape) == 0))
        return CORNU_OK;
    cornu_array *fitting = NULL;
    CN_TRY(cn_array_create(file->dtype, file->shape, &fitting, error));
    cornu_array_release(slot->frame);
    slot->frame = fitting;
    return CORNU_OK;
}

static cornu_status decode(cn_feed *feed, cn_cursor *cursor, size_t position, cn_error *error)
{
    cn_slot *slot = &feed->slots[position % feed->slot_count];
    CN_TRY(fit_slot(&feed->plan, position, slot, error));
    bool found = false;
    cornu_status status;
    do {
        const size_t dropped = feed->plan.drops ? feed->monitor->dropped : 0;
        status = cn_cursor_read(cursor, frame_at(&feed->plan, position) + dropped, slot->frame,
                                &found, error);
    } while (status == CORNU_OK && found && feed->plan.drops && drop_if_full(feed));
    slot->arrived_s = cn_seconds();
    slot->damaged = status == CORNU_ERROR_DATA;
    if (slot->damaged)
        slot->damage = *error;
    else if (status != CORNU_OK)
        return status;
    else if (found && feed->plan.measures_levels)
        slot->level = cn_frame_level(slot->frame);

    pthread_mutex_lock(&feed->monitor->lock);
    if (found)
        slot->position = position;
    else
        feed->end = position;
    cn_monitor_wake(feed->monitor, CN_FRAME_READY);
    pthread_mutex_unlock(&feed->monitor->lock);
    return CORNU_OK;
}

static void *run_decoder(void *argument)
{
    cn_feed *feed = argument;
    cn_error error;
    cn_cursor cursor = {.recording = feed->plan.recording};
    cornu_status status = cn_monitor_context(feed->monitor, &cursor.context, &error);
    for (size_t position = 0; status == CORNU_OK && claim_position(feed, &position);)
        status = decode(feed, &cursor, position, &error);
    cn_monitor_fail(feed->monitor, status, &error);
    cornu_reader_release(cursor.reader);
    cornu_context_release(cursor.context);
    return NULL;
}

static cornu_status add_decoder(cn_feed *feed, cn_error *error)
{
    CN_TRY(cn_thread_start(&feed->decoders[feed->decoder_count], run_decoder, feed, error));
    feed->decoder_count++;
    return CORNU_OK;
}

static size_t decoders_for(const cn_feed_plan *plan)
{
    const cn_sequence *recording = plan->recording;
    const size_t frame_bytes = cn_sequence_frame_bytes(recording);
    const size_t threads = recording->sequential ? 1 : (size_t)recording->threads;
    const size_t useful = CN_MIN(plan->end - plan->begin, most_bytes_ahead / frame_bytes);
    return CN_CLAMP(CN_MIN(threads, useful), 1, MOST_DECODERS);
}

static cornu_status make_slot(cn_feed *feed, size_t position, cn_error *error)
{
    const cn_feed_plan *plan = &feed->plan;
    const cn_sequence_file *model = plan->recording->model;
    cornu_array **frame = &feed->slots[position % feed->slot_count].frame;
    if (plan->context_count == 0)
        return cn_array_create(model->dtype, model->shape, frame, error);
    cornu_context *context = plan->contexts[position % plan->context_count];
    return cn_pass_on(
        cornu_array_create(context, model->dtype, model->shape, CORNU_MEMORY_PINNED, frame),
        context, error);
}

cornu_status cn_feed_start(const cn_feed_plan *plan, cn_monitor *monitor, cn_feed **started,
                           cn_error *error)
{
    cn_feed *feed = *started = malloc(sizeof *feed);
    if (!feed)
        return cn_out_of_memory(error);
    *feed = (cn_feed){.plan = *plan,
                      .monitor = monitor,
                      .oldest = plan->begin,
                      .next = plan->begin,
                      .end = plan->end};
    const size_t decoders = decoders_for(plan);
    const size_t contexts = CN_MAX(plan->context_count, 1);
    /* A multiple of the contexts, so that a slot always serves the same one. */
    const size_t slot_count = CN_ROUND_UP(plan->held + decoders + contexts, contexts);
    feed->slots = calloc(slot_count, sizeof *feed->slots);
    if (!feed->slots)
        return cn_out_of_memory(error);
    feed->slot_count = slot_count;
    for (size_t i = 0; i < slot_count; i++)
        feed->slots[i].position = SIZE_MAX;
    for (size_t i = 0; i < CN_MIN(slot_count, plan->end - plan->begin); i++)
        CN_TRY(make_slot(feed, plan->begin + i, error));
    feed->most_decoders = decoders;
    return add_decoder(feed, error);
}

void cn_feed_release(cn_feed *feed)
{
    if (!feed)
        return;
    pthread_mutex_lock(&feed->monitor->lock);
    feed->closing = true;
    cn_monitor_wake(feed->monitor, CN_ROOM);
    pthread_mutex_unlock(&feed->monitor->lock);
    for (size_t i = 0; i < feed->decoder_count; i++)
        pthread_join(feed->decoders[i], NULL);
    for (size_t i = 0; i < feed->slot_count; i++)
        cornu_array_release(feed->slots[i].frame);
    free(feed->slots);
    free(feed);
}

const cn_slot *cn_feed_wait(cn_feed *feed, size_t position)
{
    cn_monitor *monitor = feed->monitor;
    const cn_slot *slot = &feed->slots[position % feed->slot_count];
    pthread_mutex_lock(&monitor->lock);
    /* Decoders are added only while they fall behind, as each holds its own index of the file. */
    cn_error unused;
    if (slot->position != position && !is_over(feed) && has_room(feed) &&
        feed->decoder_count < feed->most_decoders)
        add_decoder(feed, &unused);
    while (!monitor->halted && position < feed->end && slot->position != position)
        cn_monitor_wait(monitor, CN_FRAME_READY);
    const bool ready = !monitor->halted && position < feed->end;
    pthread_mutex_unlock(&monitor->lock);
    return ready ? slot : NULL;
}

void cn_feed_drop_before(cn_feed *feed, size_t position)
{
    pthread_mutex_lock(&feed->monitor->lock);
    feed->oldest = CN_MAX(feed->oldest, position);
    call_decoder(feed);
    pthread_mutex_unlock(&feed->monitor->lock);
}
