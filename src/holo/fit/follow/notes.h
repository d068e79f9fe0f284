/* A closed window as a note, from which a broken run resumes: its frames' rows and residuals, the
 * models that open the next window, and what was learnt of the optics.
 *
 * Version 1 is the fit's own structs, after a heading with their sizes. So only the build that
 * wrote a note is sure to read it. */
#ifndef CN_HOLO_FIT_FOLLOW_NOTES_H
#define CN_HOLO_FIT_FOLLOW_NOTES_H

#include "holo/fit/follow/window.h"

cornu_status cn_window_keep_note(cn_frame_window *window, cn_step *step);

/* Fills an empty window with the closed one that the broken run had next, if there is one. */
cornu_status cn_window_recall_note(cn_frame_window *window, cn_step *step, bool *was_recalled);

#endif
