/* The options `report` and `crops`: they watch a job's main table go by. */
#ifndef CN_JOB_REPORT_H
#define CN_JOB_REPORT_H

#include "core/table.h"
#include "job/monitor.h"
#include "job/origin.h"
#include "job/settings.h"

#include <jansson.h>

typedef struct cn_report cn_report;

/* Gives NULL if neither option is set; the other calls then do nothing. A place that cannot be
 * written to fails here, before any work. Release the report also after a failure. */
cornu_status cn_report_open(const cn_settings *settings, cn_monitor *monitor, cn_report **report,
                            cn_error *error);
void cn_report_release(cn_report *report);

/* Takes each frame's rows in order, or all tracks at once. */
cornu_status cn_report_add(cn_report *report, const cornu_table *rows, const cn_origin *origin,
                           cn_error *error);

/* Writes the page out of sight. `run` is what the sidecar holds. */
cornu_status cn_report_stage(cn_report *report, const json_t *run, cn_error *error);
cornu_status cn_report_commit(cn_report *report, cn_error *error);

#endif
