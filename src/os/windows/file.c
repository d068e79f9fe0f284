#include "os/file.h"

#include "os/system.h"
#include "os/windows/win32.h"

#include <inttypes.h>
#include <io.h>

enum { OWNER_WRITES = 0200, RENAME_ATTEMPTS = 10, RENAME_PAUSE_MS = 50, MOST_AT_ONCE = 1 << 30 };

/* From tenths of a microsecond since 1601. */
static cn_file_time time_from(LARGE_INTEGER ticks)
{
    return (cn_file_time){ticks.QuadPart / 10000000 - INT64_C(11644473600),
                          (int)(ticks.QuadPart % 10000000) * 100};
}

/* Other reparse points, such as a cloud's placeholders, are files like any other. */
static bool is_link(HANDLE handle)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tag, sizeof tag) &&
           (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static cn_file_status status_of(HANDLE handle)
{
    if (GetFileType(handle) != FILE_TYPE_DISK)
        return (cn_file_status){CN_PIPE_OR_DEVICE};
    BY_HANDLE_FILE_INFORMATION about = {0};
    FILE_BASIC_INFO times = {0};
    FILE_STANDARD_INFO state = {0};
    if (!cn_succeeded(GetFileInformationByHandle(handle, &about) &&
                      GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times) &&
                      GetFileInformationByHandleEx(handle, FileStandardInfo, &state, sizeof state)))
        return (cn_file_status){CN_NO_FILE};
    return (cn_file_status){.kind = is_link(handle)   ? CN_LINK
                                    : state.Directory ? CN_FOLDER
                                                      : CN_REGULAR_FILE,
                            .size = (uint64_t)state.EndOfFile.QuadPart,
                            .volume = about.dwVolumeSerialNumber,
                            .number = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow,
                            .modified = time_from(times.LastWriteTime),
                            .changed = time_from(times.ChangeTime),
                            .permissions =
                                about.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666,
                            .is_removed = state.DeletePending || state.NumberOfLinks == 0};
}

static bool is_named_pipe(const char *path)
{
    return _strnicmp(path, "\\\\.\\pipe\\", 9) == 0 || _strnicmp(path, "//./pipe/", 9) == 0;
}

static cn_file_status status_at(const char *path, bool follows_links)
{
    /* Opening a named pipe would use up its writer's one connection. */
    if (is_named_pipe(path))
        return (cn_file_status){CN_PIPE_OR_DEVICE};
    HANDLE handle = cn_open_to_ask(path, follows_links);
    if (!handle)
        return (cn_file_status){CN_NO_FILE};
    const cn_file_status status = status_of(handle);
    CloseHandle(handle);
    return status;
}

cn_file_status cn_file_at(const char *path)
{
    return status_at(path, true);
}

cn_file_status cn_entry_at(const char *path)
{
    return status_at(path, false);
}

cn_file_status cn_file_behind(FILE *file)
{
    return status_of(cn_handle_of(file));
}

bool cn_file_is_writable(const char *path)
{
    const cn_file_status about = cn_file_at(path);
    if (about.kind == CN_NO_FILE)
        return false;
    errno = EACCES;
    return about.kind != CN_REGULAR_FILE || (about.permissions & OWNER_WRITES);
}

static FILE *open_as(const char *path, DWORD access, DWORD creation, DWORD flags, const char *mode)
{
    return cn_stream_on(
        CreateFileW(cn_wide_path(path).text, access, CN_SHARE_ALL, NULL, creation, flags, NULL),
        mode);
}

