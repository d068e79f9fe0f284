#include "holo/usability.h"

#include <math.h>

/* Beyond this share of clipped pixels, only the darkest fringes are left. */
static const double MOST_CLIPPED = 0.9;

/* In counts: too few to search, and too few to trust a search that finds nothing. */
static const double LEAST_COUNTS = 1, FEW_COUNTS = 3;

/* In deviations of the noise. */
static const double LEAST_SIGNAL = 4;

/* Five standard errors of a correlation over the photometer's patches. */
static const double MOST_CHANCE_CORRELATION = 0.1;

/* Shares of the recording's light, and of the sensor's range, within which a black level lies. */
static const double DIM = 1.0 / 3, BLACK = 1.0 / 16;

/* Counts for each electron. A black level mostly varies less than that light would. */
static const double LEAST_GAIN = 0.25, MOST_GAIN = 4;

static bool has_counts(const cn_step *step)
{
    return cn_step_format(step, CN_HOLOGRAM_PORT).dtype < CORNU_FLOAT32;
}

/* A camera that subtracts its black level, or fills the high bits, clips a little below 2^n - 1. */
static bool is_full_scale(double level)
{
    for (int bits = 8; bits <= 16; bits += 2)
        if (level < exp2(bits) - 0.5 && level >= (1 - BLACK) * exp2(bits))
            return true;
    return false;
}

/* A frame of one value may also be a simulated beam, so that must be the very top. */
static bool is_clipped(const cn_step *step, const cn_exposure *frame)
{
    const double top = rint(frame->top), next_power = exp2(ceil(log2(top + 1)));
    const bool is_flat = frame->top_share == 1;
    return frame->top_share > MOST_CLIPPED && is_full_scale(top) &&
           ((!is_flat && has_counts(step)) || top >= next_power - 1 - next_power / 1024);
}

static bool is_featureless(const cn_exposure *frame)
{
    return frame->correlation < MOST_CHANCE_CORRELATION;
}

static const char *less_dark(const cn_step *step)
{
    return cn_step_has_input(step, CN_DARK_PORT) ? ", less the dark frame," : "";
}

bool cn_hologram_is_unusable(const cn_step *step, const cn_contrast *contrast, cn_error *cause)
{
    const cn_exposure *frame = cn_contrast_exposure(contrast, CN_HOLOGRAM_PORT);
    if (!frame->is_known)
        return false;
    if (is_clipped(step, frame))
        cn_error_set(cause, "%.0f%% of its pixels are clipped at %.0f; lower the exposure",
                     100 * frame->top_share, frame->top);
    else if (frame->mean <= frame->magnitude / 2)
        cn_error_set(cause,
                     "it holds no light to divide by: its mean%s is near or below zero; it is "
                     "unlit, or had its background subtracted",
                     less_dark(step));
    else if (has_counts(step) && frame->mean < LEAST_COUNTS)
        cn_error_set(cause, "it is unlit: its mean%s is %.3g", less_dark(step), frame->mean);
    else
        return false;
    return true;
}

bool cn_warn_if_unusable(cn_step *step, const cn_contrast *contrast)
{
    cn_error cause;
    if (!cn_hologram_is_unusable(step, contrast, &cause))
        return false;
    cn_step_warn(step, "frame %.0f: %s", step->metadata.frame, cause.message);
    return true;
}

static bool has_shot_noise(const cn_exposure *frame)
{
    const double gain = frame->deviation * frame->deviation / frame->mean;
    return gain > LEAST_GAIN && gain < MOST_GAIN && frame->mean > LEAST_SIGNAL * frame->deviation;
}

/* Where no other frame is brighter. Sixteen bits mostly hold twelve, but may hold a beam in ten, so
 * a whole recording must be dimmer than a lone frame to pass for unlit. */
static double highest_black_level(const cn_step *step, const cn_exposure *frame, bool is_alone)
{
    if (cn_step_has_input(step, CN_DARK_PORT))
        return LEAST_SIGNAL * frame->deviation;
    if (!has_counts(step) || has_shot_noise(frame))
        return 0;
    if (cn_step_format(step, CN_HOLOGRAM_PORT).dtype == CORNU_UINT8)
        return BLACK * exp2(8);
    return BLACK * exp2(fmin(step->metadata.bit_depth, is_alone ? 12 : 11));
}

cornu_status cn_reject_if_dim(cn_step *step, const cn_contrast *contrast)
{
    const cn_exposure *frame = cn_contrast_exposure(contrast, CN_HOLOGRAM_PORT);
    const cn_exposure *background = cn_contrast_exposure(contrast, CN_BACKGROUND_PORT);
    const bool has_few_counts = frame->is_known && has_counts(step) && frame->mean < FEW_COUNTS;
    if (has_few_counts)
        cn_step_reject(step, "it is unlit: its mean%s is %.3g", less_dark(step), frame->mean);
    if (has_few_counts || !frame->is_known || !is_featureless(frame))
        return CORNU_OK;
    cn_brightness recording;
    CN_TRY(cn_step_brightness(step, &recording));
    const double usual =
        fmax(recording.usual - frame->dark, background->is_known ? background->mean : NAN);
    if (frame->mean < DIM * usual)
        cn_step_reject(step, "it is unlit: its mean%s is %.3g, against the beam's %.3g",
                       less_dark(step), frame->mean, usual);
    else if (frame->mean < highest_black_level(step, frame, isnan(usual)))
        cn_step_reject(step, "it is unlit: it holds only noise, about a level of %.3g",
                       frame->mean);
    return CORNU_OK;
}
