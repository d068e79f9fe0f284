/* One item of what the parallel nodes give, and its bytes in a checkpoint.
 *
 * A payload is the kind, the frame's number, and then:
 *   1  a table: rows of the first output that is kept
 *   2  a text: why the frame was skipped, or empty. It ends a step
 *   3  a text, NODE.PORT; a number, 0 to 3; and an image, a table, a text or a crop
 *   4  a text: JSON of the devices and of the parameters as used. It follows the flush
 * Numbers are 64 bits, little-endian. A text is its length and its bytes. A table is its numbers of
 * rows and columns, then each column's name, type and cells. An image is its cornu_dtype, its four
 * sizes, eight doubles (frame, time_s, interval_s, exposure_s, bit_depth, pixel_um, z_um,
 * z_step_um), the text that labels its quantity, and its pixels. A crop is an image, and then its
 * row. */
#ifndef CN_PIPELINE_RECORD_H
#define CN_PIPELINE_RECORD_H

#include "pipeline/datum.h"

#include <stdio.h>

typedef enum cn_record_kind {
    CN_NO_RECORD = 0,
    CN_ROWS = 1,
    CN_STEP_END = 2,
    CN_VALUE = 3,
    CN_RUN_END = 4
} cn_record_kind;

enum { CN_RECORD_NAME_SIZE = 136 };

typedef struct cn_record {
    cn_record_kind kind;
    size_t frame;
    char name[CN_RECORD_NAME_SIZE];
    cn_datum value;    /* a text is its scalar */
    cn_label quantity; /* of an image that was read */
    double arrived_s;  /* see cn_step_note; it is not stored */
} cn_record;

/* An image is dense and in host memory. Release with free; NULL when memory ran out. */
unsigned char *cn_record_encode(const cn_record *record, size_t *size);

/* The caller clears record->value, also after a failure. */
cornu_status cn_record_parse(const unsigned char *payload, size_t size, cn_record *record,
                             cn_error *error);

#endif
