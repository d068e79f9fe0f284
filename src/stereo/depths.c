/* With convergence c, what lies at depth w moves left by CN_SHIFT_PX * c / w. It starts at the near
 * plane and grows in steps, so each detail is looked for only close to where the last step puts it,
 * and a repeating pattern cannot mislead. */
#include "stereo/depths.h"

#include "core/arithmetic.h"
#include "stereo/pictures.h"

#include <math.h>

enum {
    PATCH_WIDTH = 8,
    PATCH_HEIGHT = 4,
    LEAST_DETAIL = 96, /* in levels, between a patch and its neighbour a pixel away */
    GROWTH = 4,
    MOST_STEPS = 10,
    REACH_PX = GROWTH + 1, /* of the search: a move along a sharp edge is known to a pixel */
    MEASURED_PX = CN_SHIFT_PX,
    LONGEST_MOVE_PX = GROWTH * MEASURED_PX + REACH_PX + 1
};

typedef struct detail {
    int x, y;
    double move_px, depth;
} detail;

typedef struct gauge {
    cn_snapshot shifted, moved;
    CN_LIST(detail) details;
} gauge;

/* Between the patch at (x, y) of `a`, and that of `b` which lies `move` to the left. */
static int mismatch(const cn_snapshot *a, const cn_snapshot *b, int x, int y, int move)
{
    int sum = 0;
    for (int row = y; row < y + PATCH_HEIGHT; row++) {
        const uint8_t *one = cn_pixel(a, x, row), *other = cn_pixel(b, x - move, row);
        for (int i = 0; i < 3 * PATCH_WIDTH; i++)
            sum += abs(one[i] - other[i]);
    }
    return sum;
}

/* Those that moved with the layer. */
static cornu_status find_details(gauge *self, const cn_snapshot *original, cn_error *error)
{
    const cn_snapshot *shifted = &self->shifted;
    for (int y = 0; y + PATCH_HEIGHT <= shifted->height; y += PATCH_HEIGHT)
        for (int x = LONGEST_MOVE_PX; x + PATCH_WIDTH < shifted->width; x += PATCH_WIDTH)
            if (mismatch(shifted, shifted, x, y, 1) > LEAST_DETAIL &&
                2 * mismatch(shifted, original, x, y, CN_SHIFT_PX) <
                    mismatch(shifted, original, x, y, 0))
                CN_TRY(cn_list_add(&self->details, error, (detail){x, y}));
    return CORNU_OK;
}

/* False if it is hidden now, or looks different. */
static bool follow(const gauge *self, detail *own, bool is_first_step)
{
    const int expected = (int)lround(GROWTH * own->move_px);
    const int first = CN_MAX(expected - REACH_PX, 0);
    const int last = is_first_step ? CN_SHIFT_PX : expected + REACH_PX;
    int best = first, least = INT32_MAX, sum = 0;
    for (int move = first; move <= last; move++) {
        const int here = mismatch(&self->shifted, &self->moved, own->x, own->y, move);
        best = here < least ? move : best;
        least = CN_MIN(least, here);
        sum += here;
    }
    const int below = mismatch(&self->shifted, &self->moved, own->x, own->y, best - 1);
    const int above = mismatch(&self->shifted, &self->moved, own->x, own->y, best + 1);
    /* The tip of a V through the three. */
    const double part = least ? (below - above) / (2.0 * (CN_MAX(below, above) - least) + 1) : 0;
    own->move_px = fmax(best + CN_CLAMP(part, -0.5, 0.5), 0);
    return 2 * least * (last - first + 1) < sum;
}

/* Gives the number of details whose depth is now known. */
static size_t take_step(gauge *self, double convergence, bool is_first_step)
{
    size_t kept = 0, measured = 0;
    for (size_t i = 0; i < self->details.count; i++) {
        detail own = self->details.items[i];
        if (own.move_px < MEASURED_PX) {
            if (!follow(self, &own, is_first_step))
                continue;
            own.depth = own.move_px > 0 ? CN_SHIFT_PX * convergence / own.move_px : INFINITY;
        }
        measured += own.move_px >= MEASURED_PX;
        self->details.items[kept++] = own;
    }
    self->details.count = kept;
    return measured;
}

