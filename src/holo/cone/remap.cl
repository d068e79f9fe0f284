/* See remap.h. */
#include "holo/cone/interpolate.clh"

/* Fringes keep their contrast up to about 0.75 of the Nyquist frequency. */
#define RADIUS 6

/* `scale` is a pixel of the result in pixels of the frame, and `slope` the latter over L. */
ITEM_KERNEL void remap_cone(item_id item, GLOBAL const float *frame, int width, int height,
                            float scale, float slope, int is_orthographic, GLOBAL float *remapped)
{
    const float centre_x = 0.5f * (float)(width - 1), centre_y = 0.5f * (float)(height - 1);
    const float u = scale * ((float)item.x - centre_x), v = scale * ((float)item.y - centre_y);
    const float radius2 = (u * u + v * v) * slope * slope;
    /* Nothing lies beyond 90 degrees. */
    const float shrink = is_orthographic ? sqrtf(fmaxf(1 - radius2, 0.0f)) : 1 - radius2 / 4;
    const float x = u / fmaxf(shrink, 1e-6f), y = v / fmaxf(shrink, 1e-6f);
    float sum = 0;
    if (is_in_frame(x, y, width, height)) {
        float across[2 * RADIUS], down[2 * RADIUS];
        sinc_weights(x + centre_x, RADIUS, across);
        sinc_weights(y + centre_y, RADIUS, down);
        const int left = (int)floorf(x + centre_x) - RADIUS + 1;
        const int top = (int)floorf(y + centre_y) - RADIUS + 1;
        for (int j = 0; j < 2 * RADIUS; j++) {
            GLOBAL const float *row = frame + (size_t)min(max(top + j, 0), height - 1) * width;
            float along = 0;
            UNROLL
            for (int i = 0; i < 2 * RADIUS; i++)
                along += across[i] * row[min(max(left + i, 0), width - 1)];
            sum += down[j] * along;
        }
    }
    remapped[(size_t)item.y * width + item.x] = sum;
}

ITEM_KERNEL void remap_greatest(item_id item, GLOBAL const float *frame, int width, int height,
                                float scale, float slope, GLOBAL float *remapped)
{
    const float centre_x = 0.5f * (float)(width - 1), centre_y = 0.5f * (float)(height - 1);
    const float u = scale * ((float)item.x - centre_x), v = scale * ((float)item.y - centre_y);
    const float shrink = 1 - (u * u + v * v) * slope * slope / 4;
    const int left = min(max((int)(u / shrink + centre_x), 0), width - 1);
    const int top = min(max((int)(v / shrink + centre_y), 0), height - 1);
    const int right = min(left + 1, width - 1);
    GLOBAL const float *upper = frame + (size_t)top * width;
    GLOBAL const float *lower = frame + (size_t)min(top + 1, height - 1) * width;
    remapped[(size_t)item.y * width + item.x] =
        fmaxf(fmaxf(upper[left], upper[right]), fmaxf(lower[left], lower[right]));
}
