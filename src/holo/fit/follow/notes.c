#include "holo/fit/follow/notes.h"

#include "holo/detect_method.h"

#include <stdlib.h>
#include <string.h>

enum { VERSION = 1 };

/* One walk over a window serves to measure, to write and to read a note. */
typedef struct walk {
    unsigned char *out;
    const unsigned char *in;
    size_t done, length;
    cn_error *error;
} walk;

static cornu_status refuse(const walk *self)
{
    return cn_fail(self->error, CORNU_ERROR_DATA,
                   "resume: the earlier results are of another release; delete the .resume file to "
                   "start over");
}

static cornu_status visit(walk *self, void *data, size_t bytes)
{
    if (self->in && bytes > self->length - self->done)
        return refuse(self);
    if (self->in && bytes > 0)
        memcpy(data, self->in + self->done, bytes);
    if (self->out && bytes > 0)
        memcpy(self->out + self->done, data, bytes);
    self->done += bytes;
    return CORNU_OK;
}

static cornu_status visit_count(walk *self, int *count, int most)
{
    CN_TRY(visit(self, count, sizeof *count));
    return *count >= 0 && *count <= most ? CORNU_OK : refuse(self);
}

static cornu_status visit_rows(walk *self, cn_followed_frame *frame)
{
    if (!frame->rows)
        CN_TRY(cn_followed_rows_create(&frame->rows, self->error));
    cornu_table *rows = frame->rows;
    int count = (int)rows->rows;
    CN_TRY(visit_count(self, &count, 2 * CN_MAX_PARTICLES));
    CN_TRY(cn_table_resize(rows, (size_t)count, self->error));
    for (size_t column = 0; column < rows->column_count; column++)
        CN_TRY(visit(self, rows->columns[column].cells, rows->rows * sizeof(double)));
    return CORNU_OK;
}

static cornu_status visit_model(walk *self, cn_followed_frame *frame)
{
    int count = frame->model.count;
    CN_TRY(visit_count(self, &count, CN_MAX_PARTICLES));
    CN_TRY(cn_particles_reserve(&frame->model, count, self->error));
    frame->model.count = count;
    CN_TRY(visit(self, &frame->lesson, sizeof frame->lesson));
    return visit(self, frame->model.items, (size_t)count * sizeof(cn_particle));
}

static cornu_status visit_frame(walk *self, cn_followed_frame *frame, size_t residual_bytes)
{
    frame->is_thronged = false;
    CN_TRY(visit(self, &frame->metadata, sizeof frame->metadata));
    CN_TRY(visit(self, &frame->when, sizeof frame->when));
    CN_TRY(visit_rows(self, frame));
    if (residual_bytes > 0 && !frame->residual && !(frame->residual = malloc(residual_bytes)))
        return cn_out_of_memory(self->error);
    return visit(self, frame->residual, residual_bytes);
}

static cornu_status visit_window(walk *self, cn_frame_window *window, const cn_step *step)
{
    cn_refitter *refitter = &window->refitter;
    cn_fit *fit = &refitter->fitter.fit;
    const size_t residual = cn_step_wants(step, CN_RESIDUAL_PORT) ? refitter->image->bytes : 0;
    const uint64_t ours[] = {VERSION, sizeof(cn_particle), sizeof(cn_followed_frame),
                             sizeof(cn_calibration), residual};
    uint64_t heading[CN_COUNT(ours)];
    memcpy(heading, ours, sizeof ours);
    CN_TRY(visit(self, heading, sizeof heading));
    if (memcmp(heading, ours, sizeof ours) != 0)
        return refuse(self);

    int is_calibrated = fit->is_calibrated;
    int count = window->end - window->first, tail = window->end - cn_window_tail(window);
    CN_TRY(visit_count(self, &is_calibrated, 1));
    fit->is_calibrated = is_calibrated;
    CN_TRY(visit(self, &fit->calibration, sizeof fit->calibration));
    CN_TRY(visit(self, &refitter->teachers, sizeof refitter->teachers));
    CN_TRY(visit(self, &refitter->hopeless_variance, sizeof refitter->hopeless_variance));
    CN_TRY(visit_count(self, &count, window->length));
    CN_TRY(visit_count(self, &tail, count));
    window->end = window->first + count;
    for (int i = window->first; i < window->end; i++) {
        CN_TRY(visit_frame(self, &window->frames[i], residual));
        if (i >= window->end - tail)
            CN_TRY(visit_model(self, &window->frames[i]));
    }
    return CORNU_OK;
}

cornu_status cn_window_keep_note(cn_frame_window *window, cn_step *step)
{
    if (!cn_step_keeps_notes(step))
        return CORNU_OK;
    walk measured = {.error = step->error};
    CN_TRY(visit_window(&measured, window, step));
    walk written = {.out = malloc(measured.done), .error = step->error};
    cornu_status status =
        written.out ? visit_window(&written, window, step) : cn_out_of_memory(step->error);
    if (status == CORNU_OK)
        status = cn_step_keep_note(step, written.out, written.done);
    free(written.out);
    return status;
}

cornu_status cn_window_recall_note(cn_frame_window *window, cn_step *step, bool *was_recalled)
{
    const void *note;
    walk read = {.error = step->error};
    CN_TRY(cn_step_recall_note(step, &note, &read.length));
    read.in = note;
    *was_recalled = note != NULL;
    return note ? visit_window(&read, window, step) : CORNU_OK;
}
