#include "holo/threshold/threshold.h"

#include "core/arithmetic.h"
#include "holo/sweep.h"
#include "holo/threshold/crops.h"
#include "holo/threshold/labels.h"
#include "holo/threshold/refocus.h"
#include "holo/threshold/regions.h"
#include "holo/threshold/sift.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { STREAKS_PER_REGION = 8, FEWEST_STREAKS = 1 << 10, MOST_STREAKS = 1 << 28 };

/* Measured sizes scatter, so the hint `diameter` lets this factor pass on either side. */
static const double diameter_slack = 1.5;

/* The sweep passes each end of the z range by this many depths of focus. */
static const double margin_depths = 4;
enum { MOST_MARGIN_PLANES = 1000 };

/* A region is large if it fills this many pixels times depths of focus, as a disc some ten pixels
 * wide does. Its focus is sought within this share of d^2 / wavelength, but no further outside the
 * range than so many planes. */
static const double large_volume = 1200, refocus_reach = 1.0 / 3;
enum { REFOCUS_MARGIN_PLANES = 256, MOST_REFOCUS_PLANES = 1 << 20, BOX_MARGIN = 2 };

/* How much darker a pixel may get between the planes of the survey than on them. */
static const float survey_margin = 0.1f;

typedef struct threshold_state {
    cn_rules rules;

    /* The survey takes every survey_stride-th plane. With a stride of 1 there is only one sweep. */
    int survey_stride, survey_planes;
    cn_sweep *survey, *sweep;
    int chunk;
    cn_buffer *planes;

    cn_projection projection;
    cn_level_finder level_finder;
    cn_streaks streaks;
    cn_labels labels;
    cn_regions regions;
    cn_refocuser refocuser;
    cn_sifter sifter;
    cn_cropper cropper;
    bool warned_of_crowding;
} threshold_state;

static double steepest_sine(const cn_optics *optics, int width, int height, double z)
{
    const double aperture = CN_MAX(width, height) * optics->pixel / 2;
    return fmin(optics->wavelength / (2 * optics->pixel), aperture / hypot(aperture, z));
}

/* The distance over which light at this angle falls half a wave behind the beam. */
static double half_wave_depth(const cn_optics *optics, double sine)
{
    return optics->wavelength * (1 + sqrt(1 - sine * sine)) / (2 * sine * sine);
}

/* That of the steepest light that the frame records from depth z. An edge stays sharp over no less.
 * Both are of the equivalent scene. */
static double edge_depth(const cn_geometry *geometry, double z)
{
    const cn_optics *optics = &geometry->optics;
    return half_wave_depth(optics, steepest_sine(optics, geometry->width, geometry->height, z));
}

/* The same, for particles of the sizes that were given. */
static double depth_of_focus(const cn_step *step, int width, int height, double z)
{
    const cn_optics optics = cn_optics_of(step);
    const cn_value *diameter = cn_step_value(step, "diameter");
    double sine = steepest_sine(&optics, width, height, z);
    /* A disc sends little light beyond its third dark ring. */
    if (diameter->known)
        sine = fmin(sine, 3 * optics.wavelength / diameter->number /
                              cn_magnification(&optics, cn_true_depth(&optics, z)));
    return half_wave_depth(&optics, sine);
}

static double shortest_depth_of_focus(const cn_step *step, int width, int height)
{
    const cn_value *z = cn_step_value(step, "z");
    const cn_optics optics = cn_optics_of(step);
    return depth_of_focus(step, width, height,
                          cn_equivalent_depth(&optics, CN_CLAMP(0, z->number, z->last)));
}

static double margin_planes(const cn_step *step, const cn_geometry *geometry, double z)
{
    const double depth = depth_of_focus(step, geometry->width, geometry->height, z);
    return ceil(margin_depths * depth / geometry->planes.step);
}

/* With planes beyond each end of the range, an object outside it comes into focus there, and not on
 * an end plane. They stop at the hologram plane, beyond which lie the twin images. */
static cn_planes with_margins(const cn_step *step, const cn_geometry *geometry)
{
    cn_planes planes = geometry->planes;
    if (planes.count == 1)
        return planes;
    const double last = planes.first + planes.step * (planes.count - 1);
    const double room_before = planes.first >= 0 ? planes.first / planes.step : MOST_MARGIN_PLANES;
    const double room_after = last <= 0 ? -last / planes.step : MOST_MARGIN_PLANES;
    const int before = (int)fmin(margin_planes(step, geometry, planes.first),
                                 fmin(room_before, MOST_MARGIN_PLANES));
    const int after =
        (int)fmin(margin_planes(step, geometry, last), fmin(room_after, MOST_MARGIN_PLANES));
    planes.first -= before * planes.step;
    planes.count += before + after;
    return planes;
}

