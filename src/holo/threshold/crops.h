/* The crops of the method threshold: the plain reconstruction, with its twin image. */
#ifndef CN_HOLO_THRESHOLD_CROPS_H
#define CN_HOLO_THRESHOLD_CROPS_H

#include "holo/cropper.h"
#include "holo/threshold/rules.h"

/* The cropper holds the frame's contrast. */
cornu_status cn_threshold_crop(cn_cropper *cropper, const cn_threshold_particle *particle,
                               const cn_rules *rules, size_t row);

#endif
