/* cornu_reader: turns the planes that a decoder reads into the frames that were asked for. */
#include "io/reader.h"

#include "io/axes.h"
#include "io/channel.h"
#include "io/formats.h"
#include "io/stamp.h"
#include "operation/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct cornu_reader {
    char *path, *option_texts;
    cn_recording recording;
    cn_plane_choice planes;
    cn_recording joined; /* the shape of the chosen planes, as the channels of one frame */
    int channel;         /* of that frame */
    size_t shape[CORNU_AXES];
    cn_scratch plane, all_channels;
};

static cornu_status choose_channels(cornu_reader *reader, cn_error *error)
{
    const cn_recording *recording = &reader->recording;
    const cn_read_options *options = &recording->options;
    const bool has_plane = reader->planes.channel != CN_ALL;
    CN_TRY(cn_set_shape(&reader->joined, recording->dtype, recording->width, recording->height,
                        recording->channels * (has_plane ? 1 : recording->channel_planes), error));
    reader->channel = CN_ALL_CHANNELS;
    if (has_plane || !options->channel ||
        (reader->joined.channels == 1 && options->purpose == CN_READ_AS_REFERENCE))
        return CORNU_OK;
    return cn_channel_choose(&reader->joined, options->channel, &reader->channel, error);
}

static cornu_status open_recording(cornu_reader *reader, cn_read_options options, cn_error *error)
{
    cn_recording *recording = &reader->recording;
    if (options.channel && strcasecmp(options.channel, "all") == 0)
        options.channel = NULL;
    CN_TRY(cn_read_options_keep(&options, &reader->option_texts, error));
    CN_TRY(cn_format_open(recording, reader->path, &options, error));
    CN_TRY(cn_choose_planes(recording, &reader->planes, error));
    CN_TRY(choose_channels(reader, error));
    if (reader->planes.channel != CN_ALL || reader->channel != CN_ALL_CHANNELS)
        recording->metadata.has_separate_channels = NAN;
    reader->shape[CORNU_FRAMES] = 1;
    reader->shape[CORNU_HEIGHT] = recording->height;
    reader->shape[CORNU_WIDTH] = recording->width;
    reader->shape[CORNU_CHANNELS] =
        reader->channel == CN_ALL_CHANNELS ? reader->joined.channels : 1;
    return CORNU_OK;
}

static void pass_on_warning(cornu_context *context, cornu_reader *reader)
{
    cn_error *warning = &reader->recording.warning;
    if (!warning->message[0])
        return;
    cn_context_warn(context, "%s: %s", cn_source_name(reader->path), warning->message);
    warning->message[0] = '\0';
}

cornu_status cn_reader_open(cornu_context *context, const char *path,
                            const cn_read_options *options, cornu_reader **reader)
{
    cn_error *error = cn_context_error(context);
    *reader = NULL;
    cornu_reader *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    made->path = strdup(path);
    const cornu_status status =
        made->path ? open_recording(made, *options, error) : cn_out_of_memory(error);
    if (status != CORNU_OK) {
        cornu_reader_release(made);
        return cn_fail(error, status, "%s: %s", cn_source_name(path), error->message);
    }
    pass_on_warning(context, made);
    *reader = made;
    return CORNU_OK;
}

cornu_status cornu_reader_open(cornu_context *context, const char *path, const char *const *options,
                               cornu_reader **reader)
{
    cn_error *error = cn_context_error(context);
    cn_read_options parsed;
    *reader = NULL;
    const cornu_status status = cn_read_options_parse(options, &parsed, error);
    if (status != CORNU_OK)
        return cn_fail(error, status, "%s: %s", cn_source_name(path), error->message);
    return cn_reader_open(context, path, &parsed, reader);
}

void cornu_reader_release(cornu_reader *reader)
{
    if (!reader)
        return;
    cn_format_close(&reader->recording);
    free(reader->plane.bytes);
    free(reader->all_channels.bytes);
    free(reader->option_texts);
    free(reader->path);
    free(reader);
}

const cn_recording *cn_reader_recording(const cornu_reader *reader)
{
    return &reader->recording;
}

const char *cornu_reader_format(const cornu_reader *reader)
{
    return reader->recording.format;
}

void cn_reader_watch(cornu_reader *reader, cn_pipe_watch watch)
{
    reader->recording.source.watch = watch;
}

ptrdiff_t cornu_reader_frames(const cornu_reader *reader)
{
    const cn_recording *recording = &reader->recording;
    const size_t slices = reader->planes.slice == CN_ALL ? 1 : recording->slices;
    return recording->frames / (ptrdiff_t)(recording->channel_planes * slices);
}

cornu_dtype cornu_reader_dtype(const cornu_reader *reader)
{
    return reader->recording.dtype;
}

const size_t *cornu_reader_shape(const cornu_reader *reader)
{
    return reader->shape;
}

double cornu_reader_get(const cornu_reader *reader, const char *name)
{
    if (strcmp(name, "sequential") == 0)
        return reader->recording.sequential;
    const cornu_array holder = {.metadata = reader->recording.metadata};
    return cornu_array_get(&holder, name);
}

static bool is_past_end(const cornu_reader *reader, size_t index)
{
    return reader->recording.frames >= 0 && index >= (size_t)cornu_reader_frames(reader);
}

/* ImageJ calls the images of any plain stack slices, even a film's, so those have their own times.
 */
static bool is_one_stack(const cn_recording *recording)
{
    return (size_t)recording->frames == recording->slices * recording->channel_planes;
}

size_t cn_reader_frames_a_time(const cornu_reader *reader)
{
    const cn_recording *recording = &reader->recording;
    return reader->planes.slice != CN_ALL || is_one_stack(recording) ? 1 : recording->slices;
}

