/* How strongly to smooth: the noise and the model of the paths, by maximum likelihood. */
#ifndef CN_TRACK_STRENGTH_H
#define CN_TRACK_STRENGTH_H

#include "linking/tracks.h"
#include "track/spline.h"

enum { CN_MOST_CLASSES = 4 };

/* For one direction. Tracks fall into classes, from calm to restless, whose random changes have a
 * multiple of the model's variance. */
typedef struct cn_strength {
    int direction;
    double usual_error; /* the median of those stated, or NaN */
    double noise;       /* the variance of a usual position in um^2; NaN if nothing tells it */
    cn_path_model model;
    double factors[CN_MOST_CLASSES], log_shares[CN_MOST_CLASSES];
    int class_count;
} cn_strength;

/* From a sample of the tracks. If none has three detections, the order is 2 whatever
 * `least_order` says. False when memory ran out. */
bool cn_strength_of(const cn_tracks *tracks, int direction, int least_order, cn_strength *strength);

/* The samples of `count` members of the tracks, from `first` on. */
void cn_samples_of(const cn_strength *strength, const cn_tracks *tracks, int32_t first, int count,
                   cn_sample *samples);

/* How many of the samples come before the first long gap. The path is smoothed a stretch at a time,
 * as a polynomial carried across such a gap says nothing and costs all precision. */
int cn_stretch_length(const cn_sample *samples, int count);

/* cn_spline_smooth with the model of the track's likeliest class, or a rougher one if none fits. */
void cn_smooth_track(const cn_strength *strength, const cn_sample *samples, int count,
                     cn_information *scratch, cn_path_point *points);

#endif
