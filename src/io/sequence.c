#include "io/sequence.h"

#include "core/arithmetic.h"
#include "core/pool.h"
#include "core/table.h"
#include "core/text.h"
#include "io/axes.h"
#include "io/ome_set.h"
#include "io/order.h"
#include "io/photron.h"
#include "io/reader.h"
#include "operation/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS = 32, MOST_FIRST_TRIES = 100 };

static void keep_warning(const char *message, void *argument)
{
    cn_sequence *sequence = argument;
    cn_paths *warnings = &sequence->warnings;
    cn_error unused;
    cn_lock(&sequence->lock);
    bool is_new = warnings->count < MOST_WARNINGS;
    for (size_t i = 0; is_new && i < warnings->count; i++)
        is_new = strcmp(warnings->names[i], message) != 0;
    if (is_new)
        cn_paths_add(warnings, message, &unused);
    cn_unlock(&sequence->lock);
}

void cn_sequence_relay(cn_sequence *sequence, cornu_context *context)
{
    for (const char *message = ""; message;) {
        cn_lock(&sequence->lock);
        const bool has_more = sequence->relayed < sequence->warnings.count;
        message = has_more ? sequence->warnings.names[sequence->relayed++] : NULL;
        cn_unlock(&sequence->lock);
        if (message)
            cn_context_warn(context, "%s", message);
    }
}

cornu_status cn_sequence_context(cn_sequence *sequence, cornu_context **context, cn_error *error)
{
    *context = cornu_context_create();
    if (!*context)
        return cn_out_of_memory(error);
    cornu_context_on_warning(*context, keep_warning, sequence);
    return CORNU_OK;
}

cornu_status cn_sequence_reader(const cn_sequence *sequence, cornu_context *context, size_t file,
                                cornu_reader **reader, cn_error *error)
{
    return cn_pass_on(
        cn_reader_open(context, sequence->paths.names[file], &sequence->options, reader), context,
        error);
}

static char *listed(const cn_paths *names)
{
    char list[CN_NAME_LIST_SIZE];
    return names->count > 1 ? strdup(cn_list_names(names, names->count, list)) : NULL;
}

static void note_file(cn_sequence_file *file, const cornu_reader *reader)
{
    file->frames = (size_t)cornu_reader_frames(reader);
    cn_format(file->format, sizeof file->format, "%s", cornu_reader_format(reader));
    file->dtype = cornu_reader_dtype(reader);
    memcpy(file->shape, cornu_reader_shape(reader), sizeof file->shape);
    file->metadata.time_s = cornu_reader_get(reader, "time_s");
    file->metadata.interval_s = cornu_reader_get(reader, "interval_s");
    file->metadata.exposure_s = cornu_reader_get(reader, "exposure_s");
    file->metadata.bit_depth = cornu_reader_get(reader, "bit_depth");
    file->metadata.pixel_um = cornu_reader_get(reader, "pixel_um");
    file->metadata.mosaic = cornu_reader_get(reader, "mosaic");
    file->sequential = cornu_reader_get(reader, "sequential") == 1;
    const cn_recording *recording = cn_reader_recording(reader);
    file->series = recording->series_names.count;
    file->slices = recording->slices;
    file->metadata.z_step_um = recording->metadata.z_step_um;
    file->frames_a_time = cn_reader_frames_a_time(reader);
    file->series_names = listed(&recording->series_names);
    file->channel_names = listed(&recording->channel_names);
}

/* Opening a pipe would wait for its writer, and a check must not take its frames. */
static cornu_status describe_pipe(const cn_sequence *sequence, size_t index, cn_error *error)
{
    if (sequence->file_count > 1)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: a pipe must be the only input",
                       sequence->paths.names[index]);
    if (!sequence->options.raw)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "raw: a pipe gives bare frames, so say what they are: 1280x1024:Mono8");
    cn_recording bare = {.metadata = cn_unknown_metadata()};
    CN_TRY(cn_raw_describe(&bare, sequence->options.raw, error));
    sequence->files[0] = (cn_sequence_file){.frames = SIZE_MAX,
                                            .format = "raw",
                                            .dtype = bare.dtype,
                                            .shape = {1, bare.height, bare.width, 1},
                                            .metadata = bare.metadata,
                                            .sequential = true};
    return CORNU_OK;
}

