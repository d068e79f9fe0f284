#include "job/constants.h"

#include "core/arithmetic.h"
#include "job/median.h"

#include <stdlib.h>
#include <string.h>

/* A median over a long recording takes this many frames, evenly spread; fewer of large ones. Its
 * noise is then an eighth of a frame's. */
enum { MOST_SAMPLES = 101, FEWEST_SAMPLES = 15 };
static const size_t most_sample_bytes = (size_t)1 << 30;

typedef struct loader {
    cn_constants *constants;
    const cn_settings *settings;
    const cn_lanes *lanes;
    const cn_device *device; /* whose threads take the medians */
    cn_monitor *monitor;
    cn_error *error;
} loader;

static bool is_port(const cn_job_setting *entry, const char *name)
{
    return entry->field->type == CN_IMAGE && strcmp(entry->field->name, name) == 0;
}

static bool means_median(const char *value)
{
    return strcmp(value, "median") == 0 || strncmp(value, "median:", strlen("median:")) == 0;
}

bool cn_constant_names_files(const cn_job_setting *entry)
{
    if (entry->kind != CN_SETTING_INPUT || !entry->value || strcmp(entry->value, "none") == 0)
        return false;
    return !is_port(entry, "background") || !means_median(entry->value);
}

static cornu_status add_files(const cn_job_setting *entry, cn_paths *files, cn_error *error)
{
    if (!cn_constant_names_files(entry) && entry->field->use == CN_REQUIRED)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: a file is required (%s)", entry->field->name,
                       entry->field->help);
    if (!cn_constant_names_files(entry))
        return CORNU_OK;
    const cornu_status status = cn_paths_expand(files, entry->value, false, NULL, error);
    const bool is_bare_word = is_port(entry, "background") && !strpbrk(entry->value, "./*");
    if (status != CORNU_OK)
        cn_error_set(error, "%s: %s%s", entry->field->name, error->message,
                     is_bare_word ? "; give a file, median, median:N or none" : "");
    return status;
}

cornu_status cn_constants_files(const cn_settings *settings, cn_paths *files, cn_error *error)
{
    for (size_t i = 0; i < settings->count; i++) {
        if (settings->entries[i].kind == CN_SETTING_INPUT)
            CN_TRY(add_files(&settings->entries[i], files, error));
        if (cn_setting_names_file(&settings->entries[i]))
            CN_TRY(cn_paths_add(files, settings->entries[i].value, error));
    }
    return CORNU_OK;
}

static void add_to_set(cn_frame_set *set, const cn_slot *slot)
{
    set->frames[set->count] = slot->frame;
    set->levels[set->count++] = slot->level;
}

static bool same_shape(const cornu_array *a, const cornu_array *b)
{
    return memcmp(a->shape, b->shape, sizeof a->shape) == 0;
}

/* `constants` is NULL for frames that had no light to flicker. */
static cornu_status take_median(const cn_constants *constants, const cn_frame_set *set,
                                const cn_device *device, cornu_array **median, cn_error *error)
{
    const cornu_array *frame = set->frames[0];
    if (frame->dtype == CORNU_COMPLEX64)
        return cn_fail(error, CORNU_ERROR_DATA, "complex frames have no median");
    if (!*median)
        CN_TRY(cn_array_create(CORNU_FLOAT32, frame->shape, median, error));
    const cornu_array *dark = constants ? constants->float_dark : NULL;
    cn_median(device, set, constants != NULL, dark && same_shape(dark, frame) ? dark : NULL,
              dark ? constants->dark_level : 0, *median);
    return CORNU_OK;
}

static size_t samples_for(const cn_sequence *recording)
{
    const size_t affordable = most_sample_bytes / cn_sequence_frame_bytes(recording);
    return CN_MIN(recording->frames, CN_CLAMP(affordable, FEWEST_SAMPLES, MOST_SAMPLES));
}

