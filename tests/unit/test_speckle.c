/* Speckle contrast and the flow models, against their definitions in double precision. */
#include "core/arithmetic.h"
#include "harness.h"
#include "speckle/results.h"
#include "speckle/window/windows.h"

#include <math.h>
#include <stdlib.h>

static const cn_recipe plain = {CN_CONTRAST, .lost_samples = 1, .inverse_beta = 1, .flow_scale = 1};

typedef struct scene {
    cn_window_plan plan;
    cn_recipe recipe;
    float *values, *dark;
    float missing; /* values from here up come as NaN, as after a repair */
} scene;

/* Noise over the type's whole range, a patch that barely varies at its top, one that is flat there,
 * a black one, and below that stripes of both extremes. Each holds whole windows of up to 15. */
static float value_at(cornu_dtype dtype, int window, int x, int y, uint64_t *seed)
{
    const double top = dtype == CORNU_UINT8 ? 255 : 65535, share = random_uniform(seed);
    const int side = CN_CLAMP(window + 2, 12, 17);
    if (y < side && x < 2 * side)
        return (float)(x < side ? 0 : top);
    if (y < 2 * side && x < side)
        return (float)(y % 2 * top);
    const double value =
        y < side && x < 3 * side ? top * (1 - 0.1 * share) : (top + 1) * share * share;
    return (float)(dtype == CORNU_FLOAT32 ? value : floor(value));
}

static double defined_contrast(const scene *given, int last_frame, int x, int y)
{
    const cn_window_plan *plan = &given->plan;
    const int width = plan->format.width, height = plan->format.height, radius = plan->window / 2;
    double count = 0, mean = 0, deviations = 0;
    for (int frame = last_frame - plan->run + 1; frame <= last_frame; frame++)
        for (int row = CN_MAX(y - radius, 0); row <= CN_MIN(y + radius, height - 1); row++)
            for (int at = CN_MAX(x - radius, 0); at <= CN_MIN(x + radius, width - 1); at++) {
                const double value = given->values[(frame * height + row) * width + at];
                if (value >= given->missing)
                    return NAN;
                const double light = value - given->dark[row * width + at], step = light - mean;
                mean += step / ++count;
                deviations += step * (light - mean);
            }
    const cn_recipe *recipe = &given->recipe;
    const double variance =
        deviations / (count - recipe->lost_samples) - recipe->gain * mean - recipe->dark_variance;
    return mean > 0 && mean >= recipe->least_mean ? sqrt(fmax(variance, 0)) / mean : NAN;
}

static cn_buffer *upload_frames(cn_arena *arena, const scene *given, int first, int frames)
{
    const cn_image_format format = given->plan.format;
    const size_t pixels = (size_t)format.width * format.height, count = pixels * frames;
    const float *values = given->values + first * pixels;
    if (format.dtype == CORNU_FLOAT32)
        return cn_arena_upload(arena, values, count * sizeof *values);
    uint16_t *packed = malloc(count * sizeof *packed);
    for (size_t i = 0; i < count; i++)
        if (format.dtype == CORNU_UINT8)
            ((uint8_t *)packed)[i] = (uint8_t)values[i];
        else
            packed[i] = (uint16_t)values[i];
    cn_buffer *buffer = cn_arena_upload(arena, packed, count * cn_dtype_size(format.dtype));
    free(packed);
    return buffer;
}

static cn_buffer *upload_repaired(cn_arena *arena, const scene *given, int frame)
{
    const size_t pixels = (size_t)given->plan.format.width * given->plan.format.height;
    float *values = malloc(pixels * sizeof *values);
    for (size_t i = 0; i < pixels; i++) {
        const float value = given->values[frame * pixels + i];
        values[i] = value >= given->missing ? NAN : value;
    }
    cn_buffer *buffer = cn_arena_upload(arena, values, pixels * sizeof *values);
    free(values);
    return buffer;
}

static void compare_map(const scene *given, int frame, const float *got, double tolerance)
{
    const cn_image_format format = given->plan.format;
    /* The definition is slow for large windows. */
    const int stride = given->plan.window > 15 ? 37 : 1;
    for (int pixel = 0; pixel < format.width * format.height; pixel += stride) {
        const int x = pixel % format.width, y = pixel / format.width;
        const double wanted = defined_contrast(given, frame, x, y);
        if (isnan(wanted) ? !isnan(got[pixel]) : !(fabs(got[pixel] - wanted) <= tolerance * wanted))
            fail_msg("%dx%d %s, window %d, run %d: frame %d has %.9g at (%d, %d), not %.9g",
                     format.width, format.height, cornu_dtype_name(format.dtype),
                     given->plan.window, given->plan.run, frame, got[pixel], x, y, wanted);
    }
}

