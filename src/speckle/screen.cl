/* See screen.h. The last tile of a row or column moves inwards, so that all are whole. */
#include "speckle/branchless.clh"
#include "speckle/tiles.h"

/* Of the frame's peak: pixels clip at slightly different levels. */
#define AT_PEAK 0.995f
#define NEAR_PEAK 0.98f

/* Of the light at the clip level: the band below it whose pixels count as bright. */
#define BAND 0.1f

#define NEIGHBOURHOOD 2 /* tiles to each side */
#define HALO 6          /* pixels round a glint that go with it */
#define HOT_PIXELS 2    /* so few are no glint, and have no halo */

/* In standard deviations of a normal distribution: what one pixel of speckle next to never reaches,
 * and what WIDE_GLINT pixels together do not. */
#define NEVER 6.0f
#define SELDOM 3.7f
#define WIDE_GLINT 6
#define OVERLAP 3 /* pixels round a tile that count with it, as a glint may lie on its edge */

FUNCTION float pixel_at(GLOBAL const uint8_t *pixels, int pixel_bytes, size_t index)
{
    return pixel_bytes == 1   ? (float)pixels[index]
           : pixel_bytes == 2 ? (float)((GLOBAL const uint16_t *)pixels)[index]
                              : ((GLOBAL const float *)pixels)[index];
}

FUNCTION size_t tile_index(cn_tiling tiling, int x, int y, int frame)
{
    return ((size_t)frame * tiling.rows + y) * tiling.columns + x;
}

FUNCTION size_t first_pixel(cn_tiling tiling, item_id item)
{
    const int top = min(item.y * CN_TILE, tiling.height - CN_TILE);
    return ((size_t)item.z * tiling.height + top) * tiling.width +
           min(item.x * CN_TILE, tiling.width - CN_TILE);
}

/* The value of a gamma distribution from `least` up that is as rare as `score` standard deviations
 * of a normal one (Wilson and Hilferty). */
FUNCTION float quantile(float mean, float variance, float least, float score)
{
    const float light = fmaxf(mean - least, 1e-30f);
    const float third = fminf(sqrtf(variance) / light, 3.0f) / 3,
                root = 1 + third * (score - third);
    return least + light * root * root * root;
}

FUNCTION void load_row(GLOBAL const uint8_t *pixels, int pixel_bytes, cn_tiling tiling,
                       size_t first, float *row)
{
#ifdef ON_GPU
    if (pixel_bytes == 2 && tiling.width % 4 == 0) {
        UNROLL
        for (int quad = 0; quad < CN_TILE / 4; quad++) {
            const uint64_t word = ((GLOBAL const uint64_t *)pixels)[first / 4 + quad];
            UNROLL
            for (int i = 0; i < 4; i++) /* a mantissa converts faster than an integer */
                row[4 * quad + i] =
                    float_from_bits(((uint32_t)(word >> 16 * i) & 0xffff) | 0x4b000000u) - 0x1p23f;
        }
        return;
    }
#else
    (void)tiling;
#endif
    for (int x = 0; x < CN_TILE; x++)
        row[x] = pixel_at(pixels, pixel_bytes, first + x);
}

/* The CPU keeps sums for each column, so that it can vectorise. */
#ifdef ON_CPU
#define WAYS CN_TILE
#define EACH_COLUMN _Pragma("GCC unroll 1")
#else
#define WAYS 2
#define EACH_COLUMN UNROLL
#endif

FUNCTION void measure_tile(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                           int pixel_bytes, GLOBAL cn_tile *tiles)
{
    const size_t first = first_pixel(tiling, item);
    const float pivot = pixel_at(pixels, pixel_bytes, first);
    float sums[WAYS], squares[WAYS], least[WAYS], greatest[WAYS];
    for (int way = 0; way < WAYS; way++) {
        sums[way] = squares[way] = 0;
        least[way] = CN_NO_LEVEL;
        greatest[way] = -CN_NO_LEVEL;
    }
    for (int y = 0; y < CN_TILE; y++) {
        float row[CN_TILE];
        load_row(pixels, pixel_bytes, tiling, first + (size_t)y * tiling.width, row);
        EACH_COLUMN
        for (int x = 0; x < CN_TILE; x++) {
            sums[x % WAYS] += row[x] - pivot;
            squares[x % WAYS] += (row[x] - pivot) * (row[x] - pivot);
            least[x % WAYS] = fminf(row[x], least[x % WAYS]);
            greatest[x % WAYS] = fmaxf(row[x], greatest[x % WAYS]);
        }
    }
    UNROLL
    for (int half_ways = WAYS / 2; half_ways > 0; half_ways /= 2)
        for (int way = 0; way < half_ways; way++) {
            sums[way] += sums[way + half_ways];
            squares[way] += squares[way + half_ways];
            least[way] = fminf(least[way + half_ways], least[way]);
            greatest[way] = fmaxf(greatest[way + half_ways], greatest[way]);
        }
    const float shift = sums[0] / CN_TILE_PIXELS;
    const float variance = fabsf(squares[0] / CN_TILE_PIXELS - shift * shift);
    const cn_tile tile = {pivot + shift,
                          variance,
                          least[0],
                          greatest[0],
                          quantile(pivot + shift, variance, least[0], SELDOM),
                          0,
                          0};
    tiles[tile_index(tiling, item.x, item.y, item.z)] = tile;
}

