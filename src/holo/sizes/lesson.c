#include "holo/sizes/lesson.h"

#include "holo/contrast.h"
#include "holo/sizes/flags.h"
#include "operation/operation.h"
#include "os/file.h"

#include <stdlib.h>

extern const cornu_descriptor cn_holo_calibrate, cn_holo_detect;

static cornu_status push_frame(cn_detector *detector, cornu_operation *operation, size_t index)
{
    CN_TRY(cn_detector_load(detector, index));
    return cn_detector_push(detector, operation, detector->inputs.images[CN_HOLOGRAM_PORT]);
}

static cornu_status calibrate(cn_detector *detector, const cn_syllabus *syllabus,
                              cornu_operation *calibration)
{
    cn_error *error = detector->step->error;
    cornu_status status =
        cn_operation_copy_parameters(calibration, detector->step->origin->operation);
    if (status == CORNU_OK)
        status = cornu_operation_set(calibration, "output", "memory");
    if (status == CORNU_OK && syllabus->index_hint)
        status = cornu_operation_set(calibration, "particle_index", syllabus->index_hint);
    CN_TRY(cn_pass_on(status, calibration->context, error));
    for (int i = 0; i < syllabus->taught.count; i++)
        CN_TRY(push_frame(detector, calibration, syllabus->taught.indices[i]));
    return cn_pass_on(cornu_operation_flush(calibration), calibration->context, error);
}

static cornu_status note_rows(cn_lesson *lesson, size_t index, const cornu_table *table,
                              cn_error *error)
{
    cn_row_flags flags;
    cn_points rows;
    CN_TRY(cn_row_flags_of(table, CN_ROUND_SHAPES, &flags, error));
    CN_TRY(cn_points_read(table, CN_NEEDS_Z | CN_NEEDS_DIAMETER, &rows, error));
    for (const cn_point *row = rows.items; row < rows.items + rows.count; row++) {
        if (cn_row_is_at_edge(&flags, row->row) || cn_row_is_misshapen(&flags, row->row))
            continue;
        cn_material_sample_add(&lesson->material, table, row->row);
        if (lesson->row_count == CN_MOST_LESSON_ROWS)
            continue;
        lesson->rows[lesson->row_count] = *row;
        lesson->rows[lesson->row_count++].frame = (int64_t)index;
    }
    free(rows.items);
    return CORNU_OK;
}

static cornu_status examine_frame(cn_detector *detector, cornu_operation *fit, size_t index,
                                  cn_lesson *lesson)
{
    cn_error *error = detector->step->error;
    cornu_table *table = NULL;
    CN_TRY(push_frame(detector, fit, index));
    CN_TRY(cn_pass_on(cornu_operation_pull_table(fit, NULL, &table), fit->context, error));
    const cornu_status status = note_rows(lesson, index, table, error);
    cornu_table_release(table);
    return status;
}

/* Only the method fit tells what the particles are made of, apart from what the optics lose. */
static cornu_status examine(cn_detector *detector, const cn_syllabus *syllabus,
                            const cornu_operation *calibration, const char *optics,
                            cn_lesson *lesson)
{
    cornu_operation *fit = NULL;
    cornu_status status = cn_operation_create(calibration->context, &cn_holo_detect, &fit);
    if (status == CORNU_OK)
        status = cn_operation_copy_parameters(fit, calibration);
    if (status == CORNU_OK)
        status = cornu_operation_set(fit, "optics", optics);
    cn_pass_on(status, calibration->context, detector->step->error);
    const cn_frame_list *frames = &syllabus->examined;
    for (int i = 0; status == CORNU_OK && i < frames->count && lesson->row_count < syllabus->rows;
         i++)
        status = examine_frame(detector, fit, frames->indices[i], lesson);
    cornu_operation_release(fit);
    return status;
}

cornu_status cn_lesson_learn(cn_detector *detector, const cn_syllabus *syllabus, cn_lesson *lesson)
{
    cn_error *error = detector->step->error;
    cornu_context *context = detector->step->origin->operation->context;
    *lesson = (cn_lesson){0};
    cn_memory_stream text;
    if (!cn_memory_stream_open(&text))
        return cn_out_of_memory(error);
    cornu_operation *calibration = NULL;
    cornu_status status =
        cn_pass_on(cn_operation_create(context, &cn_holo_calibrate, &calibration), context, error);
    if (status == CORNU_OK) {
        calibration->step.file = text.file;
        status = calibrate(detector, syllabus, calibration);
        cornu_operation_reset(calibration);
    }
    if (!cn_memory_stream_close(&text) && status == CORNU_OK)
        status = cn_out_of_memory(error);
    if (status == CORNU_OK)
        status = cn_instrument_parse(text.bytes, &lesson->instrument, error);
    if (status == CORNU_OK)
        status = examine(detector, syllabus, calibration, text.bytes, lesson);
    cornu_operation_release(calibration);
    free(text.bytes);
    return status;
}
