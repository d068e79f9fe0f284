#include "holo/fit/solve/patch_passes.h"

#include "core/arithmetic.h"
#include "fft/cpu_lanes.h"

#include <math.h>

enum { LONGEST_ROW = 2 * CN_LONGEST_PROFILE / CN_RINGS_PER_PIXEL + CN_LANES };

typedef float quartet __attribute__((vector_size(16), aligned(4)));

static const cn_particle *particle_of(const cn_patch_job *job, size_t index)
{
    return (const cn_particle *)job->patches->list->particles->memory + index;
}

static void profile(void *argument, size_t index, int worker)
{
    (void)worker;
    const cn_patch_job *job = argument;
    const cn_layout *layout = job->patches->layout;
    const cn_particle *particle = particle_of(job, index);
    const float *re =
        (const float *)job->patches->terms->memory + 2 * index * layout->limits.sample_stride;
    const float *im = re + layout->limits.sample_stride;
    float *target = (float *)job->patches->profiles->memory + 2 * (size_t)particle->offset;
    for (int ring = 0; ring < CN_RINGS_IN(particle->patch); ring += 2 * CN_LANES) {
        const float *basis = (const float *)job->patches->by_sample->memory + ring;
        cn_floats sums[2][2] = {0};
        for (int k = 0; k < layout->limits.samples; k++, basis += layout->limits.ring_stride) {
            for (ptrdiff_t half = 0; half < 2; half++) {
                sums[half][0] += re[k] * cn_load(basis + half * CN_LANES);
                sums[half][1] += im[k] * cn_load(basis + half * CN_LANES);
            }
        }
        for (int i = 0; i < 2 * CN_LANES; i++) {
            *target++ = sums[i / CN_LANES][0][i % CN_LANES];
            *target++ = sums[i / CN_LANES][1][i % CN_LANES];
        }
    }
}

/* The pixels of one row that lie in a patch. */
typedef struct chord {
    int left, count;
    int32_t ring[LONGEST_ROW];
    float share[LONGEST_ROW]; /* of the next ring out */
    float cosine[LONGEST_ROW], sine[LONGEST_ROW];
} chord;

CN_INLINE int wrapped(int place, int period)
{
    return place < 0 ? place + period : place >= period ? place - period : place;
}

/* The angle is multiplied by `lobes`; with 0 it is left out. */
CN_INLINE void cut_chord(const cn_particle *particle, int y, int lobes, chord *row)
{
    const float dy = (float)y - particle->y;
    const float half = sqrtf(CN_MAX(particle->patch * particle->patch - dy * dy, 0));
    row->left = (int)ceilf(particle->x - half);
    row->count = (int)floorf(particle->x + half) + 1 - row->left;
    for (int i = 0; i < row->count; i += CN_LANES) {
        const cn_floats dx =
            __builtin_convertvector(cn_lane_numbers() + (row->left + i), cn_floats) - particle->x;
        const cn_floats distance =
            cn_lesser(cn_square_root(dx * dx + dy * dy), cn_splat(particle->patch));
        const cn_floats place = distance * (float)CN_RINGS_PER_PIXEL;
        const cn_ints ring = __builtin_convertvector(place, cn_ints);
        memcpy(row->ring + i, &ring, sizeof ring);
        cn_store(row->share + i, place - __builtin_convertvector(ring, cn_floats));
        if (lobes == 0)
            continue;
        const cn_floats inverse = 1 / (distance + 1e-9f);
        const cn_floats across = dx * inverse, down = dy * inverse;
        cn_floats cosine = across, sine = down;
        for (int lobe = 1; lobe < lobes; lobe++) {
            const cn_floats turned = cosine * across - sine * down;
            sine = cosine * down + sine * across;
            cosine = turned;
        }
        cn_store(row->cosine + i, cosine);
        cn_store(row->sine + i, sine);
    }
}

static void draw_row(const cn_particle *particle, const float *samples, int y, float *pixels,
                     int width)
{
    chord row;
    cut_chord(particle, y, 0, &row);
    for (int i = 0, x = wrapped(row.left, width); i < row.count; i++) {
        const float *inner = samples + 2 * (ptrdiff_t)row.ring[i];
        float *pixel = pixels + 2 * (ptrdiff_t)x;
        const float re = pixel[0] + (inner[0] + row.share[i] * (inner[2] - inner[0]));
        const float im = pixel[1] + (inner[1] + row.share[i] * (inner[3] - inner[1]));
        pixel[0] = re;
        pixel[1] = im;
        x = x + 1 < width ? x + 1 : 0;
    }
}

