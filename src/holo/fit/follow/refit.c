#include "holo/fit/follow/refit.h"

#include "core/arithmetic.h"
#include "holo/fit/follow/throng.h"
#include "holo/fit/instrument.h"
#include "holo/fit/method.h"
#include "holo/fit/objects.h"
#include "holo/fit/rows.h"
#include "holo/fit/settling.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SHAKES = 6, TEACHERS = 3 };

/* A fit that leaves so much more than its neighbour's may have been led astray. */
static const double ASTRAY = 2;

/* Of a frame whose shadows cover a twentieth. The usual rounds do with fewer. */
static const double THRONG_VARIANCE = 0.05;

/* Frames whose variances differ by less than this factor are alike. */
static const double ALIKE = 1.25;

cornu_status cn_refitter_create(cn_refitter *self, cn_step *step, const cn_geometry *geometry)
{
    self->image =
        cn_arena_buffer(&step->arena, (size_t)geometry->width * geometry->height * sizeof(float));
    return cn_fit_method_create(&self->fitter, step, geometry);
}

static cornu_status copy_to_host(const cn_refitter *self, cn_step *step, const cn_buffer *image,
                                 float **copy)
{
    const size_t bytes = self->image->bytes;
    if (!*copy && !(*copy = malloc(bytes)))
        return cn_out_of_memory(step->error);
    return cn_buffer_read(step->device, image, 0, *copy, bytes, step->error);
}

cornu_status cn_refitter_keep(cn_refitter *self, cn_step *step, const cn_buffer *contrast,
                              const cn_buffer *recorded, cn_followed_frame *frame)
{
    CN_TRY(cn_fitter_take_raw(&self->fitter, step, recorded));
    CN_TRY(copy_to_host(self, step, self->fitter.raw, &frame->raw));
    return copy_to_host(self, step, contrast, &frame->contrast);
}

static cornu_status load(cn_refitter *self, cn_step *step, const cn_followed_frame *frame)
{
    cn_buffer_write(step->device, self->image, 0, frame->contrast, self->image->bytes);
    cn_buffer_write(step->device, self->fitter.raw, 0, frame->raw, self->image->bytes);
    return cn_fitter_load(&self->fitter, step, self->image);
}

/* A particle that has changed its material since may name one that is gone. */
static cornu_status put_in(cn_fit *fit, const cn_frame_lesson *lesson, const cn_particles *start,
                           cn_error *error)
{
    cn_population *population = &fit->learner.population;
    *population = lesson->population;
    fit->chosen_at_variance = lesson->chosen_at_variance;
    if (fit->learner.scope == CN_LEARN_APERTURE && isfinite(lesson->chosen_at_variance))
        fit->learner.scope = CN_LEARN_ALL;
    for (int i = 0; i < CN_MIN(start->count, CN_MAX_PARTICLES); i++)
        if (start->items[i].material < population->count)
            CN_TRY(cn_particles_append(&fit->model, &start->items[i], 1, error));
    cn_learner_send(&fit->learner, &fit->solver);
    return cn_fit_set_model(fit, error);
}

/* Brings the particles in, until the residual is about the neighbour's or has stopped falling.
 * What then fits badly is in a false minimum, and the search does better without it. */
static cornu_status shake(cn_fit *fit, double usual_variance, cn_error *error)
{
    const cn_residual *left = &fit->solver.residual;
    cn_particles *model = &fit->model;
    for (int step = 0; step < MOST_SHAKES && model->count > 0; step++) {
        const double variance = left->variance;
        CN_TRY(cn_fit_step(fit, error));
        CN_TRY(cn_fit_set_model(fit, error));
        if (left->variance < 1.1 * usual_variance || (step > 0 && left->variance > 0.9 * variance))
            break;
    }
    for (int i = 0; i < model->count && left->variance > ASTRAY * usual_variance; i++)
        if (!cn_fits_well(&model->items[i]))
            model->items[i].role = CN_DROPPED;
    cn_particles_compact(model);
    cn_select_deaths(&fit->selector);
    return cn_fit_set_model(fit, error);
}

cornu_status cn_followed_rows_create(cornu_table **rows, cn_error *error)
{
    cn_column_spec columns[CN_COLUMN_OWN + CN_MAX_OWN_COLUMNS];
    const size_t count = cn_detect_columns(cn_fit_columns, CN_FIT_OWN_COLUMNS, columns);
    return cn_table_create(columns, count, rows, error);
}

static cornu_status keep_model(const cn_fit *fit, cn_followed_frame *frame, cn_error *error)
{
    frame->lesson = (cn_frame_lesson){fit->learner.population, fit->chosen_at_variance,
                                      fit->is_throng, fit->solver.residual.variance};
    frame->model.count = 0;
    return cn_particles_append(&frame->model, fit->model.items, fit->model.count, error);
}

static cornu_status keep_rows(cn_refitter *self, cn_step *step, cn_followed_frame *frame)
{
    int count;
    const cn_sort_key *order = cn_fit_row_order(&self->fitter, &count);
    if (!frame->rows)
        CN_TRY(cn_followed_rows_create(&frame->rows, step->error));
    CN_TRY(cn_table_resize(frame->rows, (size_t)count, step->error));
    for (int row = 0; row < count; row++)
        frame->rows->columns[CN_COLUMN_FRAME].integers[row] = (int64_t)frame->metadata.frame;
    cn_fit_write_rows(&self->fitter, order, frame->rows);
    return CORNU_OK;
}

