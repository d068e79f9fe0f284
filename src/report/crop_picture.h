/* A crop as a grey PNG of 8 bits. */
#ifndef CN_REPORT_CROP_PICTURE_H
#define CN_REPORT_CROP_PICTURE_H

#include "core/array.h"

typedef enum cn_crop_view {
    CN_SHOW_AMPLITUDE, /* 0 is black, and undisturbed light is 170 */
    /* How far the field lies from the beam's, dark on white. That is the amplitude for an object
     * that only absorbs, and it shows a clear one too. Faint objects are stretched. */
    CN_SHOW_DISTURBANCE
} cn_crop_view;

/* The crop is dense and in host memory. Release *bytes with free. */
cornu_status cn_crop_png(const cornu_array *crop, cn_crop_view view, void **bytes, size_t *size,
                         cn_error *error);

#endif
