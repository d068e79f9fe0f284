#include "holo/fit/warnings.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "holo/fit/objects.h"

#include <math.h>

/* Clipped fringes have harmonics, which no particle explains. */
static const double MOST_SATURATED = 0.05;

/* A choice between indices that moves diameters by less is not worth a warning. */
static const double LEAST_OPEN_DIAMETER = 0.01, LEAST_OPEN_INDEX = 0.005;

/* What the particles over the frame save of the cost, by where and what they are. */
typedef struct savings {
    double total, nearer, farther, not_round;
    double nearest, farthest; /* true distances from the hologram plane */
} savings;

static savings savings_of(const cn_fitter *fitter)
{
    const cn_fit *fit = &fitter->fit;
    savings sum = {.nearest = INFINITY};
    for (int i = 0; i < fit->particles.count; i++) {
        const cn_particle *particle = &fit->particles.items[i];
        if (!cn_fitter_holds_along(fitter, particle, CN_X) ||
            !cn_fitter_holds_along(fitter, particle, CN_Y))
            continue;
        const double distance = fabs(cn_fitter_place(fitter, particle).z);
        sum.total += particle->saving;
        sum.nearest = fmin(sum.nearest, distance);
        sum.farthest = fmax(sum.farthest, distance);
        if (cn_fitter_holds_along(fitter, particle, CN_Z))
            sum.not_round +=
                cn_is_round(particle) || particle->model == CN_MASK ? 0 : particle->saving;
        else if (particle->z * fit->layout.pixel < fit->layout.setup.z_low)
            sum.nearer += particle->saving;
        else
            sum.farther += particle->saving;
    }
    return sum;
}

/* The share of the pixels that have the frame's greatest value. */
static cornu_status measure_saturation(cn_step *step, const cn_fitter *fitter, double *share)
{
    enum { AT_ONCE = 4096 };
    const size_t pixels = (size_t)fitter->geometry.width * (size_t)fitter->geometry.height;
    float values[AT_ONCE], greatest = -INFINITY;
    size_t count = 0;
    for (size_t first = 0; first < pixels; first += AT_ONCE) {
        const size_t length = CN_MIN(pixels - first, (size_t)AT_ONCE);
        CN_TRY(cn_buffer_read(step->device, fitter->raw, first * sizeof(float), values,
                              length * sizeof(float), step->error));
        for (size_t i = 0; i < length; i++) {
            count = values[i] > greatest ? 1 : count + (values[i] == greatest);
            greatest = fmaxf(greatest, values[i]);
        }
    }
    *share = (double)count / (double)pixels;
    return CORNU_OK;
}

/* With two digits. */
static cn_label round_length(double length)
{
    const double unit = length != 0 ? pow(10, floor(log10(fabs(length))) - 1) : 1;
    return cn_length_label(round(length / unit) * unit);
}

/* The fit sees only the nearer of the particles outside its range, so the advice goes past them. */
static const char *advise_range(const cn_step *step, const cn_fitter *fitter, savings seen,
                                char *text, size_t size)
{
    const cn_value *z = cn_step_value(step, "z");
    const double source = fitter->geometry.optics.source_distance;
    const bool is_mirrored = fitter->fit.layout.setup.is_mirrored;
    const bool is_beyond = seen.farther > seen.nearer;
    double near = fmax(is_mirrored ? -z->last : z->number, 0);
    double far = is_mirrored ? -z->number : z->last;
    if (is_beyond)
        far = source > 0 && !is_mirrored ? (seen.farthest + source) / 2 : 2 * seen.farthest;
    else
        near = seen.nearest / 2;
    const cn_label end = source > 0 ? cn_length_label(far) : round_length(far);
    return cn_format(text, size, "most of what fits lies %s the z range; try z %s%s:%s%s",
                     is_beyond ? "beyond" : "nearer than", is_mirrored ? "-" : "",
                     is_mirrored ? end.text : round_length(near).text, is_mirrored ? "-" : "",
                     is_mirrored ? round_length(near).text : end.text);
}

