/* The commands: a few of the program's own, then one for each operation in the library. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <cornu/cornu.h>
#include <stdbool.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_SKIPPED = 3 };
enum { NAME_SIZE = 64, MOST_FLAGS = 128 };

typedef enum command_kind { LIST_DEVICES, SHOW_INFO, RUN_JOB, RUN_FLOW, EDIT_FLOW } command_kind;

typedef struct command {
    char name[NAME_SIZE]; /* "holo detect" */
    const char *summary, *help, *example;
    command_kind kind;
    const cornu_descriptor *descriptor; /* NULL for the program's own */
} command;

/* False past the last command. */
bool command_at(size_t index, command *found);

typedef enum flag_group { PARAMETERS, OTHER_INPUTS, OTHER_OUTPUTS, OPTIONS } flag_group;

typedef struct flag {
    char name[NAME_SIZE]; /* without the dashes */
    flag_group group;
    const char *help;
    const cornu_field *field; /* NULL for the program's own */
    const char *placeholder;  /* for the value of one of those */
    bool is_switch, is_required;
} flag;

typedef struct flag_list {
    size_t count;
    flag flags[MOST_FLAGS];
} flag_list;

/* `job` is NULL for a command that has none. */
void list_flags(const command *chosen, const cornu_job *job, flag_list *list);

/* Whether the field has this value under this key. */
bool field_is(const cornu_field *field, const char *key, const char *value);

/* Whether its value may stand before INPUT, without the flag. */
bool is_positional(const flag *described);

/* The port that INPUT feeds, or NULL. */
const cornu_field *main_input(const cornu_descriptor *descriptor);

#endif
