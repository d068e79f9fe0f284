/* Images on their way to a file or a window, in colour where they are meant for the eye. */
#ifndef CN_JOB_DISPLAY_H
#define CN_JOB_DISPLAY_H

#include "io/process.h"
#include "job/monitor.h"
#include "job/settings.h"
#include "report/colour_map.h"

#include <cornu/io.h>

/* One for each output port. It starts as zeros. */
typedef struct cn_display {
    cn_painter painter;
    cn_process window;
    bool window_has_closed;
} cn_display;

typedef struct cn_outlet {
    const cn_settings *settings;
    cn_monitor *monitor;
    cornu_context *context;
    cornu_writer *writer; /* may be NULL */
    bool is_main;
} cn_outlet;

/* The images are dense and in host memory. */
cornu_status cn_display_add(cn_display *display, cn_outlet outlet, cornu_array *images,
                            cn_error *error);

/* Waits until the window has shown the last picture. */
void cn_display_finish(cn_display *display);
void cn_display_clear(cn_display *display);

#endif
