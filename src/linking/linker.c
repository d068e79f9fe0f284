#include "linking/linker.h"

#include "core/arithmetic.h"
#include "linking/assign.h"
#include "linking/chance.h"
#include "linking/flow.h"
#include "linking/gate.h"
#include "linking/predictor.h"
#include "linking/statistics.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK = 256, /* tracks in a task */
    OPENING_ROUNDS = 3,
    FEW_TRACKS = 8,
    SIZE_SAMPLES = 256
};

/* A track with this much evidence is beyond doubt, however detections cluster round it. */
#define CERTAIN_EVIDENCE 18.0f
/* The evidence that a vote finds for a link among unrelated positions, at most. */
#define VOTE_BIAS 1.5f
/* Ticks. A vote over the long time between pairs of pulses would find nothing. */
#define LONGEST_OPENING 5.5
/* Of the logarithm of a diameter from frame to frame: at first, and at least. */
#define CAUTIOUS_SIZE_SCATTER 0.15
#define LEAST_SIZE_SCATTER 0.005
/* A predicted step has about this many times the variance of the positions behind it. */
#define NOISE_GAIN 4.0

typedef struct track {
    int32_t serial; /* of its last detection */
    cn_instant seen;
    double at[3];
    float error[CN_DIRECTIONS];
    float log_diameter, size_error; /* a running mean, and the last relative error */
    float evidence;
    float unrest; /* a running mean of its squared errors, over those of the crowd */
    cn_history history;
} track;

/* What a track makes of the frame in hand. */
typedef struct outlook {
    float evidence; /* that it goes on, to whichever candidate */
    float distances2[CN_MAX_CANDIDATES];
} outlook;

struct cn_linker {
    cn_pool *pool;
    cn_link_options options;
    cn_crowd crowd;
    cn_predictor predictor;
    cn_step_law law_before_opening;
    double size_scatter, size_changes[SIZE_SAMPLES];
    uint64_t sizes_seen;

    /* Open tracks. Those from `first_fresh` on began in the last frame and have no cues yet. */
    track *tracks;
    cn_choice *choices;
    outlook *outlooks;
    cn_guide *guides;
    cn_site *target_sites, *guide_sites;
    int capacity; /* of each of these */
    int track_count, first_fresh, guide_count;
    int32_t serial;

    /* The frame in hand. */
    cn_instant now;
    const cn_detection *targets;
    int target_count;
    float worst_error[CN_DIRECTIONS];
    cn_tree target_tree, guide_tree;
    double mean_step[3];
};

typedef struct sweep {
    cn_linker *link;
    int begin, end;
    void (*visit)(cn_linker *link, int track);
} sweep;

static void visit_block(void *argument, size_t block, int worker)
{
    (void)worker;
    const sweep *all = argument;
    const int begin = all->begin + (int)block * BLOCK;
    for (int i = begin; i < CN_MIN(begin + BLOCK, all->end); i++)
        all->visit(all->link, i);
}

static void for_tracks(cn_linker *link, int begin, int end, void (*visit)(cn_linker *, int))
{
    sweep all = {link, begin, end, visit};
    cn_pool_run(link->pool, (size_t)CN_DIVIDE_UP(end - begin, BLOCK), visit_block, &all);
}

static cn_lapse lapse_of(const cn_linker *link, const track *open)
{
    return (cn_lapse){link->now.index - open->seen.index, link->now.ticks - open->seen.ticks};
}

/* Only such steps are learnt from, as the laws hold for one tick. */
static bool was_just_seen(const cn_linker *link, int index)
{
    const cn_lapse lapse = lapse_of(link, &link->tracks[index]);
    return lapse.frames == 1 && lapse.ticks < 2.5;
}

static void step_to(const cn_linker *link, int index, int32_t target, double step[3])
{
    const track *open = &link->tracks[index];
    for (int axis = 0; axis < 3; axis++)
        step[axis] = (link->targets[target].at[axis] - open->at[axis]) / lapse_of(link, open).ticks;
}

cn_forecast cn_linker_forecast(const cn_linker *linker, int index)
{
    const track *open = &linker->tracks[index];
    const cn_lapse lapse = lapse_of(linker, open);
    cn_forecast forecast = {.previous = open->serial};
    cn_predictor_predict(&linker->predictor, &open->history, forecast.at);
    for (int axis = 0; axis < 3; axis++)
        forecast.at[axis] = open->at[axis] + forecast.at[axis] * lapse.ticks;
    const double *usual = cn_predictor_scatter(&linker->predictor, open->history.age);
    const double growth = cn_lapse_growth(lapse) * sqrtf(CN_MAX(open->unrest, 1));
    for (int direction = 0; direction < CN_DIRECTIONS; direction++)
        forecast.scatter[direction] = growth * usual[direction];
    return forecast;
}

