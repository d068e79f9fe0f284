/* Folders, and the names in them. A call that fails gives false or NULL, and sets errno. */
#ifndef CN_OS_FOLDER_H
#define CN_OS_FOLDER_H

#include <stdbool.h>

typedef struct cn_listing cn_listing;

cn_listing *cn_listing_open(const char *folder);

/* In no order, and without . and ..; NULL at the end, and for a NULL listing. */
const char *cn_listing_next(cn_listing *listing);
void cn_listing_close(cn_listing *listing);

/* Makes it the current folder of the whole program, which a library must not do. */
bool cn_folder_enter(const char *path);

/* A private one is its owner's alone. */
bool cn_folder_create(const char *path, bool is_private);

/* A private one, whose name ends in XXXXXX; those letters are replaced. */
bool cn_folder_create_unique(char *path);

/* Removes its files, apart from the one that is named. It leaves a link to a folder alone. */
bool cn_folder_empty(const char *path, const char *kept);

/* Only an empty one. */
bool cn_folder_remove(const char *path);

/* Whether the text fits a pattern with *, ? and [a-z]. */
bool cn_fits_pattern(const char *pattern, const char *text);

/* Visits the paths that fit such a pattern, which may begin with ~, until `visit` gives false.
 * Wildcards pass over hidden names. False if memory ran out. */
bool cn_visit_matches(const char *pattern, bool (*visit)(const char *path, void *argument),
                      void *argument);

#endif
