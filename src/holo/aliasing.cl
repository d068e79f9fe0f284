/* For each row of a spectrum, the power up to `first_outer`, from there on, and from `first_finest`
 * on. */
ITEM_KERNEL void aliasing_row_sums(item_id item, GLOBAL const float2 *waves, int width,
                                   int first_outer, int first_finest, GLOBAL float *sums)
{
    float inner = 0, outer = 0, finest = 0;
    for (int x = 0; x < width; x++) {
        const float2 wave = waves[(size_t)item.x * width + x];
        const float power = wave.x * wave.x + wave.y * wave.y;
        const int frequency = min(x, width - x);
        inner += frequency < first_outer ? power : 0.0f;
        outer += frequency < first_outer ? 0.0f : power;
        finest += frequency < first_finest ? 0.0f : power;
    }
    sums[3 * item.x] = inner;
    sums[3 * item.x + 1] = outer;
    sums[3 * item.x + 2] = finest;
}
