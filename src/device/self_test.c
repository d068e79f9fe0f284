#include "device/self_test.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "device/cache.h"
#include "device/self_test.cl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = CN_SELF_TEST_ITEMS, PORTABLE_LOCAL_BYTES = 32 << 10 };

static const cn_self_test_case given = {.multiplier = 2654435761u, .rounds = 5, .step = 0.0123f};

static void mix(uint32_t mixed[ITEMS])
{
    for (int item = 0; item < ITEMS; item++)
        mixed[item] = (uint32_t)item;
    for (int turn = 0; turn < given.rounds; turn++) {
        uint32_t words[ITEMS];
        memcpy(words, mixed, sizeof words);
        for (int item = 0; item < ITEMS; item++)
            mixed[item] = words[item] * given.multiplier + words[(item + 37 * turn + 1) % ITEMS];
    }
}

/* Several times what OpenCL and CUDA allow these functions. */
static bool is_near(float got, double wanted)
{
    return fabs(got - wanted) <= 4e-6 * fabs(wanted);
}

/* What is wrong, or NULL. */
static const char *judge_item(const cn_self_test_answer *got, int item, uint32_t mixed)
{
    const float x = (float)(item + 1) * given.step;
    const double angle = 2 * CN_PI * ldexp(mixed, -32);
    if (got->mixed != mixed)
        return "local memory";
    if (got->quotient != (uint64_t)mixed * given.multiplier / (uint64_t)(item + 1))
        return "64-bit arithmetic";
    /* The product is exact in a double. */
    if (got->fused != (float)((double)x * x - given.step))
        return "fused multiplication";
    if (!is_near(got->root, sqrt((double)x)) || !is_near(got->ratio, given.step / (1.0 + x)))
        return "roots and quotients";
    if (!is_near(got->power, exp(-(double)x)) || !is_near(got->logarithm, log(2.0 + x)))
        return "powers and logarithms";
    return hypot(got->cosine - cos(angle), got->sine - sin(angle)) <= 1e-4 ? NULL : "sines";
}

static const char *judge(const cn_self_test_answer *answers, uint64_t sum)
{
    uint32_t mixed[ITEMS];
    mix(mixed);
    for (int item = 0; item < ITEMS; item++) {
        const char *fault = judge_item(&answers[item], item, mixed[item]);
        if (fault)
            return fault;
        sum -= (uint64_t)mixed[item] * given.multiplier;
    }
    return sum == 0 ? NULL : "atomic sums";
}

static cornu_status examine(cn_arena *arena, cn_error *error)
{
    cn_device *device = arena->device;
    cn_self_test_answer answers[ITEMS];
    uint64_t sum = 0;
    cn_buffer *answered = cn_arena_buffer(arena, sizeof answers);
    cn_buffer *summed = cn_arena_upload(arena, &sum, sizeof sum);
    cn_buffer_fill(device, answered, 0, sizeof answers);
    cn_launch_self_test(device, (cn_grid){.x = 1, .group_size = ITEMS}, given, answered, summed);
    CN_TRY(cn_buffer_read(device, answered, 0, answers, sizeof answers, error));
    CN_TRY(cn_buffer_read(device, summed, 0, &sum, sizeof sum, error));
    const char *fault = judge(answers, sum);
    if (fault)
        return cn_fail(error, CORNU_ERROR_DEVICE, "%s computes wrongly: it fails a test of %s",
                       device->info.identifier, fault);
    return CORNU_OK;
}

static cornu_status run(cn_device *device, cn_error *error)
{
    const size_t budget = device->budget;
    cn_cancel *watched = cn_cancel_watch(NULL);
    cn_arena arena = {device};
    device->budget = SIZE_MAX;
    const cornu_status status = examine(&arena, error);
    cn_arena_clear(&arena);
    device->budget = budget;
    cn_cancel_watch(watched);
    return status;
}

cornu_status cn_self_test(cn_device *device, cn_error *error)
{
    const cn_device_info *info = &device->info;
    if (info->max_group_size < ITEMS || info->local_memory_bytes < PORTABLE_LOCAL_BYTES)
        return cn_fail(error, CORNU_ERROR_DEVICE,
                       "%s has groups of up to %d with %zu KiB, and the kernels need %d with %d",
                       info->identifier, info->max_group_size, info->local_memory_bytes >> 10,
                       ITEMS, PORTABLE_LOCAL_BYTES >> 10);
    /* CUDA has nothing to compile, and loading the kernel shows whether this build suits it. */
    if (info->kind == CN_CUDA)
        return run(device, error);
    const cn_cache_key key =
        cn_cache_key_of(info, "self-test passed", cn_kernel_self_test.program->source);
    void *passed = cn_cache_load(key, &(size_t){0});
    const bool has_passed = passed != NULL;
    free(passed);
    if (has_passed)
        return CORNU_OK;
    CN_TRY(run(device, error));
    cn_cache_store(key, "", 0);
    return CORNU_OK;
}
