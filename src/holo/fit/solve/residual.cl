/* From the model's field to the weighted residual that drives search and fit. */
#include "holo/fit/spectrum.clh"

/* The greatest raw value of each column, in bands of 32 rows. */
ITEM_KERNEL void fit_find_ceiling(item_id item, GLOBAL const float *raw, GLOBAL uint32_t *ceiling,
                                  int width, int height)
{
    float greatest = 0;
    UNROLL
    for (int row = 0; row < 32; row++)
        greatest =
            fmaxf(raw[(size_t)min(32 * item.y + row, height - 1) * width + item.x], greatest);
    atomic_max_u32(ceiling, float_bits(greatest));
}

/* The intensity, which is negated where a pixel is saturated. */
ITEM_KERNEL void fit_bin_frame(item_id item, GLOBAL const float *contrast, GLOBAL const float *raw,
                               GLOBAL const uint32_t *ceiling, GLOBAL float *intensity,
                               int frame_width, int width, int binning)
{
    const float saturation = float_from_bits(ceiling[0]);
    float sum = 0, greatest = 0;
    for (int y = 0; y < binning; y++) {
        for (int x = 0; x < binning; x++) {
            const size_t at = (size_t)(item.y * binning + y) * frame_width + item.x * binning + x;
            sum += contrast[at];
            greatest = fmaxf(raw[at], greatest);
        }
    }
    const float mean = fmaxf(1 + sum / (float)(binning * binning), 0.0f);
    intensity[(size_t)item.y * width + item.x] = greatest >= saturation ? -mean : mean;
}

ITEM_KERNEL void fit_take_field(item_id item, GLOBAL const float2 *scattered, GLOBAL float2 *field,
                                int width, int padded_width)
{
    const float2 light = scattered[(size_t)item.y * padded_width + item.x];
    field[(size_t)item.y * width + item.x] = make_float2(1 - light.x, -light.y);
}

ITEM_KERNEL void fit_clear_field(item_id item, GLOBAL float2 *field)
{
    field[item.x] = make_float2(1, 0);
}

/* Sums of the squared residual and the count of pixels, down each column of a row of blocks. */
ITEM_KERNEL void fit_sum_squares(item_id item, GLOBAL const float *residual, GLOBAL float2 *columns,
                                 cn_fit_limits limits)
{
    float squares = 0, count = 0;
    UNROLL
    for (int row = 0; row < 16; row++) {
        const int y = item.y * limits.block + row;
        const float inside = row < limits.block && y < limits.height ? 1.0f : 0.0f;
        const float value = residual[(size_t)min(y, limits.height - 1) * limits.width + item.x];
        squares += inside * value * value;
        count += inside;
    }
    columns[(size_t)item.y * limits.width + item.x] = make_float2(squares, count);
}

ITEM_KERNEL void fit_sum_blocks(item_id item, GLOBAL const float2 *columns, GLOBAL float2 *sums,
                                cn_fit_limits limits)
{
    float2 sum = make_float2(0, 0);
    for (int x = item.x * limits.block; x < min((item.x + 1) * limits.block, limits.width); x++) {
        sum.x += columns[(size_t)item.y * limits.width + x].x;
        sum.y += columns[(size_t)item.y * limits.width + x].y;
    }
    sums[item.y * limits.blocks_x + item.x] = sum;
}

/* Means of both sums under a bell that ends `reach` blocks away, and their ratio: (first over
 * second, second for each pixel). */