ITEM_KERNEL void screen_tiles_8(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                                GLOBAL cn_tile *tiles)
{
    measure_tile(item, tiling, pixels, 1, tiles);
}

ITEM_KERNEL void screen_tiles_16(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                                 GLOBAL cn_tile *tiles)
{
    measure_tile(item, tiling, pixels, 2, tiles);
}

ITEM_KERNEL void screen_tiles_32(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                                 GLOBAL cn_tile *tiles)
{
    measure_tile(item, tiling, pixels, 4, tiles);
}

/* An item takes the tiles of a column whose rows are `stride` apart. */
ITEM_KERNEL void screen_peak(item_id item, cn_tiling tiling, int stride,
                             GLOBAL const cn_tile *tiles, GLOBAL uint32_t *findings)
{
    float peak = 0;
    for (int y = item.y; y < tiling.rows; y += stride) {
        const float greatest = tiles[tile_index(tiling, item.x, y, item.z)].greatest;
        peak = greatest > peak && greatest < CN_NO_LEVEL ? greatest : peak;
    }
    atomic_max_u32(findings + item.z * CN_FINDINGS + CN_PEAK_BITS, float_bits(peak));
}

ITEM_KERNEL void screen_count(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                              GLOBAL cn_tile *tiles, GLOBAL uint32_t *findings)
{
    GLOBAL uint32_t *found = findings + item.z * CN_FINDINGS;
    GLOBAL cn_tile *tile = tiles + tile_index(tiling, item.x, item.y, item.z);
    const float peak = float_from_bits(found[CN_PEAK_BITS]);
    const float top = tiling.saturation > 0 ? tiling.saturation : AT_PEAK * peak;
    const float below = tiling.saturation > 0 ? top : NEAR_PEAK * peak;
    const float bright = top - BAND * (top - tiling.black);
    if (!(peak > 0 && tile->greatest >= fminf(bright, below)))
        return;
    const size_t first = first_pixel(tiling, item);
    uint32_t at_top = 0, from_below = 0, from_bright = 0;
    for (int y = 0; y < CN_TILE; y++) {
        float row[CN_TILE];
        load_row(pixels, tiling.pixel_bytes, tiling, first + (size_t)y * tiling.width, row);
        EACH_COLUMN
        for (int x = 0; x < CN_TILE; x++) {
            at_top += row[x] >= top;
            from_below += row[x] >= below;
            from_bright += row[x] >= bright;
        }
    }
    tile->clipped = (float)at_top;
    tile->bright = (float)(from_bright - at_top);
    if (from_below == 0)
        return;
    atomic_add_u32(found + CN_AT_PEAK, at_top);
    if (tile->least < 0.9f * peak) {
        atomic_add_u32(found + CN_PILED, at_top);
        atomic_add_u32(found + CN_NEAR_PEAK, from_below - at_top);
    }
}

/* A frame is clipped if it reaches the top of 8, 10, 12, 14 or 16 bits, where cameras that fill
 * the high bits stop a little short, or if its values pile up at their peak. */
FUNCTION float clip_level(cn_tiling tiling, GLOBAL const uint32_t *found)
{
    if (tiling.saturation > 0)
        return tiling.saturation;
    const float peak = float_from_bits(found[CN_PEAK_BITS]);
    const bool is_full_scale = peak == 255 || peak == 1023 || peak == 4095 || peak == 16383 ||
                               (peak >= 65280 && peak <= 65535);
    const bool is_piled =
        found[CN_PILED] >= 16 && found[CN_NEAR_PEAK] > 0 && found[CN_PILED] > found[CN_NEAR_PEAK];
    return (is_full_scale && found[CN_AT_PEAK] >= 3) || is_piled ? AT_PEAK * peak : CN_NO_LEVEL;
}

