/* A rectangle of pixels, as users write it. */
#ifndef CN_CORE_RECTANGLE_H
#define CN_CORE_RECTANGLE_H

#include "core/error.h"

typedef struct cn_rectangle {
    long x, y, width, height;
} cn_rectangle;

/* Reads X,Y,WIDTH,HEIGHT, and steps over it and a ';' after it. `name` is for the message. */
cornu_status cn_rectangle_read(const char *name, const char **text, cn_rectangle *box,
                               cn_error *error);

#endif
