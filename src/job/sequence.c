#include "job/sequence.h"

#include "core/arithmetic.h"
#include "core/pool.h"
#include "core/table.h"
#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static cornu_status open_reader(const cn_sequence *recording, cornu_context *context, size_t file,
                                cornu_reader **reader, cn_error *error)
{
    const char *const options[] = {"raw",    recording->raw,    "channel", recording->channel,
                                   "stored", recording->stored, NULL};
    return cn_pass_on(cornu_reader_open(context, recording->paths.names[file], options, reader),
                      context, error);
}

static void note_file(cn_sequence_file *file, const cornu_reader *reader)
{
    const ptrdiff_t frames = cornu_reader_frames(reader);
    file->frames = frames < 0 ? SIZE_MAX : (size_t)frames;
    cn_format(file->format, sizeof file->format, "%s", cornu_reader_format(reader));
    file->dtype = cornu_reader_dtype(reader);
    memcpy(file->shape, cornu_reader_shape(reader), sizeof file->shape);
    file->metadata.time_s = cornu_reader_get(reader, "time_s");
    file->metadata.interval_s = cornu_reader_get(reader, "interval_s");
    file->metadata.exposure_s = cornu_reader_get(reader, "exposure_s");
    file->metadata.bit_depth = cornu_reader_get(reader, "bit_depth");
    file->metadata.pixel_um = cornu_reader_get(reader, "pixel_um");
    file->sequential = cornu_reader_get(reader, "sequential") == 1;
}

static cornu_status survey_file(cn_sequence *recording, cornu_context *context, size_t index,
                                cn_error *error)
{
    cn_sequence_file *file = &recording->files[index];
    *file = (cn_sequence_file){.frames = 1, .metadata = cn_unknown_metadata()};
    cornu_reader *reader = NULL;
    const cornu_status status = open_reader(recording, context, index, &reader, error);
    if (status == CORNU_ERROR_DATA) {
        file->damage = strdup(error->message);
        return file->damage ? CORNU_OK : cn_out_of_memory(error);
    }
    CN_TRY(status);
    note_file(file, reader);
    if (recording->paths.count == 1) {
        recording->spare = reader;
        return CORNU_OK;
    }
    cornu_reader_release(reader);
    if (file->frames == SIZE_MAX)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: a pipe must be the only input",
                       recording->paths.names[index]);
    return CORNU_OK;
}

typedef struct survey {
    cn_sequence *recording;
    cn_monitor *monitor;
} survey;

static void survey_task(void *argument, size_t index, int worker)
{
    (void)worker;
    const survey *work = argument;
    cn_error error;
    cornu_context *context = NULL;
    cornu_status status = cn_monitor_check(work->monitor, &error);
    if (status == CORNU_OK)
        status = cn_monitor_context(work->monitor, &context, &error);
    if (status == CORNU_OK)
        status = survey_file(work->recording, context, index, &error);
    cornu_context_release(context);
    cn_monitor_fail(work->monitor, status, &error);
}

static void number_frames(cn_sequence *recording)
{
    const cn_sequence_file *previous = NULL;
    for (size_t i = 0; i < recording->paths.count; i++) {
        cn_sequence_file *file = &recording->files[i];
        file->first = recording->frames;
        recording->frames += file->frames;
        if (file->damage)
            continue;
        recording->sequential |= file->sequential;
        if (!previous)
            recording->model = file;
        else if (!(file->metadata.time_s > previous->metadata.time_s))
            recording->clocks_restart = true;
        previous = file;
    }
}

cornu_status cn_sequence_open(cn_sequence *recording, const cn_settings *settings, bool may_be_raw,
                              cn_monitor *monitor, cn_error *error)
{
    recording->raw = may_be_raw ? cn_settings_option(settings, "raw").text : NULL;
    recording->channel = cn_settings_option(settings, "channel").text;
    recording->stored = cn_settings_option(settings, "stored").number != 0 ? "true" : NULL;
    recording->threads = cn_settings_threads(settings);
    const size_t count = recording->paths.count;
    cn_paths_sort(&recording->paths);
    recording->files = calloc(count, sizeof *recording->files);
    cn_pool *pool = recording->files ? cn_pool_create(count > 1 ? recording->threads : 1) : NULL;
    if (!pool)
        return cn_out_of_memory(error);
    cn_pool_run(pool, count, survey_task, &(survey){recording, monitor});
    cn_pool_destroy(pool);
    CN_TRY(cn_monitor_check(monitor, error));
    number_frames(recording);
    if (!recording->model)
        return cn_fail(error, CORNU_ERROR_DATA, "%s%s", recording->files[0].damage,
                       count > 1 ? "; no other input opens either" : "");
    return CORNU_OK;
}

void cn_sequence_clear(cn_sequence *recording)
{
    for (size_t i = 0; recording->files && i < recording->paths.count; i++)
        free(recording->files[i].damage);
    free(recording->files);
    cornu_reader_release(recording->spare);
    cn_paths_clear(&recording->paths);
    memset(recording, 0, sizeof *recording);
}

size_t cn_sequence_frame_bytes(const cn_sequence *recording)
{
    const size_t *shape = recording->model->shape;
    return shape[CORNU_HEIGHT] * shape[CORNU_WIDTH] * shape[CORNU_CHANNELS] *
           cn_dtype_size(recording->model->dtype);
}

