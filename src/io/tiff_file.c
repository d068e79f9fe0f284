#include "io/tiff.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

cornu_status cn_tiff_file_open(cn_tiff_file *file, const char *path, cn_error *error)
{
    cn_source *source = &file->pages.source;
    uint8_t head[4];
    CN_TRY(cn_source_open(path, source, error));
    if (source->is_pipe || cn_source_read(source, 0, head, sizeof head, error) != CORNU_OK ||
        !cn_tiff_has_signature(head))
        return cn_damaged(error, "not a TIFF file");
    CN_TRY(cn_tiff_index_pages(source, &file->index, error));
    CN_TRY(cn_tiff_open(&file->tiff, source, error));
    return cn_tiff_go_to(&file->tiff, file->index.directories[0], error);
}

void cn_tiff_file_close(cn_tiff_file *file)
{
    cn_tiff_close(&file->tiff);
    cn_source_close(&file->pages.source);
    free(file->index.directories);
    free(file->pages.scratch.bytes);
    memset(file, 0, sizeof *file);
}

cornu_status cn_tiff_file_turn_to(cn_tiff_file *file, uint64_t page, cn_error *error)
{
    const cn_tiff_page *found = &file->page;
    cn_file_layout *layout = &file->pages.layout;
    if (page >= file->index.count)
        return cn_damaged(error, "the file is truncated: it lacks page %" PRIu64, page);
    CN_TRY(cn_tiff_go_to(&file->tiff, file->index.directories[page], error));
    CN_TRY(cn_tiff_inspect(&file->tiff, &file->page, error));
    CN_TRY(cn_set_shape(&file->pages, found->dtype, found->width, found->height, found->channels,
                        error));
    *layout = (cn_file_layout){
        .coding = cn_plain_coding(found->dtype, TIFFIsBigEndian(file->tiff.handle))};
    if (!cn_tiff_is_bare(&file->tiff, found, &layout->offset))
        layout->offset = 0;
    return CORNU_OK;
}

cornu_status cn_tiff_file_read(cn_tiff_file *file, uint64_t page, const cn_recording *model,
                               void *pixels, cn_error *error)
{
    const cn_tiff_page *found = &file->page;
    cn_recording *pages = &file->pages;
    if (!file->is_one_run)
        CN_TRY(cn_tiff_file_turn_to(file, page, error));
    CN_TRY(cn_require_same_shape(model, found->dtype, found->width, found->height, found->channels,
                                 error));
    /* A palette's colours come later. */
    pages->channels = found->samples;
    if (pages->layout.offset > 0)
        CN_TRY(cn_file_layout_read_at(
            pages,
            pages->layout.offset + (file->is_one_run ? page * cn_file_layout_bytes(pages) : 0),
            pixels, error));
    else
        CN_TRY(cn_tiff_decode(&file->tiff, found, &pages->scratch, pixels, error));
    cn_tiff_develop(&file->tiff, found, pixels);
    return found->needs_rendering ? CORNU_OK
                                  : cn_require_exact(pages, found->coding, pixels, error);
}
