/* The darkest and the sharpest plane of each pixel. An item takes a strip of four pixels, one
 * above the other, which share the sums along their rows. */
#define STRIP 4

typedef struct extremes {
    float least, sharpest;
    int least_plane, sharpest_plane;
} extremes;

ITEM_KERNEL void projection_add(item_id item, GLOBAL const float *amplitudes, int width, int height,
                                int first, int count, GLOBAL float *minimum,
                                GLOBAL int *minimum_plane, GLOBAL float *sharpness,
                                GLOBAL int *sharpness_plane)
{
    const int top = item.y * STRIP;
    const int left = item.x > 0 ? -1 : 0;
    const int right = item.x < width - 1 ? 1 : 0;
    int rows[STRIP + 2];
    UNROLL
    for (int i = 0; i < STRIP + 2; i++)
        rows[i] = min(max(top + i - 1, 0), height - 1) * width + item.x;

    extremes seen[STRIP];
    UNROLL
    for (int i = 0; i < STRIP; i++) {
        const int pixel = rows[i + 1];
        const bool resumes = first > 0 && top + i < height;
        seen[i].least = resumes ? minimum[pixel] : float_from_bits(0x7f800000u);
        seen[i].least_plane = resumes ? minimum_plane[pixel] : 0;
        seen[i].sharpest = resumes ? sharpness[pixel] : 0;
        seen[i].sharpest_plane = resumes ? sharpness_plane[pixel] : 0;
    }
    for (int plane = first; plane < first + count; plane++, amplitudes += (size_t)width * height) {
        float centre[STRIP + 2], slope[STRIP + 2], sum[STRIP + 2];
        UNROLL
        for (int i = 0; i < STRIP + 2; i++) {
            const float before = amplitudes[rows[i] + left];
            const float after = amplitudes[rows[i] + right];
            centre[i] = amplitudes[rows[i]];
            slope[i] = after - before;
            sum[i] = before + after + 2 * centre[i];
        }
        UNROLL
        for (int i = 0; i < STRIP; i++) {
            const float across = slope[i] + slope[i + 2] + 2 * slope[i + 1];
            const float down = sum[i + 2] - sum[i];
            const float tenengrad = (across * across + down * down) * (1.0f / 64);
            if (centre[i + 1] < seen[i].least) {
                seen[i].least = centre[i + 1];
                seen[i].least_plane = plane;
            }
            if (tenengrad > seen[i].sharpest) {
                seen[i].sharpest = tenengrad;
                seen[i].sharpest_plane = plane;
            }
        }
    }
    UNROLL
    for (int i = 0; i < STRIP; i++)
        if (top + i < height) {
            minimum[rows[i + 1]] = seen[i].least;
            minimum_plane[rows[i + 1]] = seen[i].least_plane;
            sharpness[rows[i + 1]] = seen[i].sharpest;
            sharpness_plane[rows[i + 1]] = seen[i].sharpest_plane;
        }
}
