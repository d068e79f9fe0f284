/* SURF key points of a reference and of one other image, and the matches between them.
 * surf/ implements this; a build with CORNU_SURF=OFF leaves that folder out. */
#ifndef CN_SIMILARITY_KEYPOINTS_H
#define CN_SIMILARITY_KEYPOINTS_H

#include "similarity/pixels.h"

#ifdef CN_WITHOUT_SURF
enum { CN_HAS_SURF = 0 };
#else
enum { CN_HAS_SURF = 1 };
#endif

/* The defaults. */
#define CN_SURF_THRESHOLD 10
#define CN_SURF_MAX_POINTS 10000
#define CN_SURF_RATIO 0.8

typedef struct cn_surf_options {
    float threshold; /* the least determinant of the Hessian, in squared grey levels */
    int max_points;  /* the strongest are kept */
    float ratio;     /* of the distances to the nearest and the second nearest descriptor */
} cn_surf_options;

/* In pixels, with (0, 0) at the centre of the first. */
typedef struct cn_match {
    float x[CN_SIDES], y[CN_SIDES], scale[CN_SIDES];
    float distance; /* between the descriptors, which have length 1 */
} cn_match;

typedef struct cn_matches {
    const cn_match *items; /* valid until the next call */
    int count;
    int keypoints[CN_SIDES];
} cn_matches;

typedef struct cn_surf cn_surf;

/* NULL when memory ran out. */
cn_surf *cn_surf_create(cn_device *device, cn_surf_options options);
void cn_surf_release(cn_surf *surf);

/* Replaces the key points of one side. Their description may still be queued on return. */
cornu_status cn_surf_find(cn_surf *surf, cn_side side, cn_byte_image image, cn_error *error);

/* No key point is in two matches. */
cornu_status cn_surf_match(cn_surf *surf, cn_matches *matches, cn_error *error);

#endif
