/* The operation `holo.focus`: where along z things come into focus.
 *
 * Out of focus, scattered light is speckle, whose field is Gaussian. In focus it gathers in a few
 * pixels, whether the object absorbs or only delays it. So sharpness is the field's excess
 * kurtosis, which is 0 for speckle of any brightness. */
#include "core/arithmetic.h"
#include "core/text.h"
#include "holo/cone/cone.h"
#include "holo/contrast.h"
#include "holo/focus/curve.h"
#include "holo/focus/moments.cl.h"
#include "holo/focus/outline.h"
#include "holo/usability.h"

#include <math.h>
#include <stdlib.h>

enum { SUMMARY_PORT, CURVE_PORT };
enum { RANGE_PLANES = 201, MAX_PLANES = 20000 };

/* Without a range, planes start this many to the distance at which the finest fringes fill the
 * frame, spread out by a share of their depth, and end at a multiple of that distance. */
enum { PLANES_TO_FILL = 256, FARTHEST_MULTIPLE = 20 };
#define SPREAD 0.018

/* Inside a rim, noise thins out unevenly along z, which varies the sharpness by about this much. */
#define RIM_NOISE 0.04

typedef struct focuser {
    cn_geometry whole, part; /* the part is the middle of the frame, at a size that is fast */
    bool open_ended;
    int count, *planes; /* those of the sweep that are looked at */
    cn_focus_sample *samples;
    float *columns;
    cn_contrast *contrast;
    cn_sweep *sweep; /* NULL in a diverging beam, where the cone serves */
    cn_cone cone;
    cn_rim rim;
    cn_viewer viewer;
    cn_buffer *cropped, *counted, *field, *band_sums, *column_sums;
} focuser;

static int fast_length_within(int length)
{
    static const int lengths[] = {CN_FFT_LENGTHS};
    int best = length / CN_FOCUS_ROWS * CN_FOCUS_ROWS;
    for (size_t i = 0; i < CN_COUNT(lengths) && lengths[i] <= length; i++)
        best = lengths[i];
    return best;
}

/* The distance at which the finest fringes fill the frame. */
static double filling_distance(const cn_geometry *geometry)
{
    const cn_optics *optics = &geometry->optics;
    return CN_MAX(geometry->width, geometry->height) * optics->pixel *
           fmax(optics->pixel / optics->wavelength, 0.25);
}

/* An open-ended search spaces its planes in the equivalent scene. */
static double depth_of(const focuser *self, int plane)
{
    const double z = self->part.planes.first + plane * self->part.planes.step;
    return self->open_ended ? cn_true_depth(&self->part.optics, z) : z;
}

static cornu_status choose_planes(cn_step *step, focuser *self)
{
    const cn_value *z = cn_step_value(step, "z");
    cn_planes *planes = &self->part.planes;
    self->open_ended = !z->known;
    if (self->open_ended) {
        const int side = CN_MAX(self->part.width, self->part.height);
        const double filled = filling_distance(&self->part);
        /* A periodic frame comes back into focus at `side` times that (the Talbot effect). */
        const int multiple = CN_CLAMP(side / 12, 2, FARTHEST_MULTIPLE);
        *planes = (cn_planes){0, filled / PLANES_TO_FILL, PLANES_TO_FILL * multiple + 1};
        cn_step_resolve(
            step, "z",
            (cn_value){.parts = 2, .number = 0, .last = depth_of(self, planes->count - 1)});
    } else {
        const double span = z->last - z->number;
        const double spacing = z->step > 0 ? z->step : span / (RANGE_PLANES - 1);
        if (span > spacing * (MAX_PLANES - 1))
            return cn_fail(step->error, CORNU_ERROR_USAGE, "z: that is more than %d planes",
                           MAX_PLANES);
        *planes = (cn_planes){z->number, spacing, span > 0 ? (int)(span / spacing + 1e-6) + 1 : 1};
    }
    self->planes = calloc((size_t)planes->count, sizeof *self->planes);
    self->samples = calloc((size_t)planes->count, sizeof *self->samples);
    if (!self->planes || !self->samples)
        return cn_out_of_memory(step->error);
    for (int plane = 0; plane < planes->count;
         plane += 1 + (self->open_ended ? (int)(SPREAD * plane) : 0))
        self->planes[self->count++] = plane;
    return CORNU_OK;
}

