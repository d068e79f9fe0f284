#include "os/folder.h"

#include "os/file.h"
#include "os/system.h"
#include "os/windows/win32.h"

struct cn_listing {
    HANDLE search;
    WIN32_FIND_DATAW entry;
    bool has_entry;
    char name[3 * MAX_PATH];
};

cn_listing *cn_listing_open(const char *folder)
{
    char all[PATH_MAX];
    cn_listing *listing = calloc(1, sizeof *listing);
    if (!listing)
        return NULL;
    snprintf(all, sizeof all, "%s%s*", folder, *cn_path_base(folder) ? "/" : "");
    listing->search = FindFirstFileW(cn_wide_path(all).text, &listing->entry);
    listing->has_entry = cn_succeeded(listing->search != INVALID_HANDLE_VALUE);
    /* An empty drive has not even "." to list. */
    if (listing->has_entry || GetLastError() == ERROR_FILE_NOT_FOUND)
        return listing;
    free(listing);
    return NULL;
}

const char *cn_listing_next(cn_listing *listing)
{
    while (listing && listing->has_entry) {
        char *name = listing->name;
        const bool is_named = cn_narrow(listing->entry.cFileName, name, sizeof listing->name);
        listing->has_entry = FindNextFileW(listing->search, &listing->entry);
        if (is_named && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            return name;
    }
    return NULL;
}

void cn_listing_close(cn_listing *listing)
{
    if (listing && listing->search != INVALID_HANDLE_VALUE)
        FindClose(listing->search);
    free(listing);
}

/* Who may use it comes from the folder above. */
bool cn_folder_enter(const char *path)
{
    return cn_succeeded(SetCurrentDirectoryW(cn_wide_path(path).text));
}

bool cn_folder_create(const char *path, bool is_private)
{
    (void)is_private;
    return cn_succeeded(CreateDirectoryW(cn_wide_path(path).text, NULL));
}

bool cn_folder_create_unique(char *path)
{
    enum { LETTERS = 6 };
    unsigned char drawn[LETTERS];
    char *end = path + strlen(path) - LETTERS;
    while (cn_random_bytes(drawn, sizeof drawn)) {
        for (int i = 0; i < LETTERS; i++)
            end[i] = "abcdefghijklmnopqrstuvwxyz012345"[drawn[i] % 32];
        if (cn_folder_create(path, true))
            return true;
        if (errno != EEXIST)
            break;
    }
    return false;
}

bool cn_folder_empty(const char *path, const char *kept)
{
    cn_listing *listing = cn_entry_at(path).kind == CN_FOLDER ? cn_listing_open(path) : NULL;
    if (!listing)
        return false;
    for (const char *name; (name = cn_listing_next(listing));) {
        char file[PATH_MAX];
        if (strcmp(name, kept) != 0 && snprintf(file, sizeof file, "%s/%s", path, name) < PATH_MAX)
            cn_file_remove(file);
    }
    cn_listing_close(listing);
    return true;
}

bool cn_folder_remove(const char *path)
{
    return cn_succeeded(RemoveDirectoryW(cn_wide_path(path).text));
}