static const char *likely_cause(const cn_step *step, const cn_fitter *fitter, double saturated,
                                char *text, size_t size)
{
    const savings seen = savings_of(fitter);
    if (saturated > MOST_SATURATED)
        return cn_format(text, size, "%.0f%% of its pixels are saturated; lower the exposure",
                         100 * saturated);
    if (seen.nearer + seen.farther > seen.total / 2)
        return advise_range(step, fitter, seen, text, size);
    if (seen.not_round > seen.total / 2)
        return "most of what it shows is not round and has no clear outline, or is out of focus "
               "all over the z range; try a wider range or, for a large object, flatten none";
    return "little in it looks like a particle's fringes; check the wavelength, the pixel, "
           "the z range, the source distance and the background";
}

cornu_status cn_warn_of_verdict(cn_step *step, const cn_fitter *fitter)
{
    const cn_fit *fit = &fitter->fit;
    if (fit->verdict == CN_FIT_UNFINISHED)
        cn_step_warn(step, "frame %.0f: %s; some particles are missing", step->metadata.frame,
                     fit->layout.setup.quick
                         ? "the frame is too crowded for the method quick"
                         : "the fit stopped at its limit while it was still finding more");
    if (fit->verdict == CN_FIT_BLOTTED) {
        const cn_particle worst = {(float)fit->solver.residual.worst.x,
                                   (float)fit->solver.residual.worst.y};
        const cn_true_place place = cn_fitter_place(fitter, &worst);
        cn_step_warn(step,
                     "frame %.0f: strong fringes are left near x %s, y %s: something there "
                     "lies outside the frame or the z range, or was missed; look at the residual",
                     step->metadata.frame, round_length(place.x).text, round_length(place.y).text);
    }
    if (fit->verdict != CN_FIT_UNEXPLAINED)
        return CORNU_OK;
    double saturated;
    char text[CN_MESSAGE_SIZE];
    CN_TRY(measure_saturation(step, fitter, &saturated));
    cn_step_warn(step, "frame %.0f: particles explain only %.0f%% of this hologram: %s",
                 step->metadata.frame, 100 * fit->explained,
                 likely_cause(step, fitter, saturated, text, sizeof text));
    return CORNU_OK;
}

static bool warn_of_misfits(cn_step *step, const cn_fitter *fitter)
{
    const cn_fit *fit = &fitter->fit;
    double all = 0, ill = 0;
    for (int i = 0; i < fit->particles.count; i++) {
        const cn_particle *particle = &fit->particles.items[i];
        const bool counts = cn_fitter_holds(fitter, particle);
        all += counts ? particle->saving : 0;
        const bool fits =
            particle->model == CN_MASK || (cn_is_round(particle) && cn_fits_well(particle) &&
                                           !cn_is_impostor(&fit->layout, particle));
        ill += counts && !fits ? particle->saving : 0;
    }
    if (fit->layout.setup.quick || fit->verdict != CN_FIT_SETTLED || ill <= all / 2)
        return false;
    cn_step_warn(
        step,
        "frame %.0f: most particles fit badly: they are not round, or absorb light, or are spheres "
        "on the other side of the hologram plane, where z has the other sign%s%s",
        step->metadata.frame,
        fit->layout.setup.has_index_hint ? "; or particle_index is wrong" : "",
        fit->is_calibrated ? "; or the optics are of another lens" : "");
    return true;
}

static bool warn_of_open_index(cn_step *step, const cn_fitter *fitter)
{
    const cn_fit *fit = &fitter->fit;
    if (fit->layout.setup.has_index_hint)
        return false;
    for (int i = 0; i < fit->particles.count; i++) {
        const cn_particle *particle = &fit->particles.items[i];
        const float *spread = fit->learner.population.errors[particle->material].ambiguity;
        if (particle->model == CN_SPHERE && spread[CN_LOG_RADIUS] > LEAST_OPEN_DIAMETER &&
            spread[CN_INDEX] > LEAST_OPEN_INDEX && cn_fitter_holds(fitter, particle)) {
            cn_step_warn(
                step, "spheres of more than one refractive index fit about as well, which "
                      "widens the errors of their diameters; give particle_index if you know it");
            return true;
        }
    }
    return false;
}

cornu_status cn_warn_of_fit(cn_step *step, const cn_fitter *fitter, cn_fit_warned *warned)
{
    CN_TRY(cn_warn_of_verdict(step, fitter));
    warned->of_misfits = warned->of_misfits || warn_of_misfits(step, fitter);
    warned->of_index = warned->of_index || warn_of_open_index(step, fitter);
    return CORNU_OK;
}
