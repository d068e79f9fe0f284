#include "console.h"

#include "os/signals.h"
#include "os/terminal.h"

#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Atomic(cornu_job *) watched_job;
static bool bar_is_shown;

static void clear_progress(void)
{
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = false;
}

int complain(int exit_code, const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *letter = line; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = '?';
    clear_progress();
    fprintf(stderr, "cornu: %s\n", line);
    return exit_code;
}

int report_failure(cornu_status status, const cornu_context *context, const flag_list *flags)
{
    const int exit_code = status == CORNU_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    const char *message = cornu_context_error(context);
    /* The library starts with the name of a wrong parameter; the user knows it as a flag. */
    for (size_t i = 0; status == CORNU_ERROR_USAGE && flags && i < flags->count; i++) {
        const flag *known = &flags->flags[i];
        const size_t length = strlen(known->name);
        if (known->field && !is_positional(known) &&
            strncmp(message, cornu_field_get(known->field, "name"), length) == 0 &&
            message[length] == ':')
            return complain(exit_code, "--%s%s", known->name, message + length);
    }
    return complain(exit_code, "%s", message);
}

void print_warning(const char *message, void *user_data)
{
    (void)user_data;
    const bool is_note = strncmp(message, "note: ", strlen("note: ")) == 0;
    complain(EXIT_DONE, "%s%s", is_note ? "" : "warning: ", message);
}

static void describe_pace(char *text, size_t size, double rate, double frames_left)
{
    *text = '\0';
    if (isnan(rate))
        return;
    const int used = snprintf(text, size, rate < 100 ? "  %.3g frames/s" : "  %.0f frames/s", rate);
    if (isnan(frames_left))
        return;
    const long seconds = lround(fmin(frames_left / rate, 1e9));
    snprintf(text + used, size - (size_t)used, "  %ld:%02ld:%02ld left", seconds / 3600,
             seconds / 60 % 60, seconds % 60);
}

/* `extra` follows the pace where there is no total. */
static void draw_progress(double done, double total, double rate, const char *extra)
{
    static const char full[] = "########################", empty[] = "........................";
    if (total == 1 || (isnan(total) && done == 0))
        return;
    char pace[96], line[256];
    describe_pace(pace, sizeof pace, rate, total - done);
    if (isnan(total)) {
        snprintf(line, sizeof line, "%.0f frames%s  %s", done, pace, extra);
    } else {
        const int filled = (int)((double)strlen(full) * done / total);
        snprintf(line, sizeof line, "[%.*s%s] %.0f/%.0f%s", filled, full, empty + filled, done,
                 total, pace);
    }
    fprintf(stderr, "\r%.*s\033[K", cn_terminal_columns() - 1, line);
    bar_is_shown = true;
}

/* A bar would tangle with rows that go to the same terminal. */
static int on_progress(const cornu_job *job, void *unused)
{
    (void)unused;
    if (!cn_is_terminal(stderr) || (cornu_job_get(job, "prints") != 0 && cn_is_terminal(stdout)))
        return 0;
    char extra[64] = "";
    if (cornu_job_get(job, "live") == 1)
        snprintf(extra, sizeof extra, "%.0f dropped  latency %.1f ms",
                 cornu_job_get(job, "dropped"), 1e3 * cornu_job_get(job, "latency_s"));
    draw_progress(cornu_job_get(job, "done"), cornu_job_get(job, "total"),
                  cornu_job_get(job, "rate"), extra);
    return 0;
}

/* At once, as Ctrl-C also ends the camera's program, likely within a frame. */
static void stop_job(void)
{
    cornu_job *job = watched_job;
    if (job)
        cornu_job_stop(job);
}

void watch_job(cornu_job *job)
{
    watched_job = job;
    cornu_job_on_progress(job, on_progress, NULL);
    cn_catch_stops(stop_job);
}

void stop_watching(void)
{
    watched_job = NULL;
    clear_progress();
}

void end_if_interrupted(bool can_resume)
{
    if (!cn_has_caught_stop())
        return;
    complain(EXIT_FAILED, "interrupted; %s",
             can_resume ? "the same command goes on from here" : "no file was written");
    cn_end_as_stopped();
}
