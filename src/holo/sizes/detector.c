#include "holo/sizes/detector.h"

#include "core/arithmetic.h"
#include "holo/contrast.h"
#include "holo/sizes/flags.h"
#include "operation/operation.h"
#include "os/file.h"

#include <math.h>
#include <stdlib.h>

extern const cornu_descriptor cn_holo_calibrate, cn_holo_detect;

enum { REACH_PIXELS = 2, DEPTH_DIAMETERS = 5 };
static const double SIZE_TOLERANCE = 0.25;

/* The optics are learnt anew from about this many rows, in at most so many frames. */
enum { CALIBRATION_ROWS = 320, MOST_SPREAD_FRAMES = 40 };

/* Enough for a median. */
enum { MATERIAL_ROWS = 64 };

/* Indices in the origin. */
typedef struct frame_list {
    size_t indices[CN_WITNESS_FRAMES + MOST_SPREAD_FRAMES];
    int count;
} frame_list;

/* Rows near the limit of detection come and go with the device and the rounding. */
static const double LEAST_REPEATED_SHARE = 0.8;

/* Far more than meet by chance, even in a crowd. */
static const double MOST_LINGERING_SHARE = 0.25;
enum { FEWEST_LINGERING = 3 };

void cn_detections_clear(cn_detections *found)
{
    cornu_table_release(found->table);
    free(found->points.items);
    *found = (cn_detections){0};
}

cornu_status cn_detector_load(cn_detector *detector, size_t index)
{
    cn_origin *origin = detector->step->origin;
    if (detector->inputs.images[CN_HOLOGRAM_PORT] && detector->index == index)
        return CORNU_OK;
    detector->index = index;
    return origin->load(origin, index, &detector->inputs, detector->step->error);
}

/* A failure leaves its message in the operation's context. */
static cornu_status push(const cn_detector *detector, cornu_operation *operation,
                         cornu_array *frame)
{
    for (int port = CN_BACKGROUND_PORT; port <= CN_DARK_PORT; port++)
        if (detector->inputs.images[port])
            CN_TRY(cornu_operation_push(operation, operation->descriptor->inputs[port].name,
                                        detector->inputs.images[port]));
    return cornu_operation_push(operation, NULL, frame);
}

static cornu_status make_frame(const cn_detector *detector, cn_points added, cornu_array **frame)
{
    cornu_array *const *images = detector->inputs.images;
    const cn_corner corner = cn_corner_of(&images[CN_HOLOGRAM_PORT]->metadata);
    const cn_points moved = {malloc((added.count + 1) * sizeof(cn_point)), added.count};
    if (!moved.items)
        return cn_out_of_memory(detector->step->error);
    for (size_t i = 0; i < added.count; i++) {
        moved.items[i] = added.items[i];
        moved.items[i].at[0] -= corner.x * detector->injection.optics.pixel;
        moved.items[i].at[1] -= corner.y * detector->injection.optics.pixel;
    }
    const cornu_status status = cn_inject(detector->step, &detector->injection, moved,
                                          images[CN_HOLOGRAM_PORT], images[CN_DARK_PORT], frame);
    free(moved.items);
    return status;
}

cornu_status cn_detector_run(cn_detector *detector, cn_points added, cn_detections *found)
{
    cn_error *error = detector->step->error;
    cornu_operation *operation = detector->step->origin->operation;
    cornu_array *frame = NULL;
    cn_detections_clear(found);
    if (cn_cancel_poll())
        return cn_fail(error, CORNU_ERROR_STOPPED, "stopped");
    CN_TRY(make_frame(detector, added, &frame));
    cornu_status status = push(detector, operation, frame);
    if (status == CORNU_OK)
        status = cornu_operation_pull_table(operation, NULL, &found->table);
    cornu_array_release(frame);
    CN_TRY(cn_pass_on(status, operation->context, error));
    return cn_points_read(found->table, CN_NEEDS_Z, &found->points, error);
}

double cn_detector_reach(const cn_detector *detector, const cn_point *particle)
{
    const cn_optics *optics = &detector->injection.optics;
    return particle->diameter / 2 +
           REACH_PIXELS * optics->pixel / cn_magnification(optics, particle->at[2]);
}

bool cn_detector_agrees(const cn_detector *detector, const cn_point *particle, const cn_point *row)
{
    const double size = particle->diameter, reach = cn_detector_reach(detector, particle);
    const double depth =
        fmax(DEPTH_DIAMETERS * size, reach * reach / detector->injection.optics.wavelength);
    return hypot(row->at[0] - particle->at[0], row->at[1] - particle->at[1]) <= reach &&
           fabs(row->at[2] - particle->at[2]) <= depth &&
           fabs(row->diameter - size) <= SIZE_TOLERANCE * size;
}