static cornu_status survey_file(cn_sequence *sequence, cornu_context *context, size_t index,
                                cn_error *error)
{
    cn_sequence_file *file = &sequence->files[index];
    *file = (cn_sequence_file){.frames = 1, .metadata = cn_unknown_metadata()};
    if (sequence->halted && *sequence->halted)
        return cn_fail(error, CORNU_ERROR_STOPPED, "stopped");
    if (cn_path_is_pipe(sequence->paths.names[index]))
        return describe_pipe(sequence, index, error);
    cornu_reader *reader = NULL;
    const cornu_status status = cn_sequence_reader(sequence, context, index, &reader, error);
    if (status == CORNU_ERROR_DATA) {
        file->damage = strdup(error->message);
        return file->damage ? CORNU_OK : cn_out_of_memory(error);
    }
    CN_TRY(status);
    note_file(file, reader);
    if (sequence->file_count == 1)
        sequence->spare_reader = reader;
    else
        cornu_reader_release(reader);
    return CORNU_OK;
}

typedef struct survey {
    cn_sequence *sequence;
    cn_error *error;
    atomic_int status;
} survey;

static void survey_task(void *argument, size_t index, int worker)
{
    (void)worker;
    survey *work = argument;
    if (work->status != CORNU_OK)
        return;
    cn_error error;
    cornu_context *context = NULL;
    cornu_status status = cn_sequence_context(work->sequence, &context, &error);
    if (status == CORNU_OK)
        status = survey_file(work->sequence, context, index, &error);
    cornu_context_release(context);
    if (status != CORNU_OK &&
        atomic_compare_exchange_strong(&work->status, &(int){CORNU_OK}, status))
        *work->error = error;
}

static cornu_status survey_files(cn_sequence *sequence, cn_error *error)
{
    cn_paths *paths = &sequence->paths;
    if (!paths->keeps_order)
        CN_TRY(cn_names_sort(paths->names, paths->count, error));
    cn_pool *pool = cn_pool_create(sequence->file_count > 1 ? sequence->threads : 1);
    if (!pool)
        return cn_out_of_memory(error);
    survey work = {sequence, error, CORNU_OK};
    cn_pool_run(pool, sequence->file_count, survey_task, &work);
    cn_pool_destroy(pool);
    CN_TRY((cornu_status)work.status);
    cn_error warning = {""};
    if (!paths->keeps_order)
        CN_TRY(cn_sequence_arrange(sequence, &warning, error));
    if (warning.message[0])
        keep_warning(warning.message, sequence);
    return CORNU_OK;
}

/* The first sound frame tells what the others are like. Frame 0 is kept for its turn. */
static cornu_status survey_memory(cn_sequence *sequence, cn_error *error)
{
    const cn_supply *supply = &sequence->supply;
    const size_t frames = sequence->array ? sequence->array->shape[CORNU_FRAMES] : supply->frames;
    const size_t tries = frames == SIZE_MAX ? 1 : CN_MIN(frames, MOST_FIRST_TRIES);
    cornu_array *first = sequence->array ? cn_array_retain(sequence->array) : NULL;
    bool found = first != NULL;
    size_t index = 0;
    cornu_status status = first || tries == 0 ? CORNU_OK : CORNU_ERROR_DATA;
    for (; status == CORNU_ERROR_DATA && index < tries; index++)
        status = supply->fetch(supply->argument, index, &first, &found, error);
    if (status == CORNU_OK && !(found && first))
        status = cn_fail(error, CORNU_ERROR_DATA, "the input gave no frames");
    if (status == CORNU_OK) {
        const size_t *shape = first->shape;
        sequence->files[0] = (cn_sequence_file){
            .frames = frames,
            .format = "memory",
            .dtype = first->dtype,
            .shape = {1, shape[CORNU_HEIGHT], shape[CORNU_WIDTH], shape[CORNU_CHANNELS]},
            .metadata = first->metadata,
            .sequential = !sequence->array};
        sequence->spare_frame = index == 1 ? cn_array_retain(first) : NULL;
    }
    cornu_array_release(first);
    return status;
}

static bool are_alike(const cn_sequence_file *a, const cn_sequence_file *b)
{
    return a->dtype == b->dtype && memcmp(a->shape, b->shape, sizeof a->shape) == 0;
}

/* In the model's intervals, so that files of one rate add up without rounding. */
static double intervals_in(const cn_sequence *sequence, const cn_sequence_file *file, size_t frames)
{
    const size_t times = frames / CN_MAX(file->frames_a_time, 1);
    const double pace =
        sequence->model ? file->metadata.interval_s / sequence->model->metadata.interval_s : NAN;
    return (double)times * (pace > 0 ? pace : 1);
}

static void number_frames(cn_sequence *sequence)
{
    const cn_sequence_file *previous = NULL;
    for (size_t i = 0; i < sequence->file_count; i++) {
        cn_sequence_file *file = &sequence->files[i];
        file->first = sequence->frames;
        sequence->frames += file->frames;
        if (i > 0)
            file->start = file[-1].start + intervals_in(sequence, &file[-1], file[-1].frames);
        if (file->damage)
            continue;
        sequence->sequential |= file->sequential;
        if (!previous)
            sequence->model = file;
        else if (!(file->metadata.time_s > previous->metadata.time_s))
            sequence->clocks_restart = true;
        sequence->varies |= !are_alike(file, sequence->model);
        previous = file;
    }
}