static cn_geometry periodic_geometry(const cn_step *step, int width, int height)
{
    return (cn_geometry){.optics = cn_optics_of(step),
                         .width = width,
                         .height = height,
                         .padded_width = width,
                         .padded_height = height,
                         .periodic = true,
                         .sensor_pixel = cn_step_value(step, "pixel")->number};
}

/* Near a point source, the whole frame is every object's aperture. So it is padded, not cut. */
static cornu_status create_cone(cn_step *step, focuser *self)
{
    cn_geometry geometry = self->whole;
    if (CN_MAX(geometry.width, geometry.height) > CN_FFT_MAX_LENGTH)
        return cn_fail(
            step->error, CORNU_ERROR_DATA,
            "the hologram is %dx%d; in a diverging beam, a side may have up to %d pixels",
            geometry.width, geometry.height, CN_FFT_MAX_LENGTH);
    geometry.padded_width = cn_fft_fast_length(geometry.width);
    geometry.padded_height = cn_fft_fast_length(geometry.height);
    return cn_cone_create(&step->arena, &geometry, &self->cone, step->error);
}

static cornu_status prepare(cn_step *step, void *state)
{
    focuser *self = state;
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    int width = fast_length_within(format.width), height = fast_length_within(format.height);
    if (width == 0 || height == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "a frame of %dx%d is too small to focus; it needs %d pixels a side",
                       format.width, format.height, CN_FOCUS_ROWS);
    self->whole = periodic_geometry(step, format.width, format.height);
    const cn_optics *optics = &self->whole.optics;
    const cn_value *z = cn_step_value(step, "z");
    CN_TRY(
        cn_check_source(optics, format.width, format.height, z->known ? z->last : 0, step->error));
    if (optics->source_distance > 0) {
        width = format.width;
        height = format.height;
    }
    self->part = periodic_geometry(step, width, height);
    CN_TRY(choose_planes(step, self));
    /* Flattening that spared the fringes of the farthest plane would leave enough of an uneven beam
     * to drown every peak. Focus lies in finer detail. */
    self->whole.planes = (cn_planes){filling_distance(&self->part), 0, 1};
    CN_TRY(cn_contrast_create(step, &self->whole, 0, &self->contrast));
    self->viewer.arena = &step->arena;
    CN_TRY(cn_rim_create(&step->arena, format.width, format.height, &self->rim, step->error));

    const size_t image = (size_t)width * (size_t)height * sizeof(float);
    const size_t columns = (size_t)width * CN_FOCUS_SUMS * sizeof(float);
    self->columns = malloc(columns);
    if (!self->columns)
        return cn_out_of_memory(step->error);
    self->field = cn_arena_buffer(&step->arena, 2 * image);
    self->band_sums = cn_arena_buffer(&step->arena, image / CN_FOCUS_ROWS * CN_FOCUS_SUMS);
    self->column_sums = cn_arena_buffer(&step->arena, columns);
    self->counted = cn_arena_buffer(&step->arena, image / CN_FOCUS_ROWS);
    self->cropped = cn_arena_buffer(&step->arena, image);
    if (optics->source_distance > 0)
        return create_cone(step, self);
    return cn_sweep_create(&step->arena, &self->part, &self->sweep, step->error);
}

