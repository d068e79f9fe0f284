/* What the library itself may do with a cornu_reader. */
#ifndef CN_IO_READER_H
#define CN_IO_READER_H

#include "io/source.h"

#include <cornu/io.h>

void cn_reader_watch(cornu_reader *reader, cn_pipe_watch watch);

#endif
