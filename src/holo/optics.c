#include "holo/optics.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "fft/fft.h"

#include <math.h>

/* Beyond this a run takes hours, and a step's unit is the likelier cause. */
enum { MAX_PLANES = 1000000 };

/* The sharp edge of the band spreads light this many pixels further than rays go. */
enum { SPREAD_MARGIN = 8 };

cn_optics cn_optics_of(const cn_step *step)
{
    return (cn_optics){.wavelength = cn_step_value(step, "wavelength")->number /
                                     cn_step_value(step, "index")->number,
                       .pixel = cn_step_value(step, "pixel")->number};
}

double cn_axial_frequency(const cn_optics *optics, double f2)
{
    const double carrier = 1 / optics->wavelength;
    if (f2 >= carrier * carrier)
        return NAN;
    /* The difference of the roots, as a quotient that does not cancel. */
    return -f2 /
           (carrier + (optics->kernel == CN_FRESNEL ? carrier : sqrt(carrier * carrier - f2)));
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

static double farthest_plane(const cn_planes *planes)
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
    const double travel = cn_sideways_travel(&geometry->optics, farthest_plane(&geometry->planes));
    const bool periodic = geometry->periodic;
    geometry->padded_width = periodic ? geometry->width : padded_length(geometry->width, travel);
    geometry->padded_height = periodic ? geometry->height : padded_length(geometry->height, travel);
}

static cornu_status read_planes(cn_step *step, double default_step, cn_planes *planes)
{
    const cn_value *z = cn_step_value(step, "z");
    const double span = z->last - z->number;
    /* The allowance keeps an end that rounding left a hair short or long. */
    const double intervals =
        z->step > 0 ? floor(span / z->step + 1e-6) : ceil(span / default_step - 1e-6);
    if (intervals >= MAX_PLANES)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "z: %s makes %.0f planes, and the limit is %d; check the units, or give a "
                       "larger step",
                       z->text, intervals + 1, MAX_PLANES);
    const double own_step = intervals > 0 ? span / intervals : default_step;
    *planes = (cn_planes){z->number, z->step > 0 ? z->step : own_step, (int)intervals + 1};
    if (z->parts == 2)
        cn_step_resolve(step, "z",
                        (cn_value){.parts = 3, .numbers = {z->number, z->last, planes->step}});
    return CORNU_OK;
}

/* Pixels finer than half a wavelength always record waves that leave the frame, and a particle
 * sends next to nothing that steeply. So light beyond 30 degrees is no cause for a warning. */
static void warn_of_aliasing(cn_step *step, const cn_geometry *geometry)
{
    const cn_optics *optics = &geometry->optics;
    const double z = farthest_plane(&geometry->planes);
    const double travel = fmin(cn_sideways_travel(optics, z), z * tan(CN_PI / 6) / optics->pixel);
    const int room_x = CN_MIN(geometry->padded_width - geometry->width, geometry->width);
    const int room_y = CN_MIN(geometry->padded_height - geometry->height, geometry->height);
    const double room = geometry->periodic ? CN_MIN(geometry->width, geometry->height) / 2.0
                                           : CN_MIN(room_x, room_y);
    if (travel <= room)
        return;
    const cn_label limit = cn_length_label(z * room / travel);
    if (geometry->periodic)
        cn_step_warn(step,
                     "the z range aliases beyond %s: without padding, the finest fringes wrap "
                     "round the frame and make ghosts",
                     limit.text);
    else
        cn_step_warn(
            step,
            "the z range aliases beyond %s: the finest fringes would leave the frame and "
            "are cut, so detail at %s is limited to about %s",
            limit.text, cn_length_label(z).text,
            cn_length_label(optics->wavelength * hypot(z / (room * optics->pixel), 1) / 2).text);
}

/* A wrong unit in z or in the pixel can pass each one's own limits. Together they give it away. */
static bool warn_of_mixed_units(cn_step *step, const cn_geometry *geometry)
{
    const cn_optics *optics = &geometry->optics;
    const cn_value *z = cn_step_value(step, "z");
    const double depth = cn_depth_of_focus(optics, 2 * optics->pixel);
    if (z->last > z->number && farthest_plane(&geometry->planes) < depth / 2) {
        cn_step_warn(step,
                     "z: all of %s lies within the hologram's own depth of focus, %s, so every "
                     "plane looks the same; check the units of z and pixel",
                     z->text, cn_length_label(depth).text);
        return true;
    }
    /* From this far, a particle's innermost fringe is wider than the frame. */
    const double nearest = fmax(0, fmax(z->number, -z->last));
    const double frame = CN_MAX(geometry->width, geometry->height) * optics->pixel;
    if (optics->wavelength * nearest <= frame * frame)
        return false;
    cn_step_warn(step,
                 "z: a frame %s wide holds no whole fringe from %s away, so the z range aliases "
                 "and nothing comes into focus; check the units of z and pixel",
                 cn_length_label(frame).text, cn_length_label(nearest).text);
    return true;
}

/* The band limit would cut every fringe along a side that has no room for padding. */
static cornu_status check_room(const cn_geometry *geometry, cn_error *error)
{
    const int longer = CN_MAX(geometry->width, geometry->height);
    if (geometry->periodic || farthest_plane(&geometry->planes) == 0 ||
        longer <= CN_FFT_MAX_LENGTH - SPREAD_MARGIN)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_DATA,
                   "a side of %d pixels leaves no room for padding within %d; crop the hologram, "
                   "or set pad to none",
                   longer, CN_FFT_MAX_LENGTH);
}

cornu_status cn_geometry_of(cn_step *step, int width, int height, double default_step,
                            cn_geometry *geometry)
{
    if (width > CN_FFT_MAX_LENGTH || height > CN_FFT_MAX_LENGTH)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "the hologram is %dx%d; a side may have up to %d pixels", width, height,
                       CN_FFT_MAX_LENGTH);
    *geometry = (cn_geometry){.optics = cn_optics_of(step),
                              .width = width,
                              .height = height,
                              .periodic = cn_step_value(step, "pad")->choice == 1};
    geometry->optics.kernel = (cn_propagation)cn_step_value(step, "kernel")->choice;
    CN_TRY(read_planes(step, default_step, &geometry->planes));
    cn_geometry_pad(geometry);
    CN_TRY(check_room(geometry, step->error));
    if (!warn_of_mixed_units(step, geometry))
        warn_of_aliasing(step, geometry);
    return CORNU_OK;
}
