/* Finds the format of a file, and opens it with that format's decoder. */
#ifndef CN_IO_FORMATS_H
#define CN_IO_FORMATS_H

#include "io/decoder.h"

/* `path` and the options' texts must outlive the recording. Close it also after a failure. */
cornu_status cn_format_open(cn_recording *recording, const char *path,
                            const cn_read_options *options, cn_error *error);
void cn_format_close(cn_recording *recording);

#endif
