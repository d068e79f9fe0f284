/* Makes the simulated particles like the recording's own, and measures how well that can be done.
 *
 * A calibration keeps to the material and the MTF that its first frames suggest, as a dim sphere
 * can pass for a disc, and a large particle for a blurred one. Its own errors do not show that. So
 * several short ones start from different frames, and the full one goes on from the median of them,
 * by the sizes that they give to the same particles. */
#ifndef CN_HOLO_SIZES_LIKENESS_H
#define CN_HOLO_SIZES_LIKENESS_H

#include "holo/sizes/detector.h"

/* A simulated particle acts like a real one whose diameter differs by this share, as a standard
 * error. It is known at a small and at a large diameter, in um. */
typedef struct cn_likeness {
    double diameters[2], errors[2];
} cn_likeness;

/* Fills the detector's injection. Detection keeps the run's optics, so that their errors show as
 * wrong sizes. The step has the parameter particle_index. */
cornu_status cn_match_particles(cn_detector *detector, const cn_specimen *specimen,
                                cn_likeness *likeness);

double cn_likeness_error(const cn_likeness *likeness, double diameter);

#endif
