/* The parts of the TIFF reader that deal with pages. */
#ifndef CN_IO_TIFF_H
#define CN_IO_TIFF_H

#include "io/decoder.h"

#include <tiffio.h>

/* tiff_open.c: libtiff over a source, with its messages kept instead of printed. */
typedef struct cn_tiff {
    TIFF *handle;
    cn_source *source;
    uint64_t position;
    cn_error complaint;   /* the first since it was cleared */
    bool met_end;         /* a read went past the end of the file */
    bool ignores_display; /* a palette or MinIsWhite is no part of the data */
    size_t visits;        /* to directories, with this handle */
} cn_tiff;

bool cn_tiff_has_signature(const uint8_t *head);

/* `tiff` must stay in place until it is closed, which is also for after a failure. */
cornu_status cn_tiff_open(cn_tiff *tiff, cn_source *source, cn_error *error);
void cn_tiff_close(cn_tiff *tiff);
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

/* A tag as it lies in the file, for those that libtiff does not know or reads in part. */
typedef struct cn_tiff_tag {
    cn_source *source;
    bool big_endian;
    unsigned type;
    uint64_t count; /* 0 for a tag that is absent */
    uint64_t at;    /* its values */
} cn_tiff_tag;

/* 0 if the header is cut off. */
uint64_t cn_tiff_first_directory(cn_source *source);

/* Directory 0 is the file's first. */
cn_tiff_tag cn_tiff_find_tag(cn_source *source, uint64_t directory, unsigned code);

/* NaN past the last value, and for what is no number. */
double cn_tiff_tag_number(cn_tiff_tag tag, uint64_t index);

/* tiff_page.c: the current directory's pixels. */
typedef struct cn_tiff_page {
    uint32_t width, height, block_width, block_height;
    uint16_t samples, photometric, compression;
    bool is_planar, is_tiled;
    bool needs_rendering;      /* only libtiff's RGBA interface knows its colours */
    bool has_separate_samples; /* they are neither colours nor alpha */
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

/* tiff_file.c: the pages of one file. It starts as zeros, and must stay in place. */
typedef struct cn_tiff_file {
    cn_recording pages; /* its source, and the shape and layout of the page in hand */
    cn_tiff tiff;
    cn_tiff_index index;
    cn_tiff_page page;
    bool is_one_run; /* the pages follow the one in hand, with no directories needed */
} cn_tiff_file;

/* Leaves libtiff at the first page. Close it also after a failure. */
cornu_status cn_tiff_file_open(cn_tiff_file *file, const char *path, cn_error *error);
void cn_tiff_file_close(cn_tiff_file *file);

/* Takes a page in hand. Sets pages.layout if it is bare, and else its offset to 0. */
cornu_status cn_tiff_file_turn_to(cn_tiff_file *file, uint64_t page, cn_error *error);

/* Reads a page, which must have the shape of `model`. */
cornu_status cn_tiff_file_read(cn_tiff_file *file, uint64_t page, const cn_recording *model,
                               void *pixels, cn_error *error);

#endif
