/* What the programs that write TIFF stacks say of their pages. Each describer also fills in the
 * recording's format, names and metadata. */
#ifndef CN_IO_TIFF_NOTES_H
#define CN_IO_TIFF_NOTES_H

#include "io/axes.h"
#include "io/tiff_clocks.h"

/* `file` is 0 for a plane that was not recorded, else 1 + an index into the notes' files. */
typedef struct cn_tiff_place {
    uint32_t file, page;
} cn_tiff_place;

/* Starts as zeros. */
typedef struct cn_tiff_notes {
    bool holds_data;      /* a palette or MinIsWhite only says how it was displayed */
    bool is_complex;      /* each plane is two pages */
    bool is_offset;       /* signed 16 bits, stored with 32768 added */
    bool has_clock_table; /* see tiff_clocks.h */
    cn_plane_order order; /* without axes, each page is a time point */
    /* Where the order alone does not tell: a place for each plane, and the paths of the files. */
    cn_tiff_place *places;
    cn_paths files;
    cn_plane_clock *clocks; /* may be NULL */
    size_t clock_count, planes_a_clock;
} cn_tiff_notes;

/* tiff_describe.c */
void cn_tiff_notes_clear(cn_tiff_notes *notes);

/* `resolution` is the tag's, in pixels per unit. */
void cn_describe_imagej(cn_recording *recording, const char *description, double resolution,
                        cn_tiff_notes *notes);

/* tifffile's JSON, for pages of so many samples. */
void cn_describe_shaped(cn_recording *recording, const char *description, uint64_t page_samples,
                        cn_tiff_notes *notes);

/* tiff_stk.c: MetaMorph's tags. Leaves the notes alone where the directory has none. */
cornu_status cn_describe_stk(cn_recording *recording, uint64_t directory, cn_tiff_notes *notes,
                             cn_error *error);

#endif
