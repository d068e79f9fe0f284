/* Photron's .cih and .cihx, which describe the frames that lie beside them under the same name: in
 * a .mraw, in a video, or in pictures with six digits after the name. */
#ifndef CN_IO_PHOTRON_H
#define CN_IO_PHOTRON_H

#include "io/decoder.h"
#include "io/xml.h"

/* The same metadata, from either kind of header. It starts as zeros. */
typedef struct cn_photron {
    cn_text_span format, width, height, frames, bits, real_bits, side, colour;
    cn_text_span rate, step, exposure_ns, shutter;
    char *text;
    cn_xml *xml;
} cn_photron;

/* Clear it also after a failure. */
cornu_status cn_photron_load(cn_source *source, cn_photron *header, cn_error *error);
void cn_photron_clear(cn_photron *header);

void cn_photron_take_clock(const cn_photron *header, cn_frame_metadata *metadata);

/* Takes the clock of a video or a picture from its header, if it has one. */
void cn_photron_find_clock(const char *path, cn_frame_metadata *metadata);

/* Replaces each header with its video or its pictures, and drops one whose frames are named too.
 * `parts` gains all those files. */
cornu_status cn_photron_gather(cn_paths *paths, cn_paths *parts, cn_error *error);

#endif
