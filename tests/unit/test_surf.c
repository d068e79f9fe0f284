/* Each stage of SURF against a plain definition in doubles, which sums pixels one by one. */
#include "core/arithmetic.h"
#include "harness.h"
#include "similarity/surf/order.h"
#include "similarity/surf/stages.h"

#include <math.h>
#include <stdlib.h>

enum { THRESHOLD = 5, MOST_PIXELS = 311 * 267, MOST_POINTS = 2048 };

typedef struct picture {
    int width, height;
    double values[MOST_PIXELS];
} picture;

static picture octaves[CN_OCTAVES];
static uint8_t scene[MOST_PIXELS];

/* Discs of all sizes on top of one another, with noise, so that no two responses are equal. */
static void paint_scene(int width, int height)
{
    uint64_t seed = 7;
    for (int i = 0; i < width * height; i++)
        scene[i] = (uint8_t)(100 + 20 * random_uniform(&seed));
    for (int disc = 0; disc < width * height / 300; disc++) {
        const double x = width * random_uniform(&seed), y = height * random_uniform(&seed);
        const double radius = 3 + 300.0 / (disc + 8), grey = 235 * random_uniform(&seed);
        for (int row = 0; row < height; row++)
            for (int column = 0; column < width; column++)
                if ((column - x) * (column - x) + (row - y) * (row - y) < radius * radius)
                    scene[row * width + column] = (uint8_t)(grey + 20 * random_uniform(&seed));
    }
    for (int octave = 0; octave < CN_OCTAVES; octave++) {
        picture *binned = &octaves[octave];
        binned->width = width >> octave;
        binned->height = height >> octave;
        for (int y = 0; y < binned->height << octave; y++)
            for (int x = 0; x < binned->width << octave; x++)
                binned->values[(y >> octave) * binned->width + (x >> octave)] +=
                    ldexp(scene[y * width + x], -2 * octave);
    }
}

static cn_integral integrate_scene(cn_arena *arena)
{
    const int width = octaves->width, height = octaves->height;
    const cn_byte_image image = {cn_arena_upload(arena, scene, (size_t)width * height), width,
                                 height, 1};
    cn_integral integral = {0};
    cn_integrate(arena, image, &integral);
    return integral;
}

static void check_integral(cn_arena *arena, int width, int height)
{
    const size_t bytes = (size_t)width * height * 3;
    uint8_t *rgb = malloc(bytes);
    uint64_t seed = 3;
    for (size_t i = 0; i < bytes; i++)
        rgb[i] = (uint8_t)(256 * random_uniform(&seed));
    cn_integral integral = {0};
    cn_integrate(arena, (cn_byte_image){cn_arena_upload(arena, rgb, bytes), width, height, 3},
                 &integral);
    const int stride = integral.shape.stride;
    uint32_t *sums = download(integral.sums, sizeof *sums * stride * (height + 1));
    for (int y = 0; y <= height; y++)
        for (int x = 0; x <= width; x++) {
            const uint32_t *at = &sums[y * stride + x];
            if (!x || !y) {
                assert_int_equal(*at, 0);
                continue;
            }
            const uint8_t *pixel = &rgb[((size_t)(y - 1) * width + x - 1) * 3];
            const double grey = 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
            assert_true(fabs(at[0] - at[-1] - at[-stride] + at[-stride - 1] - grey) < 1);
        }
    free(sums);
    free(rgb);
}

DEVICE_TEST(the_integral_sums_the_grey_pixels)
{
    check_integral(arena, 2071, 1);
    check_integral(arena, small_cases_only() ? 7 : 4099, small_cases_only() ? 33 : 131);
}

