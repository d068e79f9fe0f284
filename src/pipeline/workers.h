/* Each worker has a thread, and runs the parallel zone for its blocks of steps. It computes at once
 * but waits for its turn at the merger, so results are in order and few pile up. */
#ifndef CN_PIPELINE_WORKERS_H
#define CN_PIPELINE_WORKERS_H

#include "pipeline/devices.h"
#include "pipeline/merger.h"

typedef struct cn_workers cn_workers;

/* The merger has its constants. Failures leave their message in its flow's context, or have halted
 * the job. Release the workers also after a failure. */
cornu_status cn_workers_create(cn_merger *merger, const cn_devices *devices, cn_workers **workers);
void cn_workers_release(cn_workers *workers);

/* Takes the merger on to `end` steps, or to the end of a live source. After a damaged frame in a
 * window it goes on to `last`. */
cornu_status cn_workers_run(cn_workers *workers, size_t end, size_t last);

/* Ends the stream, and so the merger's run. */
cornu_status cn_workers_flush(cn_workers *workers);

/* So that the next steps may be any. Operations without state stay prepared. */
void cn_workers_rewind(cn_workers *workers);

#endif
