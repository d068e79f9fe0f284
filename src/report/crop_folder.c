#include "report/crop_folder.h"

#include "core/text.h"
#include "io/output.h"
#include "os/file.h"
#include "os/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    *folder = (cn_crop_folder){path, cn_folder_create(path, false)};
    const bool exists = (folder->is_new || errno == EEXIST) && cn_file_exists(path);
    if (exists && cn_file_at(path).kind != CN_FOLDER)
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s is not a folder", path);
    if (!exists || !cn_file_is_writable(path))
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s: %s", path, strerror(errno));
    return CORNU_OK;
}

void cn_crop_folder_abandon(const cn_crop_folder *folder)
{
    if (folder->is_new)
        cn_folder_remove(folder->path);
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
    return cn_file_exists(path_of(folder, 0).text);
}

void cn_crop_folder_trim(const cn_crop_folder *folder, size_t rows)
{
    while (cn_file_remove(path_of(folder, rows).text))
        rows++;
}

static bool is_crop(const char *name)
{
    int length = 0;
    sscanf(name, "frame%*[0123456789]_%*[0123456789].png%n", &length);
    return length > 0 && name[length] == '\0';
}

size_t cn_crop_folder_count(const cn_crop_folder *folder)
{
    size_t count = 0;
    cn_listing *listing = cn_listing_open(folder->path);
    for (const char *entry; (entry = cn_listing_next(listing));)
        count += is_crop(entry);
    cn_listing_close(listing);
    return count;
}
