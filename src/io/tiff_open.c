#include "io/tiff.h"

#include "core/text.h"

#include <string.h>

/* From libtiff 4.5, each file has its own handlers. */
#define HAS_OWN_HANDLERS (TIFFLIB_VERSION >= 20221213)

/* Read with no mapping, which a file that shrinks would turn into a crash; no chopping of strips;
 * and only the header at first. */
#define OPEN_MODE "rmch"

/* Before it goes to a directory, libtiff would walk the whole chain to number it, and give up at
 * 2^20. So the header that it sees has no first directory. A BigTIFF's link is read by itself. */
static void hide_chain(uint64_t position, uint8_t *header, size_t size)
{
    const bool is_classic = position == 0 && size >= 8 &&
                            cn_load(header + 2, 2, header[0] == 'M') == TIFF_VERSION_CLASSIC;
    if (is_classic)
        memset(header + 4, 0, 4);
    else if (position == 8)
        memset(header, 0, size);
}

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t size)
{
    cn_tiff *tiff = handle;
    size_t count = 0;
    if (cn_source_read_some(tiff->source, tiff->position, bytes, (size_t)size, &count,
                            &tiff->complaint) != CORNU_OK)
        return -1;
    if (!tiff->handle)
        hide_chain(tiff->position, bytes, count);
    tiff->position += count;
    tiff->met_end |= count < (size_t)size;
    return (tmsize_t)count;
}

static tmsize_t write_nothing(thandle_t handle, void *bytes, tmsize_t size)
{
    (void)handle;
    (void)bytes;
    (void)size;
    return -1;
}

static toff_t seek(thandle_t handle, toff_t offset, int origin)
{
    cn_tiff *tiff = handle;
    if (origin != SEEK_SET)
        offset += origin == SEEK_CUR ? tiff->position : tiff->source->size;
    return tiff->position = offset;
}

static int keep_open(thandle_t handle)
{
    (void)handle;
    return 0;
}

static toff_t file_size(thandle_t handle)
{
    return ((cn_tiff *)handle)->source->size;
}

#if HAS_OWN_HANDLERS
CN_PRINTF(4, 0)
static int on_error(TIFF *handle, void *user_data, const char *module, const char *format,
                    va_list arguments)
{
    (void)handle;
    (void)module;
    cn_error *complaint = &((cn_tiff *)user_data)->complaint;
    if (!complaint->message[0])
        cn_format_list(complaint->message, sizeof complaint->message, format, arguments);
    return 1;
}

/* Cameras' private tags cause harmless warnings; JPEG's mean pixels that are made up. */
CN_PRINTF(4, 0)
static int on_warning(TIFF *handle, void *user_data, const char *module, const char *format,
                      va_list arguments)
{
    if (module && strcmp(module, "JPEGLib") == 0)
        on_error(handle, user_data, module, format, arguments);
    return 1;
}

static TIFF *open_quietly(cn_tiff *tiff)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, tiff);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, tiff);
    TIFF *handle = TIFFClientOpenExt("TIFF", OPEN_MODE, tiff, read_bytes, write_nothing, seek,
                                     keep_open, file_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return handle;
}
#else
static TIFF *open_quietly(cn_tiff *tiff)
{
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    return TIFFClientOpen("TIFF", OPEN_MODE, tiff, read_bytes, write_nothing, seek, keep_open,
                          file_size, NULL, NULL);
}
#endif

bool cn_tiff_has_signature(const uint8_t *head)
{
    const uint64_t version = cn_load(head + 2, 2, head[0] == 'M');
    return head[0] == head[1] && (head[0] == 'I' || head[0] == 'M') &&
           (version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG);
}

static cornu_status renew_handle(cn_tiff *tiff, cn_error *error)
{
    cn_tiff_close(tiff);
    tiff->position = tiff->visits = 0;
    tiff->handle = open_quietly(tiff);
    return tiff->handle ? CORNU_OK : cn_tiff_failure(tiff, error);
}

cornu_status cn_tiff_open(cn_tiff *tiff, cn_source *source, cn_error *error)
{
    *tiff = (cn_tiff){.source = source};
    return renew_handle(tiff, error);
}

void cn_tiff_close(cn_tiff *tiff)
{
    if (tiff->handle)
        TIFFClose(tiff->handle);
    tiff->handle = NULL;
}

cornu_status cn_tiff_go_to(cn_tiff *tiff, uint64_t directory, cn_error *error)
{
    /* libtiff remembers every directory that it has seen, up to the same limit. */
    enum { MOST_VISITS = 4096 };
    tiff->complaint.message[0] = '\0';
    tiff->met_end = false;
    if (directory >= tiff->source->size)
        return cn_truncated(error);
    if (!tiff->handle || ++tiff->visits > MOST_VISITS)
        CN_TRY(renew_handle(tiff, error));
    if (!TIFFSetSubDirectory(tiff->handle, directory))
        return cn_tiff_failure(tiff, error);
    tiff->complaint.message[0] = '\0';
    tiff->met_end = false;
    return CORNU_OK;
}

cornu_status cn_tiff_failure(const cn_tiff *tiff, cn_error *error)
{
    if (tiff->met_end)
        return cn_truncated(error);
    return cn_damaged(error, "cannot decode the TIFF data%s%s",
                      tiff->complaint.message[0] ? ": " : "", tiff->complaint.message);
}
