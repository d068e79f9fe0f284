/* A band keeps the sums over the window's rows, accumulated from the left edge, so that a window of
 * any size is the difference of two entries. Entries wrap around harmlessly. Squares are summed as
 * two halves of 16 bits, which keeps every lane at 32. */
#include "speckle/window/cpu_bands.h"

#include "device/prelude.clh"
#include "fft/cpu_lanes.h"
#include "speckle/recipe.clh"

enum { SUMS, LOW_SQUARES, HIGH_SQUARES, TOTALS };

#define SHIFTED(i, lanes) ((i) < (lanes) ? 0 : CN_LANES + (i) - (lanes))
#define BY_1(i) SHIFTED(i, 1)
#define BY_2(i) SHIFTED(i, 2)
#define BY_4(i) SHIFTED(i, 4)
#define BY_8(i) SHIFTED(i, 8)
#define LAST(i) (CN_LANES - 1)

CN_INLINE cn_uints load_pixels(const uint8_t *address, int pixel_bytes)
{
#if CN_LANES == 16
    return (cn_uints)(pixel_bytes == 2 ? _mm512_cvtepu16_epi32(_mm256_loadu_si256((void *)address))
                                       : _mm512_cvtepu8_epi32(_mm_loadu_si128((void *)address)));
#elif CN_LANES == 8
    return (cn_uints)(pixel_bytes == 2 ? _mm256_cvtepu16_epi32(_mm_loadu_si128((void *)address))
                                       : _mm256_cvtepu8_epi32(_mm_loadl_epi64((void *)address)));
#else
    const uint16_t *wide = (const void *)address;
    return pixel_bytes == 2 ? (cn_uints){wide[0], wide[1], wide[2], wide[3]}
                            : (cn_uints){address[0], address[1], address[2], address[3]};
#endif
}

CN_INLINE void add_running_total(cn_uints change, cn_uints *carry, uint32_t *totals)
{
    const cn_uints zero = {0};
    change += CN_SHUFFLE(zero, change, BY_1);
    change += CN_SHUFFLE(zero, change, BY_2);
#if CN_LANES > 4
    change += CN_SHUFFLE(zero, change, BY_4);
#endif
#if CN_LANES > 8
    change += CN_SHUFFLE(zero, change, BY_8);
#endif
    cn_store((float *)totals, (cn_floats)((cn_uints)cn_load((float *)totals) + change + *carry));
    *carry += CN_SHUFFLE(change, change, LAST);
}

CN_INLINE void slide_vector(cn_uints entering, cn_uints leaving, uint32_t *const *lines, int x,
                            cn_uints *carries)
{
    const cn_uints gained = entering * entering, lost = leaving * leaving;
    add_running_total(entering - leaving, &carries[SUMS], lines[SUMS] + x);
    add_running_total((gained & 0xffff) - (lost & 0xffff), &carries[LOW_SQUARES],
                      lines[LOW_SQUARES] + x);
    add_running_total((gained >> 16) - (lost >> 16), &carries[HIGH_SQUARES],
                      lines[HIGH_SQUARES] + x);
}

CN_INLINE void slide_row(const uint8_t *entering, const uint8_t *leaving, int pixel_bytes,
                         cn_strips strips, cn_band_lines all)
{
    uint32_t *const lines[TOTALS] = {all.sums, all.squares, all.high_squares};
    cn_uints carries[TOTALS] = {0};
    int x = 0;
    for (; x + CN_LANES <= strips.width; x += CN_LANES) {
        slide_vector(load_pixels(entering + (size_t)x * pixel_bytes, pixel_bytes),
                     load_pixels(leaving + (size_t)x * pixel_bytes, pixel_bytes), lines, x,
                     carries);
    }
    if (x < strips.width) {
        uint16_t tails[2][CN_LANES] = {0};
        memcpy(tails[0], entering + (size_t)x * pixel_bytes,
               (size_t)(strips.width - x) * pixel_bytes);
        memcpy(tails[1], leaving + (size_t)x * pixel_bytes,
               (size_t)(strips.width - x) * pixel_bytes);
        slide_vector(load_pixels((uint8_t *)tails[0], pixel_bytes),
                     load_pixels((uint8_t *)tails[1], pixel_bytes), lines, x, carries);
    }
    for (int line = 0; line < TOTALS; line++)
        for (int i = 0; i < strips.radius; i++)
            lines[line][strips.width + i] = lines[line][strips.width - 1];
}