cornu_status cn_sequence_open(cn_sequence *sequence, cn_error *error)
{
    if (!sequence->options.raw) {
        CN_TRY(cn_ome_gather(&sequence->paths, &sequence->parts, error));
        CN_TRY(cn_photron_gather(&sequence->paths, &sequence->parts, error));
    }
    const size_t count = CN_MAX(sequence->paths.count, 1);
    sequence->threads = sequence->threads ? sequence->threads : cn_available_cores();
    sequence->lock = (cn_mutex)CN_MUTEX;
    sequence->files = calloc(count, sizeof *sequence->files);
    if (!sequence->files)
        return cn_out_of_memory(error);
    sequence->file_count = count;
    CN_TRY(sequence->paths.count > 0 ? survey_files(sequence, error)
                                     : survey_memory(sequence, error));
    number_frames(sequence);
    if (!sequence->model)
        return cn_fail(error, CORNU_ERROR_DATA, "%s%s", sequence->files[0].damage,
                       count > 1 ? "; no other input opens either" : "");
    if (sequence->frames == 0)
        return cn_fail(error, CORNU_ERROR_DATA, "%s holds no frames", cn_sequence_name(sequence));
    return CORNU_OK;
}

cornu_status cn_sequence_confine(cn_sequence *sequence, cn_rectangle roi, cn_error *error)
{
    for (size_t i = 0; i < sequence->file_count; i++) {
        size_t *shape = sequence->files[i].shape;
        const long width = (long)shape[CORNU_WIDTH], height = (long)shape[CORNU_HEIGHT];
        if (!sequence->files[i].damage &&
            (roi.width > width - roi.x || roi.height > height - roi.y))
            return cn_fail(error, CORNU_ERROR_USAGE,
                           "roi: %ld,%ld,%ld,%ld reaches outside %s, which is %ldx%ld", roi.x,
                           roi.y, roi.width, roi.height,
                           i > 0 ? sequence->paths.names[i] : cn_sequence_name(sequence), width,
                           height);
        shape[CORNU_WIDTH] = (size_t)roi.width;
        shape[CORNU_HEIGHT] = (size_t)roi.height;
    }
    sequence->roi = roi;
    return CORNU_OK;
}

void cn_sequence_clear(cn_sequence *sequence)
{
    for (size_t i = 0; i < sequence->file_count; i++) {
        free(sequence->files[i].damage);
        free(sequence->files[i].series_names);
        free(sequence->files[i].channel_names);
    }
    free(sequence->files);
    cornu_reader_release(sequence->spare_reader);
    cornu_array_release(sequence->spare_frame);
    cn_paths_clear(&sequence->paths);
    cn_paths_clear(&sequence->parts);
    cn_paths_clear(&sequence->warnings);
    memset(sequence, 0, sizeof *sequence);
}

const char *cn_sequence_name(const cn_sequence *sequence)
{
    return sequence->paths.count > 0 ? cn_source_name(sequence->paths.names[0]) : "the input";
}

size_t cn_sequence_frame_bytes(const cn_sequence *sequence)
{
    const size_t *shape = sequence->model->shape;
    return shape[CORNU_HEIGHT] * shape[CORNU_WIDTH] * shape[CORNU_CHANNELS] *
           cn_dtype_size(sequence->model->dtype);
}

bool cn_sequence_has_times(const cn_sequence *sequence)
{
    const cn_frame_metadata *metadata = &sequence->model->metadata;
    return !isnan(metadata->interval_s) || (!sequence->clocks_restart && !isnan(metadata->time_s));
}

double cn_sequence_joined_time(const cn_sequence *sequence, size_t number)
{
    const cn_sequence_file *file = &sequence->files[cn_sequence_file_of(sequence, number)];
    return (file->start + intervals_in(sequence, file, number - file->first)) *
           sequence->model->metadata.interval_s;
}

void cn_sequence_thin(const cn_sequence *sequence, size_t number, size_t stride,
                      cn_frame_metadata *metadata)
{
    const cn_sequence_file *file = &sequence->files[cn_sequence_file_of(sequence, number)];
    const size_t slices = CN_MAX(file->frames_a_time, 1);
    const bool keeps_stacks = slices == 1 || (stride < slices && slices % stride == 0);
    metadata->interval_s = file->metadata.interval_s;
    if (slices == 1 || !keeps_stacks)
        metadata->interval_s *= (double)stride / (double)slices;
    if (!keeps_stacks)
        metadata->z_step_um = metadata->slice = NAN;
    else if (!isnan(metadata->z_step_um))
        metadata->z_step_um = file->metadata.z_step_um * (double)stride;
}

