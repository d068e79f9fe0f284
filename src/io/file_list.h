/* A text file that names a file on each line. */
#ifndef CN_IO_FILE_LIST_H
#define CN_IO_FILE_LIST_H

#include "core/error.h"

typedef cornu_status cn_name_taker(void *argument, const char *name, cn_error *error);

/* Gives each name in turn, as a path from the current folder. Fails unless all are files. */
cornu_status cn_file_list_read(const char *path, cn_name_taker *take, void *argument,
                               cn_error *error);

#endif