ITEM_KERNEL void fit_smooth_blocks(item_id item, GLOBAL const float2 *sums, GLOBAL float2 *smooth,
                                   cn_fit_limits limits, int reach)
{
    const float scale = 1.0f / (float)((reach + 1) * (reach + 1));
    float first = 0, second = 0, pixels = 0;
    for (int y = max(item.y - reach, 0); y <= min(item.y + reach, limits.blocks_y - 1); y++) {
        const float down = 1 - scale * (float)((y - item.y) * (y - item.y));
        const int rows = min(limits.block, limits.height - y * limits.block);
        for (int x = max(item.x - reach, 0); x <= min(item.x + reach, limits.blocks_x - 1); x++) {
            const float bell = down * (1 - scale * (float)((x - item.x) * (x - item.x)));
            const float weight = bell * bell * bell;
            first += weight * sums[y * limits.blocks_x + x].x;
            second += weight * sums[y * limits.blocks_x + x].y;
            pixels += weight * (float)(rows * min(limits.block, limits.width - x * limits.block));
        }
    }
    smooth[item.y * limits.blocks_x + item.x] =
        make_float2(first / fmaxf(second, 1e-12f), second / pixels);
}

/* The two blocks that a pixel lies between, and its share of the second. */
typedef struct between {
    int first, second;
    float share;
} between;

FUNCTION between blocks_round(int pixel, int block, int blocks)
{
    const float place = fmaxf(((float)pixel + 0.5f) / (float)block - 0.5f, 0.0f);
    between result;
    result.first = min((int)place, blocks - 1);
    result.second = min(result.first + 1, blocks - 1);
    result.share = place - (float)result.first;
    return result;
}

/* Interpolates the first member of a map of blocks along x; stretched_at does the rest. */
ITEM_KERNEL void fit_stretch_blocks(item_id item, GLOBAL const float2 *blocks, GLOBAL float *rows,
                                    cn_fit_limits limits)
{
    const between x = blocks_round(item.x, limits.block, limits.blocks_x);
    const float left = blocks[item.y * limits.blocks_x + x.first].x;
    const float right = blocks[item.y * limits.blocks_x + x.second].x;
    rows[(size_t)item.y * limits.width + item.x] = left + x.share * (right - left);
}

FUNCTION float stretched_at(GLOBAL const float *rows, int x, int row, cn_fit_limits limits)
{
    const between y = blocks_round(row, limits.block, limits.blocks_y);
    const float above = rows[(size_t)y.first * limits.width + x];
    return above + y.share * (rows[(size_t)y.second * limits.width + x] - above);
}

/* Deviations of the noise above the ceiling, from which a pixel is surely saturated. */
#define SURELY_HIDDEN 2.6f

/* What a saturated pixel would have left on average, if its ceiling lies so far above the model.
 * That is the inverse Mills ratio, to 0.02 deviations near the ceiling. */
FUNCTION float hidden_residual(float above, float noise)
{
    return 0.5f * (above + fast_sqrtf(above * above + 2.546f * noise * noise)) *
           fade(fast_dividef(-above, SURELY_HIDDEN * noise));
}

/* Sums of the recorded and the modelled intensity down each column of a row of blocks. A saturated
 * pixel that the last `beam` accounts for asks for that beam again, and feebly. */
ITEM_KERNEL void fit_sum_light(item_id item, GLOBAL const float *intensity,
                               GLOBAL const float2 *field, GLOBAL const float *beam,
                               GLOBAL float2 *columns, cn_fit_limits limits, float noise)
{
    const float last = beam[(size_t)item.y * limits.width + item.x];
    float recorded = 0, modelled = 0;
    UNROLL
    for (int row = 0; row < 16; row++) {
        const int y = item.y * limits.block + row;
        const size_t at = (size_t)min(y, limits.height - 1) * limits.width + item.x;
        const float value = intensity[at];
        const float model = field[at].x * field[at].x + field[at].y * field[at].y;
        const float above = -value - last * model;
        const bool is_hidden = value < 0 && above < -SURELY_HIDDEN * last * noise;
        const float weight =
            row < limits.block && y < limits.height ? (is_hidden ? 0.2f : 1.0f) : 0.0f;
        recorded +=
            weight *
            (value < 0 ? last * model + hidden_residual(above, last * noise + 1e-9f) : value);
        modelled += weight * model;
    }
    columns[(size_t)item.y * limits.width + item.x] = make_float2(recorded, modelled);
}

