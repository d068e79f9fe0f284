/* cornu_writer: picks a format, and sees to it that files appear whole or not at all. */
#include "io/writer.h"

#include "io/encoder.h"
#include "io/numbered.h"
#include "io/options.h"
#include "io/output.h"
#include "io/samples.h"
#include "io/stage.h"
#include "operation/context.h"

#include <cornu/io.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const cn_encoder *const encoders[] = {
    &cn_tiff_encoder,       &cn_png_encoder,    &cn_npy_encoder,      &cn_csv_encoder,
    &cn_vtk_encoder,        &cn_mp4_encoder,    &cn_matroska_encoder, &cn_raw_encoder,
    &cn_json_lines_encoder, &cn_netcdf_encoder, &cn_svg_encoder,
};

struct cornu_writer {
    char *path;
    cn_numbered *series; /* NULL where there is one file */
    const cn_encoder *encoder;
    cn_encoding encoding;
    cn_output *output;
    size_t frames;
    cornu_table *columns;
    void *dense_frame;
    bool has_warned, has_ended;
};

cornu_status cn_encoding_seek(cn_encoding *encoding, uint64_t offset, cn_error *error)
{
    if (fseeko(encoding->file, (off_t)offset, SEEK_SET) == 0)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_FILE, "cannot write it: %s", strerror(errno));
}

static cornu_status name_failure(const cornu_writer *writer, cornu_status status, cn_error *error)
{
    if (status == CORNU_OK)
        return CORNU_OK;
    const bool is_standard = strcmp(writer->path, "-") == 0;
    return cn_fail(error, status, "%s: %s", is_standard ? "standard output" : writer->path,
                   error->message);
}

static const cn_encoder *find_encoder(const char *extension)
{
    for (size_t i = 0; i < CN_COUNT(encoders); i++)
        for (size_t j = 0; j < CN_COUNT(encoders[i]->extensions); j++)
            if (encoders[i]->extensions[j] && !strcasecmp(encoders[i]->extensions[j], extension))
                return encoders[i];
    return NULL;
}

cornu_status cn_encoder_for(const char *path, const char *format, const cn_encoder **encoder,
                            cn_error *error)
{
    const char *dot = strrchr(path, '.');
    *encoder = find_encoder(format ? format : dot ? dot + 1 : "");
    if (!*encoder && !format && cn_output_is_stream(path))
        *encoder = &cn_csv_encoder;
    if (*encoder)
        return CORNU_OK;
    char list[128] = "";
    for (size_t i = 0; i < CN_COUNT(encoders); i++)
        cn_format(list + strlen(list), sizeof list - strlen(list), "%s%s%s", i ? ", " : "",
                  format ? "" : ".", encoders[i]->extensions[0]);
    if (format)
        return cn_fail(error, CORNU_ERROR_USAGE, "format '%s' is not one of %s", format, list);
    return cn_fail(error, CORNU_ERROR_USAGE, "the extension picks the format: use one of %s", list);
}

cornu_status cn_parse_range(const char *text, cn_grey_range *range, cn_error *error)
{
    range->kind = strcasecmp(text, "none") == 0 ? CN_RANGE_REFUSED : CN_RANGE_AUTO;
    if (range->kind == CN_RANGE_REFUSED || strcasecmp(text, "auto") == 0)
        return CORNU_OK;
    const char *colon = NULL, *end = text;
    range->kind = CN_RANGE_GIVEN;
    range->black = cn_parse_number(text, &colon);
    if (colon > text && *colon == ':')
        range->white = cn_parse_number(colon + 1, &end);
    if (end > colon + 1 && !*end && isnormal(range->white - range->black))
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_USAGE,
                   "range '%s' is not auto, none or two different numbers, such as 0:1.5", text);
}

static cornu_status begin_file(cornu_writer *writer, cn_error *error)
{
    cn_output_release(writer->output);
    writer->output = NULL;
    CN_TRY(writer->series ? cn_numbered_next(writer->series, &writer->output, error)
                          : cn_output_open(writer->path, &writer->output, error));
    if (writer->encoder->seeks)
        CN_TRY(cn_output_allow_seeking(writer->output, error));
    writer->encoding.file = cn_output_file(writer->output);
    writer->encoding.count = 0;
    writer->encoding.state = calloc(1, writer->encoder->state_size + 1);
    if (!writer->encoding.state)
        return cn_out_of_memory(error);
    return writer->encoder->start
               ? name_failure(writer, writer->encoder->start(&writer->encoding, error), error)
               : CORNU_OK;
}

