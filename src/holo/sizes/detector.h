/* The detection that made a table, run again on its frames with or without added particles. */
#ifndef CN_HOLO_SIZES_DETECTOR_H
#define CN_HOLO_SIZES_DETECTOR_H

#include "holo/sizes/inject.h"
#include "holo/sizes/specimen.h"
#include "operation/origin.h"

typedef struct cn_detector {
    cn_step *step; /* whose origin it is */
    cn_injection injection;
    cn_origin_inputs inputs; /* of the frame in hand */
    size_t index;
} cn_detector;

/* Starts as zeros. */
typedef struct cn_detections {
    cornu_table *table;
    cn_points points;
} cn_detections;

void cn_detections_clear(cn_detections *found);

/* It warns if the specimen's frames no longer give the table's rows, or hold the same particles.
 * The injection is left with perfect optics and no material. */
cornu_status cn_detector_start(cn_detector *detector, cn_step *step, const cn_specimen *specimen);

/* Takes a frame in hand, by its index in the origin. */
cornu_status cn_detector_load(cn_detector *detector, size_t index);

/* Gives an operation that frame, or one made from it, with its background and dark frame. */
cornu_status cn_detector_push(const cn_detector *detector, cornu_operation *operation,
                              cornu_array *frame);

/* Replaces `found`. Places, given and found, are in the table's coordinates. */
cornu_status cn_detector_run(cn_detector *detector, cn_points added, cn_detections *found);

/* How far across the beam a row may lie from the particle that it is of. */
double cn_detector_reach(const cn_detector *detector, const cn_point *particle);

/* Whether the row is that particle's beyond doubt: in its reach, of its size and at its depth. */
bool cn_detector_agrees(const cn_detector *detector, const cn_point *particle, const cn_point *row);

#endif
