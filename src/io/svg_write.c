/* SVG, for a picture that was drawn as lines and text, and has kept them. */
#include "io/encoder.h"

static cornu_status add_frame(cn_encoding *encoding, const void *pixels,
                              const cn_frame_metadata *metadata, cn_error *error)
{
    (void)pixels;
    (void)metadata;
    if (!encoding->drawing)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "SVG is for plots; write other images to .tif, .png or .npy");
    fputs(encoding->drawing, encoding->file);
    return CORNU_OK;
}

const cn_encoder cn_svg_encoder = {
    .name = "SVG", .extensions = {"svg"}, .holds_one_frame = true, .add_frame = add_frame};
