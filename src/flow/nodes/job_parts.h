/* Sources and sinks are made of the parts of a job, so they treat files as the commands do. */
#ifndef CN_FLOW_NODES_JOB_PARTS_H
#define CN_FLOW_NODES_JOB_PARTS_H

#include "flow/node.h"
#include "job/monitor.h"
#include "job/settings.h"

/* It starts as zeros. */
typedef struct cn_job_parts {
    cn_settings settings;
    cn_monitor monitor;
    bool is_open;
} cn_job_parts;

/* Each of the node's parameters sets the job's option of that name, if there is one. */
cornu_status cn_job_parts_open(cn_job_parts *parts, const cn_node *node);

/* Passes on the warnings that have gathered. */
void cn_job_parts_relay(cn_job_parts *parts, const cn_node *node);
void cn_job_parts_clear(cn_job_parts *parts);

#endif
