/* Reading the frames of a sequence, with their numbers and times. */
#include "io/sequence.h"

#include "io/reader.h"
#include "operation/context.h"

#include <math.h>
#include <string.h>

static cornu_status fit(cornu_dtype dtype, const size_t shape[CORNU_AXES], cornu_array **frame,
                        cn_error *error)
{
    const size_t one[CORNU_AXES] = {1, shape[CORNU_HEIGHT], shape[CORNU_WIDTH],
                                    shape[CORNU_CHANNELS]};
    if (*frame && (*frame)->dtype == dtype && memcmp((*frame)->shape, one, sizeof one) == 0)
        return CORNU_OK;
    cornu_array_release(*frame);
    return cn_array_create(dtype, one, frame, error);
}

cornu_status cn_frame_copy(const cornu_array *frames, size_t index, cornu_array **frame,
                           cn_error *error)
{
    CN_TRY(fit(frames->dtype, frames->shape, frame, error));
    cn_array_pack(frames, index, 1, (*frame)->data);
    cn_frame_metadata *metadata = &(*frame)->metadata;
    *metadata = frames->metadata;
    metadata->frame += (double)index;
    if (index > 0)
        metadata->time_s += (double)index * metadata->interval_s;
    return CORNU_OK;
}

/* A live source is asked for every frame in turn, also for those that are passed over. */
static cornu_status fetch(cn_cursor *cursor, size_t number, cornu_array **frame, bool *found,
                          cn_error *error)
{
    const cn_supply *supply = &cursor->sequence->supply;
    while (supply->frames == SIZE_MAX && ++cursor->supplied < number) {
        const cornu_status status =
            supply->fetch(supply->argument, cursor->supplied, frame, found, error);
        if (status == CORNU_OK ? !*found : status != CORNU_ERROR_DATA)
            return status;
    }
    return supply->fetch(supply->argument, number, frame, found, error);
}

static cornu_status read_memory(cn_cursor *cursor, size_t number, cornu_array **frame, bool *found,
                                cn_error *error)
{
    cn_sequence *sequence = cursor->sequence;
    cornu_array *first = number == 0 ? atomic_exchange(&sequence->spare_frame, NULL) : NULL;
    const cornu_array *frames = first ? first : sequence->array;
    const cornu_status status = frames ? cn_frame_copy(frames, number, frame, error)
                                       : fetch(cursor, number, frame, found, error);
    cornu_array_release(first);
    CN_TRY(status);
    if (!*found)
        return CORNU_OK;
    cn_frame_metadata *metadata = &(*frame)->metadata;
    metadata->frame = isnan(metadata->frame) ? (double)number : metadata->frame;
    if (isnan(metadata->time_s))
        metadata->time_s = metadata->frame * metadata->interval_s;
    return CORNU_OK;
}

static cornu_status move_to_file(cn_cursor *cursor, size_t file, cn_error *error)
{
    if (cursor->reader && cursor->file == file)
        return CORNU_OK;
    if (!cursor->context)
        CN_TRY(cn_sequence_context(cursor->sequence, &cursor->context, error));
    cornu_reader_release(cursor->reader);
    cursor->file = file;
    cursor->reader = atomic_exchange(&cursor->sequence->spare_reader, NULL);
    if (!cursor->reader)
        CN_TRY(cn_sequence_reader(cursor->sequence, cursor->context, file, &cursor->reader, error));
    cn_reader_watch(cursor->reader, cursor->watch);
    return CORNU_OK;
}

static cornu_status read_file(cn_cursor *cursor, size_t number, cornu_array **frame, bool *found,
                              cn_error *error)
{
    const cn_sequence *sequence = cursor->sequence;
    const size_t index = cn_sequence_file_of(sequence, number);
    const cn_sequence_file *file = &sequence->files[index];
    if (file->damage)
        return cn_fail(error, CORNU_ERROR_DATA, "%s", file->damage);
    CN_TRY(move_to_file(cursor, index, error));
    CN_TRY(
        fit(cornu_reader_dtype(cursor->reader), cornu_reader_shape(cursor->reader), frame, error));
    size_t count = 0;
    CN_TRY(cn_pass_on(
        cornu_reader_fill(cursor->context, cursor->reader, number - file->first, *frame, &count),
        cursor->context, error));
    *found = count > 0;
    cn_frame_metadata *metadata = &(*frame)->metadata;
    metadata->frame = (double)number;
    if (sequence->clocks_restart)
        metadata->time_s = cn_sequence_joined_time(sequence, number);
    else if (sequence->file_count > 1 || sequence->model->metadata.time_s > CN_CALENDAR_S)
        metadata->time_s -= sequence->model->metadata.time_s;
    return CORNU_OK;
}

static cornu_status read_whole(cn_cursor *cursor, size_t number, cornu_array **frame, bool *found,
                               cn_error *error)
{
    cn_sequence *sequence = cursor->sequence;
    *found = true;
    CN_TRY(sequence->paths.count > 0 ? read_file(cursor, number, frame, found, error)
                                     : read_memory(cursor, number, frame, found, error));
    if (*found || sequence->frames == SIZE_MAX)
        return CORNU_OK;
    *found = true;
    if (sequence->paths.count == 0)
        return cn_fail(error, CORNU_ERROR_DATA, "the input ends before this frame");
    return cn_fail(error, CORNU_ERROR_DATA, "%s: the file ends before this frame",
                   sequence->paths.names[cn_sequence_file_of(sequence, number)]);
}

static cornu_status cut_out(const cornu_array *whole, cn_rectangle roi, cornu_array **frame,
                            cn_error *error)
{
    const size_t width = whole->shape[CORNU_WIDTH], height = whole->shape[CORNU_HEIGHT];
    if ((size_t)(roi.x + roi.width) > width || (size_t)(roi.y + roi.height) > height)
        return cn_fail(error, CORNU_ERROR_DATA, "roi: it reaches outside a frame of %zux%zu", width,
                       height);
    cornu_array view = {
        .dtype = whole->dtype,
        .shape = {1, (size_t)roi.height, (size_t)roi.width, whole->shape[CORNU_CHANNELS]},
        .metadata = whole->metadata,
        .data = (char *)whole->data + roi.y * whole->strides[CORNU_HEIGHT] +
                roi.x * whole->strides[CORNU_WIDTH]};
    memcpy(view.strides, whole->strides, sizeof view.strides);
    view.metadata.left = (double)roi.x;
    view.metadata.top = (double)roi.y;
    view.metadata.whole_width = (double)width;
    view.metadata.whole_height = (double)height;
    /* An odd column swaps RGGB with GRBG, and an odd row with GBRG. */
    if (view.metadata.mosaic < CN_SOME_MOSAIC)
        view.metadata.mosaic = (double)(CN_RGGB + (((long)view.metadata.mosaic - CN_RGGB) ^
                                                   (roi.x % 2 + roi.y % 2 * 2)));
    return cn_frame_copy(&view, 0, frame, error);
}

cornu_status cn_cursor_read(cn_cursor *cursor, size_t number, cornu_array **frame, bool *found,
                            cn_error *error)
{
    const cn_rectangle roi = cursor->sequence->roi;
    CN_TRY(read_whole(cursor, number, roi.width > 0 ? &cursor->whole : frame, found, error));
    return roi.width > 0 && *found ? cut_out(cursor->whole, roi, frame, error) : CORNU_OK;
}

void cn_cursor_clear(cn_cursor *cursor)
{
    cornu_array_release(cursor->whole);
    cornu_reader_release(cursor->reader);
    cornu_context_release(cursor->context);
}
