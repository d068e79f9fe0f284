/* Measures each labelled set of streaks: first its plane of best focus, which is the mean plane of
 * its voxels weighted by Tenengrad^4, then its section in that plane. */
#ifndef CN_HOLO_THRESHOLD_REGIONS_H
#define CN_HOLO_THRESHOLD_REGIONS_H

#include "holo/threshold/streaks.h"

typedef struct cn_regions {
    uint32_t capacity;
    cn_buffer *seeds;   /* cn_seed for each streak; those of roots are used */
    cn_buffer *records; /* cn_region, in no fixed order */
    cn_buffer *counter;
    uint32_t count; /* above `capacity` if they did not all fit, and then none is measured */
} cn_regions;

cn_regions cn_regions_create(cn_arena *arena, uint32_t streak_capacity, uint32_t capacity);

/* Leaves out sets where the root of the sum of the streaks' sharpness^2 is under `least_strength`.
 * Waits for the device. */
cornu_status cn_regions_measure(cn_regions *regions, const cn_streaks *streaks,
                                const cn_buffer *roots, float least_strength, cn_error *error);

/* Takes the sections anew, for the host's copy of the records, in which planes of focus have been
 * moved. Waits for the device. */
cornu_status cn_regions_recut(const cn_regions *regions, const cn_streaks *streaks,
                              const cn_buffer *roots, cn_region *records, cn_error *error);

#endif
