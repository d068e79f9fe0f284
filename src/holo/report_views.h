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
    cornu_operation *cropper;
} cn_views;

void cn_views_clear(cn_views *views);

/* `index` counts the points that were asked for. */
typedef cornu_status (*cn_crop_handler)(void *argument, size_t index, cn_picture crop,
                                        cn_error *error);

/* Hands over each point's object in focus, in no particular order. */
cornu_status cn_views_crop(cn_views *views, cn_points points, cn_crop_handler handler,
                           void *argument);

/* A View of report/page/types.js. The caller releases it, also after a failure. */
cornu_status cn_views_describe(cn_views *views, cn_points points, json_t **view);

#endif