static void compare(cn_arena *arena, cn_window_plan plan, cn_recipe recipe, double tolerance)
{
    const cn_image_format format = plan.format;
    const int pixels = format.width * format.height;
    scene given = {plan, recipe, calloc((size_t)format.frames * pixels, sizeof(float)),
                   calloc(pixels, sizeof(float)), plan.takes_floats ? 254 : INFINITY};
    uint64_t seed = 5;
    for (int i = 0; i < format.frames * pixels; i++)
        given.values[i] =
            value_at(format.dtype, plan.window, i % format.width, i % pixels / format.width, &seed);
    cn_windows windows = cn_windows_create(arena, plan);
    for (int i = 0; plan.has_dark && i < pixels; i++)
        given.dark[i] = (float)(1 + random_uniform(&seed));
    if (plan.has_dark)
        cn_buffer_write(arena->device, windows.dark, 0, given.dark, pixels * sizeof(float));

    const int batch = windows.takes_batches ? format.frames : 1;
    for (int first = 0; first < format.frames; first += batch) {
        const size_t bytes = (size_t)batch * pixels * sizeof(float);
        cn_buffer *results = cn_arena_buffer(arena, bytes);
        cn_buffer_fill(arena->device, results, 0xbf800000u, bytes); /* -1, as NaN is a result */
        assert_true(cn_windows_are_due(&windows) == (first + 1 >= plan.run));
        if (plan.takes_floats)
            cn_windows_run_floats(&windows, upload_repaired(arena, &given, first), recipe, results);
        else
            assert_ok(cn_windows_run(&windows, upload_frames(arena, &given, first, batch), batch,
                                     recipe, results, &test_error));
        float *got = download(results, bytes);
        for (int i = 0; i < batch && first + 1 >= plan.run; i++)
            compare_map(&given, first + i, got + (size_t)i * pixels, tolerance);
        free(got);
    }
    free(given.values);
    free(given.dark);
}

static cn_window_plan plan_for(cornu_dtype dtype, int width, int height, int window, int run)
{
    return (cn_window_plan){{dtype, run + 1 + (run > 1), height, width, 1}, window, run};
}

DEVICE_TEST(integers_are_summed_exactly)
{
    /* Width, height and window. Beyond 1024 columns a GPU needs a second strip. */
    static const int cases[][3] = {{52, 19, 7},    {52, 19, 5},    {53, 17, 7},  {44, 14, 3},
                                   {7, 7, 7},      {50, 21, 9},    {8, 70, 7},   {86, 16, 5},
                                   {1102, 15, 13}, {1027, 16, 15}, {60, 50, 41}, {1040, 130, 127},
                                   {12, 7, 7},     {640, 61, 7},   {332, 40, 5}};
    for (size_t i = 0; i < (small_cases_only() ? 3 : CN_COUNT(cases)); i++)
        for (cornu_dtype dtype = CORNU_UINT8; dtype <= CORNU_UINT16; dtype++)
            compare(arena, plan_for(dtype, cases[i][0], cases[i][1], cases[i][2], 1), plain, 4e-7);
}

DEVICE_TEST(packed_sums_do_not_overflow)
{
    /* Width and height. Beyond 496 columns a GPU needs a second strip. */
    static const int sizes[][2] = {{56, 35}, {4, 3}, {496, 16}, {500, 101}};
    for (int window = small_cases_only() ? 15 : 9; window <= 15; window += 2)
        for (size_t i = 0; i < (small_cases_only() ? 1 : CN_COUNT(sizes)); i++)
            for (cornu_dtype dtype = CORNU_UINT8; dtype <= CORNU_UINT16; dtype++)
                compare(arena, plan_for(dtype, sizes[i][0], sizes[i][1], window, 1), plain, 4e-7);
}

DEVICE_TEST(runs_of_frames_slide)
{
    compare(arena, plan_for(CORNU_UINT16, 41, 15, 1, 5), plain, 4e-7);
    compare(arena, plan_for(CORNU_UINT8, 41, 15, 1, 2), plain, 4e-7);
    compare(arena, plan_for(CORNU_UINT16, 41, 15, 3, 4), plain, 2e-6);
    compare(arena, plan_for(CORNU_FLOAT32, 41, 15, 1, 5), plain, 1e-6);
    compare(arena, plan_for(CORNU_FLOAT32, 41, 15, 5, 3), plain, 2e-6);
}

