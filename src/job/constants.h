/* The inputs other than the main one, and the backgrounds that come from the recording itself. */
#ifndef CN_JOB_CONSTANTS_H
#define CN_JOB_CONSTANTS_H

#include "job/feed.h"
#include "job/lanes.h"

/* Starts as zeros. */
typedef struct cn_constants {
    cornu_array *background, *dark; /* NULL where there is none */
    cornu_array *float_dark;        /* for medians, where it has the frames' size */
    double dark_level;
    size_t window; /* frames in a sliding median; 0 without one */
} cn_constants;

/* False where there is no value, and for a background of none, median or median:N. */
bool cn_constant_names_files(const cn_job_setting *entry);

/* Adds the files that the constant inputs will be read from. */
cornu_status cn_constants_files(const cn_settings *settings, cn_paths *files, cn_error *error);

/* Reads or works out each constant, and pushes it to every lane. `recording` is NULL for an
 * operation without frames. Clear the constants also after a failure. */
cornu_status cn_constants_load(cn_constants *constants, const cn_settings *settings,
                               cn_sequence *recording, const cn_lanes *lanes, cn_monitor *monitor,
                               cn_error *error);
void cn_constants_clear(cn_constants *constants);

/* The background that `median` stands for, where there is no dark frame. */
cornu_status cn_recording_median(cn_sequence *recording, cn_device *device, cn_monitor *monitor,
                                 cornu_array **median, cn_error *error);

/* The sliding window is centred on its frame, and moves inwards at the ends of the recording. So
 * wherever the end turns out to be, it lies within first <= n < end. Without a window, that is
 * the frame alone. */
size_t cn_window_first(const cn_constants *constants, size_t frame);
size_t cn_window_end(const cn_constants *constants, size_t frame);

/* Fills *background, which it creates on first use, with the median around a frame. */
cornu_status cn_window_median(const cn_constants *constants, cn_feed *feed, size_t frame,
                              const cn_device *device, cornu_array **background, cn_error *error);

#endif
