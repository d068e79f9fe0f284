/* The parts of the TIFF reader. */
#ifndef CN_IO_TIFF_H
#define CN_IO_TIFF_H

#include "io/decoder.h"

#include <tiffio.h>

/* tiff_open.c: libtiff over a source, with its messages kept instead of printed. */
typedef struct cn_tiff {
    TIFF *handle;
    cn_source *source;
    uint64_t position;
    cn_error complaint; /* the first since it was cleared */
    bool met_end;       /* a read went past the end of the file */
} cn_tiff;

/* `tiff` must stay in place until TIFFClose(tiff->handle). */
cornu_status cn_tiff_open(cn_tiff *tiff, cn_source *source, cn_error *error);
cornu_status cn_tiff_go_to(cn_tiff *tiff, uint64_t directory, cn_error *error);

/* Fails with what libtiff has said. */
cornu_status cn_tiff_failure(const cn_tiff *tiff, cn_error *error);

/* tiff_index.c: where each page's directory is. libtiff would parse them all to count them. */
typedef struct cn_tiff_index {
    uint64_t *directories;
    size_t count;
} cn_tiff_index;

/* Leaves thumbnails out. Where the chain breaks off, the last entry is the missing directory. */
cornu_status cn_tiff_index_pages(cn_source *source, cn_tiff_index *index, cn_error *error);

/* tiff_page.c: the current directory's pixels. */
typedef struct cn_tiff_page {
    uint32_t width, height, block_width, block_height;
    uint16_t samples, photometric, compression;
    bool is_planar, is_tiled;
    bool needs_rendering; /* only libtiff's RGBA interface knows its colours */
    cn_coding coding;
    cornu_dtype dtype;
    size_t channels;
} cn_tiff_page;

cornu_status cn_tiff_inspect(cn_tiff *tiff, cn_tiff_page *page, cn_error *error);

/* Whether the page is stored just as an array holds it, but for byte order; and then where. */
bool cn_tiff_is_bare(const cn_tiff *tiff, const cn_tiff_page *page, uint64_t *offset);

cornu_status cn_tiff_decode(cn_tiff *tiff, const cn_tiff_page *page, cn_scratch *scratch,
                            void *pixels, cn_error *error);

/* Turns the stored samples at the start of `pixels` into the picture as it looks. */
void cn_tiff_develop(const cn_tiff *tiff, const cn_tiff_page *page, void *pixels);

/* tiff_describe.c: what ImageJ, OME and tifffile say in the first page's description. */
typedef struct cn_tiff_notes {
    const char *format; /* NULL for a plain TIFF */
    uint64_t images;    /* ImageJ's count of pages; 0 if it gives none */
    uint64_t samples;   /* tifffile's count of samples in all pages; 0 if it gives none */
    uint64_t channels;  /* pages in a row that show one moment */
    bool is_own, is_complex;
    bool is_damaged; /* its OME-XML is, so some of this may be missing */
    uint64_t slices;
    cn_frame_metadata metadata;
    struct cn_plane_times {
        double time_s, exposure_s;
    } * planes; /* one for each page, or NULL; release with free */
} cn_tiff_notes;

cornu_status cn_tiff_describe(const char *description, double pixel_in_units, size_t pages,
                              cn_tiff_notes *notes, cn_error *error);

#endif