/* Damaged frames of the recording are named when their turn comes; of a constant, never. */
static cornu_status gather(const loader *load, cn_feed *feed, size_t samples, bool own_frames,
                           cn_frame_set *set)
{
    for (size_t position = 0; position < samples; position++) {
        const cn_slot *slot = cn_feed_wait(feed, position);
        if (!slot)
            return cn_monitor_check(load->monitor, load->error);
        if (slot->damaged && !own_frames)
            return cn_fail(load->error, CORNU_ERROR_DATA, "%s", slot->damage.message);
        if (!slot->damaged)
            add_to_set(set, slot);
    }
    return CORNU_OK;
}

static cornu_status reduce_set(const loader *load, const cn_job_setting *entry,
                               const cn_frame_set *set, cornu_array **image)
{
    const bool own_frames = !cn_constant_names_files(entry);
    if (set->count < (own_frames ? CN_MEDIAN_FEWEST : 1))
        return cn_fail(load->error, CORNU_ERROR_DATA,
                       "%s: %s needs at least %d sound frames, and there %s %zu",
                       entry->field->name, entry->value, own_frames ? CN_MEDIAN_FEWEST : 1,
                       set->count == 1 ? "is" : "are", set->count);
    if (set->count > 1)
        return take_median(is_port(entry, "background") ? load->constants : NULL, set, load->device,
                           image, load->error);
    *image = cn_array_retain((cornu_array *)set->frames[0]);
    return CORNU_OK;
}

/* The only frame, or the median of several. */
static cornu_status reduce(const loader *load, const cn_job_setting *entry, cn_sequence *recording,
                           cornu_array **image)
{
    if (recording->frames == SIZE_MAX)
        return cn_fail(load->error, CORNU_ERROR_USAGE,
                       "%s: a pipe cannot be read twice; give a file, or a sliding window such as "
                       "median:25",
                       entry->field->name);
    if (recording->frames > 1 && !is_port(entry, "background") && !is_port(entry, "dark"))
        return cn_fail(load->error, CORNU_ERROR_DATA, "%s: %s has %zu frames; give one image",
                       entry->field->name, entry->value, recording->frames);
    const size_t samples = samples_for(recording);
    const cn_feed_plan plan = {.recording = recording,
                               .end = samples,
                               .spread = true,
                               .held = samples,
                               .measures_levels = samples > 1};
    cn_feed *feed = NULL;
    cn_frame_set set = {0};
    cornu_status status = cn_feed_start(&plan, load->monitor, &feed, load->error);
    if (status == CORNU_OK)
        status = gather(load, feed, samples, !cn_constant_names_files(entry), &set);
    if (status == CORNU_OK)
        status = reduce_set(load, entry, &set, image);
    cn_feed_release(feed);
    return status;
}

cornu_status cn_recording_median(cn_sequence *recording, cn_device *device, cn_monitor *monitor,
                                 cornu_array **median, cn_error *error)
{
    static const cornu_field port = {.name = "background", .type = CN_IMAGE};
    const cn_job_setting entry = {.field = &port, .kind = CN_SETTING_INPUT, .value = "median"};
    const loader load = {
        .constants = &(cn_constants){0}, .device = device, .monitor = monitor, .error = error};
    return reduce(&load, &entry, recording, median);
}

/* A constant is bare frames if the input is, unless its name tells otherwise. */
static cornu_status open_files(const loader *load, const char *value, cn_sequence *files)
{
    CN_TRY(cn_paths_expand(&files->paths, value, false, NULL, load->error));
    CN_TRY(cn_sequence_open(files, load->settings, cn_path_is_raw(files->paths.names[0]),
                            load->monitor, load->error));
    return cn_sequence_check_alike(files, load->error);
}

static cornu_status read_image(const loader *load, const cn_job_setting *entry, cornu_array **image)
{
    cn_sequence files = {0};
    cornu_status status = open_files(load, entry->value, &files);
    if (status == CORNU_OK)
        status = reduce(load, entry, &files, image);
    cn_sequence_clear(&files);
    return status;
}

static cornu_status parse_window(const char *text, size_t *window, cn_error *error)
{
    static const cornu_field length = {
        .name = "background median:N", .type = CN_INTEGER, .minimum = "3", .maximum = "255"};
    _Static_assert(CN_MEDIAN_FEWEST == 3 && CN_MEDIAN_MOST == 255, "the limits above");
    cn_value value;
    CN_TRY(cn_value_parse(&length, text, &value, error));
    *window = (size_t)value.number;
    return CORNU_OK;
}