/* The learnt scatter holds the usual error of a position. Stated errors take its place. */
static void allow_for_errors(const cn_linker *link, const track *open, const float *target_error,
                             const cn_forecast *forecast, double scatter[CN_DIRECTIONS])
{
    for (int direction = 0; direction < CN_DIRECTIONS; direction++) {
        const double usual = link->crowd.error[direction], learnt = forecast->scatter[direction];
        scatter[direction] = learnt;
        if (isnan(usual))
            continue;
        const double before = isnan(open->error[direction]) ? usual : open->error[direction];
        const double after = isnan(target_error[direction]) ? usual : target_error[direction];
        const double noise = CN_MIN(NOISE_GAIN * usual * usual, 0.9 * learnt * learnt);
        const double stated = (before * before + after * after) / (2 * usual * usual);
        scatter[direction] = sqrt(learnt * learnt + noise * (stated - 1));
    }
}

static double distance2_in(const double radius[CN_DIRECTIONS], const double *from, const double *to)
{
    const double x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
    return (x * x + y * y) / (radius[CN_ACROSS] * radius[CN_ACROSS]) +
           z * z / (radius[CN_ALONG] * radius[CN_ALONG]);
}

static int32_t best_of(const cn_choice *choice)
{
    int best = 0;
    for (int i = 1; i < choice->count; i++)
        best = choice->gains[i] > choice->gains[best] ? i : best;
    return choice->count > 0 ? choice->columns[best] : -1;
}

static void find_candidates(cn_linker *link, int index)
{
    const track *open = &link->tracks[index];
    const cn_lapse lapse = lapse_of(link, open);
    const cn_forecast forecast = cn_linker_forecast(link, index);
    const bool has_errors =
        !isnan(link->crowd.error[CN_ACROSS]) || !isnan(link->crowd.error[CN_ALONG]);
    double scatter[CN_DIRECTIONS];
    allow_for_errors(link, open, link->worst_error, &forecast, scatter);
    cn_gate gate = cn_gate_of(&link->crowd, scatter, link->options.gate, lapse);
    cn_choice *choice = &link->choices[index];
    *choice = (cn_choice){.chosen = -1};
    if (gate.sigmas2 == 0)
        return;
    const double across = 1 / gate.radius[CN_ACROSS];
    const double scale[3] = {across, across, 1 / gate.radius[CN_ALONG]};
    cn_neighbour found[CN_MAX_CANDIDATES];
    const int count =
        cn_tree_nearest(&link->target_tree, forecast.at, scale, 1, CN_MAX_CANDIDATES, found);
    if (count == 0)
        return;
    const double *usual = forecast.scatter;
    const double density =
        open->evidence > CERTAIN_EVIDENCE
            ? cn_crowd_density(&link->crowd, link->target_count, usual)
            : cn_crowd_density_at(&link->crowd, &link->target_tree, forecast.at, usual);
    const cn_size_match size = cn_size_match_of(&link->crowd, open->log_diameter,
                                                fmax(link->size_scatter, open->size_error));
    float sum = 1e-30f;
    for (int i = 0; i < count; i++) {
        const cn_detection *target = &link->targets[found[i].index];
        if (has_errors) {
            allow_for_errors(link, open, target->error, &forecast, scatter);
            gate = cn_gate_of(&link->crowd, scatter, link->options.gate, lapse);
        }
        const double share2 = distance2_in(gate.radius, forecast.at, target->at);
        const float likeness = cn_size_evidence(&size, target);
        float gain = gate.log_odds - cn_misfit(gate.sigmas2 * share2) + likeness;
        /* Within a gate that the user gave, the diameter only chooses. */
        if (link->options.gate[CN_ACROSS] > 0)
            gain = fmaxf(gain, 0.01f * expf(fminf(gain, 0)));
        if (!(share2 < 1 && gain > 0))
            continue;
        const double distance2 = distance2_in(scatter, forecast.at, target->at);
        const double widening = scatter[CN_ACROSS] * scatter[CN_ACROSS] * scatter[CN_ALONG] /
                                (usual[CN_ACROSS] * usual[CN_ACROSS] * usual[CN_ALONG]);
        const double peak = CN_PEAK_DENSITY * cn_lapse_probability(lapse) / (density * widening);
        sum += (float)CN_MIN(peak, 1e30) * expf(likeness - cn_misfit(distance2));
        link->outlooks[index].distances2[choice->count] = (float)distance2;
        choice->gains[choice->count] = gain;
        choice->columns[choice->count++] = found[i].index;
    }
    choice->chosen = best_of(choice);
    link->outlooks[index].evidence = logf(sum);
}

