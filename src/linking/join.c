#include "linking/join.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "linking/assign.h"
#include "linking/chance.h"
#include "linking/statistics.h"
#include "linking/tip.h"

#include <stdlib.h>

enum { ENDS, STARTS, SIDES };
enum { MOST_ROUNDS = 4, PARTNERS = 3, SAMPLES = 256, BLOCK = 64 };

/* Of the logarithm of a diameter, which may have changed while the particle was away. */
#define SIZE_SCATTER 0.1
/* Shares of the spacing: the least scatter, and that beyond which no join can beat chance. */
#define LEAST_SCATTER 1e-4
#define HOPELESS_SCATTER 1.0
/* Partners are sought as far as the spacing, and over at least this many times the scatter. */
#define LEAST_REACH 6.0
/* A wrong join does more harm than a missed one, so it must be this much likelier. */
#define MARGIN 1.0f

/* The ends of all tracks, or their starts, in order of frame. */
typedef struct side {
    int32_t *inward; /* for each detection: see tip.h */
    cn_site *sites;
    int32_t count;
    cn_tree *trees;     /* for each frame; they index the tips */
    int32_t *tips;      /* their detections */
    cn_choice *choices; /* among the tips of the other side, with evidences as gains */
    bool *has_looked;
} side;

typedef struct joiner {
    const cn_detection_set *all;
    const cn_crowd *crowd;
    const cn_link_options *options;
    side sides[SIDES];
    int searching;
    double least_scatter[CN_DIRECTIONS];
    double gap_weights; /* the sum of 1 / frames over the gaps allowed */
    float *trials;
} joiner;

static void gather_tips(joiner *self, int which)
{
    side *own = &self->sides[which];
    const int32_t *outward = self->sides[!which].inward;
    own->count = 0;
    for (int32_t frame = 0; frame < self->all->frame_count; frame++) {
        const cn_detected_frame *span = &self->all->frames[frame];
        const int32_t first = own->count;
        for (int32_t i = span->first; i < span->first + span->count; i++) {
            if (outward[i] >= 0)
                continue;
            const double *at = self->all->items[i].at;
            own->sites[own->count] = (cn_site){{at[0], at[1], at[2]}, own->count, 0};
            own->tips[own->count++] = i;
        }
        own->trees[frame] = cn_tree_build(own->sites + first, own->count - first);
    }
}

/* A track's own few errors may all be small by luck, so it gets at least the usual scatter. */
static void find_least_scatter(joiner *self)
{
    const side *ends = &self->sides[ENDS];
    double scatters[CN_DIRECTIONS][SAMPLES];
    int count = 0;
    for (int32_t tip = ends->count - 1; tip >= 0 && count < SAMPLES; tip--) {
        const cn_extrapolation own = cn_extrapolate(self->all, ends->inward, ends->tips[tip], 1);
        scatters[CN_ACROSS][count] = own.scatter[CN_ACROSS];
        scatters[CN_ALONG][count] = own.scatter[CN_ALONG];
        count += own.trials > 0;
    }
    for (int direction = 0; direction < CN_DIRECTIONS; direction++)
        self->least_scatter[direction] =
            fmax(count ? cn_quantile(scatters[direction], count, 0.4) : 0,
                 LEAST_SCATTER * self->crowd->spacing);
}

static cn_extrapolation extrapolate(const joiner *self, int which, int32_t tip, double ticks)
{
    const side *own = &self->sides[which];
    cn_extrapolation result = cn_extrapolate(self->all, own->inward, own->tips[tip], ticks);
    for (int direction = 0; direction < CN_DIRECTIONS; direction++)
        result.scatter[direction] = fmax(result.scatter[direction], self->least_scatter[direction]);
    return result;
}

/* The velocity may change from that of one track to that of the other at any time between them, so
 * the displacement lies on a line. Gives the logarithm of its density, for a volume of `scatter`^3,
 * which it sets. `ticks` is negative where `to` is the earlier. */