/* A frame is warned of once. */
static cornu_status keep_results(cn_refitter *self, cn_step *step, cn_followed_frame *frame)
{
    cn_fit *fit = &self->fitter.fit;
    frame->is_thronged = false;
    CN_TRY(keep_model(fit, frame, step->error));
    CN_TRY(keep_rows(self, step, frame));
    if (!frame->has_warned) {
        const cn_frame_metadata in_view = step->metadata;
        step->metadata = frame->metadata;
        const cornu_status status = cn_warn_of_fit(step, &self->fitter, &self->warned);
        step->metadata = in_view;
        CN_TRY(status);
    }
    frame->has_warned |= fit->verdict != CN_FIT_SETTLED;
    if (!cn_step_wants(step, CN_RESIDUAL_PORT))
        return CORNU_OK;
    CN_TRY(cn_fit_residual(fit, self->image, step->error));
    return copy_to_host(self, step, self->image, &frame->residual);
}

/* As holo.calibrate does, which gets nothing from a throng. */
static void learn_optics(cn_refitter *self, const cn_step *step)
{
    cn_fit *fit = &self->fitter.fit;
    const cn_instrument taught = cn_instrument_of(step, &fit->layout, &fit->learner.now);
    cn_error unused;
    if (fit->learner.scope != CN_LEARN_ALL || fit->verdict != CN_FIT_SETTLED ||
        fit->particles.count < CN_FEWEST_MEMBERS ||
        cn_instrument_check(&taught, &unused) != CORNU_OK)
        return;
    fit->calibration = fit->learner.now;
    fit->is_calibrated = ++self->teachers == TEACHERS;
}

static bool may_be_throng(const cn_refitter *self)
{
    const cn_fit *fit = &self->fitter.fit;
    const double variance = fit->solver.residual.frame_variance;
    return variance > THRONG_VARIANCE && cn_fit_leaves_throng(fit) &&
           !(ALIKE * variance > self->hopeless_variance &&
             variance < ALIKE * self->hopeless_variance);
}

static cornu_status fit_throng(cn_refitter *self, cn_step *step, cn_followed_frame *frame,
                               cn_throng_hints hints)
{
    cn_fit *fit = &self->fitter.fit;
    bool is_solved;
    CN_TRY(cn_fit_throng(fit, hints, &is_solved, step->error));
    if (!is_solved) {
        frame->is_thronged = true;
        return keep_model(fit, frame, step->error);
    }
    CN_TRY(cn_fit_finish_throng(fit, hints, step->error));
    learn_optics(self, step);
    return keep_results(self, step, frame);
}

static cornu_status fit_afresh(cn_refitter *self, cn_step *step, const cn_followed_frame *frame)
{
    CN_TRY(load(self, step, frame));
    return cn_fit_finish(&self->fitter.fit, step->error);
}

static cornu_status conclude(cn_refitter *self, cn_step *step, cn_followed_frame *frame)
{
    if (may_be_throng(self)) {
        const float radius = cn_median_radius(&self->fitter.fit.model);
        CN_TRY(load(self, step, frame));
        return fit_throng(self, step, frame, (cn_throng_hints){radius});
    }
    learn_optics(self, step);
    return keep_results(self, step, frame);
}

cornu_status cn_refit(cn_refitter *self, cn_step *step, cn_followed_frame *frame,
                      const cn_followed_frame *neighbour, const cn_particles *start)
{
    cn_fit *fit = &self->fitter.fit;
    if (!neighbour ||
        (start->count == 0 && !neighbour->is_thronged && !neighbour->lesson.is_throng)) {
        CN_TRY(fit_afresh(self, step, frame));
        return conclude(self, step, frame);
    }
    const double usual = neighbour->lesson.variance;
    CN_TRY(load(self, step, frame));
    const bool is_thronged =
        (neighbour->is_thronged || neighbour->lesson.is_throng) && may_be_throng(self);
    CN_TRY(put_in(fit, &neighbour->lesson, start, step->error));
    if (is_thronged)
        return fit_throng(self, step, frame,
                          (cn_throng_hints){cn_median_radius(&neighbour->model),
                                            neighbour->is_thronged ? 0 : usual});
    fit->has_open_moves = true;
    CN_TRY(shake(fit, usual, step->error));
    CN_TRY(cn_fit_finish(fit, step->error));
    CN_TRY(conclude(self, step, frame));
    if (frame->is_thronged || frame->lesson.variance < ASTRAY * usual)
        return CORNU_OK;
    CN_TRY(fit_afresh(self, step, frame));
    return fit->solver.residual.variance < frame->lesson.variance ? keep_results(self, step, frame)
                                                                  : CORNU_OK;
}

cornu_status cn_refit_hopeless(cn_refitter *self, cn_step *step, cn_followed_frame *frame,
                               bool ends_tries)
{
    CN_TRY(fit_afresh(self, step, frame));
    if (ends_tries)
        self->hopeless_variance = self->fitter.fit.solver.residual.frame_variance;
    return keep_results(self, step, frame);
}
