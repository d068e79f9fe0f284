#include "pipeline/workers.h"

#include "core/arithmetic.h"
#include "core/threads.h"
#include "pipeline/feed.h"
#include "pipeline/graph.h"
#include "pipeline/learn.h"
#include "pipeline/provenance.h"

#include <stdlib.h>

/* Steps count from 0 here. */
typedef struct worker {
    cn_workers *team;
    cornu_flow *flow;
    cn_thread thread;
    size_t next;      /* the step after the last that it has done */
    size_t first_own; /* of its block: the steps before only fill its windows */
    size_t quiet_until;
    bool has_turn, may_go_ahead, has_skipped_steps;
    cn_record *backlog; /* made before its turn came */
    size_t backlog_count, backlog_capacity;
} worker;

struct cn_workers {
    cn_merger *merger;
    const cn_devices *devices;
    size_t first, end, last;
    size_t last_block; /* its first step: it takes what is left over, so that it has a result */
    worker *finisher;  /* that did the last sound step */
    _Atomic(worker *) alone;
    cn_mutex lock;
    cn_condition_variable turn_passed;
    size_t turn; /* the step whose worker may use the merger */
    worker members[];
};

static int is_dismissed(const cornu_flow *flow, void *argument)
{
    (void)flow;
    const worker *self = argument;
    return self->team->alone && self->team->alone != self;
}

static cornu_status look_for_turn(worker *self, bool waits)
{
    cn_workers *team = self->team;
    cornu_status status = CORNU_OK;
    cn_lock(&team->lock);
    while (waits && team->turn != self->first_own &&
           (status = cn_flow_poll(self->flow)) == CORNU_OK)
        cn_wait_briefly(&team->turn_passed, &team->lock, CN_POLL_MS);
    self->has_turn = team->turn == self->first_own;
    cn_unlock(&team->lock);
    return status;
}

static void pass_turn(worker *self)
{
    cn_workers *team = self->team;
    cn_lock(&team->lock);
    team->turn = team->merger->steps;
    cn_wake_all(&team->turn_passed);
    cn_unlock(&team->lock);
}

static void clear_backlog(worker *self)
{
    while (self->backlog_count > 0)
        cn_datum_clear(&self->backlog[--self->backlog_count].value);
}

static cornu_status add_to_backlog(worker *self, const cn_record *record)
{
    cn_error *error = cn_context_error(self->flow->context);
    if (self->backlog_count == self->backlog_capacity) {
        const size_t capacity = 2 * self->backlog_capacity + 16;
        cn_record *grown = realloc(self->backlog, capacity * sizeof *grown);
        if (!grown)
            return cn_out_of_memory(error);
        self->backlog = grown;
        self->backlog_capacity = capacity;
    }
    cn_record *copy = &self->backlog[self->backlog_count++];
    *copy = *record;
    copy->value = (cn_datum){0};
    return cn_datum_exists(&record->value) ? cn_datum_detach(&copy->value, &record->value, error)
                                           : CORNU_OK;
}

/* The merger's failure is not this worker's node's, so it halts the job from here. */
static cornu_status merge(worker *self, const cn_record *record)
{
    cn_merger *merger = self->team->merger;
    cornu_status status = CORNU_OK;
    for (size_t i = 0; status == CORNU_OK && i < self->backlog_count; i++)
        status = cn_merger_take(merger, &self->backlog[i]);
    clear_backlog(self);
    if (status == CORNU_OK)
        status = cn_merger_take(merger, record);
    return cn_monitor_fail(self->flow->monitor, status, cn_context_error(merger->flow->context));
}

static cornu_status emit(worker *self, const cn_record *record)
{
    if (self->next < self->first_own)
        return CORNU_OK;
    if (record->value.image)
        CN_TRY(cn_array_host(record->value.image, cn_context_error(self->flow->context)));
    if (!self->has_turn)
        CN_TRY(look_for_turn(self, !self->may_go_ahead));
    return self->has_turn ? merge(self, record) : add_to_backlog(self, record);
}

