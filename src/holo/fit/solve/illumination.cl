/* `light` is what a slab's particles would take out of the whole beam, and `lost` what those before
 * them have taken. */
ITEM_KERNEL void fit_illuminate(item_id item, GLOBAL float2 *light, GLOBAL const float2 *lost)
{
    light[item.x] = complex_multiply(make_float2(light[item.x].x, light[item.x].y),
                                     make_float2(1 - lost[item.x].x, -lost[item.x].y));
}

ITEM_KERNEL void fit_add_spectrum(item_id item, GLOBAL float *sum, GLOBAL const float *term,
                                  float factor)
{
    sum[item.x] += factor * term[item.x];
}