FILE *cn_file_open(const char *path, cn_file_use use)
{
    static const struct {
        DWORD access, creation;
        const char *mode;
    } ways[] = {[CN_READ_FILE] = {GENERIC_READ, OPEN_EXISTING, "rb"},
                [CN_READ_AT_ONCE] = {GENERIC_READ, OPEN_EXISTING, "rb"},
                [CN_WRITE_NEW] = {GENERIC_WRITE | FILE_READ_ATTRIBUTES, CREATE_NEW, "wb"},
                [CN_WRITE_DEVICE] = {GENERIC_WRITE, OPEN_EXISTING, "wb"},
                [CN_UPDATE_FILE] = {GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, "r+b"},
                [CN_APPEND_FILE] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, "a+b"}};
    /* Windows takes aux.tif for the device AUX, and would swallow the file. */
    errno = EINVAL;
    if (use == CN_WRITE_DEVICE && !is_named_pipe(path) && strchr(cn_path_base(path), '.'))
        return NULL;
    FILE *file = open_as(path, ways[use].access, ways[use].creation, 0, ways[use].mode);
    if (!file && errno == EACCES)
        errno = cn_file_at(path).kind == CN_FOLDER ? EISDIR : EACCES;
    return file;
}

FILE *cn_file_duplicate(int descriptor, bool writes)
{
    HANDLE self = GetCurrentProcess(), copy;
    if (!cn_succeeded(DuplicateHandle(self, (HANDLE)_get_osfhandle(descriptor), self, &copy, 0,
                                      false, DUPLICATE_SAME_ACCESS)))
        return NULL;
    return cn_stream_on(copy, writes ? "wb" : "rb");
}

static FILE *create_in(const char *folder, DWORD flags)
{
    char path[PATH_MAX];
    uint64_t name = 0;
    if (!cn_random_bytes(&name, sizeof name))
        return NULL;
    snprintf(path, sizeof path, "%s/.cornu-%016" PRIx64 ".tmp", folder, name);
    return open_as(path, GENERIC_READ | GENERIC_WRITE | DELETE, CREATE_NEW, flags, "w+b");
}

