#include "holo/fit/method.h"

#include "holo/contrast.h"
#include "holo/fit/crops.h"
#include "holo/fit/fitter.h"
#include "holo/fit/rows.h"
#include "holo/fit/setup.h"
#include "holo/fit/warnings.h"

typedef struct method_state {
    cn_fitter fitter;
    cn_fit_crops crops;
    cn_fit_warned warned;
} method_state;

cornu_status cn_fit_method_check(cn_step *step)
{
    cn_instrument instrument;
    return cn_step_value(step, "optics")->known ? cn_fit_read_optics(step, &instrument) : CORNU_OK;
}

cornu_status cn_fit_method_create(cn_fitter *fitter, cn_step *step, const cn_geometry *geometry)
{
    CN_TRY(cn_fitter_create(fitter, step, geometry, false));
    if (!cn_step_value(step, "optics")->known)
        return CORNU_OK;
    cn_instrument instrument;
    CN_TRY(cn_fit_read_optics(step, &instrument));
    fitter->fit.calibration = cn_instrument_calibration(&instrument, &fitter->fit.layout);
    fitter->fit.is_calibrated = true;
    return CORNU_OK;
}

static cornu_status prepare_fit(cn_step *step, const cn_geometry *geometry, void *state)
{
    return cn_fit_method_create(&((method_state *)state)->fitter, step, geometry);
}

static cornu_status prepare_quick(cn_step *step, const cn_geometry *geometry, void *state)
{
    return cn_fitter_create(&((method_state *)state)->fitter, step, geometry, true);
}

static cornu_status write_table(cn_step *step, const cn_fitter *fitter, cn_fit_crops *crops)
{
    int count;
    const cn_sort_key *order = cn_fit_row_order(fitter, &count);
    cn_fit_crops_list(crops, order, count);
    cornu_table *table;
    CN_TRY(cn_detect_output(step, cn_fit_columns, CN_FIT_OWN_COLUMNS, (size_t)count, &table));
    cn_fit_write_rows(fitter, order, table);
    return CORNU_OK;
}

static cornu_status give_image(cn_step *step, cn_fit *fit, int port)
{
    if (!cn_step_wants(step, port))
        return CORNU_OK;
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    cornu_array *image;
    CN_TRY(cn_step_output(
        step, port, (cn_image_format){CORNU_FLOAT32, 1, format.height, format.width, 1}, &image));
    return (port == CN_MODEL_PORT ? cn_fit_hologram : cn_fit_residual)(fit, image->buffer,
                                                                       step->error);
}

static cornu_status process(cn_step *step, const cn_buffer *contrast, const cn_buffer *recorded,
                            void *argument)
{
    method_state *state = argument;
    cn_fitter *fitter = &state->fitter;
    CN_TRY(cn_fitter_run(fitter, step, contrast, recorded));
    CN_TRY(cn_warn_of_fit(step, fitter, &state->warned));
    CN_TRY(write_table(step, fitter, &state->crops));
    CN_TRY(give_image(step, &fitter->fit, CN_RESIDUAL_PORT));
    return give_image(step, &fitter->fit, CN_MODEL_PORT);
}

static cornu_status crop(cn_step *step, size_t number, void *argument)
{
    method_state *state = argument;
    return cn_fit_crop(&state->crops, step, &state->fitter, number);
}

static void release(void *state)
{
    cn_fit_crops_destroy(&((method_state *)state)->crops);
    cn_fit_destroy(&((method_state *)state)->fitter.fit);
}

const cn_detect_method cn_fit_method = {.state_size = sizeof(method_state),
                                        .check = cn_fit_method_check,
                                        .prepare = prepare_fit,
                                        .process = process,
                                        .crop = crop,
                                        .release = release};

const cn_detect_method cn_quick_method = {.state_size = sizeof(method_state),
                                          .prepare = prepare_quick,
                                          .process = process,
                                          .crop = crop,
                                          .release = release};
