/* One fuzz target for each parser. A target aborts when a promise is broken. */
#ifndef CN_TESTS_FUZZ_TARGETS_H
#define CN_TESTS_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

/* Aborts for an unknown name. */
void run_target(const char *name, const uint8_t *data, size_t size);

#endif
