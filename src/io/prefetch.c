#include "io/prefetch.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "core/pool.h"
#include "core/threads.h"
#include "operation/context.h"

#include <stdint.h>
#include <stdlib.h>

enum { MOST_DECODERS = 16 };

/* Very large frames get fewer decoders, as each needs a slot. */
static const size_t most_bytes_ahead = (size_t)512 << 20;

struct cn_prefetch {
    cn_prefetch_plan plan;
    size_t most_decoders, depth;
    atomic_bool closing;
    atomic_size_t dropped;

    cn_mutex lock; /* of all that follows */
    cn_condition_variable room, ready;
    cn_slot *slots;
    size_t slot_count;
    /* An array is filled again once nobody else holds it. Number i is user i % users's. */
    cornu_array **arrays;
    size_t array_count;
    size_t *holds;
    /* `wanted` is past the last that was asked for. The end comes closer when a pipe runs dry. */
    size_t oldest, next, wanted, end;
    cornu_status failure;
    cn_error failure_error;
    cn_thread decoders[MOST_DECODERS];
    size_t decoder_count;
};

static bool is_over(const cn_prefetch *self)
{
    return self->next >= self->end || self->closing || self->failure != CORNU_OK;
}

/* A caller's camera is asked only when a frame is needed, as it may keep the caller waiting. */
static bool has_room(const cn_prefetch *self)
{
    const cn_sequence *sequence = self->plan.sequence;
    if (self->next < self->wanted)
        return self->next - self->oldest < self->slot_count;
    return self->next - self->oldest < self->depth &&
           !(sequence->supply.fetch && sequence->frames == SIZE_MAX);
}

/* Wakes one decoder at a time, which passes it on: waking all would delay the threads that
 * compute. */
static void call_decoder(cn_prefetch *self)
{
    if (is_over(self) || has_room(self))
        cn_wake_one(&self->room);
}

/* NULL if none is idle; the cursor then makes one. */
static cornu_array *take_array(cn_prefetch *self, size_t position)
{
    const size_t users = self->plan.users, own = position / self->plan.block % users;
    for (size_t turn = 0; turn < users; turn++)
        for (size_t i = (own + turn) % users; i < self->array_count; i += users)
            if (self->arrays[i] && self->arrays[i]->references == 1)
                return cn_array_retain(self->arrays[i]);
    return NULL;
}

/* One that the cursor made takes an empty place, or that of the one that did not fit. */
static void adopt_array(cn_prefetch *self, cornu_array *made, const cornu_array *taken)
{
    for (size_t i = 0; made && made != taken && i < self->array_count; i++)
        if (self->arrays[i] == taken) {
            cornu_array_release(self->arrays[i]);
            self->arrays[i] = cn_array_retain(made);
            return;
        }
}

static size_t frame_at(const cn_prefetch *self, size_t position)
{
    const cn_prefetch_plan *plan = &self->plan;
    if (plan->spread)
        return position * (plan->sequence->frames - 1) / CN_MAX(plan->end - 1, 1);
    return plan->first + (position + self->dropped) * plan->stride;
}

/* A pipe that drops frames has one decoder, which never waits. */
static bool claim(cn_prefetch *self, cn_slot *slot)
{
    while (!is_over(self) && !has_room(self) && !self->plan.drops)
        cn_wait(&self->room, &self->lock);
    const bool is_claimed = !is_over(self);
    if (is_claimed) {
        slot->position = self->next;
        slot->number = frame_at(self, self->next);
        slot->frame = take_array(self, self->next);
        self->next += !self->plan.drops;
    }
    call_decoder(self);
    return is_claimed;
}

static void publish(cn_prefetch *self, cn_slot *slot)
{
    if (self->plan.drops && slot->position == self->next && has_room(self)) {
        self->next++;
    } else if (self->plan.drops) {
        self->dropped++;
        self->end -= self->end != SIZE_MAX;
        slot->position = self->next > self->wanted ? self->next - 1 : SIZE_MAX;
    }
    if (slot->position < self->oldest || slot->position == SIZE_MAX) {
        cornu_array_release(slot->frame);
        return;
    }
    cn_slot *place = &self->slots[slot->position % self->slot_count];
    cornu_array_release(place->frame);
    *place = *slot;
}

