/* The devices of a job, and how many workers each gets. */
#ifndef CN_PIPELINE_DEVICES_H
#define CN_PIPELINE_DEVICES_H

#include "pipeline/division.h"

enum { CN_MOST_DEVICES = 32, CN_MOST_WORKERS_PER_DEVICE = 8 };
enum { CN_MOST_WORKERS = CN_MOST_WORKERS_PER_DEVICE * CN_MOST_DEVICES };

/* Starts as zeros. Worker i is on device i % count. Block b of the steps goes to worker
 * b % workers, so that which device does a frame never depends on timing. */
typedef struct cn_devices {
    size_t count;
    char names[CN_MOST_DEVICES][32];
    size_t workers, block;
    cornu_context *contexts[CN_MOST_WORKERS];
} cn_devices;

/* Takes a list with commas, without opening anything. NULL is $CORNU_DEVICE, else auto. */
cornu_status cn_devices_parse(cn_devices *devices, const char *list, cn_error *error);

/* Opens the flow's own context, whose device is the first, and one for each worker. Unless the
 * flow `must_divide`, a single worker would gain nothing, and there is none. */
cornu_status cn_devices_open(cn_devices *devices, const cornu_flow *flow,
                             const cn_division *division, bool must_divide);
void cn_devices_clear(cn_devices *devices);

/* The workers' identifiers or product names, with commas. */
json_t *cn_devices_json(const cn_devices *devices, bool names);

#endif
