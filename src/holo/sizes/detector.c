#include "holo/sizes/detector.h"

#include "core/arithmetic.h"
#include "holo/contrast.h"
#include "operation/operation.h"

#include <math.h>
#include <stdlib.h>

enum { REACH_PIXELS = 2, DEPTH_DIAMETERS = 5 };
static const double SIZE_TOLERANCE = 0.25;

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

cornu_status cn_detector_push(const cn_detector *detector, cornu_operation *operation,
                              cornu_array *frame)
{
    cornu_status status = CORNU_OK;
    for (int port = CN_BACKGROUND_PORT; status == CORNU_OK && port <= CN_DARK_PORT; port++)
        if (detector->inputs.images[port])
            status = cornu_operation_push(operation, operation->descriptor->inputs[port].name,
                                          detector->inputs.images[port]);
    if (status == CORNU_OK)
        status = cornu_operation_push(operation, NULL, frame);
    return cn_pass_on(status, operation->context, detector->step->error);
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
    cornu_status status = cn_detector_push(detector, operation, frame);
    if (status == CORNU_OK)
        status = cn_pass_on(cornu_operation_pull_table(operation, NULL, &found->table),
                            operation->context, error);
    cornu_array_release(frame);
    CN_TRY(status);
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
    CN_TRY(cn_detector_load(detector, cn_origin_usable(step->origin, 0)));
    CN_TRY(step->origin->learn(step->origin, step->error));
    check_independence(detector, specimen);
    return check_witnesses(detector, specimen);
}
