/* Every way of stepping a cellular network gives what its equation says. */
#include "cnn/network.h"
#include "core/arithmetic.h"
#include "harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct scene {
    cn_network_design design;
    size_t cells;
    float *input, *state, *bias, *mask;
} scene;

static const cn_boundary boundaries[] = {
    {CN_BOUNDARY_FIXED, -0.75}, {CN_BOUNDARY_ZERO_FLUX, 0}, {CN_BOUNDARY_PERIODIC, 0}};

static scene random_scene(int width, int height, int radius, cn_boundary boundary)
{
    const size_t cells = (size_t)width * (size_t)height;
    scene made = {.design = {.template = {.z = 0.1, .boundary = boundary, .dt = 0.2},
                             .width = width,
                             .height = height},
                  .cells = cells,
                  .input = random_floats(cells, 1),
                  .state = random_floats(cells, 2),
                  .bias = random_floats(cells, 3),
                  .mask = random_floats(cells, 4)};
    uint64_t seed = 5;
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
        const int reach = CN_MAX(abs(i / 5 - 2), abs(i % 5 - 2));
        made.design.template.feedback[i] = reach <= radius ? random_uniform(&seed) - 0.4 : 0;
        made.design.template.control[i] = reach <= 2 - radius % 2 ? random_uniform(&seed) - 0.5 : 0;
    }
    return made;
}

static void free_scene(const scene *given)
{
    free(given->input);
    free(given->state);
    free(given->bias);
    free(given->mask);
}

static double value_at(const cn_network_design *design, const double *plane, int x, int y)
{
    const int width = design->width, height = design->height;
    const cn_boundary boundary = design->template.boundary;
    if (boundary.kind == CN_BOUNDARY_PERIODIC)
        return plane[(y + 2 * height) % height * width + (x + 2 * width) % width];
    if (boundary.kind == CN_BOUNDARY_FIXED && (x < 0 || y < 0 || x >= width || y >= height))
        return boundary.value;
    return plane[CN_CLAMP(y, 0, height - 1) * width + CN_CLAMP(x, 0, width - 1)];
}

static void find_slopes(const scene *given, const double *u, const double *x, double *slopes)
{
    const cn_network_design *design = &given->design;
    for (int cell = 0; cell < (int)given->cells; cell++) {
        double slope = design->template.z + given->bias[cell] - x[cell];
        for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
            const int column = cell % design->width + i % 5 - 2;
            const int row = cell / design->width + i / 5 - 2;
            slope +=
                design->template.feedback[i] * fmin(fmax(value_at(design, x, column, row), -1), 1);
            slope += design->template.control[i] * value_at(design, u, column, row);
        }
        slopes[cell] = design->has_mask && given->mask[cell] > 0 ? 0 : slope;
    }
}

/* The definition. Release with free. */
static double *solve(const scene *given, int steps)
{
    static const double weights[] = {1 / 6.0, 1 / 3.0, 1 / 3.0, 1 / 6.0},
                        reach[] = {0.5, 0.5, 1, 0};
    const size_t cells = given->cells;
    const bool is_rk4 = given->design.is_rk4;
    const double dt = given->design.template.dt;
    double *x = calloc(5 * cells, sizeof *x);
    double *u = x + cells, *start = u + cells, *trial = start + cells, *slopes = trial + cells;
    for (size_t i = 0; i < cells; i++)
        x[i] = given->state[i], u[i] = given->input[i];
    for (int step = 0; step < steps; step++) {
        memcpy(start, x, cells * sizeof *x);
        memcpy(trial, x, cells * sizeof *x);
        for (int stage = 0; stage < (is_rk4 ? 4 : 1); stage++) {
            find_slopes(given, u, trial, slopes);
            for (size_t i = 0; i < cells; i++) {
                x[i] += dt * slopes[i] * (is_rk4 ? weights[stage] : 1);
                trial[i] = start[i] + dt * slopes[i] * reach[stage];
            }
        }
    }
    return x;
}

static cn_signal signal_of(cn_arena *arena, const scene *given, const float *values)
{
    return (cn_signal){cn_arena_upload(arena, values, given->cells * sizeof(float)),
                       {CORNU_FLOAT32, 1, given->design.height, given->design.width, 1}};
}

