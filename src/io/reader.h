/* What the library itself may do with a cornu_reader. */
#ifndef CN_IO_READER_H
#define CN_IO_READER_H

#include "io/decoder.h"

#include <cornu/io.h>

cornu_status cn_reader_open(cornu_context *context, const char *path,
                            const cn_read_options *options, cornu_reader **reader);

void cn_reader_watch(cornu_reader *reader, cn_pipe_watch watch);

/* How many frames in a row share a time point, as the slices of a stack do. */
size_t cn_reader_frames_a_time(const cornu_reader *reader);

/* What the decoder found, before any choice of channel or slice. */
const cn_recording *cn_reader_recording(const cornu_reader *reader);

#endif
