/* What the library itself may do with a cornu_reader. */
#ifndef CN_IO_READER_H
#define CN_IO_READER_H

#include <cornu/io.h>

/* To wait on, never to read from. Nothing of a pipe is read ahead. */
int cn_reader_descriptor(const cornu_reader *reader);

#endif