static void slide(cn_band_lines lines, cn_strips strips, const uint8_t *entering,
                  const uint8_t *leaving)
{
    if (strips.pixel_bytes == 2)
        slide_row(entering, leaving, 2, strips, lines);
    else
        slide_row(entering, leaving, 1, strips, lines);
}

static void sum_across(cn_band_lines lines, cn_strips strips, float rows, cn_recipe recipe)
{
    const uint32_t *sums = lines.sums, *low = lines.squares, *high = lines.high_squares;
    const ptrdiff_t last = strips.radius, before = -last - 1;
    INDEPENDENT_ITEMS
    for (int x = 0; x < strips.width; x++) {
        const float count = rows * lines.columns[x];
        const int32_t sum = (int32_t)(sums[x + last] - sums[x + before]);
        const double square = 65536.0 * (int32_t)(high[x + last] - high[x + before]) +
                              (int32_t)(low[x + last] - low[x + before]);
        /* Exact up to a window of 37. Beyond, a flat one must not get a spread from rounding; any
         * other has at least count - 1. */
        const float spread = (float)(count * square - (double)sum * sum);
        lines.values[x] =
            contrast_squared(recipe, count, (float)sum, spread + spread < count ? 0 : spread);
    }
    for (int x = 0; recipe.result == CN_CONTRAST && x < strips.width; x++)
        lines.values[x] = sqrtf(lines.values[x]);
}

static void apply_model(cn_recipe recipe, int width, float *restrict values)
{
    UNROLL
    for (int result = 0; result < CN_CONTRAST; result++)
        if (result == recipe.result)
            for (int x = 0; x < width; x++)
                values[x] = result_of(recipe, result, values[x]);
}

/* Past the cache, which spares reading what is about to be replaced. */
static void store_row(float *target, const float *values, int width)
{
    int x = 0;
#ifdef CN_X86
    for (; x < width && (uintptr_t)(target + x) % sizeof(cn_floats); x++)
        target[x] = values[x];
    for (; x + CN_LANES <= width; x += CN_LANES)
        CN_X86(stream)(target + x, cn_load(values + x));
#endif
    memcpy(target + x, values + x, (size_t)(width - x) * sizeof *values);
}

static void run_band(void *argument, size_t index, int worker)
{
    const cn_bands *work = argument;
    const cn_strips strips = work->strips;
    const size_t bands = CN_DIVIDE_UP(strips.height, strips.band_rows);
    const int top = (int)(index % bands) * strips.band_rows;
    const int bottom = min(top + strips.band_rows, strips.height);
    const size_t first = index / bands * strips.height * strips.width;
    const size_t words = cn_band_line_words(strips.width);
    const ptrdiff_t pitch = (ptrdiff_t)strips.width * strips.pixel_bytes;
    const uint8_t *frame = work->pixels + first * strips.pixel_bytes;

    uint32_t *scratch = work->scratch + (size_t)worker * CN_BAND_LINES * words;
    memset(scratch, 0, CN_BAND_LINES * words * sizeof *scratch);
    scratch += CN_BAND_MARGIN;
    const cn_band_lines lines = {scratch,
                                 scratch + words,
                                 scratch + 2 * words,
                                 CN_ROUND_UP(strips.width / 2, CN_MAX_LANES) + CN_MAX_LANES,
                                 (float *)scratch + 3 * words,
                                 (float *)scratch + 4 * words};
    const uint8_t *black = (const uint8_t *)(scratch + 5 * words);
    for (int x = 0; x < strips.width; x++)
        lines.columns[x] = (float)places_inside(x, strips.radius, strips.width);
    const bool is_tuned = (strips.radius == 2 || strips.radius == 3) && strips.width % 2 == 0;
    const cn_band_passes passes =
        is_tuned ? CN_SIMD_NAME(cn_tuned_passes) : (cn_band_passes){slide, sum_across};

    const int first_row = max(top - strips.radius, 0);
    for (int y = first_row - strips.radius; y < bottom; y++) {
        const int last = y + strips.radius, before = y - strips.radius - 1;
        const uint8_t *entering = last < strips.height ? frame + last * pitch : black;
        const uint8_t *leaving = before >= first_row ? frame + before * pitch : black;
        passes.slide(lines, strips, entering, leaving);
        if (y < top)
            continue;
        passes.sum_across(lines, strips, (float)places_inside(y, strips.radius, strips.height),
                          work->recipe);
        apply_model(work->recipe, strips.width, lines.values);
        store_row(work->results + first + (size_t)y * strips.width, lines.values, strips.width);
    }
#ifdef CN_X86
    _mm_sfence();
#endif
}

const cn_task CN_SIMD_NAME(cn_band_task) = run_band;
