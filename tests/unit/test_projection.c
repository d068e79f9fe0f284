/* The projection's maps equal their definition. Amplitudes are small whole numbers, so that sums
 * are exact and ties are common. */
#include "core/arithmetic.h"
#include "harness.h"
#include "holo/projection.h"

#include <math.h>
#include <stdlib.h>

enum { PLANES = 5, FIRST_CHUNK = 2 };

static float tenengrad(const float *plane, int width, int height, int x, int y)
{
    float across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            const float value =
                plane[CN_CLAMP(y + dy, 0, height - 1) * width + CN_CLAMP(x + dx, 0, width - 1)];
            across += value * (float)(dx * (2 - abs(dy))) / 8;
            down += value * (float)(dy * (2 - abs(dx))) / 8;
        }
    }
    return across * across + down * down;
}

static void check_maps(const cn_projection *maps, const float *amplitudes)
{
    const int width = maps->width, height = maps->height;
    const size_t pixels = (size_t)width * (size_t)height, bytes = pixels * sizeof(float);
    float *minimum = download(maps->minimum, bytes), *sharpness = download(maps->sharpness, bytes);
    int32_t *minimum_plane = download(maps->minimum_plane, bytes);
    int32_t *sharpness_plane = download(maps->sharpness_plane, bytes);
    for (int pixel = 0; pixel < width * height; pixel++) {
        float least = INFINITY, sharpest = -1;
        int least_plane = -1, sharpest_plane = -1;
        for (int index = 0; index < PLANES; index++) {
            const float *plane = amplitudes + index * pixels;
            const float sharp = tenengrad(plane, width, height, pixel % width, pixel / width);
            least_plane = plane[pixel] < least ? index : least_plane;
            sharpest_plane = sharp > sharpest ? index : sharpest_plane;
            least = fminf(least, plane[pixel]);
            sharpest = fmaxf(sharpest, sharp);
        }
        if (minimum[pixel] != least || minimum_plane[pixel] != least_plane ||
            sharpness[pixel] != sharpest || sharpness_plane[pixel] != sharpest_plane)
            fail_msg("%dx%d differs at %d, %d", width, height, pixel % width, pixel / width);
    }
    free(minimum);
    free(sharpness);
    free(minimum_plane);
    free(sharpness_plane);
}

/* The second volume must not remember the first. */
static void check(cn_arena *arena, int width, int height)
{
    const size_t pixels = (size_t)width * (size_t)height, bytes = pixels * sizeof(float);
    const cn_projection maps = cn_projection_create(arena, width, height);
    for (int volume = 0; volume < 2; volume++) {
        float *amplitudes = random_floats(pixels * PLANES, pixels + volume);
        for (size_t i = 0; i < pixels * PLANES; i++)
            amplitudes[i] = floorf(4 * amplitudes[i] + 4);
        cn_projection_add(&maps, cn_arena_upload(arena, amplitudes, FIRST_CHUNK * bytes), 0,
                          FIRST_CHUNK);
        const cn_buffer *rest = cn_arena_upload(arena, amplitudes + FIRST_CHUNK * pixels,
                                                (PLANES - FIRST_CHUNK) * bytes);
        cn_projection_add(&maps, rest, FIRST_CHUNK, PLANES - FIRST_CHUNK);
        check_maps(&maps, amplitudes);
        free(amplitudes);
    }
}

DEVICE_TEST(maps_of_any_size_in_chunks)
{
    check(arena, 1, 1);
    check(arena, 3, 5);
    check(arena, 33, 19);
    if (small_cases_only())
        return;
    check(arena, 64, 8);
    check(arena, 1025, 17);
    check(arena, 2079, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(maps_of_any_size_in_chunks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