static cn_rules rules_of(const cn_step *step, const cn_geometry *geometry)
{
    const cn_value *z = cn_step_value(step, "z");
    cn_rules rules = {.geometry = *geometry,
                      .z_first = cn_equivalent_depth(&geometry->optics, z->number),
                      .z_last = cn_equivalent_depth(&geometry->optics, z->last),
                      .automatic_threshold = !cn_step_value(step, "threshold")->known,
                      .min_sharpness = cn_step_value(step, "min_sharpness")->number,
                      .depth_of_focus =
                          shortest_depth_of_focus(step, geometry->width, geometry->height),
                      .merge_radius = cn_step_value(step, "merge_radius")->number,
                      .min_diameter = cn_step_value(step, "min_diameter")->number,
                      .max_diameter = INFINITY};
    rules.geometry.planes = with_margins(step, geometry);
    const cn_value *diameter = cn_step_value(step, "diameter");
    if (diameter->known) {
        rules.min_diameter = fmax(rules.min_diameter, diameter->number / diameter_slack);
        rules.max_diameter = diameter->last * diameter_slack;
    }
    return rules;
}

/* Like the sweep's, these planes stop at the hologram plane. */
static cn_geometry refocus_geometry(const cn_rules *rules)
{
    cn_geometry geometry = rules->geometry;
    const double step = edge_depth(&geometry, CN_CLAMP(0, rules->z_first, rules->z_last));
    const double margin = REFOCUS_MARGIN_PLANES * step;
    const double first = fmax(rules->z_first - margin, rules->z_first >= 0 ? 0 : -INFINITY);
    const double last = fmin(rules->z_last + margin, rules->z_last <= 0 ? 0 : INFINITY);
    const double steps = CN_CLAMP(ceil((last - first) / step), 1, MOST_REFOCUS_PLANES);
    geometry.planes = (cn_planes){first, (last - first) / steps, (int)steps + 1};
    return geometry;
}

/* The least that the survey, the sweep and a later refocusing take: four padded planes each. */
static size_t bytes_for_sweeps(const cn_geometry *geometry)
{
    return sizeof(float) * 2 * 4 * 3 * geometry->padded_width * geometry->padded_height;
}

/* Room for a streak in every pixel, which is several times what the automatic threshold leaves, or
 * for as many as a third of the memory holds. It gives way to the sweeps, down to an eighth. */
static uint32_t streak_capacity(const cn_device *device, const cn_geometry *geometry,
                                cn_labelling labelling)
{
    const size_t bytes = sizeof(cn_streak) + cn_labels_bytes_per_streak(labelling) +
                         sizeof(cn_seed) + sizeof(cn_region) / STREAKS_PER_REGION;
    const size_t pixels = (size_t)geometry->width * geometry->height;
    const size_t wanted = CN_MAX(pixels, CN_MIN(8 * pixels, (size_t)1 << 20));
    const size_t left = cn_device_memory_left(device);
    const size_t spare = left - CN_MIN(bytes_for_sweeps(geometry), left);
    const size_t share = CN_CLAMP(spare, left / 8, left / 3);
    const size_t room = CN_MIN(share, device->info.max_buffer_bytes);
    const size_t capacity = CN_MIN(wanted, room / bytes);
    return (uint32_t)CN_CLAMP(capacity, FEWEST_STREAKS, MOST_STREAKS);
}

static cornu_status create_sweeps(threshold_state *state, cn_step *step,
                                  const cn_geometry *geometry)
{
    /* In a tight budget, one sweep's batch would take what the next cannot do without. */
    const bool is_tight = cn_device_memory_left(step->device) < 2 * bytes_for_sweeps(geometry);
    const int most = is_tight ? 1 : INT_MAX;
    if (state->survey_stride > 1) {
        cn_geometry coarse = *geometry;
        coarse.planes.step *= state->survey_stride;
        coarse.planes.count = state->survey_planes;
        CN_TRY(cn_sweep_create_within(&step->arena, &coarse, most, &state->survey, step->error));
    }
    CN_TRY(cn_sweep_create_within(&step->arena, geometry, most, &state->sweep, step->error));
    state->chunk = cn_sweep_chunk(state->sweep);
    const size_t plane_bytes = (size_t)geometry->width * geometry->height * sizeof(float);
    state->planes = cn_arena_buffer(&step->arena, state->chunk * plane_bytes);
    state->refocuser = (cn_refocuser){refocus_geometry(&state->rules), state->planes};
    return cn_device_status(step->device, step->error);
}

