#include "io/formats.h"

#include "io/photron.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Names go before signatures, which bare pixels may happen to spell. A mere size goes last. */
static const cn_decoder *const decoders[] = {
    &cn_mraw_decoder, &cn_rls_decoder,   &cn_ome_companion_decoder, &cn_dng_decoder,
    &cn_tiff_decoder, &cn_png_decoder,   &cn_jpeg_decoder,          &cn_bmp_decoder,
    &cn_pnm_decoder,  &cn_npy_decoder,   &cn_b16_decoder,           &cn_cine_decoder,
    &cn_seq_decoder,  &cn_video_decoder, &cn_hdf5_decoder,          &cn_dunn_decoder,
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
    for (size_t i = 0; i < CN_COUNT(decoders); i++) {
        *decoder = decoders[i];
        if ((decoders[i]->recognises && decoders[i]->recognises(head)) ||
            (decoders[i]->claims && decoders[i]->claims(recording, head)))
            return CORNU_OK;
    }
    if (memcmp(head, "MATLAB 5", 8) == 0)
        return cn_damaged(error, "of MATLAB's files, only version 7.3 is read; save it with -v7.3");
    if (memcmp(head, "CDF", 3) == 0 && head[3] <= 5)
        return cn_damaged(error,
                          "of netCDF, only version 4 is read; convert it with nccopy -k nc4");
    return cn_damaged(
        error, "not TIFF, PNG, JPEG, BMP, PGM, PPM, DNG, HDF5, .npy, .b16, .cine, .seq, .mraw, "
               ".rls, Dunn raw or a video; bare frames need --raw, such as 1280x1024:Mono8");
}

cornu_status cn_format_open(cn_recording *recording, const char *path,
                            const cn_read_options *options, cn_error *error)
{
    *recording = (cn_recording){.path = path,
                                .options = *options,
                                .frames = 1,
                                .channel_planes = 1,
                                .slices = 1,
                                .metadata = cn_unknown_metadata()};
    if (options->raw)
        CN_TRY(cn_raw_describe(recording, options->raw, error));
    CN_TRY(cn_source_open(path, &recording->source, error));
    const cn_decoder *decoder = &cn_raw_decoder;
    if (!options->raw)
        CN_TRY(recognise(recording, &decoder, error));
    recording->state = calloc(1, decoder->state_size + 1);
    if (!recording->state)
        return cn_out_of_memory(error);
    recording->decoder = decoder;
    recording->format = decoder->name;
    /* A picture has no clock, and a video's is for playback. */
    if (decoder != &cn_raw_decoder && decoder != &cn_mraw_decoder)
        cn_photron_find_clock(path, &recording->metadata);
    CN_TRY(decoder->open(recording, error));
    if (isnan(recording->metadata.time_s) && isfinite(recording->metadata.interval_s))
        recording->metadata.time_s = 0;
    return CORNU_OK;
}

void cn_format_close(cn_recording *recording)
{
    if (recording->decoder && recording->decoder->close)
        recording->decoder->close(recording);
    cn_source_close(&recording->source);
    cn_paths_clear(&recording->series_names);
    cn_paths_clear(&recording->channel_names);
    free(recording->state);
    free(recording->scratch.bytes);
    *recording = (cn_recording){0};
}