static void drop_state(cornu_writer *writer)
{
    if (writer->encoding.state && writer->encoder->close)
        writer->encoder->close(&writer->encoding);
    free(writer->encoding.state);
    writer->encoding.state = NULL;
    writer->encoding.file = NULL;
}

static cornu_status end_file(cornu_writer *writer, cn_error *error)
{
    if (writer->encoder->finish)
        CN_TRY(name_failure(writer, writer->encoder->finish(&writer->encoding, error), error));
    drop_state(writer);
    return writer->series ? cn_output_commit(writer->output, error)
                          : cn_output_close(writer->output, error);
}

static cornu_status take_options(cornu_writer *writer, const char *const *options, cn_error *error)
{
    const char *format = NULL, *range = "auto";
    const cn_io_option known[] = {{"format", &format}, {"range", &range}};
    CN_TRY(cn_io_options(options, known, CN_COUNT(known), error));
    CN_TRY(cn_parse_range(range, &writer->encoding.range, error));
    return cn_encoder_for(writer->path, format, &writer->encoder, error);
}

static cornu_status start(cornu_writer *writer, const char *const *options, cn_error *error)
{
    CN_TRY(name_failure(writer, take_options(writer, options, error), error));
    if (!cn_output_is_stream(writer->path))
        cn_stage_sweep(writer->path);
    if (writer->encoder->add_frame && cn_is_numbered(writer->path))
        CN_TRY(cn_numbered_open(writer->path, &writer->series, error));
    return begin_file(writer, error);
}

cornu_status cornu_writer_open(cornu_context *context, const char *path, const char *const *options,
                               cornu_writer **writer)
{
    cn_error *error = cn_context_error(context);
    *writer = NULL;
    cornu_writer *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    made->path = strdup(path ? path : "-");
    const cornu_status status = made->path ? start(made, options, error) : cn_out_of_memory(error);
    if (status == CORNU_OK)
        *writer = made;
    else
        cornu_writer_release(made);
    return status;
}

const char *cornu_writer_type(const cornu_writer *writer)
{
    return writer->encoder->add_frame ? "image" : "table";
}

const cn_encoder *cn_writer_encoder(const cornu_writer *writer)
{
    return writer->encoder;
}

void cn_writer_drop_range(cornu_writer *writer)
{
    writer->encoding.range.kind = CN_RANGE_AUTO;
}

/* After a failure nothing more may be added or committed, as the file would have a gap. */
static cornu_status begin_call(cornu_writer *writer, cn_error *error)
{
    const bool had_ended = writer->has_ended;
    writer->has_ended = true;
    if (!had_ended)
        return CORNU_OK;
    cn_error_set(error, "the writer has failed or was committed");
    return name_failure(writer, CORNU_ERROR_USAGE, error);
}

static cornu_status accept_frames(cornu_writer *writer, const cornu_array *frames, cn_error *error)
{
    cn_encoding *encoding = &writer->encoding;
    const size_t *shape = frames->shape;
    if (!writer->encoder->add_frame)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "%s is for tables; write images to .tif, .png or .npy",
                       writer->encoder->name);
    if (writer->encoder->holds_one_frame && !writer->series &&
        writer->frames + shape[CORNU_FRAMES] > 1)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "it holds one frame and there are more; write .tif or .npy, or number the "
                       "files, as in frame%%04d.%s",
                       writer->encoder->extensions[0]);
    const cn_label given = cn_frame_label(frames->dtype, shape[CORNU_WIDTH], shape[CORNU_HEIGHT],
                                          shape[CORNU_CHANNELS]);
    const cn_label before =
        cn_frame_label(encoding->dtype, encoding->width, encoding->height, encoding->channels);
    if (writer->frames > 0 && !writer->series && strcmp(given.text, before.text) != 0)
        return cn_fail(error, CORNU_ERROR_DATA, "frame %zu is %s, and those before it are %s",
                       writer->frames, given.text, before.text);
    encoding->drawing = frames->drawing;
    encoding->dtype = frames->dtype;
    encoding->width = shape[CORNU_WIDTH];
    encoding->height = shape[CORNU_HEIGHT];
    encoding->channels = shape[CORNU_CHANNELS];
    return CORNU_OK;
}

