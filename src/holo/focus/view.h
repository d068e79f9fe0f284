/* A part of the frame, shrunk to a fixed size. */
#ifndef CN_HOLO_FOCUS_VIEW_H
#define CN_HOLO_FOCUS_VIEW_H

/* A view lies at the top left of a square grid, the rest of which is padding. */
enum { CN_VIEW_SIDE = 160, CN_VIEW_GRID = 192 };

typedef struct cn_view {
    int frame_width, frame_height;
    float left, top;   /* its corner, from the frame's */
    float scale;       /* frame pixels along one of its own; at least 1 */
    int width, height; /* in its own pixels */
} cn_view;

#endif
