/* What the cropper's host code and kernels share. */
#ifndef CN_HOLO_CROP_WINDOW_H
#define CN_HOLO_CROP_WINDOW_H

/* In pixels of the image that was loaded. */
typedef struct cn_crop_window {
    int left, top, width, height;
} cn_crop_window;

#endif
