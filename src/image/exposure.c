#include "image/exposure.h"

#include "core/arithmetic.h"
#include "image/exposure.cl.h"
#include "io/samples.h"

#include <math.h>
#include <stdlib.h>

enum { PATCH = 9, MIDDLE = 4, PLACES = 4, MOST_ACROSS = 48, FEWEST_PATCHES = 36 };

/* A pattern must exceed both: a share of the light, and standard errors. */
static const double LEAST_PATTERN = 0.003, LEAST_SIGNIFICANCE = 6;

/* Beyond this gain, a place's rounding and noise do more harm than its loss. */
static const double MOST_GAIN = 10;

/* Deviations are less sure than means, so they set a gain only where they differ by more. */
static const double DEVIATION_MARGIN = 1.15;

static const int place_in_patch[PATCH] = {3, 2, 3, 1, 0, 1, 3, 2, 3};
static const double pixels_of_place[PLACES] = {1, 2, 2, 4};

static int patches_along(int length)
{
    return CN_CLAMP((length - 2) / 2, 0, MOST_ACROSS);
}

/* As in exposure_patches. */
static int patch_middle(int index, int count, int length)
{
    return 2 + 2 * (index * ((length - 2) / 2) / count);
}

static size_t patch_count(const cn_photometer *meter)
{
    return (size_t)meter->columns * (size_t)meter->rows;
}

cornu_status cn_photometer_create(cn_arena *arena, int width, int height, cn_photometer *meter,
                                  cn_error *error)
{
    *meter =
        (cn_photometer){arena->device, width, height, patches_along(width), patches_along(height)};
    const size_t values = PATCH * patch_count(meter) + 1;
    meter->patches = cn_arena_buffer(arena, values * sizeof(float));
    meter->light = calloc(values, sizeof(float));
    meter->dark = calloc(values, sizeof(float));
    return meter->light && meter->dark ? CORNU_OK : cn_out_of_memory(error);
}

void cn_photometer_clear(cn_photometer *meter)
{
    free(meter->light);
    free(meter->dark);
}

static cornu_status sample(const cn_photometer *meter, const cn_buffer *image, float *values,
                           cn_error *error)
{
    if (patch_count(meter) == 0)
        return CORNU_OK;
    cn_launch_exposure_patches(meter->device, (cn_grid){.x = meter->columns, .y = meter->rows},
                               image, meter->width, meter->height, meter->columns, meter->rows,
                               meter->patches);
    return cn_buffer_read(meter->device, meter->patches, 0, values,
                          PATCH * patch_count(meter) * sizeof *values, error);
}

cornu_status cn_photometer_take_dark(cn_photometer *meter, const cn_buffer *dark, cn_error *error)
{
    return sample(meter, dark, meter->dark, error);
}

/* Sums over the patches that hold only numbers. A place's pixels lie evenly round the middle, so
 * their mean differs from it by the pattern alone, whatever the slope of the light. */
typedef struct moments {
    double patches, magnitude, dark, top, at_top;
    double means[PLACES], squares[PLACES];         /* of single pixels */
    double mean_squares[PLACES], products[PLACES]; /* of a place's mean, and it times the middle */
} moments;

static void add_patch(moments *sums, const float *light, const float *dark)
{
    double totals[PLACES] = {0}, squares[PLACES] = {0};
    for (int i = 0; i < PATCH; i++) {
        totals[place_in_patch[i]] += light[i];
        squares[place_in_patch[i]] += (double)light[i] * light[i];
    }
    if (!isfinite(totals[0] + totals[1] + totals[2] + totals[3]))
        return;
    sums->patches++;
    sums->dark += dark[MIDDLE];
    for (int place = 0; place < PLACES; place++) {
        const double mean = totals[place] / pixels_of_place[place];
        sums->means[place] += mean;
        sums->squares[place] += squares[place] / pixels_of_place[place];
        sums->mean_squares[place] += mean * mean;
        sums->products[place] += mean * light[MIDDLE];
    }
    static const int cell[PLACES] = {MIDDLE, MIDDLE + 1, MIDDLE + 3, MIDDLE + 4};
    for (int place = 0; place < PLACES; place++) {
        const double recorded = (double)light[cell[place]] + dark[cell[place]];
        sums->magnitude += fabsf(light[cell[place]]);
        sums->at_top = recorded > sums->top + 0.5 ? 1 : sums->at_top + (recorded > sums->top - 0.5);
        sums->top = CN_MAX(sums->top, recorded);
    }
}

