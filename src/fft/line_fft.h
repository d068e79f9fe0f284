/* The host's side of line_fft.clh. */
#ifndef CN_FFT_LINE_FFT_H
#define CN_FFT_LINE_FFT_H

#include "device/kernel.h"

typedef struct cn_line_fft {
    int length; /* the kernels' variant */
    int group_rows, group_columns;
    cn_grid row_group, column_group; /* size and local memory; the caller sets x, y and z */
    cn_buffer *twiddles;
} cn_line_fft;

/* False on the CPU, for a length that is not fast, and where a line outgrows the device's groups.
 */
bool cn_line_fft_fits(const cn_device *device, int length);

cornu_status cn_line_fft_create(cn_arena *arena, int length, cn_line_fft *line, cn_error *error);

/* Grids whose x covers this many rows or columns. */
cn_grid cn_line_fft_row_grid(const cn_line_fft *line, int rows);
cn_grid cn_line_fft_column_grid(const cn_line_fft *line, int columns);

#endif
