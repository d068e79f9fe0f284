/* An operation's life and its parameters. stream.c moves the data. */
#include "operation/operation.h"

#include "core/text.h"

#include <stdlib.h>
#include <string.h>

static cornu_status set_defaults(cornu_operation *operation)
{
    const cornu_descriptor *descriptor = operation->descriptor;
    operation->settings = calloc((size_t)operation->setting_count + 1, sizeof(cn_setting));
    operation->inputs = calloc((size_t)operation->input_count + 1, sizeof(cn_input));
    operation->outputs = calloc((size_t)operation->output_count + 1, sizeof(cn_output_port));
    if (!operation->settings || !operation->inputs || !operation->outputs) {
        operation->setting_count = operation->input_count = operation->output_count = 0;
        return cn_out_of_memory(operation->step.error);
    }
    for (int i = 0; i < operation->output_count; i++)
        operation->outputs[i].wanted = i == 0 || descriptor->outputs[i].use == CN_REQUIRED;
    for (int i = 0; i < operation->setting_count; i++)
        CN_TRY(cn_value_parse(&descriptor->parameters[i], NULL, &operation->settings[i].value,
                              operation->step.error));
    return CORNU_OK;
}

cornu_status cn_operation_create(cornu_context *context, const cornu_descriptor *descriptor,
                                 cornu_operation **operation)
{
    *operation = NULL;
    cornu_operation *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(&context->error);
    made->context = cn_context_retain(context);
    made->descriptor = descriptor;
    made->step.error = &context->error;
    made->step.cancel = &context->cancel;
    made->setting_count = cn_field_count(descriptor->parameters);
    made->input_count = cn_field_count(descriptor->inputs);
    made->output_count = cn_field_count(descriptor->outputs);
    const cornu_status status = set_defaults(made);
    if (status == CORNU_OK)
        *operation = made;
    else
        cornu_operation_release(made);
    return status;
}

void cn_operation_unprepare(cornu_operation *operation)
{
    const cornu_descriptor *descriptor = operation->descriptor;
    if (operation->state && descriptor->release)
        descriptor->release(operation->state);
    free(operation->state);
    operation->state = NULL;
    cn_arena_clear(&operation->step.arena);
    for (int i = 0; i < operation->input_count; i++) {
        cn_input *input = &operation->inputs[i];
        cn_input_unstage(input);
        input->is_new = input->array || input->table;
    }
    for (int i = 0; i < operation->output_count; i++)
        cn_output_clear(&operation->outputs[i]);
    for (int i = 0; i < operation->setting_count; i++)
        operation->settings[i].resolved[0] = '\0';
    operation->activity = CN_IDLE;
    operation->ended = false;
    operation->frames_seen = 0;
    operation->knows_brightness = false;
}

void cornu_operation_reset(cornu_operation *operation)
{
    cn_operation_unprepare(operation);
    for (int i = 0; i < operation->input_count; i++)
        if (operation->descriptor->inputs[i].use != CN_CONSTANT) {
            cn_input_drop(&operation->inputs[i]);
            operation->inputs[i].is_new = false;
        }
}

void cornu_operation_release(cornu_operation *operation)
{
    if (!operation)
        return;
    cornu_operation_reset(operation);
    for (int i = 0; i < operation->input_count; i++)
        cn_input_drop(&operation->inputs[i]);
    for (int i = 0; i < operation->setting_count; i++)
        free(operation->settings[i].text);
    free(operation->settings);
    free(operation->inputs);
    free(operation->outputs);
    cornu_context_release(operation->context);
    free(operation);
}

cornu_status cn_operation_find(const cornu_operation *operation, cornu_role role, const char *name,
                               int *index)
{
    static const char *const roles[] = {
        [CORNU_INPUT] = "input", [CORNU_OUTPUT] = "output", [CORNU_PARAMETER] = "parameter"};
    const cornu_field *fields = cornu_descriptor_field(operation->descriptor, role, 0);
    const bool main_port = !name && fields && role != CORNU_PARAMETER;
    *index = main_port ? 0 : name ? cn_field_find(fields, name) : -1;
    if (*index < 0)
        return cn_fail(operation->step.error, CORNU_ERROR_USAGE, "%s has no %s '%s'",
                       operation->descriptor->name, roles[role], name ? name : "");
    return CORNU_OK;
}

