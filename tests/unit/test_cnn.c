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
    scene made = {.design = {.template = {.layers = {{.z = 0.1}},
                                          .layer_count = 1,
                                          .boundary = boundary,
                                          .dt = 0.2},
                             .width = width,
                             .height = height},
                  .cells = cells,
                  .input = random_floats(cells, 1),
                  .state = random_floats(cells, 2),
                  .bias = random_floats(cells, 3),
                  .mask = random_floats(cells, 4)};
    uint64_t seed = 5;
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
        const int reach = CN_MAX(abs(i / 7 - 3), abs(i % 7 - 3));
        made.design.template.layers->feedback[i] =
            reach <= radius ? random_uniform(&seed) - 0.4 : 0;
        made.design.template.layers->control[i] =
            reach <= 2 - radius % 2 ? random_uniform(&seed) - 0.5 : 0;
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
        return plane[(y + 3 * height) % height * width + (x + 3 * width) % width];
    if (boundary.kind == CN_BOUNDARY_FIXED && (x < 0 || y < 0 || x >= width || y >= height))
        return boundary.value;
    return plane[CN_CLAMP(y, 0, height - 1) * width + CN_CLAMP(x, 0, width - 1)];
}

static void find_slopes(const scene *given, const double *u, const double *x, double *slopes)
{
    const cn_network_design *design = &given->design;
    for (int cell = 0; cell < (int)given->cells; cell++) {
        double slope = design->template.layers->z + given->bias[cell] - x[cell];
        for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
            const int column = cell % design->width + i % 7 - 3;
            const int row = cell / design->width + i / 7 - 3;
            slope += design->template.layers->feedback[i] *
                     fmin(fmax(value_at(design, x, column, row), -1), 1);
            slope += design->template.layers->control[i] * value_at(design, u, column, row);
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
    cn_network network;
    assert_ok(cn_network_create(&arena, &given->design, &network, &test_error));
    if (given->design.strip_rows && !given->design.steps_plainly && device->info.kind != CN_CPU)
        assert_int_not_equal(network.strips.steps, 0);
    cn_network_inputs inputs = {.input = signal_of(&arena, given, given->input),
                                .previous = signal_of(&arena, given, given->mask),
                                .bias = signal_of(&arena, given, given->bias)};
    for (int i = 0; i < given->design.template.layer_count; i++)
        inputs.states[i] = signal_of(&arena, given, i % 2 ? given->input : given->state);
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
        *template = (cn_template){.layers = {{.z = 8}},
                                  .layer_count = 1,
                                  .boundary = template->boundary,
                                  .dt = i == 2 ? 0.5 : 1};
        template->boundary.value = -1;
        assert_ok(cn_matrix_parse("1 1 1  1 1 1  1 1 1", template->layers->feedback, &test_error));
        for (size_t cell = 0; cell < given.cells; cell++)
            given.state[cell] = cell ? -1 : 1, given.bias[cell] = 0;
        given.design.watches = true;
        given.design.tolerance = 1e-4;
        const int steps = assert_same_as_plain(arena->device, given, 2000);
        assert_in_range(steps, width / 2, 1000);
        free_scene(&given);
    }
}

#define JSON(...) #__VA_ARGS__

// clang-format off
/* Each form that has strips. */
static const char *const strip_templates[] = {
    JSON({"A": [0.3, -0.2, 0.1, 0.5, 1.1, -0.4, 0.2, 0.6, -0.1]}),
    JSON({"layers": [
        {"A": [0.3, -0.2, 0.1, 0.5, 1.1, -0.4, 0.2, 0.6, -0.1],
         "terms": [{"weights": -1, "of": "y2"}]},
        {"A": [0.1, 0.4, -0.3, 0.2, 0.9, 0.5, -0.6, 0.3, 0.2], "tau": 2,
         "terms": [{"weights": 0.7, "of": "y1"}]}]}),
    JSON({"A": 0.5, "terms": [{"weights": [1, -2, 3, 4, 0, -1, 2, -3, 1], "of": "y", "minus": "y",
        "points": [[-1, 0], [0.1, 0], [0.5, 0.1], [1, 0.1]]}]}),
    JSON({"A": 0.5, "terms": [{"weights": [1, -2, 3, 4, 0, -1, 2, -3, 1], "of": "x", "minus": "x",
        "points": [[-2, 0], [-1, 0], [0, 0.1], [1, 0], [2, 0]],
        "times_argument": true}]})};
// clang-format on

DEVICE_TEST(strips_equal_plain_steps)
{
    static const int sizes[][3] = {{7, 3, 40}, {105, 61, 19}, {224, 13, 7}, {330, 70, 31}};
    /* Without shuffles, the last two forms add only seconds of building to the second. */
    const size_t forms = arena->device->info.is_gpu ? CN_COUNT(strip_templates) : 2;
    for (size_t i = 0; i < forms * (small_cases_only() ? 1 : 2 * CN_COUNT(sizes)); i++) {
        const int *size = sizes[i / forms / 2];
        scene given = random_scene(size[0], size[1], 1, boundaries[0]);
        cn_template *template = &given.design.template;
        assert_ok(cn_template_parse(strip_templates[i % forms], NULL, template, &test_error));
        template->dt = 0.2;
        template->boundary = boundaries[i / forms % 2];
        given.design.strip_rows = size[2];
        assert_same_as_plain(arena->device, given, small_cases_only() ? 12 : 24);
        free_scene(&given);
    }
}