static void warn_of_twins(cn_step *step)
{
    const cn_value *z = cn_step_value(step, "z");
    if (z->number < 0 && z->last > 0)
        cn_step_warn(step,
                     "z: %s crosses the hologram plane, and a hologram cannot tell z from -z, so a "
                     "particle may be listed twice",
                     z->text);
}

static cornu_status prepare(cn_step *step, const cn_geometry *asked, void *memory)
{
    threshold_state *state = memory;
    cn_arena *arena = &step->arena;
    warn_of_twins(step);
    state->rules = rules_of(step, asked);
    const cn_geometry *geometry = &state->rules.geometry;
    const int width = geometry->width, height = geometry->height, planes = geometry->planes.count;
    const double stride = planes > 1 ? state->rules.depth_of_focus / geometry->planes.step : 1;
    state->survey_stride = (int)CN_CLAMP(stride, 1, CN_MAX(planes / 8, 1));
    state->survey_planes = CN_DIVIDE_UP(planes, state->survey_stride);

    if (cn_step_wants(step, CN_CROPS_PORT))
        CN_TRY(cn_cropper_create(&state->cropper, step, geometry));
    state->projection = cn_projection_create(arena, width, height);
    state->level_finder = cn_level_finder_create(arena, width, height);
    const cn_labelling labelling = (cn_labelling)cn_step_value(step, "labelling")->choice;
    const uint32_t capacity = streak_capacity(step->device, geometry, labelling);
    const double depth = state->rules.depth_of_focus;
    const cn_depths depths = {planes, (float)(geometry->planes.first / depth),
                              (float)(geometry->planes.step / depth)};
    state->streaks = cn_streaks_create(arena, width, height, depths, capacity);
    state->labels = cn_labels_create(arena, capacity, labelling, state->survey_stride);
    state->regions = cn_regions_create(arena, capacity, capacity / STREAKS_PER_REGION);
    CN_TRY(cn_device_status(step->device, step->error));
    return create_sweeps(state, step, geometry);
}

static cornu_status choose_level(threshold_state *state, cn_step *step, const cn_buffer *contrast)
{
    cn_sweep *survey = state->survey ? state->survey : state->sweep;
    cn_device_stage(step->device, "reconstruction");
    cn_sweep_load(survey, contrast);
    for (int first = 0; first < state->survey_planes; first += state->chunk) {
        const int count = CN_MIN(state->chunk, state->survey_planes - first);
        cn_device_stage(step->device, "reconstruction");
        cn_sweep_planes(survey, first, count, CN_PLANE_AMPLITUDE, state->planes);
        cn_device_stage(step->device, "projection");
        cn_projection_add(&state->projection, state->planes, first, count);
    }

    cn_device_stage(step->device, "threshold");
    cn_level_sums sums;
    CN_TRY(cn_level_measure(&state->level_finder, &state->projection, &sums, step->error));
    CN_TRY(cn_speckle_map_measure(&state->level_finder, &state->projection,
                                  &state->rules.speckle_map, step->error));
    cn_threshold_level *level = &state->rules.level;
    *level = cn_level_choose(&sums);
    const cn_value *manual = cn_step_value(step, "threshold");
    if (manual->known)
        level->threshold = (float)manual->number;
    else
        cn_step_resolve(step, "threshold", (cn_value){.parts = 1, .number = level->threshold});
    return CORNU_OK;
}

static cornu_status too_much_is_dark(const threshold_state *state, cn_error *error)
{
    const cn_streaks *streaks = &state->streaks;
    const bool short_of_memory = streaks->capacity < (size_t)streaks->width * streaks->height;
    return cn_fail(error, CORNU_ERROR_MEMORY,
                   "at threshold %.3g, too much of the volume is dark to keep in memory; lower the "
                   "threshold%s or shorten the z range",
                   streaks->threshold, short_of_memory ? ", allow more memory" : "");
}

static cornu_status gather_streaks(threshold_state *state, cn_step *step, const cn_buffer *contrast)
{
    cn_streaks *streaks = &state->streaks;
    CN_TRY(cn_streaks_begin(streaks, state->projection.minimum, state->rules.level.threshold,
                            state->survey ? survey_margin : 0, step->error));
    const int planes = streaks->watched_count > 0 ? state->rules.geometry.planes.count : 0;
    cn_device_stage(step->device, "reconstruction");
    if (state->survey)
        cn_sweep_load(state->sweep, contrast);
    const bool left_by_survey = !state->survey && planes <= state->chunk;
    for (int first = 0; first < planes; first += state->chunk) {
        const int count = CN_MIN(state->chunk, planes - first);
        cn_device_stage(step->device, "reconstruction");
        if (!left_by_survey)
            cn_sweep_planes(state->sweep, first, count, CN_PLANE_AMPLITUDE, state->planes);
        cn_device_stage(step->device, "streaks");
        cn_streaks_add(streaks, state->planes, first, count);
    }
    CN_TRY(cn_streaks_finish(streaks, step->error));
    return streaks->count <= streaks->capacity ? CORNU_OK : too_much_is_dark(state, step->error);
}