static int by_depth(const void *left, const void *right)
{
    const detail *a = left, *b = right;
    return (a->depth > b->depth) - (a->depth < b->depth);
}

static cn_seen_depths summarise(gauge *self)
{
    const size_t count = self->details.count;
    const detail *details = self->details.items;
    if (count == 0)
        return (cn_seen_depths){0};
    cn_seen_depths depths = {count};
    for (size_t i = 0; i < CN_SPOTS; i++) {
        const detail *own = &details[(2 * i + 1) * count / 2 / CN_SPOTS];
        depths.spots[i] = (cn_spot){(double)own->x / self->shifted.width,
                                    (double)own->y / self->shifted.height, 1 / own->depth};
    }
    qsort(self->details.items, count, sizeof *details, by_depth);
    /* One or two false matches must not decide. */
    const size_t nearest = CN_MAX(count / 100, CN_MIN(count / 10, 2));
    depths.w1 = details[nearest].depth;
    depths.w10 = details[count / 10].depth;
    depths.w25 = details[count / 4].depth;
    depths.w75 = details[3 * count / 4].depth;
    depths.w90 = details[9 * count / 10].depth;
    depths.w99 = details[count - 1 - nearest].depth;
    return depths;
}

static cornu_status measure(gauge *self, cn_scene *scene, cn_trial trial, double near,
                            double horizon)
{
    CN_TRY(cn_scene_draw(scene, trial, &self->shifted));
    CN_TRY(find_details(self, &scene->original, scene->error));
    trial.convergence = near;
    size_t measured = 0;
    for (int step = 0; step < MOST_STEPS && self->details.count > 0; step++) {
        /* One step after the nearest quarter, the rest is known well enough. */
        const bool is_last = 4 * measured > self->details.count || trial.convergence > horizon;
        CN_TRY(cn_scene_draw(scene, trial, &self->moved));
        measured = take_step(self, trial.convergence, step == 0);
        if (is_last || 4 * measured > 3 * self->details.count)
            break;
        trial.convergence *= GROWTH;
    }
    return CORNU_OK;
}

cornu_status cn_measure_depths(cn_scene *scene, cn_trial trial, double near, double horizon,
                               cn_seen_depths *depths)
{
    gauge self = {0};
    const cornu_status status = measure(&self, scene, trial, near, horizon);
    *depths = summarise(&self);
    free(self.shifted.pixels.items);
    free(self.moved.pixels.items);
    free(self.details.items);
    return status;
}

static int by_nearness(const void *left, const void *right)
{
    const cn_spot *a = left, *b = right;
    return (a->nearness > b->nearness) - (a->nearness < b->nearness);
}

enum { THIRD = CN_SPOTS / 3 };

static cn_spot median_of_third(const cn_spot *first)
{
    cn_spot sorted[THIRD];
    memcpy(sorted, first, sizeof sorted);
    qsort(sorted, THIRD, sizeof *sorted, by_nearness);
    return (cn_spot){.y = first[THIRD / 2].y, .nearness = sorted[THIRD / 2].nearness};
}

/* The plane is Tukey's resistant line through the ground's upper and lower third. */
bool cn_depths_bear(const cn_seen_depths *ground, const cn_seen_depths *things)
{
    const cn_spot upper = median_of_third(ground->spots);
    const cn_spot lower = median_of_third(ground->spots + CN_SPOTS - THIRD);
    if (lower.y <= upper.y || lower.nearness <= upper.nearness)
        return false;
    const double slope = (lower.nearness - upper.nearness) / (lower.y - upper.y);
    const double margin = upper.nearness / 4; /* for the error of the slope, and a camera's roll */
    size_t beyond = 0;
    for (const cn_spot *spot = things->spots; spot < things->spots + CN_SPOTS; spot++)
        beyond += spot->nearness < upper.nearness + slope * (spot->y - upper.y) - margin;
    return 10 * beyond < CN_SPOTS;
}
