/* Turns an array of structs into a table. */
#ifndef CN_TRACK_MOTION_SHEET_H
#define CN_TRACK_MOTION_SHEET_H

#include "track/motion/input.h"

enum { CN_MOST_SHEET_COLUMNS = 24 };

typedef struct cn_sheet_column {
    const char *name; /* a '*' at its end stands for the unit of time: s or frame */
    size_t offset;    /* of a double in each struct; of an int64_t where `digits` is 0 */
    int digits;
    bool is_shown;
} cn_sheet_column;

typedef struct cn_sheet {
    const cn_sheet_column *columns;
    size_t column_count;
    const void *rows;
    size_t row_size, row_count;
} cn_sheet;

/* Queues it on the first output. */
cornu_status cn_give_sheet(cn_step *step, const cn_motion *motion, cn_sheet sheet);

#endif
