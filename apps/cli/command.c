#include "command.h"

#include <stdio.h>
#include <string.h>

static const command own_commands[] = {
    {.name = "devices",
     .kind = LIST_DEVICES,
     .summary = "List the devices that can compute",
     .help = "Shows each device with its memory, compute units and limits, and says why a back end "
             "is unavailable. Its first word is what --device takes.",
     .example = "cornu devices"},
    {.name = "info",
     .kind = SHOW_INFO,
     .summary = "Show what a recording holds",
     .help = "Gives the number, size and type of the frames, and what the files say of bit depth, "
             "pixel size and timing. It reads headers only.",
     .example = "cornu info run1.cine\ncornu info 'frames/*.png' --json"},
    {.name = "convert",
     .kind = RUN_JOB,
     .summary = "Copy frames to another format",
     .help = "Keeps the pixel type and the channels. A name with %d or %04d gives a file for each "
             "frame.",
     .example = "cornu convert run1.cine --frames 0:100 -o run1.tif\n"
                "cornu convert run1.tif -o frame%04d.png"},
    {.name = "run",
     .kind = RUN_FLOW,
     .summary = "Run a flow: operations that a JSON file wires together",
     .help = "Checks the whole flow, then takes a frame from each source through it in each step. "
             "Paths in the file are relative to it, and the results appear together at the end. "
             "With a camera or a pipe, Ctrl-C is that end.",
     .example = "cornu run examples/worms.json\n"
                "cornu run edges.json --set frames.path=run2.tif --set save.path=edges2.tif"},
    {.name = "edit",
     .kind = EDIT_FLOW,
     .summary = "Build a flow in the browser, with a live result on every node",
     .help = "Serves the editor on 127.0.0.1 until Ctrl-C, prints its address and opens it. The "
             "editor reaches only the current folder and those below it.\n"
             "Given a recording (a file, a folder or a pattern in quotes), it asks for the optics "
             "and builds a flow that finds the particles. If the recording lies elsewhere, the "
             "editor works in its folder instead.",
     .example =
         "cornu edit\ncornu edit holograms/\ncornu edit edges.json --port 8765 --no-browser"},
};

// clang-format off
static const flag flow_flags[] = {
    {"set", OPTIONS, "Replace a value or a wire; a path is relative to the current folder. May be "
     "repeated", .placeholder = "NODE.PARAMETER=VALUE"},
    {"check", OPTIONS, "Only check the flow", .is_switch = true},
    {"print", OPTIONS, "Only check the flow, and print it in the layout that keeps diffs small",
     .is_switch = true}};

static const flag edit_flags[] = {
    {"port", OPTIONS, "The port on 127.0.0.1. Default: one for each folder", .placeholder = "N"},
    {"cache", OPTIONS, "The most memory for results that are kept. Default: 1GB",
     .placeholder = "BYTES"},
    {"no-browser", OPTIONS, "Only print the address", .is_switch = true},
    {"device", OPTIONS, "auto, cpu, cuda[:N] or opencl[:N]. Default: $CORNU_DEVICE, else auto",
     .placeholder = "DEVICE"},
    {"threads", OPTIONS, "CPU threads. Default: auto", .placeholder = "N"},
    {"memory", OPTIONS, "The most working memory to take on the device, such as 4GB",
     .placeholder = "BYTES"}};
// clang-format on

static void copy_name(char target[NAME_SIZE], const char *name)
{
    snprintf(target, NAME_SIZE, "%s", name);
    for (; *target; target++)
        if (*target == '.' || *target == '_')
            *target = *target == '.' ? ' ' : '-';
}

bool command_at(size_t index, command *found)
{
    const size_t own_count = sizeof own_commands / sizeof *own_commands;
    if (index < own_count) {
        *found = own_commands[index];
        return true;
    }
    const cornu_descriptor *descriptor = cornu_descriptor_at(index - own_count);
    if (!descriptor)
        return false;
    *found = (command){.summary = cornu_descriptor_get(descriptor, "summary"),
                       .help = cornu_descriptor_get(descriptor, "help"),
                       .example = cornu_descriptor_get(descriptor, "example"),
                       .kind = RUN_JOB,
                       .descriptor = descriptor};
    copy_name(found->name, cornu_descriptor_get(descriptor, "name"));
    return true;
}

