/* What a user should hear of a frame that has been fitted. */
#ifndef CN_HOLO_FIT_WARNINGS_H
#define CN_HOLO_FIT_WARNINGS_H

#include "holo/fit/fitter.h"

/* Of a fit that did not settle. If it leaves the frame unexplained, names the likely cause. */
cornu_status cn_warn_of_verdict(cn_step *step, const cn_fitter *fitter);

/* Starts as zeros. */
typedef struct cn_fit_warned {
    bool of_index, of_misfits;
} cn_fit_warned;

/* Of that too; and once in a run each, of rows that mostly fit badly, and of spheres that fit about
 * as well with another index and size. */
cornu_status cn_warn_of_fit(cn_step *step, const cn_fitter *fitter, cn_fit_warned *warned);

#endif
