/* A call that only sets state waits. If the same state is set again before anything has used it,
 * the call is never kept. Calls keep their order, so a needless one does no harm. */
#include "stereo/trace/excerpt.h"

#include "stereo/trace/transforms.h"

typedef struct waiting_call {
    cn_waiting_call call;
    uint32_t transform; /* that made the model-view matrix, if it reads that */
} waiting_call;

typedef struct waiting_room {
    CN_LIST(waiting_call) calls;
    cn_map places;
} waiting_room;

typedef struct sieve {
    cn_bytes kept;
    /* Only drawing uses the first; any other call may the second. The third holds calls of display
     * lists, which matter for the state that they leave behind. */
    waiting_room for_drawing, settings, lists;
    /* What is selected holds for one thread and context: a change of either begins an epoch, and so
     * does a call that may select anew. */
    uint64_t epoch, thread, context;
    cn_map selecting_calls, selections;
    cn_transforms transforms;
    bool in_kept_primitive;
    /* The display list that is being defined, or 0, and the matrices and states it has pushed. */
    int64_t list, pushes, saves;
    cn_map lasting_lists; /* whose effect a later call of theirs does not replace */
    cn_error *error;
} sieve;

static void empty_room(sieve *self, waiting_room *room)
{
    for (size_t i = 0; i < room->calls.count; i++) {
        cn_keep_call(room->calls.items[i].call, self->kept.items);
        cn_transforms_keep(&self->transforms, room->calls.items[i].transform, self->kept.items);
    }
    room->calls.count = 0;
    cn_map_clear(&room->places);
}

static uint64_t selector_key(const sieve *self, int selector, int64_t target)
{
    if (selector == CN_GL_BY_ARRAY_BUFFER)
        return CN_KEY(self->epoch, CN_GL_BY_TARGET, CN_GL_ARRAY_BUFFER);
    return CN_KEY(self->epoch, selector, selector == CN_GL_BY_TARGET ? target : 0);
}

static int selector_set_by(cn_gl_action action)
{
    return action == CN_GL_USE_PROGRAM         ? CN_GL_BY_PROGRAM
           : action == CN_GL_ACTIVE_TEXTURE    ? CN_GL_BY_TEXTURE_UNIT
           : action == CN_GL_BIND_VERTEX_ARRAY ? CN_GL_BY_VERTEX_ARRAY
           : action == CN_GL_CLIENT_TEXTURE    ? CN_GL_BY_CLIENT_TEXTURE
           : action == CN_GL_MATRIX_MODE       ? CN_GL_BY_MATRIX_MODE
                                               : CN_GL_BY_TARGET;
}

static cornu_status note_selection(sieve *self, const cn_trace_event *event)
{
    const cn_gl_action action = event->function.action;
    const int selector = selector_set_by(action);
    const int argument = action == CN_GL_BIND_BUFFER         ? 1
                         : action == CN_GL_BIND_BUFFER_RANGE ? 2
                                                             : 0;
    if (selector == CN_GL_BY_TARGET && argument == 0)
        return CORNU_OK;
    const uint64_t key = selector_key(self, selector, event->arguments[0].integer);
    CN_TRY(cn_map_set(&self->selecting_calls, key, (uint64_t)event->call + 1, self->error));
    return cn_map_set(&self->selections, key, (uint64_t)event->arguments[argument].integer + 1,
                      self->error);
}

/* Adds to `key` what they have selected. */
static cn_waiting_call with_selectors(const sieve *self, const cn_trace_event *event, int selectors,
                                      uint64_t *key)
{
    cn_waiting_call call = {{event->call + 1}};
    for (int selector = 1, count = 0; selector <= selectors; selector *= 2) {
        if (!(selectors & selector))
            continue;
        const uint64_t place = selector_key(self, selector, event->arguments[0].integer);
        call.calls[++count] = (uint32_t)cn_map_get(&self->selecting_calls, place);
        *key = CN_KEY(*key, cn_map_get(&self->selections, place));
    }
    return call;
}

/* Negative while it is unknown. */
static int64_t matrix_mode(const sieve *self)
{
    return (int64_t)cn_map_get(&self->selections, selector_key(self, CN_GL_BY_MATRIX_MODE, 0)) - 1;
}

