#include "io/stage.h"

#include "core/text.h"
#include "os/file.h"
#include "os/folder.h"

enum { ATTEMPTS = 5 };

static const char *beside(const char *path, const char *name, char result[PATH_MAX])
{
    return cn_format(result, PATH_MAX, "%.*s%s", (int)(cn_path_base(path) - path), path, name);
}

static const char *lock_of(const char *folder, char path[PATH_MAX])
{
    return cn_format(path, PATH_MAX, "%s/lock", folder);
}

/* The lock goes last, so that a break here leaves a folder that can still be told. */
static void empty(const char *folder)
{
    char path[PATH_MAX];
    if (cn_folder_empty(folder, "lock"))
        cn_file_remove(lock_of(folder, path));
}

void cn_stage_sweep(const char *neighbour)
{
    char folder[PATH_MAX], lock_path[PATH_MAX];
    cn_listing *listing = cn_listing_open(beside(neighbour, ".", folder));
    for (const char *entry; (entry = cn_listing_next(listing));) {
        if (!cn_fits_pattern(".cornu-frames-??????", entry))
            continue;
        beside(neighbour, entry, folder);
        FILE *lock = cn_file_open(lock_of(folder, lock_path), CN_UPDATE_FILE);
        if (lock && cn_file_lock(lock, false))
            empty(folder);
        if (lock)
            fclose(lock);
        cn_folder_remove(folder);
    }
    cn_listing_close(listing);
}

/* Another run's sweep may take the folder before it is locked. A file system without locks is no
 * reason to refuse. */
static bool try_to_open(cn_stage *stage, const char *neighbour)
{
    char path[PATH_MAX];
    beside(neighbour, ".cornu-frames-XXXXXX", stage->path);
    if (!cn_folder_create_unique(stage->path))
        return false;
    FILE *lock = cn_file_open(lock_of(stage->path, path), CN_APPEND_FILE);
    if (!lock)
        return false;
    cn_file_lock(lock, true);
    if (cn_file_behind(lock).is_removed)
        fclose(lock);
    else
        stage->lock = lock;
    return stage->lock != NULL;
}

bool cn_stage_open(cn_stage *stage, const char *neighbour)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (try_to_open(stage, neighbour))
            return true;
    return false;
}

void cn_stage_close(cn_stage *stage)
{
    if (!stage->lock)
        return;
    empty(stage->path);
    fclose(stage->lock);
    stage->lock = NULL;
    cn_folder_remove(stage->path);
}
