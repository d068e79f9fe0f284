#include "holo/optics.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "fft/fft.h"

#include <math.h>

/* Beyond this a run takes hours, and a step's unit is the likelier cause. */
enum { MAX_PLANES = 1000000 };

/* The sharp edge of the band spreads light this many pixels further than rays go. */
enum { SPREAD_MARGIN = 8 };

/* Some 70 degrees from the axis to a corner, where a sensor hardly responds. */
#define STEEPEST_BEAM 3.0

cn_optics cn_optics_of(const cn_step *step)
{
    const cn_value *source = cn_step_value(step, "source_distance");
    return (cn_optics){.wavelength = cn_step_value(step, "wavelength")->number /
                                     cn_step_value(step, "index")->number,
                       .pixel = cn_step_value(step, "pixel")->number,
                       .source_distance = source->known ? source->number : 0};
}

/* 1 / L, which is 0 for a plane wave. */
static double curvature(const cn_optics *optics)
{
    return optics->source_distance > 0 ? 1 / optics->source_distance : 0;
}

/* Of the beam, in a corner of the frame. */
static double corner_slope(const cn_optics *optics, int width, int height)
{
    return hypot(width - 1, height - 1) / 2 * optics->pixel * curvature(optics);
}

cornu_status cn_check_source(const cn_optics *optics, int width, int height, double z,
                             cn_error *error)
{
    const cn_label distance = cn_length_label(optics->source_distance);
    if (optics->source_distance > 0 && z >= optics->source_distance)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "z: %s is at or beyond the source, which is %s from the sensor; z counts "
                       "from the sensor too",
                       cn_length_label(z).text, distance.text);
    if (corner_slope(optics, width, height) > STEEPEST_BEAM)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "source_distance: %s is implausibly near for a sensor %s wide; give the "
                       "distance from the source to the sensor, and check its unit",
                       distance.text, cn_length_label(width * optics->pixel).text);
    return CORNU_OK;
}

double cn_magnification(const cn_optics *optics, double z)
{
    return 1 / (1 - z * curvature(optics));
}

double cn_equivalent_depth(const cn_optics *optics, double z)
{
    return z * cn_magnification(optics, z);
}

double cn_true_depth(const cn_optics *optics, double equivalent_z)
{
    return equivalent_z / (1 + equivalent_z * curvature(optics));
}

/* The place lies 2 L tan(theta / 2) from the centre, and its shadow on the sensor L tan(theta). */
cn_true_place cn_true_place_of(const cn_geometry *geometry, double x, double y, double z)
{
    const cn_optics *optics = &geometry->optics;
    if (optics->source_distance == 0)
        return (cn_true_place){x, y, z, 1, 1};
    const double centre_x = (geometry->width - 1) / 2.0, centre_y = (geometry->height - 1) / 2.0;
    const double u = x - centre_x * optics->pixel, v = y - centre_y * optics->pixel;
    const double half_tangent2 = (u * u + v * v) * curvature(optics) * curvature(optics) / 4;
    z /= 1 - half_tangent2 * half_tangent2;
    const double shrink = 1 / (1 + z * curvature(optics));
    return (cn_true_place){
        .x = centre_x * geometry->sensor_pixel + u * shrink / (1 - half_tangent2),
        .y = centre_y * geometry->sensor_pixel + v * shrink / (1 - half_tangent2),
        .z = z * shrink,
        .across = shrink * (1 + half_tangent2),
        .along = shrink * shrink};
}

/* From the path hypot(z, r) - hypot(L, r), to the fourth power of the remapped r. */
double cn_spherical_excess(const cn_optics *optics, double equivalent_z)
{
    const double magnification = 1 + equivalent_z * curvature(optics);
    return (magnification - 1) * (magnification + 2);
}

double cn_true_pixel(const cn_geometry *geometry)
{
    return geometry->sensor_pixel /
           cn_magnification(&geometry->optics, geometry->true_planes.first);
}

double cn_axial_frequency(const cn_optics *optics, double f2)
{
    const double cutoff = 1 / optics->wavelength;
    if (f2 >= cutoff * cutoff)
        return NAN;
    /* The difference of the roots, as a quotient that does not cancel. */
    return -f2 / (cutoff + (optics->kernel == CN_FRESNEL ? cutoff : sqrt(cutoff * cutoff - f2)));
}

double cn_sideways_travel(const cn_optics *optics, double z)
{
    const double sine = optics->wavelength / (2 * optics->pixel);
    if (z == 0)
        return 0;
    if (optics->kernel == CN_FRESNEL)
        return fabs(z) * fmin(sine, 1) / optics->pixel;
    return sine < 1 ? fabs(z) * sine / sqrt(1 - sine * sine) / optics->pixel : INFINITY;
}

double cn_depth_of_focus(const cn_optics *optics, double size)
{
    return fmax(size * size / optics->wavelength, optics->wavelength);
}

double cn_farthest_plane(const cn_planes *planes)
{
    return fmax(fabs(planes->first), fabs(planes->first + planes->step * (planes->count - 1)));
}

static int padded_length(int length, double travel)
{
    const double margin = travel > 0 ? SPREAD_MARGIN : 0;
    const double wanted = length + ceil(fmin(travel + margin, length));
    return cn_fft_fast_length((int)fmin(wanted, CN_FFT_MAX_LENGTH));
}

void cn_geometry_pad(cn_geometry *geometry)
{
    const double travel =
        cn_sideways_travel(&geometry->optics, cn_farthest_plane(&geometry->planes));
    const bool periodic = geometry->periodic;
    geometry->padded_width = periodic ? geometry->width : padded_length(geometry->width, travel);
    geometry->padded_height = periodic ? geometry->height : padded_length(geometry->height, travel);
}

