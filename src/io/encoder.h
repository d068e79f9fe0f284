/* What a format gives the writer. A new format is one file and one line in writer.c. */
#ifndef CN_IO_ENCODER_H
#define CN_IO_ENCODER_H

#include "core/array.h"
#include "core/table.h"

#include <stdio.h>

/* The values that become black and white, where a format cannot hold the pixel type. */
typedef struct cn_grey_range {
    enum { CN_RANGE_AUTO, CN_RANGE_GIVEN, CN_RANGE_REFUSED } kind;
    double black, white;
} cn_grey_range;

/* Reads auto, none or BLACK:WHITE. */
cornu_status cn_parse_range(const char *text, cn_grey_range *range, cn_error *error);

/* One file as it is written. The writer checks `file` for errors, and adds its name to messages. */
typedef struct cn_encoding {
    FILE *file;
    size_t count; /* frames or tables written so far */
    cornu_dtype dtype;
    size_t width, height, channels;
    cn_grey_range range;
    const char *drawing; /* of the frame in hand: see cornu_array */
    cn_error warning;    /* the writer passes on the first */
    void *state;         /* state_size zeroed bytes, for the encoder's own use */
} cn_encoding;

typedef struct cn_encoder {
    const char *name;
    const char *extensions[2];
    size_t state_size;
    bool seeks, holds_one_frame, is_for_viewing;
    /* May be NULL. It comes before any data, so that a run does not fail at its end. */
    cornu_status (*start)(cn_encoding *encoding, cn_error *error);
    /* One of these two. `pixels` is a dense frame; tables all have the columns of the first. */
    cornu_status (*add_frame)(cn_encoding *encoding, const void *pixels,
                              const cn_frame_metadata *metadata, cn_error *error);
    cornu_status (*add_rows)(cn_encoding *encoding, const cornu_table *rows, cn_error *error);
    /* Either may be NULL. `close` frees what the state points to, finished or not. */
    cornu_status (*finish)(cn_encoding *encoding, cn_error *error);
    void (*close)(cn_encoding *encoding);
} cn_encoder;

extern const cn_encoder cn_tiff_encoder, cn_png_encoder, cn_npy_encoder, cn_csv_encoder,
    cn_vtk_encoder, cn_mp4_encoder, cn_matroska_encoder, cn_raw_encoder, cn_json_lines_encoder,
    cn_netcdf_encoder, cn_svg_encoder;

static inline size_t cn_encoding_frame_bytes(const cn_encoding *encoding)
{
    return encoding->width * encoding->height * encoding->channels * cn_dtype_size(encoding->dtype);
}

/* Goes to a byte of a file whose encoder `seeks`. */
cornu_status cn_encoding_seek(cn_encoding *encoding, uint64_t offset, cn_error *error);

#endif
