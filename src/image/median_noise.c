/* How noisy the frames behind a median are, and so the median itself. */
#include "image/median.h"
#include "io/samples.h"

#include <math.h>

enum { MOST_VALUES = 1 << 21 };

void cn_median_noise(const cn_frame_set *set, const cornu_array *median, cn_frame_metadata *noise)
{
    const size_t pixels = cn_array_frame_bytes(median) / sizeof(float);
    /* Odd, so that it meets odd and even columns alike. */
    const size_t stride = pixels * set->count / MOST_VALUES | 1;
    const double frames = (double)set->count;
    double count = 0, variances = 0, offsets = 0, offset_squares = 0;
    for (size_t pixel = 0; pixel < pixels; pixel += stride) {
        double sum = 0, squares = 0;
        for (size_t i = 0; i < set->count; i++) {
            const double value =
                cn_sample_value(set->frames[i]->dtype, set->frames[i]->data, pixel) -
                ((const float *)median->data)[pixel];
            sum += value;
            squares += value * value;
        }
        if (!isfinite(squares))
            continue;
        count++;
        variances += (squares - sum * sum / frames) / (frames - 1);
        offsets += sum / frames;
        offset_squares += sum * sum / (frames * frames);
    }
    noise->frame_variance = variances / count;
    noise->median_offset = offsets / count;
    /* The median errs as the mean does, and by its distance from the mean. */
    noise->median_variance = noise->frame_variance / frames + offset_squares / count -
                             noise->median_offset * noise->median_offset;
}
