/* The angular spectrum of the field that particles take out of a plane wave polarised along x.
 *
 * A wave at the angles theta and phi carries 2 pi / k^2 (S2 cos(phi) e_theta - S1 sin(phi) e_phi),
 * over cos(theta) in free space. An aplanatic lens turns it parallel to the axis, and the divisor
 * into sqrt(cos(theta)) (Richards and Wolf, 1959). */
#include "holo/simulate/scatterer.clh"

/* Keeps grazing waves finite. Their light lands 50 times further aside than z. */
#define LEAST_COSINE 0.02f

FUNCTION float sine_of(int index, int length, float wavelength)
{
    return (float)(index < length / 2 ? index : index - length) * (wavelength / (float)length);
}

/* The share that stays of light that lands this far from the tile's middle. */
FUNCTION float landing_share(cn_tile_side side, float offset)
{
    return fade((fabsf(offset) - side.reach) * (1 / side.half_fade));
}

/* Whether no light lands near the tile, between these slopes. */
FUNCTION bool misses(cn_tile_side side, float place, float z, float least, float most)
{
    const float middle = place - side.middle + z * (least + most) / 2;
    return fabsf(middle) - fabsf(z) * (most - least) / 2 > side.reach + side.half_fade;
}

/* Adds the scatterers' S1 to the first plane of `spectra`, and their S2 to the second. */
ITEM_KERNEL void add_spectra(item_id item, GLOBAL const cn_scatterer *scatterers, int count,
                             GLOBAL const float4 *tables, cn_spectral_tile tile,
                             GLOBAL float2 *spectra)
{
    const float sine_y = sine_of(item.y, tile.y.length, tile.wavelength);
    float sine_x[RUN], secant[RUN], versine[RUN], chord[RUN];
    float least_sine2 = 2, least_x = 1e9f, most_x = -1e9f, least_y = 1e9f, most_y = -1e9f;
    for (int i = 0; i < RUN; i++) {
        sine_x[i] = sine_of(item.x * RUN + i, tile.x.length, tile.wavelength);
        const float sine2 = sine_x[i] * sine_x[i] + sine_y * sine_y;
        const float cosine = sqrtf(fmaxf(1 - sine2, 1e-8f));
        secant[i] = 1 / cosine;
        versine[i] = sine2 / (1 + cosine);
        chord[i] = sqrtf(2 * versine[i]);
        least_sine2 = fminf(least_sine2, sine2);
        least_x = fminf(least_x, sine_x[i] * secant[i]);
        most_x = fmaxf(most_x, sine_x[i] * secant[i]);
        least_y = fminf(least_y, sine_y * secant[i]);
        most_y = fmaxf(most_y, sine_y * secant[i]);
    }
    if (least_sine2 > tile.rim * tile.rim)
        return;

    float s1_re[RUN] = {0}, s1_im[RUN] = {0}, s2_re[RUN] = {0}, s2_im[RUN] = {0};
    for (int index = 0; index < count; index++) {
        const cn_scatterer p = scatterers[index];
        if (misses(tile.x, p.x, p.z, least_x, most_x) || misses(tile.y, p.y, p.z, least_y, most_y))
            continue;
        float re[RUN], im[RUN], place[RUN];
        for (int i = 0; i < RUN; i++) {
            const float distance = p.z * secant[i];
            const float share = landing_share(tile.x, p.x - tile.x.middle + distance * sine_x[i]) *
                                landing_share(tile.y, p.y - tile.y.middle + distance * sine_y);
            const float path = p.x * sine_x[i] + p.y * sine_y + p.z * versine[i];
            const float2 wave = wave_of(share, path * (-1 / tile.wavelength));
            re[i] = wave.x;
            im[i] = wave.y;
            place[i] = table_place(p, chord[i]);
        }
        for (int i = 0; i < RUN; i++) {
            const float4 s = table_at(tables, p, place[i]);
            s1_re[i] += s.x * re[i] - s.y * im[i];
            s1_im[i] += s.x * im[i] + s.y * re[i];
            s2_re[i] += s.z * re[i] - s.w * im[i];
            s2_im[i] += s.z * im[i] + s.w * re[i];
        }
    }
    GLOBAL float2 *first = spectra + (size_t)item.y * tile.x.length + (size_t)item.x * RUN;
    GLOBAL float2 *second = first + (size_t)tile.x.length * tile.y.length;
    for (int i = 0; i < RUN; i++) {
        first[i] = make_float2(first[i].x + s1_re[i], first[i].y + s1_im[i]);
        second[i] = make_float2(second[i].x + s2_re[i], second[i].y + s2_im[i]);
    }
}

/* In waves, at a place in a pupil whose rim has the radius 1. */
FUNCTION float wavefront(cn_spectral_tile tile, float x, float y)
{
    const float rho2 = x * x + y * y;
    return tile.astigmatism_x * (x * x - y * y) + tile.astigmatism_y * 2 * x * y +
           (tile.coma_x * x + tile.coma_y * y) * (rho2 - 2.0f / 3) + tile.spherical * rho2 * rho2 +
           tile.trefoil_x * x * (x * x - 3 * y * y) + tile.trefoil_y * y * (3 * x * x - y * y);
}

/* A sharp end of the band, at half a cycle a sample, would ring across the frame. */
FUNCTION float band_share(float sine, float wavelength)
{
    return fade((fabsf(sine) / wavelength - 0.45f) * (1 / 0.05f));
}

FUNCTION float2 mix_of(float2 s1, float first, float2 s2, float second)
{
    return make_float2(first * s1.x + second * s2.x, first * s1.y + second * s2.y);
}

/* Turns the sums of S1 and S2 into the spectra along x, y and, in free space, z. */
ITEM_KERNEL void polarise_spectra(item_id item, cn_spectral_tile tile, GLOBAL float2 *spectra)
{
    const float x = sine_of(item.x, tile.x.length, tile.wavelength);
    const float y = sine_of(item.y, tile.y.length, tile.wavelength);
    const float sine2 = x * x + y * y, cosine = sqrtf(fmaxf(1 - sine2, 0.0f));
    const float inverse = 1 / fmaxf(sine2, 1e-30f), sin2 = y * y * inverse, cos2 = 1 - sin2;
    const float tilt = tile.has_lens ? 1.0f : cosine;
    const float divisor = fmaxf(tile.has_lens ? sqrtf(cosine) : cosine, LEAST_COSINE);

    const size_t plane = (size_t)tile.x.length * tile.y.length;
    const float inside = sine2 <= tile.rim * tile.rim ? 1.0f : 0.0f;
    const float gain = inside * band_share(x, tile.wavelength) * band_share(y, tile.wavelength) *
                       tile.wavelength * tile.wavelength / (TWO_PI * (float)plane * divisor);
    const float2 pupil =
        wave_of(gain, wavefront(tile, inside * x / tile.rim, inside * y / tile.rim));
    GLOBAL float2 *own = spectra + (size_t)item.y * tile.x.length + item.x;
    const float2 s1 = complex_multiply(own[0], pupil), s2 = complex_multiply(own[plane], pupil);
    own[0] = mix_of(s1, sin2, s2, cos2 * tilt);
    own[plane] = mix_of(s1, -x * y * inverse, s2, x * y * inverse * tilt);
    if (!tile.has_lens)
        own[2 * plane] = mix_of(s1, 0.0f, s2, -x);
}
