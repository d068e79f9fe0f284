/* What a result was made from. */
#ifndef CN_JOB_ORIGIN_H
#define CN_JOB_ORIGIN_H

#include "core/array.h"

/* The arrays are NULL where there was none. */
typedef struct cn_origin {
    size_t number;
    cornu_array *frame, *background, *dark;
} cn_origin;

#endif
