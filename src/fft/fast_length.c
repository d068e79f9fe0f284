#include "fft/fast_length.h"

#include "core/macros.h"

#include <stddef.h>

int cn_fft_fast_length(int length)
{
    static const int lengths[] = {CN_FFT_LENGTHS};
    for (size_t i = 0; i < CN_COUNT(lengths); i++)
        if (lengths[i] >= length)
            return lengths[i];
    return 0;
}
