#include "holo/fit/follow/whole_tracks.h"

#include "core/arithmetic.h"
#include "core/points.h"
#include "holo/fit/follow/guide.h"
#include "holo/fit/rows.h"
#include "linking/link.h"
#include "linking/statistics.h"
#include "linking/tracks.h"

#include <math.h>
#include <stdlib.h>

/* A row keeps its own value if that is so many errors from its track's median. All rows do if the
 * others scatter by so many: the particle then grows, shrinks or turns. */
static const double OUTLYING = 4, CHANGING = 2;

/* A column of values, the next of their errors, and room for a track's worth of numbers. */
typedef struct quantity {
    double *values, *errors, *scratch;
    const int64_t *not_round;
} quantity;

typedef struct track_mean {
    double median, mean, weight, chi_square;
    int count;
} track_mean;

static size_t row_of(const cn_tracks *tracks, int32_t member)
{
    return (size_t)tracks->detections->items[tracks->members[member]].row;
}

static bool is_measured(const quantity *of, size_t row)
{
    return !of->not_round[row] && isfinite(of->values[row]) && of->errors[row] > 0;
}

static bool counts(const quantity *of, size_t row, const track_mean *track)
{
    return is_measured(of, row) &&
           fabs(of->values[row] - track->median) <= OUTLYING * of->errors[row];
}

/* Its count is 0 if the track has no one value. */
static track_mean mean_of(const quantity *of, const cn_tracks *tracks, int32_t track)
{
    const int32_t first = tracks->firsts[track], end = tracks->firsts[track + 1];
    int measured = 0;
    for (int32_t i = first; i < end; i++)
        if (is_measured(of, row_of(tracks, i)))
            of->scratch[measured++] = of->values[row_of(tracks, i)];
    if (measured < 2)
        return (track_mean){0};
    track_mean sum = {.median = cn_quantile(of->scratch, measured, 0.5)};
    double offset = 0;
    for (int32_t i = first; i < end; i++) {
        const size_t row = row_of(tracks, i);
        if (!counts(of, row, &sum))
            continue;
        const double weight = 1 / (of->errors[row] * of->errors[row]);
        const double distance = of->values[row] - sum.median;
        sum.count++;
        sum.weight += weight;
        offset += weight * distance;
        sum.chi_square += weight * distance * distance;
    }
    if (sum.count < 2 || 3 * sum.count < 2 * measured)
        return (track_mean){0};
    sum.mean = sum.median + offset / sum.weight;
    sum.chi_square = fmax(sum.chi_square - offset * offset / sum.weight, 0);
    return sum.chi_square < CHANGING * CHANGING * (sum.count - 1) ? sum : (track_mean){0};
}

/* A mean lessens only the part of the errors that changes from frame to frame, which the scatter
 * shows: that of all tracks, or a track's own where it is clearly another. */
static double error_of(const track_mean *track, double usual_scatter)
{
    const double freedom = track->count - 1, doubt = 1 + 2 * sqrt(2 / freedom);
    const double own = track->chi_square / freedom;
    const double scatter = CN_CLAMP(usual_scatter, own / doubt, own * doubt * doubt);
    return sqrt((scatter + track->count * fmax(1 - scatter, 0)) / track->weight);
}

/* The outline of a round particle is its circle. */
static void resize_outline(const cornu_table *rows, size_t row, double diameter)
{
    const cn_column *columns = rows->columns;
    const double x = columns[CN_COLUMN_X].reals[row], y = columns[CN_COLUMN_Y].reals[row];
    const double values[] = {[CN_COLUMN_AREA] = CN_PI / 4 * diameter * diameter,
                             [CN_COLUMN_LONGEST] = diameter,
                             [CN_COLUMN_SHORTEST] = diameter,
                             [CN_COLUMN_PERIMETER] = CN_PI * diameter,
                             [CN_COLUMN_ANGLE] = NAN,
                             [CN_COLUMN_LEFT] = x - diameter / 2,
                             [CN_COLUMN_TOP] = y - diameter / 2,
                             [CN_COLUMN_RIGHT] = x + diameter / 2,
                             [CN_COLUMN_BOTTOM] = y + diameter / 2};
    for (int column = CN_COLUMN_AREA; column <= CN_COLUMN_BOTTOM; column++)
        columns[column].reals[row] = (float)values[column];
}

