/* Images on their way to a file or a window, in colour where they are meant for the eye. */
#ifndef CN_REPORT_DISPLAY_H
#define CN_REPORT_DISPLAY_H

#include "core/field.h"
#include "io/process.h"
#include "report/colour_map.h"

#include <cornu/io.h>

/* One for each stream of images. It starts as zeros. */
typedef struct cn_display {
    cn_painter painter;
    cn_process window;
    bool window_has_closed;
} cn_display;

typedef struct cn_outlet {
    cornu_context *context;
    cornu_writer *writer; /* NULL for a window */
    cn_value colormap;    /* one of CN_COLOUR_MAPS "|none" */
    const char *range;    /* may be NULL */
    bool is_main;         /* a command's other outputs hold other quantities than its range */
    bool may_close;       /* a window, beside which something is recorded */
} cn_outlet;

/* The images are dense and in host memory. */
cornu_status cn_display_add(cn_display *display, cn_outlet outlet, cornu_array *images,
                            cn_error *error);

/* Waits until the window has shown the last picture. */
void cn_display_finish(cn_display *display);
void cn_display_clear(cn_display *display);

#endif