DEVICE_TEST(floats_keep_their_precision)
{
    compare(arena, plan_for(CORNU_FLOAT32, 45, 17, 7, 1), plain, 2e-6);
    if (!small_cases_only())
        compare(arena, plan_for(CORNU_UINT16, 140, 131, 129, 1), plain, 4e-6);
}

DEVICE_TEST(corrections_and_masks_apply_on_every_path)
{
    cn_recipe recipe = plain;
    recipe.lost_samples = 0;
    recipe.gain = 0.25f;
    recipe.dark_variance = 2;
    recipe.least_mean = 60.01f;
    compare(arena, plan_for(CORNU_UINT8, 44, 19, 7, 1), recipe, 2e-5);
    compare(arena, plan_for(CORNU_UINT8, 44, 19, 9, 1), recipe, 2e-5);
    static const int shapes[][2] = {{3, 1}, {1, 9}, {3, 2}};
    for (size_t i = 0; i < CN_COUNT(shapes); i++) {
        cn_window_plan plan = plan_for(CORNU_UINT8, 45, 17, shapes[i][0], shapes[i][1]);
        plan.has_dark = true;
        plan.takes_floats = true;
        compare(arena, plan, recipe, 1e-3);
    }
}

static double defined_model(int model, double x)
{
    switch (model) {
    case CN_SIMPLE:
        return 1 / x;
    case CN_BANDYOPADHYAY:
        return (expm1(-2 * x) + 2 * x) / (2 * x * x);
    case CN_FERCHER_BRIERS:
        return -expm1(-2 * x) / (2 * x);
    default:
        return (expm1(-2 * x * x) + sqrt(2 * CN_PI) * x * erf(sqrt(2) * x)) / (2 * x * x);
    }
}

static double bisect_model(int model, double k)
{
    double low = 1e-6, high = 1e15;
    for (int i = 0; i < 48; i++) {
        const double middle = sqrt(low * high);
        *(defined_model(model, middle) > k ? &low : &high) = middle;
    }
    return low;
}

DEVICE_TEST(models_are_inverted_over_the_whole_range)
{
    enum { SOLVABLE = 1000, COUNT = SOLVABLE + 4 };
    float squares[COUNT] = {[SOLVABLE] = 0, NAN, 1, 7};
    for (int i = 0; i < SOLVABLE; i++)
        squares[i] = i < 100 ? powf(0.75f, (float)(i + 1)) : (float)(i - 99) / 900.5f;
    for (int model = 0; model < CN_CONTRAST; model++) {
        cn_recipe recipe = plain;
        recipe.result = model;
        cn_buffer *map = cn_arena_upload(arena, squares, sizeof squares);
        cn_apply_recipe(arena->device, recipe, COUNT, 1, map);
        float *got = download(map, sizeof squares);
        for (int i = 0; i < SOLVABLE; i++)
            if (!(fabs(got[i] / bisect_model(model, squares[i]) - 1) < 2e-6))
                fail_msg("model %d gives %.9g for %.9g, not %.9g", model, got[i], squares[i],
                         bisect_model(model, squares[i]));
        assert_true(isnan(got[SOLVABLE]) && isnan(got[SOLVABLE + 1]));
        assert_float_equal(got[SOLVABLE + 2], model == CN_SIMPLE ? 1 : 0, 1e-6);
        assert_float_equal(got[SOLVABLE + 3], model == CN_SIMPLE ? 1.0 / 7 : 0, 1e-6);
        free(got);
    }
}

DEVICE_TEST(a_long_mean_does_not_drift)
{
    const float maps[2][3] = {{0.1f, NAN, NAN}, {0.1f, 3, NAN}};
    cn_buffer *buffers[] = {cn_arena_upload(arena, maps[0], sizeof maps[0]),
                            cn_arena_upload(arena, maps[1], sizeof maps[1])};
    cn_mean mean = cn_mean_create(arena, 3, 1);
    for (int i = 0; i < (small_cases_only() ? 10 : 1000); i++)
        cn_mean_add(&mean, buffers[i % 2]);
    cn_mean_take(&mean, buffers[0]);
    float *got = download(buffers[0], sizeof maps[0]);
    assert_true(fabsf(got[0] - 0.1f) < 2e-8f && fabsf(got[1] - 3) < 5e-7f && isnan(got[2]));
    free(got);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(integers_are_summed_exactly),
                                       cmocka_unit_test(packed_sums_do_not_overflow),
                                       cmocka_unit_test(runs_of_frames_slide),
                                       cmocka_unit_test(floats_keep_their_precision),
                                       cmocka_unit_test(corrections_and_masks_apply_on_every_path),
                                       cmocka_unit_test(models_are_inverted_over_the_whole_range),
                                       cmocka_unit_test(a_long_mean_does_not_drift)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
