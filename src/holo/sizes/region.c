#include "holo/sizes/region.h"

#include "core/random.h"

#include <math.h>

/* Closer to the frame's edge, a particle's own image is cut, and its size is off. */
enum { USUAL_MARGIN_PIXELS = 4 };

enum { SLICES = 256 };
static const double CM3_PER_UM3 = 1e-12;

cn_extent cn_ball_extent(double diameter)
{
    const double radius = diameter / 2;
    return (cn_extent){diameter, {{radius, radius}, {radius, radius}}};
}

cn_count_region cn_count_region_of(const cn_step *detection, const cn_step *choices,
                                   cn_rectangle frame)
{
    static const char *const axes[] = {"x", "y", "z"};
    static const cn_value unset = {0};
    const cn_value *z = cn_step_value(detection, "z");
    const cn_value *margin = choices ? cn_step_value(choices, "margin") : &unset;
    cn_count_region region = {.optics = cn_optics_of(detection), .searched = {z->number, z->last}};
    const double pixel = region.optics.pixel;
    for (int axis = 0; axis < 2; axis++) {
        const double half = (double)((axis == 0 ? frame.width : frame.height) - 1) * pixel / 2;
        region.centre[axis] = (double)(axis == 0 ? frame.x : frame.y) * pixel + half;
        region.half[axis] = half - (margin->known ? margin->number : USUAL_MARGIN_PIXELS * pixel);
    }
    for (int axis = 0; axis < 3; axis++) {
        const cn_value *given = choices ? cn_step_value(choices, axes[axis]) : &unset;
        region.limits[axis] = given->known ? (cn_interval){given->number, given->last}
                                           : (cn_interval){-INFINITY, INFINITY};
    }
    return region;
}

static cn_interval within(cn_interval limits, double low, double high)
{
    return (cn_interval){fmax(low, limits.low), fmin(high, limits.high)};
}

static double length_of(cn_interval interval)
{
    return fmax(interval.high - interval.low, 0);
}

/* In a diverging beam, the simulator needs a diameter of room at the sensor and at the source. */
cn_interval cn_count_region_depths(const cn_count_region *region, double diameter)
{
    const double source = region->optics.source_distance;
    const double room = fmax(diameter, region->optics.wavelength);
    const cn_interval depths = within(region->limits[2], region->searched.low + diameter / 2,
                                      region->searched.high - diameter / 2);
    return source > 0 ? within(depths, room, source - room) : depths;
}

static cn_interval across(const cn_count_region *region, int axis, double z, cn_extent extent)
{
    const double half = region->half[axis] / cn_magnification(&region->optics, z);
    return within(region->limits[axis], region->centre[axis] - half + extent.sides[axis][0],
                  region->centre[axis] + half - extent.sides[axis][1]);
}

cn_interval cn_count_region_bounds(const cn_count_region *region, int axis)
{
    const cn_interval depths = cn_count_region_depths(region, 0);
    return axis == 2 ? depths : across(region, axis, depths.low, cn_ball_extent(0));
}

static double area_at(const cn_count_region *region, double z, cn_extent extent)
{
    return length_of(across(region, 0, z, extent)) * length_of(across(region, 1, z, extent));
}

static bool contains(cn_interval interval, double value)
{
    return value >= interval.low && value < interval.high;
}

bool cn_count_region_holds(const cn_count_region *region, const double at[3], cn_extent extent)
{
    return contains(cn_count_region_depths(region, extent.diameter), at[2]) &&
           contains(across(region, 0, at[2], extent), at[0]) &&
           contains(across(region, 1, at[2], extent), at[1]);
}

double cn_count_region_volume(const cn_count_region *region, cn_extent extent)
{
    const cn_interval depths = cn_count_region_depths(region, extent.diameter);
    const double thickness = length_of(depths) / SLICES;
    double volume = 0;
    for (int slice = 0; slice < SLICES && thickness > 0; slice++)
        volume += thickness * area_at(region, depths.low + (slice + 0.5) * thickness, extent);
    return volume * CM3_PER_UM3;
}

/* A depth is kept in proportion to its area, which is greatest nearest the sensor. */
void cn_count_region_draw(const cn_count_region *region, double diameter, uint64_t seed,
                          double at[3])
{
    const cn_interval depths = cn_count_region_depths(region, diameter);
    const cn_extent extent = cn_ball_extent(diameter);
    const double widest = area_at(region, depths.low, extent);
    uint64_t draws = 0;
    do
        at[2] = depths.low + length_of(depths) * cn_random_share(seed, draws++);
    while (widest * cn_random_share(seed, draws++) >= area_at(region, at[2], extent));
    for (int axis = 0; axis < 2; axis++) {
        const cn_interval side = across(region, axis, at[2], extent);
        at[axis] = side.low + length_of(side) * cn_random_share(seed, draws++);
    }
}
