#include "report/digest.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "report/histogram.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_POINTS = 20000 };
enum { DIAMETER, DEPTH, SPEED, LENGTH, ROWS_BY_FRAME, FRAMES, HISTOGRAMS };

static const struct {
    const char *name;
    double finest;
} histogram_kinds[HISTOGRAMS] = {{"diameter", 1e-4}, {"depth", 1e-3},    {"speed", 1e-6},
                                 {"length", 1},      {"rowsByFrame", 1}, {"frames", 1}};

typedef struct sample {
    cn_point point;
    int64_t track;
    double speed;
} sample;

struct cn_digest {
    cn_histogram histograms[HISTOGRAMS];
    double low[3], high[3];
    uint64_t rows;
    sample samples[MOST_POINTS];
    size_t sample_count;
    const char *speed_unit; /* NULL unless the rows are tracks */
};

cn_digest *cn_digest_create(void)
{
    cn_digest *digest = calloc(1, sizeof *digest);
    for (int i = 0; digest && i < HISTOGRAMS; i++)
        digest->histograms[i].width = histogram_kinds[i].finest;
    return digest;
}

static void count_point(cn_digest *digest, const cn_point *point)
{
    cn_histogram_add(&digest->histograms[DIAMETER], point->diameter);
    cn_histogram_add(&digest->histograms[DEPTH], point->at[2]);
    cn_histogram_add(&digest->histograms[ROWS_BY_FRAME], (double)point->frame);
    for (int axis = 0; axis < 3; axis++) {
        const double at = point->at[axis];
        digest->low[axis] = digest->rows ? CN_MIN(digest->low[axis], at) : at;
        digest->high[axis] = digest->rows ? CN_MAX(digest->high[axis], at) : at;
    }
    digest->rows++;
}

void cn_digest_add_frame(cn_digest *digest, int64_t frame, cn_points detections)
{
    cn_histogram_add(&digest->histograms[FRAMES], (double)frame);
    for (size_t i = 0; i < detections.count; i++) {
        count_point(digest, &detections.items[i]);
        /* Each row so far has the same chance to be in the sample. */
        const uint64_t slot = digest->sample_count < MOST_POINTS
                                  ? digest->sample_count++
                                  : cn_random_bits(0, digest->rows) % digest->rows;
        if (slot < MOST_POINTS)
            digest->samples[slot] = (sample){.point = detections.items[i]};
    }
}

static double speed_in(const cn_column *velocity, size_t row)
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += velocity[axis].reals[row] * velocity[axis].reals[row];
    return sqrt(sum);
}

/* Turns each track's length into the number of its rows to show, within the budget. */
static void choose_tracks(int64_t *lengths, size_t count, size_t rows)
{
    const double share = MOST_POINTS / (double)CN_MAX(rows, 1U);
    int64_t room = MOST_POINTS;
    for (int pass = 0; pass < 2; pass++)
        for (size_t track = 0; track < count; track++)
            if ((cn_random_share(0, track) < share) == (pass == 0)) {
                lengths[track] = CN_MIN(lengths[track], room);
                room -= lengths[track];
            }
}

cornu_status cn_digest_add_tracks(cn_digest *digest, const cornu_table *tracks, cn_error *error)
{
    cn_points points;
    CN_TRY(cn_points_read(tracks, CN_NEEDS_FRAME, &points, error));
    int64_t *lengths = calloc(points.count + 1, sizeof *lengths);
    if (!lengths) {
        free(points.items);
        return cn_out_of_memory(error);
    }
    /* The parts of the velocity follow it. */
    const cn_column *particle = cn_column_named(tracks, "particle");
    const int64_t *names = particle->integers;
    for (size_t row = 0; row < points.count; row++)
        lengths[names[row]]++;
    size_t count = 0;
    for (; lengths[count] > 0; count++)
        cn_histogram_add(&digest->histograms[LENGTH], (double)lengths[count]);
    choose_tracks(lengths, count, points.count);

    digest->speed_unit = cn_column_named(tracks, "vx_um_per_s") ? "s" : "frame";
    for (size_t i = 0; i < points.count; i++) {
        const cn_point *point = &points.items[i];
        if (i == 0 || point->frame != point[-1].frame)
            cn_histogram_add(&digest->histograms[FRAMES], (double)point->frame);
        count_point(digest, point);
        const sample row = {*point, names[point->row], speed_in(particle + 1, point->row)};
        cn_histogram_add(&digest->histograms[SPEED], row.speed);
        if (lengths[row.track]-- > 0)
            digest->samples[digest->sample_count++] = row;
    }
    free(lengths);
    free(points.items);
    return CORNU_OK;
}

static json_t *number_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *cn_point_json(const cn_point *point)
{
    return json_pack("[fffo]", point->at[0], point->at[1], point->at[2],
                     number_json(point->diameter));
}

json_t *cn_digest_json(const cn_digest *digest)
{
    json_t *histograms = json_object(), *points = json_array();
    for (int i = 0; i < HISTOGRAMS; i++)
        json_object_set_new(histograms, histogram_kinds[i].name,
                            cn_histogram_json(&digest->histograms[i]));
    for (const sample *row = digest->samples; row < digest->samples + digest->sample_count; row++) {
        json_t *point = cn_point_json(&row->point);
        if (digest->speed_unit) {
            json_array_append_new(point, json_integer(row->track));
            json_array_append_new(point, number_json(row->speed));
        }
        json_array_append_new(points, point);
    }
    const double *low = digest->low, *high = digest->high;
    return json_pack("{sI ss? s[[fff][fff]] so so}", "rows", (json_int_t)digest->rows, "speedPer",
                     digest->speed_unit, "box", low[0], low[1], low[2], high[0], high[1], high[2],
                     "histograms", histograms, "points", points);
}
