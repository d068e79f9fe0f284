#include "report/scale.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_STEPS = 7 };

double cn_round_step(double least)
{
    const double power = pow(10, floor(log10(least))), ratio = least / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

cn_scale cn_scale_between(double low, double high)
{
    return (cn_scale){low, high, cn_round_step(fabs(high - low) / MOST_STEPS)};
}

cn_scale cn_scale_around(double least, double greatest)
{
    if (!isfinite(greatest - least))
        return cn_scale_between(0, 1);
    if (greatest - least <= 1e-5 * fabs(greatest)) {
        const double room = greatest == 0 ? 1 : fabs(greatest) / 10;
        least -= room;
        greatest += room;
    }
    const double step = cn_scale_between(least, greatest).step;
    return (cn_scale){floor(least / step) * step, ceil(greatest / step) * step, step};
}

double cn_scale_tick(cn_scale scale, int index)
{
    const double slack = 1e-6,
                 count = ceil(fmin(scale.low, scale.high) / scale.step - slack) + index;
    const bool is_past =
        index > 2 * MOST_STEPS || count > fmax(scale.low, scale.high) / scale.step + slack;
    return is_past ? NAN : count * scale.step;
}

cn_label cn_tick_label(double tick)
{
    cn_label label;
    cn_format(label.text, sizeof label.text, "%.7g", tick);
    return label;
}
