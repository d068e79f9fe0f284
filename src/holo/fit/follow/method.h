/* The method `fit` of holo.detect with `follow`: docs/following.md tells how. After Schanz,
 * Gesemann and Schröder's Shake-The-Box, each frame starts from what the tracks predict. */
#ifndef CN_HOLO_FIT_FOLLOW_METHOD_H
#define CN_HOLO_FIT_FOLLOW_METHOD_H

#include "holo/detect_method.h"

extern const cn_detect_method cn_follow_method;

#endif
