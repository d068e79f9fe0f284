/* Threads that decode a sequence ahead of its use, into a ring of fixed size. */
#ifndef CN_IO_PREFETCH_H
#define CN_IO_PREFETCH_H

#include "io/sequence.h"
#include "os/system.h"

typedef struct cn_prefetch cn_prefetch;

typedef struct cn_prefetch_plan {
    cn_sequence *sequence;
    /* The positions begin <= p < end. Position p is the frame first + p * stride, unless they are
     * `spread` evenly over the whole sequence, counting from 0. */
    size_t begin, end, first, stride;
    bool spread;
    /* The positions that are decoded unasked, from the oldest that a user holds; each decoder adds
     * one. A user may ask for `reserve` more. */
    size_t depth, reserve;
    bool measures_levels;
    /* While the ring is full, each frame of a pipe takes the place of the one before. */
    bool drops;
    /* Users take turns at `block` positions. Each has its frames in memory that is pinned for its
     * context, if there are `contexts`. */
    size_t users, block;
    cornu_context *const *contexts;
    const atomic_bool *stop; /* may be NULL; it ends a live source */
} cn_prefetch_plan;

/* Valid while a user holds its position. Retain the frame to keep it longer. */
typedef struct cn_slot {
    cornu_array *frame;
    size_t position, number;
    bool damaged;
    cn_error damage;
    double level;     /* cn_frame_level, where the plan asks for it */
    double arrived_s; /* by cn_seconds */
} cn_slot;

/* Is asked every CN_POLL_MS of a wait, which any failure ends. */
typedef struct cn_patience {
    cornu_status (*ask)(const void *argument);
    const void *argument;
} cn_patience;

/* All users start by holding `begin`. Release it also after a failure. */
cornu_status cn_prefetch_start(const cn_prefetch_plan *plan, cn_prefetch **prefetch,
                               cn_error *error);
void cn_prefetch_release(cn_prefetch *prefetch);

/* This user no longer needs the positions below; SIZE_MAX if it needs none. */
void cn_prefetch_hold(cn_prefetch *prefetch, size_t user, size_t position);

/* Gives NULL past the end. */
cornu_status cn_prefetch_wait(cn_prefetch *prefetch, size_t position, cn_patience patience,
                              const cn_slot **slot, cn_error *error);

size_t cn_prefetch_dropped(const cn_prefetch *prefetch);

#endif
