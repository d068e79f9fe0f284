#include "flow/nodes/attended.h"

#include "flow/flow.h"
#include "job/monitor.h"

#include <poll.h>

enum { POLL_MS = 20 };

typedef struct errand {
    cornu_operation *operation;
    cornu_status status;
    atomic_bool is_done;
    cn_paths warnings; /* they belong on the caller's thread */
} errand;

static void keep_warning(const char *message, void *warnings)
{
    cn_error unused;
    cn_paths_add(warnings, message, &unused);
}

static void *flush(void *argument)
{
    errand *self = argument;
    self->status = cornu_operation_flush(self->operation);
    self->is_done = true;
    return NULL;
}

static cornu_status attend(const cn_node *node, errand *self, atomic_bool *halted)
{
    const cornu_flow *flow = node->flow;
    pthread_t thread;
    CN_TRY(cn_thread_start(&thread, flush, self, node->error));
    while (!self->is_done && !*halted) {
        poll(NULL, 0, POLL_MS);
        *halted = flow->on_progress && flow->on_progress(flow, flow->progress_data) != 0;
    }
    pthread_join(thread, NULL);
    if (!*halted)
        return self->status;
    cornu_operation_reset(node->operation);
    return cn_fail(node->error, CORNU_ERROR_STOPPED, "stopped");
}

cornu_status cn_attended_flush(cn_node *node, atomic_bool *halted)
{
    cornu_context *context = node->flow->context;
    const cornu_warning_handler on_warning = context->on_warning;
    void *warning_data = context->warning_data;
    errand self = {.operation = node->operation};
    *halted = false;
    node->operation->step.halted = halted;
    cornu_context_on_warning(context, keep_warning, &self.warnings);
    const cornu_status status = attend(node, &self, halted);
    cornu_context_on_warning(context, on_warning, warning_data);
    for (size_t i = 0; i < self.warnings.count; i++)
        cn_node_warn(node, "%s", self.warnings.names[i]);
    cn_paths_clear(&self.warnings);
    return status;
}
