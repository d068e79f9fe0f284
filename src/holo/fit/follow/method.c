#include "holo/fit/follow/method.h"

#include "holo/fit/follow/notes.h"
#include "holo/fit/follow/whole_tracks.h"
#include "holo/fit/method.h"
#include "holo/fit/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Intervals within this share of the first are the same, but for the clock's jitter. */
static const double JITTER = 0.35;

enum { PARTICLE = CN_FIT_COLUMNS, TIME };

typedef struct follower {
    cn_frame_window window;
    bool was_recalled; /* the window is closed already, and its frames only pass by */
    int passed;        /* of the window's own frames */
    int given;         /* of their residuals */
    bool is_closed;

    /* Of the last frame that was accepted, and the first interval in frames and in seconds. */
    cn_frame_metadata last;
    cn_instant when;
    double stride, interval_s;
    bool has_begun, lacks_times;

    cornu_table *rows; /* of all closed windows, with PARTICLE and TIME */
} follower;

static cornu_status check(cn_step *step)
{
    if (cn_step_wants(step, CN_CROPS_PORT))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "follow: it gives no crops, as the rows are settled only when the frames "
                       "are gone; leave out one or the other");
    if (cn_step_wants(step, CN_MODEL_PORT))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "follow: it gives the residual, but no model; leave out one or the other");
    return cn_fit_method_check(step);
}

static cornu_status prepare(cn_step *step, const cn_geometry *geometry, void *state)
{
    follower *self = state;
    CN_TRY(cn_followed_rows_create(&self->rows, step->error));
    CN_TRY(cn_table_add_column(self->rows, "particle", CORNU_COLUMN_INTEGER, step->error));
    CN_TRY(cn_table_add_column(self->rows, "time_s", CORNU_COLUMN_REAL, step->error));
    return cn_window_create(&self->window, step, geometry);
}

/* Skipped frames count, and so do those that a camera's clock says were dropped. */
static cn_instant instant_of(const follower *self, const cn_frame_metadata *frame)
{
    if (!self->has_begun)
        return (cn_instant){0};
    const double frames =
        self->stride > 0 ? fmax(round((frame->frame - self->last.frame) / self->stride), 1) : 1;
    const double ticks = (frame->time_s - self->last.time_s) / self->interval_s;
    const bool is_uneven = isfinite(ticks) && ticks > 0 && fabs(ticks - frames) > JITTER;
    return (cn_instant){self->when.index + (int64_t)frames,
                        self->when.ticks + (is_uneven ? ticks : frames)};
}

static void advance_clock(follower *self, const cn_frame_metadata *frame)
{
    self->when = instant_of(self, frame);
    if (self->has_begun && self->stride == 0) {
        self->stride = frame->frame - self->last.frame;
        self->interval_s = frame->time_s - self->last.time_s;
    }
    self->lacks_times |=
        isnan(frame->time_s) || (self->has_begun && frame->time_s <= self->last.time_s);
    self->last = *frame;
    self->has_begun = true;
}

/* A frame that a note lacks was rejected, as one in which nothing was seen. */
static cornu_status take(cn_step *step, const cn_buffer *contrast, const cn_buffer *recorded,
                         size_t *seen, void *state)
{
    follower *self = state;
    cn_frame_window *window = &self->window;
    if (window->end == window->first)
        CN_TRY(cn_window_recall_note(window, step, &self->was_recalled));
    cn_followed_frame *frame = &window->frames[window->first + self->passed];
    if (self->was_recalled) {
        *seen = frame->metadata.frame == step->metadata.frame;
        return CORNU_OK;
    }
    frame->metadata = step->metadata;
    frame->when = instant_of(self, &step->metadata);
    frame->has_warned = false;
    CN_TRY(cn_refitter_keep(&window->refitter, step, contrast, recorded, frame));
    CN_TRY(cn_window_fit_next(window, step));
    *seen = frame->is_thronged ? (size_t)frame->model.count : frame->rows->rows;
    return CORNU_OK;
}

