/* What a wire carries, and the device memory that the flow's own nodes reuse. */
#ifndef CN_PIPELINE_DATUM_H
#define CN_PIPELINE_DATUM_H

#include "core/table.h"
#include "core/text.h"
#include "operation/step.h"

/* Holds one of the three, or nothing. It starts as zeros. */
typedef struct cn_datum {
    cornu_array *image;
    cornu_table *table;
    char *scalar;
    /* The step that it stems from, counting from 1. It does not depend on when the work was done,
     * so a node that was brought to a step by another way sees the same numbers. */
    size_t step;
} cn_datum;

bool cn_datum_exists(const cn_datum *datum);
void cn_datum_clear(cn_datum *datum);

/* These leave the step as it is. */
cornu_status cn_datum_copy(cn_datum *target, const cn_datum *source, cn_error *error);
cornu_status cn_datum_set_scalar(cn_datum *target, const char *text, cn_error *error);

/* Replaces what the target holds by a copy in plain host memory, which shares nothing. */
cornu_status cn_datum_detach(cn_datum *target, const cn_datum *source, cn_error *error);

/* With enough digits to read back as the same number. */
cn_label cn_number_label(double number);

/* Device arrays that are filled again once nobody else holds them. It starts as zeros. */
enum { CN_BUFFER_POOL_SIZE = 4 };
typedef struct cn_buffer_pool {
    cornu_array *arrays[CN_BUFFER_POOL_SIZE];
    size_t next_to_leave;
} cn_buffer_pool;

/* Replaces what the datum holds. */
cornu_status cn_buffer_pool_take(cn_buffer_pool *pool, cn_device *device, cornu_dtype dtype,
                                 const size_t shape[CORNU_AXES], cn_datum *target, cn_error *error);

/* The same, filled with a copy of the frames. */
cornu_status cn_buffer_pool_upload(cn_buffer_pool *pool, cn_device *device, cornu_array *frames,
                                   cn_datum *target, cn_error *error);
void cn_buffer_pool_clear(cn_buffer_pool *pool);

size_t cn_image_bytes(const cornu_array *image);

#endif
