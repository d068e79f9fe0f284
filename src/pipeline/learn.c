#include "pipeline/learn.h"

#include "os/file.h"
#include "pipeline/graph.h"
#include "pipeline/nodes/background.h"
#include "pipeline/recall.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 8 };

static cornu_status push_datum(cornu_operation *learner, const char *port, const cn_datum *datum)
{
    return datum->image   ? cornu_operation_push(learner, port, datum->image)
           : datum->table ? cornu_operation_push_table(learner, port, datum->table)
                          : CORNU_OK;
}

/* A frame whose sliding median is missing cannot be used. */
static cornu_status push_constants(const cn_node *node, cornu_operation *learner, size_t number,
                                   bool is_first, bool *is_usable)
{
    *is_usable = true;
    for (int port = 1; port < node->input_count; port++) {
        const char *name = node->descriptor->inputs[port].name;
        if (!cn_node_source(node, port) || cn_field_find(learner->descriptor->inputs, name) < 1)
            continue;
        cn_node *source = node->graph->nodes[node->wires[port].node];
        if (source->kind == &cn_background_node && !source->looks_past_steps) {
            cn_datum background = {0};
            cornu_status status = cn_background_of_sample(source, number, &background);
            *is_usable = background.image != NULL;
            if (status == CORNU_OK)
                status = push_datum(learner, name, &background);
            cn_datum_clear(&background);
            CN_TRY(status);
        } else if (is_first) {
            CN_TRY(push_datum(learner, name, &cn_node_source(node, port)->datum));
        }
    }
    return CORNU_OK;
}

static cornu_status run_to_rest(cornu_operation *learner)
{
    for (;;) {
        for (int port = 0; port < learner->output_count; port++)
            cn_output_withdraw(&learner->outputs[port], 0);
        if (learner->activity == CN_IDLE)
            return CORNU_OK;
        CN_TRY(cn_operation_advance(learner));
    }
}

static cornu_status teach(const cn_node *node, cornu_operation *learner, const cn_samples *samples)
{
    CN_TRY(cn_operation_copy_parameters(learner, node->operation));
    for (const cornu_field *field = learner->descriptor->parameters; field && field->name; field++)
        if (field->is_written)
            CN_TRY(cornu_operation_set(learner, field->name, "memory"));
    for (size_t i = 0; i < samples->set.count; i++) {
        bool is_usable = true;
        CN_TRY(push_constants(node, learner, samples->numbers[i], i == 0, &is_usable));
        if (is_usable)
            CN_TRY(cornu_operation_push(learner, NULL, (cornu_array *)samples->set.frames[i]));
        CN_TRY(run_to_rest(learner));
    }
    CN_TRY(cornu_operation_flush(learner));
    return run_to_rest(learner);
}

/* The caller frees the text, also after a failure. */
static cornu_status run_learner(cn_node *node, const char *name, const cn_samples *samples,
                                char **text)
{
    cn_memory_stream memory;
    if (!cn_memory_stream_open(&memory))
        return cn_out_of_memory(node->error);
    cornu_operation *learner = NULL;
    cornu_status status = cornu_operation_create(node->flow->context, name, &learner);
    if (status == CORNU_OK) {
        learner->step.file = memory.file;
        node->flow->node_at_work = NULL; /* whose warnings would repeat the node's own */
        status = teach(node, learner, samples);
        node->flow->node_at_work = node;
    }
    cornu_operation_release(learner);
    const bool is_whole = cn_memory_stream_close(&memory);
    *text = memory.bytes;
    return is_whole || status != CORNU_OK ? status : cn_out_of_memory(node->error);
}

/* As run_learner. The text stays NULL for a single frame. */
static cornu_status learn_text(cn_node *node, const cornu_field *field, cn_feed *feed, char **text)
{
    cn_samples samples = {0};
    const double began = cn_seconds();
    cornu_status status = cn_feed_sample(feed, node, MOST_SAMPLES, &samples);
    const bool is_one_frame = samples.set.count == 1 && !samples.damage.message[0];
    if (status == CORNU_OK && !is_one_frame)
        status = run_learner(node, field->learnt_by, &samples, text);
    cn_samples_clear(&samples);
    if (status == CORNU_OK && *text)
        cn_recall_keep_learnt(node, field->name, *text, cn_seconds() - began);
    return status;
}

static cornu_status learn_parameter(cn_node *node, const cornu_field *field, cn_feed *feed)
{
    char *text = cn_recall_learnt(node, field->name);
    cornu_status status = text ? CORNU_OK : learn_text(node, field, feed, &text);
    if (status == CORNU_OK && text && *text)
        status = cornu_operation_set(node->operation, field->name, text);
    free(text);
    if (status != CORNU_ERROR_DATA)
        return status;
    cn_node_warn(node, "%s: it could not be learnt from the recording (%s)", field->name,
                 node->error->message);
    return CORNU_OK;
}

cornu_status cn_node_learn(cn_node *node)
{
    const cn_port *frames = node->input_count > 0 ? cn_node_source(node, 0) : NULL;
    cn_feed *feed = frames && !frames->outline.is_derived ? frames->outline.feed : NULL;
    if (node->has_learnt || !feed || feed->sequence.frames == 1 || feed->sequence.varies)
        return CORNU_OK;
    for (int i = 0; i < node->operation->setting_count; i++) {
        const cornu_field *field = &node->descriptor->parameters[i];
        if (field->learnt_by && !node->operation->settings[i].text &&
            !cn_node_is_wired(node, field->name) &&
            cornu_operation_applies(node->operation, field->name))
            CN_TRY(learn_parameter(node, field, feed));
    }
    node->has_learnt = true;
    return CORNU_OK;
}

cornu_status cn_flow_learn(cornu_flow *flow)
{
    for (int i = 0; i < flow->graph->count; i++) {
        cn_node *node = flow->node_at_work = flow->graph->nodes[i];
        if (node->kind == &cn_operation_node)
            CN_TRY(cn_node_settle(node, cn_node_learn(node)));
    }
    return CORNU_OK;
}
