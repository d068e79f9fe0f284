/* The plot of holo.sizes: concentration by size, as in a report, and below it that over time. */
#ifndef CN_HOLO_SIZES_PICTURE_H
#define CN_HOLO_SIZES_PICTURE_H

#include "holo/sizes/moments.h"

typedef struct cn_concentration_bar {
    double from, to; /* diameters in um, or times in s */
    cn_estimate per_cm3;
} cn_concentration_bar;

typedef struct cn_size_picture {
    const cn_size_tally *tally;
    const cn_sample_volume *volume;
    double frames;
    const cn_concentration_bar *periods; /* in order of time */
    size_t period_count;                 /* 0 without steps of time */
} cn_size_picture;

/* Queues it on the port, as pixels that carry their SVG. */
cornu_status cn_size_picture_give(cn_step *step, int port, const cn_size_picture *picture);

#endif
