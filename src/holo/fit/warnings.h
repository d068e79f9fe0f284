/* What a user should hear of a frame that has been fitted. */
#ifndef CN_HOLO_FIT_WARNINGS_H
#define CN_HOLO_FIT_WARNINGS_H

#include "holo/fit/fitter.h"

/* Of a fit that did not settle. If it leaves the frame unexplained, names the likely cause. */
cornu_status cn_warn_of_verdict(cn_step *step, const cn_fitter *fitter);

/* Of spheres that fit about as well with another index and size. True if it warned. */
bool cn_warn_of_open_index(cn_step *step, const cn_fitter *fitter);

/* Of rows that mostly fit badly. True if it warned. */
bool cn_warn_of_misfits(cn_step *step, const cn_fitter *fitter);

#endif
