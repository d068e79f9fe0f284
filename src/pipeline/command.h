/* A command is a small flow: read, backgrounds, the operation, and its sinks. */
#ifndef CN_PIPELINE_COMMAND_H
#define CN_PIPELINE_COMMAND_H

#include "pipeline/node.h"
#include "pipeline/settings.h"

/* Both give the flow bindings, which the caller releases after it. */

/* With `only`, the flow has just the node of that further input; with an empty name, of the main
 * one. */
cornu_status cn_command_load(cornu_flow *flow, cn_settings *settings, const char *only);

/* For a job whose settings name a flow of the user's own. */
cornu_status cn_job_flow_load(cornu_flow *flow, const cn_settings *settings);

#endif
