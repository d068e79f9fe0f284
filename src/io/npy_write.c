/* NumPy's .npy, version 1. The header is written last, when the frames have been counted. */
#include "io/encoder.h"
#include "io/npy.h"
#include "io/samples.h"

enum { HEADER_SIZE = 128, PREFIX_SIZE = 10 };

static cornu_status add_frame(cn_encoding *encoding, const void *pixels,
                              const cn_frame_metadata *metadata, cn_error *error)
{
    (void)metadata;
    if (encoding->count == 0)
        CN_TRY(cn_encoding_seek(encoding, HEADER_SIZE, error));
    fwrite(pixels, 1, cn_encoding_frame_bytes(encoding), encoding->file);
    return CORNU_OK;
}

static cornu_status write_header(cn_encoding *encoding, cn_error *error)
{
    const char *native = CN_HOST_IS_BIG_ENDIAN ? ">" : "<";
    char channels[32] = "", dictionary[HEADER_SIZE];
    if (encoding->channels > 1)
        cn_format(channels, sizeof channels, ", %zu", encoding->channels);
    cn_format(dictionary, sizeof dictionary,
              "{'descr': '%s%s', 'fortran_order': False, 'shape': (%zu, %zu, %zu%s), }",
              cn_dtype_size(encoding->dtype) == 1 ? "|" : native, cn_npy_code(encoding->dtype),
              encoding->count, encoding->height, encoding->width, channels);
    CN_TRY(cn_encoding_seek(encoding, 0, error));
    const int length = HEADER_SIZE - PREFIX_SIZE;
    fprintf(encoding->file, "%s%c%c%c%c%-*s\n", CN_NPY_SIGNATURE, 1, 0, length, 0, length - 1,
            dictionary);
    return CORNU_OK;
}

const cn_encoder cn_npy_encoder = {.name = "NumPy's format",
                                   .extensions = {"npy"},
                                   .seeks = true,
                                   .add_frame = add_frame,
                                   .finish = write_header};
