#include "help.h"

#include <ctype.h>
#include <string.h>

enum { PAGE_WIDTH = 96, HELP_COLUMN = 28 };

/* Goes on from `column`, breaks lines between words, and gives the column reached. */
static int print_words(const char *text, size_t length, int column, int indent)
{
    for (const char *end = text + length; text < end; text += strspn(text, " ")) {
        const int word = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + word > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", word, text);
        text += word ? word : 1;
    }
    return column;
}

static void print_paragraphs(const char *text)
{
    while (text && *text) {
        const size_t length = strcspn(text, "\n");
        putchar('\n');
        print_words(text, length, 0, 0);
        putchar('\n');
        text += length + strspn(text + length, "\n");
    }
}

bool is_in_family(const command *candidate, const char *family)
{
    const size_t length = strlen(family);
    return strncmp(candidate->name, family, length) == 0 && candidate->name[length] == ' ';
}

void print_overview(FILE *file, const char *family)
{
    fputs("Cornu turns camera frames into measurements.\n\n"
          "Usage: cornu COMMAND [INPUT...] [FLAGS]\n\nCommands:\n",
          file);
    command listed;
    for (size_t i = 0; command_at(i, &listed); i++)
        if (!family || is_in_family(&listed, family))
            fprintf(file, "  %-18s  %s\n", listed.name, listed.summary);
    fputs("\nINPUT is files, a folder or a quoted pattern, in natural order; - is standard input.\n"
          "Lengths and times carry their unit: 632.8nm, 0.75um, 5ms. A range is A:B or A:B:STEP.\n"
          "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done with damaged frames skipped.\n\n"
          "Examples:\n  cornu holo detect --help\n  cornu --version\n",
          file);
}

static const char *placeholder_for(const flag *described)
{
    static const char *const by_name[][2] = {
        {"output", "FILE"},     {"config", "FILE"},   {"frames", "A:B"},     {"roi", "X,Y,W,H"},
        {"raw", "WxH:FORMAT"},  {"device", "DEVICE"}, {"range", "LOW:HIGH"}, {"format", "FORMAT"},
        {"channel", "CHANNEL"}, {"report", "FILE"},   {"series", "SERIES"},  {"slice", "N"}};
    static const char *const by_type[][2] = {{"image", "FILE"},
                                             {"table", "FILE"},
                                             {"integer", "N"},
                                             {"real", "NUMBER"},
                                             {"length", "LENGTH"},
                                             {"time", "TIME"},
                                             {"length_range", "A[:B[:STEP]]"},
                                             {"size", "WxH"},
                                             {"bytes", "BYTES"}};
    if (described->is_switch)
        return "";
    if (described->placeholder)
        return described->placeholder;
    if (field_is(described->field, "per_row", "true"))
        return "FOLDER";
    if (field_is(described->field, "path", "true"))
        return "FILE";
    for (size_t i = 0; described->group == OPTIONS && i < sizeof by_name / sizeof *by_name; i++)
        if (strcmp(described->name, by_name[i][0]) == 0)
            return by_name[i][1];
    for (size_t i = 0; i < sizeof by_type / sizeof *by_type; i++)
        if (field_is(described->field, "type", by_type[i][0]))
            return by_type[i][1];
    const char *choices = cornu_field_get(described->field, "choices");
    return choices ? choices : "TEXT";
}

/* per_second=true reads "--per-second", and method=fit|quick "--method fit|quick". */
static void describe_condition(const char *applies, char *text, size_t size)
{
    const int length = (int)strcspn(applies, "=");
    const bool is_switch = !applies[length] || strcmp(applies + length, "=true") == 0;
    snprintf(text, size, ". Only with --%.*s%s%s", length, applies, is_switch ? "" : " ",
             is_switch ? "" : applies + length + 1);
    for (char *letter = text; (letter = strchr(letter, '_'));)
        *letter = '-';
}