/* The witnesses, which are known to hold particles, and then frames spread over the rest. */
static frame_list calibration_frames(const cn_origin *origin, const cn_specimen *specimen)
{
    frame_list frames = {0};
    size_t first = 0;
    for (; frames.count < specimen->witness_count; frames.count++) {
        const size_t index = specimen->witnesses[frames.count].index;
        frames.indices[frames.count] = index;
        first = CN_MAX(first, index + 1 - cn_origin_skipped_before(origin, index));
    }
    const size_t usable = origin->count - origin->skipped_count, rest = usable - first;
    const size_t wanted = CALIBRATION_ROWS * usable / specimen->rows;
    const size_t spread = CN_MIN(CN_MIN(wanted, MOST_SPREAD_FRAMES), rest);
    for (size_t i = 0; i < spread; i++)
        frames.indices[frames.count++] =
            cn_origin_usable(origin, first + (2 * i + 1) * rest / (2 * spread));
    return frames;
}

static cornu_status calibrate(cn_detector *detector, const frame_list *frames,
                              cornu_operation *calibration)
{
    cn_error *error = detector->step->error;
    const cornu_context *context = calibration->context;
    CN_TRY(cn_pass_on(cn_operation_copy_parameters(calibration, detector->step->origin->operation),
                      context, error));
    CN_TRY(cn_pass_on(cornu_operation_set(calibration, "output", "memory"), context, error));
    for (int i = 0; i < frames->count; i++) {
        CN_TRY(cn_detector_load(detector, frames->indices[i]));
        CN_TRY(cn_pass_on(push(detector, calibration, detector->inputs.images[CN_HOLOGRAM_PORT]),
                          context, error));
    }
    return cn_pass_on(cornu_operation_flush(calibration), context, error);
}

static cornu_status sample_frame(const cn_detector *detector, cornu_operation *fit,
                                 cn_material_sample *material)
{
    cn_error *error = detector->step->error;
    cornu_table *rows = NULL;
    cn_row_flags flags;
    CN_TRY(cn_pass_on(push(detector, fit, detector->inputs.images[CN_HOLOGRAM_PORT]), fit->context,
                      error));
    CN_TRY(cn_pass_on(cornu_operation_pull_table(fit, NULL, &rows), fit->context, error));
    const cornu_status status = cn_row_flags_of(rows, CN_UNFLAGGED_SHAPES, &flags, error);
    for (size_t row = 0; status == CORNU_OK && row < rows->rows; row++)
        if (!cn_row_is_at_edge(&flags, row) && !cn_row_is_misshapen(&flags, row))
            cn_material_sample_add(material, rows, row);
    cornu_table_release(rows);
    return status;
}

/* Only the method fit tells what the particles are made of, apart from what the optics lose. */
static cornu_status sample_material(cn_detector *detector, const frame_list *frames,
                                    const cornu_operation *calibration, const char *optics,
                                    cn_material_sample *material)
{
    cornu_operation *fit = NULL;
    cornu_status status = cn_operation_create(calibration->context, &cn_holo_detect, &fit);
    if (status == CORNU_OK)
        status = cn_operation_copy_parameters(fit, calibration);
    if (status == CORNU_OK)
        status = cornu_operation_set(fit, "optics", optics);
    cn_pass_on(status, calibration->context, detector->step->error);
    for (int i = 0; status == CORNU_OK && i < frames->count && material->rows < MATERIAL_ROWS;
         i++) {
        status = cn_detector_load(detector, frames->indices[i]);
        if (status == CORNU_OK)
            status = sample_frame(detector, fit, material);
    }
    cornu_operation_release(fit);
    return status;
}

/* Particles made with the run's own optics would hide the errors of those, which move all sizes
 * alike. So the optics and the material are replaced, unless the run's were learnt from more
 * signal.
 */
static cornu_status learn_anew(cn_detector *detector, const frame_list *frames,
                               cn_material_sample *material)
{
    cn_instrument *instrument = &detector->injection.instrument, learnt = {0};
    cn_step *step = detector->step;
    cornu_context *context = step->origin->operation->context;
    cn_memory_stream text;
    if (!cn_memory_stream_open(&text))
        return cn_out_of_memory(step->error);
    cornu_operation *calibration = NULL;
    cornu_status status = cn_pass_on(cn_operation_create(context, &cn_holo_calibrate, &calibration),
                                     context, step->error);
    if (status == CORNU_OK) {
        calibration->step.file = text.file;
        status = calibrate(detector, frames, calibration);
        cornu_operation_reset(calibration);
    }
    if (!cn_memory_stream_close(&text) && status == CORNU_OK)
        status = cn_out_of_memory(step->error);
    if (status == CORNU_OK)
        status = cn_instrument_parse(text.bytes, &learnt, step->error);
    if (status == CORNU_OK && learnt.belief.energy > instrument->belief.energy) {
        cn_material_sample sample = {0};
        status = sample_material(detector, frames, calibration, text.bytes, &sample);
        if (status == CORNU_OK) {
            *instrument = learnt;
            *material = sample;
        }
    }
    cornu_operation_release(calibration);
    free(text.bytes);
    if (status != CORNU_ERROR_DATA && status != CORNU_ERROR_USAGE)
        return status;
    if (instrument->particles > 0)
        return CORNU_OK;
    cn_step_warn(step,
                 "the optics could not be learnt (%s), and are taken as perfect; the sample volume "
                 "of small particles may be too large",
                 step->error->message);
    return CORNU_OK;
}

