#include "holo/fit/restart.h"

#include "core/arithmetic.h"
#include "holo/fit/prior.h"

#include <math.h>

static bool fits_badly(const cn_disc *disc)
{
    return disc->misfit > 0.01f + 30 / (disc->significance * disc->significance);
}

static float depth_of_focus(const cn_layout *layout, const cn_disc *disc)
{
    return disc->radius * disc->radius / layout->limits.wavelength;
}

/* With its twin image, a disc passes for one that is larger, fainter and nearer. The way
 * back is too rough a guess for a large disc, whose edge has a narrow focus. */
static bool hides_twin(const cn_layout *layout, cn_prior prior, const cn_disc *disc)
{
    const float usual = expf(prior.log_strength);
    const bool is_ahead = disc->phase > prior.phase + 0.3f;
    const bool is_suspect = fits_badly(disc) || (is_ahead && prior.phase_spread < 0.05f);
    return disc->z < depth_of_focus(layout, disc) && disc->radius < 10 && is_suspect &&
           disc->strength < (is_ahead ? 0.95f : 0.75f) * usual;
}

/* It may also pass for one that is smaller and farther off. Among particles of one size, either
 * error shows. */
static bool is_missized(const cn_layout *layout, float common_radius, const cn_disc *disc)
{
    return disc->z * layout->limits.wavelength < 6 * common_radius * common_radius &&
           disc->radius > 0.6f * common_radius && disc->radius < 1.8f * common_radius &&
           fabsf(disc->radius - common_radius) > 0.1f * common_radius;
}

static bool hides_pair(float common_radius, const cn_disc *disc)
{
    return disc->radius > 1.2f * common_radius && disc->radius < 2.3f * common_radius;
}

cornu_status cn_restart_discs(const cn_layout *layout, cn_prior prior, cn_discs *discs,
                              cn_error *error)
{
    const cn_fit_limits *limits = &layout->limits;
    const float common_radius = cn_common_radius(discs);

    for (int i = 0, before = discs->count; i < before; i++) {
        const cn_disc old = discs->items[i];
        const float depth = depth_of_focus(layout, &old);
        const bool has_twin = hides_twin(layout, prior, &old);
        if ((has_twin || fits_badly(&old)) && is_missized(layout, common_radius, &old)) {
            const float z = old.z * old.radius / common_radius;
            discs->items[i] = cn_usual_disc(prior, &old, CN_CLAMP(z, limits->z_low, limits->z_high),
                                            common_radius);
        } else if (has_twin) {
            const float share = old.strength / expf(prior.log_strength);
            const float radius = old.radius * sqrtf(share);
            const float z = fminf(fmaxf(old.z / fmaxf(share, 0.7f), depth / 4), limits->z_high);
            discs->items[i] = cn_usual_disc(prior, &old, z, radius);
        } else if (fits_badly(&old) && hides_pair(common_radius, &old) &&
                   discs->count < CN_MAX_DISCS) {
            const float near = fmaxf(old.z - 1.3f * depth, limits->z_low);
            const float far = fminf(old.z + 1.3f * depth, limits->z_high);
            const cn_disc second = cn_usual_disc(prior, &old, near, common_radius);
            discs->items[i] = cn_usual_disc(prior, &old, far, common_radius);
            if (old.z > depth)
                CN_TRY(cn_discs_append(discs, &second, 1, error));
        }
    }
    return CORNU_OK;
}
