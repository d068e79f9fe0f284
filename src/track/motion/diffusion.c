#include "track/motion/diffusion.h"

#include "core/arithmetic.h"

#include <math.h>

enum {
    MOST_LAGS = 30,
    PIECE_LAGS =
        10, /* a piece is this many times the longest lag, so that pieces are independent */
    LEAST_PIECES = 4, /* for an error from their scatter */
    ROUNDS = 3
};

/* Of the lags t and squared displacements y within a piece of a track. */
typedef struct moments {
    double n, t, y, tt, ty;
} moments;

/* The slope is taken within pieces. Between them it would be biased, as the tracks that are long
 * enough for the later lags are the slower ones. */
typedef struct pooled {
    double slope, intercept;
    moments sums; /* tt and ty are about each piece's own mean */
    double pieces;
    double slope_scatter, mean_scatter, covariance; /* of the pieces about the line */
} pooled;

static moments measure(const cn_motion *motion, int32_t first, int32_t stop, int32_t end,
                       int direction, int lags)
{
    const cn_detection_set *all = &motion->detections;
    moments sums = {0};
    for (int32_t i = first; i < stop; i++)
        for (int32_t j = i + 1; j < end; j++) {
            const cn_detection *from = &all->items[motion->tracks.members[i]];
            const cn_detection *to = &all->items[motion->tracks.members[j]];
            const cn_instant *begun = &all->frames[from->frame].when,
                             *ended = &all->frames[to->frame].when;
            if (ended->index - begun->index > lags)
                break;
            const double x = to->at[0] - from->at[0], y = to->at[1] - from->at[1],
                         z = to->at[2] - from->at[2];
            const double square = direction == CN_ACROSS ? (x * x + y * y) / 2 : z * z;
            const double ticks = ended->ticks - begun->ticks;
            sums = (moments){sums.n + 1, sums.t + ticks, sums.y + square, sums.tt + ticks * ticks,
                             sums.ty + ticks * square};
        }
    return sums;
}

static void add_piece(pooled *fit, moments piece)
{
    if (piece.n < 2)
        return;
    const double tt = piece.tt - piece.t * piece.t / piece.n,
                 ty = piece.ty - piece.t * piece.y / piece.n;
    if (tt < 1e-3 * piece.tt)
        return;
    const moments old = fit->sums;
    fit->sums =
        (moments){old.n + piece.n, old.t + piece.t, old.y + piece.y, old.tt + tt, old.ty + ty};
    const double tilt = ty - fit->slope * tt;
    const double height = piece.y - fit->slope * piece.t - fit->intercept * piece.n;
    fit->pieces++;
    fit->slope_scatter += tilt * tilt;
    fit->mean_scatter += height * height;
    fit->covariance += tilt * height;
}

cn_diffusion cn_diffusion_over(const cn_motion *motion, int32_t first, int32_t end, int direction,
                               int lags)
{
    const int32_t *firsts = motion->tracks.firsts;
    pooled fit = {0};
    /* The second pass gives the scatter about the line of the first. */
    for (int pass = 0; pass < 2; pass++) {
        fit = (pooled){fit.slope, fit.intercept};
        for (int32_t track = first; track < end; track++) {
            const int64_t length = cn_track_length(&motion->tracks, track);
            const int64_t pieces = CN_MAX(length / PIECE_LAGS / lags, 1);
            for (int64_t i = 0; i < pieces; i++)
                add_piece(&fit, measure(motion, firsts[track] + (int32_t)(length * i / pieces),
                                        firsts[track] + (int32_t)(length * (i + 1) / pieces),
                                        firsts[track + 1], direction, lags));
        }
        if (fit.pieces == 0)
            return (cn_diffusion){NAN, NAN, NAN, NAN, lags};
        fit.slope = fit.sums.ty / fit.sums.tt;
        fit.intercept = (fit.sums.y - fit.slope * fit.sums.t) / fit.sums.n;
    }
    const double widening = fit.pieces < LEAST_PIECES ? NAN : fit.pieces / (fit.pieces - 1);
    const double lever = fit.sums.t / fit.sums.tt;
    const double intercept_scatter =
        fit.mean_scatter - 2 * lever * fit.covariance + lever * lever * fit.slope_scatter;
    const double lost = cn_drift_lost_share(&motion->drift, motion->detections.frame_count);
    const double regained = lost < 1 ? 1 / (1 - lost) : NAN;
    const double scale = regained / (2 * motion->detections.tick);
    return (cn_diffusion){scale * fit.slope,
                          scale * sqrt(widening * fit.slope_scatter) / fit.sums.tt,
                          regained * fit.intercept,
                          regained * sqrt(widening * fabs(intercept_scatter)) / fit.sums.n, lags};
}

cn_diffusion cn_diffusion_of(const cn_motion *motion, int direction)
{
    cn_diffusion fit = cn_diffusion_over(motion, 0, motion->tracks.count, direction, 2);
    for (int round = 0; round < ROUNDS && fit.intercept > 0; round++) {
        /* A coefficient that is lost in its error says only that the noise is large. */
        const double step = 2 * motion->detections.tick * fmax(fabs(fit.coefficient), fit.error);
        const int lags = (int)fmin(2 + 1.35 * pow(fit.intercept / step, 0.6), MOST_LAGS);
        if (lags == fit.lags)
            break;
        fit = cn_diffusion_over(motion, 0, motion->tracks.count, direction, lags);
    }
    return fit;
}
