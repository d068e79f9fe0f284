/* A filter of a fixed length along a track (Savitzky and Golay 1964). */
#ifndef CN_TRACK_PARABOLA_H
#define CN_TRACK_PARABOLA_H

#include "track/spline.h"

/* At sample `index`: the least-squares parabola through the `window` samples nearest to it, or the
 * line where they are fewer than four. The variances are of the noise alone. */
cn_path_point cn_parabola_at(const cn_sample *samples, int count, int index, int window);

#endif
