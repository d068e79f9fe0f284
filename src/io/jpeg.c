/* JPEG, through libjpeg. */
#include "io/decoder.h"

#include <jpeglib.h>

#include <jerror.h>
#include <setjmp.h>
#include <string.h>

/* A block of 8x8 pixels takes a bit at least, unless it is coded arithmetically. */
enum { MOST_PIXELS_A_BYTE = 1024 };

typedef struct decompressor {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr handlers;
    jmp_buf escape;
    cn_error *error;
} decompressor;

static bool recognises_jpeg(const uint8_t *head)
{
    return memcmp(head, "\xff\xd8\xff", 3) == 0;
}

static void on_error(j_common_ptr jpeg)
{
    decompressor *self = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JWRN_JPEG_EOF)
        (void)cn_truncated(self->error);
    else
        cn_error_set(self->error, "cannot decode the JPEG data: %s", message);
    longjmp(self->escape, 1);
}

/* After most warnings libjpeg would go on with pixels that it has made up. */
static void on_message(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;
    /* Webcams pad the end of the data, and the headers. Elsewhere, spare bytes mean lost step. */
    const bool is_padding =
        code == JWRN_EXTRANEOUS_DATA &&
        (jpeg->err->msg_parm.i[1] == JPEG_EOI || ((j_decompress_ptr)jpeg)->input_scan_number == 0);
    if (level < 0 && !is_padding && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

/* Without `pixels`, only finds the shape. */
static cornu_status decode(j_decompress_ptr jpeg, cn_recording *recording, uint8_t *pixels,
                           cn_error *error)
{
    jpeg_create_decompress(jpeg);
    jpeg_stdio_src(jpeg, recording->source.file);
    jpeg_read_header(jpeg, TRUE);
    const size_t width = jpeg->image_width, height = jpeg->image_height;
    const size_t channels = (size_t)jpeg->num_components;
    if (channels != 1 && channels != 3)
        return cn_damaged(error, "this JPEG is neither grey nor RGB; save it as one of those");
    if (!pixels) {
        recording->metadata.is_lossy = 1;
        CN_TRY(cn_set_shape(recording, CORNU_UINT8, width, height, channels, error));
        return cn_require_plausible(recording, width * height, MOST_PIXELS_A_BYTE, error);
    }
    CN_TRY(cn_require_same_shape(recording, CORNU_UINT8, width, height, channels, error));
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < height) {
        JSAMPROW row = pixels + jpeg->output_scanline * width * channels;
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_decompress(jpeg);
    return CORNU_OK;
}

static cornu_status try_decode(decompressor *self, cn_recording *recording, void *pixels)
{
    if (setjmp(self->escape))
        return CORNU_ERROR_DATA;
    return decode(&self->jpeg, recording, pixels, self->error);
}

cornu_status cn_jpeg_read_at(cn_recording *recording, uint64_t offset, void *pixels,
                             cn_error *error)
{
    CN_TRY(cn_source_seek(&recording->source, offset, error));
    decompressor self = {.error = error};
    self.jpeg.client_data = &self;
    self.jpeg.err = jpeg_std_error(&self.handlers);
    self.handlers.error_exit = on_error;
    self.handlers.emit_message = on_message;
    const cornu_status status = try_decode(&self, recording, pixels);
    jpeg_destroy_decompress(&self.jpeg);
    return status;
}

static cornu_status open_jpeg(cn_recording *recording, cn_error *error)
{
    return cn_jpeg_read_at(recording, 0, NULL, error);
}

static cornu_status read_jpeg(cn_recording *recording, size_t index, void *pixels,
                              cn_frame_metadata *metadata, cn_error *error)
{
    (void)index;
    (void)metadata;
    return cn_jpeg_read_at(recording, 0, pixels, error);
}

const cn_decoder cn_jpeg_decoder = {
    .name = "jpeg", .recognises = recognises_jpeg, .open = open_jpeg, .read = read_jpeg};
