/* Taylor's method (2014, chapter 4): particles are the dark, sharp objects in the reconstructed
 * volume. docs/detection.md describes the stages:
 *
 *   level.h      a survey of the volume chooses one threshold
 *   streaks.h    a second sweep keeps the voxels under it, as streaks along z
 *   regions.h    streaks that touch form regions, each measured at its best focus
 *   refocus.h    large ones are focused again, by their field
 *   sift.h       on the host, weak regions and fragments are dropped or merged */
#ifndef CN_HOLO_THRESHOLD_THRESHOLD_H
#define CN_HOLO_THRESHOLD_THRESHOLD_H

#include "holo/detect_method.h"

// clang-format off
#define CN_THRESHOLD_PARAMETERS                                                                    \
    {.name = "threshold", .type = CN_REAL, .default_value = "auto", .minimum = "0.01",             \
     .maximum = "0.99", .applies = "method=threshold",                                             \
     .help = "The amplitude below which a voxel is dark; undisturbed light is 1"},                 \
    {.name = "labelling", .type = CN_CHOICE, .choices = "3d|2d", .default_value = "3d",            \
     .applies = "method=threshold",                                                                \
     .help = "Join dark voxels that touch, or those that touch in the minimum image and share a "  \
     "depth"},                                                                                     \
    {.name = "min_sharpness", .type = CN_REAL, .default_value = "2.2", .minimum = "0",             \
     .applies = "method=threshold",                                                                \
     .help = "How far an object's edge must stand out from the speckle; lower finds more "         \
     "particles, and more false ones"},                                                            \
    {.name = "min_diameter", .type = CN_LENGTH, .default_value = "0", .minimum = "0",              \
     .applies = "method=threshold", .help = "Leave out particles that measure less"},              \
    {.name = "merge_radius", .type = CN_LENGTH, .default_value = "0", .minimum = "0",              \
     .applies = "method=threshold", .help = "Also merge any objects whose centres are this close"}
// clang-format on

extern const cn_detect_method cn_threshold_method;

#endif
