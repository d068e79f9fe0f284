#include "holo/sizes/disturbance.h"

#include <math.h>

/* In standard errors. A lesser change is not corrected for, but taken as an error. */
static const double CLEAR_CHANGE = 2;

/* Of a correction. The rows that come or go may be false, or of other sizes than a bin's. */
static const double UNCERTAIN_SHARE = 0.5;

static const double MOST_SILENT_CORRECTION = 0.1;

void cn_disturbance_add(cn_disturbance *sums, size_t particles, size_t before, size_t after)
{
    sums->trials++;
    sums->particles += (double)particles;
    sums->before += (double)before;
    sums->after += (double)after;
    sums->before_squares += (double)before * (double)before;
    sums->after_squares += (double)after * (double)after;
    sums->products += (double)before * (double)after;
}

cn_efficiency_correction cn_disturbance_correction(const cn_disturbance *sums)
{
    if (sums->particles == 0)
        return (cn_efficiency_correction){1, 0};
    /* One more row on each side keeps the ratio finite. Its error is from the trials' scatter. */
    const double before = sums->before + 1, after = sums->after + 1;
    const double variance = sums->after_squares / (after * after) +
                            sums->before_squares / (before * before) -
                            2 * sums->products / (before * after);
    /* One particle added to a Poisson cloud fares as a real one does (Slivnyak's theorem), so only
     * the others of its trial disturb it. */
    const double share = 1 - sums->trials / sums->particles;
    const double change = share * log(after / before), error = share * sqrt(fmax(variance, 0));
    if (fabs(change) <= CLEAR_CHANGE * error)
        return (cn_efficiency_correction){1, fabs(change)};
    return (cn_efficiency_correction){exp(-change), hypot(error, UNCERTAIN_SHARE * change)};
}

void cn_remark_on_disturbance(cn_step *step, const cn_disturbance *sums)
{
    const cn_efficiency_correction correction = cn_disturbance_correction(sums);
    if (fabs(log(correction.factor)) > MOST_SILENT_CORRECTION)
        cn_step_warn(step,
                     "the simulated particles change what is found: beside them the frames give "
                     "%.0f rows of their own, and %.0f without them. The efficiencies are "
                     "multiplied by %.2f for that, which is uncertain by %.0f%%; a background or "
                     "another method may detect more steadily",
                     sums->after, sums->before, correction.factor, 100 * correction.error);
    else if (correction.error > MOST_SILENT_CORRECTION)
        cn_step_warn(
            step,
            "note: beside the simulated particles the frames give %.0f rows of their own, "
            "and %.0f without them; that may be chance, and the errors include %.0f%% for it",
            sums->after, sums->before, 100 * correction.error);
}
