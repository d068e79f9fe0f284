/* What only the whole recording tells: which rows are of one particle, and its size and index. */
#ifndef CN_HOLO_FIT_FOLLOW_WHOLE_TRACKS_H
#define CN_HOLO_FIT_FOLLOW_WHOLE_TRACKS_H

#include "operation/step.h"

/* Links the rows as `track` does. They have the columns of rows.h, then one of integers that gets
 * the track's number, and may have `time_s`. */
cornu_status cn_join_whole_tracks(cn_step *step, cornu_table *rows);

#endif
