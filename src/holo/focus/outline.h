/* The depth of a large object whose shadow rules the frame, which kurtosis misplaces. */
#ifndef CN_HOLO_FOCUS_OUTLINE_H
#define CN_HOLO_FOCUS_OUTLINE_H

#include "holo/focus/viewer.h"
#include "holo/optics.h"

/* `profile` is what the frame was flattened by, or NULL. *z is a positive depth in the equivalent
 * scene, or NaN if no such object is there. Waits for the device. */
cornu_status cn_find_outline(cn_viewer *viewer, const cn_geometry *frame, const cn_buffer *contrast,
                             const cn_smooth *profile, double *z, cn_error *error);

#endif
