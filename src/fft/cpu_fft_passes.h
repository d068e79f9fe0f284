/* What cpu_fft.c hands to the code of each instruction set. */
#ifndef CN_FFT_CPU_FFT_PASSES_H
#define CN_FFT_CPU_FFT_PASSES_H

#include "fft/cpu_lines.h"

/* Narrower bands of columns waste the memory's bandwidth; wider ones overflow the cache. */
enum { CN_BAND_ROWS = 64, CN_BAND_COLUMNS = 32 };

typedef struct cn_fft_pass {
    const cn_line_plan *plan;
    float *data; /* [outer][length][inner] pairs */
    int outer, inner;
    bool forward;
    char *scratch; /* for each worker, a tile for each vector in a band */
    size_t tile_bytes;
} cn_fft_pass;

/* Each task takes a band of neighbouring lines: rows when inner is 1, else columns. */
typedef struct cn_fft_passes {
    cn_task rows, columns;
} cn_fft_passes;

CN_SIMD_DECLARE(const cn_fft_passes, cn_fft_passes);

#endif
