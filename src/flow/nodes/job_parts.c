#include "flow/nodes/job_parts.h"

#include "flow/flow.h"

cornu_status cn_job_parts_open(cn_job_parts *parts, const cn_node *node)
{
    cn_monitor_init(&parts->monitor);
    parts->is_open = true;
    CN_TRY(cn_settings_init(&parts->settings, NULL, node->error));
    for (int i = 0; i < node->operation->setting_count; i++) {
        const char *name = node->descriptor->parameters[i].name;
        const char *text = node->operation->settings[i].text;
        if (text && cn_settings_find(&parts->settings, name))
            CN_TRY(cn_settings_set(&parts->settings, name, text, node->error));
    }
    const int threads = node->flow->context->options.threads;
    if (threads == 0)
        return CORNU_OK;
    return cn_settings_set(&parts->settings, "threads", cn_number_label(threads).text, node->error);
}

void cn_job_parts_relay(cn_job_parts *parts, const cn_node *node)
{
    pthread_mutex_lock(&parts->monitor.lock);
    cn_paths messages = parts->monitor.messages;
    parts->monitor.messages = (cn_paths){0};
    pthread_mutex_unlock(&parts->monitor.lock);
    for (size_t i = 0; i < messages.count; i++)
        cn_node_warn(node, "%s", messages.names[i]);
    cn_paths_clear(&messages);
}

void cn_job_parts_clear(cn_job_parts *parts)
{
    if (!parts->is_open)
        return;
    cn_settings_clear(&parts->settings);
    cn_monitor_clear(&parts->monitor);
    parts->is_open = false;
}
