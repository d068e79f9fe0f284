/* holo.detect: what comes before any method. */
#include "core/arithmetic.h"
#include "holo/cone/remap.h"
#include "holo/contrast.h"
#include "holo/detect_method.h"
#include "holo/fit/follow/method.h"
#include "holo/fit/method.h"
#include "holo/fit/setup.h"
#include "holo/stored_rows.h"
#include "holo/threshold/threshold.h"
#include "holo/usability.h"

#include <stdlib.h>
#include <string.h>

/* In the order of the choices of `method`. */
static const cn_detect_method *const methods[] = {&cn_fit_method, &cn_quick_method,
                                                  &cn_threshold_method};

enum { CROPS_IN_A_PIECE = 8 };

typedef struct detect_state {
    cn_contrast *contrast;
    cn_equivalent_hologram equivalent;
    const cn_detect_method *method;
    void *method_state;
    cn_corner corner;
    size_t rows; /* of the frame in view */
} detect_state;

static const cn_detect_method *chosen_method(const cn_step *step)
{
    return cn_step_value(step, "follow")->number != 0
               ? &cn_follow_method
               : methods[cn_step_value(step, "method")->choice];
}

static cornu_status check(cn_step *step)
{
    CN_TRY(cn_fit_check_hints(step));
    const cn_detect_method *method = chosen_method(step);
    return method->check ? method->check(step) : CORNU_OK;
}

static cornu_status prepare(cn_step *step, void *state)
{
    detect_state *detect = state;
    const cn_detect_method *method = chosen_method(step);
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    const int width = format.width, height = format.height;
    cn_geometry geometry;
    CN_TRY(method->default_step
               ? cn_geometry_of(step, width, height, method->default_step(step, width, height),
                                &geometry)
               : cn_volume_of(step, width, height, &geometry));
    const double beam_sigma = method == &cn_threshold_method ? 0 : cn_fit_beam_sigma(&geometry);
    CN_TRY(cn_contrast_create(step, &geometry, beam_sigma, &detect->contrast));
    detect->equivalent = cn_equivalent_hologram_create(&step->arena, &geometry);

    detect->method = method;
    detect->method_state = calloc(1, method->state_size);
    if (!detect->method_state)
        return cn_out_of_memory(step->error);
    return method->prepare(step, &geometry, detect->method_state);
}

/* From the pixels of a region of interest to those of the whole frame. */
static void move_rows(const cn_step *step, cn_corner corner, const cornu_table *rows)
{
    const double pixel = cn_step_value(step, "pixel")->number;
    static const char *const places[] = {"x_um",   "y_um",     "left_um",
                                         "top_um", "right_um", "bottom_um"};
    for (size_t i = 0; i < CN_COUNT(places) && (corner.x > 0 || corner.y > 0); i++) {
        const ptrdiff_t column = cornu_table_find(rows, places[i]);
        for (size_t row = 0; row < rows->rows && column >= 0; row++) {
            double *place = &rows->columns[column].reals[row];
            *place = (float)(*place + (i % 2 == 0 ? corner.x : corner.y) * pixel);
        }
    }
}

/* An unusable frame goes through the method as a blank one, which gives the table's columns. */
static cornu_status detect_in_frame(cn_step *step, detect_state *detect)
{
    const cn_buffer *contrast;
    cn_error cause;
    CN_TRY(cn_contrast_run(detect->contrast, step, &contrast));
    const bool is_unusable = cn_hologram_is_unusable(step, detect->contrast, &cause);
    if (is_unusable)
        cn_contrast_blank(detect->contrast);
    CN_TRY(detect->method->process(step, cn_equivalent_hologram_of(&detect->equivalent, contrast),
                                   cn_contrast_recorded(detect->contrast), detect->method_state));
    const cornu_table *rows = cn_step_newest_table(step, CN_PARTICLES_PORT);
    move_rows(step, cn_corner_of(&step->metadata), rows);
    detect->rows = rows->rows;
    if (is_unusable)
        cn_step_reject(step, "%s", cause.message);
    return is_unusable || rows->rows > 0 ? CORNU_OK : cn_reject_if_dim(step, detect->contrast);
}

static cornu_status give_crops(cn_step *step, const detect_state *detect)
{
    const size_t first = step->piece * CROPS_IN_A_PIECE;
    const size_t end = CN_MIN(first + CROPS_IN_A_PIECE, detect->rows);
    cn_device_stage(step->device, "crops");
    for (size_t row = first; row < end; row++)
        CN_TRY(detect->method->crop(step, row, detect->method_state));
    step->more = end < detect->rows;
    return CORNU_OK;
}

/* The results of a rejected frame's step would be lost, so none are given in it. */
static cornu_status follow_frame(cn_step *step, detect_state *detect)
{
    if (step->piece > 0)
        return detect->method->give(step, false, detect->method_state);
    const cn_buffer *contrast;
    cn_error cause;
    cn_device_stage(step->device, "contrast");
    CN_TRY(cn_contrast_run(detect->contrast, step, &contrast));
    if (cn_hologram_is_unusable(step, detect->contrast, &cause)) {
        cn_step_reject(step, "%s", cause.message);
        return CORNU_OK;
    }
    detect->corner = cn_corner_of(&step->metadata);
    CN_TRY(detect->method->take(step, cn_equivalent_hologram_of(&detect->equivalent, contrast),
                                cn_contrast_recorded(detect->contrast), &detect->rows,
                                detect->method_state));
    if (detect->rows == 0)
        CN_TRY(cn_reject_if_dim(step, detect->contrast));
    return cn_step_is_rejected(step) ? CORNU_OK
                                     : detect->method->give(step, false, detect->method_state);
}

