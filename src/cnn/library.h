/* The built-in templates. */
#ifndef CN_CNN_LIBRARY_H
#define CN_CNN_LIBRARY_H

#include "io/template.h"

#include <stddef.h>

/* All but z and dt is text, as a user would type it. */
typedef struct cn_library_entry {
    const char *names; /* its own, then others in use, between spaces */
    const char *description;
    const char *feedback, *control;
    double z;
    const char *input, *initial, *boundary;
    double dt;
    const char *time;
    /* The time is merely enough to settle, and so holds only while the dynamics stay as listed. */
    bool time_suffices;
    /* NULL, or further keys of Cornu's JSON as an object. The fields above go to its output layer.
     */
    const char *more;
} cn_library_entry;

/* NULL past the last. */
const cn_library_entry *cn_library_at(size_t index);

/* Case counts only between names that differ in nothing else. Suggests the nearest name. */
cornu_status cn_library_find(const char *name, const cn_library_entry **entry, cn_error *error);
cornu_status cn_library_template(const cn_library_entry *entry, cn_template *template,
                                 cn_error *error);

#endif
