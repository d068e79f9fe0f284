#include "io/decoder.h"

#include "core/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void cn_recording_warn(cn_recording *recording, const char *format, ...)
{
    const char *earlier = recording->warning.message;
    char message[CN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    cn_error_set(&recording->warning, "%s%s%s", earlier, earlier[0] ? "; also, " : "", message);
}

cornu_status cn_set_shape(cn_recording *recording, cornu_dtype dtype, uint64_t width,
                          uint64_t height, uint64_t channels, cn_error *error)
{
    if (width == 0 || height == 0 || channels == 0)
        return cn_damaged(error, "its frames have no pixels");
    if (channels > CN_MOST_CHANNELS)
        return cn_damaged(error, "%" PRIu64 " channels are over the limit of %" PRIu64, channels,
                          CN_MOST_CHANNELS);
    if (width > CN_MOST_SIDE || height > CN_MOST_SIDE ||
        width * height * channels * cn_dtype_size(dtype) > CN_MOST_FRAME_BYTES)
        return cn_damaged(error,
                          "a frame of %" PRIu64 "x%" PRIu64 " is over the limit of %" PRIu64
                          " pixels a side and %" PRIu64 " GiB",
                          width, height, CN_MOST_SIDE, CN_MOST_FRAME_BYTES >> 30);
    recording->dtype = dtype;
    recording->width = width;
    recording->height = height;
    recording->channels = channels;
    return CORNU_OK;
}

cornu_status cn_set_frames(cn_recording *recording, uint64_t frames, cn_error *error)
{
    if (frames == 0)
        return cn_damaged(error, "it holds no frames");
    if (frames > CN_MOST_FRAMES)
        return cn_damaged(error, "%" PRIu64 " frames are over the limit of %" PRIu64, frames,
                          CN_MOST_FRAMES);
    recording->frames = (ptrdiff_t)frames;
    return CORNU_OK;
}

size_t cn_frame_samples(const cn_recording *recording)
{
    return recording->width * recording->height * recording->channels;
}

size_t cn_frame_bytes(const cn_recording *recording)
{
    return cn_frame_samples(recording) * cn_dtype_size(recording->dtype);
}

cornu_status cn_require_plausible(const cn_recording *recording, uint64_t decoded_bytes,
                                  uint64_t ratio, cn_error *error)
{
    if (decoded_bytes <= cn_times(recording->source.size, ratio))
        return CORNU_OK;
    return cn_damaged(error,
                      "the file is truncated or damaged: its %" PRIu64
                      " bytes cannot hold an image of %zux%zu",
                      recording->source.size, recording->width, recording->height);
}

cornu_status cn_require_same_shape(const cn_recording *recording, cornu_dtype dtype, size_t width,
                                   size_t height, size_t channels, cn_error *error)
{
    if (dtype == recording->dtype && width == recording->width && height == recording->height &&
        channels == recording->channels)
        return CORNU_OK;
    return cn_damaged(
        error, "it is %s, and the first frame is %s",
        cn_frame_label(dtype, width, height, channels).text,
        cn_frame_label(recording->dtype, recording->width, recording->height, recording->channels)
            .text);
}

cornu_status cn_require_exact(const cn_recording *recording, cn_coding coding, const void *pixels,
                              cn_error *error)
{
    if (coding.packing != CN_FROM_INT64 && coding.packing != CN_FROM_UINT64)
        return CORNU_OK;
    for (size_t i = 0; i < cn_frame_samples(recording); i++)
        if (fabs(((const double *)pixels)[i]) >= 0x1p53)
            return cn_damaged(error, "it has integers of 2^53 or more, which float64 cannot hold");
    return CORNU_OK;
}

cornu_status cn_scratch_reserve(cn_scratch *scratch, size_t size, cn_error *error)
{
    if (scratch->bytes && size <= scratch->size)
        return CORNU_OK;
    free(scratch->bytes);
    *scratch = (cn_scratch){calloc(1, cn_plus(size, CN_SAMPLE_SLACK)), size};
    return scratch->bytes ? CORNU_OK : cn_out_of_memory(error);
}

double cn_positive_or_unknown(double value)
{
    return isfinite(value) && value > 0 ? value : NAN;
}

uint64_t cn_file_layout_bytes(const cn_recording *recording)
{
    const cn_file_layout *layout = &recording->layout;
    if (layout->row_stride == 0)
        return cn_stored_bytes(layout->coding, cn_frame_samples(recording));
    return (recording->height - 1) * layout->row_stride +
           cn_stored_bytes(layout->coding, recording->width * recording->channels);
}

cornu_status cn_set_cut_frames(cn_recording *recording, uint64_t frames, uint64_t whole,
                               cn_error *error)
{
    enum { MOST_LOST_FRAMES = 10000 };
    CN_TRY(cn_set_frames(recording, frames, error));
    if (whole >= frames)
        return CORNU_OK;
    cn_recording_warn(recording, "it is truncated, and holds %" PRIu64 " of its %" PRIu64 " frames",
                      whole, frames);
    recording->frames = (ptrdiff_t)CN_MIN(frames, whole + MOST_LOST_FRAMES);
    return CORNU_OK;
}

void cn_set_measured_interval(cn_recording *recording, double interval_s)
{
    if (interval_s > 0 && !(fabs(interval_s / recording->metadata.interval_s - 1) < 0.01))
        recording->metadata.interval_s = interval_s;
}

cornu_status cn_file_layout_set_frames(cn_recording *recording, uint64_t frames, cn_error *error)
{
    cn_file_layout *layout = &recording->layout;
    const uint64_t size = cn_file_layout_bytes(recording);
    if (layout->frame_stride == 0)
        layout->frame_stride = size;
    CN_TRY(cn_source_require(&recording->source, layout->offset, size, error));
    const uint64_t after_first = recording->source.size - layout->offset - size;
    return cn_set_cut_frames(recording, frames, 1 + after_first / layout->frame_stride, error);
}

static inline void exchange(uint8_t *one, uint8_t *other, size_t size)
{
    uint8_t held[1024];
    for (size_t done = 0; done < size; done += sizeof held) {
        const size_t part = CN_MIN(sizeof held, size - done);
        memcpy(held, one + done, part);
        memcpy(one + done, other + done, part);
        memcpy(other + done, held, part);
    }
}

static inline void reverse(uint8_t *elements, size_t count, size_t size)
{
    for (size_t i = 0; i < count / 2; i++)
        exchange(elements + i * size, elements + (count - 1 - i) * size, size);
}

static void mirror_row(uint8_t *row, size_t width, size_t pixel_size)
{
    /* A constant size turns each exchange into a few moves. */
    if (pixel_size == 1)
        reverse(row, width, 1);
    else if (pixel_size == 2)
        reverse(row, width, 2);
    else
        reverse(row, width, pixel_size);
}

static void arrange(const cn_recording *recording, uint8_t *pixels)
{
    const cn_file_layout *layout = &recording->layout;
    const size_t size = cn_dtype_size(recording->dtype), pixel_size = recording->channels * size;
    const size_t row_size = recording->width * pixel_size;
    if (layout->bottom_up)
        reverse(pixels, recording->height, row_size);
    if (layout->mirrored)
        for (size_t y = 0; y < recording->height; y++)
            mirror_row(pixels + y * row_size, recording->width, pixel_size);
    if (layout->blue_first && recording->channels >= 3)
        for (size_t i = 0; i < recording->width * recording->height; i++)
            mirror_row(pixels + i * pixel_size, 3, size);
}

cornu_status cn_file_layout_read_at(cn_recording *recording, uint64_t offset, void *pixels,
                                    cn_error *error)
{
    const cn_file_layout *layout = &recording->layout;
    const size_t stored_size = cn_file_layout_bytes(recording), size = cn_frame_bytes(recording);
    CN_TRY(cn_source_require(&recording->source, offset, stored_size, error));
    uint8_t *stored = pixels;
    if (layout->coding.packing != CN_AS_DTYPE || stored_size != size) {
        CN_TRY(cn_scratch_reserve(&recording->scratch, stored_size, error));
        stored = recording->scratch.bytes;
    }
    CN_TRY(cn_source_read(&recording->source, offset, stored, stored_size, error));
    const size_t runs = layout->row_stride ? recording->height : 1;
    for (size_t run = 0; run < runs; run++)
        cn_decode_samples(layout->coding, recording->dtype, stored + run * layout->row_stride,
                          cn_frame_samples(recording) / runs,
                          (uint8_t *)pixels + run * (size / runs));
    arrange(recording, pixels);
    return CORNU_OK;
}

cornu_status cn_file_layout_read(cn_recording *recording, size_t index, void *pixels,
                                 cn_frame_metadata *metadata, cn_error *error)
{
    (void)metadata;
    const cn_file_layout *layout = &recording->layout;
    return cn_file_layout_read_at(recording, layout->offset + index * layout->frame_stride, pixels,
                                  error);
}