/* Each texture unit has a stack of its own. */
static cornu_status let_transform_wait(sieve *self, const cn_trace_event *event)
{
    const int64_t mode = matrix_mode(self);
    const bool is_by_unit = mode != CN_GL_MODELVIEW && mode != CN_GL_PROJECTION;
    uint64_t key = 0;
    const cn_waiting_call call = with_selectors(
        self, event, CN_GL_BY_MATRIX_MODE | (is_by_unit ? CN_GL_BY_TEXTURE_UNIT : 0), &key);
    return cn_transforms_add(&self->transforms, is_by_unit ? key : (uint64_t)mode,
                             event->function.action, call, self->kept.items, self->error);
}

static cornu_status let_wait(sieve *self, const cn_trace_event *event, waiting_room *room)
{
    const cn_gl_function *function = &event->function;
    uint64_t key = CN_KEY(self->epoch, event->function_index);
    for (int i = 0; i < (room == &self->lists ? 1 : function->keys); i++)
        key = CN_KEY(key, event->arguments[i].integer);
    waiting_call call = {with_selectors(self, event, function->selectors, &key)};
    if (function->action == CN_GL_PLACE)
        call.transform = cn_transforms_top(&self->transforms, CN_GL_MODELVIEW);
    const uint64_t place = cn_map_get(&room->places, key);
    if (place) {
        room->calls.items[place - 1] = call;
        return CORNU_OK;
    }
    CN_TRY(cn_list_add(&room->calls, self->error, call));
    return cn_map_set(&room->places, key, room->calls.count, self->error);
}

static bool paints(cn_gl_action action)
{
    return action == CN_GL_DRAW || action == CN_GL_CLEAR || action == CN_GL_BLIT ||
           action == CN_GL_COMPUTE || action == CN_GL_SWAP || action == CN_GL_BEGIN ||
           action == CN_GL_VERTEX || action == CN_GL_END;
}

/* The vertex array, too, selects the buffer of indices. */
static bool can_wait(const cn_trace_event *event)
{
    return event->function.overwrites &&
           !(event->function.selectors == CN_GL_BY_TARGET &&
             event->arguments[0].integer == CN_GL_ELEMENT_ARRAY_BUFFER);
}

static bool calls_passing_list(const sieve *self, const cn_trace_event *event)
{
    return event->function.action == CN_GL_CALL_LIST &&
           !cn_map_get(&self->lasting_lists, CN_KEY(event->arguments[0].integer));
}

static cornu_status note_list(sieve *self, const cn_trace_event *event)
{
    const cn_gl_action action = event->function.action;
    const int64_t list = self->list;
    self->pushes += (action == CN_GL_PUSH_MATRIX) - (action == CN_GL_POP_MATRIX);
    bool passes = paints(action) || action == CN_GL_QUERY || calls_passing_list(self, event) ||
                  (event->function.overwrites && action != CN_GL_UNIFORM && action != CN_GL_PLACE &&
                   selector_set_by(action) == CN_GL_BY_TARGET);
    self->saves += (action == CN_GL_PUSH_STATE) - (action == CN_GL_POP_STATE);
    if (action == CN_GL_PUSH_STATE || action == CN_GL_POP_STATE)
        passes = self->saves >= 0;
    if (action >= CN_GL_PUSH_MATRIX)
        passes = !event->function.is_direct && self->pushes >= (action != CN_GL_POP_MATRIX);
    if (action == CN_GL_NEW_LIST || action == CN_GL_END_LIST) {
        passes = self->pushes == 0 && self->saves == 0;
        self->list = action == CN_GL_NEW_LIST ? event->arguments[0].integer : 0;
        self->pushes = self->saves = 0;
    }
    return passes || !list ? CORNU_OK
                           : cn_map_set(&self->lasting_lists, CN_KEY(list), true, self->error);
}

static void keep(sieve *self, const cn_trace_event *event, bool is_wanted)
{
    const cn_gl_action action = event->function.action;
    const bool reads_all = is_wanted || paints(action) || action == CN_GL_COMPOUND_DRAW ||
                           action == CN_GL_CALL_LIST || action == CN_GL_NEW_LIST;
    self->kept.items[event->call] = true;
    empty_room(self, &self->settings);
    if (reads_all || action == CN_GL_PUSH_STATE || action == CN_GL_PUSH_CLIENT_STATE)
        empty_room(self, &self->for_drawing);
    if (reads_all || action == CN_GL_PLACE || action >= CN_GL_PUSH_MATRIX)
        cn_transforms_keep_tops(&self->transforms, self->kept.items);
    if (is_wanted || action == CN_GL_NEW_LIST)
        empty_room(self, &self->lists);
    if (action == CN_GL_BEGIN || action == CN_GL_END)
        self->in_kept_primitive = action == CN_GL_BEGIN;
}

