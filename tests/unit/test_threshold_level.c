/* The survey's sums against their definition, and the choice of a threshold from them. */
#include "core/arithmetic.h"
#include "harness.h"
#include "holo/threshold/level.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 45, HEIGHT = 19, PIXELS = WIDTH * HEIGHT };

static double mask_tenengrad(const float *minimum, int x, int y, double threshold)
{
    double across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            const int at = CN_CLAMP(y + dy, 0, HEIGHT - 1) * WIDTH + CN_CLAMP(x + dx, 0, WIDTH - 1);
            const double inside = minimum[at] < threshold;
            across += inside * dx * (dy ? 1 : 2) / 8;
            down += inside * dy * (dx ? 1 : 2) / 8;
        }
    return across * across + down * down;
}

static cn_level_sums measure(cn_arena *arena, const float *minimum, const float *sharpness)
{
    const size_t bytes = PIXELS * sizeof(float);
    const cn_projection projection = {.device = arena->device,
                                      .width = WIDTH,
                                      .height = HEIGHT,
                                      .minimum = cn_arena_upload(arena, minimum, bytes),
                                      .sharpness = cn_arena_upload(arena, sharpness, bytes)};
    const cn_level_finder finder = cn_level_finder_create(arena, WIDTH, HEIGHT);
    cn_level_sums sums;
    assert_ok(cn_level_measure(&finder, &projection, &sums, &test_error));
    return sums;
}

DEVICE_TEST(the_sums_follow_their_definition)
{
    float minimum[PIXELS], sharpness[PIXELS];
    uint64_t seed = 3;
    for (int i = 0; i < PIXELS; i++) {
        minimum[i] = (float)(1.1 * random_uniform(&seed));
        sharpness[i] = (float)(0.2 * random_uniform(&seed));
    }
    double wanted[CN_SUM_KINDS][CN_LEVELS] = {{0}};
    for (int i = 0; i < PIXELS; i++) {
        wanted[CN_SUM_DARK][CN_MIN((int)(minimum[i] * CN_LEVELS), CN_LEVELS - 1)]++;
        for (int level = 0; level < CN_LEVELS; level++) {
            const double gradient =
                mask_tenengrad(minimum, i % WIDTH, i / WIDTH, (level + 1.0) / CN_LEVELS);
            wanted[CN_SUM_MERIT][level] += gradient * sharpness[i];
            wanted[CN_SUM_EDGES][level] += gradient > 0;
            wanted[CN_SUM_GRADIENT][level] += gradient;
        }
    }
    const cn_level_sums sums = measure(arena, minimum, sharpness);
    assert_close(sums.of[CN_SUM_MERIT], wanted[CN_SUM_MERIT], CN_LEVELS, 1e-6, "merit");
    assert_close(sums.of[CN_SUM_EDGES], wanted[CN_SUM_EDGES], CN_LEVELS, 0, "edges");
    assert_close(sums.of[CN_SUM_GRADIENT], wanted[CN_SUM_GRADIENT], CN_LEVELS, 0, "gradient");
    assert_close(sums.of[CN_SUM_DARK], wanted[CN_SUM_DARK], CN_LEVELS, 0, "dark");
    assert_float_equal(cn_level_choose(&sums).speckle, 0.1, 0.01);
}

/* A cone whose sides are sharp only where the amplitude is near 0.4. */
DEVICE_TEST(the_threshold_lies_just_outside_the_sharp_edge)
{
    float minimum[PIXELS], sharpness[PIXELS];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const int i = y * WIDTH + x;
            minimum[i] = (float)fmin(hypot(x - 20, y - 9) / 8, 1);
            sharpness[i] = fabs(minimum[i] - 0.4) < 0.15 ? 0.1f : 0.001f;
        }
    const cn_level_sums sums = measure(arena, minimum, sharpness);
    const cn_threshold_level level = cn_level_choose(&sums);
    assert_true(level.threshold > 0.4 && level.threshold < 0.6);
    assert_float_equal(level.edge, 0.1, 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sums_follow_their_definition),
        cmocka_unit_test(the_threshold_lies_just_outside_the_sharp_edge)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