static bool is_stopped(const void *argument)
{
    const cn_prefetch *self = argument;
    return self->closing || (self->plan.stop && *self->plan.stop);
}

/* A frame that a stop cuts short is the end, and no damage. */
static cornu_status decode(const cn_prefetch *self, cn_cursor *cursor, cn_slot *slot, bool *found)
{
    const bool is_live = cursor->sequence->frames == SIZE_MAX;
    *found = false;
    if (is_live && cursor->sequence->supply.fetch && is_stopped(self))
        return CORNU_OK;
    const cornu_status status =
        cn_cursor_read(cursor, slot->number, &slot->frame, found, &slot->damage);
    slot->arrived_s = cn_seconds();
    slot->damaged = status == CORNU_ERROR_DATA;
    if (slot->damaged)
        *found = !(is_live && is_stopped(self));
    else if (status == CORNU_OK && *found && self->plan.measures_levels)
        slot->level = cn_frame_level(slot->frame);
    return slot->damaged ? CORNU_OK : status;
}

static void *run_decoder(void *argument)
{
    cn_prefetch *self = argument;
    cn_cursor cursor = {self->plan.sequence, {is_stopped, self}};
    cn_lock(&self->lock);
    for (cn_slot slot = {0}; claim(self, &slot);) {
        cn_unlock(&self->lock);
        const cornu_array *taken = slot.frame;
        bool found = false;
        const cornu_status status = decode(self, &cursor, &slot, &found);
        cn_lock(&self->lock);
        adopt_array(self, slot.frame, taken);
        if (status == CORNU_OK && found)
            publish(self, &slot);
        else
            cornu_array_release(slot.frame);
        if (status == CORNU_OK && !found)
            self->end = slot.position;
        if (status != CORNU_OK && self->failure == CORNU_OK) {
            self->failure = status;
            self->failure_error = slot.damage;
        }
        cn_wake_all(&self->ready);
    }
    cn_unlock(&self->lock);
    cn_cursor_clear(&cursor);
    return NULL;
}

static cornu_status add_decoder(cn_prefetch *self, cn_error *error)
{
    CN_TRY(cn_thread_start(&self->decoders[self->decoder_count], run_decoder, self, error));
    self->decoder_count++;
    return CORNU_OK;
}

static size_t decoders_for(const cn_prefetch_plan *plan)
{
    const cn_sequence *sequence = plan->sequence;
    const size_t threads = sequence->sequential ? 1 : (size_t)sequence->threads;
    const size_t affordable = most_bytes_ahead / cn_sequence_frame_bytes(sequence);
    const size_t useful = CN_MIN(plan->end - plan->begin, affordable);
    return CN_CLAMP(CN_MIN(threads, useful), 1, MOST_DECODERS);
}

static cornu_status pin_arrays(cn_prefetch *self, cn_error *error)
{
    const cn_prefetch_plan *plan = &self->plan;
    const cn_sequence_file *model = plan->sequence->model;
    const size_t count = self->array_count - plan->reserve;
    for (size_t i = 0; i < CN_MIN(count, plan->end - plan->begin); i++) {
        cornu_context *context = plan->contexts[i % plan->users];
        CN_TRY(cn_pass_on(cornu_array_create(context, model->dtype, model->shape,
                                             CORNU_MEMORY_PINNED, &self->arrays[i]),
                          context, error));
    }
    return CORNU_OK;
}

