#include "io/process.h"

#include "os/file.h"
#include "os/pipe.h"

#include <errno.h>
#include <string.h>

/* These give an errno. */
static int start_read(cn_process *process, cn_child_setup setup)
{
    setup.messages = process->messages = cn_file_temporary(NULL);
    process->output.is_pipe = true;
    if (!process->messages || !cn_pipe_create(&process->output.file, &setup.output))
        return errno;
    cn_source_widen_pipe(&process->output);
    const int cause = cn_child_start(&setup, &process->id);
    fclose(setup.output);
    return cause;
}

static int start_fed(cn_process *process, cn_child_setup setup)
{
    setup.messages = process->messages = cn_file_temporary(NULL);
    setup.output = setup.output ? setup.output : setup.messages;
    if (!process->messages || !cn_supply_pipe_create(&setup.input, &process->input))
        return errno;
    const int cause = cn_child_start(&setup, &process->id);
    fclose(setup.input);
    return cause;
}

static cornu_status check_start(cn_process *process, const char *const *arguments, int cause,
                                cn_error *error)
{
    if (!cause)
        return CORNU_OK;
    cn_process_stop(process);
    return cn_fail(error, CORNU_ERROR_FILE, "cannot run %s: %s", arguments[0],
                   cause == ENOENT ? "it is not installed" : strerror(cause));
}

cornu_status cn_process_start(cn_process *process, const char *const *arguments,
                              const cn_source *input, cn_error *error)
{
    return cn_process_start_in(process, arguments, NULL, input, error);
}

cornu_status cn_process_start_in(cn_process *process, const char *const *arguments,
                                 const char *const *changes, const cn_source *input,
                                 cn_error *error)
{
    *process = (cn_process){0};
    /* The others end when their pipe closes. */
    const cn_child_setup setup = {arguments, changes, input->file, .hears_ctrl_c = changes != NULL};
    return check_start(process, arguments, start_read(process, setup), error);
}

cornu_status cn_process_start_fed(cn_process *process, const char *const *arguments, FILE *output,
                                  cn_error *error)
{
    *process = (cn_process){.name = arguments[0]};
    return check_start(process, arguments,
                       start_fed(process, (cn_child_setup){arguments, .output = output}), error);
}

static cornu_status report_end(const cn_process *process, cn_error *error)
{
    cn_error complaint;
    if (cn_process_complaint(process, &complaint))
        return cn_fail(error, CORNU_ERROR_FILE, "%s failed: %s", process->name, complaint.message);
    return cn_fail(error, CORNU_ERROR_FILE, "%s has ended early", process->name);
}

cornu_status cn_process_feed(cn_process *process, const void *bytes, size_t size, cn_error *error)
{
    return cn_supply_pipe_write(process->input, bytes, size) ? CORNU_OK
                                                             : report_end(process, error);
}

cornu_status cn_process_finish(cn_process *process, cn_error *error)
{
    cn_supply_pipe_close(process->input);
    process->input = NULL;
    const bool has_succeeded = cn_child_await(process->id);
    process->id = 0;
    /* ffmpeg can end with 0 after it failed to write the end of a file. */
    cn_error complaint;
    return has_succeeded && !cn_process_complaint(process, &complaint) ? CORNU_OK
                                                                       : report_end(process, error);
}

bool cn_process_complaint(const cn_process *process, cn_error *complaint)
{
    char text[256] = {0};
    if (!process->messages || cn_file_read_at(process->messages, text, sizeof text - 1, 0) <= 0)
        return false;
    text[strcspn(text, "\r\n")] = '\0';
    /* ffmpeg begins with the part that speaks, as in "[h264 @ 0x55d0] ". */
    const char *start = text[0] == '[' ? strstr(text, "] ") : NULL;
    cn_error_set(complaint, "%s", start ? start + 2 : text);
    return true;
}

void cn_process_stop(cn_process *process)
{
    cn_source_close(&process->output);
    if (process->id)
        cn_child_stop(process->id);
    if (process->input)
        cn_supply_pipe_close(process->input);
    if (process->messages)
        fclose(process->messages);
    *process = (cn_process){0};
}
