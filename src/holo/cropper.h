/* Makes the crops of holo.detect, for any method.
 *
 * A real image in the sensor's plane is carried back to a few planes, which the objects share. A
 * window round each object is then brought the rest of the way by transforms of its own. Boxes are
 * in the image's pixels, and may reach beyond it; depths are in um, of the equivalent scene. */
#ifndef CN_HOLO_CROPPER_H
#define CN_HOLO_CROPPER_H

#include "fft/fft.h"
#include "holo/sweep.h"

/* A dense image on the device that covers a box. Outside it, and while the box is empty, it is 0.
 */
typedef struct cn_crop_layer {
    cn_buffer *values;
    cn_rectangle box;
} cn_crop_layer;

typedef struct cn_crop_subject {
    size_t row;
    cn_rectangle bounds; /* of the object itself */
    double z;
    cn_true_place place;
    float dark_level; /* what has less amplitude within the bounds joins the mask */
} cn_crop_subject;

enum { CN_CROPPER_PLANS = 16 };

/* Starts as zeros. */
typedef struct cn_cropper {
    /* A method may fill these before each crop. The first is float pairs, which are taken from the
     * field; the second is floats. */
    cn_crop_layer light, mask;

    cn_step *step;
    cn_geometry geometry;
    cn_sweep *sweep;
    cn_buffer *plane, *window;
    int plane_in_hand; /* or -1 */
    struct {
        int width, height;
        cn_arena arena;
        cn_fft *fft;
    } plans[CN_CROPPER_PLANS];
    int plans_made;
} cn_cropper;

/* The geometry gives the image's size and pixel, and the range of depths. Destroy it also after a
 * failure. */
cornu_status cn_cropper_create(cn_cropper *cropper, cn_step *step, const cn_geometry *geometry);
void cn_cropper_destroy(cn_cropper *cropper);

/* Floats, 0 in undisturbed light. The image is not needed afterwards. */
void cn_cropper_load(cn_cropper *cropper, const cn_buffer *image);

/* The pixels within this reach of the one nearest to a place. */
cn_rectangle cn_box_round(double x, double y, double reach);

/* What a crop shows: the bounds and a margin. */
cn_rectangle cn_crop_box(cn_rectangle bounds);

/* Gives a layer this box, and room for so many floats in each pixel. */
void cn_cropper_cover(cn_cropper *cropper, cn_crop_layer *layer, cn_rectangle box, int floats);

/* Queues a crop on CN_CROPS_PORT. Objects in order of depth share the most work. */
cornu_status cn_cropper_give(cn_cropper *cropper, const cn_crop_subject *subject);

#endif
