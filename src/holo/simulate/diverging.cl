/* The scalar field that particles take out of a spherical wave, as a share of that wave.
 *
 * With s from the source to a particle, R on to a sample and R0 from the source to the sample,
 *     u = -i S(theta) R0 / (k s R) exp(i k (s + R - R0)),
 * and s + R - R0 = s R chord^2 / (s + R + R0), which does not cancel. */
#include "holo/simulate/scatterer.clh"

/* `field` holds the rows of samples from `first_row` on, `stride` apart. */
ITEM_KERNEL void add_diverging_waves(item_id item, GLOBAL const cn_scatterer *scatterers, int count,
                                     GLOBAL const float4 *tables, cn_disc_light light,
                                     int first_row, int stride, GLOBAL float2 *field)
{
    const float middle_sine = (light.full_sine + light.last_sine) / 2;
    const float half_fade = (light.last_sine - light.full_sine) / 2;
    float sum_re[RUN] = {0}, sum_im[RUN] = {0};
    for (int index = 0; index < count; index++) {
        const cn_scatterer p = scatterers[index];
        const float dy = (float)(first_row + item.y) - p.y;
        float re[RUN], im[RUN], place[RUN];
        for (int i = 0; i < RUN; i++) {
            const float dx = (float)(item.x * RUN + i) - p.x;
            const float distance = sqrtf(dx * dx + dy * dy + p.z * p.z), inverse = 1 / distance;
            const float out_x = dx * inverse, out_y = dy * inverse;
            const float turn_x = out_x - p.ray_x, turn_y = out_y - p.ray_y;
            const float turn_z = p.z * inverse - p.ray_z;
            const float chord2 = turn_x * turn_x + turn_y * turn_y + turn_z * turn_z;
            /* R and R0, over s. */
            const float after = distance * p.curvature;
            const float direct = sqrtf((1 + after) * (1 + after) - after * chord2);
            const float lag = after * chord2 / (1 + after + direct);

            /* The fringes' frequency times the wavelength, for light from the nearest rim. */
            const float fringe_x = turn_x - lag * out_x, fringe_y = turn_y - lag * out_y;
            const float sine =
                (sqrtf(fringe_x * fringe_x + fringe_y * fringe_y) - p.radius * inverse) / direct;
            const float kept = fade((sine - middle_sine) * (1 / half_fade)) *
                               fade((chord2 - 1.75f) * 4); /* the tables end at a right angle */
            const float cycles = distance * chord2 / ((1 + after + direct) * light.wavelength);
            const float2 wave =
                wave_of(kept * direct * inverse * (light.wavelength / TWO_PI), cycles);
            re[i] = wave.y;
            im[i] = -wave.x;
            place[i] = table_place(p, sqrtf(chord2));
        }
        for (int i = 0; i < RUN; i++) {
            const float4 s = table_at(tables, p, place[i]);
            sum_re[i] += s.x * re[i] - s.y * im[i];
            sum_im[i] += s.x * im[i] + s.y * re[i];
        }
    }
    GLOBAL float2 *own = field + (size_t)item.y * stride + (size_t)item.x * RUN;
    for (int i = 0; i < RUN; i++)
        own[i] = make_float2(own[i].x + sum_re[i], own[i].y + sum_im[i]);
}
