/* cornu_reader: finds the format of a file, and turns what its decoder reads into arrays. */
#include "io/reader.h"

#include "io/channel.h"
#include "io/decoder.h"
#include "io/options.h"
#include "operation/context.h"

#include <cornu/io.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const cn_decoder *const decoders[] = {
    &cn_tiff_decoder, &cn_png_decoder,  &cn_jpeg_decoder,  &cn_bmp_decoder,
    &cn_pnm_decoder,  &cn_npy_decoder,  &cn_b16_decoder,   &cn_cine_decoder,
    &cn_seq_decoder,  &cn_mraw_decoder, &cn_video_decoder,
};

struct cornu_reader {
    char *path;
    const cn_decoder *decoder;
    cn_recording recording;
    size_t shape[CORNU_AXES];
    int channel;
    cn_scratch all_channels;
};

static cornu_status recognise(cn_recording *recording, const cn_decoder **decoder, cn_error *error)
{
    if (recording->source.is_pipe)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "a pipe gives bare frames, so say what they are, such as "
                       "--raw 1280x1024:Mono8");
    uint8_t head[CN_HEAD_SIZE] = {0};
    size_t size = 0;
    CN_TRY(cn_source_read_some(&recording->source, 0, head, sizeof head, &size, error));
    if (size == 0)
        return cn_damaged(error, "the file is empty");
    /* First, as bare pixels may happen to spell another format's signature. */
    *decoder = cn_mraw_has_name(recording->path) ? &cn_mraw_decoder : NULL;
    for (size_t i = 0; i < CN_COUNT(decoders) && !*decoder; i++)
        if (decoders[i]->recognises(head))
            *decoder = decoders[i];
    if (*decoder)
        return CORNU_OK;
    return cn_damaged(error, "not TIFF, PNG, JPEG, BMP, PGM, PPM, .npy, .b16, .cine, .seq, .mraw "
                             "or a video; bare frames need --raw, such as 1280x1024:Mono8");
}

static cornu_status open_recording(cornu_reader *reader, const char *const *options,
                                   cn_error *error)
{
    const char *raw = NULL, *channel = "all", *stored = "false";
    const cn_io_option known[] = {{"raw", &raw}, {"channel", &channel}, {"stored", &stored}};
    CN_TRY(cn_io_options(options, known, CN_COUNT(known), error));
    cn_recording *recording = &reader->recording;
    recording->picks_channel = strcmp(channel, "all") != 0;
    recording->as_stored = strcmp(stored, "true") == 0;
    if (!recording->as_stored && strcmp(stored, "false") != 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "stored is true or false, not '%s'", stored);
    if (raw)
        CN_TRY(cn_raw_describe(recording, raw, error));
    CN_TRY(cn_source_open(reader->path, &recording->source, error));
    const cn_decoder *decoder = &cn_raw_decoder;
    if (!raw)
        CN_TRY(recognise(recording, &decoder, error));
    recording->state = calloc(1, decoder->state_size + 1);
    if (!recording->state)
        return cn_out_of_memory(error);
    reader->decoder = decoder;
    recording->format = decoder->name;
    CN_TRY(decoder->open(recording, error));
    if (isnan(recording->metadata.time_s) && isfinite(recording->metadata.interval_s))
        recording->metadata.time_s = 0;
    CN_TRY(cn_channel_choose(recording, channel, &reader->channel, error));
    reader->shape[CORNU_FRAMES] = 1;
    reader->shape[CORNU_HEIGHT] = recording->height;
    reader->shape[CORNU_WIDTH] = recording->width;
    reader->shape[CORNU_CHANNELS] = reader->channel == CN_ALL_CHANNELS ? recording->channels : 1;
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

cornu_status cornu_reader_open(cornu_context *context, const char *path, const char *const *options,
                               cornu_reader **reader)
{
    cn_error *error = cn_context_error(context);
    *reader = NULL;
    cornu_reader *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    made->path = strdup(path);
    made->recording =
        (cn_recording){.path = made->path, .frames = 1, .metadata = cn_unknown_metadata()};
    const cornu_status status =
        made->path ? open_recording(made, options, error) : cn_out_of_memory(error);
    if (status != CORNU_OK) {
        cornu_reader_release(made);
        return cn_fail(error, status, "%s: %s", cn_source_name(path), error->message);
    }
    pass_on_warning(context, made);
    *reader = made;
    return CORNU_OK;
}

void cornu_reader_release(cornu_reader *reader)
{
    if (!reader)
        return;
    if (reader->decoder && reader->decoder->close)
        reader->decoder->close(&reader->recording);
    cn_source_close(&reader->recording.source);
    free(reader->recording.state);
    free(reader->recording.scratch.bytes);
    free(reader->all_channels.bytes);
    free(reader->path);
    free(reader);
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
    return reader->recording.frames;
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
    return reader->recording.frames >= 0 && index >= (size_t)reader->recording.frames;
}

static cornu_status decode_frame(cornu_reader *reader, size_t index, void *pixels,
                                 cn_frame_metadata *metadata, cn_error *error)
{
    cn_recording *recording = &reader->recording;
    *metadata = recording->metadata;
    metadata->frame = (double)index;
    if (index > 0)
        metadata->time_s += (double)index * metadata->interval_s;
    if (reader->channel == CN_ALL_CHANNELS)
        return reader->decoder->read(recording, index, pixels, metadata, error);
    CN_TRY(cn_scratch_reserve(&reader->all_channels, cn_frame_bytes(recording), error));
    CN_TRY(reader->decoder->read(recording, index, reader->all_channels.bytes, metadata, error));
    cn_channel_extract(recording, reader->channel, reader->all_channels.bytes, pixels);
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
        if (status != CORNU_OK && reader->recording.frames == 1)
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
