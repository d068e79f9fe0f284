#include "linking/link.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "linking/chance.h"
#include "linking/join.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The opening frames are linked once only to learn from them. */
    REHEARSAL_FRAMES = 4,
    REHEARSAL_DETECTIONS = 4000,
    MOST_KINDS = 4
};

/* The logarithm of the probability that a real track ends at a given frame. */
#define ENDING_EVIDENCE (-2.3f)
#define LEAST_LOOSE_SHARE 0.05

/* A pass of the linker over the detections that are on no track yet. */
typedef struct pass {
    cn_pool *pool;
    const cn_detection_set *all;
    const cn_link_options *options;
    cn_crowd crowd;
    int32_t *members, count; /* places in `all`, rising */
    cn_detection *frame;     /* room for the largest */
    /* For each member: its link, and then the number of its track. */
    cn_track_link *links;
    int32_t *tracks;
    /* For each track. */
    float *evidences, *trials;
    int32_t *lengths, *lasts;
    int32_t track_count, contested_links;
} pass;

static bool link_frames(pass *self, cn_linker *linker, bool is_rehearsal)
{
    cn_linker_rewind(linker);
    for (int32_t first = 0, frames = 0, count; first < self->count; first += count, frames++) {
        if (is_rehearsal && frames >= REHEARSAL_FRAMES && first >= REHEARSAL_DETECTIONS)
            break;
        const cn_detection *items = self->all->items;
        const int32_t frame = items[self->members[first]].frame;
        for (count = 0;
             first + count < self->count && items[self->members[first + count]].frame == frame;
             count++)
            self->frame[count] = items[self->members[first + count]];
        cn_linker_predict(linker, self->all->frames[frame].when);
        if (cn_cancel_poll() || !cn_linker_extend(linker, self->frame, count, self->links + first))
            return false;
    }
    return true;
}

/* Gives the evidence of all tracks that have some. */
static double sum_evidence(pass *self)
{
    self->track_count = 0;
    for (int32_t i = 0; i < self->count; i++) {
        const cn_track_link link = self->links[i];
        const int32_t track = link.previous < 0 ? self->track_count++ : self->tracks[link.previous];
        self->tracks[i] = track;
        self->evidences[track] = link.previous < 0 ? 0 : self->evidences[track] + link.evidence;
        self->lengths[track] = link.previous < 0 ? 1 : self->lengths[track] + 1;
        self->lasts[track] = self->all->items[self->members[i]].frame;
    }
    double total = 0;
    for (int32_t track = 0; track < self->track_count; track++) {
        if (self->lasts[track] < self->all->frame_count - 1)
            self->evidences[track] += ENDING_EVIDENCE;
        total += CN_MAX(self->evidences[track], 0);
    }
    return total;
}

static bool run_pass(pass *self, double gate[CN_DIRECTIONS], double *evidence)
{
    cn_linker *linker = cn_linker_create(self->pool, &self->crowd, self->options);
    const bool done = linker && link_frames(self, linker, true) && link_frames(self, linker, false);
    if (done) {
        cn_linker_gate(linker, gate);
        *evidence = sum_evidence(self);
    }
    cn_linker_destroy(linker);
    return done;
}

/* A computer's time stamps may be uneven where the camera was not. The links tell which it is. */
static bool run_first_pass(pass *self, cn_detection_set *all, cn_link_outcome *outcome)
{
    double stated = 0, even = 0;
    if (cn_clock_is_regular(all))
        return run_pass(self, outcome->gate, &stated);
    cn_detection_set evened = *all;
    evened.frames = malloc((size_t)all->frame_count * sizeof *all->frames);
    if (!evened.frames)
        return false;
    memcpy(evened.frames, all->frames, (size_t)all->frame_count * sizeof *all->frames);
    cn_clock_make_even(&evened);
    self->all = &evened;
    bool done = run_pass(self, outcome->gate, &even);
    self->all = all;
    free(evened.frames);
    done = done && run_pass(self, outcome->gate, &stated);
    /* Half a unit for each detection is a scatter that is smaller by a sixth. */
    outcome->evened_clock = done && even > stated + 0.5 * all->count;
    if (!outcome->evened_clock)
        return done;
    cn_clock_make_even(all);
    return run_pass(self, outcome->gate, &even);
}

/* The evidence above which a track is likelier real than chance. */
static double least_evidence(const pass *self)
{
    int32_t trials = 0;
    for (int32_t track = 0; track < self->track_count; track++)
        if (self->lengths[track] > 1 || self->lasts[track] < self->all->frame_count - 1)
            self->trials[trials++] = self->evidences[track];
    return -cn_prior_log_odds(self->trials, trials);
}

/* Chance can draw only on the detections that are on no sound track, so where those are few, each
 * link says more. */
