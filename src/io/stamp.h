/* The time stamps that PCO's cameras write over the top-left pixels, whatever the file's format:
 * digits in the first row, lettering in the first seven or eight, or both. */
#ifndef CN_IO_STAMP_H
#define CN_IO_STAMP_H

#include "io/decoder.h"

enum { CN_STAMP_PIXELS = 14 };

bool cn_has_room_for_stamp(const cn_recording *recording);

/* Seconds since 1970 by the camera's clock; NaN if these pixels are no stamp. */
double cn_stamp_time(const uint16_t pixels[CN_STAMP_PIXELS]);

/* Replaces any stamp with its neighbours, which are as bright as what it hides, and as speckled. */
void cn_cover_stamps(const cn_recording *recording, void *pixels);

#endif