static cornu_status measure_plane(cn_step *step, focuser *self, int plane, cn_focus_sample *sample)
{
    const int width = self->part.width, bands = self->part.height / CN_FOCUS_ROWS;
    const cn_optics *optics = &self->part.optics;
    const double z = depth_of(self, plane);
    if (self->sweep)
        cn_sweep_planes(self->sweep, plane, 1, CN_PLANE_COMPLEX, self->field);
    else
        cn_cone_plane_at(&self->cone, z, optics->pixel / cn_magnification(optics, z),
                         CN_PLANE_COMPLEX, 0, self->field);
    cn_launch_focus_band_sums(step->device, (cn_grid){.x = width, .y = bands}, self->field, width,
                              bands, self->counted, self->band_sums);
    cn_launch_focus_column_sums(step->device, (cn_grid){.x = width, .y = CN_FOCUS_SUMS},
                                self->band_sums, width, bands, self->column_sums);
    CN_TRY(cn_buffer_read(step->device, self->column_sums, 0, self->columns,
                          self->column_sums->bytes, step->error));
    double pixels = 0;
    for (int x = 0; x < width; x++)
        pixels += self->columns[CN_SUM_PIXELS * width + x];
    double means[CN_FOCUS_SUMS] = {0};
    for (int sum = 0; sum < CN_FOCUS_SUMS; sum++)
        for (int x = 0; x < width; x++)
            means[sum] += self->columns[sum * width + x] / pixels;

    *sample = (cn_focus_sample){.z = z, .noise = 1};
    const double power = means[CN_SUM_POWER];
    if (!(power > 1e-10 && means[CN_SUM_CHANGE] > 0))
        return CORNU_OK;
    /* Near z = 0 the field is nearly real, and Gaussian noise would count as sharp. */
    const double realness = hypot(means[CN_SUM_SQUARE_RE], means[CN_SUM_SQUARE_IM]) / power;
    sample->sharpness = means[CN_SUM_POWER2] / (power * power) - 2 - realness * realness;
    sample->opacity = means[CN_SUM_BLACK] / means[CN_SUM_POWER2];
    sample->edge = means[CN_SUM_CHANGE2] / (means[CN_SUM_CHANGE] * means[CN_SUM_CHANGE]);
    const double speckle_area = fmax(2 * power / means[CN_SUM_CHANGE], 1);
    sample->noise = 2 * sqrt(speckle_area / pixels) + (self->rim.is_found ? RIM_NOISE : 0);
    return CORNU_OK;
}

static cornu_status give_curve(cn_step *step, const focuser *self)
{
    static const cn_column_spec columns[] = {{"frame", CORNU_COLUMN_INTEGER},
                                             {"z_um", CORNU_COLUMN_REAL},
                                             {"sharpness", CORNU_COLUMN_REAL}};
    cornu_table *curve;
    CN_TRY(cn_step_output_table(step, CURVE_PORT, columns, CN_COUNT(columns), &curve));
    CN_TRY(cn_table_resize(curve, (size_t)self->count, step->error));
    for (int row = 0; row < self->count; row++) {
        curve->columns[0].integers[row] = (int64_t)step->metadata.frame;
        curve->columns[1].reals[row] = (float)self->samples[row].z;
        curve->columns[2].reals[row] = (float)self->samples[row].sharpness;
    }
    return CORNU_OK;
}

/* Near a point source, a thin layer lies far away, and its ends differ in the later digits. */
static cn_label depth_label(double z)
{
    if (z == 0)
        return (cn_label){"0"};
    cn_label label = cn_length_label(z);
    const char *unit;
    const double shown = cn_parse_number(label.text, &unit);
    const double exact = z / pow(10, rint(log10(z / shown)));
    cn_label fuller;
    cn_format(fuller.text, sizeof fuller.text, "%.7g%s", exact, unit);
    return fuller;
}

static cornu_status give_summary(cn_step *step, const cn_focus_verdict *verdict)
{
    static const cn_column_spec columns[] = {
        {"frame", CORNU_COLUMN_INTEGER},  {"z_um", CORNU_COLUMN_REAL},
        {"sharpness", CORNU_COLUMN_REAL}, {"z_min_um", CORNU_COLUMN_REAL},
        {"z_max_um", CORNU_COLUMN_REAL},  {"suggestion", CORNU_COLUMN_TEXT}};
    cornu_table *summary;
    CN_TRY(cn_step_output_table(step, SUMMARY_PORT, columns, CN_COUNT(columns), &summary));
    CN_TRY(cn_table_resize(summary, 1, step->error));
    summary->columns[0].integers[0] = (int64_t)step->metadata.frame;
    const double values[] = {verdict->z, verdict->sharpness, verdict->z_min, verdict->z_max};
    const int digits = cn_step_value(step, "source_distance")->known ? 7 : 5;
    for (size_t i = 0; i < CN_COUNT(values); i++) {
        char rounded[32];
        cn_format(rounded, sizeof rounded, "%.*g", digits, values[i]);
        summary->columns[1 + i].reals[0] = cn_parse_number(rounded, NULL);
    }
    char advice[128] = "nothing comes into focus";
    if (verdict->found)
        cn_format(advice, sizeof advice, "use --z %s:%s%s", depth_label(verdict->z_min).text,
                  depth_label(verdict->z_max).text, verdict->at_end ? " or wider" : "");
    return cn_table_set_text(summary, CN_COUNT(columns) - 1, 0, advice, step->error);
}

