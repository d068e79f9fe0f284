/* Streaks, labels and regions against a flood fill of the whole volume. */
#include "core/arithmetic.h"
#include "harness.h"
#include "holo/threshold/labels.h"
#include "holo/threshold/regions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 19, HEIGHT = 11, PLANES = 43, PIXELS = WIDTH * HEIGHT, VOXELS = PIXELS * PLANES };

static const float threshold = 0.2f;
static const cn_depths far_away = {PLANES, 1000, 1};
static float volume[VOXELS], minimum[PIXELS];

/* Each dark voxel's label by definition; 0 elsewhere. */
static int wanted[VOXELS];

static bool is_dark(int voxel)
{
    return volume[voxel] < threshold;
}

/* Half of the pixels stay clear, so that the minimum image falls into several patches. */
static void make_volume(double dark_share)
{
    uint64_t seed = 5;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        const bool clear = random_uniform(&seed) < 0.45;
        minimum[pixel] = 1;
        for (int voxel = pixel; voxel < VOXELS; voxel += PIXELS) {
            const bool dark = !clear && random_uniform(&seed) < dark_share;
            volume[voxel] = (float)((dark ? 0 : 0.5) + 0.19 * random_uniform(&seed));
            minimum[pixel] = fminf(minimum[pixel], volume[voxel]);
        }
    }
}

static void flood(const float *values, int planes, int *labels, int start, int label)
{
    static int stack[VOXELS];
    const int strides[] = {1, WIDTH, PIXELS}, sizes[] = {WIDTH, HEIGHT, planes};
    int height = 0;
    labels[stack[height++] = start] = label;
    while (height > 0) {
        const int at = stack[--height];
        for (int side = 0; side < 6; side++) {
            const int axis = side / 2, sign = side % 2 ? 1 : -1, next = at + sign * strides[axis];
            const int place = at / strides[axis] % sizes[axis] + sign;
            if (place >= 0 && place < sizes[axis] && values[next] < threshold && !labels[next])
                labels[stack[height++] = next] = label;
        }
    }
}

static int flood_all(const float *values, int planes, int *labels)
{
    int count = 0;
    memset(labels, 0, (size_t)planes * PIXELS * sizeof(int));
    for (int at = 0; at < planes * PIXELS; at++)
        if (values[at] < threshold && !labels[at])
            flood(values, planes, labels, at, ++count);
    return count;
}

static int label_by_patches(void)
{
    int patches[PIXELS], count = 0;
    memset(wanted, 0, sizeof wanted);
    for (int patch = flood_all(minimum, 1, patches); patch > 0; patch--)
        for (int voxel = 0, last_plane = -3; voxel < VOXELS; voxel++)
            if (is_dark(voxel) && patches[voxel % PIXELS] == patch) {
                count += voxel / PIXELS - last_plane > 2;
                last_plane = voxel / PIXELS;
                wanted[voxel] = count;
            }
    return count;
}

static cn_streaks gather(cn_arena *arena, int chunk, uint32_t capacity)
{
    cn_streaks streaks = cn_streaks_create(arena, WIDTH, HEIGHT, far_away, capacity);
    assert_ok(cn_streaks_begin(&streaks, cn_arena_upload(arena, minimum, sizeof minimum), threshold,
                               0, &test_error));
    for (int first = 0; first < PLANES; first += chunk) {
        const int count = CN_MIN(chunk, PLANES - first);
        const float *planes = volume + (size_t)first * PIXELS;
        cn_streaks_add(&streaks, cn_arena_upload(arena, planes, count * sizeof minimum), first,
                       count);
    }
    assert_ok(cn_streaks_finish(&streaks, &test_error));
    return streaks;
}

/* The streaks hold each dark voxel once, and their sets are the wanted ones. */
static void check_labels(cn_arena *arena, cn_labelling labelling, int label_count)
{
    const cn_streaks streaks = gather(arena, 9, VOXELS);
    const cn_labels labels = cn_labels_create(arena, VOXELS, labelling, 1);
    assert_ok(cn_labels_run(&labels, &streaks, &test_error));
    cn_streak *records = download(streaks.records, streaks.count * sizeof *records);
    uint32_t *roots = download(labels.roots, streaks.count * sizeof *roots);

    int sets = 0, voxels_left = 0;
    for (int voxel = 0; voxel < VOXELS; voxel++)
        voxels_left += is_dark(voxel);
    for (uint32_t i = 0; i < streaks.count; i++) {
        const cn_streak *root = &records[roots[i]];
        sets += roots[i] == i;
        for (int plane = records[i].first; plane <= records[i].last; plane++, voxels_left--)
            assert_int_equal(wanted[plane * PIXELS + records[i].pixel],
                             wanted[root->first * PIXELS + root->pixel]);
    }
    assert_int_equal(voxels_left, 0);
    assert_int_equal(sets, label_count);
    free(roots);
    free(records);
}

