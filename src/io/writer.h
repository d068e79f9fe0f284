/* What the library itself may do with a cornu_writer. */
#ifndef CN_IO_WRITER_H
#define CN_IO_WRITER_H

#include "core/error.h"

#include <cornu/io.h>

/* Does all of a commit that can run out of space, but leaves the file out of sight. Close every
 * writer before committing any, and several files appear together. */
cornu_status cn_writer_close(cornu_writer *writer, cn_error *error);

const struct cn_encoder *cn_writer_encoder(const cornu_writer *writer);

/* The one that a writer would pick. `format` may be NULL. */
cornu_status cn_encoder_for(const char *path, const char *format, const struct cn_encoder **encoder,
                            cn_error *error);

/* For finished pictures, which the option `range` must not scale again. */
void cn_writer_drop_range(cornu_writer *writer);

#endif
