/* Plans for cpu_lines.simd.c. */
#include "fft/cpu_lines.h"

#include "core/arithmetic.h"

#include <math.h>

/* Largest first: a large first stage leaves small blocks. */
static const int radices[] = {16, 15, 12, 10, 9, 8, 6, 5, 4, 3, 2, 1};

bool cn_lines_suit(int length)
{
    for (int prime = 2; prime <= 5; prime++)
        while (length > 1 && length % prime == 0)
            length /= prime;
    return length == 1;
}

int cn_device_lanes(const cn_device *device)
{
    return device->simd_level == CN_SIMD_AVX512 ? 16 : device->simd_level == CN_SIMD_AVX2 ? 8 : 4;
}

size_t cn_tile_bytes(const cn_device *device, const cn_line_plan *plan)
{
    const size_t floats = (size_t)plan->tile_length * 2 * (size_t)cn_device_lanes(device);
    return CN_ROUND_UP(floats, CN_MAX_LANES) * sizeof(float);
}

/* Steps to the next choice of radices that never rise; false after the last. */
static bool next_choice(int *choice, int stages)
{
    int stage = stages - 1;
    while (stage >= 0 && choice[stage] == (int)CN_COUNT(radices) - 1)
        stage--;
    if (stage < 0)
        return false;
    choice[stage]++;
    for (int later = stage + 1; later < stages; later++)
        choice[later] = choice[stage];
    return true;
}

/* The most even way to make the length from so many stages, if there is one. */
static bool choose_radices(cn_line_plan *plan, int stages)
{
    int choice[CN_MAX_STAGES] = {0}, least_sum = INT32_MAX;
    do {
        int64_t product = 1;
        int sum = 0;
        for (int stage = 0; stage < stages; stage++) {
            product *= radices[choice[stage]];
            sum += radices[choice[stage]];
        }
        if (product != plan->length || sum >= least_sum)
            continue;
        least_sum = sum;
        plan->stage_count = stages;
        for (int stage = 0; stage < stages; stage++)
            plan->stages[stage].radix = radices[choice[stage]];
    } while (next_choice(choice, stages));
    return least_sum < INT32_MAX;
}

static void set_twiddles(cn_line_plan *plan, float *table)
{
    int span = plan->length;
    for (int index = 0; index < plan->stage_count; index++) {
        cn_line_stage *stage = &plan->stages[index];
        const double unit = 2 * CN_PI / span;
        span /= stage->radix;
        stage->span = span;
        stage->twiddles = table;
        for (int i = 0; i < span; i++) {
            for (int k = 1; k < stage->radix; k++) {
                *table++ = (float)cos(unit * i * k);
                *table++ = (float)sin(unit * i * k);
            }
        }
    }
}

static void set_places(cn_line_plan *plan, int32_t *input, int32_t *output)
{
    for (int n = 0; n < plan->length; n++) {
        input[n] = n / plan->block_length * plan->block_stride + n % plan->block_length;
        output[n] = 0;
        for (int index = 0, digits = n; index < plan->stage_count; index++) {
            const cn_line_stage *stage = &plan->stages[index];
            output[n] += digits % stage->radix * (index ? stage->span : plan->block_stride);
            digits /= stage->radix;
        }
    }
    plan->input_place = input;
    plan->output_place = output;
}

cornu_status cn_line_plan_create(cn_arena *arena, int length, cn_line_plan *plan, cn_error *error)
{
    *plan = (cn_line_plan){.length = length};
    for (int stages = 2; !choose_radices(plan, stages); stages++)
        if (stages == CN_MAX_STAGES)
            return cn_fail(error, CORNU_ERROR_USAGE, "no fast transform has length %d", length);
    plan->blocks = plan->stages[0].radix;
    plan->block_length = length / plan->blocks;
    plan->block_stride = plan->block_length | 1;
    plan->tile_length = plan->blocks * plan->block_stride;

    /* The stages have length - 1 twiddle factors between them. */
    const cn_buffer *twiddles = cn_arena_buffer(arena, (size_t)length * 2 * sizeof(float));
    const cn_buffer *places = cn_arena_buffer(arena, (size_t)length * 2 * sizeof(int32_t));
    CN_TRY(cn_device_status(arena->device, error));
    set_twiddles(plan, twiddles->memory);
    set_places(plan, places->memory, (int32_t *)places->memory + length);
    return CORNU_OK;
}

/* Each of the last stage's butterflies keeps as many results as the first one needs. */
int cn_lines_power_length(const cn_line_plan *plan, int wanted)
{
    const int butterflies = plan->length / plan->stages[plan->stage_count - 1].radix;
    return CN_ROUND_UP(wanted, butterflies);
}

void cn_lines_power_places(const cn_line_plan *plan, int wanted, int32_t *places)
{
    const int radix = plan->stages[plan->stage_count - 1].radix;
    const int kept = cn_lines_power_length(plan, wanted) * radix / plan->length;
    for (int k = 0; k < wanted; k++) {
        const int place =
            k % plan->blocks * plan->block_length + plan->output_place[k] % plan->block_stride;
        places[k] = place / radix * kept + place % radix;
    }
}