/* `stacked` counts every slice. */
static cn_frame_metadata expected_metadata(const cornu_reader *reader, size_t stacked)
{
    const cn_recording *recording = &reader->recording;
    const size_t slices = recording->slices, slice = stacked % slices;
    const size_t step = is_one_stack(recording) ? slice : stacked / slices;
    cn_frame_metadata metadata = recording->metadata;
    if (step > 0)
        metadata.time_s += (double)step * metadata.interval_s;
    if (slice > 0)
        metadata.z_um += (double)slice * metadata.z_step_um;
    if (reader->planes.slice != CN_ALL)
        metadata.z_step_um = NAN;
    else if (slices > 1)
        metadata.slice = (double)slice;
    return metadata;
}

static cornu_status read_plane(cn_recording *recording, size_t plane, void *pixels,
                               cn_frame_metadata *metadata, cn_error *error)
{
    CN_TRY(recording->decoder->read(recording, plane, pixels, metadata, error));
    /* A pipe that has ended leaves the pixels unset. */
    const bool has_pixels = recording->frames < 0 || plane < (size_t)recording->frames;
    if (has_pixels && !recording->options.stored && recording->options.purpose != CN_READ_TO_COPY)
        cn_cover_stamps(recording, pixels);
    return CORNU_OK;
}

/* A frame has the time and the exposure of its first channel. */
static cornu_status read_planes(cornu_reader *reader, size_t stacked, void *pixels,
                                cn_frame_metadata *metadata, cn_error *error)
{
    cn_recording *recording = &reader->recording;
    const size_t planes = recording->channel_planes, first = stacked * planes;
    if (planes == 1 || reader->planes.channel != CN_ALL)
        return read_plane(recording, first + (planes > 1 ? (size_t)reader->planes.channel : 0),
                          pixels, metadata, error);
    const size_t pixel_size = recording->channels * cn_dtype_size(recording->dtype);
    cn_frame_metadata unused = *metadata;
    CN_TRY(cn_scratch_reserve(&reader->plane, cn_frame_bytes(recording), error));
    for (size_t i = 0; i < planes; i++) {
        CN_TRY(read_plane(recording, first + i, reader->plane.bytes, i == 0 ? metadata : &unused,
                          error));
        cn_copy_spaced((char *)pixels + i * pixel_size, planes, reader->plane.bytes, 1,
                       recording->width * recording->height, pixel_size);
    }
    return CORNU_OK;
}

static cornu_status decode_frame(cornu_reader *reader, size_t index, void *pixels,
                                 cn_frame_metadata *metadata, cn_error *error)
{
    const ptrdiff_t slice = reader->planes.slice;
    const size_t stacked =
        slice == CN_ALL ? index : index * reader->recording.slices + (size_t)slice;
    *metadata = expected_metadata(reader, stacked);
    metadata->frame = (double)index;
    if (reader->channel == CN_ALL_CHANNELS)
        return read_planes(reader, stacked, pixels, metadata, error);
    CN_TRY(cn_scratch_reserve(&reader->all_channels, cn_frame_bytes(&reader->joined), error));
    CN_TRY(read_planes(reader, stacked, reader->all_channels.bytes, metadata, error));
    cn_channel_extract(&reader->joined, reader->channel, reader->all_channels.bytes, pixels);
    return CORNU_OK;
}

static bool can_fill(const cornu_reader *reader, const cornu_array *frames)
{
    for (int axis = CORNU_HEIGHT; axis < CORNU_AXES; axis++)
        if (frames->shape[axis] != reader->shape[axis])
            return false;
    return frames->dtype == reader->recording.dtype && frames->data && !frames->fetch &&
           cn_array_is_dense(frames);
}

cornu_status cornu_reader_fill(cornu_context *context, cornu_reader *reader, size_t first,
                               cornu_array *frames, size_t *count)
{
    cn_error *error = cn_context_error(context);
    const char *name = cn_source_name(reader->path);
    *count = 0;
    if (!can_fill(reader, frames))
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: its frames need a dense host array of %s",
                       name,
                       cn_frame_label(reader->recording.dtype, reader->shape[CORNU_WIDTH],
                                      reader->shape[CORNU_HEIGHT], reader->shape[CORNU_CHANNELS])
                           .text);
    for (size_t index = first; *count < frames->shape[CORNU_FRAMES] && !is_past_end(reader, index);
         index++, ++*count) {
        cn_frame_metadata metadata;
        char *pixels = (char *)frames->data + *count * cn_array_frame_bytes(frames);
        const cornu_status status = decode_frame(reader, index, pixels, &metadata, error);
        pass_on_warning(context, reader);
        if (status != CORNU_OK && cornu_reader_frames(reader) == 1)
            return cn_fail(error, status, "%s: %s", name, error->message);
        if (status != CORNU_OK)
            return cn_fail(error, status, "%s, frame %zu: %s", name, index, error->message);
        if (is_past_end(reader, index))
            break;
        if (index == first)
            frames->metadata = metadata;
    }
    return CORNU_OK;
}

cornu_status cornu_reader_read(cornu_context *context, cornu_reader *reader, size_t index,
                               cornu_array **frame)
{
    *frame = NULL;
    if (is_past_end(reader, index))
        return CORNU_OK;
    cornu_array *made = NULL;
    size_t count = 0;
    CN_TRY(
        cn_array_create(reader->recording.dtype, reader->shape, &made, cn_context_error(context)));
    const cornu_status status = cornu_reader_fill(context, reader, index, made, &count);
    if (count == 1)
        *frame = made;
    else
        cornu_array_release(made);
    return status;
}
