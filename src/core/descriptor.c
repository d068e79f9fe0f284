#include "core/descriptor.h"

#include <string.h>

const char *cornu_descriptor_get(const cornu_descriptor *descriptor, const char *key)
{
    static const char *const reaches[] = {
        [CN_REACH_FRAME] = "frame", [CN_REACH_WINDOW] = "window", [CN_REACH_STREAM] = "stream"};
    const char *const entries[][2] = {
        {"name", descriptor->name},
        {"summary", descriptor->summary},
        {"help", descriptor->help},
        {"example", descriptor->example},
        {"reach", reaches[descriptor->reach]},
        {"stream_flag", descriptor->stream_flag},
        {"report", descriptor->report ? "true" : NULL},
        {"origin", descriptor->origin},
        {"pictures", descriptor->takes_pictures ? "true" : NULL},
    };
    for (size_t i = 0; i < CN_COUNT(entries); i++)
        if (strcmp(entries[i][0], key) == 0)
            return entries[i][1];
    return NULL;
}

const cornu_field *cornu_descriptor_field(const cornu_descriptor *descriptor, cornu_role role,
                                          size_t index)
{
    const cornu_field *const lists[] = {[CORNU_INPUT] = descriptor->inputs,
                                        [CORNU_OUTPUT] = descriptor->outputs,
                                        [CORNU_PARAMETER] = descriptor->parameters};
    if ((size_t)role >= CN_COUNT(lists) || index >= (size_t)cn_field_count(lists[role]))
        return NULL;
    return &lists[role][index];
}
