#include "track/link.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "track/assign.h"
#include "track/flow.h"
#include "track/gate.h"
#include "track/motion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK = 256, /* tracks in a task */
    OPENING_ROUNDS = 3,
    FEW_TRACKS = 8,
    /* The opening frames are linked once only to learn from them. */
    REHEARSAL_FRAMES = 4,
    REHEARSAL_POINTS = 4000
};

typedef struct track {
    int32_t point; /* its last detection */
    int32_t frames_ago;
    cn_history history;
} track;

typedef struct linker {
    cn_pool *pool;
    const cn_points *points;
    const cn_link_options *options;
    int32_t *next;
    int64_t stride; /* of the frame numbers, where only every nth frame was kept */
    cn_crowd crowd;
    cn_motion motion;
    cn_motion_law law_before_opening;
    cn_gate gates[CN_TRACK_AGES][CN_MAX_GAP + 1];

    /* Open tracks. Those from `first_fresh` on began in the last frame and have no cues yet. */
    track *tracks;
    cn_choice *choices;
    int track_count, first_fresh;

    /* The frame in hand. */
    cn_points targets;
    cn_tree target_tree, guide_tree;
    cn_site *target_sites, *guide_sites;
    bool *taken;
    cn_guide *guides;
    int guide_count;
    double mean_step[3];
} linker;

typedef struct sweep {
    linker *link;
    int begin, end;
    void (*visit)(linker *link, int track);
} sweep;

static void visit_block(void *argument, size_t block, int worker)
{
    (void)worker;
    const sweep *all = argument;
    const int begin = all->begin + (int)block * BLOCK;
    for (int i = begin; i < CN_MIN(begin + BLOCK, all->end); i++)
        all->visit(all->link, i);
}

static void for_tracks(linker *link, int begin, int end, void (*visit)(linker *, int))
{
    sweep all = {link, begin, end, visit};
    cn_pool_run(link->pool, (size_t)CN_DIVIDE_UP(end - begin, BLOCK), visit_block, &all);
}

static const double *place_of(const linker *link, int index)
{
    return link->points->items[link->tracks[index].point].at;
}

static void step_to(const linker *link, int index, int32_t target, double step[3])
{
    for (int axis = 0; axis < 3; axis++)
        step[axis] = (link->targets.items[target].at[axis] - place_of(link, index)[axis]) /
                     link->tracks[index].frames_ago;
}

static void find_candidates(linker *link, int index)
{
    const track *open = &link->tracks[index];
    double predicted[3];
    cn_motion_predict(&link->motion, &open->history, predicted);
    for (int axis = 0; axis < 3; axis++)
        predicted[axis] = place_of(link, index)[axis] + predicted[axis] * open->frames_ago;
    const cn_gate *gate = &link->gates[open->history.age][open->frames_ago - 1];
    const double across = 1 / gate->radius[CN_ACROSS];
    const double scale[3] = {across, across, 1 / gate->radius[CN_ALONG]};
    cn_neighbour found[CN_MAX_CANDIDATES];
    cn_choice *choice = &link->choices[index];
    choice->count =
        cn_tree_nearest(&link->target_tree, predicted, scale, 1, CN_MAX_CANDIDATES, found);
    for (int i = 0; i < choice->count; i++) {
        choice->columns[i] = found[i].index;
        choice->gains[i] = cn_gate_gain(gate, found[i].distance2);
    }
    choice->chosen = choice->count ? found[0].index : -1;
}

static void take_cues_from_guides(linker *link, int index)
{
    double step[3];
    if (!cn_flow_at(&link->guide_tree, link->guides, place_of(link, index), step))
        memcpy(step, link->mean_step, sizeof step);
    for (int axis = 0; axis < 3; axis++) {
        link->tracks[index].history.recent[axis] = (float)link->mean_step[axis];
        link->tracks[index].history.slow[axis] = (float)step[axis];
    }
}

static void learn(linker *link)
{
    cn_motion_learn(&link->motion);
    for (int age = 0; age < CN_TRACK_AGES; age++)
        for (int missed = 0; missed <= link->options->gap; missed++)
            link->gates[age][missed] =
                cn_gate_of(&link->crowd, cn_motion_scatter(&link->motion, age), link->options->gate,
                           missed + 1);
}

