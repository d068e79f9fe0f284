/* The CPU's transform along one axis, for lengths whose only factors are 2, 3 and 5. */
#ifndef CN_FFT_CPU_FFT_H
#define CN_FFT_CPU_FFT_H

#include "device/device.h"
#include "fft/direction.h"

typedef struct cn_cpu_fft cn_cpu_fft;

/* Lengths go up to 2 * CN_FFT_MAX_LENGTH. Tables and scratch memory belong to the arena. */
cornu_status cn_cpu_fft_create(cn_arena *arena, int length, cn_cpu_fft **fft, cn_error *error);
void cn_cpu_fft_destroy(cn_cpu_fft *fft);

/* Transforms the middle axis of data[outer][length][inner], interleaved float pairs, in place. */
void cn_cpu_fft_run(const cn_cpu_fft *fft, cn_buffer *data, int outer, int inner,
                    cn_fft_direction direction);

#endif
