/* Pictures of a hologram and its detections, for holo's report, whose step has the optics. */
#ifndef CN_HOLO_REPORT_VIEWS_H
#define CN_HOLO_REPORT_VIEWS_H

#include "core/points.h"
#include "operation/step.h"
#include "report/picture.h"

/* The report's inputs: the table, then CN_HOLOGRAM_INPUTS, which a resumed frame lacks. */
enum { CN_REPORT_TABLE, CN_REPORT_HOLOGRAM, CN_REPORT_BACKGROUND, CN_REPORT_DARK };

/* Starts as {step}. */
typedef struct cn_views {
    cn_step *step;
    cornu_context *context;
    cornu_operation *tiler;
} cn_views;

void cn_views_clear(cn_views *views);

/* A View of report/page/types.js. The caller releases it, also after a failure. */
cornu_status cn_views_describe(cn_views *views, cn_points points, json_t **view);

#endif