/* The links that these tracks have chosen become the guides. */
static void collect_guides(linker *link, int begin, int end)
{
    link->guide_count = 0;
    for (int i = begin; i < end; i++)
        if (link->choices[i].chosen >= 0 && link->tracks[i].frames_ago == 1) {
            cn_guide *guide = &link->guides[link->guide_count++];
            memcpy(guide->at, place_of(link, i), sizeof guide->at);
            step_to(link, i, link->choices[i].chosen, guide->step);
        }
}

static void guide_fresh_tracks(linker *link)
{
    if (link->guide_count > 0)
        memset(link->mean_step, 0, sizeof link->mean_step);
    for (int i = 0; i < link->guide_count; i++) {
        const cn_guide *guide = &link->guides[i];
        link->guide_sites[i] = (cn_site){{guide->at[0], guide->at[1], guide->at[2]}, i, 0};
        for (int axis = 0; axis < 3; axis++)
            link->mean_step[axis] += guide->step[axis] / link->guide_count;
    }
    link->guide_tree = cn_tree_build(link->guide_sites, link->guide_count);
    for_tracks(link, link->first_fresh, link->track_count, take_cues_from_guides);
}

static void observe_links(linker *link, int begin)
{
    for (int i = begin; i < link->track_count; i++)
        if (link->choices[i].chosen >= 0 && link->tracks[i].frames_ago == 1) {
            double step[3];
            step_to(link, i, link->choices[i].chosen, step);
            cn_motion_observe(&link->motion, &link->tracks[i].history, step);
        }
}

static bool choose_links(linker *link)
{
    for_tracks(link, link->first_fresh, link->track_count, find_candidates);
    return cn_assign(link->choices, link->track_count, (int)link->targets.count);
}

/* With no moving tracks to go by, a vote gives first links. Each round of links then gives a better
 * flow and tighter gates to the next. */
static bool open_tracks(linker *link)
{
    const int first = link->first_fresh, count = link->track_count - first;
    link->law_before_opening = link->motion.laws[CN_NEW_TRACK];
    for (int i = 0; i < count; i++)
        memcpy(link->guides[i].at, place_of(link, first + i), sizeof link->guides[i].at);
    if (!cn_flow_vote(link->pool, link->guides, count, &link->target_tree, link->targets.items,
                      link->crowd.spacing))
        return false;
    link->guide_count = count;
    guide_fresh_tracks(link);
    for (int i = 0; i < count; i++)
        cn_motion_observe(&link->motion, &link->tracks[first + i].history, link->guides[i].step);
    for (int round = 0; round < OPENING_ROUNDS; round++) {
        if (round > 0) {
            collect_guides(link, first, link->track_count);
            guide_fresh_tracks(link);
            observe_links(link, first);
        }
        learn(link);
        if (!choose_links(link))
            return false;
        link->motion.laws[CN_NEW_TRACK] = link->law_before_opening;
    }
    return true;
}

/* Linked tracks move on, and each detection left over starts a track. */
static void advance(linker *link)
{
    const int32_t offset = (int32_t)(link->targets.items - link->points->items);
    memset(link->taken, 0, link->targets.count * sizeof *link->taken);
    for (int i = 0; i < link->track_count; i++) {
        const int32_t target = link->choices[i].chosen;
        if (target < 0)
            continue;
        track *open = &link->tracks[i];
        double step[3];
        step_to(link, i, target, step);
        cn_history_add(&open->history, step);
        link->next[open->point] = offset + target;
        open->point = offset + target;
        link->taken[target] = true;
    }
    link->first_fresh = link->track_count;
    for (int32_t target = 0; target < (int32_t)link->targets.count; target++) {
        link->next[offset + target] = -1;
        if (!link->taken[target])
            link->tracks[link->track_count++] = (track){.point = offset + target};
    }
}

static void drop_lost_tracks(linker *link)
{
    int kept = 0, kept_before_fresh = 0;
    for (int i = 0; i < link->track_count; i++) {
        track open = link->tracks[i];
        const int64_t frames =
            (link->targets.items->frame - link->points->items[open.point].frame) / link->stride;
        if (frames > link->options->gap + 1)
            continue;
        open.frames_ago = (int32_t)frames;
        link->tracks[kept++] = open;
        kept_before_fresh += i < link->first_fresh;
    }
    link->track_count = kept;
    link->first_fresh = kept_before_fresh;
}

