#include "linking/drops.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "linking/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BEFORE, AFTER, SIDES };
enum { SAMPLES = 48, FEWEST_TRACKS = 3, MOST_TICKS = 10, NO_OPINION = 0, NO_MAJORITY = -1 };

/* Shares of a step: the most by which a steady one differs from the last, and a place from where it
 * is expected. */
#define STEADY_CHANGE 0.3
#define MOST_MISS 0.35
#define MAJORITY 0.6
/* The probability, for the whole table, that tracks which act each by itself would fake a find. */
#define FALSE_ALARM 0.01

/* A track that runs steadily up to an interval between frames, from before it or from after it. */
typedef struct witness {
    const double *at;
    double step[3], change[3]; /* in a tick, towards the interval */
    double length;             /* of the step, in x and y */
    bool keeps_pace;           /* it is linked across, as far as the clock says */
} witness;

typedef struct inquiry {
    const cn_detection_set *all;
    const int32_t *inward[SIDES]; /* the links that lead away from an interval, on each side */
    double lapse_share;           /* of all witnesses, those that do not keep pace */
} inquiry;

static void add_frame(cn_frame_numbers *list, int64_t number)
{
    if (list->count < CN_NAMED_FRAMES)
        list->numbers[list->count] = number;
    list->count++;
}

static int32_t *reverse_links(const cn_detection_set *all, const int32_t *next)
{
    int32_t *previous = calloc((size_t)all->count + 1, sizeof *previous);
    for (int32_t i = 0; previous && i < all->count; i++)
        previous[i] = -1;
    for (int32_t i = 0; previous && i < all->count; i++)
        if (next[i] >= 0)
            previous[next[i]] = i;
    return previous;
}

/* Each track that disagrees cancels one that agrees. */
static bool beats_chance(const cn_detection_set *all, double share, int32_t agreeing, int32_t count)
{
    return agreeing >= FEWEST_TRACKS && agreeing >= MAJORITY * count &&
           pow(share, 2.0 * agreeing - count) * all->frame_count < FALSE_ALARM;
}

static void step_between(const cn_detection_set *all, int32_t from, int32_t to, double step[3])
{
    const double ticks = fabs(cn_ticks_of(all, to) - cn_ticks_of(all, from));
    for (int axis = 0; axis < 3; axis++)
        step[axis] = (all->items[to].at[axis] - all->items[from].at[axis]) / ticks;
}

static double length_across(double x, double y)
{
    return sqrt(x * x + y * y);
}

/* Of the interval that follows this frame. None where so few are steady that it may be luck. */
static int call_witnesses(const inquiry *self, int32_t frame, int side, witness found[SAMPLES])
{
    const cn_detected_frame *span = &self->all->frames[frame + side];
    const int32_t *inward = self->inward[side], *outward = self->inward[!side];
    int count = 0, asked = 0;
    for (int32_t i = span->first; i < span->first + span->count;
         i += CN_DIVIDE_UP(span->count, SAMPLES)) {
        if (inward[i] < 0 || inward[inward[i]] < 0)
            continue;
        asked++;
        witness one = {.at = self->all->items[i].at};
        double other[3];
        step_between(self->all, inward[i], i, one.step);
        step_between(self->all, inward[inward[i]], inward[i], other);
        for (int axis = 0; axis < 3; axis++)
            one.change[axis] = one.step[axis] - other[axis];
        one.length = length_across(one.step[0], one.step[1]);
        if (!(length_across(one.change[0], one.change[1]) < STEADY_CHANGE * one.length))
            continue;
        if (outward[i] >= 0) {
            step_between(self->all, i, outward[i], other);
            one.keeps_pace =
                length_across(other[0] - one.step[0], other[1] - one.step[1]) < one.length / 2;
        }
        found[count++] = one;
    }
    return 4 * count >= asked ? count : 0;
}