/* A value of an earlier step is another worker's to give. */
static cornu_status emit_value(void *argument, const cn_node *node, int port, const cn_datum *value)
{
    worker *self = argument;
    const cn_division *division = self->team->merger->division;
    for (size_t i = 0; i < division->crossing_count && value->step > self->next; i++) {
        const cn_crossing *crossing = &division->crossings[i];
        if (crossing->node != node->index || crossing->port != port)
            continue;
        cn_record record = {.kind = CN_VALUE, .frame = self->flow->note.frame, .value = *value};
        cn_format(record.name, sizeof record.name, "%s", crossing->name);
        return emit(self, &record);
    }
    return CORNU_OK;
}

static cornu_status run_pass(worker *self, const cn_pass *pass)
{
    const cn_graph *graph = self->flow->graph;
    const cn_division *division = self->team->merger->division;
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[i];
        if (node->kind != &cn_operation_node || !node->has_state)
            continue;
        node->is_muted = self->next < self->quiet_until && !pass->is_flush;
        node->operation->step.continues_stream = self->has_skipped_steps;
    }
    CN_TRY(cn_graph_run(self->flow->graph, pass, CN_PARALLEL_NODES));
    for (size_t i = 0; i < division->crossing_count; i++) {
        const cn_node *node = graph->nodes[division->crossings[i].node];
        const cn_datum *value = &node->outputs[division->crossings[i].port].datum;
        if (cn_datum_exists(value))
            CN_TRY(emit_value(self, node, division->crossings[i].port, value));
    }
    return CORNU_OK;
}

static bool has_ended(const cornu_flow *flow, size_t step)
{
    for (int i = 0; i < flow->graph->count; i++)
        if (flow->graph->nodes[i]->is_live && flow->graph->nodes[i]->length <= step)
            return true;
    return false;
}

static cornu_status take_step(worker *self)
{
    cn_workers *team = self->team;
    cornu_flow *flow = self->flow;
    free(flow->note.damage);
    flow->note = (cn_step_note){.frame = self->next};
    CN_TRY(run_pass(self, &(cn_pass){self->next + 1, self->next + 1, false}));
    const cn_step_note note = flow->note;
    const bool is_own = self->next >= self->first_own;
    const bool shifts = is_own && note.damage && cn_division_has_windows(team->merger->division);
    self->may_go_ahead &= !shifts;
    CN_TRY(emit(self, &(cn_record){.kind = CN_STEP_END,
                                   .frame = note.frame,
                                   .value.scalar = note.damage,
                                   .arrived_s = note.arrived_s}));
    if (shifts)
        team->alone = self;
    if (is_own && self->has_turn && (shifts || !note.damage))
        team->finisher = self;
    self->next++;
    return CORNU_OK;
}

/* Where a worker must start for its results from `step` on to be right. */
static size_t run_up_to(const cn_workers *team, size_t step)
{
    step = CN_MIN(step, team->last_block);
    return step - CN_MIN(step, team->merger->division->split.overlap);
}

static cornu_status run_block(worker *self, size_t first, size_t end, bool *goes_on)
{
    cn_workers *team = self->team;
    if (self->next == 0 && first > 0)
        self->quiet_until = first + team->merger->division->split.period;
    self->has_skipped_steps |= self->next < run_up_to(team, first);
    self->next = CN_MAX(self->next, run_up_to(team, first));
    self->first_own = first;
    self->has_turn = false;
    while (*goes_on && self->next < (team->alone == self ? team->last : end)) {
        CN_TRY(cn_graph_anticipate(self->flow->graph, self->next + 1, CN_PARALLEL_NODES));
        *goes_on = !has_ended(self->flow, self->next);
        self->may_go_ahead = self->next + 1 < end;
        if (*goes_on)
            CN_TRY(take_step(self));
    }
    *goes_on &= team->alone != self;
    if (self->has_turn && team->alone != self)
        pass_turn(self);
    return CORNU_OK;
}

