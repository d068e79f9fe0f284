/* What the library itself may do with a cornu_writer. */
#ifndef CN_IO_WRITER_H
#define CN_IO_WRITER_H

#include "core/error.h"

#include <cornu/io.h>

/* Does all of a commit that can run out of space, but leaves the file out of sight. Close every
 * writer before committing any, and several files appear together. */
cornu_status cn_writer_close(cornu_writer *writer, cn_error *error);

#endif
