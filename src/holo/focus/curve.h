/* From sharpness against depth to the depths that are worth searching. */
#ifndef CN_HOLO_FOCUS_CURVE_H
#define CN_HOLO_FOCUS_CURVE_H

#include "holo/optics.h"

typedef struct cn_focus_sample {
    double z, sharpness;
    double noise;   /* the standard deviation that speckle alone would give the sharpness */
    double opacity; /* the share of the sharpness that comes from black pixels */
    double edge;    /* the kurtosis of the field's slope */
} cn_focus_sample;

typedef struct cn_focus_verdict {
    bool found;
    double z, sharpness; /* of the highest peak */
    double z_min, z_max; /* round numbers that enclose all that is in focus */
    bool at_end;         /* things may come into focus beyond the samples */
} cn_focus_verdict;

/* The samples are in order of z. With `open_ended`, the last ones are taken to show empty space.
 * Depths are true, and the range stays short of a point source. `outline` is what cn_find_outline
 * gave. */
cn_focus_verdict cn_judge_focus(const cn_focus_sample *samples, int count, double outline,
                                bool open_ended, const cn_optics *optics);

#endif
