/* What cpu_sweep.c shares with the code of each instruction set.
 *
 * A plane takes two passes. The first multiplies a strip of the spectrum's columns by the transfer
 * function, transforms it along y and leaves the frame's rows, transposed, in `halfway`. The second
 * transforms a group of those rows along x. Strips and groups are one vector wide. */
#ifndef CN_HOLO_CPU_SWEEP_PASSES_H
#define CN_HOLO_CPU_SWEEP_PASSES_H

#include "fft/cpu_lines.h"
#include "holo/sweep.h"
#include "holo/transfer.h"

enum { CN_MAX_SWEEP_BATCH = 64 };

typedef struct cn_sweep_layout {
    int width, height;
    cn_line_plan along_x, along_y;
    int strips; /* they cover 0 <= kx <= padded_width / 2; each also makes its mirror image */
    int groups;

    /* Rows are grouped in the order in which the first pass finishes them. For each lane of each
     * group: its row, and that row's place in the tile. The last group repeats its last row. */
    const int32_t *rows, *row_places;

    struct cn_waves *waves; /* [strips][waves_per_strip], in the order of use */
    size_t waves_per_strip;
    struct cn_complexes *halfway; /* [batch][groups][group_stride] */
    size_t group_stride;
    bool streaming; /* it is too large to stay in the caches */

    /* A group's squared amplitudes: `power_length` vectors, with column x at power_places[x]. */
    const int32_t *power_places;
    size_t power_length;
    float *kept_power; /* [groups][power_length] vectors */

    char *scratch; /* for each worker, two tiles */
    size_t tile_bytes;
} cn_sweep_layout;

/* The argument of every task. */
typedef struct cn_sweep_job {
    const cn_sweep_layout *layout;
    const uint32_t *first_phases, *phase_steps; /* the tables of transfer.h */
    const float *contrast;
    int first, count; /* planes */
    int planes_per_task;
    cn_band bands[CN_MAX_SWEEP_BATCH];
    int number; /* of the first plane in its bundle */
    cn_plane_kind kind;
    float *output;
} cn_sweep_job;

typedef struct cn_sweep_loader {
    cn_task arrange_phases;  /* for each strip */
    cn_task forward_rows;    /* for each group, and then */
    cn_task forward_columns; /* for each strip */
} cn_sweep_loader;

typedef struct cn_sweep_first_pass {
    cn_task propagate; /* for each strip, and within it each run of planes_per_task planes */
} cn_sweep_first_pass;

typedef struct cn_sweep_second_pass {
    cn_task write_planes;    /* for each group */
    cn_task lower_minimum;   /* for each group */
    cn_task write_minimum;   /* for each group */
    cn_task raise_brightest; /* for each group; with an output, it then writes there */
} cn_sweep_second_pass;

CN_SIMD_DECLARE(const cn_sweep_loader, cn_sweep_loader);
CN_SIMD_DECLARE(const cn_sweep_first_pass, cn_sweep_first_pass);
CN_SIMD_DECLARE(const cn_sweep_second_pass, cn_sweep_second_pass);

enum { CN_VECTORS_PER_WAVES = 6 };

#ifdef CN_LANES

#include "holo/cpu_waves.h"

/* The four waves (+-kx, +-ky) share a phase, and the real contrast makes those with -kx the
 * conjugates of these two. A strip has one for each input of each of the first stage's butterflies,
 * up to the middle one: the later butterflies take the same waves with ky negated. */
typedef struct cn_waves {
    cn_complexes direct, opposite; /* the spectrum at (kx, ky) and (kx, -ky) */
    cn_uints first_phase, phase_step;
} cn_waves;

_Static_assert(sizeof(cn_waves) == CN_VECTORS_PER_WAVES * sizeof(cn_floats), "waves' size");

CN_INLINE cn_complexes *cn_sweep_tile(const cn_sweep_layout *layout, int worker, int which)
{
    return (cn_complexes *)(layout->scratch + (size_t)(2 * worker + which) * layout->tile_bytes);
}

#endif
#endif