cornu_status cn_prefetch_start(const cn_prefetch_plan *plan, cn_prefetch **prefetch,
                               cn_error *error)
{
    cn_prefetch *self = *prefetch = malloc(sizeof *self);
    if (!self)
        return cn_out_of_memory(error);
    const size_t decoders = decoders_for(plan);
    const size_t slot_count = plan->depth + decoders + plan->reserve;
    /* Each user keeps a frame until it has the next, and a dropping decoder fills one more. */
    const size_t array_count = slot_count + plan->users + plan->drops;
    *self = (cn_prefetch){.plan = *plan,
                          .most_decoders = decoders,
                          .depth = plan->depth + decoders,
                          .lock = CN_MUTEX,
                          .room = CN_CONDITION_VARIABLE,
                          .ready = CN_CONDITION_VARIABLE,
                          .slots = calloc(slot_count, sizeof(cn_slot)),
                          .arrays = calloc(array_count, sizeof(cornu_array *)),
                          .holds = calloc(plan->users, sizeof(size_t)),
                          .oldest = plan->begin,
                          .next = plan->begin,
                          .wanted = plan->begin,
                          .end = plan->end};
    if (!self->slots || !self->arrays || !self->holds)
        return cn_out_of_memory(error);
    self->slot_count = slot_count;
    self->array_count = array_count;
    for (size_t i = 0; i < slot_count; i++)
        self->slots[i].position = SIZE_MAX;
    if (plan->contexts)
        CN_TRY(pin_arrays(self, error));
    return add_decoder(self, error);
}

void cn_prefetch_release(cn_prefetch *self)
{
    if (!self)
        return;
    cn_lock(&self->lock);
    self->closing = true;
    cn_wake_all(&self->room);
    cn_unlock(&self->lock);
    for (size_t i = 0; i < self->decoder_count; i++)
        cn_thread_join(self->decoders[i]);
    for (size_t i = 0; i < self->slot_count; i++)
        cornu_array_release(self->slots[i].frame);
    for (size_t i = 0; i < self->array_count; i++)
        cornu_array_release(self->arrays[i]);
    free(self->slots);
    free(self->arrays);
    free(self->holds);
    free(self);
}

void cn_prefetch_hold(cn_prefetch *self, size_t user, size_t position)
{
    cn_lock(&self->lock);
    self->holds[user] = position;
    for (size_t i = 0; i < self->plan.users; i++)
        position = CN_MIN(position, self->holds[i]);
    for (; self->oldest < CN_MIN(position, self->next); self->oldest++) {
        cn_slot *slot = &self->slots[self->oldest % self->slot_count];
        cornu_array_release(slot->frame);
        slot->frame = NULL;
    }
    self->oldest = CN_MAX(self->oldest, position);
    self->next = CN_MAX(self->next, self->oldest);
    call_decoder(self);
    cn_unlock(&self->lock);
}

cornu_status cn_prefetch_wait(cn_prefetch *self, size_t position, cn_patience patience,
                              const cn_slot **found, cn_error *error)
{
    const cn_slot *slot = &self->slots[position % self->slot_count];
    cornu_status status = CORNU_OK;
    cn_error unused;
    cn_lock(&self->lock);
    self->wanted = CN_MAX(self->wanted, position + 1);
    if (slot->position != position && !is_over(self) && has_room(self)) {
        call_decoder(self);
        /* Decoders are added only while they fall behind, as each has its own index of the file. */
        if (self->decoder_count < self->most_decoders)
            add_decoder(self, &unused);
    }
    double asked_s = cn_seconds();
    while (status == CORNU_OK && position < self->end && slot->position != position) {
        if (self->failure != CORNU_OK) {
            status = cn_fail(error, self->failure, "%s", self->failure_error.message);
        } else if (cn_seconds() - asked_s < 1e-3 * CN_POLL_MS) {
            cn_wait_briefly(&self->ready, &self->lock, CN_POLL_MS);
        } else {
            cn_unlock(&self->lock);
            status = patience.ask(patience.argument);
            asked_s = cn_seconds();
            cn_lock(&self->lock);
        }
    }
    *found = status == CORNU_OK && position < self->end ? slot : NULL;
    cn_unlock(&self->lock);
    return status;
}

size_t cn_prefetch_dropped(const cn_prefetch *self)
{
    return self ? self->dropped : 0;
}
