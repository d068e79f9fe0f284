#include "run.h"

#include "console.h"
#include "listings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
static const flag flow_flags[] = {
    {.name = "set", .placeholder = "NODE.PARAMETER=VALUE",
     .help = "Replace a value or a wire; a path is relative to the current folder. May be repeated"},
    {.name = "steps", .placeholder = "N", .help = "The most steps to take"},
    {.name = "check", .is_switch = true, .help = "Only check the flow"},
    {.name = "print", .is_switch = true,
     .help = "Only check the flow, and print it in the layout that keeps diffs small"},
    {.name = "device", .placeholder = "DEVICE",
     .help = "auto, cpu, cuda[:N] or opencl[:N]. Default: $CORNU_DEVICE, else auto"},
    {.name = "threads", .placeholder = "N", .help = "CPU threads"},
    {.name = "memory", .placeholder = "BYTES",
     .help = "The most working memory to take on the device, such as 4GB"},
    {.name = "profile", .is_switch = true, .help = "Print the time of each stage and kernel"}};
// clang-format on

void list_flow_flags(flag_list *list)
{
    for (size_t i = 0; i < sizeof flow_flags / sizeof *flow_flags; i++) {
        list->flags[list->count] = flow_flags[i];
        list->flags[list->count++].group = OPTIONS;
    }
}

static int override(const invocation *call, const char *assignment)
{
    const size_t length = strcspn(assignment, "=");
    if (!assignment[length] || !memchr(assignment, '.', length))
        return complain(EXIT_USAGE, "--set: '%s' is not NODE.PARAMETER=VALUE", assignment);
    char *name = strndup(assignment, length);
    if (!name)
        return complain(EXIT_FAILED, "out of host memory");
    const cornu_status status = cornu_flow_set(call->flow, name, assignment + length + 1);
    free(name);
    return status == CORNU_OK ? EXIT_DONE : report_failure(status, call->context, NULL);
}

int set_flow_flag(invocation *call, const flag *known, const char *value)
{
    const char *name = known->name;
    const bool is_on = strcmp(value, "false") != 0 && strcmp(value, "0") != 0;
    cornu_status status = CORNU_OK;
    if (strcmp(name, "set") == 0)
        return override(call, value);
    if (strcmp(name, "check") == 0)
        call->only_checks = is_on;
    else if (strcmp(name, "print") == 0)
        call->only_prints = is_on;
    else if (strcmp(name, "steps") == 0)
        status = cornu_flow_set(call->flow, name, value);
    else
        status = cornu_context_set(call->context, name, value);
    return status == CORNU_OK ? EXIT_DONE : report_failure(status, call->context, NULL);
}

static cornu_status take_steps(cornu_flow *flow)
{
    cornu_status status = CORNU_OK;
    watch_flow(flow);
    while (status == CORNU_OK && cornu_flow_get(flow, "ended") == 0)
        status = cornu_flow_step(flow);
    cornu_flow_on_progress(flow, NULL, NULL);
    /* A camera has no end but Ctrl-C, so that keeps what was recorded. */
    if (status == CORNU_ERROR_STOPPED && cornu_flow_get(flow, "live") == 1 &&
        cornu_flow_get(flow, "done") > 0)
        status = cornu_flow_finish(flow);
    clear_progress();
    return status;
}

int run_flow(const invocation *call)
{
    cornu_flow *flow = call->flow;
    if (!call->flow_file)
        return complain(EXIT_USAGE, "name the flow to run: cornu run FLOW.json");
    cornu_status status = cornu_flow_load_file(flow, call->flow_file);
    if (status == CORNU_OK && call->only_prints)
        fputs(cornu_flow_text(flow), stdout);
    if (status == CORNU_OK && !call->only_checks && !call->only_prints)
        status = take_steps(flow);
    if (status != CORNU_OK) {
        end_if_interrupted(false);
        return report_failure(status, call->context, NULL);
    }
    if (cornu_flow_get(flow, "dropped") > 0)
        complain(EXIT_DONE, "warning: %.0f frames done and %.0f dropped",
                 cornu_flow_get(flow, "done"), cornu_flow_get(flow, "dropped"));
    cornu_table *profile = NULL;
    if (cornu_context_profile(call->context, &profile) == CORNU_OK && cornu_table_rows(profile) > 0)
        print_profile(profile);
    cornu_table_release(profile);
    return cornu_flow_get(flow, "skipped") > 0 ? EXIT_SKIPPED : EXIT_DONE;
}