bool cn_sequence_has_times(const cn_sequence *recording)
{
    const cn_frame_metadata *metadata = &recording->model->metadata;
    return !isnan(metadata->interval_s) || (!recording->clocks_restart && !isnan(metadata->time_s));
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

static bool are_alike(const cn_sequence_file *a, const cn_sequence_file *b)
{
    return a->dtype == b->dtype && memcmp(a->shape, b->shape, sizeof a->shape) == 0;
}

cornu_status cn_sequence_check_alike(const cn_sequence *recording, cn_error *error)
{
    const cn_sequence_file *model = recording->model;
    char *const *names = recording->paths.names;
    for (size_t i = 0; i < recording->paths.count; i++) {
        const cn_sequence_file *file = &recording->files[i];
        if (!file->damage && !are_alike(file, model))
            return cn_fail(error, CORNU_ERROR_DATA,
                           "%s is %s, but %s is %s; the frames of one run must be alike", names[i],
                           format_label(file).text, names[model - recording->files],
                           format_label(model).text);
    }
    return CORNU_OK;
}

/* Counts are reals too, so that they can be unknown. */
static const cn_column_spec file_columns[] = {
    {"file", CORNU_COLUMN_TEXT},       {"format", CORNU_COLUMN_TEXT},
    {"frames", CORNU_COLUMN_REAL},     {"height", CORNU_COLUMN_REAL},
    {"width", CORNU_COLUMN_REAL},      {"channels", CORNU_COLUMN_REAL},
    {"dtype", CORNU_COLUMN_TEXT},      {"bit_depth", CORNU_COLUMN_REAL},
    {"pixel_um", CORNU_COLUMN_REAL},   {"interval_s", CORNU_COLUMN_REAL},
    {"exposure_s", CORNU_COLUMN_REAL}, {"error", CORNU_COLUMN_TEXT}};

static cornu_status describe_file(const cn_sequence *recording, size_t row, cornu_table *table,
                                  cn_error *error)
{
    const cn_sequence_file *file = &recording->files[row];
    const char *const texts[] = {recording->paths.names[row], file->format,
                                 file->damage ? "" : cornu_dtype_name(file->dtype),
                                 file->damage ? file->damage : ""};
    const double numbers[] = {file->frames == SIZE_MAX ? NAN : (double)file->frames,
                              file->damage ? NAN : (double)file->shape[CORNU_HEIGHT],
                              file->damage ? NAN : (double)file->shape[CORNU_WIDTH],
                              file->damage ? NAN : (double)file->shape[CORNU_CHANNELS],
                              file->metadata.bit_depth,
                              file->metadata.pixel_um,
                              file->metadata.interval_s,
                              file->metadata.exposure_s};
    size_t text = 0, number = 0;
    for (size_t column = 0; column < CN_COUNT(file_columns); column++)
        if (file_columns[column].type == CORNU_COLUMN_TEXT)
            CN_TRY(cn_table_set_text(table, column, row, texts[text++], error));
        else
            table->columns[column].reals[row] = numbers[number++];
    return CORNU_OK;
}

cornu_status cn_sequence_describe(const cn_sequence *recording, cornu_table **files,
                                  cn_error *error)
{
    CN_TRY(cn_table_create(file_columns, CN_COUNT(file_columns), files, error));
    CN_TRY(cn_table_resize(*files, recording->paths.count, error));
    for (size_t row = 0; row < recording->paths.count; row++)
        CN_TRY(describe_file(recording, row, *files, error));
    return CORNU_OK;
}

size_t cn_sequence_file_of(const cn_sequence *recording, size_t number)
{
    size_t low = 0, high = recording->paths.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (recording->files[middle].first <= number)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static cornu_status move_to_file(cn_cursor *cursor, size_t file, cn_error *error)
{
    if (cursor->reader && cursor->file == file)
        return CORNU_OK;
    cornu_reader_release(cursor->reader);
    cursor->file = file;
    cursor->reader = atomic_exchange(&cursor->recording->spare, NULL);
    return cursor->reader
               ? CORNU_OK
               : open_reader(cursor->recording, cursor->context, file, &cursor->reader, error);
}

cornu_status cn_cursor_read(cn_cursor *cursor, size_t number, cornu_array *frame, bool *found,
                            cn_error *error)
{
    const cn_sequence *recording = cursor->recording;
    const size_t index = cn_sequence_file_of(recording, number);
    const cn_sequence_file *file = &recording->files[index];
    *found = true;
    if (file->damage)
        return cn_fail(error, CORNU_ERROR_DATA, "%s", file->damage);
    CN_TRY(move_to_file(cursor, index, error));
    size_t count = 0;
    CN_TRY(cn_pass_on(
        cornu_reader_fill(cursor->context, cursor->reader, number - file->first, frame, &count),
        cursor->context, error));
    *found = count > 0 || file->frames != SIZE_MAX;
    if (count == 0 && *found)
        return cn_fail(error, CORNU_ERROR_DATA, "%s: the file ends before this frame",
                       recording->paths.names[index]);
    frame->metadata.frame = (double)number;
    if (recording->clocks_restart)
        frame->metadata.time_s = (double)number * recording->model->metadata.interval_s;
    else if (recording->paths.count > 1)
        frame->metadata.time_s -= recording->model->metadata.time_s;
    return CORNU_OK;
}