/* The determinant of the Hessian; `trace` gets its trace. */
static double response(const picture *image, int x, int y, int layer, double *trace)
{
    const int lobe = 3 + 2 * layer, reach = 3 * lobe / 2;
    double xx = 0, yy = 0, xy = 0;
    for (int v = -reach; v <= reach; v++)
        for (int u = -reach; u <= reach; u++) {
            const double value = image->values[(y + v) * image->width + x + u];
            xx += abs(v) >= lobe ? 0 : abs(u) > lobe / 2 ? value : -2 * value;
            yy += abs(u) >= lobe ? 0 : abs(v) > lobe / 2 ? value : -2 * value;
            xy += abs(u) > lobe || abs(v) > lobe || !u || !v ? 0 : u * v > 0 ? value : -value;
        }
    *trace = xx + yy;
    return (xx * yy - 0.81 * xy * xy) / pow(3 * lobe, 4);
}

static double volume(const double a[3], const double b[3], const double c[3])
{
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* Of the 27 values round `at`, by Cramer's rule. */
static bool is_peak(const double *at, const int steps[3], double offset[3])
{
    for (int i = 0; i < 27; i++)
        if (at[(i % 3 - 1) * steps[0] + (i / 3 % 3 - 1) * steps[1] + (i / 9 - 1) * steps[2]] > *at)
            return false;
    double fall[3], h[3][3];
    for (int i = 0; i < 3; i++) {
        const int a = steps[i];
        fall[i] = (at[-a] - at[a]) / 2;
        for (int j = 0; j < 3; j++) {
            const int b = steps[j];
            h[i][j] = i == j ? at[a] + at[-a] - 2 * *at
                             : (at[a + b] + at[-a - b] - at[a - b] - at[b - a]) / 4;
        }
    }
    for (int i = 0; i < 3; i++) {
        offset[i] = volume(fall, h[(i + 1) % 3], h[(i + 2) % 3]) / volume(h[0], h[1], h[2]);
        if (!(fabs(offset[i]) < 1))
            return false;
    }
    return true;
}

static cn_keypoint wanted_points[MOST_POINTS];
static int wanted_count;

static void find_points(int octave)
{
    static double layers[4 * MOST_PIXELS];
    const picture *image = &octaves[octave];
    const int width = image->width, steps[] = {1, width, MOST_PIXELS}, size = 1 << octave;
    double trace, offset[3];
    for (int layer = 0; layer < 4; layer++)
        for (int y = 13; y < image->height - 13; y++)
            for (int x = 13; x < width - 13; x++)
                layers[layer * MOST_PIXELS + y * width + x] = response(image, x, y, layer, &trace);
    for (int layer = 1; layer < 3; layer++)
        for (int y = 14; y < image->height - 14; y++)
            for (int x = 14; x < width - 14; x++) {
                const double *at = &layers[layer * MOST_PIXELS + y * width + x];
                if (*at <= THRESHOLD || !is_peak(at, steps, offset))
                    continue;
                response(image, x, y, layer, &trace);
                assert_true(wanted_count < MOST_POINTS);
                wanted_points[wanted_count++] =
                    (cn_keypoint){(float)((x + offset[0] + 0.5) * size - 0.5),
                                  (float)((y + offset[1] + 0.5) * size - 0.5),
                                  (float)(1.2 + 0.8 * (layer + offset[2])) * (float)size,
                                  (float)*at, trace < 0 ? CN_BRIGHT : 0};
            }
}

static bool are_alike(cn_keypoint a, cn_keypoint b)
{
    return fabsf(a.x - b.x) + fabsf(a.y - b.y) + fabsf(a.scale - b.scale) < 0.01f &&
           fabsf(a.strength / b.strength - 1) < 1e-4f && !((a.place ^ b.place) & CN_BRIGHT);
}

DEVICE_TEST(the_detector_finds_every_peak_and_no_other)
{
    const cn_integral integral = integrate_scene(arena);
    cn_peaks peaks = {0};
    cn_detect(arena, &integral, THRESHOLD, &peaks);
    uint32_t *count = download(peaks.count, sizeof *count);
    assert_true(wanted_count >= 3);
    assert_int_equal(*count, wanted_count);
    cn_keypoint *got = download(peaks.points, *count * sizeof *got);
    for (const cn_keypoint *wanted = wanted_points; wanted < wanted_points + *count; wanted++) {
        int alike = 0;
        for (uint32_t i = 0; i < *count; i++)
            alike += are_alike(got[i], *wanted);
        if (alike != 1)
            fail_msg("%d points at %g, %g of scale %g", alike, wanted->x, wanted->y, wanted->scale);
    }
    free(got);
    free(count);
}

static void haar(cn_keypoint point, double angle, double u, double v, double side, double slope[2])
{
    const int x = (int)floor(point.x + 1 + point.scale * (u * cos(angle) - v * sin(angle)));
    const int y = (int)floor(point.y + 1 + point.scale * (u * sin(angle) + v * cos(angle)));
    const int reach = (int)lround(side * point.scale / 2);
    slope[0] = slope[1] = 0;
    if (x < reach || y < reach || x + reach > octaves->width || y + reach > octaves->height)
        return;
    for (int row = y - reach; row < y + reach; row++)
        for (int column = x - reach; column < x + reach; column++) {
            slope[0] += (column < x ? -1 : 1) * scene[row * octaves->width + column];
            slope[1] += (row < y ? -1 : 1) * scene[row * octaves->width + column];
        }
}

static double gaussian(double u, double v, double width)
{
    return exp(-(u * u + v * v) / (2 * width * width));
}

static double orientation(cn_keypoint point)
{
    double sums[64][2] = {0}, slope[2];
    for (int v = -5; v <= 5; v++)
        for (int u = -5; u <= 5; u++) {
            haar(point, 0, u, v, 4, slope);
            const double angle = atan2(slope[1], slope[0]), weight = gaussian(u, v, 2.5);
            for (int i = 0; i < 64 && hypot(u, v) < 6; i++)
                if (fabs(remainder(angle - i * CN_PI / 32, 2 * CN_PI)) < CN_PI / 6) {
                    sums[i][0] += weight * slope[0];
                    sums[i][1] += weight * slope[1];
                }
        }
    const double *best = sums[0];
    for (int i = 1; i < 64; i++)
        if (hypot(sums[i][0], sums[i][1]) > hypot(best[0], best[1]))
            best = sums[i];
    return atan2(best[1], best[0]);
}

static void describe(cn_keypoint point, double numbers[CN_DESCRIPTOR])
{
    const double angle = orientation(point);
    double squares = 0, slope[2];
    for (int region = 0; region < 16; region++) {
        const int row = region / 4;
        const double x = region % 4 - 1.5, y = row - 1.5;
        double *sums = &numbers[(size_t)region * 4];
        for (int v = -4; v <= 4; v++)
            for (int u = -4; u <= 4; u++) {
                haar(point, angle, 5 * x + u, 5 * y + v, 2, slope);
                const double weight = gaussian(u, v, 2.5) * gaussian(x, y, 1.5);
                const double turned[] = {slope[0] * cos(angle) + slope[1] * sin(angle),
                                         slope[1] * cos(angle) - slope[0] * sin(angle)};
                for (int i = 0; i < 4; i++)
                    sums[i] += weight * (i < 2 ? turned[i] : fabs(turned[i - 2]));
            }
        for (int i = 0; i < 4; i++)
            squares += sums[i] * sums[i];
    }
    for (int i = 0; i < CN_DESCRIPTOR; i++)
        numbers[i] /= sqrt(squares);
}

DEVICE_TEST(descriptors_follow_their_definition)
{
    const int count = small_cases_only() ? 3 : CN_BLOCK - 4;
    cn_keypoint points[CN_BLOCK] = {0};
    for (int i = 0; i < count; i++)
        points[i] = wanted_points[wanted_count - 1 - i * (wanted_count / count)];
    const cn_integral integral = integrate_scene(arena);
    const size_t bytes = sizeof(float) * CN_BLOCK * CN_DESCRIPTOR;
    cn_buffer *descriptors = poisoned_buffer(arena, bytes);
    cn_describe(arena->device, &integral, cn_arena_upload(arena, points, sizeof points), 1,
                descriptors);
    float *got = download(descriptors, bytes);
    int inexact = 0; /* a sample half-way between two pixels may round the other way */
    for (int point = 0; point < CN_BLOCK; point++) {
        double wanted[CN_DESCRIPTOR] = {0}, squares = 0;
        if (point < count)
            describe(points[point], wanted);
        for (int i = 0; i < CN_DESCRIPTOR; i++)
            squares += pow(got[i * CN_BLOCK + point] - wanted[i], 2);
        assert_true(sqrt(squares) < 0.02);
        inexact += sqrt(squares) > 1e-5;
    }
    assert_true(inexact <= 1 + count / 10);
    free(got);
}

static cn_descriptors random_descriptors(cn_arena *arena, cn_blocks blocks, float **numbers)
{
    const size_t count = (size_t)blocks.all * CN_BLOCK * CN_DESCRIPTOR;
    *numbers = random_floats(count, count);
    return (cn_descriptors){cn_arena_upload(arena, *numbers, count * sizeof(float)), blocks};
}

static void check_nearest(cn_arena *arena, cn_blocks sought, cn_blocks offered)
{
    float *a, *b;
    cn_surf_neighbours neighbours = {0};
    cn_find_nearest(arena, random_descriptors(arena, sought, &a),
                    random_descriptors(arena, offered, &b), &neighbours);
    cn_nearest *got = download(neighbours.nearest, sizeof *got * CN_BLOCK * sought.all);
    for (int i = 0; i < sought.all * CN_BLOCK; i++) {
        cn_nearest wanted = {0, 0, -1};
        for (int j = 0; j < offered.all * CN_BLOCK; j++) {
            if ((i / CN_BLOCK < sought.dark) != (j / CN_BLOCK < offered.dark))
                continue;
            double dot = 0;
            for (int k = 0; k < CN_DESCRIPTOR * CN_BLOCK; k += CN_BLOCK)
                dot += (double)a[CN_DESCRIPTOR_AT(i) + k] * b[CN_DESCRIPTOR_AT(j) + k];
            if (dot > wanted.best)
                wanted = (cn_nearest){(float)dot, wanted.best, j};
            else if (dot > wanted.second)
                wanted.second = (float)dot;
        }
        assert_int_equal(got[i].point, wanted.point);
        assert_true(fabsf(got[i].best - wanted.best) + fabsf(got[i].second - wanted.second) <
                    1e-4f);
    }
    free(got);
    free(a);
    free(b);
}

DEVICE_TEST(the_two_nearest_of_a_kind_are_found)
{
    check_nearest(arena, (cn_blocks){1, 2}, (cn_blocks){0, 1});
    if (!small_cases_only())
        check_nearest(arena, (cn_blocks){2, 3}, (cn_blocks){19, 22});
}

static void the_strongest_are_kept_in_order_of_place(void **state)
{
    (void)state;
    cn_keypoint found[5 + 2 * CN_BLOCK] = {{.strength = 9, .place = CN_BRIGHT | 3},
                                           {.strength = 2, .place = 900000},
                                           {.strength = 7, .place = 70000},
                                           {.strength = 1, .place = 1},
                                           {.strength = 2, .place = 300}};
    cn_keypoint ordered[CN_COUNT(found)];
    const cn_blocks blocks = cn_order_keypoints(found, 5, 3, ordered);
    assert_true(blocks.dark == 1 && blocks.all == 2);
    assert_true(ordered[0].place == 300 && ordered[1].place == 70000 && ordered[2].strength == 0);
    assert_true(ordered[CN_BLOCK].strength == 9 && ordered[CN_BLOCK + 1].strength == 0);
}

int main(void)
{
    paint_scene(small_cases_only() ? 79 : 311, small_cases_only() ? 41 : 267);
    for (int octave = 0; octave < CN_OCTAVES; octave++)
        find_points(octave);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_integral_sums_the_grey_pixels),
        cmocka_unit_test(the_detector_finds_every_peak_and_no_other),
        cmocka_unit_test(descriptors_follow_their_definition),
        cmocka_unit_test(the_two_nearest_of_a_kind_are_found),
        cmocka_unit_test(the_strongest_are_kept_in_order_of_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