static void set_cues(const cn_linker *link, track *fresh, const double step[3])
{
    for (int axis = 0; axis < 3; axis++) {
        fresh->history.recent[axis] = (float)link->mean_step[axis];
        fresh->history.slow[axis] = (float)step[axis];
    }
}

static void take_cues_from_guides(cn_linker *link, int index)
{
    double step[3];
    const bool is_guided =
        cn_flow_at(&link->guide_tree, link->guides, link->tracks[index].at, step);
    set_cues(link, &link->tracks[index], is_guided ? step : link->mean_step);
}

/* The links that these tracks have chosen become the guides. */
static void collect_guides(cn_linker *link, int begin, int end)
{
    link->guide_count = 0;
    for (int i = begin; i < end; i++)
        if (link->choices[i].chosen >= 0 && lapse_of(link, &link->tracks[i]).frames == 1) {
            cn_guide *guide = &link->guides[link->guide_count++];
            memcpy(guide->at, link->tracks[i].at, sizeof guide->at);
            step_to(link, i, link->choices[i].chosen, guide->step);
        }
}

static void guide_fresh_tracks(cn_linker *link)
{
    if (link->guide_count > 0)
        memset(link->mean_step, 0, sizeof link->mean_step);
    for (int i = 0; i < link->guide_count; i++) {
        const cn_guide *guide = &link->guides[i];
        link->guide_sites[i] = (cn_site){{guide->at[0], guide->at[1], guide->at[2]}, i, 0};
        for (int axis = 0; axis < 3; axis++)
            link->mean_step[axis] += guide->step[axis] / link->guide_count;
    }
    link->guide_tree = cn_tree_build_in_pool(link->pool, link->guide_sites, link->guide_count);
    for_tracks(link, link->first_fresh, link->track_count, take_cues_from_guides);
}

/* Chains of false detections would teach that nothing can be predicted. */
static void observe_links(cn_linker *link, int begin)
{
    for (int i = begin; i < link->track_count; i++)
        if (link->choices[i].chosen >= 0 && was_just_seen(link, i) &&
            (link->tracks[i].evidence >= 0 || link->options.gate[CN_ACROSS] > 0)) {
            double step[3];
            step_to(link, i, link->choices[i].chosen, step);
            cn_predictor_observe(&link->predictor, &link->tracks[i].history, step);
        }
}

static bool choose_links(cn_linker *link)
{
    for_tracks(link, link->first_fresh, link->track_count, find_candidates);
    return cn_assign(link->choices, link->track_count, link->target_count);
}

/* The opening's predictions were fitted to its own links, which flatters them. */
static void discount_opening(cn_linker *link)
{
    int linked = 0;
    for (int i = link->first_fresh; i < link->track_count; i++)
        linked += link->choices[i].chosen >= 0;
    const float kept = 1 - 1.0f / (float)CN_MAX(linked, 1);
    for (int i = link->first_fresh; i < link->track_count; i++)
        if (link->choices[i].chosen >= 0)
            link->outlooks[i].evidence = kept * (link->outlooks[i].evidence - VOTE_BIAS);
}

/* With no moving tracks to go by, a vote gives first links. Each round of links then gives a better
 * flow and tighter gates to the next. */
static bool open_tracks(cn_linker *link)
{
    const int first = link->first_fresh, count = link->track_count - first;
    link->law_before_opening = link->predictor.laws[CN_NEW_TRACK];
    for (int i = 0; i < count; i++)
        memcpy(link->guides[i].at, link->tracks[first + i].at, sizeof link->guides[i].at);
    if (!cn_flow_vote(link->pool, link->guides, count, &link->target_tree, link->targets,
                      link->crowd.spacing))
        return false;
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            link->guides[i].step[axis] /= lapse_of(link, &link->tracks[first]).ticks;
    link->guide_count = count;
    guide_fresh_tracks(link);
    for (int i = 0; i < count; i++)
        cn_predictor_observe(&link->predictor, &link->tracks[first + i].history,
                             link->guides[i].step);
    for (int round = 0; round < OPENING_ROUNDS; round++) {
        if (round > 0) {
            collect_guides(link, first, link->track_count);
            guide_fresh_tracks(link);
            observe_links(link, first);
        }
        cn_predictor_learn(&link->predictor);
        if (!choose_links(link))
            return false;
        link->predictor.laws[CN_NEW_TRACK] = link->law_before_opening;
    }
    discount_opening(link);
    return true;
}

