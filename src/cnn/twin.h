/* The built-in template that a file of another program stands for. */
#ifndef CN_CNN_TWIN_H
#define CN_CNN_TWIN_H

#include "cnn/library.h"

typedef struct cn_twin {
    const cn_library_entry *entry; /* NULL if there is none */
    bool has_same_weights;         /* else the file names it */
    bool has_same_start;
    bool corrects_boundary;
} cn_twin;

/* Fills in from the twin what the file leaves unsaid. The published library's comments give a
 * boundary of 0 where white is needed, so that too gives way to the twin's white. */
cornu_status cn_twin_complete(cn_template *template, cn_twin *twin, cn_error *error);

#endif
