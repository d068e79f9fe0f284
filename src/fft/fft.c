#include "fft/fft.h"

#include "fft/axis.h"

#include <stdlib.h>

struct cn_fft {
    cn_axis *rows, *columns;
};

cornu_status cn_fft_create(cn_arena *arena, int width, int height, cn_fft **fft, cn_error *error)
{
    *fft = NULL;
    if (width < 1 || height < 1 || width > CN_FFT_MAX_LENGTH || height > CN_FFT_MAX_LENGTH)
        return cn_fail(error, CORNU_ERROR_DATA, "cannot transform %dx%d: a side may be up to %d",
                       width, height, CN_FFT_MAX_LENGTH);
    cn_fft *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    cornu_status status = cn_axis_create(arena, height, width, 1, &made->rows, error);
    if (status == CORNU_OK)
        status = cn_axis_create(arena, 1, height, width, &made->columns, error);
    if (status == CORNU_OK)
        *fft = made;
    else
        cn_fft_destroy(made);
    return status;
}

void cn_fft_destroy(cn_fft *fft)
{
    if (!fft)
        return;
    cn_axis_destroy(fft->rows);
    cn_axis_destroy(fft->columns);
    free(fft);
}

void cn_fft_run(const cn_fft *fft, cn_buffer *data, int count, cn_fft_direction direction)
{
    cn_axis_run(fft->rows, data, count, direction);
    cn_axis_run(fft->columns, data, count, direction);
}
