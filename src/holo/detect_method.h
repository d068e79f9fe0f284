/* What the methods of holo.detect share. A method is one cn_detect_method, one word in
 * the choices of the parameter `method`, and one entry in the table in detect.c. */
#ifndef CN_HOLO_DETECT_METHOD_H
#define CN_HOLO_DETECT_METHOD_H

#include "holo/optics.h"

enum { CN_PARTICLES_PORT, CN_RESIDUAL_PORT, CN_CROPS_PORT, CN_MODEL_PORT };

/* The state starts as zeros. */
typedef struct cn_detect_method {
    size_t state_size;
    /* Judges the parameters without any data. May be NULL. */
    cornu_status (*check)(cn_step *step);
    /* The distance between planes when the user gives none, for frames of this size. NULL for a
     * method that takes no planes, whose geometry is that of cn_volume_of. */
    double (*default_step)(const cn_step *step, int width, int height);
    cornu_status (*prepare)(cn_step *step, const cn_geometry *geometry, void *state);
    /* The images are those of contrast.h; in a diverging beam, `contrast` is the equivalent
     * hologram of optics.h. Calls cn_detect_output once, and fills the table with true lengths. */
    cornu_status (*process)(cn_step *step, const cn_buffer *contrast, const cn_buffer *recorded,
                            void *state);
    /* After `process`, if crops are wanted: queues that of a row of its table. See cropper.h. */
    cornu_status (*crop)(cn_step *step, size_t row, void *state);
    /* A method that gives its table only at the end has these in place of `process`. `take`
     * gets the usable frames, and counts what it sees in each; if that is nothing, the frame may
     * still be rejected. Otherwise `give` follows, for as long as it sets step->more. */
    cornu_status (*take)(cn_step *step, const cn_buffer *contrast, const cn_buffer *recorded,
                         size_t *seen, void *state);
    cornu_status (*give)(cn_step *step, bool is_flush, void *state);
    void (*release)(void *state); /* also after `prepare` failed */
} cn_detect_method;

/* Every method's table starts with these columns, and its own follow from CN_COLUMN_OWN. */
enum { CN_COLUMN_FRAME, CN_COLUMN_X, CN_COLUMN_Y, CN_COLUMN_Z, CN_COLUMN_DIAMETER, CN_COLUMN_OWN };
enum { CN_MAX_OWN_COLUMNS = 24 };

/* Lists all columns, and counts them. */
size_t cn_detect_columns(const cn_column_spec *own_columns, size_t own_count,
                         cn_column_spec columns[CN_COLUMN_OWN + CN_MAX_OWN_COLUMNS]);

/* Queues this frame's table, with `frame` filled in. The method fills the rest, with rows in rising
 * order of z, then y, then x. */
cornu_status cn_detect_output(cn_step *step, const cn_column_spec *own_columns, size_t own_count,
                              size_t rows, cornu_table **table);

#endif
