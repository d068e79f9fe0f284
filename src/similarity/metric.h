/* The two-part similarity of images (Tsyganov 2015); docs/similarity.md defines it.
 * A comparer holds the features of one reference image, and compares any number of images with it.
 * It is for one thread at a time, as its device is. */
#ifndef CN_SIMILARITY_METRIC_H
#define CN_SIMILARITY_METRIC_H

#include "similarity/keypoints.h"

typedef struct cn_comparer cn_comparer;

typedef struct cn_similarity {
    double histogram_distance; /* 0 for equal colours, 1 for none in common */
    /* The share of the reference's key points that are found again. If it has none: 1 when the
     * image has none either, else 0. NaN in a build without SURF. */
    double keypoint_ratio;
    int reference_keypoints, keypoints, matches;
} cn_similarity;

/* Release the comparer also after a failure. */
cornu_status cn_comparer_create(cn_device *device, cn_comparer **comparer, cn_error *error);
cornu_status cn_comparer_create_with(cn_device *device, cn_surf_options options,
                                     cn_comparer **comparer, cn_error *error);
void cn_comparer_release(cn_comparer *comparer);

/* Images that are on the device already. */
cornu_status cn_comparer_set(cn_comparer *comparer, cn_byte_image reference, cn_error *error);
cornu_status cn_comparer_compare(cn_comparer *comparer, cn_byte_image image,
                                 cn_similarity *similarity, cn_error *error);

/* Dense 8-bit RGB in host memory, read during the call only. Sizes may differ from call to call. */
cornu_status cn_comparer_set_rgb(cn_comparer *comparer, const uint8_t *reference, int width,
                                 int height, cn_error *error);
cornu_status cn_comparer_compare_rgb(cn_comparer *comparer, const uint8_t *image, int width,
                                     int height, cn_similarity *similarity, cn_error *error);

/* The paper's decision. Without SURF, the histograms decide alone. */
static inline bool cn_is_similar(cn_similarity similarity, double max_distance, double min_ratio)
{
    return similarity.histogram_distance <= max_distance &&
           !(similarity.keypoint_ratio < min_ratio);
}

#endif