static cornu_status flush(cn_step *step, void *state)
{
    const detect_state *detect = state;
    if (!detect->method || !detect->method->give)
        return CORNU_OK;
    CN_TRY(detect->method->give(step, true, detect->method_state));
    if (!step->more)
        move_rows(step, detect->corner, cn_step_newest_table(step, CN_PARTICLES_PORT));
    return CORNU_OK;
}

static cornu_status process(cn_step *step, void *state)
{
    if (((detect_state *)state)->method->take)
        return follow_frame(step, state);
    if (step->piece == 0) {
        cn_device_stage(step->device, "contrast");
        CN_TRY(detect_in_frame(step, state));
    }
    return cn_step_wants(step, CN_CROPS_PORT) ? give_crops(step, state) : CORNU_OK;
}

static void release(void *state)
{
    detect_state *detect = state;
    if (detect->method_state)
        detect->method->release(detect->method_state);
    free(detect->method_state);
    cn_contrast_destroy(detect->contrast);
}

static const cornu_field inputs[] = {CN_HOLOGRAM_INPUTS, {0}};

static const cornu_field outputs[] = {
    {.name = "particles", .type = CN_TABLE, .help = "A row for each particle in each frame"},
    {.name = "residual",
     .type = CN_IMAGE,
     .applies = "method=fit|quick",
     .help = "What the fitted particles leave unexplained, as a share of the beam"},
    {.name = "crops",
     .type = CN_IMAGE,
     .is_per_row = true,
     .help = "Each row's object in focus: amplitude, phase and mask"},
    {.name = "model",
     .type = CN_IMAGE,
     .applies = "method=fit|quick",
     .help = "The hologram that the fitted particles would give, as a share of the beam"},
    {0}};

static const cornu_field parameters[] = {
    CN_OPTICS_PARAMETERS,
    {.name = "method",
     .type = CN_CHOICE,
     .choices = "fit|quick|threshold",
     .default_value = "fit",
     .help =
         "fit is the most accurate, and takes any shape; quick is its search for discs alone, for "
         "live use; threshold is the method of Taylor (2014), for dark objects"},
    CN_DIAMETER_PARAMETER,
    CN_FIT_PARAMETERS("method=fit"),
    {.name = "optics",
     .type = CN_TEXT,
     .may_name_file = true,
     .learnt_by = "holo.calibrate",
     .applies = "method=fit",
     .help =
         "A file from holo calibrate. Without it, the optics are learnt from frames spread over "
         "the recording"},
    {.name = "follow",
     .type = CN_FLAG,
     .applies = "method=fit",
     .help = "Start each frame from what the tracks predict: faster on a CPU, and fit for denser "
             "fields. "
             "The rows come at the end, with the column particle and each track's size"},
    CN_THRESHOLD_PARAMETERS,
    CN_CONTRAST_PARAMETERS,
    CN_PROPAGATION_PARAMETERS_WHERE("method=threshold"),
    {0}};

extern const cornu_descriptor cn_holo_report;

const cornu_descriptor cn_holo_detect = {
    .name = "holo.detect",
    .summary = "Find the position and size of the particles in in-line holograms",
    .help =
        "Give the wavelength, the pixel size and the range of depths; the rest is worked out "
        "from these and from each frame. x runs along a row and y down, from the centre of the "
        "top-left pixel; z runs from the hologram plane towards the light.\n"
        "The method fit models the hologram as the light of spheres (Lorenz-Mie), discs and masks "
        "of any shape, seen "
        "through the optics' pupil, and chooses between them by the evidence. It adds standard "
        "errors, each particle's strength (1 when opaque) and phase, its significance in "
        "deviations of the noise, a goodness from 0 to 1, the flags at_edge and not_round, and "
        "refractive_index and refractive_index_error, which are empty for a disc and where the "
        "data do not fix the index; then the outline's area, longest and shortest length, "
        "perimeter, angle and bounding box. The method quick gives the same columns from one "
        "search "
        "for discs, or up to three in a crowd. Both choose their own planes, and need no step in "
        "z.\n"
        "The method threshold reconstructs the volume, keeps what is darker than a threshold, "
        "and measures each connected object where its edge is sharpest.\n"
        "Crops hold the whole object; those of fit and quick are free of the twin image. --crops "
        "takes a folder, or numbered files such as crop%05d.tif. An output named NAME.zip is an "
        "archive of the table and the crops, which EcoTaxa imports.",
    .example = "cornu holo detect hologram.png --wavelength 632.8nm --pixel 0.75um --z 0:1100um "
               "-o particles.csv\n"
               "cornu holo detect frames/ --background background.png --wavelength 632.8nm "
               "--pixel 10um --z 80mm:180mm --method threshold",
    .reach = CN_REACH_FRAME,
    .stream_flag = "follow",
    .inputs = inputs,
    .outputs = outputs,
    .parameters = parameters,
    .report = &cn_holo_report,
    .upgrade_rows = cn_detect_upgrade_rows,
    .state_size = sizeof(detect_state),
    .check = check,
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release};
