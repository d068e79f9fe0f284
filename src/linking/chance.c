#include "linking/chance.h"

#include "core/arithmetic.h"

enum { BISECTIONS = 16 };

/* The share of diameters that are wrong altogether, as when two particles overlap. */
#define WRONG_SIZES 0.03f
/* Half the area under the curve of cn_size_evidence, in units of the scatter. */
#define SIZE_REACH 1.33
#define MOST_LOG_ODDS 24.0

cn_size_match cn_size_match_of(const cn_crowd *crowd, double log_diameter, double scatter)
{
    const int count = crowd->diameter_count;
    if (isnan(log_diameter) || count < 2 || crowd->diameters[0] == crowd->diameters[count - 1])
        return (cn_size_match){.log_diameter = NAN};
    const double chance = cn_crowd_share_of_size(crowd, log_diameter, SIZE_REACH * scatter);
    return (cn_size_match){(float)log_diameter, (float)scatter, (float)chance};
}

float cn_size_evidence(const cn_size_match *match, const cn_detection *found)
{
    if (isnan(match->log_diameter) || isnan(found->diameter))
        return 0;
    const float usual = match->scatter;
    const float scatter = fmaxf(usual, found->diameter_error / found->diameter);
    const float off = (logf(found->diameter) - match->log_diameter) / scatter;
    /* Student's t with four degrees of freedom. */
    const float base = 1 + off * off / 4, curve = 1 / (base * base * sqrtf(base));
    return logf(WRONG_SIZES +
                (1 - WRONG_SIZES) * curve / fminf(match->chance * scatter / usual, 1));
}

double cn_prior_log_odds(const float *evidences, int32_t count)
{
    double low = -MOST_LOG_ODDS, high = MOST_LOG_ODDS;
    for (int round = 0; round < BISECTIONS; round++) {
        const double middle = (low + high) / 2;
        /* Two trials are imagined, which lean to real, so that a tiny table gets its links. */
        double real = 1.1;
        for (int32_t i = 0; i < count; i++)
            real += 1 / (1 + expf((float)CN_MIN(-middle - evidences[i], 80)));
        if (real / (count + 2.0) > 1 / (1 + exp(-middle)))
            low = middle;
        else
            high = middle;
    }
    return low;
}