static cn_feed *shared_feed(const cn_node *node)
{
    return node->kind == &cn_read_node && node->zone == CN_PARALLEL_NODES
               ? node->outputs[0].outline.feed
               : NULL;
}

static void *work(void *argument)
{
    worker *self = argument;
    const cn_workers *team = self->team;
    const cornu_flow *flow = self->flow;
    const size_t size = team->devices->block, last = team->last_block / size;
    cornu_status status = CORNU_OK;
    bool goes_on = true;
    for (size_t block = CN_MIN(team->first / size, last);
         status == CORNU_OK && goes_on && block <= last && block * size < team->end; block++)
        if (block % team->devices->workers == flow->worker)
            status = run_block(self, CN_MAX(block * size, team->first),
                               block == last ? team->end : CN_MIN((block + 1) * size, team->end),
                               &goes_on);
    if (!is_dismissed(flow, self))
        cn_monitor_fail(flow->monitor, status, cn_context_error(flow->context));
    clear_backlog(self);
    for (int i = 0; i < flow->graph->count; i++)
        if (shared_feed(flow->graph->nodes[i]))
            cn_prefetch_hold(shared_feed(flow->graph->nodes[i])->prefetch, flow->worker, SIZE_MAX);
    return NULL;
}

/* What was learnt, and the constants that a worker does not have yet. */
static cornu_status brief(const cornu_flow *original, cornu_flow *replica)
{
    for (int i = 0; i < original->graph->count; i++) {
        const cn_node *model = original->graph->nodes[i];
        cn_node *node = replica->graph->nodes[i];
        for (int port = 0; node->zone == CN_CONSTANT_NODES && port < node->output_count; port++)
            if (cn_datum_exists(&model->outputs[port].datum) && node->outputs[port].datum.step == 0)
                CN_TRY(cn_node_adopt(node, port, &model->outputs[port].datum, 1));
        for (int k = 0; !node->has_learnt && k < node->operation->setting_count; k++)
            if (node->descriptor->parameters[k].learnt_by)
                CN_TRY(cornu_operation_set(node->operation, node->descriptor->parameters[k].name,
                                           model->operation->settings[k].text));
        node->has_learnt = true;
    }
    return CORNU_OK;
}

/* A live source's first frames teach too, so its decoder starts first. */
static cornu_status prepare(cn_workers *team)
{
    cornu_flow *flow = team->merger->flow;
    const cn_devices *devices = team->devices;
    const bool takes_turns = devices->workers > 1;
    const cn_sharing sharing = {run_up_to(team, team->first) + 1, devices->workers,
                                takes_turns ? devices->block : 1,
                                takes_turns ? team->merger->division->split.overlap : 0,
                                team->end - team->first > 1 ? devices->contexts : NULL};
    for (int i = 0; i < flow->graph->count; i++)
        if (shared_feed(flow->graph->nodes[i]))
            CN_TRY(
                cn_feed_share(shared_feed(flow->graph->nodes[i]), flow->graph->nodes[i], &sharing));
    CN_TRY(cn_flow_learn(flow));
    for (size_t i = 0; i < devices->workers; i++)
        CN_TRY(cn_pass_on(brief(flow, team->members[i].flow), devices->contexts[i],
                          cn_context_error(flow->context)));
    return CORNU_OK;
}

cornu_status cn_workers_run(cn_workers *team, size_t end, size_t last)
{
    cornu_flow *flow = team->merger->flow;
    cn_error error;
    team->turn = team->first = team->merger->steps;
    team->end = end;
    team->last = last;
    CN_TRY(prepare(team));
    size_t started = 1;
    for (; started < team->devices->workers; started++) {
        worker *next = &team->members[started];
        if (cn_monitor_fail(flow->monitor, cn_thread_start(&next->thread, work, next, &error),
                            &error))
            break;
    }
    /* The first stays on the thread that opened its device, as Oclgrind requires. */
    work(&team->members[0]);
    while (--started > 0)
        cn_thread_join(team->members[started].thread);
    flow->progress = cn_flow_progress(flow);
    for (int i = 0; i < flow->graph->count; i++)
        if (shared_feed(flow->graph->nodes[i]))
            cn_feed_stop(shared_feed(flow->graph->nodes[i]));
    return cn_flow_poll(flow);
}

