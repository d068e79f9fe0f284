#include "run.h"

#include "preview.h"

enum { MOST_WARNINGS = 5 };

static void keep_warning(const char *message, void *warnings)
{
    if (json_array_size(warnings) < MOST_WARNINGS)
        json_array_append_new(warnings, text_json(message));
}

typedef struct watcher {
    editor *editor;
    cornu_job *job;
    bool has_stopped;
} watcher;

static int watch(const cornu_job *job, void *argument)
{
    watcher *self = argument;
    self->has_stopped |=
        editor_note_progress(self->editor, cornu_job_get(job, "done"), cornu_job_get(job, "total"));
    if (self->has_stopped)
        cornu_job_stop(self->job);
    return 0;
}

static cornu_status run_job(watcher *run, const char *folder, const char *text)
{
    cornu_status status = cornu_job_create_flow(run->editor->context, &run->job);
    const char *const settings[][2] = {
        {"root", run->editor->root}, {"folder", folder}, {"text", text}};
    for (size_t i = 0; status == CORNU_OK && i < sizeof settings / sizeof *settings; i++)
        status = cornu_job_set(run->job, settings[i][0], settings[i][1]);
    if (status != CORNU_OK)
        return status;
    editor_note_progress(run->editor, 0, 0);
    cornu_job_use_cache(run->job, run->editor->cache);
    cornu_job_on_progress(run->job, watch, run);
    return cornu_job_run(run->job);
}

reply run_to_end(editor *self, const json_t *request)
{
    /* It may hold the camera, and much of the device's memory. */
    preview_close(self);
    reply answer;
    char folder[PATH_MAX];
    if (!editor_folder_of(self, text_in(request, "path"), folder, &answer))
        return answer;
    json_t *warnings = json_array();
    cornu_context_on_warning(self->context, keep_warning, warnings);
    watcher run = {self};
    const double computed = cornu_cache_get(self->cache, "computed"),
                 recalled = cornu_cache_get(self->cache, "recalled");
    const cornu_status status = run_job(&run, folder, text_in(request, "text"));
    if (status == CORNU_OK || status == CORNU_ERROR_STOPPED)
        answer = reply_json(
            json_pack("{sosososbsbsOsfsf}", "done", number_json(cornu_job_get(run.job, "done")),
                      "rate", number_json(cornu_job_get(run.job, "rate")), "skipped",
                      number_json(cornu_job_get(run.job, "skipped")), "stopped", run.has_stopped,
                      "ended", status == CORNU_OK, "warnings", warnings, "computed",
                      cornu_cache_get(self->cache, "computed") - computed, "recalled",
                      cornu_cache_get(self->cache, "recalled") - recalled));
    else
        answer = failure_reply(self->context);
    cornu_job_release(run.job);
    cornu_context_on_warning(self->context, NULL, NULL);
    json_decref(warnings);
    return answer;
}