DEVICE_TEST(labels_in_3d_are_those_of_a_flood_fill)
{
    make_volume(0.55);
    check_labels(arena, CN_LABEL_3D, flood_all(volume, PLANES, wanted));
}

DEVICE_TEST(labels_in_2d_split_patches_at_two_empty_planes)
{
    make_volume(0.08);
    check_labels(arena, CN_LABEL_2D, label_by_patches());
}

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(cn_region));
}

static cn_region *sorted_regions(cn_arena *arena, int chunk, int count)
{
    const cn_streaks streaks = gather(arena, chunk, VOXELS);
    const cn_labels labels = cn_labels_create(arena, VOXELS, CN_LABEL_3D, 1);
    cn_regions regions = cn_regions_create(arena, VOXELS, (uint32_t)count);
    assert_ok(cn_labels_run(&labels, &streaks, &test_error));
    assert_ok(cn_regions_measure(&regions, &streaks, labels.roots, 0, &test_error));
    assert_int_equal(regions.count, count);
    cn_region *records = download(regions.records, count * sizeof *records);
    qsort(records, (size_t)count, sizeof *records, by_bytes);
    return records;
}

static double tenengrad_at(int voxel)
{
    const int x = voxel % WIDTH, y = voxel / WIDTH % HEIGHT;
    const float *plane = volume + (voxel - voxel % PIXELS);
    double across = 0, down = 0;
    for (int i = 0; i < 9; i++) {
        const int dx = i % 3 - 1, dy = i / 3 - 1;
        const double value =
            plane[CN_CLAMP(y + dy, 0, HEIGHT - 1) * WIDTH + CN_CLAMP(x + dx, 0, WIDTH - 1)];
        across += value * dx * (2 - abs(dy));
        down += value * dy * (2 - abs(dx));
    }
    return (across * across + down * down) / 64;
}

static double focus_of(int label)
{
    double weight = 0, moment = 0;
    for (int plane = 0; plane < PLANES; plane++)
        for (int voxel = plane * PIXELS; voxel < (plane + 1) * PIXELS; voxel++) {
            const double term = wanted[voxel] == label ? pow(tenengrad_at(voxel), 4) : 0;
            weight += term;
            moment += term * plane;
        }
    return moment / weight;
}

static bool matches(const cn_region *region, int label, double focus)
{
    const double plane = (double)region->moment / (double)region->weight;
    if (fabs(plane - focus) > 2e-3)
        return false;
    const int *labels = wanted + lround(plane) * PIXELS;
    uint64_t sums[6] = {0};
    for (uint64_t pixel = 0; pixel < PIXELS; pixel++) {
        const uint64_t x = pixel % WIDTH, y = pixel / WIDTH;
        const uint64_t terms[] = {1, x, y, x * x, x * y, y * y};
        for (int i = 0; i < 6; i++)
            sums[i] += labels[pixel] == label ? terms[i] : 0;
    }
    return memcmp(sums, &region->section, sizeof sums) == 0;
}

DEVICE_TEST(each_region_has_its_focus_and_section)
{
    make_volume(0.55);
    const int count = flood_all(volume, PLANES, wanted);
    cn_region *regions = sorted_regions(arena, PLANES, count);
    for (int label = 1; label <= count; label++) {
        const double focus = focus_of(label);
        int found = 0;
        for (int i = 0; i < count; i++)
            found += matches(&regions[i], label, focus);
        assert_int_equal(found, 1);
    }
    free(regions);
}

DEVICE_TEST(regions_do_not_depend_on_the_chunk)
{
    make_volume(0.55);
    const int count = flood_all(volume, PLANES, wanted);
    cn_region *whole = sorted_regions(arena, PLANES, count);
    cn_region *singly = sorted_regions(arena, 1, count);
    assert_memory_equal(whole, singly, count * sizeof *whole);
    free(singly);
    free(whole);
}

DEVICE_TEST(too_many_streaks_are_counted_and_not_written)
{
    make_volume(0.55);
    const cn_streaks streaks = gather(arena, 9, 100);
    assert_in_range(streaks.count, 101, 100 + PIXELS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_in_3d_are_those_of_a_flood_fill),
        cmocka_unit_test(labels_in_2d_split_patches_at_two_empty_planes),
        cmocka_unit_test(each_region_has_its_focus_and_section),
        cmocka_unit_test(regions_do_not_depend_on_the_chunk),
        cmocka_unit_test(too_many_streaks_are_counted_and_not_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
