#include "holo/fit/setup.h"

#include "core/text.h"

#include <math.h>
#include <string.h>

/* From a bubble to titania. */
static const double LEAST_INDEX = 1, GREATEST_INDEX = 2.5;

static cornu_status read_index_hint(cn_step *step, double *low, double *high)
{
    static const cornu_field field = {
        .name = "particle_index", .type = CN_REAL, .minimum = "1", .maximum = "5"};
    const char *text = cn_step_value(step, field.name)->text, *colon = strchr(text, ':');
    char first[64];
    snprintf(first, sizeof first, "%.*s", (int)strcspn(text, ":"), text);
    cn_value values[2];
    CN_TRY(cn_value_parse(&field, first, &values[0], step->error));
    CN_TRY(cn_value_parse(&field, colon ? colon + 1 : text, &values[1], step->error));
    *low = values[0].number;
    *high = values[1].number;
    if (*low > *high)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "particle_index: %s must start with the lower index", text);
    if (*low == *high && *low == cn_step_value(step, "index")->number)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "particle_index: a sphere of %s in a medium of that index scatters no light",
                       text);
    return CORNU_OK;
}

cornu_status cn_fit_check_hints(cn_step *step)
{
    const cn_value *diameter = cn_step_value(step, "diameter");
    if (diameter->known && diameter->parts > 2)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "diameter takes one size or a range without a step, such as 2um:6um");
    const cn_value *aperture = cn_step_value(step, "na");
    if (aperture->known && cn_step_value(step, "source_distance")->known)
        return cn_fail(
            step->error, CORNU_ERROR_USAGE,
            "na is of a lens, and source_distance of a beam that reaches the sensor without one");
    double low, high;
    return cn_step_value(step, "particle_index")->known ? read_index_hint(step, &low, &high)
                                                        : CORNU_OK;
}

/* A hologram cannot tell z from -z, so a range that holds both is searched on its longer side. */
static void fold_range(cn_step *step, double low, double high, cn_fit_setup *setup)
{
    setup->is_mirrored = high < -low;
    setup->z_low = fmax(setup->is_mirrored ? -high : low, 0);
    setup->z_high = setup->is_mirrored ? -low : high;
    if (low < 0 && high > 0)
        cn_step_warn(
            step,
            "this range holds both signs of z, and only one can be searched: all particles are "
            "reported at %s z, and clear spheres from the other side fit badly",
            setup->is_mirrored ? "negative" : "positive");
}

cornu_status cn_fit_setup_of(cn_step *step, const cn_geometry *geometry, cn_fit_setup *setup)
{
    const cn_optics *optics = &geometry->optics;
    const cn_value *z = cn_step_value(step, "z"), *diameter = cn_step_value(step, "diameter");
    const cn_value *aperture = cn_step_value(step, "na");
    const double medium = cn_step_value(step, "index")->number;
    const double near = z->numbers[0], far = z->numbers[z->parts > 1];
    *setup = (cn_fit_setup){
        .width = geometry->width,
        .height = geometry->height,
        .wavelength = optics->wavelength,
        .pixel = optics->pixel,
        .medium = medium,
        .index_low = LEAST_INDEX,
        .index_high = GREATEST_INDEX,
        .has_index_hint = cn_step_value(step, "particle_index")->known,
        .aperture = aperture->known ? aperture->number / (medium * optics->wavelength) : 0,
        .source_distance = optics->source_distance};
    if (z->parts == 3) {
        cn_step_warn(step, "z: the fit chooses its own planes, so the step has no effect");
        cn_step_resolve(step, "z", (cn_value){.parts = 2, .numbers = {near, far}});
    }
    fold_range(step, cn_equivalent_depth(optics, near), cn_equivalent_depth(optics, far), setup);

    /* Towards a point source the equivalent depth has no bound. Past this, a frame shows under four
     * fringes. */
    const double side = fmin(setup->width, setup->height) * setup->pixel;
    if (setup->source_distance > 0)
        setup->z_high =
            fmax(fmin(setup->z_high, side * side / (32 * setup->wavelength)), setup->z_low);
    if (diameter->known) {
        setup->diameter_low = diameter->numbers[0] * cn_magnification(optics, near);
        setup->diameter_high =
            diameter->numbers[diameter->parts > 1] * cn_magnification(optics, far);
    }
    if (setup->has_index_hint)
        CN_TRY(read_index_hint(step, &setup->index_low, &setup->index_high));
    setup->index_low /= medium;
    setup->index_high /= medium;
    return CORNU_OK;
}

/* Beyond the rounding of a file's digits and of the fit's floats. */
static bool differ(double one, double other)
{
    return fabs(one - other) > 1e-6 * fmax(one, other);
}

static cornu_status compare_length(cn_step *step, const char *name, double calibrated)
{
    const cn_value *given = cn_step_value(step, name);
    if (!differ(given->known ? given->number : 0, calibrated))
        return CORNU_OK;
    char length[40];
    return cn_fail(
        step->error, CORNU_ERROR_USAGE,
        "it was made with %s %s, and here that is %s; calibrate again with these optics", name,
        calibrated > 0 ? cn_format(length, sizeof length, "%.9gum", calibrated) : "unset",
        given->known ? given->text : "unset");
}

static cornu_status compare_optics(cn_step *step, const cn_instrument *instrument)
{
    const cn_value *index = cn_step_value(step, "index"), *aperture = cn_step_value(step, "na");
    CN_TRY(compare_length(step, "wavelength", instrument->wavelength));
    CN_TRY(compare_length(step, "pixel", instrument->pixel));
    CN_TRY(compare_length(step, "source_distance", instrument->source_distance));
    if (differ(index->number, instrument->index))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "it was made with index %.9g, and here that is %s; calibrate again with "
                       "these optics",
                       instrument->index, index->text);
    if (aperture->known && differ(aperture->number, instrument->aperture))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "it sets the aperture, so na %s would have no effect; leave that out, or "
                       "give it to holo calibrate",
                       aperture->text);
    return CORNU_OK;
}

cornu_status cn_fit_read_optics(cn_step *step, cn_instrument *instrument)
{
    cornu_status status =
        cn_instrument_parse(cn_step_value(step, "optics")->text, instrument, step->error);
    if (status == CORNU_OK)
        status = compare_optics(step, instrument);
    return status == CORNU_OK ? status
                              : cn_fail(step->error, status, "optics: %s", step->error->message);
}

double cn_fit_beam_sigma(const cn_geometry *geometry)
{
    return 32 * fmax(geometry->optics.wavelength / geometry->optics.pixel / 1.5, 1);
}