/* A saturated pixel only says that the light was at least this bright. */
ITEM_KERNEL void fit_subtract(item_id item, GLOBAL const float *intensity,
                              GLOBAL const float2 *field, GLOBAL const float *beam,
                              GLOBAL float *residual, cn_fit_limits limits, float noise)
{
    const size_t at = (size_t)item.y * limits.width + item.x;
    const float value = intensity[at];
    const float model = field[at].x * field[at].x + field[at].y * field[at].y;
    const float light = fmaxf(stretched_at(beam, item.x, item.y, limits), 1e-6f);
    const float difference = fabsf(value) / light - model;
    residual[at] = value < 0 ? hidden_residual(difference, noise + 1e-9f) : difference;
}

ITEM_KERNEL void fit_restore_beam(item_id item, GLOBAL const float *residual,
                                  GLOBAL const float *beam, GLOBAL float *contrast,
                                  cn_fit_limits limits)
{
    const size_t at = (size_t)item.y * limits.width + item.x;
    contrast[at] = stretched_at(beam, item.x, item.y, limits) * (1 + residual[at]) - 1;
}

FUNCTION float weight_at(GLOBAL const float *place_weights, int x, int y, cn_fit_limits limits)
{
    const float across = (float)min(x + 1, limits.width - x),
                down = (float)min(y + 1, limits.height - y);
    return stretched_at(place_weights, x, y, limits) * fade(1 - across / limits.border) *
           fade(1 - down / limits.border);
}

ITEM_KERNEL void fit_weigh(item_id item, GLOBAL const float *residual,
                           GLOBAL const float *place_weights, GLOBAL float2 *padded,
                           cn_fit_limits limits)
{
    const float value = residual[(size_t)item.y * limits.width + item.x];
    padded[(size_t)item.y * limits.padded_width + item.x] =
        make_float2(value * weight_at(place_weights, item.x, item.y, limits), 0);
}

/* The mean power of a real image's spectrum in one sector of the ring round sample item.y. Rings
 * past the corners of the spectrum keep to the corners. */
ITEM_KERNEL void fit_sample_power(item_id item, GLOBAL const float *spectrum, GLOBAL float *power,
                                  cn_fit_limits limits, int sectors)
{
    enum { POINTS = 32 };
    int places[POINTS];
    UNROLL_ON_GPU
    for (int point = 0; point < POINTS; point++) {
        const float angle = ((float)item.x + (float)point / POINTS) / (float)sectors;
        const float2 direction = phasor((uint32_t)(int32_t)(angle * 2147483648.0f));
        const float ring = (float)item.y + 0.375f + 0.25f * (float)(point & 3);
        const float frequency = ring / (2 * limits.max_patch);
        const float across = clamped(frequency * direction.x, -0.5f, 0.5f);
        const float down = fminf(frequency * direction.y, 0.5f);
        const int x = (int)((across + 1) * (float)limits.padded_width + 0.5f);
        places[point] = wave_index(x < limits.padded_width ? x : x - limits.padded_width,
                                   (int)(down * (float)limits.padded_height + 0.5f), limits);
    }
    float sum = 0;
    UNROLL
    for (int point = 0; point < POINTS; point++) {
        GLOBAL const float *wave = spectrum + places[point];
        sum += wave[0] * wave[0] + wave[LANES] * wave[LANES];
    }
    power[item.y * sectors + item.x] = sum / POINTS;
}