/* The final states; release with free. A network that watches stops once it has settled. */
static float *simulate(cn_device *device, const scene *given, int *steps)
{
    cn_arena arena = {device};
    cn_network network = cn_network_create(&arena, &given->design);
    cn_network_inputs inputs = {signal_of(&arena, given, given->input),
                                signal_of(&arena, given, given->state),
                                signal_of(&arena, given, given->bias)};
    if (given->design.has_mask)
        inputs.mask = signal_of(&arena, given, given->mask);
    assert_ok(cn_network_begin(&network, &inputs, &test_error));
    const int most = *steps, stride = given->design.watches ? 13 : most;
    bool is_settled = false;
    for (*steps = 0; *steps < most && !is_settled; *steps += stride) {
        cn_network_advance(&network, stride);
        if (given->design.watches)
            assert_ok(cn_network_is_settled(&network, &is_settled, &test_error));
    }
    cn_buffer *states = poisoned_buffer(&arena, given->cells * sizeof(float));
    cn_network_store_state(&network, states);
    float *got = download(states, given->cells * sizeof(float));
    cn_arena_clear(&arena);
    return got;
}

/* Gives the steps taken. */
static int assert_same_as_plain(cn_device *device, scene given, int steps)
{
    int plain_steps = steps;
    float *fast = simulate(device, &given, &steps);
    given.design.steps_plainly = true;
    float *plain = simulate(device, &given, &plain_steps);
    const int width = given.design.width;
    for (int i = 0; i < (int)given.cells; i++)
        if (fast[i] != plain[i])
            fail_msg("%d x %d, boundary %d: cell (%d, %d) is %.9g, not %.9g", width,
                     given.design.height, given.design.template.boundary.kind, i % width, i / width,
                     fast[i], plain[i]);
    assert_int_equal(steps, plain_steps);
    free(fast);
    free(plain);
    return steps;
}

DEVICE_TEST(states_follow_the_equation)
{
    for (int i = 0; i < (small_cases_only() ? 6 : 36); i++) {
        scene given = random_scene(23, 9, i % 3, boundaries[(i + i / 3) % 3]);
        given.design.is_rk4 = (i + i / 18) % 2;
        given.design.has_mask = i / 9 % 2;
        int steps = 3;
        double *wanted = solve(&given, steps);
        float *got = simulate(arena->device, &given, &steps);
        assert_close(got, wanted, given.cells, 1e-6, "states");
        free(got);
        free(wanted);
        free_scene(&given);
    }
}

DEVICE_TEST(many_steps_per_visit_equal_plain_steps)
{
    static const int sizes[][2] = {{5, 3}, {1, 1}, {2, 71}, {131, 1}, {112, 48}, {529, 99}};
    for (size_t size = 0; size < (small_cases_only() ? 1 : CN_COUNT(sizes)); size++)
        for (int i = 0; i < 9; i++) {
            scene given = random_scene(sizes[size][0], sizes[size][1], i % 3, boundaries[i / 3]);
            given.design.steps_per_visit = size % 2 ? 0 : 8 - i % 4;
            assert_same_as_plain(arena->device, given, small_cases_only() ? 3 : 35);
            free_scene(&given);
        }
}

DEVICE_TEST(hardware_effects_equal_plain_steps)
{
    for (int i = 0; i < (small_cases_only() ? 3 : 12); i++) {
        scene given = random_scene(small_cases_only() ? 9 : 141, 53, i % 3, boundaries[i / 4]);
        given.design.has_mask = i % 2;
        given.design.full_signal_range = i % 4 == 0;
        given.design.has_16_bit_state = i % 4 > 1;
        given.design.mismatch = i % 3 == 0 ? 0.1 : 0;
        given.design.is_rk4 = i % 6 == 3;
        assert_same_as_plain(arena->device, given, small_cases_only() ? 2 : 19);
        free_scene(&given);
    }
}

/* A wave starts in one corner, so tiles rest before it comes and after it has passed. */
DEVICE_TEST(resting_tiles_change_nothing)
{
    for (int i = 0; i < (small_cases_only() ? 1 : 3); i++) {
        const int width = small_cases_only() ? 40 : i == 1 ? 801 : 150;
        scene given = random_scene(width,
                                   small_cases_only() ? 3
                                   : i == 1           ? 45
                                                      : 270,
                                   1, boundaries[i]);
        cn_template *template = &given.design.template;
        *template = (cn_template){.z = 8, .boundary = template->boundary, .dt = i == 2 ? 0.5 : 1};
        template->boundary.value = -1;
        assert_ok(cn_matrix_parse("1 1 1  1 1 1  1 1 1", template->feedback, &test_error));
        for (size_t cell = 0; cell < given.cells; cell++)
            given.state[cell] = cell ? -1 : 1, given.bias[cell] = 0;
        given.design.watches = true;
        given.design.tolerance = 1e-4;
        const int steps = assert_same_as_plain(arena->device, given, 2000);
        assert_in_range(steps, width / 2, 1000);
        free_scene(&given);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(states_follow_the_equation),
                                       cmocka_unit_test(many_steps_per_visit_equal_plain_steps),
                                       cmocka_unit_test(hardware_effects_equal_plain_steps),
                                       cmocka_unit_test(resting_tiles_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