static cornu_status find_injection(cn_detector *detector, const cn_specimen *specimen)
{
    cn_step *step = detector->step;
    cn_origin *origin = step->origin;
    const cn_step *detection = &origin->operation->step;
    cn_injection *injection = &detector->injection;
    CN_TRY(cn_detector_load(detector, cn_origin_usable(origin, 0)));
    CN_TRY(origin->learn(origin, step->error));
    const char *optics = cn_step_value(detection, "optics")->text;
    const bool is_fit = cn_choice_find("fit", cn_step_value(detection, "method")->text) == 0;
    cn_material_sample material = is_fit ? specimen->material : (cn_material_sample){0};
    if (optics)
        CN_TRY(cn_instrument_parse(optics, &injection->instrument, step->error));
    if (specimen->rows > 0) {
        const frame_list frames = calibration_frames(origin, specimen);
        CN_TRY(learn_anew(detector, &frames, &material));
    }
    const cn_value *given = cn_step_value(step, "particle_index");
    injection->particle_index = given->known ? given->number : cn_material_sample_index(&material);
    injection->strength = cn_material_sample_strength(&material);
    if (!given->known && !isnan(injection->particle_index))
        cn_step_resolve(step, "particle_index",
                        (cn_value){.parts = 1, .number = injection->particle_index});
    return CORNU_OK;
}

static size_t count_repeated(const cn_detector *detector, const cn_witness *witness,
                             cn_points found)
{
    size_t repeated = 0;
    for (size_t i = 0; i < CN_MIN(witness->rows, CN_WITNESS_ROWS); i++) {
        size_t row = 0;
        while (row < found.count &&
               !cn_detector_agrees(detector, &witness->first_rows[i], &found.items[row]))
            row++;
        repeated += row < found.count;
    }
    return repeated;
}

/* The frames or the table may have been changed since, or the method by a later release. */
static cornu_status check_witnesses(cn_detector *detector, const cn_specimen *specimen)
{
    double listed = 0, again = 0, repeated = 0;
    cn_detections found = {0};
    cornu_status status = CORNU_OK;
    for (int i = 0; status == CORNU_OK && i < specimen->witness_count; i++) {
        const cn_witness *witness = &specimen->witnesses[i];
        status = cn_detector_load(detector, witness->index);
        if (status == CORNU_OK)
            status = cn_detector_run(detector, (cn_points){0}, &found);
        listed += (double)witness->rows;
        again += (double)found.points.count;
        repeated += (double)count_repeated(detector, witness, found.points) *
                    fmax((double)witness->rows / CN_WITNESS_ROWS, 1);
    }
    cn_detections_clear(&found);
    if (status == CORNU_OK && repeated + 1 < LEAST_REPEATED_SHARE * fmax(listed, again))
        cn_step_warn(
            detector->step,
            "the table's first frames have %.0f rows, but detecting them again gives %.0f, "
            "of which about %.0f are the same; if rows were removed or these are other "
            "frames, the concentrations are wrong",
            listed, again, repeated);
    return status;
}

/* Counts are Poisson's only if each frame has particles of its own. */
static void check_independence(const cn_detector *detector, const cn_specimen *specimen)
{
    size_t rows = 0, lingering = 0;
    for (int i = 1; i < specimen->witness_count; i++) {
        const cn_witness *before = &specimen->witnesses[i - 1], *now = &specimen->witnesses[i];
        const cn_points earlier = {(cn_point *)before->first_rows,
                                   CN_MIN(before->rows, CN_WITNESS_ROWS)};
        rows += CN_MIN(now->rows, CN_WITNESS_ROWS);
        lingering += count_repeated(detector, now, earlier);
    }
    if (lingering >= FEWEST_LINGERING && (double)lingering > MOST_LINGERING_SHARE * (double)rows)
        cn_step_warn(detector->step,
                     "%zu of %zu rows in the first frames were there in the frame before, so the "
                     "errors are too small; give holo detect a background against dust, or frames "
                     "further apart",
                     lingering, rows);
}

cornu_status cn_detector_start(cn_detector *detector, cn_step *step, const cn_specimen *specimen)
{
    const cn_step *detection = &step->origin->operation->step;
    *detector = (cn_detector){step,
                              {.optics = cn_optics_of(detection),
                               .medium_index = cn_step_value(detection, "index")->number}};
    CN_TRY(find_injection(detector, specimen));
    check_independence(detector, specimen);
    return check_witnesses(detector, specimen);
}
