/* The detections as a crowd, which says how often one would fit a track by chance. */
#ifndef CN_LINKING_CROWD_H
#define CN_LINKING_CROWD_H

#include "core/nearest.h"
#include "linking/detections.h"

enum { CN_CROWD_DIAMETERS = 256 };

typedef struct cn_crowd {
    double extent[3];            /* of the box that it fills, in um */
    double count;                /* in a frame */
    double spacing;              /* the usual distance between neighbours */
    double error[CN_DIRECTIONS]; /* the median of those stated, or NaN */
    /* A sample of the logarithms of its diameters, in rising order. */
    double diameters[CN_CROWD_DIAMETERS];
    int diameter_count;
} cn_crowd;

/* There must be a detection. */
cn_crowd cn_crowd_of(const cn_detection_set *detections);

/* Makes it one of `count` detections a frame in the same box. */
void cn_crowd_set_count(cn_crowd *crowd, double count);

/* Detections in a volume of scatter^3, of `count` that fill the box evenly. */
double cn_crowd_density(const cn_crowd *crowd, double count, const double scatter[CN_DIRECTIONS]);

/* The same of those in the tree, or more where they cluster round this place. */
double cn_crowd_density_at(const cn_crowd *crowd, const cn_tree *tree, const double at[3],
                           const double scatter[CN_DIRECTIONS]);

/* The share of diameters whose logarithm is within `reach` of this one; above 0. */
double cn_crowd_share_of_size(const cn_crowd *crowd, double log_diameter, double reach);

#endif
