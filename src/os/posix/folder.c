#include "os/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cn_listing *cn_listing_open(const char *folder)
{
    return (cn_listing *)opendir(folder);
}

const char *cn_listing_next(cn_listing *listing)
{
    for (const struct dirent *entry; listing && (entry = readdir((DIR *)listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

void cn_listing_close(cn_listing *listing)
{
    if (listing)
        closedir((DIR *)listing);
}

bool cn_folder_enter(const char *path)
{
    return chdir(path) == 0;
}

bool cn_folder_create(const char *path, bool is_private)
{
    return mkdir(path, is_private ? 0700 : 0777) == 0;
}

bool cn_folder_create_unique(char *path)
{
    return mkdtemp(path) != NULL;
}

bool cn_folder_empty(const char *path, const char *kept)
{
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    cn_listing *listing = (cn_listing *)fdopendir(descriptor);
    if (!listing) {
        close(descriptor);
        return false;
    }
    for (const char *name; (name = cn_listing_next(listing));)
        if (strcmp(name, kept) != 0)
            unlinkat(descriptor, name, 0);
    cn_listing_close(listing);
    return true;
}

bool cn_folder_remove(const char *path)
{
    return rmdir(path) == 0;
}

bool cn_fits_pattern(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, 0) == 0;
}

bool cn_visit_matches(const char *pattern, bool (*visit)(const char *path, void *argument),
                      void *argument)
{
    glob_t matches = {0};
    const bool has_room = glob(pattern, GLOB_NOSORT | GLOB_TILDE, NULL, &matches) != GLOB_NOSPACE;
    for (size_t i = 0; has_room && i < matches.gl_pathc && visit(matches.gl_pathv[i], argument);
         i++)
        continue;
    globfree(&matches);
    return has_room;
}