static cornu_status keep_dark(const loader *load, cornu_array *dark)
{
    cn_constants *constants = load->constants;
    constants->dark = cn_array_retain(dark);
    constants->dark_level = cn_frame_level(dark);
    const cn_frame_set alone = {.count = 1, .frames = {dark}};
    return take_median(NULL, &alone, load->device, &constants->float_dark, load->error);
}

static cornu_status push_to_lanes(const loader *load, const char *port, cornu_array *image,
                                  cornu_table *table)
{
    for (size_t lane = 0; lane < load->lanes->count; lane++) {
        cornu_operation *operation = load->lanes->operations[lane];
        CN_TRY(cn_pass_on(image ? cornu_operation_push(operation, port, image)
                                : cornu_operation_push_table(operation, port, table),
                          load->lanes->contexts[lane], load->error));
    }
    return CORNU_OK;
}

static cornu_status load_constant(const loader *load, const cn_job_setting *entry,
                                  cn_sequence *recording)
{
    const bool from_files = cn_constant_names_files(entry);
    if (!from_files && !(recording && means_median(entry->value)))
        return CORNU_OK;
    if (!from_files && strchr(entry->value, ':'))
        return parse_window(strchr(entry->value, ':') + 1, &load->constants->window, load->error);

    cornu_context *context = load->lanes->contexts[0];
    cornu_array *image = NULL;
    cornu_table *table = NULL;
    cornu_status status = CORNU_OK;
    if (entry->field->type == CN_TABLE)
        status =
            cn_pass_on(cornu_table_read(context, entry->value, NULL, &table), context, load->error);
    else
        status =
            from_files ? read_image(load, entry, &image) : reduce(load, entry, recording, &image);
    if (status == CORNU_OK)
        status = push_to_lanes(load, entry->field->name, image, table);
    if (status == CORNU_OK && image && is_port(entry, "dark"))
        status = keep_dark(load, image);
    if (status == CORNU_OK && image && is_port(entry, "background"))
        load->constants->background = cn_array_retain(image);
    cornu_array_release(image);
    cornu_table_release(table);
    return status;
}

cornu_status cn_constants_load(cn_constants *constants, const cn_settings *settings,
                               cn_sequence *recording, const cn_lanes *lanes, cn_monitor *monitor,
                               cn_error *error)
{
    const loader load = {constants, settings, lanes, lanes->devices[0], monitor, error};
    /* The background comes last, as its median needs the dark frame. */
    for (int last = 0; last < 2; last++)
        for (size_t i = 0; i < settings->count; i++) {
            const cn_job_setting *entry = &settings->entries[i];
            if (entry->kind == CN_SETTING_INPUT && entry->value &&
                is_port(entry, "background") == last)
                CN_TRY(load_constant(&load, entry, recording));
        }
    return CORNU_OK;
}

void cn_constants_clear(cn_constants *constants)
{
    cornu_array_release(constants->background);
    cornu_array_release(constants->dark);
    cornu_array_release(constants->float_dark);
    *constants = (cn_constants){0};
}

size_t cn_window_first(const cn_constants *constants, size_t frame)
{
    return constants->window ? frame - CN_MIN(frame, constants->window - 1) : frame;
}

size_t cn_window_end(const cn_constants *constants, size_t frame)
{
    const size_t window = CN_MAX(constants->window, 1);
    return frame - CN_MIN(frame, window / 2) + window;
}

cornu_status cn_window_median(const cn_constants *constants, cn_feed *feed, size_t frame,
                              const cn_device *device, cornu_array **background, cn_error *error)
{
    size_t end = frame + 1;
    while (end < cn_window_end(constants, frame) && cn_feed_wait(feed, end))
        end++;
    cn_frame_set set = {0};
    for (size_t position = end - CN_MIN(end, constants->window); position < end; position++) {
        const cn_slot *slot = cn_feed_wait(feed, position);
        if (slot && !slot->damaged)
            add_to_set(&set, slot);
    }
    if (set.count < 2)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "background: a median needs other sound frames nearby");
    return take_median(constants, &set, device, background, error);
}
