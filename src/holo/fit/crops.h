/* The crops of the methods fit and quick.
 *
 * The field in a row's plane is 1, less the particle's own modelled light in focus, plus the
 * residual carried back there. So it has neither the particle's twin image nor its neighbours'
 * fringes, and it still shows whatever the model lacks. Crops have the fit's working pixels. */
#ifndef CN_HOLO_FIT_CROPS_H
#define CN_HOLO_FIT_CROPS_H

#include "holo/cropper.h"
#include "holo/fit/fitter.h"

/* Starts as zeros, and takes no memory before the first crop. */
typedef struct cn_fit_crops {
    const cn_sort_key *order;
    int count;

    cn_cropper cropper;
    cn_particles parts; /* the modelled particles that make up the row in hand */
    cn_resident_list list;
    cn_buffer *terms;
} cn_fit_crops;

/* The listed particles of this frame, nearest first. The keys must last until its last crop. */
void cn_fit_crops_list(cn_fit_crops *crops, const cn_sort_key *order, int count);

/* Queues the crop of a row of the table. A frame's begin with row 0. */
cornu_status cn_fit_crop(cn_fit_crops *crops, cn_step *step, cn_fitter *fitter, size_t row);
void cn_fit_crops_destroy(cn_fit_crops *crops);

#endif
