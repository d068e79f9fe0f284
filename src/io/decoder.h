/* What a format gives the reader. A new format is one file and one line in formats.c. */
#ifndef CN_IO_DECODER_H
#define CN_IO_DECODER_H

#include "io/options.h"
#include "io/paths.h"
#include "io/samples.h"
#include "io/source.h"

/* Far above any camera. docs/formats.md states them. */
#define CN_MOST_SIDE (UINT64_C(1) << 20)
#define CN_MOST_CHANNELS UINT64_C(1024)
#define CN_MOST_FRAME_BYTES (UINT64_C(1) << 32)
#define CN_MOST_FRAMES ((uint64_t)INT32_MAX)

/* A time above this is a date, in seconds since 1970, which orders files among each other. */
#define CN_CALENDAR_S 1e8

/* Frames that lie uncompressed in the file. */
typedef struct cn_file_layout {
    cn_coding coding;
    uint64_t offset, frame_stride;
    size_t row_stride; /* 0 where rows follow each other without a gap */
    bool bottom_up, mirrored, blue_first;
} cn_file_layout;

/* Memory that is kept from one frame to the next. */
typedef struct cn_scratch {
    uint8_t *bytes;
    size_t size;
} cn_scratch;

typedef struct cn_recording {
    /* Set before the decoder opens it. */
    cn_source source;
    const char *path;
    cn_read_options options;
    const struct cn_decoder *decoder;

    /* Set by the decoder. */
    const char *format;
    cornu_dtype dtype;
    size_t width, height, channels;
    ptrdiff_t frames; /* -1 while unknown */
    /* Where these are above 1, the decoder's frames are the planes of axes.h. */
    size_t channel_planes, slices;
    cn_paths series_names, channel_names; /* either may be empty, and so may a name */
    cn_frame_metadata metadata;
    bool sequential;
    cn_file_layout layout;
    cn_scratch scratch;
    cn_error warning; /* the reader passes it on and clears it */
    void *state;      /* state_size zeroed bytes, for the decoder's own use */
} cn_recording;

enum { CN_HEAD_SIZE = 256 };

typedef struct cn_decoder {
    const char *name;
    size_t state_size;
    /* `head` is the first CN_HEAD_SIZE bytes, padded with zeros. Either may be NULL; `claims` is
     * for formats that only their name, their size or later bytes give away. */
    bool (*recognises)(const uint8_t *head);
    bool (*claims)(cn_recording *recording, const uint8_t *head);
    cornu_status (*open)(cn_recording *recording, cn_error *error);
    /* `metadata` arrives with that of the whole file. A decoder that meets the end of a recording
     * of unknown length sets `frames`. */
    cornu_status (*read)(cn_recording *recording, size_t index, void *pixels,
                         cn_frame_metadata *metadata, cn_error *error);
    /* May be NULL. Also called after `open` has failed. */
    void (*close)(cn_recording *recording);
} cn_decoder;

extern const cn_decoder cn_tiff_decoder, cn_png_decoder, cn_jpeg_decoder, cn_bmp_decoder,
    cn_pnm_decoder, cn_npy_decoder, cn_b16_decoder, cn_cine_decoder, cn_seq_decoder,
    cn_mraw_decoder, cn_video_decoder, cn_raw_decoder, cn_ome_companion_decoder, cn_dng_decoder,
    cn_dunn_decoder, cn_rls_decoder, cn_hdf5_decoder;

/* The JPEG picture that starts at `offset`. Without `pixels`, it sets the recording's shape. */
cornu_status cn_jpeg_read_at(cn_recording *recording, uint64_t offset, void *pixels,
                             cn_error *error);

/* Sets shape and layout from WIDTHxHEIGHT:FORMAT, before cn_raw_decoder opens the recording. */
cornu_status cn_raw_describe(cn_recording *recording, const char *text, cn_error *error);

/* Adds to recording->warning. */
void cn_recording_warn(cn_recording *recording, const char *format, ...) CN_PRINTF(2, 3);

/* These refuse what is beyond the limits. */
cornu_status cn_set_shape(cn_recording *recording, cornu_dtype dtype, uint64_t width,
                          uint64_t height, uint64_t channels, cn_error *error);
cornu_status cn_set_frames(cn_recording *recording, uint64_t frames, cn_error *error);

size_t cn_frame_samples(const cn_recording *recording);
size_t cn_frame_bytes(const cn_recording *recording);

/* Refuses a header that claims more than the file could hold at a codec's best `ratio`. */
cornu_status cn_require_plausible(const cn_recording *recording, uint64_t decoded_bytes,
                                  uint64_t ratio, cn_error *error);

/* Refuses a frame that differs from what the recording was opened with. */
cornu_status cn_require_same_shape(const cn_recording *recording, cornu_dtype dtype, size_t width,
                                   size_t height, size_t channels, cn_error *error);

/* Refuses a frame of 64-bit integers that lost digits on the way to float64. */
cornu_status cn_require_exact(const cn_recording *recording, cn_coding coding, const void *pixels,
                              cn_error *error);

/* At least `size` bytes and CN_SAMPLE_SLACK more. Growing drops the content. */
cornu_status cn_scratch_reserve(cn_scratch *scratch, size_t size, cn_error *error);

/* The bytes of one frame in recording->layout. */
uint64_t cn_file_layout_bytes(const cn_recording *recording);

/* For a file that holds only the first `whole` of its frames. The others count, as damaged ones,
 * up to a bound that keeps a damaged header from costing hours. */
cornu_status cn_set_cut_frames(cn_recording *recording, uint64_t frames, uint64_t whole,
                               cn_error *error);

/* The mean of a file's own times replaces the interval that it states, unless they agree to 1%. */
void cn_set_measured_interval(cn_recording *recording, double interval_s);

/* Sets the number of frames, if the file holds the first. Without a stride they follow each other.
 */
cornu_status cn_file_layout_set_frames(cn_recording *recording, uint64_t frames, cn_error *error);

/* Reads a frame in recording->layout: the one at `offset`, or as a decoder's `read`. */
cornu_status cn_file_layout_read_at(cn_recording *recording, uint64_t offset, void *pixels,
                                    cn_error *error);
cornu_status cn_file_layout_read(cn_recording *recording, size_t index, void *pixels,
                                 cn_frame_metadata *metadata, cn_error *error);

/* The value if it is a finite number above 0, else NaN: files write 0 for unknown. */
double cn_positive_or_unknown(double value);

#endif
