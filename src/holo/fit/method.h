/* The methods fit and quick of holo.detect. */
#ifndef CN_HOLO_FIT_METHOD_H
#define CN_HOLO_FIT_METHOD_H

#include "holo/detect_method.h"

extern const cn_detect_method cn_fit_method, cn_quick_method;

#endif