bool field_is(const cornu_field *field, const char *key, const char *value)
{
    const char *found = field ? cornu_field_get(field, key) : NULL;
    return found && strcmp(found, value) == 0;
}

bool is_positional(const flag *described)
{
    return field_is(described->field, "positional", "true");
}

const cornu_field *main_input(const cornu_descriptor *descriptor)
{
    const cornu_field *first = cornu_descriptor_field(descriptor, CORNU_INPUT, 0);
    return field_is(first, "use", "constant") ? NULL : first;
}

static void add_field(flag_list *list, const cornu_field *field, flag_group group)
{
    if (list->count == MOST_FLAGS)
        return;
    flag *added = &list->flags[list->count++];
    *added = (flag){.group = group,
                    .help = cornu_field_get(field, "help"),
                    .field = field,
                    .is_switch = field_is(field, "type", "flag"),
                    .is_required = group != OTHER_OUTPUTS && field_is(field, "use", "required")};
    copy_name(added->name, cornu_field_get(field, "name"));
}

static void add_fields(flag_list *list, const cornu_descriptor *descriptor, cornu_role role,
                       size_t first, flag_group group)
{
    for (const cornu_field *field; (field = cornu_descriptor_field(descriptor, role, first));
         first++)
        add_field(list, field, group);
}

static bool concerns_writing(const cornu_field *option)
{
    return field_is(option, "name", "output") || field_is(option, "name", "format") ||
           field_is(option, "name", "range") || field_is(option, "name", "colormap") ||
           field_is(option, "name", "show");
}

static void move_positional_to_front(flag_list *list)
{
    for (size_t i = 1; i < list->count; i++)
        if (is_positional(&list->flags[i])) {
            const flag moved = list->flags[i];
            memmove(list->flags + 1, list->flags, i * sizeof moved);
            list->flags[0] = moved;
            list->flags[0].group = PARAMETERS;
            list->flags[0].is_required = true;
        }
}

static void add_own_flags(flag_list *list, const flag *flags, size_t count)
{
    memcpy(list->flags + list->count, flags, count * sizeof *flags);
    list->count += count;
}

void list_flags(const command *chosen, const cornu_job *job, flag_list *list)
{
    const cornu_descriptor *descriptor = chosen->descriptor;
    list->count = 0;
    if (chosen->kind == EDIT_FLOW)
        add_own_flags(list, edit_flags, sizeof edit_flags / sizeof *edit_flags);
    if (chosen->kind == RUN_FLOW)
        add_own_flags(list, flow_flags, sizeof flow_flags / sizeof *flow_flags);
    if (descriptor) {
        add_fields(list, descriptor, CORNU_PARAMETER, 0, PARAMETERS);
        add_fields(list, descriptor, CORNU_INPUT, main_input(descriptor) ? 1 : 0, OTHER_INPUTS);
        add_fields(list, descriptor, CORNU_OUTPUT, 1, OTHER_OUTPUTS);
        move_positional_to_front(list);
    }
    if (descriptor &&
        field_is(cornu_descriptor_field(descriptor, CORNU_OUTPUT, 0), "type", "table"))
        list->flags[list->count++] = (flag){.name = "json",
                                            .group = OPTIONS,
                                            .help = "Write each row as a JSON object on a line",
                                            .is_switch = true};
    if (chosen->kind == LIST_DEVICES || chosen->kind == SHOW_INFO)
        list->flags[list->count++] =
            (flag){.name = "json", .group = OPTIONS, .help = "Print JSON", .is_switch = true};
    const cornu_field *option = NULL;
    for (size_t i = 0; job && (option = cornu_job_option(job, i)); i++)
        if (chosen->kind != SHOW_INFO || !concerns_writing(option))
            add_field(list, option, OPTIONS);
}
