/* Bare frames without a header, each sent on at once, for a program that reads a pipe. */
#include "io/encoder.h"

static cornu_status add_frame(cn_encoding *encoding, const void *pixels,
                              const cn_frame_metadata *metadata, cn_error *error)
{
    (void)metadata, (void)error;
    fwrite(pixels, 1, cn_encoding_frame_bytes(encoding), encoding->file);
    fflush(encoding->file);
    return CORNU_OK;
}

const cn_encoder cn_raw_encoder = {.name = "raw", .extensions = {"raw"}, .add_frame = add_frame};