/* Multiplies a spectrum by the weights of its frequencies. */
ITEM_KERNEL void fit_filter(item_id item, GLOBAL float *spectrum,
                            GLOBAL const cn_radial_samples *samples, cn_fit_limits limits)
{
    GLOBAL float *wave = spectrum + wave_index(item.y * LANES, item.x, limits);
    const float fy = frequency_of(item.x, limits.padded_height);
    UNROLL_ON_GPU
    for (int lane = 0; lane < LANES; lane++) {
        const float fx = frequency_of(item.y * LANES + lane, limits.padded_width);
        const float place =
            fmaxf(fast_sqrtf(fx * fx + fy * fy) * 2 * limits.max_patch - 0.75f, 0.0f);
        const int k = min((int)place, limits.samples - 2);
        const float below = samples->weight[k], above = samples->weight[k + 1];
        const float weight = below + fminf(place - (float)k, 1.0f) * (above - below);
        wave[lane] *= weight;
        wave[LANES + lane] *= weight;
    }
}

/* Light taken from the beam darkens a pixel in proportion to the field that is there. */
ITEM_KERNEL void fit_make_source(item_id item, GLOBAL float2 *padded, GLOBAL const float2 *field,
                                 GLOBAL const float *place_weights, GLOBAL float *whitened,
                                 cn_fit_limits limits)
{
    const size_t at = (size_t)item.y * limits.width + item.x;
    const size_t padded_at = (size_t)item.y * limits.padded_width + item.x;
    const float value = padded[padded_at].x * weight_at(place_weights, item.x, item.y, limits);
    whitened[at] = value;
    padded[padded_at] = make_float2(-value * field[at].x, -value * field[at].y);
}

/* Pixels that binning left over repeat the nearest. */
ITEM_KERNEL void fit_unbin(item_id item, GLOBAL const float *residual, GLOBAL float *image,
                           int frame_width, int width, int height, int binning)
{
    const int x = min(item.x / binning, width - 1), y = min(item.y / binning, height - 1);
    image[(size_t)item.y * frame_width + item.x] = residual[(size_t)y * width + x];
}

ITEM_KERNEL void fit_unbin_model(item_id item, GLOBAL const float2 *field, GLOBAL float *image,
                                 int frame_width, int width, int height, int binning)
{
    const int x = min(item.x / binning, width - 1), y = min(item.y / binning, height - 1);
    const size_t at = (size_t)y * width + x;
    image[(size_t)item.y * frame_width + item.x] =
        field[at].x * field[at].x + field[at].y * field[at].y;
}

/* The wave from a particle's edge is partly too fine for the pixels, so the model's field lacks it.
 * Its intensity is still recorded, and in a deep shadow it is most of the light. At the distance s
 * from a straight edge it is wavelength z / (2 pi s)^2, by stationary phase. The grid is the square
 * round the shadow. */
ITEM_KERNEL void fit_subtract_edge_wave(item_id item, GLOBAL const cn_particle *particles,
                                        GLOBAL float *residual, cn_fit_limits limits, int index,
                                        int reach)
{
    GLOBAL const cn_particle *particle = particles + index;
    const int x = (int)particle->x - reach + item.x, y = (int)particle->y - reach + item.y;
    if (x < 0 || y < 0 || x >= limits.width || y >= limits.height)
        return;
    const float dx = (float)x - particle->x, dy = (float)y - particle->y;
    const float distance = fmaxf(sqrtf(dx * dx + dy * dy), 0.4f),
                zone = fmaxf(limits.wavelength * particle->z, 1.0f);
    float light = 0;
    for (int side = -1; side <= 1; side += 2) {
        const float frequency = fabsf(particle->radius + (float)side * distance) / zone + 0.01f;
        const float angle = TWO_PI / 2 * frequency;
        const float held = sinf(angle) / angle * drawn_share(particle, frequency, limits);
        light += (1 - held * held) / (4 * angle * angle * zone);
    }
    const float depth = zone / (particle->radius * particle->radius);
    residual[(size_t)y * limits.width + x] -=
        light * particle->radius / distance * fade(depth * 2 - 1) *
        fade((distance - particle->radius) / 3) *
        (particle->forward[0] * particle->forward[0] + particle->forward[1] * particle->forward[1]);
}
