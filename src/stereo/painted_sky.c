#include "stereo/painted_sky.h"

#include <math.h>

/* One near thing that happens to come first is no sky. */
static bool spans_the_picture(const cn_seen_depths *depths)
{
    double left = 1, right = 0;
    for (size_t i = 0; i < CN_SPOTS; i++) {
        left = fmin(left, depths->spots[i].x);
        right = fmax(right, depths->spots[i].x);
    }
    return right - left > 0.5;
}

cornu_status cn_find_painted_sky(cn_scene *scene, cn_trial trial, double near, uint32_t *sky_end,
                                 cn_seen_depths *rest)
{
    /* Bisects for the longest run of first draws that is all about as near as the nearest. */
    const double limit = 2 * rest->w1;
    uint32_t fits = trial.first_draw, fails = trial.end_draw;
    cn_seen_depths sky = {0}, found;
    while (fails - fits > 1) {
        cn_trial run = trial;
        /* Until something is seen the run only grows fourfold, so a scene without a sky soon ends.
         */
        const uint32_t half = (fails - fits) / 2, growth = 3 * (fits - trial.first_draw) + 1;
        run.end_draw = fits + (sky.details == 0 && growth < half ? growth : half);
        CN_TRY(cn_measure_depths(scene, run, near, limit, &found));
        if (found.details > 0 && sky.details == 0 && found.w1 > limit)
            return CORNU_OK; /* it begins far away, as it should */
        if (found.details > 0 && found.w99 > limit) {
            fails = run.end_draw;
        } else {
            fits = run.end_draw;
            sky = found;
        }
    }
    if (sky.details == 0 || !spans_the_picture(&sky))
        return CORNU_OK;
    trial.first_draw = fits;
    CN_TRY(cn_measure_depths(scene, trial, near, INFINITY, &found));
    if (found.details > 0 && isfinite(found.w1) && found.w1 > 1.5 * sky.w99) {
        *sky_end = fits;
        *rest = found;
    }
    return CORNU_OK;
}
