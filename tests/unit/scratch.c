#include "scratch.h"

#include "core/text.h"
#include "os/file.h"
#include "os/folder.h"

#include <unistd.h>

static char folder[PATH_MAX];

const char *enter_scratch_folder(void)
{
    cn_format(folder, sizeof folder, "%s/cornu-test-XXXXXX", cn_temporary_folder());
    return cn_folder_create_unique(folder) && chdir(folder) == 0 && cn_current_folder(folder)
               ? folder
               : NULL;
}

static bool remove_tree(const char *path)
{
    if (cn_entry_at(path).kind != CN_FOLDER)
        return cn_file_remove(path);
    char inner[PATH_MAX];
    cn_listing *listing = cn_listing_open(path);
    for (const char *name; (name = cn_listing_next(listing));)
        remove_tree(cn_format(inner, sizeof inner, "%s/%s", path, name));
    cn_listing_close(listing);
    return cn_folder_remove(path);
}

int leave_scratch_folder(void)
{
    return chdir("..") != 0 || !remove_tree(folder);
}
