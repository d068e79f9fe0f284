/* What the requests share: the folder, the device, and the flow whose results the page shows. */
#ifndef EDITOR_EDITOR_H
#define EDITOR_EDITOR_H

#include "os/threads.h"
#include "reply.h"

#include <cornu/cornu.h>
#include <limits.h>
#include <stdatomic.h>

/* A flow whose results the page shows. */
typedef struct shown_flow {
    cornu_flow *flow;
    json_t *request; /* that it was last loaded for */
    double stamp;    /* of its files at that time */
} shown_flow;

typedef struct editor {
    char root[PATH_MAX];
    char first_file[PATH_MAX]; /* relative to the root, or "" */
    char recording[PATH_MAX];  /* likewise: what the page first builds a flow for */
    const char *device, *device_name;

    /* Held by whoever uses the members of this paragraph. */
    cn_mutex lock;
    cornu_context *context;
    cornu_cache *cache; /* of both previews and of runs */
    shown_flow preview; /* of the flow as it is being edited */
    shown_flow aside;   /* of a part of it at another step, for the particle inspector */

    atomic_size_t task, task_to_stop; /* the page's numbers for its requests */
    atomic_size_t steps_done, steps_in_all;
    atomic_bool is_closing;
} editor;

/* For work that must not wait for the device. NULL, with the answer in `refusal`, when memory ran
 * out. */
cornu_context *editor_side_context(reply *refusal);

/* Where the paths in the flow at `path` start; empty for the root. False, with the answer in
 * `refusal`, if it lies outside. */
bool editor_folder_of(const editor *self, const char *path, char folder[PATH_MAX], reply *refusal);

/* A preview that can reach no file outside the root; NULL, likewise, if there can be none. */
cornu_flow *editor_create_preview(const editor *self, cornu_context *context, const char *path,
                                  reply *refusal);

/* Gives whether the work at hand should stop. */
bool editor_note_progress(editor *self, double done, double total);

#endif
