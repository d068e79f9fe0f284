/* Times SURF and the metric on two RGB images of one size, which a file holds as bare pixels:
 *   bench_similarity DEVICE THREADS FILE WIDTH HEIGHT POINTS
 * It finds the threshold that gives the first image that many points, and prints JSON. Times are
 * medians in ms, and count the processor's time where one CPU thread does all the work. */
#include "similarity/metric.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { REPEATS = 15 };

static cn_error error;
static cn_device *device;
static clockid_t stopwatch;
static uint8_t *pixels[CN_SIDES];
static cn_byte_image resident;
static cn_surf *surf;
static cn_comparer *comparer;
static cn_similarity similarity;

static void check(cornu_status status)
{
    if (status != CORNU_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(stopwatch, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* After a run to warm up. */
static void print_time(const char *name, void (*work)(void))
{
    double times[REPEATS + 1];
    for (int i = 0; i <= REPEATS; i++) {
        const double began = now_ms();
        work();
        check(cn_device_finish(device, &error));
        times[i] = now_ms() - began;
    }
    qsort(times + 1, REPEATS, sizeof *times, ascending);
    printf("\"%s\": %.4f, ", name, times[1 + REPEATS / 2]);
}

static void find_points(void)
{
    check(cn_surf_find(surf, CN_REFERENCE, resident, &error));
}

static void upload_and_find_points(void)
{
    cn_buffer_write(device, (cn_buffer *)resident.samples, 0, pixels[0], resident.samples->bytes);
    find_points();
}

static void compare_one_more(void)
{
    check(cn_comparer_compare_rgb(comparer, pixels[1], resident.width, resident.height, &similarity,
                                  &error));
}

static void compare_pair(void)
{
    check(cn_comparer_set_rgb(comparer, pixels[0], resident.width, resident.height, &error));
    compare_one_more();
}

/* Leaves `surf` with the options that it gives. */
static cn_surf_options options_for(int points)
{
    cn_surf_options options = {0, CN_SURF_MAX_POINTS, (float)CN_SURF_RATIO};
    for (float low = 0.1f, high = 10000; high > 1.01f * low;) {
        options.threshold = sqrtf(low * high);
        cn_surf_release(surf);
        surf = cn_surf_create(device, options);
        check(surf ? CORNU_OK : cn_out_of_memory(&error));
        find_points();
        cn_matches found;
        check(cn_surf_match(surf, &found, &error));
        *(found.keypoints[CN_REFERENCE] > points ? &low : &high) = options.threshold;
    }
    return options;
}

static void load(const char *path, size_t bytes)
{
    FILE *file = fopen(path, "rbe");
    for (int side = 0; side < CN_SIDES; side++) {
        pixels[side] = malloc(bytes);
        if (!file || !pixels[side] || fread(pixels[side], 1, bytes, file) != bytes)
            check(cn_fail(&error, CORNU_ERROR_FILE, "cannot read two images from %s", path));
    }
    fclose(file);
}

int main(int argc, char **argv)
{
    if (argc != 7) {
        fputs("usage: bench_similarity DEVICE THREADS FILE WIDTH HEIGHT POINTS\n", stderr);
        return EXIT_FAILURE;
    }
    const cn_device_options wanted = {argv[1], (int)strtol(argv[2], NULL, 10), .simd_level = -1};
    check(cn_device_open(&wanted, &device, &error));
    const bool is_alone = device->info.kind == CN_CPU && wanted.threads == 1;
    stopwatch = is_alone ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
    resident =
        (cn_byte_image){NULL, (int)strtol(argv[4], NULL, 10), (int)strtol(argv[5], NULL, 10), 3};
    const size_t bytes = (size_t)resident.width * (size_t)resident.height * 3;
    load(argv[3], bytes);
    cn_arena arena = {device};
    resident.samples = cn_arena_upload(&arena, pixels[0], bytes);
    const cn_surf_options options = options_for((int)strtol(argv[6], NULL, 10));
    check(cn_comparer_create_with(device, options, &comparer, &error));

    putchar('{');
    print_time("surf", find_points);
    print_time("surf_from_host", upload_and_find_points);
    print_time("pair", compare_pair);
    print_time("one_more", compare_one_more);
    printf("\"threshold\": %.9g, \"distance\": %.12f, \"points\": %d, \"matches\": %d}\n",
           options.threshold, similarity.histogram_distance, similarity.reference_keypoints,
           similarity.matches);
    cn_comparer_release(comparer);
    cn_surf_release(surf);
    cn_arena_clear(&arena);
    cn_device_release(device);
    return EXIT_SUCCESS;
}