/* Whether a value is out of the reach of over three quarters of a tile's neighbours. */
FUNCTION bool stands_out(cn_tiling tiling, GLOBAL const cn_tile *tiles, item_id item, float value,
                         float score)
{
    const int left = max(item.x - NEIGHBOURHOOD, 0), top = max(item.y - NEIGHBOURHOOD, 0);
    const int right = min(item.x + NEIGHBOURHOOD, tiling.columns - 1);
    const int bottom = min(item.y + NEIGHBOURHOOD, tiling.rows - 1);
    const int enough = max((right - left + 1) * (bottom - top + 1) / 4, 5);
    int reaching = 0, others = 0;
    for (int y = top; y <= bottom && reaching < enough; y++)
        for (int x = left; x <= right; x++) {
            GLOBAL const cn_tile *other = tiles + tile_index(tiling, x, y, item.z);
            const float reach = score == SELDOM
                                    ? other->reach
                                    : quantile(other->mean, other->variance, other->least, score);
            const bool reaches = !(reach < value);
            reaching += reaches;
            others += !reaches;
        }
    return reaching < enough && others > reaching;
}

/* The value that WIDE_GLINT pixels in and round a tile reach. */
FUNCTION float wide_peak(cn_tiling tiling, GLOBAL const uint8_t *pixels, item_id item)
{
    const int left = min(item.x * CN_TILE, tiling.width - CN_TILE);
    const int top = min(item.y * CN_TILE, tiling.height - CN_TILE);
    float highest[WIDE_GLINT];
    for (int i = 0; i < WIDE_GLINT; i++)
        highest[i] = -CN_NO_LEVEL;
    for (int y = max(top - OVERLAP, 0); y < min(top + CN_TILE + OVERLAP, tiling.height); y++)
        for (int x = max(left - OVERLAP, 0); x < min(left + CN_TILE + OVERLAP, tiling.width); x++) {
            float value = pixel_at(pixels, tiling.pixel_bytes,
                                   ((size_t)item.z * tiling.height + y) * tiling.width + x);
            if (!(value > highest[WIDE_GLINT - 1]))
                continue;
            UNROLL
            for (int i = 0; i < WIDE_GLINT; i++) {
                const float lower = fminf(value, highest[i]);
                highest[i] = fmaxf(value, highest[i]);
                value = lower;
            }
        }
    return highest[WIDE_GLINT - 1];
}

/* Light that only fades out has no edge in space: a tile nearby must be well lit. */
FUNCTION bool borders_dark(cn_tiling tiling, GLOBAL const cn_tile *tiles, item_id item)
{
    float least = CN_NO_LEVEL, most = 0;
    for (int y = max(item.y - 1, 0); y <= min(item.y + 1, tiling.rows - 1); y++)
        for (int x = max(item.x - 1, 0); x <= min(item.x + 1, tiling.columns - 1); x++) {
            const float light = tiles[tile_index(tiling, x, y, item.z)].mean - tiling.black;
            least = fminf(light, least);
            most = fmaxf(light, most);
        }
    return least < tiling.least_light && (tiling.is_for_runs || most > 3 * tiling.least_light);
}

/* The mean of the tiles round one, without those that a glint or clipping has spoilt: their
 * variance is far above the harmonic mean. Its variance is 0 if none is left. */
FUNCTION cn_tile surroundings(cn_tiling tiling, GLOBAL const cn_tile *tiles, item_id item,
                              float level)
{
    cn_tile mean = {0, 0, 0, 0, 0, 0, 0};
    float count = 0, most = CN_NO_LEVEL;
    for (int pass = 0; pass < 2; pass++) {
        cn_tile sum = {0, 0, 0, 0, 0, 0, 0};
        float inverses = 0;
        count = 0;
        for (int y = max(item.y - NEIGHBOURHOOD, 0);
             y <= min(item.y + NEIGHBOURHOOD, tiling.rows - 1); y++)
            for (int x = max(item.x - NEIGHBOURHOOD, 0);
                 x <= min(item.x + NEIGHBOURHOOD, tiling.columns - 1); x++) {
                const cn_tile other = tiles[tile_index(tiling, x, y, item.z)];
                const bool is_lost = level < CN_NO_LEVEL && 4 * other.clipped > CN_TILE_PIXELS;
                if (is_lost || (x == item.x && y == item.y) ||
                    !(other.variance > 0 && other.variance < most))
                    continue;
                count++;
                inverses += 1 / other.variance;
                sum.mean += other.mean;
                sum.variance += other.variance;
                sum.least += other.least;
                sum.clipped += other.clipped;
                sum.bright += other.bright;
            }
        if (count == 0)
            return sum;
        most = 5 * count / inverses;
        mean = sum;
    }
    mean.mean /= count;
    mean.variance /= count;
    mean.least /= count;
    mean.clipped /= count;
    mean.bright /= count;
    return mean;
}