static cornu_status read_planes(cn_step *step, double default_step, cn_geometry *geometry)
{
    const cn_optics *optics = &geometry->optics;
    const cn_value *z = cn_step_value(step, "z");
    const double span = z->last - z->number, first = cn_equivalent_depth(optics, z->number);
    /* The allowance keeps an end that rounding left a hair short or long. */
    const double intervals =
        z->step > 0 ? floor(span / z->step + 1e-6)
                    : ceil((cn_equivalent_depth(optics, z->last) - first) / default_step - 1e-6);
    if (intervals >= MAX_PLANES)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z: %s makes %.0f planes, and the limit is %d; check the units, or give a "
                       "larger step",
                       z->text, intervals + 1, MAX_PLANES);
    const double own_step = intervals > 0 ? span / intervals : default_step;
    const cn_planes planes = {z->number, z->step > 0 ? z->step : own_step, (int)intervals + 1};
    const double last = fmin(planes.first + intervals * planes.step, z->last);
    const double stretch = cn_magnification(optics, planes.first) * cn_magnification(optics, last);
    geometry->true_planes = planes;
    geometry->planes = (cn_planes){first, planes.step * stretch, planes.count};
    if (z->parts == 2)
        cn_step_resolve(step, "z",
                        (cn_value){.parts = 3, .numbers = {z->number, z->last, planes.step}});
    return CORNU_OK;
}

/* A wrong unit in z or in the pixel can pass each one's own limits. Together they give it away. */
static bool warn_of_mixed_units(cn_step *step, const cn_geometry *geometry)
{
    const cn_optics *optics = &geometry->optics;
    const cn_value *z = cn_step_value(step, "z");
    const double depth = cn_depth_of_focus(optics, 2 * optics->pixel);
    const double farthest = cn_farthest_plane(&geometry->planes);
    if ((z->last != 0 || z->number != 0) && farthest < depth / 2) {
        const bool is_range = z->last > z->number;
        cn_step_warn(step,
                     "z: %s%s lies within the hologram's own depth of focus, %s, so %s; check the "
                     "units of z and pixel",
                     is_range ? "all of " : "", z->text, cn_length_label(depth).text,
                     is_range ? "every plane looks the same"
                              : "its plane looks the same as the hologram");
        return true;
    }
    /* From this far, a particle's innermost fringe is wider than the frame. */
    const double nearest = CN_CLAMP(0, z->number, z->last);
    const double frame = CN_MAX(geometry->width, geometry->height) * optics->pixel;
    if (optics->wavelength * fabs(cn_equivalent_depth(optics, nearest)) <= frame * frame)
        return false;
    cn_step_warn(step,
                 "z: a frame %s wide holds no whole fringe from %s away, so the z range aliases "
                 "and nothing comes into focus; check the units of z and pixel",
                 cn_length_label(frame).text, cn_length_label(fabs(nearest)).text);
    return true;
}

/* The band limit would cut every fringe along a side that has no room for padding. */
static cornu_status check_room(const cn_geometry *geometry, cn_error *error)
{
    const int longer = CN_MAX(geometry->width, geometry->height);
    if (geometry->periodic || cn_farthest_plane(&geometry->planes) == 0 ||
        longer <= CN_FFT_MAX_LENGTH - SPREAD_MARGIN)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_DATA,
                   "a side of %d pixels leaves no room for padding within %d; crop the hologram, "
                   "or set pad to none",
                   longer, CN_FFT_MAX_LENGTH);
}

static cornu_status read_light(cn_step *step, int width, int height, cn_geometry *geometry)
{
    if (width > CN_FFT_MAX_LENGTH || height > CN_FFT_MAX_LENGTH)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "the hologram is %dx%d; a side may have up to %d pixels", width, height,
                       CN_FFT_MAX_LENGTH);
    *geometry = (cn_geometry){.optics = cn_optics_of(step),
                              .width = width,
                              .height = height,
                              .periodic = cn_step_value(step, "pad")->choice == 1};
    cn_optics *optics = &geometry->optics;
    optics->kernel = (cn_propagation)cn_step_value(step, "kernel")->choice;
    CN_TRY(cn_check_source(optics, width, height, cn_step_value(step, "z")->last, step->error));
    /* The remapped corners stay in the corners, so that every pixel holds data. */
    geometry->sensor_pixel = optics->pixel;
    optics->pixel *= 2 / (1 + hypot(corner_slope(optics, width, height), 1));
    return CORNU_OK;
}

cornu_status cn_volume_of(cn_step *step, int width, int height, cn_geometry *geometry)
{
    CN_TRY(read_light(step, width, height, geometry));
    const cn_value *z = cn_step_value(step, "z");
    const double first = cn_equivalent_depth(&geometry->optics, z->number);
    const double last = cn_equivalent_depth(&geometry->optics, z->last);
    geometry->true_planes = (cn_planes){z->number, z->last - z->number, 2};
    geometry->planes = (cn_planes){first, last - first, 2};
    geometry->has_mixed_units = warn_of_mixed_units(step, geometry);
    return CORNU_OK;
}

cornu_status cn_geometry_of(cn_step *step, int width, int height, double default_step,
                            cn_geometry *geometry)
{
    CN_TRY(read_light(step, width, height, geometry));
    CN_TRY(read_planes(step, default_step, geometry));
    cn_geometry_pad(geometry);
    CN_TRY(check_room(geometry, step->error));
    geometry->has_mixed_units = warn_of_mixed_units(step, geometry);
    return CORNU_OK;
}