static void note_epoch(sieve *self, const cn_trace_event *event)
{
    const cn_gl_action action = event->function.action;
    const uint64_t context = action == CN_GL_MAKE_CURRENT
                                 ? (uint64_t)event->arguments[event->function.argument].integer
                                 : self->context;
    const bool selects_anew = action == CN_GL_BIND_PIPELINE || action == CN_GL_ACTIVE_PROGRAM ||
                              action == CN_GL_POP_STATE || action == CN_GL_POP_CLIENT_STATE ||
                              action == CN_GL_END_LIST || action == CN_GL_CREATE_CONTEXT ||
                              (action == CN_GL_CALL_LIST && !calls_passing_list(self, event));
    if (!selects_anew && event->thread == self->thread && context == self->context)
        return;
    empty_room(self, &self->settings);
    cn_transforms_keep_tops(&self->transforms, self->kept.items);
    self->thread = event->thread;
    self->context = context;
    self->epoch++;
}

static cornu_status sift(sieve *self, const cn_trace_event *event, bool is_wanted)
{
    const cn_gl_function *function = &event->function;
    const cn_gl_action action = function->action;
    CN_TRY(cn_list_add(&self->kept, self->error, false));
    note_epoch(self, event);
    const bool must_stay = is_wanted || event->defines || self->list || self->in_kept_primitive;
    if (!must_stay && can_wait(event)) {
        CN_TRY(
            let_wait(self, event, function->is_for_drawing ? &self->for_drawing : &self->settings));
    } else if (!must_stay && action >= CN_GL_PUSH_MATRIX && !function->is_direct &&
               matrix_mode(self) >= 0) {
        CN_TRY(let_transform_wait(self, event));
    } else if (!must_stay && calls_passing_list(self, event)) {
        empty_room(self, &self->settings);
        CN_TRY(let_wait(self, event, &self->lists));
    } else if (must_stay || !(paints(action) || action == CN_GL_QUERY)) {
        keep(self, event, is_wanted);
    }
    CN_TRY(note_list(self, event));
    return note_selection(self, event);
}

static cornu_status choose_calls(sieve *self, const cn_trace *source, cn_trace_reader *reader,
                                 const cn_call_range *range, const cn_call_range *last)
{
    for (;;) {
        cn_trace_event *event = NULL;
        CN_TRY(cn_trace_next(reader, &event, self->error));
        const uint32_t origin = cn_trace_origin(source, event->call);
        if (event->kind == CN_END_OF_TRACE || (event->kind == CN_LEAVE && origin == last->last))
            return CORNU_OK;
        if (event->kind == CN_LEAVE && event->defines && event->call < self->kept.count)
            self->kept.items[event->call] = true;
        if (event->kind != CN_ENTER)
            continue;
        while (range < last && origin > range->last)
            range++;
        CN_TRY(sift(self, event, origin >= range->first));
    }
}

cornu_status cn_trace_excerpt(const cn_trace *source, const cn_call_range *ranges, size_t count,
                              cn_trace *excerpt, cn_error *error)
{
    sieve self = {.error = error};
    cn_source file = source->source;
    cn_trace_reader *reader = NULL;
    cornu_status status = cn_trace_open(&file, &reader, error);
    if (status == CORNU_OK)
        status = choose_calls(&self, source, reader, ranges, &ranges[count - 1]);
    const cn_trace_edit edit = {.last_origin = ranges[count - 1].last, .kept = self.kept.items};
    if (status == CORNU_OK)
        status = cn_trace_copy(source, &edit, excerpt, error);
    cn_trace_release(reader);
    free(self.kept.items);
    waiting_room *const rooms[] = {&self.for_drawing, &self.settings, &self.lists};
    for (size_t i = 0; i < CN_COUNT(rooms); i++) {
        free(rooms[i]->calls.items);
        cn_map_clear(&rooms[i]->places);
    }
    free(self.transforms.all.items);
    cn_map_clear(&self.lasting_lists);
    cn_map_clear(&self.selecting_calls);
    cn_map_clear(&self.selections);
    return status;
}