/* Terms of every kind and shape. Each reads the layer before its own, or u. */
static scene layered_scene(int width, int height, int layers, int radius, int number)
{
    static const cn_template_function functions[] = {
        {0},
        {3, true, {-0.25, 0.5, 1}, {0.5, -0.25, 0.75}},
        {4, false, {-0.5, 0, 0.25, 1}, {0.5, 0, -0.5, 0.25}},
        {5, false, {-2, -0.5, 0, 0.5, 2}, {0, 0, 1, 0, 0}}};
    scene made = random_scene(width, height, CN_MIN(radius, 1), boundaries[number % 3]);
    cn_template *template = &made.design.template;
    uint64_t seed = (uint64_t)number;
    template->layer_count = layers;
    template->output_layer = layers - 1;
    template->term_count = CN_MAX(layers, 3);
    for (int i = 0; i < template->term_count; i++) {
        cn_template_term *term = &template->terms[i];
        const int layer = i % layers, kind = (number + i) % 4;
        *term = (cn_template_term){.layer = layer,
                                   .source = {CN_SIGNAL_OUTPUT, (layer + layers - 1) % layers},
                                   .centre = {CN_SIGNAL_OUTPUT, layer},
                                   .argument = (number / 2 + i) % 3,
                                   .function = functions[kind],
                                   .times_argument = kind == 3 || (kind == 2 && number % 8 < 4)};
        if (layers == 1 && i == 1)
            term->source = (cn_template_signal){number % 2 ? CN_SIGNAL_INPUT : CN_SIGNAL_STATE};
        for (int j = 0; j < CN_TEMPLATE_WEIGHTS; j++) {
            const int dx = abs(j % 7 - 3), dy = abs(j / 7 - 3);
            if (CN_MAX(dx, dy) <= radius && (number % 5 > 1 || dx * dy == 0))
                term->weights[j] = (random_uniform(&seed) - 0.5) / (1 + radius * radius);
        }
    }
    return made;
}

DEVICE_TEST(layered_tiles_equal_plain_steps)
{
    static const int sizes[][2] = {{5, 3},    {141, 70}, {1, 1},  {2, 71},
                                   {128, 48}, {270, 5},  {61, 66}};
    /* OpenCL on a CPU takes seconds to build each variant, and they differ only in size. */
    static const int all[] = {1, 3, 1, 6, 1, 2, 1, 2}, few[] = {1, 3, 1, 3, 1, 4, 1, 3};
    const cn_device_info *info = &arena->device->info;
    const int *layers = info->kind == CN_OPENCL && !info->is_gpu ? few : all;
    for (int i = 0; i < (small_cases_only() ? 2 : 40); i++) {
        const int *size = sizes[small_cases_only() ? 0 : i % CN_COUNT(sizes)];
        scene given =
            layered_scene(size[0], size[1], layers[i % 8], i % 11 < 6 ? 1 : i % 11 % 4, i);
        given.design.steps_per_visit = i % 2 ? 0 : 2 + i % 5;
        given.design.has_mask = i % 9 == 4;
        given.design.has_16_bit_state = i % 9 == 7;
        given.design.template.is_binary = i % 10 == 5;
        assert_same_as_plain(arena->device, given, small_cases_only() ? 2 : 11);
        free_scene(&given);
    }
}

/* A peak spreads from a corner. All is at rest before the delayed input makes it. */
DEVICE_TEST(resting_layered_tiles_wake)
{
    const int width = small_cases_only() ? 9 : 280, height = small_cases_only() ? 3 : 100;
    scene given = random_scene(width, height, 1, boundaries[1]);
    assert_ok(cn_template_parse(
        "{\"A\": 1, \"dt\": 1, \"terms\": [{\"weights\": 1, \"of\": \"u\", \"delay\": 1}, "
        "{\"weights\": [1, 1, 1, 1, 0, 1, 1, 1, 1], \"of\": \"y\", \"minus\": \"y\", "
        "\"steps\": [[1, 0], [2, 2]]}]}",
        NULL, &given.design.template, &test_error));
    for (size_t cell = 0; cell < given.cells; cell++) {
        given.state[cell] = -1, given.bias[cell] = given.mask[cell] = 0;
        given.input[cell] = cell ? 0 : 2;
    }
    const int delay = small_cases_only() ? 2 : 60;
    given.design.template.terms->delay = delay;
    given.design.watches = true;
    given.design.tolerance = 1e-4;
    const int steps = assert_same_as_plain(arena->device, given, 2000);
    assert_in_range(steps, delay + width, delay + width + 30);
    free_scene(&given);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(states_follow_the_equation),
                                       cmocka_unit_test(many_steps_per_visit_equal_plain_steps),
                                       cmocka_unit_test(hardware_effects_equal_plain_steps),
                                       cmocka_unit_test(resting_tiles_change_nothing),
                                       cmocka_unit_test(strips_equal_plain_steps),
                                       cmocka_unit_test(layered_tiles_equal_plain_steps),
                                       cmocka_unit_test(resting_layered_tiles_wake)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