static double find_lapse_share(const inquiry *self)
{
    double lapses = 1, total = 2;
    witness witnesses[SAMPLES];
    for (int32_t frame = 0; frame + 1 < self->all->frame_count; frame++) {
        const int count = call_witnesses(self, frame, BEFORE, witnesses);
        for (int i = 0; i < count; i++)
            lapses += !witnesses[i].keeps_pace;
        total += count;
    }
    return lapses / total;
}

/* Going straight suits noisy tracks, and bending on suits curved ones. */
static bool arrives(const witness *one, const double unrest[CN_DIRECTIONS], int ticks,
                    const double *at)
{
    const double bend = ticks * (ticks + 1) / 2.0, slack = 0.02 * ticks * one->length;
    const double across = fmin(slack + 3 * bend * unrest[CN_ACROSS], MOST_MISS * one->length);
    double miss[3];
    for (int axis = 0; axis < 3; axis++)
        miss[axis] = at[axis] - one->at[axis] - ticks * one->step[axis];
    return fabs(miss[2]) <= slack + 4 * bend * unrest[CN_ALONG] &&
           (length_across(miss[0], miss[1]) < across ||
            length_across(miss[0] - bend * one->change[0], miss[1] - bend * one->change[1]) <
                across);
}

/* For each number of ticks, the witnesses that it would bring to a detection of that frame. */
static void count_arrivals(const cn_detection_set *all, const cn_detected_frame *span,
                           const witness *witnesses, int count, int votes[MOST_TICKS + 1])
{
    double changes[CN_DIRECTIONS][SAMPLES];
    for (int i = 0; i < count; i++) {
        changes[CN_ACROSS][i] = length_across(witnesses[i].change[0], witnesses[i].change[1]);
        changes[CN_ALONG][i] = fabs(witnesses[i].change[2]);
    }
    const double unrest[] = {cn_quantile(changes[CN_ACROSS], count, 0.5),
                             cn_quantile(changes[CN_ALONG], count, 0.5)};
    for (const witness *one = witnesses; one < witnesses + count; one++) {
        bool has_arrived[MOST_TICKS + 1] = {0};
        for (int32_t i = span->first; i < span->first + span->count; i++) {
            const double *at = all->items[i].at;
            if (fabs(at[0] - one->at[0]) + fabs(at[1] - one->at[1]) > 2 * MOST_TICKS * one->length)
                continue;
            for (int ticks = 1; ticks <= MOST_TICKS; ticks++)
                has_arrived[ticks] |= arrives(one, unrest, ticks, at);
        }
        for (int ticks = 1; ticks <= MOST_TICKS; ticks++)
            votes[ticks] += has_arrived[ticks];
    }
}

/* The ticks that the tracks on one side give to the interval after this frame. */
static int hear_side(const inquiry *self, int32_t frame, int side, int stated)
{
    witness witnesses[SAMPLES];
    const int count = call_witnesses(self, frame, side, witnesses);
    if (count < FEWEST_TRACKS)
        return NO_OPINION;
    int keeping = 0, votes[MOST_TICKS + 1] = {0}, best = stated;
    for (int i = 0; i < count; i++)
        keeping += witnesses[i].keeps_pace;
    if (2 * keeping >= count)
        return stated;
    count_arrivals(self->all, &self->all->frames[frame + !side], witnesses, count, votes);
    for (int ticks = stated + 1; ticks <= MOST_TICKS; ticks++)
        best = votes[ticks] > votes[best] ? ticks : best;
    return votes[best] > 2 * votes[stated] &&
                   beats_chance(self->all, self->lapse_share, votes[best], count)
               ? best
               : NO_MAJORITY;
}

/* Where the flow itself has changed its speed, the two sides disagree. */
static int dropped_after(const inquiry *self, int32_t frame)
{
    const cn_detected_frame *frames = self->all->frames;
    const double stated = round(frames[frame + 1].when.ticks - frames[frame].when.ticks);
    if (!(stated >= 1 && stated < MOST_TICKS))
        return 0;
    int agreed = NO_OPINION;
    for (int side = BEFORE; side < SIDES; side++) {
        const int ticks = hear_side(self, frame, side, (int)stated);
        if (ticks == NO_OPINION)
            continue;
        if (ticks <= stated || (agreed != NO_OPINION && ticks != agreed))
            return 0;
        agreed = ticks;
    }
    return CN_MAX(agreed - (int)stated, 0);
}

