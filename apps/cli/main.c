#include "arguments.h"
#include "console.h"
#include "edit.h"
#include "help.h"
#include "listings.h"
#include "os/terminal.h"
#include "suggest.h"

#include <errno.h>
#include <string.h>

/* How many of the words spell the name; 0 if they do not. */
static size_t words_matching(const char *name, char *const *words)
{
    for (size_t count = 0; words[count]; count++) {
        const size_t length = strcspn(name, " ");
        if (strlen(words[count]) != length || strncmp(words[count], name, length) != 0)
            return 0;
        if (name[length] == '\0')
            return count + 1;
        name += length + 1;
    }
    return 0;
}

static size_t find_command(char *const *words, command *found)
{
    size_t count = 0;
    for (size_t i = 0; count == 0 && command_at(i, found); i++)
        count = words_matching(found->name, words);
    return count;
}

static bool is_family(const char *word)
{
    command candidate;
    for (size_t i = 0; command_at(i, &candidate); i++)
        if (is_in_family(&candidate, word))
            return true;
    return false;
}

static int unknown_command(char *const *words)
{
    char both[2 * NAME_SIZE];
    snprintf(both, sizeof both, "%s %s", words[0], words[1] ? words[1] : "");
    suggestion by_first = {words[0]}, by_both = {both};
    command candidate;
    for (size_t i = 0; command_at(i, &candidate); i++) {
        const char *space = strchr(candidate.name, ' ');
        consider(&by_first, space ? space + 1 : candidate.name, candidate.name);
        if (space && words[1])
            consider(&by_both, candidate.name, candidate.name);
    }
    const bool two_words = words[1] && (is_family(words[0]) || (*by_both.best && !*by_first.best));
    const char *typed = two_words ? both : words[0];
    const char *best = two_words ? by_both.best : by_first.best;
    if (*best)
        return complain(EXIT_USAGE, "there is no command '%s'; did you mean '%s'?", typed, best);
    return complain(EXIT_USAGE, "there is no command '%s'; see cornu --help", typed);
}

static int show_devices(const invocation *call)
{
    cornu_table *devices = NULL;
    const cornu_status status = cornu_list_devices(call->context, &devices);
    const int exit_code = status == CORNU_OK ? print_devices(devices, call->json)
                                             : report_failure(status, call->context, NULL);
    cornu_table_release(devices);
    return exit_code;
}

static int show_info(const invocation *call)
{
    cornu_table *files = NULL;
    const cornu_status status = cornu_job_inspect(call->job, &files);
    const int exit_code = status == CORNU_OK
                              ? print_info(files, cornu_job_get(call->job, "total"), call->json)
                              : report_failure(status, call->context, &call->flags);
    cornu_table_release(files);
    return exit_code;
}

static int run_job(const invocation *call)
{
    if (call->command.kind == RUN_FLOW && !call->flow_file)
        return complain(EXIT_USAGE, "name the flow to run: cornu run FLOW.json");
    watch_job(call->job);
    cornu_status status = call->json ? cornu_job_set(call->job, "format", "jsonl") : CORNU_OK;
    if (status == CORNU_OK)
        status = call->only_checks || call->only_prints ? cornu_job_check(call->job)
                                                        : cornu_job_run(call->job);
    stop_watching();
    if (status != CORNU_OK) {
        end_if_interrupted(call->resumes);
        return report_failure(status, call->context, &call->flags);
    }
    if (call->only_prints)
        fputs(cornu_job_text(call->job, "flow"), stdout);
    cornu_table *profile = NULL;
    for (size_t i = 0; cornu_job_profile(call->job, i, &profile) == CORNU_OK && profile; i++) {
        print_profile(profile);
        cornu_table_release(profile);
    }
    return cornu_job_get(call->job, "skipped") > 0 ? EXIT_SKIPPED : EXIT_DONE;
}

static int perform(invocation *call, char *const *words, bool wants_help)
{
    static int (*const actions[])(const invocation *) = {[LIST_DEVICES] = show_devices,
                                                         [SHOW_INFO] = show_info,
                                                         [RUN_JOB] = run_job,
                                                         [RUN_FLOW] = run_job,
                                                         [EDIT_FLOW] = edit_flow};
    const cornu_descriptor *descriptor = call->command.descriptor;
    cornu_context_on_warning(call->context, print_warning, NULL);
    if (call->command.kind != LIST_DEVICES && call->command.kind != EDIT_FLOW) {
        const char *operation = descriptor ? cornu_descriptor_get(descriptor, "name") : NULL;
        const cornu_status status = call->command.kind == RUN_FLOW
                                        ? cornu_job_create_flow(call->context, &call->job)
                                        : cornu_job_create(call->context, operation, &call->job);
        if (status != CORNU_OK)
            return report_failure(status, call->context, NULL);
    }
    list_flags(&call->command, call->job, &call->flags);
    if (wants_help) {
        print_command_help(&call->command, &call->flags);
        return EXIT_DONE;
    }
    const int exit_code = apply_arguments(call, words);
    return exit_code == EXIT_DONE ? actions[call->command.kind](call) : exit_code;
}

static int dispatch(char *const *words)
{
    const bool help_first = *words && strcmp(*words, "help") == 0;
    words += help_first;
    const bool wants_help = help_first || asks_for_help(words);
    if (*words && strcmp(*words, "--version") == 0) {
        printf("cornu %s\n", cornu_version());
        return EXIT_DONE;
    }
    invocation call = {0};
    const size_t name_words = find_command(words, &call.command);
    if (name_words == 0) {
        const char *family = *words && is_family(*words) ? *words : NULL;
        const char *next = words[family != NULL];
        if (next && *next != '-')
            return unknown_command(words);
        if (next && !wants_help)
            return complain(EXIT_USAGE, "name a command before %s; see cornu --help", next);
        print_overview(wants_help ? stdout : stderr, family);
        return wants_help ? EXIT_DONE : EXIT_USAGE;
    }
    call.context = cornu_context_create();
    if (!call.context)
        return complain(EXIT_FAILED, "out of host memory");
    const int exit_code = perform(&call, words + name_words, wants_help);
    cornu_job_release(call.job);
    cornu_context_release(call.context);
    return exit_code;
}

int main(int argc, char **argv)
{
    char **words = cn_program_begin(argc, argv);
    const int exit_code = words ? dispatch(words) : complain(EXIT_FAILED, "out of host memory");
    if ((fflush(stdout) != 0 || ferror(stdout)) && exit_code != EXIT_FAILED)
        return complain(EXIT_FAILED, "standard output: %s", strerror(errno));
    return exit_code;
}
