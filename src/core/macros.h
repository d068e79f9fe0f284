/* What C11 leaves to the preprocessor. */
#ifndef CN_CORE_MACROS_H
#define CN_CORE_MACROS_H

#include "os/format.h"

#define CN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
