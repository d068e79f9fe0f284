/* Where a flow's paths lead, and whether it may go there. */
#ifndef CN_PIPELINE_PLACES_H
#define CN_PIPELINE_PLACES_H

#include "io/paths.h"

#include <limits.h>

typedef struct cn_bounds {
    char *root; /* free of links; NULL allows every folder */
    bool allows_live;
} cn_bounds;

/* `folder` is empty or ends with a slash. Release with free; NULL when memory ran out. */
char *cn_place_join(const char *folder, const char *path);

/* True for "-", pipes and devices. */
bool cn_place_is_live(const char *path);

/* The file need not exist. */
cornu_status cn_place_check(const cn_bounds *bounds, const char *path, cn_error *error);

/* Whether the path is @LIST after its first `literal` bytes, and where that list is. */
bool cn_place_of_list(const char *path, size_t literal, char list[PATH_MAX]);

/* Adds the files of a recording, as cn_paths_expand does, if all are within bounds. The first
 * `literal` bytes of the path are a folder's name, and no pattern. */
cornu_status cn_place_expand(const cn_bounds *bounds, const char *path, size_t literal, bool raw,
                             cn_paths *files, cn_error *error);

/* For a file to be written, whose name may hold a frame number. */
cornu_status cn_place_check_output(const cn_bounds *bounds, const char *path, cn_error *error);

/* A number that changes with the file, or with the list of files in a folder or pattern. */
double cn_place_stamp(const char *path);

#endif