static float fit_of(const cn_detection *from, const cn_extrapolation *own, const cn_detection *to,
                    const cn_extrapolation *other, double ticks, double scatter[CN_DIRECTIONS])
{
    other = other->trials > 0 ? other : own;
    for (int direction = 0; direction < CN_DIRECTIONS; direction++) {
        const double a = own->scatter[direction], b = other->scatter[direction];
        scatter[direction] =
            fmax(sqrt((a * a + b * b) / 2), fmaxf(from->error[direction], to->error[direction]));
    }
    double off2 = 0, along = 0, length2 = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double unit = scatter[cn_direction_of(axis)];
        const double off = (to->at[axis] - from->at[axis] - own->velocity[axis] * ticks) / unit;
        const double line = (other->velocity[axis] - own->velocity[axis]) * ticks / unit;
        off2 += off * off;
        along += off * line;
        length2 += line * line;
    }
    const double share = length2 > 0 ? CN_CLAMP(along / length2, 0, 1) : 0;
    const double distance2 = off2 - 2 * share * along + share * share * length2;
    return (float)log(CN_PEAK_DENSITY / (1 + sqrt(length2) / 2.5)) -
           cn_misfit(CN_MAX(distance2, 0));
}

/* Keeps the best few. */
static void offer(cn_choice *choice, int32_t partner, float evidence)
{
    int place = 0;
    while (place < choice->count && choice->columns[place] != partner)
        place++;
    if (place == CN_MAX_CANDIDATES) {
        place = 0;
        for (int i = 1; i < choice->count; i++)
            place = choice->gains[i] < choice->gains[place] ? i : place;
    }
    if (place < choice->count && choice->gains[place] >= evidence)
        return;
    choice->count += place == choice->count;
    choice->columns[place] = partner;
    choice->gains[place] = evidence;
}

/* False if the track tells nothing of that frame, nor of those beyond it. */
static bool search_frame(joiner *self, int32_t tip, int32_t frame, double frames)
{
    const int which = self->searching;
    side *own = &self->sides[which], *others = &self->sides[!which];
    const cn_detection *from = &self->all->items[own->tips[tip]];
    const double ticks =
        self->all->frames[frame].when.ticks - self->all->frames[from->frame].when.ticks;
    const cn_extrapolation ahead = extrapolate(self, which, tip, fabs(ticks));
    if (ahead.trials == 0 || ahead.scatter[CN_ACROSS] > HOPELESS_SCATTER * self->crowd->spacing)
        return false;
    own->has_looked[tip] = true;
    double at[3], scale[3];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = from->at[axis] + ahead.velocity[axis] * ticks;
        scale[axis] = 1 / ahead.scatter[cn_direction_of(axis)];
    }
    const cn_tree *tree = &others->trees[frame];
    const cn_size_match size = cn_size_match_of(self->crowd, logf(from->diameter), SIZE_SCATTER);
    const double reach = fmax(self->crowd->spacing / ahead.scatter[CN_ACROSS], LEAST_REACH);
    cn_neighbour found[PARTNERS];
    const int count = cn_tree_nearest(tree, at, scale, reach * reach, PARTNERS, found);
    for (int i = 0; i < count; i++) {
        const cn_detection *to = &self->all->items[others->tips[found[i].index]];
        const double gate_z = self->options->gate[CN_ALONG] * fmax(frames, fabs(ticks));
        if (gate_z > 0 && fabs(to->at[2] - at[2]) > gate_z)
            continue;
        const cn_extrapolation back = extrapolate(self, !which, found[i].index, fabs(ticks));
        double scatter[CN_DIRECTIONS];
        const double fit = fit_of(from, &ahead, to, &back, ticks, scatter) +
                           cn_size_evidence(&size, to) - log(frames * self->gap_weights);
        /* The even density is a lower bound, and costs no search. */
        if (fit > log(cn_crowd_density(self->crowd, tree->count, scatter)))
            offer(&own->choices[tip], found[i].index,
                  (float)(fit - log(cn_crowd_density_at(self->crowd, tree, at, scatter))));
    }
    return true;
}

static void search_block(void *argument, size_t block, int worker)
{
    (void)worker;
    joiner *self = argument;
    side *own = &self->sides[self->searching];
    const cn_detected_frame *frames = self->all->frames;
    const int step = self->searching == ENDS ? 1 : -1;
    const int32_t first = (int32_t)block * BLOCK;
    for (int32_t tip = first; tip < CN_MIN(first + BLOCK, own->count); tip++) {
        own->choices[tip] = (cn_choice){.chosen = -1};
        own->has_looked[tip] = false;
        const int32_t last = self->all->items[own->tips[tip]].frame;
        for (int32_t frame = last + step; frame >= 0 && frame < self->all->frame_count;
             frame += step) {
            const int64_t apart = step * (frames[frame].when.index - frames[last].when.index);
            if (apart > (int64_t)self->options->gap + 1 ||
                !search_frame(self, tip, frame, (double)apart))
                break;
        }
    }
}