static cornu_status flush(worker *self)
{
    const cn_workers *team = self->team;
    const cn_graph *graph = self->flow->graph;
    const size_t steps = team->merger->steps;
    free(self->flow->note.damage);
    self->flow->note = (cn_step_note){0};
    self->next = self->first_own = steps;
    self->has_turn = true;
    /* The last steps may have been another's, and nothing but the flush is to come of them. */
    for (int i = 0; i < graph->count; i++)
        graph->nodes[i]->time = steps;
    CN_TRY(run_pass(self, &(cn_pass){steps, steps + 1, true}));
    json_t *used = json_pack("{so so so}", "device", cn_devices_json(team->devices, false),
                             "device_name", cn_devices_json(team->devices, true), "parameters",
                             cn_parameters_in_use(self->flow));
    char *text = used ? json_dumps(used, JSON_COMPACT) : NULL;
    json_decref(used);
    const cornu_status status =
        text ? emit(self, &(cn_record){.kind = CN_RUN_END, .value.scalar = text})
             : cn_out_of_memory(cn_context_error(self->flow->context));
    free(text);
    return status;
}

cornu_status cn_workers_flush(cn_workers *team)
{
    worker *self = team->finisher ? team->finisher : &team->members[0];
    return cn_monitor_fail(self->flow->monitor, flush(self), cn_context_error(self->flow->context));
}

void cn_workers_rewind(cn_workers *team)
{
    team->alone = team->finisher = NULL;
    for (size_t i = 0; i < team->devices->workers; i++) {
        cornu_flow *flow = team->members[i].flow;
        team->members[i].next = team->members[i].quiet_until = 0;
        team->members[i].has_skipped_steps = false;
        flow->failure = CORNU_OK;
        for (int k = 0; k < flow->graph->count; k++)
            if (flow->graph->nodes[k]->zone == CN_PARALLEL_NODES)
                cn_node_rewind(flow->graph->nodes[k]);
    }
}

cornu_status cn_workers_create(cn_merger *merger, const cn_devices *devices, cn_workers **workers)
{
    cn_error *error = cn_context_error(merger->flow->context);
    cn_workers *team = *workers = calloc(1, sizeof *team + devices->workers * sizeof(worker));
    if (!team)
        return cn_out_of_memory(error);
    const size_t total = cn_flow_total(merger->flow), period = merger->division->split.period;
    team->merger = merger;
    team->devices = devices;
    team->last_block = (total - CN_MIN(total, period)) / period * period;
    team->lock = (cn_mutex)CN_MUTEX;
    team->turn_passed = (cn_condition_variable)CN_CONDITION_VARIABLE;
    for (size_t i = 0; i < devices->workers; i++) {
        worker *self = &team->members[i];
        self->team = team;
        CN_TRY(cn_pass_on(cn_flow_replicate(merger->flow, devices->contexts[i], i, &self->flow),
                          devices->contexts[i], error));
        self->flow->on_piece = emit_value;
        cornu_flow_on_progress(self->flow, is_dismissed, self);
        cn_flow_catch_warnings(self->flow);
    }
    return CORNU_OK;
}

void cn_workers_release(cn_workers *team)
{
    for (size_t i = 0; team && i < team->devices->workers; i++) {
        if (team->members[i].flow)
            cornu_context_on_warning(team->devices->contexts[i], NULL, NULL);
        cornu_flow_release(team->members[i].flow);
        free(team->members[i].backlog);
    }
    free(team);
}
