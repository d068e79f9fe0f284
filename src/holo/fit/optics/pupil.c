#include "holo/fit/optics/pupil.h"

#include "core/arithmetic.h"
#include "holo/fit/optics/pupil.cl.h"
#include "holo/fit/resident_list.h"

#include <math.h>

/* An MTF cannot pass 1. This much more lets a polynomial follow one that stays near it. */
static const double GREATEST_LOG_MTF = 0.2;

/* Of the aperture's radius. What fades more slowly is the MTF's to describe. */
static const float WIDEST_EDGE = 0.15f;

static double sample_spacing(const cn_fit_limits *limits)
{
    return 0.5 / limits->max_patch;
}

/* The mean over the ring of frequencies that sample k stands for. */
static double aperture_at(const cn_pupil *pupil, const cn_fit_limits *limits, int k)
{
    enum { PLACES = 4 };
    double sum = 0;
    for (int i = 0; i < PLACES; i++) {
        const double frequency = (k + 0.25 + (i + 0.5) / PLACES) * sample_spacing(limits);
        const double u = CN_CLAMP((frequency - pupil->aperture) / pupil->edge + 0.5, 0, 1);
        sum += 1 - u * u * (3 - 2 * u);
    }
    return sum / PLACES;
}

void cn_pupil_sample(const cn_pupil *pupil, const cn_layout *layout, cn_radial_samples *samples)
{
    const cn_fit_limits *limits = &layout->limits;
    for (int k = 0; k < limits->sample_stride; k++) {
        const double square = pow(layout->samples.frequency[k] / limits->rim, 2);
        const double log_mtf = square * (pupil->terms[CN_MTF_2] + square * pupil->terms[CN_MTF_4]);
        samples->response[k] =
            layout->samples.response[k] * (float)exp(CN_CLAMP(log_mtf, -10, GREATEST_LOG_MTF));
        samples->aperture[k] = pupil->aperture > 0 ? (float)aperture_at(pupil, limits, k) : 1;
    }
}

static void apply(const cn_pupil *pupil, cn_device *device, const cn_fit_limits *limits,
                  float direction, float aperture, cn_buffer *spectrum)
{
    bool matters = aperture > 0;
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        matters |= term != CN_MTF_2 && term != CN_MTF_4 && pupil->terms[term] != 0;
    if (matters)
        cn_launch_fit_apply_pupil(device, cn_spectrum_grid(device, limits), spectrum, *pupil,
                                  *limits, direction, aperture > 0 ? aperture : 2,
                                  aperture > 0 ? 1 / pupil->edge : 1);
}

void cn_pupil_forward(const cn_pupil *pupil, cn_device *device, const cn_fit_limits *limits,
                      cn_buffer *spectrum)
{
    apply(pupil, device, limits, 1, pupil->aperture, spectrum);
}

void cn_pupil_back(const cn_pupil *pupil, cn_device *device, const cn_fit_limits *limits,
                   cn_buffer *spectrum)
{
    apply(pupil, device, limits, -1, 0, spectrum);
}

double cn_pupil_wavefront(const cn_pupil *pupil, double u, double v)
{
    const float *terms = pupil->terms;
    const double rho = hypot(u, v), phi = atan2(v, u);
    return terms[CN_SPHERICAL] * pow(rho, 4) +
           pow(rho, 3) * (terms[CN_COMA_X] * cos(phi) + terms[CN_COMA_Y] * sin(phi) +
                          terms[CN_TREFOIL_X] * cos(3 * phi) + terms[CN_TREFOIL_Y] * sin(3 * phi)) +
           pow(rho, 2) *
               (terms[CN_ASTIGMATISM_X] * cos(2 * phi) + terms[CN_ASTIGMATISM_Y] * sin(2 * phi));
}

/* Light of the wrong phase, as under spherical aberration not yet learnt, has still passed. */
void cn_aperture_evidence_add(cn_aperture_evidence *evidence, const cn_ring_evidence *rings,
                              const cn_fit_limits *limits)
{
    for (int k = 0; k < limits->samples; k++) {
        evidence->energy[k] += rings[k].energy;
        evidence->passed[k] +=
            sqrt(fmax(pow(rings[k].passed, 2) + pow(rings[k].ahead, 2) - 2 * rings[k].energy, 0));
    }
}

/* A patch leaks a tenth of the light at an edge into the next few samples. */
float cn_lit_band(const cn_ring_evidence *rings, const cn_fit_limits *limits, int particles)
{
    enum { LEAK = 8 };
    const float chance = 2 + 6 / sqrtf((float)particles);
    int k = limits->samples - 1;
    for (; k > LEAK; k--) {
        float least = chance;
        for (int before = k - LEAK; before < k; before++)
            least = fmaxf(least, 0.1f * rings[before].light / (rings[before].noise + 1e-30f));
        if (rings[k].light > least * rings[k].noise)
            break;
    }
    return (float)((k + 1) * sample_spacing(limits));
}

/* Against an aperture that passes everything. */
static double saving_of(const cn_pupil *pupil, const cn_aperture_evidence *evidence,
                        const cn_fit_limits *limits)
{
    const int first = (int)((pupil->aperture - pupil->edge / 2) / sample_spacing(limits)) - 1;
    double saving = 0;
    for (int k = CN_MAX(first, 0); k < limits->samples; k++) {
        const bool is_cut = k * sample_spacing(limits) > pupil->aperture + pupil->edge / 2;
        const double passed = is_cut ? 0 : aperture_at(pupil, limits, k);
        saving += (1 - passed) * ((1 + passed) * evidence->energy[k] - 2 * evidence->passed[k]);
    }
    return saving;
}

/* A compass search in the aperture's place and the log of its edge's width. */
static double improve_aperture(cn_pupil *pupil, const cn_aperture_evidence *evidence,
                               const cn_fit_limits *limits)
{
    const float spacing = (float)sample_spacing(limits);
    double best = saving_of(pupil, evidence, limits);
    for (int halvings = 0, tries = 0; halvings < 7 && tries < 60; tries++) {
        const float step = ldexpf(1, -halvings);
        bool has_moved = false;
        for (int way = 0; way < 4; way++) {
            cn_pupil tried = *pupil;
            const float change = way % 2 ? step : -step;
            if (way < 2)
                tried.aperture += change * spacing;
            else
                tried.edge = CN_CLAMP(tried.edge * expf(change / 2), spacing / 4,
                                      WIDEST_EDGE * tried.aperture);
            const double saving = saving_of(&tried, evidence, limits);
            if (saving > best) {
                best = saving;
                *pupil = tried;
                has_moved = true;
            }
        }
        halvings += !has_moved;
    }
    return best;
}

double cn_pupil_find_aperture(cn_pupil *pupil, const cn_aperture_evidence *evidence,
                              const cn_fit_limits *limits, double price)
{
    const double before = pupil->aperture > 0 ? saving_of(pupil, evidence, limits) : 0;

    /* Cutting a sample saves the energy that the hologram lacks there, less that which it holds. */
    int cut = 0;
    double saving = 0, most = 0;
    for (int k = limits->samples - 1; k > 4; k--) {
        saving += evidence->energy[k] - 2 * evidence->passed[k];
        if (saving > most) {
            most = saving;
            cut = k;
        }
    }
    pupil->aperture = (float)((cut + 0.25) * sample_spacing(limits));
    pupil->edge = (float)sample_spacing(limits);
    if (most > price)
        return improve_aperture(pupil, evidence, limits) - before;
    pupil->aperture = pupil->edge = 0;
    return 0;
}
