/* One channel, or the grey value, of a frame that has several. */
#ifndef CN_IO_CHANNEL_H
#define CN_IO_CHANNEL_H

#include "io/decoder.h"

enum { CN_ALL_CHANNELS = -1, CN_GREY_CHANNEL = -2 };

/* The reader's option `channel` as an index or one of the above; CN_ALL_CHANNELS wherever the
 * frames can be used as they are. */
cornu_status cn_channel_choose(const cn_recording *recording, const char *text, int *channel,
                               cn_error *error);

void cn_channel_extract(const cn_recording *recording, int channel, const void *pixels,
                        void *plane);

#endif