static void describe_flag(const flag *described, char *text, size_t size)
{
    const char *default_value =
        described->field ? cornu_field_get(described->field, "default") : NULL;
    const char *note = "";
    if (is_positional(described))
        note = ". Required; the flag may be left out";
    else if (described->is_required)
        note = ". Required";
    else if (described->group == OTHER_INPUTS && strcmp(described->name, "background") == 0)
        note =
            ". Also: median (of the recording), median:N (of a sliding window of N frames), none";
    else if (described->group == OTHER_INPUTS && strcmp(described->name, "dark") == 0)
        note = ". Also: one number of counts for all pixels";
    else if (described->group == OTHER_OUTPUTS && field_is(described->field, "use", "required"))
        note = ". Default: beside the output";
    if (described->is_switch && field_is(described->field, "default", "false"))
        default_value = NULL;
    char condition[2 * NAME_SIZE] = "";
    const char *applies = described->field ? cornu_field_get(described->field, "applies") : NULL;
    if (applies)
        describe_condition(applies, condition, sizeof condition);
    snprintf(text, size, "%s%s%s%s%s", described->help ? described->help : "", note, condition,
             default_value ? ". Default: " : "", default_value ? default_value : "");
}

static void print_flag(const flag *described)
{
    const bool is_output = strcmp(described->name, "output") == 0;
    const int column = printf("  %s--%s%s%s", is_output ? "-o, " : "", described->name,
                              described->is_switch ? "" : " ", placeholder_for(described));
    if (column + 2 > HELP_COLUMN)
        printf("\n%*s", HELP_COLUMN, "");
    else
        printf("%*s", HELP_COLUMN - column, "");
    char text[1024];
    describe_flag(described, text, sizeof text);
    print_words(text, strlen(text), HELP_COLUMN, HELP_COLUMN);
    putchar('\n');
}

static void print_usage(const command *chosen, const flag_list *flags)
{
    const cornu_descriptor *descriptor = chosen->descriptor;
    const cornu_field *input = descriptor ? main_input(descriptor) : NULL;
    const bool writes_images =
        descriptor ? field_is(cornu_descriptor_field(descriptor, CORNU_OUTPUT, 0), "type", "image")
                   : chosen->kind == RUN_JOB;
    printf("Usage: cornu %s", chosen->name);
    if (is_positional(&flags->flags[0])) {
        putchar(' ');
        for (const char *letter = flags->flags[0].name; *letter; letter++)
            putchar(toupper((unsigned char)*letter));
    }
    if (chosen->kind == RUN_FLOW)
        fputs(" FLOW.json", stdout);
    else if (chosen->kind == EDIT_FLOW)
        fputs(" [FLOW.json | RECORDING]", stdout);
    else if (input || (!descriptor && chosen->kind != LIST_DEVICES))
        fputs(field_is(input, "type", "table") ? " TABLE.csv" : " INPUT...", stdout);
    for (size_t i = 0; i < flags->count; i++)
        if (flags->flags[i].is_required && !is_positional(&flags->flags[i]))
            printf(" --%s %s", flags->flags[i].name, placeholder_for(&flags->flags[i]));
    printf("%s [FLAGS]\n", writes_images ? " -o FILE" : "");
}

static void print_examples(const char *text)
{
    printf("\nExample%s:\n", strchr(text, '\n') ? "s" : "");
    while (*text) {
        const size_t length = strcspn(text, "\n");
        printf("  %.*s\n", (int)length, text);
        text += length + (text[length] == '\n');
    }
}

void print_command_help(const command *chosen, const flag_list *flags)
{
    static const char *const titles[] = {[PARAMETERS] = "Parameters",
                                         [OTHER_INPUTS] = "Further inputs",
                                         [OTHER_OUTPUTS] = "Further outputs",
                                         [OPTIONS] = "Options"};
    printf("%s.\n\n", chosen->summary);
    print_usage(chosen, flags);
    print_paragraphs(chosen->help);
    for (size_t i = 0; i < flags->count; i++) {
        if (i == 0 || flags->flags[i].group != flags->flags[i - 1].group)
            printf("\n%s:\n", titles[flags->flags[i].group]);
        print_flag(&flags->flags[i]);
    }
    if (chosen->example)
        print_examples(chosen->example);
}
