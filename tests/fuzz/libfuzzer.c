/* The entry for libFuzzer. $CORNU_FUZZ_TARGET names the target. */
#include "targets.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = getenv("CORNU_FUZZ_TARGET");
    run_target(name ? name : "", data, size);
    return 0;
}