bool cn_allow_for_drops(cn_detection_set *detections, const int32_t *next, cn_frame_numbers *drops)
{
    if (detections->frame_count < 2 || !cn_clock_is_regular(detections))
        return true;
    int32_t *previous = reverse_links(detections, next);
    int *dropped = calloc((size_t)detections->frame_count, sizeof *dropped);
    const bool has_room = previous && dropped;
    if (has_room) {
        inquiry self = {detections, {previous, next}};
        self.lapse_share = find_lapse_share(&self);
        for (int32_t frame = 0; frame + 1 < detections->frame_count; frame++)
            dropped[frame] = dropped_after(&self, frame);
        double delay = 0;
        for (int32_t frame = 0; frame < detections->frame_count; frame++) {
            detections->frames[frame].when.ticks += delay;
            delay += dropped[frame];
            if (dropped[frame] > 0)
                add_frame(drops, detections->frames[frame].number);
        }
    }
    free(previous);
    free(dropped);
    return has_room;
}

/* Counts the tracks that come to a frame from an earlier one, and gives those that end there. */
static int32_t count_endings(const cn_detected_frame *span, const int32_t *previous,
                             const int32_t *next, int32_t *tracks)
{
    int32_t endings = 0;
    for (int32_t i = span->first; i < span->first + span->count; i++) {
        *tracks += previous[i] >= 0;
        endings += previous[i] >= 0 && next[i] < 0;
    }
    return endings;
}

bool cn_find_breaks(const cn_detection_set *detections, const int32_t *next,
                    cn_frame_numbers *breaks)
{
    int32_t *previous = reverse_links(detections, next), all_tracks = 0, all_endings = 0;
    if (!previous)
        return false;
    const cn_detected_frame *last = detections->frames + detections->frame_count - 1;
    for (const cn_detected_frame *span = detections->frames; span < last; span++)
        all_endings += count_endings(span, previous, next, &all_tracks);
    const double share = (all_endings + 1.0) / (all_tracks + 2.0);
    for (const cn_detected_frame *span = detections->frames; span < last; span++) {
        int32_t tracks = 0;
        const int32_t endings = count_endings(span, previous, next, &tracks);
        if (endings > 2 * share * tracks && beats_chance(detections, share, endings, tracks))
            add_frame(breaks, span->number);
    }
    free(previous);
    return true;
}

static const char *describe(const char *before, const cn_frame_numbers *list, const char *after,
                            char text[CN_FRAMES_TEXT_SIZE])
{
    cn_format(text, CN_FRAMES_TEXT_SIZE, "%s frame%s", before, list->count > 1 ? "s" : "");
    for (int32_t i = 0; i < CN_MIN(list->count, CN_NAMED_FRAMES); i++)
        cn_format(text + strlen(text), CN_FRAMES_TEXT_SIZE - strlen(text), "%s %lld", i ? "," : "",
                  (long long)list->numbers[i]);
    if (list->count > CN_NAMED_FRAMES)
        cn_format(text + strlen(text), CN_FRAMES_TEXT_SIZE - strlen(text), " and %d more",
                  list->count - CN_NAMED_FRAMES);
    cn_format(text + strlen(text), CN_FRAMES_TEXT_SIZE - strlen(text), "%s", after);
    return text;
}

const char *cn_describe_drops(const cn_frame_numbers *drops, char text[CN_FRAMES_TEXT_SIZE])
{
    return describe("frames seem to have been dropped after", drops,
                    ", as the particles take several steps at once there; the lost time is "
                    "allowed for",
                    text);
}

const char *cn_describe_breaks(const cn_frame_numbers *breaks, char text[CN_FRAMES_TEXT_SIZE])
{
    return describe("most tracks end at", breaks,
                    "; frames may be missing or repeated there, or the picture or the flow may "
                    "have jumped",
                    text);
}