static cornu_status set(cornu_operation *operation, const char *name, const char *value,
                        bool resets)
{
    int index = 0;
    CN_TRY(cn_operation_find(operation, CORNU_PARAMETER, name, &index));
    char *text = value ? strdup(value) : NULL;
    if (value && !text)
        return cn_out_of_memory(operation->step.error);
    cn_value parsed;
    const cornu_status status = cn_value_parse(&operation->descriptor->parameters[index], text,
                                               &parsed, operation->step.error);
    if (status != CORNU_OK) {
        free(text);
        return status;
    }
    if (operation->state && resets)
        cornu_operation_reset(operation);
    cn_setting *setting = &operation->settings[index];
    free(setting->text);
    *setting = (cn_setting){.value = parsed, .text = text};
    return CORNU_OK;
}

cornu_status cornu_operation_set(cornu_operation *operation, const char *name, const char *value)
{
    return set(operation, name, value, true);
}

cornu_status cn_operation_adjust(cornu_operation *operation, const char *name, const char *value)
{
    const cornu_descriptor *descriptor = operation->descriptor;
    return set(operation, name, value,
               descriptor->prepare || descriptor->check || descriptor->reach != CN_REACH_FRAME);
}

const char *cornu_operation_get(const cornu_operation *operation, const char *name)
{
    const int index = cn_field_find(operation->descriptor->parameters, name);
    if (index < 0)
        return NULL;
    const cn_setting *setting = &operation->settings[index];
    return *setting->resolved ? setting->resolved : setting->value.text;
}

cornu_status cornu_operation_request(cornu_operation *operation, const char *port)
{
    int index = 0;
    CN_TRY(cn_operation_find(operation, CORNU_OUTPUT, port, &index));
    if (operation->state && !operation->outputs[index].wanted)
        return cn_fail(operation->step.error, CORNU_ERROR_USAGE,
                       "the output '%s' must be requested before the first frame", port);
    operation->outputs[index].wanted = true;
    return CORNU_OK;
}

int cn_operation_condition(const cornu_operation *operation, const cornu_field *field)
{
    char name[64];
    if (!field->applies)
        return -1;
    cn_format(name, sizeof name, "%.*s", (int)strcspn(field->applies, "="), field->applies);
    return cn_field_find(operation->descriptor->parameters, name);
}

cornu_status cn_operation_admit(const cornu_operation *operation, const cornu_field *field,
                                cn_error *error)
{
    const int index = cn_operation_condition(operation, field);
    if (index < 0)
        return CORNU_OK;
    const cornu_field *other = &operation->descriptor->parameters[index];
    const cn_value *value = &operation->settings[index].value;
    const char *allowed = strchr(field->applies, '=');
    const char *text =
        other->type == CN_FLAG ? (value->number != 0 ? "true" : "false") : value->text;
    if (allowed ? text && cn_choice_find(allowed + 1, text) >= 0 : value->known)
        return CORNU_OK;
    if (!allowed)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: it applies only where %s is given",
                       field->name, other->name);
    return cn_fail(error, CORNU_ERROR_USAGE, "%s: it applies only where %s is %s, and that is %s",
                   field->name, other->name, allowed + 1, text ? text : "not given");
}

int cornu_operation_applies(const cornu_operation *operation, const char *name)
{
    for (int role = CORNU_PARAMETER; role >= CORNU_INPUT; role--) {
        const cornu_field *fields = cornu_descriptor_field(operation->descriptor, role, 0);
        const int index = cn_field_find(fields, name);
        cn_error unused;
        if (index >= 0)
            return cn_operation_admit(operation, &fields[index], &unused) == CORNU_OK;
    }
    return 0;
}