static bool link_frame(linker *link)
{
    drop_lost_tracks(link);
    link->target_tree = cn_tree_of_points(link->target_sites, link->targets);
    for_tracks(link, 0, link->first_fresh, find_candidates);
    collect_guides(link, 0, link->first_fresh);
    const int fresh = link->track_count - link->first_fresh;
    const bool adjacent = fresh > 0 && link->tracks[link->first_fresh].frames_ago == 1;
    if (adjacent && 5 * link->guide_count < fresh &&
        (fresh >= FEW_TRACKS || !cn_motion_is_known(&link->motion))) {
        /* Nearly all tracks were lost at once: the flow has changed, and its old laws mislead. */
        if (link->first_fresh >= FEW_TRACKS && 5 * link->guide_count < link->first_fresh)
            cn_motion_start(&link->motion, link->crowd.spacing);
        if (!open_tracks(link))
            return false;
    } else {
        if (fresh > 0)
            guide_fresh_tracks(link);
        if (!choose_links(link))
            return false;
    }
    observe_links(link, 0);
    learn(link);
    advance(link);
    return true;
}

static bool link_frames(linker *link, bool rehearsal)
{
    link->track_count = link->first_fresh = 0;
    for (size_t first = 0, frames = 0; first < link->points->count; frames++) {
        if (rehearsal && frames >= REHEARSAL_FRAMES && first >= REHEARSAL_POINTS)
            break;
        if (cn_cancel_poll())
            return false;
        link->targets = cn_points_in_frame(link->points, link->points->items[first].frame);
        if (!link_frame(link))
            return false;
        first += link->targets.count;
    }
    return true;
}

static int64_t frame_stride(const cn_points *points)
{
    int64_t stride = 0;
    for (size_t i = 1; i < points->count && stride != 1; i++)
        for (int64_t rest = points->items[i].frame - points->items[i - 1].frame; rest > 0;) {
            const int64_t remainder = stride % rest;
            stride = rest;
            rest = remainder;
        }
    return CN_MAX(stride, 1);
}

static bool allocate(linker *link)
{
    size_t largest = 1;
    for (size_t first = 0; first < link->points->count;) {
        const size_t count =
            cn_points_in_frame(link->points, link->points->items[first].frame).count;
        largest = CN_MAX(largest, count);
        first += count;
    }
    const size_t most_tracks =
        CN_MIN(largest * (size_t)(link->options->gap + 2), link->points->count + 1);
    link->tracks = calloc(most_tracks, sizeof *link->tracks);
    link->choices = calloc(most_tracks, sizeof *link->choices);
    link->target_sites = calloc(largest, sizeof *link->target_sites);
    link->guide_sites = calloc(largest, sizeof *link->guide_sites);
    link->guides = calloc(largest, sizeof *link->guides);
    link->taken = calloc(largest, sizeof *link->taken);
    return link->tracks && link->choices && link->target_sites && link->guide_sites &&
           link->guides && link->taken;
}

cornu_status cn_link(cn_pool *pool, const cn_points *points, const cn_link_options *options,
                     int32_t *next, double gate[2], cn_error *error)
{
    linker *link = calloc(1, sizeof *link);
    if (!link)
        return cn_out_of_memory(error);
    link->pool = pool;
    link->points = points;
    link->options = options;
    link->next = next;
    link->stride = frame_stride(points);
    link->crowd = cn_crowd_of(points);
    cn_motion_start(&link->motion, link->crowd.spacing);
    const bool done = allocate(link) && link_frames(link, true) && link_frames(link, false);
    memcpy(gate, link->gates[CN_OLD_TRACK][0].radius, 2 * sizeof *gate);
    free(link->tracks);
    free(link->choices);
    free(link->target_sites);
    free(link->guide_sites);
    free(link->guides);
    free(link->taken);
    free(link);
    if (!done && cn_cancel_poll())
        return cn_fail(error, CORNU_ERROR_STOPPED, "stopped");
    return done ? CORNU_OK : cn_out_of_memory(error);
}