static void average(const cornu_table *rows, const cn_tracks *tracks, int column, int error_column,
                    double *scratch)
{
    const quantity of = {rows->columns[column].reals, rows->columns[error_column].reals, scratch,
                         rows->columns[CN_COLUMN_NOT_ROUND].integers};
    double chi_square = 0, freedom = 0;
    for (int32_t track = 0; track < tracks->count; track++) {
        const track_mean sum = mean_of(&of, tracks, track);
        chi_square += sum.chi_square;
        freedom += CN_MAX(sum.count - 1, 0);
    }
    for (int32_t track = 0; track < tracks->count; track++) {
        const track_mean sum = mean_of(&of, tracks, track);
        for (int32_t i = tracks->firsts[track]; sum.count && i < tracks->firsts[track + 1]; i++) {
            const size_t row = row_of(tracks, i);
            if (!counts(&of, row, &sum))
                continue;
            of.values[row] = (float)sum.mean;
            of.errors[row] = (float)error_of(&sum, chi_square / freedom);
            if (column == CN_COLUMN_DIAMETER)
                resize_outline(rows, row, sum.mean);
        }
    }
}

static cornu_status describe_tracks(const cornu_table *rows, const cn_tracks *tracks,
                                    cn_error *error)
{
    double *scratch = malloc((size_t)tracks->detections->frame_count * sizeof *scratch);
    if (!scratch)
        return cn_out_of_memory(error);
    for (int32_t track = 0; track < tracks->count; track++)
        for (int32_t i = tracks->firsts[track]; i < tracks->firsts[track + 1]; i++)
            rows->columns[CN_FIT_COLUMNS].integers[row_of(tracks, i)] = track;
    average(rows, tracks, CN_COLUMN_DIAMETER, CN_COLUMN_DIAMETER_ERROR, scratch);
    average(rows, tracks, CN_COLUMN_INDEX, CN_COLUMN_INDEX_ERROR, scratch);
    free(scratch);
    return CORNU_OK;
}

static cornu_status link_rows(cn_step *step, cn_detection_set *detections, cn_tracks *tracks)
{
    int32_t *next = calloc((size_t)detections->count, sizeof *next);
    if (!next)
        return cn_out_of_memory(step->error);
    cn_link_outcome outcome;
    cornu_status status =
        cn_link_all(step->device->pool, detections, &(cn_link_options){.gap = CN_FOLLOWED_GAP},
                    next, &outcome, step->error);
    if (status == CORNU_OK)
        status = cn_tracks_of_links(detections, next, 1, tracks, step->error);
    free(next);
    char text[CN_FRAMES_TEXT_SIZE];
    if (outcome.drops.count > 0)
        cn_step_warn(step, "follow: %s", cn_describe_drops(&outcome.drops, text));
    if (outcome.breaks.count > 0)
        cn_step_warn(step, "follow: %s", cn_describe_breaks(&outcome.breaks, text));
    return status;
}

cornu_status cn_join_whole_tracks(cn_step *step, cornu_table *rows)
{
    if (rows->rows == 0)
        return CORNU_OK;
    cn_detection_set detections;
    cn_tracks tracks = {0};
    cornu_status status =
        cn_detections_read(rows, 0, cn_column_named(rows, "time_s"), &detections, step->error);
    if (status == CORNU_OK)
        status = link_rows(step, &detections, &tracks);
    if (status == CORNU_OK)
        status = describe_tracks(rows, &tracks, step->error);
    if (status == CORNU_OK && detections.frame_count > 1 && tracks.count > 0.9 * detections.count)
        cn_step_warn(step, "follow: next to no particle could be followed; the frames may be too "
                           "far apart in time");
    cn_tracks_release(&tracks);
    cn_detections_release(&detections);
    return status;
}
