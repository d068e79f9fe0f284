/* Grey pictures as PNG, for files and for pages. */
#ifndef CN_REPORT_PICTURE_H
#define CN_REPORT_PICTURE_H

#include "core/error.h"
#include "report/colour.h"

#include <jansson.h>

typedef struct cn_picture {
    const float *values;
    int width, height;
    cn_levels levels;
} cn_picture;

/* Release *bytes with free. */
cornu_status cn_picture_png(cn_picture picture, void **bytes, size_t *size, cn_error *error);

/* A data: URL, with the picture shrunk until no side is longer than `longest`. NULL when memory ran
 * out. */
json_t *cn_picture_url(cn_picture picture, int longest);

#endif
