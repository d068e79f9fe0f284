/* Pictures of a hologram and its detections, made with the optics of the job that found them. */
#ifndef CN_JOB_VIEWS_H
#define CN_JOB_VIEWS_H

#include "core/points.h"
#include "job/origin.h"
#include "job/settings.h"
#include "report/picture.h"

/* Starts as {settings}. */
typedef struct cn_views {
    const cn_settings *settings;
    cornu_context *context;
    cornu_operation *cropper;
} cn_views;

void cn_views_clear(cn_views *views);

/* `index` counts the points that were asked for. */
typedef cornu_status (*cn_crop_handler)(void *argument, size_t index, cn_picture crop,
                                        cn_error *error);

/* Hands over each point's object in focus, in no particular order. */
cornu_status cn_views_crop(cn_views *views, const cn_origin *origin, cn_points points,
                           cn_crop_handler handler, void *argument, cn_error *error);

/* A View of report/page/types.js. The caller releases it, also after a failure. */
cornu_status cn_views_describe(cn_views *views, const cn_origin *origin, cn_points points,
                               json_t **view, cn_error *error);

#endif
