/* The methods fit and quick of holo.detect. */
#ifndef CN_HOLO_FIT_METHOD_H
#define CN_HOLO_FIT_METHOD_H

#include "holo/detect_method.h"
#include "holo/fit/fitter.h"

extern const cn_detect_method cn_fit_method, cn_quick_method;

/* What `fit` does with its parameters, whether it follows particles or not. */
cornu_status cn_fit_method_check(cn_step *step);
cornu_status cn_fit_method_create(cn_fitter *fitter, cn_step *step, const cn_geometry *geometry);

#endif