static void load(cn_step *step, focuser *self, const cn_buffer *contrast)
{
    const cn_geometry *whole = &self->whole, *part = &self->part;
    const int left = (whole->width - part->width) / 2, top = (whole->height - part->height) / 2;
    cn_launch_focus_crop(step->device, (cn_grid){.x = part->width, .y = part->height}, contrast,
                         whole->width, left, top, part->width, part->height, self->cropped);
    /* What is left of the rim's fringes comes into focus on the rim, so that does not count. */
    const cn_smooth *weights = &self->rim.light;
    if (self->rim.is_found)
        cn_launch_focus_inside(step->device,
                               (cn_grid){.x = part->width, .y = part->height / CN_FOCUS_ROWS},
                               weights->cells, weights->columns, weights->rows, whole->width,
                               whole->height, left, top, part->width, self->counted);
    else
        cn_buffer_fill(step->device, self->counted, 1, self->counted->bytes);
    if (self->sweep)
        cn_sweep_load(self->sweep, self->cropped);
    else
        cn_cone_load(&self->cone, self->cropped);
}

static cornu_status process(cn_step *step, void *state)
{
    focuser *self = state;
    const cn_buffer *contrast;
    CN_TRY(cn_contrast_run_within(self->contrast, step, &self->rim, &contrast));
    cn_warn_if_unusable(step, self->contrast);
    load(step, self, contrast);
    for (int i = 0; i < self->count; i++)
        CN_TRY(measure_plane(step, self, self->planes[i], &self->samples[i]));
    if (cn_step_wants(step, CURVE_PORT))
        CN_TRY(give_curve(step, self));
    /* With its profile, a beam's dark corners would pass for shadows. */
    const cn_smooth *profile =
        self->rim.is_found ? NULL : cn_contrast_profile(self->contrast, step);
    double outline;
    CN_TRY(cn_find_outline(&self->viewer, &self->whole, contrast, profile, &outline, step->error));
    const cn_focus_verdict verdict =
        cn_judge_focus(self->samples, self->count, outline, self->open_ended, &self->part.optics);
    return give_summary(step, &verdict);
}

static void release(void *state)
{
    focuser *self = state;
    cn_sweep_destroy(self->sweep);
    cn_cone_destroy(&self->cone);
    cn_contrast_destroy(self->contrast);
    cn_viewer_free(&self->viewer);
    cn_rim_clear(&self->rim);
    free(self->planes);
    free(self->samples);
    free(self->columns);
}

// clang-format off
const cornu_descriptor cn_holo_focus = {
    .name = "holo.focus",
    .summary = "Find the depths at which things come into focus",
    .help = "Gives a row for each frame: the sharpest depth, and a range of z that holds all that "
            "comes into focus, to use with detect and reconstruct. It serves opaque and "
            "transparent objects, few or many.\n"
            "Without z, the search goes from the hologram plane to where the frame is too narrow "
            "to resolve much.",
    .example = "cornu holo focus hologram.png --wavelength 632.8nm --pixel 10um\n"
               "cornu holo focus hologram.png --wavelength 632.8nm --pixel 10um --z 100mm:160mm "
               "--curve sharpness.csv",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_HOLOGRAM_INPUTS, {0}},
    .outputs = (const cornu_field[]){
        {.name = "summary", .type = CN_TABLE, .help = "The sharpest depth and a suggested range"},
        {.name = "curve", .type = CN_TABLE, .help = "Sharpness against z"},
        {0}},
    .parameters = (const cornu_field[]){
        CN_LIGHT_PARAMETERS,
        {.name = "z", .type = CN_LENGTH_RANGE, .default_value = "auto", .minimum = "-10m",
         .maximum = "10m", .help = "The depths to look through"},
        CN_CONTRAST_PARAMETERS,
        {0}},
    .state_size = sizeof(focuser),
    .prepare = prepare,
    .process = process,
    .release = release,
};
// clang-format on