cornu_status cn_operation_copy_parameters(cornu_operation *operation, const cornu_operation *source)
{
    const cornu_field *fields = operation->descriptor->parameters;
    for (int i = 0; i < operation->setting_count; i++) {
        const int index = cn_field_find(source->descriptor->parameters, fields[i].name);
        if (index >= 0 && source->settings[index].text && !fields[i].is_path)
            CN_TRY(cornu_operation_set(operation, fields[i].name, source->settings[index].text));
    }
    for (int i = 0; i < operation->setting_count; i++)
        if (!cornu_operation_applies(operation, fields[i].name))
            CN_TRY(cornu_operation_set(operation, fields[i].name, NULL));
    return CORNU_OK;
}

cornu_status cornu_operation_check(cornu_operation *operation)
{
    const cornu_descriptor *descriptor = operation->descriptor;
    cn_error *error = operation->step.error;
    for (int i = 0; i < operation->setting_count; i++) {
        const cornu_field *field = &descriptor->parameters[i];
        if (operation->settings[i].text && operation->settings[i].value.known)
            CN_TRY(cn_operation_admit(operation, field, error));
        if (field->use == CN_REQUIRED && !operation->settings[i].value.text &&
            cornu_operation_applies(operation, field->name))
            return cn_fail(error, CORNU_ERROR_USAGE, "%s: a value is required (%s)", field->name,
                           field->help);
    }
    for (int port = 0; port < operation->input_count; port++)
        if (cn_step_has_input(&operation->step, port))
            CN_TRY(cn_operation_admit(operation, &descriptor->inputs[port], error));
    for (int port = 1; port < operation->output_count; port++)
        if (operation->outputs[port].wanted)
            CN_TRY(cn_operation_admit(operation, &descriptor->outputs[port], error));
    return descriptor->check ? descriptor->check(&operation->step) : CORNU_OK;
}

const cn_value *cn_step_value(const cn_step *step, const char *name)
{
    static const cn_value undeclared = {0};
    const cornu_operation *operation = (const cornu_operation *)step;
    const int index = cn_field_find(operation->descriptor->parameters, name);
    return index < 0 ? &undeclared : &operation->settings[index].value;
}

cn_reach cn_operation_reach(const cornu_operation *operation)
{
    const char *flag = operation->descriptor->stream_flag;
    const bool is_set = flag && cn_step_value(&operation->step, flag)->number != 0;
    return is_set ? CN_REACH_STREAM : operation->descriptor->reach;
}

void cn_step_resolve(cn_step *step, const char *name, cn_value value)
{
    cornu_operation *operation = (cornu_operation *)step;
    const int index = cn_field_find(operation->descriptor->parameters, name);
    if (index < 0)
        return;
    cn_setting *setting = &operation->settings[index];
    if (value.parts)
        cn_value_format(&operation->descriptor->parameters[index], &value, setting->resolved,
                        sizeof setting->resolved);
    else
        cn_format(setting->resolved, sizeof setting->resolved, "%s", value.text ? value.text : "");
}

void cn_step_reject(cn_step *step, const char *format, ...)
{
    cornu_operation *operation = cn_step_operation(step);
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(operation->rejection.message, sizeof operation->rejection.message, format,
                   arguments);
    va_end(arguments);
    if (!operation->is_rejection_heeded)
        cn_step_warn(step, "frame %.0f skipped: %s", step->metadata.frame,
                     operation->rejection.message);
}

bool cn_step_is_rejected(const cn_step *step)
{
    return ((const cornu_operation *)step)->rejection.message[0] != '\0';
}

bool cn_step_keeps_notes(const cn_step *step)
{
    return ((const cornu_operation *)step)->notebook != NULL;
}

cornu_status cn_step_keep_note(cn_step *step, const void *note, size_t bytes)
{
    cn_notebook *notebook = cn_step_operation(step)->notebook;
    return notebook ? notebook->keep(notebook, step, note, bytes) : CORNU_OK;
}

cornu_status cn_step_recall_note(cn_step *step, const void **note, size_t *bytes)
{
    cn_notebook *notebook = cn_step_operation(step)->notebook;
    *note = NULL;
    *bytes = 0;
    return notebook ? notebook->recall(notebook, step, note, bytes) : CORNU_OK;
}

void cn_step_warn(cn_step *step, const char *format, ...)
{
    char message[CN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    cn_context_warn(((cornu_operation *)step)->context, "%s", message);
}
