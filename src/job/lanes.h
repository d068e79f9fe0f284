/* A lane is a context with its own copy of the operation. Frame n goes to lane n % count, so that
 * which device does a frame never depends on timing. */
#ifndef CN_JOB_LANES_H
#define CN_JOB_LANES_H

#include "device/device.h"
#include "job/monitor.h"
#include "job/settings.h"

enum { CN_MOST_DEVICES = 32, CN_MOST_LANES_PER_DEVICE = 3 };
enum { CN_MOST_LANES = CN_MOST_LANES_PER_DEVICE * CN_MOST_DEVICES };

/* Starts as zeros. Lane i is on the user's device number i % device_count. */
typedef struct cn_lanes {
    size_t count, device_count;
    cornu_context *contexts[CN_MOST_LANES];
    cn_device *devices[CN_MOST_LANES];          /* NULL when frames are only copied */
    cornu_operation *operations[CN_MOST_LANES]; /* likewise */
} cn_lanes;

/* Judges the parameters and the devices' names, without opening anything. */
cornu_status cn_lanes_check(const cn_settings *settings, cn_monitor *monitor, cn_error *error);

/* For this many frames, of this many pixels each. Clear the lanes also after a failure. */
cornu_status cn_lanes_open(cn_lanes *lanes, const cn_settings *settings, size_t frames,
                           size_t pixels, cn_monitor *monitor, cn_error *error);
void cn_lanes_clear(cn_lanes *lanes);

#endif
