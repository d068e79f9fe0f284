/* A command is a small flow: read, backgrounds, the operation, and its sinks. */
#ifndef CN_PIPELINE_COMMAND_H
#define CN_PIPELINE_COMMAND_H

#include "pipeline/node.h"
#include "pipeline/settings.h"

/* Loads the flow that the settings stand for, or that they name. It gives the flow bindings, which
 * the caller releases after it. With `only`, the flow has just the node of that further input, or
 * with an empty name of the main one. */
cornu_status cn_command_load(cornu_flow *flow, cn_settings *settings, const char *only);

#endif
