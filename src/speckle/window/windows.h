/* Contrast over a window of pixels and a run of frames, by the fastest way that the frames allow.
 * At the border a window shrinks to its part inside the frame. */
#ifndef CN_SPECKLE_WINDOW_WINDOWS_H
#define CN_SPECKLE_WINDOW_WINDOWS_H

#include "operation/step.h"
#include "speckle/window/exact.h"

enum { CN_LONGEST_RUN = 4096 };

typedef struct cn_window_plan {
    cn_image_format format;
    int window, run;
    bool has_dark;
    bool takes_floats; /* some frames come as floats, whatever the format says */
    bool gives_means;
} cn_window_plan;

typedef struct cn_windows {
    cn_device *device;
    cn_window_plan plan;
    bool takes_batches;
    cn_buffer *dark;         /* floats, for the caller to fill if the plan has a dark frame */
    cn_buffer *window_means; /* of the last frame, if the plan gives them */

    size_t frames_seen;
    cn_exact exact;
    cn_buffer *frame, *history, *sums, *squares;
    cn_buffer *means, *deviations, *row_means, *row_deviations;
} cn_windows;

cn_windows cn_windows_create(cn_arena *arena, cn_window_plan plan);

/* Whether the next frame completes a run, and so has a result. */
bool cn_windows_are_due(const cn_windows *windows);

/* Takes one frame, or several if it `takes_batches` and gives no means. `results` may be written
 * even if none is due. */
cornu_status cn_windows_run(cn_windows *windows, const cn_buffer *pixels, int frames,
                            cn_recipe recipe, cn_buffer *results, cn_error *error);

/* The same for a frame of floats. In a run of integer frames they are rounded, and below 2^17. */
void cn_windows_run_floats(cn_windows *windows, const cn_buffer *floats, cn_recipe recipe,
                           cn_buffer *results);

#endif