static cornu_status add_rows(cornu_table *all, const cn_followed_frame *frame, cn_error *error)
{
    const size_t first = all->rows, count = frame->rows->rows;
    CN_TRY(cn_table_resize(all, first + count, error));
    for (int column = 0; column < CN_FIT_COLUMNS && count > 0; column++)
        memcpy(all->columns[column].reals + first, frame->rows->columns[column].cells,
               count * sizeof(double));
    for (size_t row = first; row < all->rows; row++)
        all->columns[TIME].reals[row] = frame->metadata.time_s;
    return CORNU_OK;
}

/* The last window is not noted: if the run was told to stop, more frames may belong to it. */
static cornu_status close_window(follower *self, cn_step *step, bool is_last)
{
    cn_frame_window *window = &self->window;
    if (!self->was_recalled) {
        CN_TRY(cn_window_close(window, step));
        CN_TRY(cn_device_status(step->device, step->error));
    }
    if (!self->was_recalled && !is_last)
        CN_TRY(cn_window_keep_note(window, step));
    for (int i = 0; i < self->passed; i++)
        CN_TRY(add_rows(self->rows, &window->frames[window->first + i], step->error));
    self->is_closed = true;
    self->given = cn_step_wants(step, CN_RESIDUAL_PORT) ? 0 : self->passed;
    return CORNU_OK;
}

static cornu_status give_residual(follower *self, cn_step *step)
{
    const cn_followed_frame *frame = &self->window.frames[self->window.first + self->given++];
    const cn_geometry *geometry = &self->window.refitter.fitter.geometry;
    const cn_frame_metadata in_view = step->metadata;
    cornu_array *image;
    step->metadata = frame->metadata;
    const cornu_status status = cn_step_output(
        step, CN_RESIDUAL_PORT,
        (cn_image_format){CORNU_FLOAT32, 1, geometry->height, geometry->width, 1}, &image);
    step->metadata = in_view;
    CN_TRY(status);
    cn_buffer_write(step->device, image->buffer, 0, frame->residual,
                    self->window.refitter.image->bytes);
    step->more = true;
    return CORNU_OK;
}

static cornu_status give_rows(follower *self, cn_step *step)
{
    const cornu_table *all = self->rows;
    const size_t count = all->column_count - (self->lacks_times || !self->has_begun);
    cn_column_spec columns[TIME + 1];
    for (size_t i = 0; i < count; i++)
        columns[i] = (cn_column_spec){all->columns[i].name, all->columns[i].type};
    cornu_table *table;
    CN_TRY(cn_step_output_table(step, CN_PARTICLES_PORT, columns, count, &table));
    CN_TRY(cn_table_resize(table, all->rows, step->error));
    for (size_t i = 0; i < count && all->rows > 0; i++)
        memcpy(table->columns[i].cells, all->columns[i].cells, all->rows * sizeof(double));
    cornu_table_release(self->rows);
    self->rows = NULL;
    return cn_join_whole_tracks(step, table);
}

static cornu_status give(cn_step *step, bool is_flush, void *state)
{
    follower *self = state;
    cn_frame_window *window = &self->window;
    if (step->piece == 0 && !is_flush) {
        advance_clock(self, &step->metadata);
        self->passed++;
        if (!self->was_recalled)
            CN_TRY(cn_window_accept(window, step));
    }
    if (!self->is_closed && (is_flush || self->passed == window->length))
        CN_TRY(close_window(self, step, is_flush));
    if (!self->is_closed)
        return CORNU_OK;
    if (self->given < self->passed)
        return give_residual(self, step);
    if (is_flush)
        return give_rows(self, step);
    self->is_closed = false;
    self->passed = 0;
    return cn_window_advance(window, step);
}

static void release(void *state)
{
    follower *self = state;
    cn_window_destroy(&self->window);
    cornu_table_release(self->rows);
}

const cn_detect_method cn_follow_method = {.state_size = sizeof(follower),
                                           .check = check,
                                           .prepare = prepare,
                                           .take = take,
                                           .give = give,
                                           .release = release};
