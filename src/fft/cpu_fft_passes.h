/* What cpu_fft.c hands to the code of each instruction set. */
#ifndef CN_FFT_CPU_FFT_PASSES_H
#define CN_FFT_CPU_FFT_PASSES_H

#include "fft/cpu_lines.h"

typedef struct cn_fft_pass {
    const cn_line_plan *plan;
    float *data; /* [outer][length][inner] pairs */
    int outer, inner;
    bool forward;
    char *scratch; /* a tile for each worker */
    size_t tile_bytes;
} cn_fft_pass;

/* Each task takes a vector's worth of lines: rows when inner is 1, else neighbouring columns. */
typedef struct cn_fft_passes {
    cn_task rows, columns;
} cn_fft_passes;

CN_SIMD_DECLARE(const cn_fft_passes, cn_fft_passes);

#endif
