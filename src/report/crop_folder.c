#include "report/crop_folder.h"

#include "core/text.h"
#include "io/output.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 64 };

typedef struct crop_path {
    char text[PATH_MAX + LONGEST_NAME];
} crop_path;

static crop_path path_of(const cn_crop_folder *folder, size_t row)
{
    crop_path path;
    cn_format(path.text, sizeof path.text, "%s/frame%06zu_%04zu.png", folder->path, folder->frame,
              row);
    return path;
}

cornu_status cn_crop_folder_open(cn_crop_folder *folder, const char *path, cn_error *error)
{
    struct stat found;
    *folder = (cn_crop_folder){path, mkdir(path, 0777) == 0};
    const bool exists = (folder->is_new || errno == EEXIST) && stat(path, &found) == 0;
    if (exists && !S_ISDIR(found.st_mode))
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s is not a folder", path);
    if (!exists || access(path, W_OK) != 0)
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s: %s", path, strerror(errno));
    return CORNU_OK;
}

void cn_crop_folder_abandon(const cn_crop_folder *folder)
{
    if (folder->is_new)
        rmdir(folder->path);
}

cornu_status cn_crop_folder_save(void *folder, size_t row, cn_picture crop, cn_error *error)
{
    void *bytes;
    size_t size;
    CN_TRY(cn_picture_png(crop, &bytes, &size, error));
    const cornu_status status = cn_output_save(path_of(folder, row).text, bytes, size, error);
    free(bytes);
    return status;
}

bool cn_crop_folder_has_frame(const cn_crop_folder *folder)
{
    return access(path_of(folder, 0).text, F_OK) == 0;
}

void cn_crop_folder_trim(const cn_crop_folder *folder, size_t rows)
{
    while (unlink(path_of(folder, rows).text) == 0)
        rows++;
}

size_t cn_crop_folder_count(const cn_crop_folder *folder)
{
    size_t count = 0;
    DIR *listing = opendir(folder->path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += fnmatch("frame+([0-9])_+([0-9]).png", entry->d_name, FNM_EXTMATCH) == 0;
    if (listing)
        closedir(listing);
    return count;
}
