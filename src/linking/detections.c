#include "linking/detections.h"

#include "core/arithmetic.h"
#include "core/points.h"
#include "linking/statistics.h"

#include <math.h>
#include <stdlib.h>

/* A regular clock has this share of its intervals within this many ticks of a whole number. */
#define REGULAR_SHARE 0.9
#define REGULAR_TICKS 0.02

static float if_positive(double value)
{
    return value > 1e-15 && value < 1e15 ? (float)value : NAN;
}

static void copy_points(const cornu_table *table, const cn_points *points, cn_detection_set *all)
{
    static const char *const names[] = {"x_error", "y_error", "z_error", "diameter_error"};
    const cn_column *columns[CN_COUNT(names)];
    double scales[CN_COUNT(names)];
    for (size_t i = 0; i < CN_COUNT(names); i++)
        columns[i] = cn_length_column(table, names[i], &scales[i]);
    for (const cn_point *point = points->items; point < points->items + points->count; point++) {
        if (point == points->items || point->frame != point[-1].frame)
            all->frames[all->frame_count++] =
                (cn_detected_frame){.number = point->frame, .first = all->count};
        all->frames[all->frame_count - 1].count++;
        float stated[CN_COUNT(names)];
        for (size_t i = 0; i < CN_COUNT(names); i++)
            stated[i] = columns[i]
                            ? if_positive(scales[i] * cn_column_number(columns[i], point->row))
                            : NAN;
        all->items[all->count++] = (cn_detection){
            .at = {point->at[0], point->at[1], point->at[2]},
            .error = {sqrtf((stated[0] * stated[0] + stated[1] * stated[1]) / 2), stated[2]},
            .diameter = if_positive(point->diameter),
            .diameter_error = stated[3],
            .frame = all->frame_count - 1,
            .row = (int32_t)point->row};
    }
}

static void count_frames(cn_detection_set *all, double fps)
{
    int64_t stride = 0;
    for (int32_t i = 1; i < all->frame_count && stride != 1; i++)
        for (int64_t rest = all->frames[i].number - all->frames[i - 1].number; rest > 0;) {
            const int64_t remainder = stride % rest;
            stride = rest;
            rest = remainder;
        }
    all->stride = CN_MAX(stride, 1);
    for (int32_t i = 0; i < all->frame_count; i++) {
        const int64_t index = (all->frames[i].number - all->frames[0].number) / all->stride;
        all->frames[i].when = (cn_instant){index, (double)index};
    }
    all->has_clock = fps > 0;
    all->tick = (double)all->stride / (fps > 0 ? fps : 1);
    all->start = (double)all->frames[0].number / (fps > 0 ? fps : 1);
}

static double time_of(const cn_detection_set *all, const cn_column *times, int32_t frame)
{
    return cn_column_number(times, (size_t)all->items[all->frames[frame].first].row);
}

static bool read_clock(cn_detection_set *all, const cn_column *times)
{
    double *intervals = calloc((size_t)all->frame_count + 1, sizeof *intervals);
    if (!intervals)
        return false;
    for (int32_t i = 1; i < all->frame_count && all->stalled_frame < 0; i++) {
        intervals[i - 1] = (time_of(all, times, i) - time_of(all, times, i - 1)) /
                           (double)(all->frames[i].when.index - all->frames[i - 1].when.index);
        if (isnan(if_positive(intervals[i - 1])))
            all->stalled_frame = all->frames[i - 1].number;
    }
    all->has_clock = all->stalled_frame < 0;
    if (all->has_clock && all->frame_count > 1) {
        /* Of pairs of pulses, it takes the interval within a pair. */
        all->tick = cn_quantile(intervals, all->frame_count - 1, 0.25);
        all->start = time_of(all, times, 0);
        for (int32_t i = 0; i < all->frame_count; i++)
            all->frames[i].when.ticks = (time_of(all, times, i) - all->start) / all->tick;
    }
    if (all->frame_count == 1 && isfinite(time_of(all, times, 0)))
        all->start = time_of(all, times, 0);
    free(intervals);
    return true;
}

cornu_status cn_detections_read(const cornu_table *table, double fps, const cn_column *times,
                                cn_detection_set *detections, cn_error *error)
{
    *detections = (cn_detection_set){.stalled_frame = -1};
    cn_points points;
    CN_TRY(cn_points_read(table, CN_NEEDS_FRAME, &points, error));
    size_t frames = 1;
    for (size_t i = 1; i < points.count; i++)
        frames += points.items[i].frame != points.items[i - 1].frame;
    detections->items = calloc(points.count + 1, sizeof *detections->items);
    detections->frames = calloc(frames, sizeof *detections->frames);
    if (detections->items && detections->frames)
        copy_points(table, &points, detections);
    free(points.items);
    if (!detections->items || !detections->frames)
        return cn_out_of_memory(error);
    detections->has_z = cn_length_column(table, "z", &(double){0}) != NULL;
    count_frames(detections, fps);
    return fps > 0 || !times || read_clock(detections, times) ? CORNU_OK : cn_out_of_memory(error);
}

void cn_detections_release(cn_detection_set *detections)
{
    free(detections->items);
    free(detections->frames);
    *detections = (cn_detection_set){0};
}

bool cn_clock_is_regular(const cn_detection_set *detections)
{
    int32_t regular = 0;
    for (int32_t i = 1; i < detections->frame_count; i++) {
        const double ticks =
            detections->frames[i].when.ticks - detections->frames[i - 1].when.ticks;
        regular += fabs(ticks - round(ticks)) < REGULAR_TICKS * round(ticks);
    }
    return regular >= REGULAR_SHARE * (detections->frame_count - 1);
}

void cn_clock_make_even(cn_detection_set *detections)
{
    const cn_instant last = detections->frames[detections->frame_count - 1].when;
    detections->tick *= last.ticks / (double)last.index;
    for (int32_t i = 0; i < detections->frame_count; i++)
        detections->frames[i].when.ticks = (double)detections->frames[i].when.index;
}
