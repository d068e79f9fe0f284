#include "report/crop_picture.h"

#include "report/picture.h"

#include <math.h>
#include <stdlib.h>

/* Any stronger stretch would show little but noise. */
static const float FAINTEST_BLACK = 0.1f;

static float disturbance_of(const float *pixel)
{
    const float amplitude = pixel[CN_CROP_AMPLITUDE], phase = pixel[CN_CROP_PHASE];
    return hypotf(amplitude * cosf(phase) - 1, amplitude * sinf(phase));
}

cornu_status cn_crop_png(const cornu_array *crop, cn_crop_view view, void **bytes, size_t *size,
                         cn_error *error)
{
    if (crop->dtype != CORNU_FLOAT32 || crop->shape[CORNU_CHANNELS] != CN_CROP_CHANNELS)
        return cn_fail(error, CORNU_ERROR_DATA, "a crop must have three channels of floats");
    const size_t width = crop->shape[CORNU_WIDTH], height = crop->shape[CORNU_HEIGHT];
    float *values = malloc(width * height * sizeof *values), strongest = FAINTEST_BLACK;
    if (!values)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < width * height; i++) {
        const float *pixel = (const float *)crop->data + i * CN_CROP_CHANNELS;
        values[i] = view == CN_SHOW_AMPLITUDE ? pixel[CN_CROP_AMPLITUDE] : -disturbance_of(pixel);
        strongest = fmaxf(strongest, -values[i]);
    }
    const cn_levels levels =
        view == CN_SHOW_AMPLITUDE ? (cn_levels){0, 1.5f} : (cn_levels){-strongest, 0};
    const cornu_status status =
        cn_picture_png((cn_picture){values, (int)width, (int)height, levels}, bytes, size, error);
    free(values);
    return status;
}
