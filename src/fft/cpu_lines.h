/* The CPU's building block: transforms of CN_LANES lines at once, one line in each lane, for
 * lengths whose only factors are 2, 3 and 5. The exponent is positive; for the negative one, swap
 * the real and imaginary parts on the way in and on the way out.
 *
 * The work is done in a tile, an array of plan->tile_length cn_complexes that belongs to one
 * thread:
 *
 *     for each n:  tile[plan->input_place[n]] = value n;
 *     cn_lines_transform(plan, tile, &(cn_upcoming){0});
 *     for each k:  result k = tile[plan->output_place[k]];
 *
 * A fused pass can take the steps apart. The first stage splits the tile into blocks that fit in
 * the first-level cache; block b then gives the results with k % plan->blocks == b. */
#ifndef CN_FFT_CPU_LINES_H
#define CN_FFT_CPU_LINES_H

#include "device/simd.h"

enum { CN_MAX_STAGES = 8, CN_MAX_RADIX = 16 };

/* Decimation in frequency: each butterfly takes `radix` values that lie `span` apart. */
typedef struct cn_line_stage {
    int radix, span;
    const float *twiddles; /* [span][radix - 1] pairs */
} cn_line_stage;

typedef struct cn_line_plan {
    int length, tile_length;
    int blocks, block_length;
    int block_stride; /* odd, so that the blocks start in different sets of the cache */
    const int32_t *input_place, *output_place;
    int stage_count;
    cn_line_stage stages[CN_MAX_STAGES];
} cn_line_plan;

bool cn_lines_suit(int length);

/* The plan's tables belong to the arena, which is a CPU's. */
cornu_status cn_line_plan_create(cn_arena *arena, int length, cn_line_plan *plan, cn_error *error);

/* CN_LANES of the code that this device runs. */
int cn_device_lanes(const cn_device *device);

/* The size of one tile on this device: a multiple of the cache line. */
size_t cn_tile_bytes(const cn_device *device, const cn_line_plan *plan);

/* How many vectors cn_lines_finish_powers writes, and where it puts each wanted result. */
int cn_lines_power_length(const cn_line_plan *plan, int wanted);
void cn_lines_power_places(const cn_line_plan *plan, int wanted, int32_t *places);

#ifdef CN_LANES

#include "fft/cpu_lanes.h"

typedef struct cn_complexes {
    cn_floats re, im;
} cn_complexes;

/* Memory that is needed next. The stages fetch it into the second-level cache a little at a time,
 * up to a tile's worth in a whole transform, so that waiting for it overlaps their arithmetic. */
typedef struct cn_upcoming {
    const char *next, *end;
} cn_upcoming;

CN_INLINE cn_upcoming cn_upcoming_of(const void *start, size_t bytes)
{
    return (cn_upcoming){start, (const char *)start + bytes};
}

#define cn_lines_transform CN_SIMD_NAME(cn_lines_transform)
#define cn_lines_split CN_SIMD_NAME(cn_lines_split)
#define cn_lines_finish CN_SIMD_NAME(cn_lines_finish)
#define cn_lines_finish_powers CN_SIMD_NAME(cn_lines_finish_powers)

void cn_lines_transform(const cn_line_plan *plan, cn_complexes *tile, cn_upcoming *upcoming);

/* The first stage's butterflies from `first` on, out of block_length. Butterfly first + i takes the
 * values n = first + i + j * block_length, for j < blocks, from source[i + j * stride]. */
void cn_lines_split(const cn_line_plan *plan, const cn_complexes *source, ptrdiff_t stride,
                    int first, int count, cn_complexes *tile, cn_upcoming *upcoming);

/* The other stages, for one block. */
void cn_lines_finish(const cn_line_plan *plan, cn_complexes *tile, int block,
                     cn_upcoming *upcoming);

/* The other stages for all blocks, keeping only the squared magnitudes of the first `wanted`
 * results. With `keep_least`, each stays only if it is less than the one that is there. */
void cn_lines_finish_powers(const cn_line_plan *plan, cn_complexes *tile, int wanted,
                            bool keep_least, cn_floats *powers, cn_upcoming *upcoming);

#endif
#endif