static cornu_status find_regions(threshold_state *state, cn_step *step)
{
    cn_regions *regions = &state->regions;
    cn_device_stage(step->device, "labelling");
    CN_TRY(cn_labels_run(&state->labels, &state->streaks, step->error));
    cn_device_stage(step->device, "centroids");
    CN_TRY(cn_regions_measure(regions, &state->streaks, state->labels.roots,
                              (float)cn_least_strength(&state->rules), step->error));
    if (regions->count > regions->capacity)
        return too_much_is_dark(state, step->error);
    CN_TRY(cn_sifter_reserve(&state->sifter, regions->count, step->error));
    if (regions->count == 0)
        return CORNU_OK;
    return cn_buffer_read(step->device, regions->records, 0, state->sifter.regions,
                          regions->count * sizeof(cn_region), step->error);
}

static double depth_of(const cn_region *region, const cn_planes *planes)
{
    return planes->first + planes->step * (double)region->moment / (double)region->weight;
}

/* In pixels times depths of focus. */
static double volume_of(const cn_region *region, const cn_geometry *geometry)
{
    if (region->weight == 0)
        return 0;
    return (double)region->voxels * geometry->planes.step /
           edge_depth(geometry, depth_of(region, &geometry->planes));
}

/* Too low a threshold leaves only a part of a large object. */
static cornu_status raise_level_if_large(threshold_state *state, cn_step *step,
                                         const cn_buffer *contrast)
{
    cn_threshold_level *level = &state->rules.level;
    if (!state->rules.automatic_threshold || level->for_large <= level->threshold)
        return CORNU_OK;
    double greatest = 0;
    for (size_t i = 0; i < state->regions.count; i++)
        greatest = fmax(greatest, volume_of(&state->sifter.regions[i], &state->rules.geometry));
    if (greatest < large_volume / 4)
        return CORNU_OK;
    level->threshold = level->for_large;
    cn_step_resolve(step, "threshold", (cn_value){.parts = 1, .number = level->threshold});
    CN_TRY(gather_streaks(state, step, contrast));
    return find_regions(state, step);
}

static cornu_status add_if_large(threshold_state *state, size_t index, cn_error *error)
{
    const cn_geometry *geometry = &state->rules.geometry;
    const cn_planes *planes = &geometry->planes;
    const cn_region *region = &state->sifter.regions[index];
    if (volume_of(region, geometry) < large_volume)
        return CORNU_OK;
    const double z = depth_of(region, planes);
    const cn_box *box = &region->box;
    const double size =
        (CN_MIN(box->right - box->left, box->bottom - box->top) + 1) * geometry->optics.pixel;
    const double reach = refocus_reach * size * size / geometry->optics.wavelength;
    const cn_refocus_target target = {
        .region = index,
        .box = {CN_MAX(box->left, BOX_MARGIN) - BOX_MARGIN,
                CN_MAX(box->top, BOX_MARGIN) - BOX_MARGIN,
                CN_MIN(box->right + BOX_MARGIN, (uint32_t)geometry->width - 1),
                CN_MIN(box->bottom + BOX_MARGIN, (uint32_t)geometry->height - 1)},
        /* Beyond the hologram plane lies its twin, which is as sharp. */
        .near = z >= 0 ? fmax(z - reach, 0) : z - reach,
        .far = z >= 0 ? z + reach : fmin(z + reach, 0)};
    return cn_refocuser_add(&state->refocuser, target, error);
}

/* One whose focus is beyond the sweep stays where it is, to absorb its rings, and is marked as
 * sharpest on an end plane. */
static void move_focus(cn_region *region, double z, double resolution, const cn_planes *planes)
{
    const double plane = (z - planes->first) / planes->step;
    region->end_sharpness = 0;
    /* Within the resolution both agree, and the mean over many planes stands. */
    if (fabs(z - depth_of(region, planes)) < resolution)
        return;
    if (plane > -1 && plane < planes->count)
        region->moment = (uint64_t)(CN_CLAMP(plane, 0, planes->count - 1) * (double)region->weight);
    else
        memcpy(&region->end_sharpness, &region->sharpness, sizeof region->end_sharpness);
}

