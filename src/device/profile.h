/* Time spent in each stage and kernel. */
#ifndef CN_DEVICE_PROFILE_H
#define CN_DEVICE_PROFILE_H

#include "core/error.h"

typedef struct cn_profile cn_profile;

/* Release with free. NULL when memory ran out. */
cn_profile *cn_profile_create(void);

/* Counts a call towards the present stage. Names must outlive the profile. */
void cn_profile_add(cn_profile *profile, const char *kernel, double seconds);

/* Ends the present stage at the time `now_s`, and begins another unless `name` is NULL. */
void cn_profile_stage(cn_profile *profile, const char *name, double now_s);

/* See cornu_context_profile. Starts the counts anew. A NULL profile gives no rows. */
cornu_status cn_profile_take(cn_profile *profile, cornu_table **table, cn_error *error);

#endif
