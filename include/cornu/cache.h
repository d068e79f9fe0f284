/* Results that flows keep for each other, so that an edit, a return to an earlier step, or a run
 * after a preview computes only what is new. docs/flows.md says what is kept. */
#ifndef CORNU_CACHE_H
#define CORNU_CACHE_H

#include <cornu/flow.h>
#include <cornu/job.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cornu_cache cornu_cache;

/* `budget` is the most host memory that it holds, such as 4GB; NULL gives 1GB. Past it, those
 * results go first that took the least time for their size. Flows on any threads may share it. */
CORNU_API cornu_status cornu_cache_create(cornu_context *context, const char *budget,
                                          cornu_cache **cache);
CORNU_API void cornu_cache_release(cornu_cache *cache);

/* NaN for an unknown name.
 *   bytes     held now
 *   computed  how often an operation had to work, in all flows that use it
 *   recalled  how often it was spared that */
CORNU_API double cornu_cache_get(cornu_cache *cache, const char *name);

/* Call these once, before the first load or the check. */
CORNU_API void cornu_flow_use_cache(cornu_flow *flow, cornu_cache *cache);
CORNU_API void cornu_job_use_cache(cornu_job *job, cornu_cache *cache);

#ifdef __cplusplus
}
#endif
#endif
