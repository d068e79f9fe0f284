/* See lens_scan.h. */
#include "holo/fit/lanes.clh"

enum { RINGS_AT_ONCE = 8 };

/* For LANES spheres of the table at depth item.y: the weighted squares of the differences in
 * amplitude. `factors` holds what turns a sphere's spectrum into its series at the sensor, a row
 * for each depth; `rings` the recorded amplitudes, then their weights; `bessel` J0, a row for each
 * ring of a profile. */
ITEM_KERNEL void fit_scan_lenses(item_id item, GLOBAL const float *table,
                                 GLOBAL const float2 *factors, GLOBAL const float *rings,
                                 GLOBAL const float *bessel, GLOBAL float *costs,
                                 cn_fit_limits limits, int count)
{
    const size_t stride = limits.sample_stride;
    GLOBAL const float *spectra = table + item.x * LANES;
    lanes cost = splat(0.0f);
    for (int first = 0; first < CN_LENS_RINGS; first += RINGS_AT_ONCE) {
        lanes re[RINGS_AT_ONCE], im[RINGS_AT_ONCE];
        UNROLL
        for (int i = 0; i < RINGS_AT_ONCE; i++) {
            re[i] = splat(1.0f);
            im[i] = splat(0.0f);
        }
        for (int k = 0; k < limits.samples; k++) {
            const float2 factor = factors[item.y * stride + k];
            const waves light = times(load_waves(spectra + (size_t)2 * k * count, count),
                                      make_waves(splat(factor.x), splat(factor.y)));
            UNROLL
            for (int i = 0; i < RINGS_AT_ONCE; i++) {
                const int ring = min((first + i) * CN_RINGS_PER_PIXEL, limits.ring_stride - 1);
                re[i] -= light.re * bessel[ring * stride + k];
                im[i] -= light.im * bessel[ring * stride + k];
            }
        }
        UNROLL
        for (int i = 0; i < RINGS_AT_ONCE; i++) {
            const lanes apart = lane_roots(re[i] * re[i] + im[i] * im[i]) - rings[first + i];
            cost += apart * apart * rings[CN_LENS_RINGS + first + i];
        }
    }
    store_lanes(costs + (size_t)item.y * count + item.x * LANES, cost);
}