static void move_to(cn_linker *link, track *open, int32_t target)
{
    const cn_detection *found = &link->targets[target];
    open->serial = link->serial + target;
    open->seen = link->now;
    memcpy(open->at, found->at, sizeof open->at);
    memcpy(open->error, found->error, sizeof open->error);
    if (isnan(found->diameter))
        return;
    const float change = logf(found->diameter) - open->log_diameter;
    if (!isnan(change))
        link->size_changes[link->sizes_seen++ % SIZE_SAMPLES] = fabsf(change);
    open->log_diameter = isnan(change) ? logf(found->diameter) : open->log_diameter + change / 2;
    open->size_error = found->diameter_error / found->diameter;
}

static void learn_sizes(cn_linker *link)
{
    const int count = (int)CN_MIN(link->sizes_seen, (uint64_t)SIZE_SAMPLES);
    if (count < FEW_TRACKS)
        return;
    double changes[SIZE_SAMPLES];
    memcpy(changes, link->size_changes, sizeof changes);
    link->size_scatter =
        fmax(cn_quantile(changes, count, 0.7) * (1 + 6.0 / count), LEAST_SIZE_SCATTER);
}

/* Linked tracks move on, and each detection left over starts a track. */
static void advance(cn_linker *link, cn_track_link *links)
{
    for (int target = 0; target < link->target_count; target++)
        links[target] = (cn_track_link){.previous = -1};
    for (int i = 0; i < link->track_count; i++) {
        const cn_choice *choice = &link->choices[i];
        if (choice->chosen < 0)
            continue;
        int candidate = 0;
        while (choice->columns[candidate] != choice->chosen)
            candidate++;
        track *open = &link->tracks[i];
        links[choice->chosen] = (cn_track_link){open->serial, link->outlooks[i].evidence,
                                                .is_contested = choice->chosen != best_of(choice)};
        open->evidence += links[choice->chosen].evidence;
        const float misfit = CN_MIN(link->outlooks[i].distances2[candidate] / 3, 9.0f);
        open->unrest += 0.25f * (misfit * CN_MAX(open->unrest, 1) / 1.5f - open->unrest);
        double step[3];
        step_to(link, i, choice->chosen, step);
        cn_history_add(&open->history, step);
        move_to(link, open, choice->chosen);
    }
    link->first_fresh = link->track_count;
    for (int target = 0; target < link->target_count; target++)
        if (links[target].previous < 0) {
            track *fresh = &link->tracks[link->track_count++];
            *fresh = (track){.log_diameter = NAN, .size_error = NAN};
            set_cues(link, fresh, link->mean_step);
            move_to(link, fresh, target);
        }
    link->serial += link->target_count;
}

static bool is_lost(const cn_linker *link, int index)
{
    const cn_lapse lapse = lapse_of(link, &link->tracks[index]);
    if (lapse.frames == 1 || lapse.frames > (int64_t)link->options.gap + 1)
        return lapse.frames > 1;
    const cn_forecast forecast = cn_linker_forecast(link, index);
    return cn_gate_of(&link->crowd, forecast.scatter, link->options.gate, lapse).sigmas2 == 0;
}

int cn_linker_predict(cn_linker *linker, cn_instant when)
{
    linker->now = when;
    int kept = 0, kept_before_fresh = 0;
    for (int i = 0; i < linker->track_count; i++)
        if (!is_lost(linker, i)) {
            linker->tracks[kept++] = linker->tracks[i];
            kept_before_fresh += i < linker->first_fresh;
        }
    linker->first_fresh = kept_before_fresh;
    return linker->track_count = kept;
}

void cn_linker_guide_newcomers(cn_linker *linker)
{
    if (linker->guide_count > 0 && linker->first_fresh < linker->track_count)
        guide_fresh_tracks(linker);
}

static bool grow(void *array, int count, size_t size)
{
    void *old;
    memcpy(&old, array, sizeof old);
    void *larger = realloc(old, (size_t)count * size);
    if (larger)
        memcpy(array, &larger, sizeof larger);
    return larger != NULL;
}