static void draw(void *argument, size_t index, int worker)
{
    (void)worker;
    const cn_patch_job *job = argument;
    const cn_patches *patches = job->patches;
    const int width = patches->layout->limits.padded_width;
    const int height = patches->layout->limits.padded_height;
    const cn_window window = patches->windows[job->batch.first_plane];
    const int top = wrapped(window.top + (int)index * CN_TILE, height),
              left = wrapped(window.left, width);
    const int before_edge = CN_MIN(window.width, width - left);
    float *rows = (float *)patches->propagator->planes->memory + 2 * (size_t)top * width;
    for (size_t row = 0; row < CN_TILE; row++) {
        memset(rows + 2 * (row * width + left), 0, 2 * sizeof(float) * before_edge);
        memset(rows + 2 * row * width, 0, 2 * sizeof(float) * (window.width - before_edge));
    }

    const int *starts = patches->plane_starts + job->batch.first_plane;
    for (const cn_particle *particle = particle_of(job, starts[0]);
         particle < particle_of(job, starts[1]); particle++) {
        const float *samples =
            (const float *)patches->profiles->memory + 2 * (size_t)particle->offset;
        const float periods = ((float)top + CN_TILE / 2.0f - particle->y) / (float)height;
        const int near_top = top - height * (int)rintf(periods);
        const int last = CN_MIN((int)floorf(particle->y + particle->patch), near_top + CN_TILE - 1);
        for (int y = CN_MAX((int)ceilf(particle->y - particle->patch), near_top); y <= last; y++)
            draw_row(particle, samples, y, rows + 2 * (size_t)(y - near_top) * width, width);
    }
}

/* Each of the three holds a complex sum for one ring, and another that belongs to the next. */
typedef struct ring_sums {
    quartet sums[CN_RING_SUMS / 2];
} ring_sums;

static void sum_rings(const cn_patch_job *job, const cn_particle *particle, ring_sums *rings)
{
    const int width = job->patches->layout->limits.padded_width;
    const int height = job->patches->layout->limits.padded_height;
    const float *plane = job->patches->propagator->planes->memory;
    const cn_window window = job->patches->windows[particle->plane];
    const int top =
        CN_CLIPPED((int)ceilf(particle->y - particle->patch), window.top, window.height, height);
    const int end = CN_CLIPPED((int)floorf(particle->y + particle->patch) + 1, window.top,
                               window.height, height);
    chord row = {0};
    for (int y = top; y < end; y++) {
        const float *pixels = plane + 2 * (size_t)wrapped(y, height) * width;
        const float *later = plane + 2 * (size_t)wrapped(y + 3, height) * width;
        cut_chord(particle, y, job->lobes, &row);
        for (int i = -4; i < row.count + 8; i += 8)
            __builtin_prefetch(later + 2 * (ptrdiff_t)wrapped(row.left + i, width));
        const int left = CN_CLIPPED(row.left, window.left, window.width, width);
        const int count =
            CN_CLIPPED(row.left + row.count, window.left, window.width, width) - row.left;
        for (int i = left - row.left, x = wrapped(left, width); i < count; i++) {
            const float *pixel = pixels + 2 * (ptrdiff_t)x;
            const quartet shares = (quartet){1, 1, 0, 0} + row.share[i] * (quartet){-1, -1, 1, 1};
            const quartet value = (quartet){pixel[0], pixel[1], pixel[0], pixel[1]} * shares;
            quartet *sums = rings[row.ring[i]].sums;
            sums[0] += value;
            sums[1] += value * row.cosine[i];
            sums[2] += value * row.sine[i];
            x = x + 1 < width ? x + 1 : 0;
        }
    }
}

static void measure(void *argument, size_t task, int worker)
{
    (void)worker;
    const cn_patch_job *job = argument;
    const cn_fit_limits *limits = &job->patches->layout->limits;
    const size_t index = job->batch.first + task, stride = limits->sample_stride;
    const cn_particle *particle = particle_of(job, index);
    if (particle->role >= CN_PROBED || index % job->every != 0)
        return;
    const int count = CN_RINGS_IN(particle->patch);
    ring_sums rings[CN_LONGEST_PROFILE];
    memset(rings, 0, count * sizeof *rings);
    sum_rings(job, particle, rings);
    for (int ring = 1; ring < count; ring++) {
        for (int i = 0; i < CN_RING_SUMS / 2; i++) {
            const quartet inner = rings[ring - 1].sums[i];
            rings[ring].sums[i] += (quartet){inner[2], inner[3], 0, 0};
        }
    }

    const float *round = job->patches->by_ring->memory;
    const float *lobed = round + job->lobes * stride * limits->ring_stride;
    float *spectra = (float *)job->patches->spectra->memory + index * CN_RING_SUMS * stride;
    for (int k = 0; k < limits->samples; k += CN_LANES) {
        cn_floats sums[CN_RING_SUMS] = {0};
        for (int ring = 0; ring < count; ring++) {
            CN_UNROLL
            for (int i = 0; i < CN_RING_SUMS; i++)
                sums[i] += rings[ring].sums[i / 2][i % 2] *
                           cn_load((i < 2 ? round : lobed) + ring * stride + k);
        }
        for (int i = 0; i < CN_RING_SUMS; i++)
            cn_store(spectra + i * stride + k, sums[i]);
    }
}

const cn_patch_passes CN_SIMD_NAME(cn_patch_passes) = {profile, draw, measure};
