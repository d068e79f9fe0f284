/* Pictures shown in a window as they come, through ffplay. */
#ifndef CN_IO_VIDEO_WRITE_H
#define CN_IO_VIDEO_WRITE_H

#include "core/array.h"
#include "io/process.h"

/* The process starts as zeros, and the first picture opens the window. Pictures are single frames
 * of dense 8-bit grey or RGB, all alike. Release it with cn_process_stop. */
cornu_status cn_window_show(cn_process *window, const cornu_array *picture, cn_error *error);

#endif