static bool make_room(cn_linker *link, int count)
{
    if (count <= link->capacity)
        return true;
    count += CN_MIN(count / 2, INT32_MAX - count);
    const bool has_room = grow(&link->tracks, count, sizeof *link->tracks) &&
                          grow(&link->choices, count, sizeof *link->choices) &&
                          grow(&link->outlooks, count, sizeof *link->outlooks) &&
                          grow(&link->guides, count, sizeof *link->guides) &&
                          grow(&link->target_sites, count, sizeof *link->target_sites) &&
                          grow(&link->guide_sites, count, sizeof *link->guide_sites);
    link->capacity = has_room ? count : link->capacity;
    return has_room;
}

static void take_targets(cn_linker *link, const cn_detection *found, int count)
{
    link->targets = found;
    link->target_count = count;
    link->worst_error[CN_ACROSS] = link->worst_error[CN_ALONG] = 0;
    for (int i = 0; i < count; i++) {
        link->target_sites[i] = (cn_site){{found[i].at[0], found[i].at[1], found[i].at[2]}, i, 0};
        for (int direction = 0; direction < CN_DIRECTIONS; direction++)
            if (found[i].error[direction] > link->worst_error[direction])
                link->worst_error[direction] = found[i].error[direction];
    }
    /* One wild error must not turn every search into one along z. */
    for (int direction = 0; direction < CN_DIRECTIONS; direction++) {
        const float usual = (float)link->crowd.error[direction];
        link->worst_error[direction] = CN_CLAMP(link->worst_error[direction], usual, 20 * usual);
    }
    link->target_tree = cn_tree_build_in_pool(link->pool, link->target_sites, count);
}

bool cn_linker_extend(cn_linker *linker, const cn_detection *found, int count, cn_track_link *links)
{
    if (count == 0)
        return true;
    if (!make_room(linker, linker->track_count + count))
        return false;
    take_targets(linker, found, count);
    const int established = linker->first_fresh, fresh = linker->track_count - established;
    for_tracks(linker, 0, established, find_candidates);
    collect_guides(linker, 0, established);
    const cn_lapse lapse =
        fresh > 0 ? lapse_of(linker, &linker->tracks[established]) : (cn_lapse){0};
    if (lapse.frames == 1 && lapse.ticks < LONGEST_OPENING && 5 * linker->guide_count < fresh &&
        (fresh >= FEW_TRACKS || !cn_predictor_is_known(&linker->predictor))) {
        /* Nearly all tracks were lost at once: the flow has changed, and its old laws mislead. */
        if (established >= FEW_TRACKS && 5 * linker->guide_count < established)
            cn_predictor_start(&linker->predictor, linker->crowd.spacing);
        if (!open_tracks(linker))
            return false;
    } else {
        if (fresh > 0)
            guide_fresh_tracks(linker);
        if (!choose_links(linker))
            return false;
    }
    observe_links(linker, 0);
    cn_predictor_learn(&linker->predictor);
    const uint64_t sizes_seen = linker->sizes_seen;
    advance(linker, links);
    if (sizes_seen < SIZE_SAMPLES || sizes_seen / 64 != linker->sizes_seen / 64)
        learn_sizes(linker);
    return true;
}

void cn_linker_rewind(cn_linker *linker)
{
    linker->track_count = linker->first_fresh = linker->serial = 0;
}

void cn_linker_gate(const cn_linker *linker, double radius[CN_DIRECTIONS])
{
    const cn_gate gate =
        cn_gate_of(&linker->crowd, cn_predictor_scatter(&linker->predictor, CN_OLD_TRACK),
                   linker->options.gate, (cn_lapse){1, 1});
    memcpy(radius, gate.radius, sizeof gate.radius);
}

cn_linker *cn_linker_create(cn_pool *pool, const cn_crowd *crowd, const cn_link_options *options)
{
    cn_linker *linker = calloc(1, sizeof *linker);
    if (!linker)
        return NULL;
    linker->pool = pool;
    linker->options = *options;
    linker->crowd = *crowd;
    linker->size_scatter = CAUTIOUS_SIZE_SCATTER;
    cn_predictor_start(&linker->predictor, crowd->spacing);
    return linker;
}

void cn_linker_destroy(cn_linker *linker)
{
    if (!linker)
        return;
    free(linker->tracks);
    free(linker->choices);
    free(linker->outlooks);
    free(linker->guides);
    free(linker->target_sites);
    free(linker->guide_sites);
    free(linker);
}
