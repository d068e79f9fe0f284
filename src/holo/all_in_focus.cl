/* The all-in-focus image: each pixel at the plane of the sharpest edge near it. */

/* One axis of a maximum with Gaussian weights, which is separable as a sum would be. The weights
 * let a faint particle keep its own depth beside a strong one. */
ITEM_KERNEL void spread_sharpest(item_id item, GLOBAL const float *sharpness,
                                 GLOBAL const int *planes, int width, int height, int is_vertical,
                                 int radius, GLOBAL const float *weights,
                                 GLOBAL float *near_sharpness, GLOBAL int *near_planes)
{
    const int pixel = item.y * width + item.x;
    const int position = is_vertical ? item.y : item.x;
    const int last = min(radius, (is_vertical ? height : width) - 1 - position);
    float best = -1;
    int winner = pixel;
    for (int offset = max(-radius, -position); offset <= last; offset++) {
        const int other = pixel + offset * (is_vertical ? width : 1);
        const float weighted = sharpness[other] * weights[offset + radius];
        winner = weighted > best ? other : winner;
        best = fmaxf(weighted, best);
    }
    near_sharpness[pixel] = best;
    near_planes[pixel] = planes[winner];
}

ITEM_KERNEL void pick_from_planes(item_id item, GLOBAL const float *amplitudes, int pixels,
                                  int first, int count, GLOBAL const int *planes,
                                  GLOBAL float *image)
{
    const int index = planes[item.x] - first;
    if (index >= 0 && index < count)
        image[item.x] = amplitudes[(size_t)index * pixels + item.x];
}

ITEM_KERNEL void planes_to_depth(item_id item, GLOBAL const int *planes, float first_z,
                                 float z_step, GLOBAL float *depth)
{
    depth[item.x] = first_z + (float)planes[item.x] * z_step;
}
