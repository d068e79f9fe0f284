#include "speckle/motion_watch.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_WARNINGS = 8 };

#define LEAST_SHIFT 0.5  /* pixels, since the last judgement */
#define MOST_CHANGE 0.05 /* of the flow */

/* Three standard errors of a change in K^2, for one independent window of one map. */
#define CHANCE_CHANGE 1.5

typedef struct cn_area_change {
    double before, after, pixels; /* sums of K^2 */
    bool is_named;
} area_change;

static size_t reference_bytes(const cn_registration *registration)
{
    return (size_t)registration->fine.width * (size_t)registration->fine.height * sizeof(float);
}

cornu_status cn_motion_watch_start(cn_motion_watch *watch, const cn_registration *registration,
                                   const cn_areas *areas, cn_error *error)
{
    if (!registration->device || registration->moved)
        return CORNU_OK;
    watch->reference = malloc(reference_bytes(registration));
    watch->changes = calloc((size_t)areas->count, sizeof *watch->changes);
    return watch->reference && watch->changes ? CORNU_OK : cn_out_of_memory(error);
}

void cn_motion_watch_release(cn_motion_watch *watch)
{
    free(watch->reference);
    free(watch->changes);
}

/* K^2 at a place in pixels; NaN outside the bins. */
static double square_at(const float *bins, const cn_binned_maps *maps, double x, double y)
{
    const double u = (x + 0.5) / maps->bin - 0.5, v = (y + 0.5) / maps->bin - 0.5;
    if (!(u >= 0 && v >= 0 && u < maps->width - 1 && v < maps->height - 1))
        return NAN;
    const float *top = bins + (size_t)v * (size_t)maps->width + (size_t)u,
                *bottom = top + maps->width;
    const double across = u - (int)u, below = v - (int)v;
    const double root = (1 - below) * (top[0] + across * (top[1] - top[0])) +
                        below * (bottom[0] + across * (bottom[1] - bottom[0]));
    return root * root * root * root;
}

static void sum_changes(cn_motion_watch *watch, const cn_registration *registration,
                        const cn_areas *areas, cn_shift shift)
{
    const size_t width = (size_t)registration->binning.map_width;
    for (int i = 0; i < areas->count; i++)
        watch->changes[i] = (area_change){.is_named = watch->changes[i].is_named};
    for (size_t i = 0; i < areas->stretch_count; i++) {
        const cn_stretch stretch = areas->stretches[i];
        area_change *change = &watch->changes[stretch.area];
        const size_t row = stretch.first / width, left = stretch.first % width;
        const int stride = 1 + stretch.length / 32; /* a long row needs only samples */
        for (int at = stride / 2; at < stretch.length && !change->is_named; at += stride) {
            const double x = (double)left + at, y = (double)row;
            const double before = square_at(watch->reference, &registration->fine, x, y);
            const double after =
                square_at(watch->reference, &registration->fine, x - shift.x, y - shift.y);
            if (!isnan(before + after))
                *change = (area_change){change->before + stride * before,
                                        change->after + stride * after, change->pixels + stride};
        }
    }
}

cornu_status cn_motion_watch_judge(cn_motion_watch *watch, cn_step *step,
                                   const cn_registration *registration, const cn_areas *areas,
                                   cn_shift shift, double frame)
{
    if (!watch->reference || watch->warnings == MOST_WARNINGS ||
        hypot(shift.x - watch->judged.x, shift.y - watch->judged.y) < LEAST_SHIFT)
        return CORNU_OK;
    watch->judged = shift;
    CN_TRY(cn_buffer_read(step->device, registration->fine.reference, 0, watch->reference,
                          reference_bytes(registration), step->error));
    sum_changes(watch, registration, areas, shift);
    for (int i = 0; i < areas->count && watch->warnings < MOST_WARNINGS; i++) {
        area_change *change = &watch->changes[i];
        const double windows =
            fmax(change->pixels / (registration->grain * registration->grain), 1);
        const double chance = CHANCE_CHANGE / sqrt(windows * registration->maps_in_reference);
        const double ratio = change->before / change->after;
        if (!(fabs(log(ratio)) > fmax(MOST_CHANGE, chance)))
            continue;
        change->is_named = true;
        cn_step_warn(
            step,
            "motion: by frame %.0f the subject has moved by %.1f, %.1f pixels, which changes "
            "the flow of region %d by about %+.0f%%; give register to correct it%s",
            frame, shift.x, shift.y, (int)areas->items[i].number, 100 * (ratio - 1),
            ++watch->warnings == MOST_WARNINGS ? ". No more regions are named" : "");
    }
    return CORNU_OK;
}
