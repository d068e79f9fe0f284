#include "device/cache.h"

#include "core/hash.h"
#include "core/text.h"
#include "os/file.h"
#include "os/folder.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, MOST_BYTES = 1 << 28 };

/* The entry's bytes follow. Drivers may crash on a damaged program, hence the checksum. */
typedef struct heading {
    uint64_t format_version, content, size, checksum;
} heading;

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return cn_hash(hash, text, strlen(text) + 1);
}

cn_cache_key cn_cache_key_of(const cn_device_info *device, const char *name, const char *source)
{
    const uint64_t file = hash_text(hash_text(CN_HASH_START, device->name), name);
    return (cn_cache_key){file, hash_text(hash_text(file, device->driver), source)};
}

static bool find_path(cn_cache_key key, char path[PATH_MAX])
{
    char usual[PATH_MAX];
    const char *folder = cn_environment("CORNU_CACHE");
    if (!folder && cn_cache_folder("cornu", usual))
        folder = usual;
    return folder && snprintf(path, PATH_MAX, "%s/%016" PRIx64, folder, key.file) < PATH_MAX;
}

static void *read_entry(FILE *file, cn_cache_key key, size_t *size)
{
    heading head;
    if (fread(&head, sizeof head, 1, file) != 1 || head.format_version != FORMAT_VERSION ||
        head.content != key.content || head.size > MOST_BYTES)
        return NULL;
    *size = head.size;
    void *bytes = malloc(*size + 1);
    if (bytes && fread(bytes, 1, *size, file) == *size &&
        cn_hash(CN_HASH_START, bytes, *size) == head.checksum)
        return bytes;
    free(bytes);
    return NULL;
}

void *cn_cache_load(cn_cache_key key, size_t *size)
{
    char path[PATH_MAX];
    FILE *file = find_path(key, path) ? cn_file_open(path, CN_READ_FILE) : NULL;
    if (!file)
        return NULL;
    void *bytes = read_entry(file, key, size);
    fclose(file);
    return bytes;
}

/* Entries are code that will run, so the folders are the user's alone. */
static void make_folders(char *path)
{
    for (char *end = path + 1; *end; end++)
        if (cn_is_separator(*end)) {
            *end = '\0';
            cn_folder_create(path, true);
            *end = '/';
        }
}

void cn_cache_store(cn_cache_key key, const void *bytes, size_t size)
{
    static atomic_uint counter;
    char path[PATH_MAX], draft[PATH_MAX + 32];
    if (!find_path(key, path))
        return;
    make_folders(path);
    cn_format(draft, sizeof draft, "%s.%d-%u", path, cn_process_id(),
              atomic_fetch_add(&counter, 1));
    FILE *file = cn_file_open(draft, CN_WRITE_NEW);
    if (!file)
        return;
    const heading head = {FORMAT_VERSION, key.content, size, cn_hash(CN_HASH_START, bytes, size)};
    const bool is_written =
        fwrite(&head, sizeof head, 1, file) == 1 && fwrite(bytes, 1, size, file) == size;
    if (fclose(file) != 0 || !is_written || !cn_file_rename(draft, path))
        cn_file_remove(draft);
}