static bool differs_from_middle(const moments *sums, int place)
{
    const double count = sums->patches, difference = (sums->means[place] - sums->means[0]) / count;
    const double square =
        (sums->mean_squares[place] - 2 * sums->products[place] + sums->mean_squares[0]) / count;
    const double error = sqrt(fmax(square - difference * difference, 0) / count);
    return fabs(difference) >
           fmax(LEAST_SIGNIFICANCE * error, LEAST_PATTERN * sums->magnitude / (PLACES * count));
}

/* A black level that was not subtracted shows as a faint place that varies too little. */
static cn_mosaic_map map_of(const float *light, size_t patches, const double means[PLACES])
{
    /* Absolute ones, which a hot pixel hardly moves. */
    double deviations[PLACES] = {0};
    for (size_t i = 0; i < PATCH * patches; i++) {
        const int place = place_in_patch[i % PATCH];
        if (isfinite(light[i]))
            deviations[place] += fabs(light[i] - means[place]) / pixels_of_place[place];
    }
    int best = 0;
    for (int place = 1; place < PLACES; place++)
        best = means[place] > means[best] ? place : best;
    cn_mosaic_map map;
    for (int place = 0; place < PLACES; place++) {
        const double by_means = means[best] / means[place],
                     by_deviations = deviations[best] / deviations[place];
        const double gain = by_deviations > DEVIATION_MARGIN * by_means ? by_deviations : by_means;
        const bool is_usable = by_means > 0 && gain <= MOST_GAIN;
        map.gains[place] = is_usable ? (float)gain : 0;
        map.offsets[place] = is_usable ? (float)(means[best] - gain * means[place]) : 0;
    }
    return map;
}

static void judge(const float *light, const float *dark, size_t patches, cn_exposure *exposure)
{
    moments sums = {.top = -INFINITY};
    for (size_t i = 0; i < patches; i++)
        add_patch(&sums, light + PATCH * i, dark + PATCH * i);
    *exposure = (cn_exposure){0};
    const double count = sums.patches;
    if (count < FEWEST_PATCHES)
        return;
    double means[PLACES], deviations[PLACES];
    for (int place = 0; place < PLACES; place++) {
        means[place] = sums.means[place] / count;
        deviations[place] =
            sqrt(fmax(sums.squares[place] / count - means[place] * means[place], 0));
        exposure->mean += means[place] / PLACES;
        exposure->deviation += deviations[place] / PLACES;
        exposure->has_pattern |= differs_from_middle(&sums, place);
    }
    const double spread = deviations[0] * deviations[3];
    exposure->is_known = true;
    exposure->magnitude = sums.magnitude / (PLACES * count);
    exposure->correlation = spread > 1e-12 * means[0] * means[3]
                                ? (sums.products[3] / count - means[0] * means[3]) / spread
                                : 0;
    exposure->dark = sums.dark / count;
    exposure->top = sums.top;
    exposure->top_share = sums.at_top / (PLACES * count);
    exposure->has_pattern &= exposure->mean > 0;
    if (exposure->has_pattern)
        exposure->map = map_of(light, patches, means);
}

cornu_status cn_photometer_measure(cn_photometer *meter, const cn_buffer *light,
                                   cn_exposure *exposure, cn_error *error)
{
    CN_TRY(sample(meter, light, meter->light, error));
    judge(meter->light, meter->dark, patch_count(meter), exposure);
    return CORNU_OK;
}

cornu_status cn_exposure_of(const cornu_array *frame, cn_exposure *exposure, cn_error *error)
{
    const int width = (int)frame->shape[CORNU_WIDTH], height = (int)frame->shape[CORNU_HEIGHT];
    const int columns = patches_along(width), rows = patches_along(height);
    const size_t patches = (size_t)columns * (size_t)rows;
    float *values = calloc(2 * PATCH * patches + 1, sizeof *values), *next = values;
    if (!values)
        return cn_out_of_memory(error);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            for (int i = 0; i < PATCH; i++) {
                const size_t y = (size_t)patch_middle(row, rows, height) + i / 3 - 1;
                const size_t x = (size_t)patch_middle(column, columns, width) + i % 3 - 1;
                *next++ = (float)cn_sample_value(frame->dtype, frame->data, y * (size_t)width + x);
            }
    judge(values, next, patches, exposure);
    free(values);
    return CORNU_OK;
}

void cn_remove_pattern(cn_device *device, cn_mosaic_map map, int width, int height,
                       cn_buffer *light)
{
    const cn_grid pixels = {.x = width, .y = height};
    cn_launch_mosaic_level(device, pixels, light, width, map);
    if (map.gains[0] * map.gains[1] * map.gains[2] * map.gains[3] == 0)
        cn_launch_mosaic_fill(device, pixels, light, width, height, map);
}
