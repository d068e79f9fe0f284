#include "holo/fit/instrument.h"

#include <math.h>

enum { N = CN_OPTICS_UNKNOWNS };

/* The power of the pupil's radius in each unknown. */
static const int orders[N] = {[CN_SPHERICAL] = 4,     [CN_MTF_2] = 2,     [CN_MTF_4] = 4,
                              [CN_COMA_X] = 3,        [CN_COMA_Y] = 3,    [CN_ASTIGMATISM_X] = 2,
                              [CN_ASTIGMATISM_Y] = 2, [CN_TREFOIL_X] = 3, [CN_TREFOIL_Y] = 3};

static void scale_unknown(cn_instrument *instrument, int unknown, double factor)
{
    instrument->values[unknown] *= factor;
    instrument->belief.pulls[unknown] /= factor;
    for (int other = 0; other < N; other++) {
        instrument->belief.precision[unknown][other] /= factor;
        instrument->belief.precision[other][unknown] /= factor;
    }
}

/* At negative z the fit works on the conjugate field, whose pupil is conj P(-f). */
static void mirror(cn_instrument *instrument, const cn_layout *layout)
{
    scale_unknown(instrument, CN_SPHERICAL, layout->limits.handedness);
    scale_unknown(instrument, CN_ASTIGMATISM_X, layout->limits.handedness);
    scale_unknown(instrument, CN_ASTIGMATISM_Y, layout->limits.handedness);
}

cn_instrument cn_instrument_at(const cn_instrument *instrument, double rim)
{
    cn_instrument scaled = *instrument;
    for (int unknown = 0; unknown < N; unknown++)
        scale_unknown(&scaled, unknown, pow(rim / instrument->rim, orders[unknown]));
    scaled.rim = rim;
    return scaled;
}

cn_instrument cn_instrument_of(const cn_step *step, const cn_layout *layout,
                               const cn_calibration *calibration)
{
    const double wavelength = cn_step_value(step, "wavelength")->number;
    const double per_cycle = wavelength / layout->pixel;
    cn_instrument instrument = {.wavelength = wavelength,
                                .pixel = cn_step_value(step, "pixel")->number,
                                .index = cn_step_value(step, "index")->number,
                                .source_distance = layout->setup.source_distance,
                                .aperture = calibration->pupil.aperture * per_cycle,
                                .edge = calibration->pupil.edge * per_cycle,
                                .rim = layout->limits.rim * per_cycle,
                                .belief = calibration->belief,
                                .particles = calibration->particles};
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        instrument.values[term] = calibration->pupil.terms[term];
    instrument.values[CN_LOG_AMPLITUDE] = calibration->log_amplitude;
    mirror(&instrument, layout);
    return instrument;
}

cn_calibration cn_instrument_calibration(const cn_instrument *instrument, const cn_layout *layout)
{
    const double per_cycle = instrument->wavelength / layout->pixel;
    cn_instrument scaled = cn_instrument_at(instrument, layout->limits.rim * per_cycle);
    mirror(&scaled, layout);
    cn_calibration calibration = {.pupil = {.aperture = (float)(scaled.aperture / per_cycle),
                                            .edge = (float)(scaled.edge / per_cycle)},
                                  .log_amplitude = (float)scaled.values[CN_LOG_AMPLITUDE],
                                  .belief = scaled.belief,
                                  .particles = scaled.particles};
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        calibration.pupil.terms[term] = (float)scaled.values[term];
    return calibration;
}

/* The sweep operator inverts in place, and its pivots are those of Cholesky's method, squared. */
bool cn_instrument_covariance(const cn_instrument *instrument, cn_optics_covariance covariance)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++)
            covariance[i][j] = covariance[j][i] = instrument->belief.precision[i][j];
    for (int pivot = 0; pivot < N; pivot++) {
        double *row = covariance[pivot];
        const double inverse = 1 / row[pivot];
        if (!(inverse > 0 && isfinite(inverse)))
            return false;
        row[pivot] = 1;
        for (int j = 0; j < N; j++)
            row[j] *= inverse;
        for (int i = 0; i < N; i++) {
            if (i == pivot)
                continue;
            const double share = covariance[i][pivot];
            covariance[i][pivot] = 0;
            for (int j = 0; j < N; j++)
                covariance[i][j] -= share * row[j];
        }
    }
    return true;
}
