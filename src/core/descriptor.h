/* What an operation declares about itself, once. Commands, help and bindings derive from it. */
#ifndef CN_CORE_DESCRIPTOR_H
#define CN_CORE_DESCRIPTOR_H

#include "core/field.h"

#include <stddef.h>

/* An operation at work: see operation/step.h. */
typedef struct cn_step cn_step;

/* How many frames one result depends on. It decides how a stream may be split. */
typedef enum cn_reach { CN_REACH_FRAME, CN_REACH_WINDOW, CN_REACH_STREAM } cn_reach;

/* How a stream may be divided among workers. What comes of the frames from any multiple of `period`
 * on depends on no more than the `overlap` frames before, whatever else the operation has seen in
 * whole periods. */
typedef struct cn_split {
    size_t period, overlap;
} cn_split;

/* A value that an earlier release assumed, and that must now be given. */
typedef struct cn_assumption {
    const char *cause; /* the parameter that needs it; NULL if nothing is missing */
    const char *name, *value, *warning;
} cn_assumption;

struct cornu_descriptor {
    const char *name;    /* "holo.detect", which is the command `cornu holo detect` */
    const char *summary; /* one line */
    const char *help;    /* paragraphs separated by '\n' */
    const char *example; /* whole command lines, separated by '\n' */
    cn_reach reach;
    const cornu_field *inputs, *outputs, *parameters;

    /* NULL, or a flag that widens the reach to the stream. Such work resumes from its notes: see
     * cn_step_keep_note. */
    const char *stream_flag;
    /* `process` gets a pushed batch whole, not frame by frame. */
    bool takes_batches;
    /* Frames are separate pictures: each may have a size and type of its own, and a job over
     * several files adds the column `file` to tables. */
    bool takes_pictures;
    /* It has another program carry out its input, which merely opening a flow must not cause. */
    bool starts_programs;

    /* The operation, not in the catalog, that makes a page of the first output. Its first input is
     * that table. Its others, and its parameters, take what this one's of the same names were
     * given. It writes to step->file. */
    const cornu_descriptor *report;

    /* The operation that must have made the table on its first input. The engine then gives it
     * step->origin, and a long file's rows in pieces. See operation/origin.h. */
    const char *origin;

    /* Gives rows from a resume file or a part the columns that they would have today. NULL for an
     * operation whose columns are still those of its first release. */
    cornu_status (*upgrade_rows)(cornu_table *rows, cn_error *error);

    /* What a stored flow or parameter file lacks to run as it did. May be NULL. */
    cn_assumption (*former_assumption)(const cn_step *step);

    /* The state starts as zeros. Any callback may be NULL. */
    size_t state_size;
    /* Judges the parameters together, before any data or device is there. */
    cornu_status (*check)(cn_step *step);
    /* For the reach of a window, after `check`. Fails, naming the cause, if it cannot be split. */
    cornu_status (*split)(cn_step *step, cn_split *split);
    /* Makes plans and takes memory, with the first inputs in view. */
    cornu_status (*prepare)(cn_step *step, void *state);
    cornu_status (*process)(cn_step *step, void *state);
    /* The stream has ended. An operation without frames does its work here. */
    cornu_status (*flush)(cn_step *step, void *state);
    /* Frees host memory, also after `prepare` failed. Buffers from step->arena free themselves. */
    void (*release)(void *state);
};

#endif
