/* A field is a port or a parameter as a descriptor declares it; a value is a parameter as set. */
#ifndef CN_CORE_FIELD_H
#define CN_CORE_FIELD_H

#include "core/error.h"

#include <cornu/operation.h>
#include <stdbool.h>

typedef enum cn_field_type {
    CN_IMAGE,
    CN_TABLE,
    CN_FLAG,         /* true or false */
    CN_INTEGER,      /* 12 */
    CN_REAL,         /* 1.33 */
    CN_LENGTH,       /* 632.8nm; held in um */
    CN_TIME,         /* 5ms; held in s */
    CN_LENGTH_RANGE, /* A, A:B or A:B:STEP; held in um */
    CN_SIZE,         /* WIDTHxHEIGHT */
    CN_BYTES,        /* 4GB */
    CN_CHOICE,
    CN_TEXT,
    CN_SCALAR, /* these two are ports of the nodes that only flows have */
    CN_ANY
} cn_field_type;

typedef enum cn_field_use {
    CN_OPTIONAL, /* as an output: made only on request, except the first, which is always made */
    CN_REQUIRED,
    CN_CONSTANT /* an optional input that is held for all frames, such as a background */
} cn_field_use;

/* Lists of fields end with one whose name is NULL. Names join words with '_'. */
struct cornu_field {
    const char *name;
    cn_field_type type;
    cn_field_use use;
    const char *help;
    /* As a user would type them. With the default "auto", the operation works the value out. */
    const char *default_value, *minimum, *maximum;
    const char *choices; /* "exact|fresnel" */
    bool is_positional;  /* on the command line, the word before INPUT; one field at most */
    bool may_name_file;  /* text: see io/parameter_file.h */
    bool is_path;        /* text that the operation or node itself opens as a file */
    bool is_written; /* an operation's optional path to write to, which a preview leaves unset */
    /* An image port has the width and height of this input or size parameter, where that is given.
     * It lets a flow find a misfit before any frame is there. */
    const char *sized_as;
    /* It has an effect only while another parameter has one of these values: "method=fit|quick",
     * "per_second=true" for a flag, or "weight_bits" for any value at all. Giving it otherwise is a
     * usage error. */
    const char *applies;
    /* Of text that `may_name_file`: the operation that works it out from a recording where the user
     * gave none, and writes it to the file of its `is_written` parameter. See pipeline/learn.h. */
    const char *learnt_by;
    /* An image port with a crop for each row of the first output, in the rows' order. Crops differ
     * in size, have the metadata `row`, and the channels of cn_crop_channel. */
    bool is_per_row;
    /* An input whose parameter file the operation wants to see: cn_step_input_provenance. */
    bool reads_provenance;
};

typedef struct cn_value {
    bool known; /* false when it is automatic, or absent with no default */
    int parts;  /* how many numbers were given */
    union {
        double numbers[3];
        struct {
            double number; /* 0 or 1 for a flag; the first of a range */
            double last;   /* equal to `number` for a single value */
            double step;   /* 0 when not given */
        };
        struct {
            double width, height;
        };
    };
    int choice;       /* index in the field's choices */
    const char *text; /* what was parsed, not owned */
} cn_value;

/* Checks form, unit and limits. NULL text gives the default. */
cornu_status cn_value_parse(const cornu_field *field, const char *text, cn_value *value,
                            cn_error *error);

/* Writes the numbers so that cn_value_parse reads them back. */
void cn_value_format(const cornu_field *field, const cn_value *value, char *text, size_t size);

/* A:B, A: or A means the frames first <= n < end; `end` is SIZE_MAX when open. NULL means all. */
cornu_status cn_parse_frames(const char *given, size_t *first, size_t *end, cn_error *error);

/* The same, or A:B:STEP. */
cornu_status cn_parse_selection(const char *given, size_t *first, size_t *end, size_t *stride,
                                cn_error *error);

/* Position of the text, in any letter case, among choices separated by '|'; or -1. */
int cn_choice_find(const char *choices, const char *text);

/* Index in the list, or -1. '-' in the name matches '_'. */
int cn_field_find(const cornu_field *fields, const char *name);
int cn_field_count(const cornu_field *fields);

#endif