/* From the share of tips that go on at all. */
static float prior_log_odds(const joiner *self)
{
    int32_t count = 0;
    for (const side *own = self->sides; own < self->sides + SIDES; own++)
        for (int32_t tip = 0; tip < own->count; tip++) {
            float best = -INFINITY;
            for (int i = 0; i < own->choices[tip].count; i++)
                best = CN_MAX(best, own->choices[tip].gains[i]);
            if (own->has_looked[tip])
                self->trials[count++] = best;
        }
    return (float)fmin(cn_prior_log_odds(self->trials, count), 0);
}

/* Gives the number of joins, or -1 for a failure. */
static int32_t join_once(cn_pool *pool, joiner *self)
{
    side *ends = &self->sides[ENDS], *starts = &self->sides[STARTS];
    gather_tips(self, ENDS);
    gather_tips(self, STARTS);
    find_least_scatter(self);
    for (self->searching = ENDS; self->searching < SIDES; self->searching++)
        cn_pool_run(pool, (size_t)CN_DIVIDE_UP(ends->count, BLOCK), search_block, self);
    const float prior = prior_log_odds(self) - MARGIN;
    for (int32_t tip = 0; tip < starts->count; tip++)
        for (int i = 0; i < starts->choices[tip].count; i++)
            offer(&ends->choices[starts->choices[tip].columns[i]], tip,
                  starts->choices[tip].gains[i]);
    for (int32_t tip = 0; tip < ends->count; tip++)
        for (int i = 0; i < ends->choices[tip].count; i++)
            ends->choices[tip].gains[i] += prior;
    if (cn_cancel_poll() || !cn_assign(ends->choices, ends->count, starts->count))
        return -1;
    int32_t joins = 0;
    for (int32_t tip = 0; tip < ends->count; tip++)
        if (ends->choices[tip].chosen >= 0) {
            const int32_t end = ends->tips[tip], start = starts->tips[ends->choices[tip].chosen];
            starts->inward[end] = start;
            ends->inward[start] = end;
            joins++;
        }
    return joins;
}

static bool allocate(joiner *self, size_t tracks)
{
    bool has_room = (self->trials = calloc(SIDES * tracks + 1, sizeof *self->trials)) != NULL;
    for (side *own = self->sides; own < self->sides + SIDES; own++) {
        own->sites = calloc(tracks + 1, sizeof *own->sites);
        own->trees = calloc((size_t)self->all->frame_count, sizeof *own->trees);
        own->tips = calloc(tracks + 1, sizeof *own->tips);
        own->choices = calloc(tracks + 1, sizeof *own->choices);
        own->has_looked = calloc(tracks + 1, sizeof *own->has_looked);
        has_room &= own->sites && own->trees && own->tips && own->choices && own->has_looked;
    }
    return has_room;
}

bool cn_join_tracks(cn_pool *pool, const cn_detection_set *detections, const cn_crowd *crowd,
                    const cn_link_options *options, int32_t *next)
{
    int32_t *previous = malloc((size_t)detections->count * sizeof *previous);
    if (!previous)
        return false;
    size_t tracks = 0;
    for (int32_t i = 0; i < detections->count; i++)
        previous[i] = -1;
    for (int32_t i = 0; i < detections->count; i++)
        if (next[i] >= 0)
            previous[next[i]] = i;
        else
            tracks++;
    joiner self = {.all = detections,
                   .crowd = crowd,
                   .options = options,
                   .sides = {[ENDS].inward = previous, [STARTS].inward = next},
                   .gap_weights = 1 + log(options->gap + 1.0)};
    int32_t joins = allocate(&self, tracks) ? 1 : -1;
    /* A joined track is longer, and may reach further. After few joins that is not worth a round.
     */
    for (int round = 0; round < MOST_ROUNDS && joins > 0; round++) {
        joins = join_once(pool, &self);
        joins = joins > 0 && (size_t)joins < tracks / 100 ? 0 : joins;
    }
    for (side *own = self.sides; own < self.sides + SIDES; own++) {
        free(own->sites);
        free(own->trees);
        free(own->tips);
        free(own->choices);
        free(own->has_looked);
    }
    free(self.trials);
    free(previous);
    return joins >= 0;
}