static void allow_for_sound_tracks(pass *self)
{
    const double least = least_evidence(self);
    double loose = 0;
    for (int32_t track = 0; track < self->track_count; track++)
        loose += self->evidences[track] <= least ? self->lengths[track] : 0;
    const double gain = -log(fmax(loose / self->count, LEAST_LOOSE_SHARE));
    for (int32_t track = 0; track < self->track_count; track++)
        self->evidences[track] += (float)gain * (float)(self->lengths[track] - 1);
}

/* Puts the sound links into `next`, and leaves the other detections as the members. */
static int32_t keep_sound_tracks(pass *self, int32_t *next)
{
    allow_for_sound_tracks(self);
    const double least = least_evidence(self);
    int32_t kept = 0, left = 0;
    for (int32_t track = 0; track < self->track_count; track++)
        if (self->evidences[track] <= least || self->lengths[track] < 2)
            self->lengths[track] = 0;
    for (int32_t i = 0; i < self->count; i++)
        if (self->lengths[self->tracks[i]] > 0 && self->links[i].previous >= 0) {
            next[self->members[self->links[i].previous]] = self->members[i];
            self->contested_links += self->links[i].is_contested;
            kept++;
        }
    for (int32_t i = 0; i < self->count; i++)
        if (self->lengths[self->tracks[i]] == 0)
            self->members[left++] = self->members[i];
    self->count = left;
    return kept;
}

static bool link_kinds(pass *self, cn_detection_set *all, int32_t *next, cn_link_outcome *outcome)
{
    const cn_crowd crowd = self->crowd = cn_crowd_of(all);
    self->count = self->contested_links = 0;
    for (int32_t i = 0; i < all->count; i++) {
        self->members[self->count++] = i;
        next[i] = -1;
    }
    if (!run_first_pass(self, all, outcome))
        return false;
    outcome->links = all->count - self->track_count;
    int32_t kept = outcome->sound_links = keep_sound_tracks(self, next);
    outcome->contested_links = self->contested_links;
    if (self->options->gate[CN_ACROSS] > 0) {
        for (int32_t i = 0; i < all->count; i++)
            if (self->links[i].previous >= 0)
                next[self->links[i].previous] = i;
        return true;
    }
    for (int kind = 1; kind < MOST_KINDS && kept > 0 && self->count > 1; kind++) {
        double gate[CN_DIRECTIONS], evidence;
        cn_crowd_set_count(&self->crowd, fmax((double)self->count / all->frame_count, 1));
        if (!run_pass(self, gate, &evidence))
            return false;
        kept = keep_sound_tracks(self, next);
    }
    return cn_join_tracks(self->pool, all, &crowd, self->options, next);
}

/* The tracks show where frames were dropped. Linked across those, they may show more. */
static bool link_across_drops(pass *self, cn_detection_set *all, int32_t *next,
                              cn_link_outcome *outcome)
{
    for (int round = 0;; round++) {
        const int32_t known = outcome->drops.count;
        if (!link_kinds(self, all, next, outcome) ||
            (round < CN_DROP_ROUNDS && !cn_allow_for_drops(all, next, &outcome->drops)))
            return false;
        if (outcome->drops.count == known)
            return cn_find_breaks(all, next, &outcome->breaks);
    }
}

cornu_status cn_link_all(cn_pool *pool, cn_detection_set *detections,
                         const cn_link_options *options, int32_t *next, cn_link_outcome *outcome,
                         cn_error *error)
{
    const size_t count = (size_t)detections->count;
    int32_t largest = 1;
    for (int32_t i = 0; i < detections->frame_count; i++)
        largest = CN_MAX(largest, detections->frames[i].count);
    pass self = {.pool = pool,
                 .all = detections,
                 .options = options,
                 .members = calloc(count, sizeof(int32_t)),
                 .frame = calloc((size_t)largest, sizeof(cn_detection)),
                 .links = calloc(count, sizeof(cn_track_link)),
                 .tracks = calloc(count, sizeof(int32_t)),
                 .evidences = calloc(count, sizeof(float)),
                 .trials = calloc(count, sizeof(float)),
                 .lengths = calloc(count, sizeof(int32_t)),
                 .lasts = calloc(count, sizeof(int32_t))};
    *outcome = (cn_link_outcome){0};
    const bool done = self.members && self.frame && self.links && self.tracks && self.evidences &&
                      self.trials && self.lengths && self.lasts &&
                      link_across_drops(&self, detections, next, outcome);
    free(self.members);
    free(self.frame);
    free(self.links);
    free(self.tracks);
    free(self.evidences);
    free(self.trials);
    free(self.lengths);
    free(self.lasts);
    if (!done && cn_cancel_poll())
        return cn_fail(error, CORNU_ERROR_STOPPED, "stopped");
    return done ? CORNU_OK : cn_out_of_memory(error);
}
