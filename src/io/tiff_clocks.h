/* Times and exposures that differ from frame to frame, for which ImageJ's TIFF has no place.
 *
 * Ours has a table right after the pixels: CN_CLOCK_MARK, then a cn_plane_clock for each frame, in
 * the file's byte order. A program that rewrites the file may keep the description and drop the
 * table, and the mark tells. */
#ifndef CN_IO_TIFF_CLOCKS_H
#define CN_IO_TIFF_CLOCKS_H

#define CN_CLOCK_MARK "cornu frame times"

/* NaN where unknown. */
typedef struct cn_plane_clock {
    double time_s, exposure_s;
} cn_plane_clock;

#endif