FILE *cn_file_temporary(const char *folder)
{
    return create_in(folder ? folder : cn_temporary_folder(),
                     FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

/* Unlike FILE_FLAG_DELETE_ON_CLOSE, this can be taken back. */
static bool set_doomed(FILE *file, bool is_doomed)
{
    FILE_DISPOSITION_INFO fate = {is_doomed};
    return cn_succeeded(
        SetFileInformationByHandle(cn_handle_of(file), FileDispositionInfo, &fate, sizeof fate));
}

FILE *cn_file_create_unnamed(const char *folder)
{
    char path[PATH_MAX];
    FILE *file = create_in(folder, 0);
    if (!file || set_doomed(file, true))
        return file;
    if (cn_path_of_handle(cn_handle_of(file), path))
        cn_file_remove(path);
    fclose(file);
    return NULL;
}

bool cn_file_give_name(FILE *file, const char *path)
{
    union {
        FILE_RENAME_INFO info;
        char room[sizeof(FILE_RENAME_INFO) + sizeof(cn_wide_text)];
    } to = {.room = ""};
    wchar_t *name = (wchar_t *)(to.room + offsetof(FILE_RENAME_INFO, FileName));
    to.info.FileNameLength =
        GetFullPathNameW(cn_wide_path(path).text, PATH_MAX, name, NULL) * sizeof *name;
    if (set_doomed(file, false) && cn_succeeded(SetFileInformationByHandle(
                                       cn_handle_of(file), FileRenameInfo, &to, sizeof to)))
        return true;
    const int cause = errno;
    set_doomed(file, true);
    errno = cause;
    return false;
}

/* Reading at an offset moves the position here, so it is put back. */
ptrdiff_t cn_file_read_at(FILE *file, void *bytes, size_t size, uint64_t offset)
{
    HANDLE handle = cn_handle_of(file);
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    LARGE_INTEGER position;
    DWORD count = 0;
    if (!cn_succeeded(SetFilePointerEx(handle, (LARGE_INTEGER){0}, &position, FILE_CURRENT)))
        return -1;
    const bool is_read = cn_succeeded(
        ReadFile(handle, bytes, size < MOST_AT_ONCE ? (DWORD)size : MOST_AT_ONCE, &count, &place) ||
        GetLastError() == ERROR_HANDLE_EOF);
    SetFilePointerEx(handle, position, NULL, FILE_BEGIN);
    return is_read ? (ptrdiff_t)count : -1;
}

bool cn_file_truncate(FILE *file, uint64_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return cn_succeeded(
        SetFileInformationByHandle(cn_handle_of(file), FileEndOfFileInfo, &end, sizeof end));
}

bool cn_file_sync(FILE *file)
{
    return cn_succeeded(FlushFileBuffers(cn_handle_of(file)));
}

/* Who may use a file comes from its folder here. */
void cn_file_set_permissions(FILE *file, unsigned permissions)
{
    FILE_BASIC_INFO about = {.FileAttributes = FILE_ATTRIBUTE_READONLY};
    if (!(permissions & OWNER_WRITES))
        SetFileInformationByHandle(cn_handle_of(file), FileBasicInfo, &about, sizeof about);
}

/* Of a byte far past the end, as a lock also bars others from reading. */
bool cn_file_lock(FILE *file, bool waits)
{
    const DWORD flags = LOCKFILE_EXCLUSIVE_LOCK | (waits ? 0 : LOCKFILE_FAIL_IMMEDIATELY);
    return cn_succeeded(
        LockFileEx(cn_handle_of(file), flags, 0, 1, 0, &(OVERLAPPED){.OffsetHigh = 1u << 30}));
}

/* A virus scanner lets go within moments. */
bool cn_file_is_held(const char *path)
{
    for (int attempt = 0; attempt < RENAME_ATTEMPTS; attempt++) {
        HANDLE handle = CreateFileW(cn_wide_path(path).text, DELETE, CN_SHARE_ALL, NULL,
                                    OPEN_EXISTING, 0, NULL);
        if (handle != INVALID_HANDLE_VALUE)
            CloseHandle(handle);
        if (handle != INVALID_HANDLE_VALUE || GetLastError() != ERROR_SHARING_VIOLATION)
            return false;
        Sleep(RENAME_PAUSE_MS);
    }
    return true;
}

static bool move(const char *from, const char *to, DWORD flags)
{
    return cn_succeeded(MoveFileExW(cn_wide_path(from).text, cn_wide_path(to).text, flags));
}

/* A file that is open, as in the editor's preview, can be moved but not replaced. */
static bool replace_open_file(const char *from, const char *to)
{
    char aside[PATH_MAX + 8];
    snprintf(aside, sizeof aside, "%s.old", from);
    const bool is_aside = cn_file_at(to).kind == CN_REGULAR_FILE && move(to, aside, 0);
    if (is_aside && move(from, to, 0)) {
        cn_file_remove(aside);
        return true;
    }
    if (is_aside)
        move(aside, to, 0);
    errno = EACCES;
    return false;
}

/* Virus scanners and indexers hold a new file for a moment. */
bool cn_file_rename(const char *from, const char *to)
{
    for (int attempt = 1;; attempt++) {
        if (move(from, to, MOVEFILE_REPLACE_EXISTING) ||
            (errno == EACCES && replace_open_file(from, to)))
            return true;
        if (errno != EACCES || attempt == RENAME_ATTEMPTS)
            return false;
        Sleep(RENAME_PAUSE_MS);
    }
}

bool cn_file_remove(const char *path)
{
    return cn_succeeded(DeleteFileW(cn_wide_path(path).text));
}

/* A temporary file stays in the system's cache while there is room. */
bool cn_memory_stream_open(cn_memory_stream *stream)
{
    *stream = (cn_memory_stream){cn_file_temporary(NULL)};
    return stream->file != NULL;
}

bool cn_memory_stream_close(cn_memory_stream *stream)
{
    FILE *file = stream->file;
    const bool is_written = fflush(file) == 0 && !ferror(file);
    const size_t size = cn_file_behind(file).size;
    char *bytes = is_written ? calloc(size + 1, 1) : NULL;
    rewind(file);
    const bool is_read = bytes && fread(bytes, 1, size, file) == size;
    fclose(file);
    if (!is_read)
        free(bytes);
    *stream = is_read ? (cn_memory_stream){NULL, bytes, size} : (cn_memory_stream){0};
    return is_read;
}
