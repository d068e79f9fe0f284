/* Cornu: camera frames in, measurements out. This header includes the whole C interface. */
#ifndef CORNU_CORNU_H
#define CORNU_CORNU_H

#include <cornu/array.h>
#include <cornu/cache.h>
#include <cornu/context.h>
#include <cornu/flow.h>
#include <cornu/io.h>
#include <cornu/job.h>
#include <cornu/operation.h>
#include <cornu/recording.h>
#include <cornu/table.h>

#endif