static cn_label format_label(const cn_sequence_file *file)
{
    cn_label label;
    const size_t channels = file->shape[CORNU_CHANNELS];
    cn_format(label.text, sizeof label.text,
              channels > 1 ? "%zux%zu %s in %zu channels" : "%zux%zu %s", file->shape[CORNU_WIDTH],
              file->shape[CORNU_HEIGHT], cornu_dtype_name(file->dtype), channels);
    return label;
}

cornu_status cn_sequence_check_alike(const cn_sequence *sequence, cn_error *error)
{
    const cn_sequence_file *model = sequence->model;
    char *const *names = sequence->paths.names;
    for (size_t i = 0; i < sequence->file_count; i++) {
        const cn_sequence_file *file = &sequence->files[i];
        if (!file->damage && !are_alike(file, model))
            return cn_fail(error, CORNU_ERROR_DATA,
                           "%s is %s, but %s is %s; the frames of one run must be alike", names[i],
                           format_label(file).text, names[model - sequence->files],
                           format_label(model).text);
    }
    return CORNU_OK;
}

/* Counts are reals too, so that they can be unknown. */
static const cn_column_spec file_columns[] = {
    {"file", CORNU_COLUMN_TEXT},         {"format", CORNU_COLUMN_TEXT},
    {"frames", CORNU_COLUMN_REAL},       {"height", CORNU_COLUMN_REAL},
    {"width", CORNU_COLUMN_REAL},        {"channels", CORNU_COLUMN_REAL},
    {"dtype", CORNU_COLUMN_TEXT},        {"bit_depth", CORNU_COLUMN_REAL},
    {"pixel_um", CORNU_COLUMN_REAL},     {"interval_s", CORNU_COLUMN_REAL},
    {"exposure_s", CORNU_COLUMN_REAL},   {"error", CORNU_COLUMN_TEXT},
    {"series", CORNU_COLUMN_REAL},       {"slices", CORNU_COLUMN_REAL},
    {"series_names", CORNU_COLUMN_TEXT}, {"channel_names", CORNU_COLUMN_TEXT},
    {"mosaic", CORNU_COLUMN_TEXT}};

static cornu_status describe_file(const cn_sequence *sequence, size_t row, cornu_table *table,
                                  cn_error *error)
{
    static const char *const mosaics[] = {"", "RGGB", "GRBG", "GBRG", "BGGR", "Bayer"};
    const cn_sequence_file *file = &sequence->files[row];
    const size_t mosaic = (size_t)fmin(fmax(file->metadata.mosaic, 0), CN_SOME_MOSAIC);
    const char *const texts[] = {sequence->paths.count > 0 ? sequence->paths.names[row] : "",
                                 file->format,
                                 file->damage ? "" : cornu_dtype_name(file->dtype),
                                 file->damage ? file->damage : "",
                                 file->series_names ? file->series_names : "",
                                 file->channel_names ? file->channel_names : "",
                                 mosaics[mosaic]};
    const double numbers[] = {file->frames == SIZE_MAX ? NAN : (double)file->frames,
                              file->damage ? NAN : (double)file->shape[CORNU_HEIGHT],
                              file->damage ? NAN : (double)file->shape[CORNU_WIDTH],
                              file->damage ? NAN : (double)file->shape[CORNU_CHANNELS],
                              file->metadata.bit_depth,
                              file->metadata.pixel_um,
                              file->metadata.interval_s,
                              file->metadata.exposure_s,
                              file->damage ? NAN : (double)CN_MAX(file->series, 1),
                              file->damage ? NAN : (double)CN_MAX(file->slices, 1)};
    size_t text = 0, number = 0;
    for (size_t column = 0; column < CN_COUNT(file_columns); column++)
        if (file_columns[column].type == CORNU_COLUMN_TEXT)
            CN_TRY(cn_table_set_text(table, column, row, texts[text++], error));
        else
            table->columns[column].reals[row] = numbers[number++];
    return CORNU_OK;
}

cornu_status cn_sequence_describe(const cn_sequence *sequence, cornu_table **files, cn_error *error)
{
    CN_TRY(cn_table_create(file_columns, CN_COUNT(file_columns), files, error));
    cornu_status status = cn_table_resize(*files, sequence->file_count, error);
    for (size_t row = 0; status == CORNU_OK && row < sequence->file_count; row++)
        status = describe_file(sequence, row, *files, error);
    return cn_table_keep_if_ok(status, files);
}

size_t cn_sequence_file_of(const cn_sequence *sequence, size_t number)
{
    size_t low = 0, high = sequence->file_count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (sequence->files[middle].first <= number)
            low = middle;
        else
            high = middle;
    }
    return low;
}
