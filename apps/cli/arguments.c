#include "arguments.h"

#include "console.h"
#include "edit.h"
#include "os/file.h"
#include "suggest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool asks_for_help(char *const *words)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
    return false;
}

static const flag *find_flag(const flag_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->flags[i].name, name) == 0)
            return &list->flags[i];
    return NULL;
}

static int unknown_flag(const invocation *call, const char *word, const char *name)
{
    suggestion search = {name};
    for (size_t i = 0; i < call->flags.count; i++)
        consider(&search, call->flags.flags[i].name, call->flags.flags[i].name);
    const int length = (int)strcspn(word, "=");
    if (*search.best)
        return complain(EXIT_USAGE, "%s has no flag %.*s; did you mean --%s?", call->command.name,
                        length, word, search.best);
    return complain(EXIT_USAGE, "%s has no flag %.*s; see cornu %s --help", call->command.name,
                    length, word, call->command.name);
}

static int override(const invocation *call, const char *assignment)
{
    const size_t length = strcspn(assignment, "=");
    if (!assignment[length] || !memchr(assignment, '.', length))
        return complain(EXIT_USAGE, "--set: '%s' is not NODE.PARAMETER=VALUE", assignment);
    char *name = strndup(assignment, length);
    if (!name)
        return complain(EXIT_FAILED, "out of host memory");
    const cornu_status status = cornu_job_set(call->job, name, assignment + length + 1);
    free(name);
    return status == CORNU_OK ? EXIT_DONE : report_failure(status, call->context, NULL);
}

static bool is_off(const char *value)
{
    return strcasecmp(value, "false") == 0 || strcasecmp(value, "no") == 0 ||
           strcasecmp(value, "off") == 0 || strcmp(value, "0") == 0;
}

static int set_flag(invocation *call, const flag *known, const char *value)
{
    const bool is_on = !is_off(value);
    if (call->command.kind == EDIT_FLOW)
        return set_edit_flag(call, known->name, value);
    if (!known->field && strcmp(known->name, "set") == 0)
        return override(call, value);
    if (!known->field) {
        bool *own = strcmp(known->name, "check") == 0   ? &call->only_checks
                    : strcmp(known->name, "print") == 0 ? &call->only_prints
                                                        : &call->json;
        *own = is_on;
        return EXIT_DONE;
    }
    if (strcmp(known->name, "resume") == 0)
        call->resumes = is_on;
    const cornu_status status = cornu_job_set(call->job, known->name, value);
    return status == CORNU_OK ? EXIT_DONE : report_failure(status, call->context, &call->flags);
}

/* Takes --name VALUE, --name=VALUE, --switch, --no-switch or -o VALUE, and steps to its last word.
 * A value may start with one dash, as a negative number does. */
static int apply_flag(invocation *call, char *const **words)
{
    const char *word = **words;
    const char *bare = word + (word[1] == '-' ? 2 : 1);
    const size_t length = strcspn(bare, "=");
    const char *value = bare[length] ? bare + length + 1 : NULL;
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)length, bare);
    for (char *letter = name; (letter = strchr(letter, '_'));)
        *letter = '-';

    const bool is_long = word[1] == '-';
    const flag *known = find_flag(&call->flags, is_long ? name : strcmp(name, "o") ? "" : "output");
    const flag *negated = strncmp(name, "no-", 3) == 0 ? find_flag(&call->flags, name + 3) : NULL;
    if (!known && negated && negated->is_switch && !value)
        return set_flag(call, negated, "false");
    if (!known)
        return unknown_flag(call, word, name);
    if (!value && known->is_switch)
        value = "true";
    if (!value && (*words)[1] && strncmp((*words)[1], "--", 2) != 0)
        value = *++*words;
    if (!value)
        return complain(EXIT_USAGE, "%s needs a value (%s)", word, known->help);
    return set_flag(call, known, value);
}

static int add_input(invocation *call, const char *word)
{
    if (call->flow_file)
        return complain(EXIT_USAGE, "unexpected '%s': give one flow%s", word,
                        call->job ? ", and files with --set"
                                  : " or recording, and put a pattern in quotes");
    if (call->command.kind == RUN_FLOW || call->command.kind == EDIT_FLOW)
        call->flow_file = word;
    if (call->command.kind == EDIT_FLOW)
        return EXIT_DONE;
    if (!call->job)
        return complain(EXIT_USAGE, "unexpected '%s': this command takes no input", word);
    const cornu_status status = cornu_job_add_input(call->job, word);
    return status == CORNU_OK ? EXIT_DONE : report_failure(status, call->context, NULL);
}

static bool has_flag(char *const *words, const char *name)
{
    const size_t length = strlen(name);
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strncmp(*words, "--", 2) == 0 && strncmp(*words + 2, name, length) == 0 &&
            strchr("=", (*words)[2 + length]))
            return true;
    return false;
}

/* The first word without a flag is the positional parameter, unless that is given otherwise. */
static int add_word(invocation *call, char *const *all, const char *word, bool is_first)
{
    const flag *first = &call->flags.flags[0];
    if (!is_first || !is_positional(first) || has_flag(all, first->name))
        return add_input(call, word);
    const bool looks_like_input = strpbrk(word, "./*") || cn_file_exists(word) || *word == '-';
    return has_flag(all, "config") && looks_like_input ? add_input(call, word)
                                                       : set_flag(call, first, word);
}

int apply_arguments(invocation *call, char *const *words)
{
    char *const *all = words;
    int exit_code = EXIT_DONE, bare_words = 0;
    for (bool flags_ended = false; exit_code == EXIT_DONE && *words; words++) {
        if (flags_ended || (*words)[0] != '-' || (*words)[1] == '\0')
            exit_code = add_word(call, all, *words, bare_words++ == 0);
        else if (strcmp(*words, "--") == 0)
            flags_ended = true;
        else
            exit_code = apply_flag(call, &words);
    }
    return exit_code;
}