static cornu_status add_frame(cornu_writer *writer, const cornu_array *frames, size_t index,
                              cn_error *error)
{
    const void *pixels = (const char *)frames->data + index * cn_array_frame_bytes(frames);
    if (!cn_array_is_dense(frames)) {
        if (!writer->dense_frame)
            writer->dense_frame = malloc(cn_array_frame_bytes(frames));
        if (!writer->dense_frame)
            return cn_out_of_memory(error);
        cn_array_pack(frames, index, 1, writer->dense_frame);
        pixels = writer->dense_frame;
    }
    cn_frame_metadata metadata = frames->metadata;
    if (index > 0)
        metadata.z_um += (double)index * metadata.z_step_um;
    /* The planes of one volume share their time. */
    if (index > 0 && !isnormal(metadata.z_step_um))
        metadata.time_s += (double)index * metadata.interval_s;
    if (!writer->encoding.file)
        CN_TRY(begin_file(writer, error));
    const cornu_status status =
        writer->encoder->add_frame(&writer->encoding, pixels, &metadata, error);
    CN_TRY(name_failure(writer, status, error));
    CN_TRY(cn_output_check(writer->output, error));
    writer->encoding.count++;
    writer->frames++;
    return writer->series ? end_file(writer, error) : CORNU_OK;
}

cornu_status cornu_writer_add(cornu_context *context, cornu_writer *writer, cornu_array *frames)
{
    cn_error *error = cn_context_error(context);
    CN_TRY(begin_call(writer, error));
    CN_TRY(name_failure(writer, accept_frames(writer, frames, error), error));
    CN_TRY(cn_array_host(frames, error));
    for (size_t i = 0; i < frames->shape[CORNU_FRAMES]; i++)
        CN_TRY(add_frame(writer, frames, i, error));
    if (writer->encoding.warning.message[0] && !writer->has_warned) {
        cn_context_warn(context, "%s: %s", writer->path, writer->encoding.warning.message);
        writer->has_warned = true;
    }
    writer->has_ended = false;
    return CORNU_OK;
}

static cornu_status accept_rows(cornu_writer *writer, const cornu_table *rows, cn_error *error)
{
    if (!writer->encoder->add_rows)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s is for images; write tables to .csv",
                       writer->encoder->name);
    if (!writer->columns) {
        CN_TRY(cn_table_create(NULL, 0, &writer->columns, error));
        for (size_t i = 0; i < rows->column_count; i++)
            CN_TRY(cn_table_add_column(writer->columns, rows->columns[i].name,
                                       rows->columns[i].type, error));
    }
    bool is_same = rows->column_count == writer->columns->column_count;
    for (size_t i = 0; is_same && i < rows->column_count; i++)
        is_same = strcmp(rows->columns[i].name, writer->columns->columns[i].name) == 0;
    if (!is_same)
        return cn_fail(error, CORNU_ERROR_DATA, "these rows have other columns than the first");
    return CORNU_OK;
}

cornu_status cornu_writer_add_table(cornu_context *context, cornu_writer *writer,
                                    const cornu_table *rows)
{
    cn_error *error = cn_context_error(context);
    CN_TRY(begin_call(writer, error));
    CN_TRY(name_failure(writer, accept_rows(writer, rows, error), error));
    CN_TRY(name_failure(writer, writer->encoder->add_rows(&writer->encoding, rows, error), error));
    /* Whoever reads a pipe wants each frame's rows as they come. */
    if (!cn_output_is_file(writer->output))
        fflush(writer->encoding.file);
    CN_TRY(cn_output_check(writer->output, error));
    writer->encoding.count++;
    writer->has_ended = false;
    return CORNU_OK;
}

cornu_status cn_writer_close(cornu_writer *writer, cn_error *error)
{
    CN_TRY(begin_call(writer, error));
    if (writer->encoder->add_frame && writer->frames == 0)
        return name_failure(writer, cn_fail(error, CORNU_ERROR_DATA, "no frames to write"), error);
    if (writer->encoding.file)
        CN_TRY(end_file(writer, error));
    if (writer->series)
        CN_TRY(cn_numbered_check(writer->series, error));
    writer->has_ended = false;
    return CORNU_OK;
}

cornu_status cornu_writer_commit(cornu_context *context, cornu_writer *writer)
{
    cn_error *error = cn_context_error(context);
    CN_TRY(cn_writer_close(writer, error));
    writer->has_ended = true;
    return writer->series ? cn_numbered_commit(writer->series, error)
                          : cn_output_commit(writer->output, error);
}

void cornu_writer_release(cornu_writer *writer)
{
    if (!writer)
        return;
    drop_state(writer);
    cn_output_release(writer->output);
    cn_numbered_release(writer->series);
    cornu_table_release(writer->columns);
    free(writer->dense_frame);
    free(writer->path);
    free(writer);
}
