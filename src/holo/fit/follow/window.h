/* The frames that are fitted together: forwards as they come, and then back and forth for as long
 * as that helps. A window that is closed never changes again, and opens the tracks of the next. */
#ifndef CN_HOLO_FIT_FOLLOW_WINDOW_H
#define CN_HOLO_FIT_FOLLOW_WINDOW_H

#include "holo/fit/follow/guide.h"
#include "holo/fit/follow/refit.h"

enum { CN_LONGEST_WINDOW = 16 };

/* Starts as zeros, and must not move. */
typedef struct cn_frame_window {
    cn_refitter refitter;
    cn_frame_guide guide;
    cn_particles start;
    int length; /* when it is full */

    /* First the last frames of the window before, of which only the models count; then its own. */
    cn_followed_frame frames[2 * CN_LONGEST_WINDOW];
    int first, end;
} cn_frame_window;

/* Destroy it after a failure too. */
cornu_status cn_window_create(cn_frame_window *window, cn_step *step, const cn_geometry *geometry);
void cn_window_destroy(cn_frame_window *window);

/* Fits frames[end], whose images and time are set. The caller then counts it in, or does not. */
cornu_status cn_window_fit_next(cn_frame_window *window, cn_step *step);
cornu_status cn_window_accept(cn_frame_window *window, cn_step *step);

/* Leaves each of its own frames with rows. */
cornu_status cn_window_close(cn_frame_window *window, cn_step *step);

/* Of a closed window: the first of the frames that the next one needs. */
int cn_window_tail(const cn_frame_window *window);

/* Goes on from a closed window to an empty one. */
cornu_status cn_window_advance(cn_frame_window *window, cn_step *step);

#endif