/* The mean excess over `level` of a gamma distribution, from its continued fraction. */
FUNCTION float gamma_excess(float mean, float variance, float level)
{
    const float scale = variance / mean, more = fmaxf(mean / scale - 1, 0.0f);
    const float gap = level / scale - more + 2;
    return scale * (1 + 2 * more / (gap + sqrtf(gap * gap + 7 * more)));
}

/* The value that gives clipped pixels the variance that they had. Speckle of high contrast has a
 * longer tail than a gamma distribution, so there the ratio of bright to clipped pixels corrects
 * their mean excess; a share of a pixel at the gamma's ratio steadies it. */
FUNCTION float stand_in(cn_tile around, float level, float black)
{
    const float share = around.clipped / CN_TILE_PIXELS, top = level - black, band = BAND * top;
    float mean = around.mean - black, variance = around.variance, excess = 0;
    for (int i = 0; i < 3; i++) {
        excess = gamma_excess(mean, variance, top);
        mean = around.mean - black + share * excess;
        variance = around.variance + share * excess * (2 * (top - mean) + 2 * excess);
    }
    const float fall = band / gamma_excess(mean, variance, top - band / 2 - excess);
    if (fall < 1.5f) {
        const float steadying = 0.2f;
        const float ratio =
            (around.bright + steadying * (expf(fall) - 1)) / (around.clipped + steadying);
        excess *= fminf(fmaxf(fall / logf(1 + ratio), 0.5f), 2.0f);
    }
    const float above = top - mean + excess,
                spread = fminf(0.8f + 0.4f * sqrtf(variance) / mean, 1.0f);
    const float value = black + mean + sqrtf(above * above + spread * excess * excess);
    return value > level && value < 2 * level ? value : level;
}

ITEM_KERNEL void screen_judge(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                              GLOBAL const cn_tile *tiles, GLOBAL cn_remedy *remedies,
                              GLOBAL uint32_t *findings)
{
    GLOBAL uint32_t *found = findings + item.z * CN_FINDINGS;
    const size_t index = tile_index(tiling, item.x, item.y, item.z);
    const cn_tile tile = tiles[index];
    const float level = clip_level(tiling, found);
    const float clipped = level < CN_NO_LEVEL ? tile.clipped : 0;
    const bool is_lost = 4 * clipped > CN_TILE_PIXELS;
    const bool is_rare = stands_out(tiling, tiles, item, tile.greatest, SELDOM);
    const float wide = is_rare ? wide_peak(tiling, pixels, item) : 0;
    const bool is_wide = is_rare && stands_out(tiling, tiles, item, wide, SELDOM);
    const bool is_odd =
        is_wide || (is_rare && stands_out(tiling, tiles, item, tile.greatest, NEVER));
    cn_remedy remedy = {CN_NO_LEVEL, 0,
                        tiling.least_light > 0 && borders_dark(tiling, tiles, item)};
    if (clipped > 0 || is_odd) {
        const cn_tile around = surroundings(tiling, tiles, item, level);
        const bool is_known = around.variance > 0;
        const float usual =
            is_known ? quantile(around.mean, around.variance, around.least, 4.7f) : level;
        /* Many clipped pixels together are less likely to be speckle than one. */
        const float score = clipped >= 10 ? 3.3f : clipped >= 3 ? 4.4f : 4.7f;
        if (is_lost || is_odd ||
            (is_known && quantile(around.mean, around.variance, around.least, score) < level))
            remedy.glint = fminf(fminf(usual, level), is_wide ? wide : CN_NO_LEVEL);
        else
            remedy.stand_in = is_known ? stand_in(around, level, tiling.black) : level;
    }
    remedies[index] = remedy;
    if (remedy.glint < CN_NO_LEVEL || clipped >= 3 || remedy.borders_dark)
        atomic_add_u32(found + CN_BLEMISHED, 1);
    if (clipped > 0)
        atomic_add_u32(found + CN_CLIPPED, (uint32_t)clipped);
    if (is_lost)
        atomic_add_u32(found + CN_LOST_TILES, 1);
}