static cornu_status refocus_large_regions(threshold_state *state, cn_step *step,
                                          const cn_buffer *contrast)
{
    cn_refocuser *refocuser = &state->refocuser;
    const cn_planes *planes = &state->rules.geometry.planes;
    refocuser->count = 0;
    for (size_t i = 0; planes->count > 1 && i < state->regions.count; i++)
        CN_TRY(add_if_large(state, i, step->error));
    if (refocuser->count == 0)
        return CORNU_OK;
    cn_device_stage(step->device, "refocusing");
    CN_TRY(cn_refocuser_run(refocuser, &step->arena, contrast, step->error));
    for (size_t i = 0; i < refocuser->count; i++)
        move_focus(&state->sifter.regions[refocuser->targets[i].region], refocuser->targets[i].z,
                   refocuser->geometry.planes.step, planes);
    return cn_regions_recut(&state->regions, &state->streaks, state->labels.roots,
                            state->sifter.regions, step->error);
}

static cornu_status write_particles(const threshold_state *state, cn_step *step)
{
    static const cn_column_spec own[] = {
        {"area_um2", CORNU_COLUMN_REAL},      {"major_axis_um", CORNU_COLUMN_REAL},
        {"minor_axis_um", CORNU_COLUMN_REAL}, {"angle_deg", CORNU_COLUMN_REAL},
        {"amplitude", CORNU_COLUMN_REAL},     {"sharpness", CORNU_COLUMN_REAL}};
    cornu_table *table;
    CN_TRY(cn_detect_output(step, own, CN_COUNT(own), state->sifter.count, &table));
    for (size_t row = 0; row < table->rows; row++) {
        const cn_threshold_particle *particle = state->sifter.order[row];
        const cn_true_place place = cn_particle_place(particle, &state->rules);
        const double diameter = particle->diameter * place.across;
        const double values[] = {place.x,
                                 place.y,
                                 place.z,
                                 diameter,
                                 CN_PI / 4 * diameter * diameter,
                                 particle->major * place.across,
                                 particle->minor * place.across,
                                 particle->angle,
                                 particle->darkest,
                                 particle->sharpness};
        /* The amplitudes were floats, and more digits would mean nothing. */
        for (size_t i = 0; i < CN_COUNT(values); i++)
            table->columns[CN_COLUMN_X + i].reals[row] = (float)values[i];
    }
    return CORNU_OK;
}

static void warn_if_crowded(threshold_state *state, cn_step *step)
{
    if (state->warned_of_crowding || state->sifter.count == 0 ||
        !cn_level_is_murky(&state->rules.level))
        return;
    state->warned_of_crowding = true;
    cn_step_warn(step,
                 "frame %.0f is crowded or noisy: its speckle is nearly as sharp as its particles, "
                 "so the threshold method misses many; a shorter z range helps",
                 step->metadata.frame);
}

static cornu_status process(cn_step *step, const cn_buffer *contrast, const cn_buffer *recorded,
                            void *memory)
{
    (void)recorded;
    threshold_state *state = memory;
    CN_TRY(choose_level(state, step, contrast));
    CN_TRY(gather_streaks(state, step, contrast));
    CN_TRY(find_regions(state, step));
    CN_TRY(raise_level_if_large(state, step, contrast));
    CN_TRY(refocus_large_regions(state, step, contrast));
    cn_device_stage(step->device, "merging");
    cn_sift(&state->sifter, state->regions.count, &state->rules);
    warn_if_crowded(state, step);
    if (cn_step_wants(step, CN_CROPS_PORT) && state->sifter.count > 0)
        cn_cropper_load(&state->cropper, contrast);
    return write_particles(state, step);
}

static cornu_status crop(cn_step *step, size_t row, void *memory)
{
    (void)step;
    threshold_state *state = memory;
    return cn_threshold_crop(&state->cropper, state->sifter.order[row], &state->rules, row);
}

static void release(void *memory)
{
    threshold_state *state = memory;
    cn_sweep_destroy(state->survey);
    cn_sweep_destroy(state->sweep);
    cn_refocuser_free(&state->refocuser);
    cn_sifter_free(&state->sifter);
    cn_cropper_destroy(&state->cropper);
}

const cn_detect_method cn_threshold_method = {.state_size = sizeof(threshold_state),
                                              .default_step = shortest_depth_of_focus,
                                              .prepare = prepare,
                                              .process = process,
                                              .crop = crop,
                                              .release = release};
