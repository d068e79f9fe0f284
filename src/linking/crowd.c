#include "linking/crowd.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "linking/statistics.h"

#include <math.h>

enum { SAMPLES = 1024, NEIGHBOURS = 8 };

/* With fewer detections in a frame, a particle may be on its own. It then has this many times its
 * own range to itself, unless that range is over so many stated errors. */
#define LONE_COUNT 1.1
#define LONE_ROOM 5.0
#define JITTER_ERRORS 30.0
/* The width of a normal distribution in standard deviations, as the inverse of its peak. */
#define LEAST_WIDTH 2.5
/* The side of a cube over the radius of a ball of the same volume. */
#define SIDE_OF_BALL 1.612

static const cn_detection *drawn(const cn_detection_set *all, int index, int samples)
{
    return &all->items[all->count > samples ? cn_random_bits(0, (uint64_t)index) % all->count
                                            : (uint64_t)index];
}

static void measure_box(const cn_detection_set *all, cn_crowd *crowd)
{
    double values[SAMPLES];
    const int samples = CN_MIN(all->count, SAMPLES);
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < samples; i++)
            values[i] = drawn(all, i, samples)->at[axis];
        const double low = cn_quantile(values, samples, 0.1);
        crowd->extent[axis] = (cn_quantile(values, samples, 0.9) - low) / 0.8;
    }
    for (int direction = 0; direction < CN_DIRECTIONS; direction++) {
        int count = 0;
        for (int i = 0; i < samples; i++) {
            values[count] = drawn(all, i, samples)->error[direction];
            count += !isnan(values[count]);
        }
        crowd->error[direction] = count ? cn_quantile(values, count, 0.5) : NAN;
    }
}

static void sample_diameters(const cn_detection_set *all, cn_crowd *crowd)
{
    const int samples = CN_MIN(all->count, CN_CROWD_DIAMETERS);
    for (int i = 0; i < samples; i++) {
        const float diameter = drawn(all, i, samples)->diameter;
        if (!isnan(diameter))
            crowd->diameters[crowd->diameter_count++] = logf(diameter);
    }
    cn_sort(crowd->diameters, crowd->diameter_count);
}

cn_crowd cn_crowd_of(const cn_detection_set *detections)
{
    cn_crowd crowd = {0};
    measure_box(detections, &crowd);
    sample_diameters(detections, &crowd);
    const double count = (double)detections->count / detections->frame_count;
    int32_t adjacent = 1;
    for (int32_t i = 1; i < detections->frame_count; i++)
        adjacent += detections->frames[i].when.index == detections->frames[i - 1].when.index + 1;
    /* A particle on its own has no neighbours to mistake, and may span only its own jitter. */
    const double across = fmax(crowd.extent[0], crowd.extent[1]);
    if (count < LONE_COUNT && 2 * adjacent >= detections->frame_count &&
        !(across > JITTER_ERRORS * crowd.error[CN_ACROSS]))
        crowd.extent[0] = crowd.extent[1] = crowd.extent[2] =
            fmax(LONE_ROOM * fmax(across, crowd.extent[2]), 1e-3);
    cn_crowd_set_count(&crowd, count);
    return crowd;
}

void cn_crowd_set_count(cn_crowd *crowd, double count)
{
    /* Particles may fill a volume, a sheet or a line. */
    double sides[3] = {crowd->extent[0], crowd->extent[1], crowd->extent[2]};
    cn_sort(sides, 3);
    crowd->count = count;
    crowd->spacing = fmax(fmax(cbrt(sides[0] * sides[1] * sides[2] / count),
                               fmax(sqrt(sides[1] * sides[2] / count), sides[2] / count)),
                          1e-3);
}

/* Of a ball round a place, as far as it lies in the box. */
static double volume_of(const cn_crowd *crowd, double radius, const double scatter[CN_DIRECTIONS])
{
    double volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double side = crowd->extent[axis] / scatter[cn_direction_of(axis)];
        volume *= CN_MAX(CN_MIN(side, SIDE_OF_BALL * radius), LEAST_WIDTH);
    }
    return volume;
}

double cn_crowd_density(const cn_crowd *crowd, double count, const double scatter[CN_DIRECTIONS])
{
    return count / volume_of(crowd, INFINITY, scatter);
}

double cn_crowd_density_at(const cn_crowd *crowd, const cn_tree *tree, const double at[3],
                           const double scatter[CN_DIRECTIONS])
{
    const double scale[3] = {1 / scatter[CN_ACROSS], 1 / scatter[CN_ACROSS], 1 / scatter[CN_ALONG]};
    cn_neighbour found[NEIGHBOURS];
    const int count = cn_tree_nearest(tree, at, scale, INFINITY, NEIGHBOURS, found);
    const double even = cn_crowd_density(crowd, CN_MAX(tree->count, 1), scatter);
    if (count < 3)
        return even;
    return fmax(even, (count - 1) / volume_of(crowd, sqrt(found[count - 1].distance2), scatter));
}

static int count_below(const cn_crowd *crowd, double log_diameter)
{
    int low = 0, high = crowd->diameter_count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (crowd->diameters[middle] < log_diameter)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double cn_crowd_share_of_size(const cn_crowd *crowd, double log_diameter, double reach)
{
    const int within =
        count_below(crowd, log_diameter + reach) - count_below(crowd, log_diameter - reach);
    return (within + 1.0) / (crowd->diameter_count + 1.0);
}
