#include "fft/cpu_lines.h"

#include "core/arithmetic.h"

#define FUNCTION CN_INLINE
typedef cn_floats fft_real;
#include "fft/butterflies.clh"

#define EACH_RADIX(apply)                                                                          \
    apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(8) apply(9) apply(10) apply(12)    \
        apply(15) apply(16)

/* Hides a pointer's value. Otherwise the compiler keeps an offset for each leg of a butterfly, and
 * runs out of registers. */
#define FORGET(pointer) __asm__("" : "+r"(pointer))

/* A third of a butterfly's size: most lengths take three stages. */
CN_INLINE void fetch_share(int radix, cn_upcoming *upcoming)
{
    const int lines = CN_DIVIDE_UP(radix * (int)sizeof(cn_complexes), 3 * CN_CACHE_LINE);
    if (upcoming->next >= upcoming->end)
        return;
    CN_UNROLL
    for (int line = 0; line < lines; line++, upcoming->next += CN_CACHE_LINE)
        __builtin_prefetch(upcoming->next, 0, 2);
}

CN_INLINE void twiddled_stage(int radix, const cn_complexes *source, ptrdiff_t source_stride,
                              cn_complexes *target, ptrdiff_t target_stride, const float *twiddles,
                              int count, cn_upcoming *upcoming)
{
    for (int i = 0; i < count; i++) {
        cn_floats re[CN_MAX_RADIX], im[CN_MAX_RADIX];
        fetch_share(radix, upcoming);
        const cn_complexes *from = source + i;
        CN_UNROLL
        for (int j = 0; j < radix; j++) {
            re[j] = from->re;
            im[j] = from->im;
            from += source_stride;
            FORGET(from);
        }
        butterfly(radix, re, im);
        cn_complexes *to = target + i;
        *to = (cn_complexes){re[0], im[0]};
        CN_UNROLL
        for (int k = 1; k < radix; k++, twiddles += 2) {
            const float cosine = twiddles[0], sine = twiddles[1];
            to += target_stride;
            FORGET(to);
            to->re = re[k] * cosine - im[k] * sine;
            to->im = re[k] * sine + im[k] * cosine;
        }
    }
}

CN_INLINE void last_stage(int radix, cn_complexes *values, int length, cn_upcoming *upcoming)
{
    for (const cn_complexes *end = values + length; values < end; values += radix) {
        cn_floats re[CN_MAX_RADIX], im[CN_MAX_RADIX];
        fetch_share(radix, upcoming);
        CN_UNROLL
        for (int j = 0; j < radix; j++) {
            re[j] = values[j].re;
            im[j] = values[j].im;
        }
        butterfly(radix, re, im);
        CN_UNROLL
        for (int k = 0; k < radix; k++) {
            values[k].re = re[k];
            values[k].im = im[k];
        }
    }
}

CN_INLINE void power_stage(int radix, const cn_complexes *values, int length, int kept,
                           bool keep_least, cn_floats *powers, cn_upcoming *upcoming)
{
    for (const cn_complexes *end = values + length; values < end; values += radix, powers += kept) {
        cn_floats re[CN_MAX_RADIX], im[CN_MAX_RADIX];
        fetch_share(radix, upcoming);
        CN_UNROLL
        for (int j = 0; j < radix; j++) {
            re[j] = values[j].re;
            im[j] = values[j].im;
        }
        butterfly(radix, re, im);
        CN_UNROLL
        for (int k = 0; k < radix; k++) {
            if (k == kept)
                break;
            const cn_floats power = re[k] * re[k] + im[k] * im[k];
            powers[k] = keep_least ? cn_lesser(power, powers[k]) : power;
        }
    }
}

#define DEFINE_STAGES(radix)                                                                       \
    static void twiddled_stage_##radix(const cn_complexes *source, ptrdiff_t source_stride,        \
                                       cn_complexes *target, ptrdiff_t target_stride,              \
                                       const float *twiddles, int count, cn_upcoming *upcoming)    \
    {                                                                                              \
        twiddled_stage(radix, source, source_stride, target, target_stride, twiddles, count,       \
                       upcoming);                                                                  \
    }                                                                                              \
    static void last_stage_##radix(cn_complexes *values, int length, cn_upcoming *upcoming)        \
    {                                                                                              \
        last_stage(radix, values, length, upcoming);                                               \
    }                                                                                              \
    static void power_stage_##radix(const cn_complexes *values, int length, int kept,              \
                                    bool keep_least, cn_floats *powers, cn_upcoming *upcoming)     \
    {                                                                                              \
        power_stage(radix, values, length, kept, keep_least, powers, upcoming);                    \
    }
EACH_RADIX(DEFINE_STAGES)

#define LIST_STAGES(radix)                                                                         \
    [radix] = {twiddled_stage_##radix, last_stage_##radix, power_stage_##radix},
static const struct {
    void (*twiddled)(const cn_complexes *source, ptrdiff_t source_stride, cn_complexes *target,
                     ptrdiff_t target_stride, const float *twiddles, int count,
                     cn_upcoming *upcoming);
    void (*last)(cn_complexes *values, int length, cn_upcoming *upcoming);
    void (*power)(const cn_complexes *values, int length, int kept, bool keep_least,
                  cn_floats *powers, cn_upcoming *upcoming);
} stages[CN_MAX_RADIX + 1] = {EACH_RADIX(LIST_STAGES)};

void cn_lines_split(const cn_line_plan *plan, const cn_complexes *source, ptrdiff_t stride,
                    int first, int count, cn_complexes *tile, cn_upcoming *upcoming)
{
    const float *twiddles = plan->stages[0].twiddles + (ptrdiff_t)2 * first * (plan->blocks - 1);
    stages[plan->blocks].twiddled(source, stride, tile + first, plan->block_stride, twiddles, count,
                                  upcoming);
}

/* Takes a block up to its last stage, which it returns. */
static const cn_line_stage *middle_stages(const cn_line_plan *plan, cn_complexes *values,
                                          cn_upcoming *upcoming)
{
    const cn_line_stage *stage = plan->stages + 1;
    for (; stage < plan->stages + plan->stage_count - 1; stage++)
        for (int start = 0; start < plan->block_length; start += stage->radix * stage->span)
            stages[stage->radix].twiddled(values + start, stage->span, values + start, stage->span,
                                          stage->twiddles, stage->span, upcoming);
    return stage;
}

void cn_lines_finish(const cn_line_plan *plan, cn_complexes *tile, int block, cn_upcoming *upcoming)
{
    cn_complexes *values = tile + (ptrdiff_t)block * plan->block_stride;
    stages[middle_stages(plan, values, upcoming)->radix].last(values, plan->block_length, upcoming);
}

void cn_lines_finish_powers(const cn_line_plan *plan, cn_complexes *tile, int wanted,
                            bool keep_least, cn_floats *powers, cn_upcoming *upcoming)
{
    const int per_block = cn_lines_power_length(plan, wanted) / plan->blocks;
    for (int block = 0; block < plan->blocks; block++, powers += per_block) {
        cn_complexes *values = tile + (ptrdiff_t)block * plan->block_stride;
        const int radix = middle_stages(plan, values, upcoming)->radix;
        stages[radix].power(values, plan->block_length, per_block * radix / plan->block_length,
                            keep_least, powers, upcoming);
    }
}

void cn_lines_transform(const cn_line_plan *plan, cn_complexes *tile, cn_upcoming *upcoming)
{
    cn_lines_split(plan, tile, plan->block_stride, 0, plan->block_length, tile, upcoming);
    for (int block = 0; block < plan->blocks; block++)
        cn_lines_finish(plan, tile, block, upcoming);
}
