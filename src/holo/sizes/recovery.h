/* Measures the sample volume by injection and recovery: each trial adds simulated particles to one
 * of the user's frames, detects it as the run did, and notes which came back. The number of trials
 * follows the counts' precision up to a limit, whatever the recording's length. */
#ifndef CN_HOLO_SIZES_RECOVERY_H
#define CN_HOLO_SIZES_RECOVERY_H

#include "holo/sizes/specimen.h"
#include "holo/sizes/volume.h"

/* The step has an origin with usable frames, and the parameters shapes, trials, seed and
 * particle_index. The volume is as cn_sample_volume_assume left it. */
cornu_status cn_recover_volume(cn_step *step, const cn_size_tally *tally,
                               const cn_specimen *specimen, cn_sample_volume *volume);

#endif
