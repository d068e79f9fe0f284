/* Links detections from frame to frame. docs/tracking.md describes the method. */
#ifndef CN_TRACK_LINK_H
#define CN_TRACK_LINK_H

#include "core/points.h"
#include "core/pool.h"

enum { CN_MAX_GAP = 50 };

typedef struct cn_link_options {
    double gate[2]; /* um, across and along z; 0 takes it from the data */
    int gap;        /* frames in a row that a particle may be missing from */
} cn_link_options;

/* Sets next[i] to the point that follows point i on its track, or to -1, and `gate` to the radii
 * that established tracks had at the end. There must be a point. */
cornu_status cn_link(cn_pool *pool, const cn_points *points, const cn_link_options *options,
                     int32_t *next, double gate[2], cn_error *error);

#endif