FUNCTION void copy_pixel(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                         int pixel_bytes, int frame, GLOBAL float *floats)
{
    const size_t pixel = (size_t)item.y * tiling.width + item.x;
    floats[pixel] =
        pixel_at(pixels, pixel_bytes, (size_t)frame * tiling.height * tiling.width + pixel);
}

ITEM_KERNEL void screen_copy(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                             int frame, GLOBAL float *floats)
{
    if (tiling.pixel_bytes == 2)
        copy_pixel(item, tiling, pixels, 2, frame, floats);
    else
        copy_pixel(item, tiling, pixels, tiling.pixel_bytes, frame, floats);
}

/* A bit for each of the CN_TILE pixels from (left, y) on that lie within HALO of a glint. */
FUNCTION uint32_t near_glint(cn_tiling tiling, GLOBAL const uint8_t *pixels, size_t first, int left,
                             int y, float glint)
{
    uint64_t near = 0, own = 0;
    int count = 0;
    for (int row = max(y - HALO, 0); row <= min(y + HALO, tiling.height - 1); row++)
        for (int x = max(left - HALO, 0); x < min(left + CN_TILE + HALO, tiling.width); x++)
            if (pixel_at(pixels, tiling.pixel_bytes, first + (size_t)row * tiling.width + x) >=
                glint) {
                near |= (((uint64_t)2 << 2 * HALO) - 1) << (x - left + HALO);
                own |= (uint64_t)(row == y) << (x - left + 2 * HALO);
                count++;
            }
    return (uint32_t)((count > HOT_PIXELS ? near : own) >> 2 * HALO);
}

/* Whether a pixel is the corner of 3x3 dark ones, which the gaps between speckles seldom are. */
FUNCTION bool in_dark_area(cn_tiling tiling, GLOBAL const uint8_t *pixels, size_t first, int x,
                           int y)
{
    for (int corner = 0; corner < 4; corner++) {
        bool is_dark = true;
        for (int i = 0; i < 9 && is_dark; i++) {
            const int column = min(max(x + (corner & 1 ? i % 3 : -(i % 3)), 0), tiling.width - 1);
            const int row = min(max(y + (corner & 2 ? i / 3 : -(i / 3)), 0), tiling.height - 1);
            is_dark =
                pixel_at(pixels, tiling.pixel_bytes, first + (size_t)row * tiling.width + column) <
                tiling.black + tiling.least_light;
        }
        if (is_dark)
            return true;
    }
    return false;
}

/* An item is one row of a tile. A glint's rim may lie in the next tile. */
ITEM_KERNEL void screen_repair(item_id item, cn_tiling tiling, GLOBAL const uint8_t *pixels,
                               int frame, GLOBAL const cn_remedy *remedies,
                               GLOBAL const uint32_t *findings, GLOBAL float *floats)
{
    const int row = item.y / CN_TILE, left = item.x * CN_TILE;
    float glint = CN_NO_LEVEL;
    for (int y = max(row - 1, 0); y <= min(row + 1, tiling.rows - 1); y++)
        for (int x = max(item.x - 1, 0); x <= min(item.x + 1, tiling.columns - 1); x++)
            glint = fminf(remedies[tile_index(tiling, x, y, frame)].glint, glint);
    const cn_remedy own = remedies[tile_index(tiling, item.x, row, frame)];
    const float value = own.stand_in;
    if (glint == CN_NO_LEVEL && value == 0 && !own.borders_dark)
        return;
    const size_t first = (size_t)frame * tiling.height * tiling.width;
    uint32_t lost =
        glint < CN_NO_LEVEL ? near_glint(tiling, pixels, first, left, item.y, glint) : 0;
    for (int x = 0; own.borders_dark && x < min(CN_TILE, tiling.width - left); x++)
        lost |= (uint32_t)in_dark_area(tiling, pixels, first, left + x, item.y) << x;
    const float level =
        value > 0 ? clip_level(tiling, findings + frame * CN_FINDINGS) : CN_NO_LEVEL;
    GLOBAL float *target = floats + (size_t)item.y * tiling.width + left;
    for (int x = 0; x < min(CN_TILE, tiling.width - left); x++)
        target[x] = lost >> x & 1 ? NO_RESULT : target[x] >= level ? value : target[x];
}
