#include "io/zip.h"

#include "core/arithmetic.h"

#include <errno.h>
#include <minizip/zip.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { STORED = 0, NAME_IS_UTF8 = 1 << 11, MEMORY_LEVEL = 8, BLOCK = 1 << 16 };

struct cn_zip {
    zipFile archive;
    FILE *file;
    bool is_abandoned; /* nothing more reaches the file */
};

/* minizip's way to a file. Its own would open one by name, and misread that name on Windows. */
static voidpf open_stream(voidpf zip, const void *name, int mode)
{
    (void)name, (void)mode;
    return ((cn_zip *)zip)->file;
}

static uLong write_stream(voidpf zip, voidpf file, const void *bytes, uLong size)
{
    return ((cn_zip *)zip)->is_abandoned ? size : (uLong)fwrite(bytes, 1, size, file);
}

static ZPOS64_T tell_stream(voidpf zip, voidpf file)
{
    (void)zip;
    return (ZPOS64_T)ftello(file);
}

static long seek_stream(voidpf zip, voidpf file, ZPOS64_T offset, int origin)
{
    (void)zip;
    const int from = origin == ZLIB_FILEFUNC_SEEK_SET   ? SEEK_SET
                     : origin == ZLIB_FILEFUNC_SEEK_CUR ? SEEK_CUR
                                                        : SEEK_END;
    return fseeko(file, (off_t)offset, from);
}

static int check_stream(voidpf zip, voidpf file)
{
    (void)zip;
    return ferror((FILE *)file);
}

static cornu_status status_of(int result, cn_error *error)
{
    if (result == ZIP_OK)
        return CORNU_OK;
    return result == ZIP_ERRNO
               ? cn_fail(error, CORNU_ERROR_FILE, "cannot write it: %s", strerror(errno))
               : cn_fail(error, CORNU_ERROR_FILE, "cannot write it: minizip's error %d", result);
}

cornu_status cn_zip_open(FILE *file, cn_zip **zip, cn_error *error)
{
    cn_zip *made = *zip = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    zlib_filefunc64_def calls = {.zopen64_file = open_stream,
                                 .zwrite_file = write_stream,
                                 .ztell64_file = tell_stream,
                                 .zseek64_file = seek_stream,
                                 .zclose_file = check_stream,
                                 .zerror_file = check_stream,
                                 .opaque = made};
    made->file = file;
    made->archive = zipOpen2_64("", APPEND_STATUS_CREATE, NULL, &calls);
    return made->archive ? CORNU_OK : cn_out_of_memory(error);
}

/* All entries have the format's earliest date, so that the same run gives the same bytes. */
static int begin_entry(const cn_zip *zip, const char *name, int method, uint64_t size)
{
    const zip_fileinfo about = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    return zipOpenNewFileInZip4_64(zip->archive, name, &about, NULL, 0, NULL, 0, NULL, method,
                                   method == STORED ? 0 : Z_DEFAULT_COMPRESSION, 0, -MAX_WBITS,
                                   MEMORY_LEVEL, Z_DEFAULT_STRATEGY, NULL, 0, 0, NAME_IS_UTF8,
                                   size >= INT32_MAX);
}

cornu_status cn_zip_add(cn_zip *zip, const char *name, const void *bytes, size_t size,
                        cn_error *error)
{
    int result = begin_entry(zip, name, STORED, size);
    for (size_t done = 0; result == ZIP_OK && done < size; done += BLOCK)
        result = zipWriteInFileInZip(zip->archive, (const char *)bytes + done,
                                     (unsigned)CN_MIN(size - done, (size_t)BLOCK));
    return status_of(result == ZIP_OK ? zipCloseFileInZip(zip->archive) : result, error);
}

cornu_status cn_zip_add_file(cn_zip *zip, const char *name, FILE *source, cn_error *error)
{
    if (fflush(source) != 0 || fseeko(source, 0, SEEK_END) != 0)
        return status_of(ZIP_ERRNO, error);
    int result = begin_entry(zip, name, Z_DEFLATED, (uint64_t)ftello(source));
    if (fseeko(source, 0, SEEK_SET) != 0)
        result = ZIP_ERRNO;
    char block[BLOCK];
    for (size_t size; result == ZIP_OK && (size = fread(block, 1, sizeof block, source)) > 0;)
        result = zipWriteInFileInZip(zip->archive, block, (unsigned)size);
    if (ferror(source))
        result = ZIP_ERRNO;
    return status_of(result == ZIP_OK ? zipCloseFileInZip(zip->archive) : result, error);
}

cornu_status cn_zip_finish(cn_zip *zip, cn_error *error)
{
    const int result = zipClose(zip->archive, NULL);
    zip->archive = NULL;
    return status_of(result, error);
}

void cn_zip_release(cn_zip *zip)
{
    if (zip && zip->archive) {
        zip->is_abandoned = true;
        zipClose(zip->archive, NULL);
    }
    free(zip);
}
