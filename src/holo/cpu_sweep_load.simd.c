/* Fills a sweep's waves: the phases once, and the spectrum for each hologram. */
#include "holo/cpu_sweep_passes.h"

#include "core/arithmetic.h"

/* The ky of a strip's waves, from 0 up to the padded height. */
CN_INLINE int frequency_of(const cn_line_plan *plan, size_t wave)
{
    return (int)wave / plan->blocks + (int)wave % plan->blocks * plan->block_length;
}

static void arrange_phases(void *argument, size_t strip, int worker)
{
    (void)worker;
    const cn_sweep_job *job = argument;
    const cn_sweep_layout *layout = job->layout;
    const size_t columns = (size_t)layout->along_x.length / 2 + 1, kx = strip * CN_LANES;
    const size_t bytes = CN_MIN(CN_LANES, columns - kx) * sizeof(uint32_t);
    cn_waves *waves = layout->waves + strip * layout->waves_per_strip;
    for (size_t wave = 0; wave < layout->waves_per_strip; wave++) {
        const int ky = frequency_of(&layout->along_y, wave);
        const size_t at = (size_t)CN_MIN(ky, layout->along_y.length - ky) * columns + kx;
        waves[wave] = (cn_waves){0};
        memcpy(&waves[wave].first_phase, job->first_phases + at, bytes);
        memcpy(&waves[wave].phase_step, job->phase_steps + at, bytes);
    }
}

/* A strip of the rows' transforms: a value for each row. */
CN_INLINE cn_complexes *staged_strip(const cn_sweep_layout *layout, size_t strip)
{
    return layout->halfway + strip * (size_t)layout->groups * CN_LANES;
}

static void forward_rows(void *argument, size_t group, int worker)
{
    const cn_sweep_job *job = argument;
    const cn_sweep_layout *layout = job->layout;
    const cn_line_plan *plan = &layout->along_x;
    const int top = (int)group * CN_LANES;
    cn_complexes *tile = cn_sweep_tile(layout, worker, 0);

    for (int x = 0; x < plan->length; x += CN_LANES) {
        cn_floats square[CN_LANES] = {0};
        for (int i = 0; i < CN_LANES && top + i < layout->height && x < layout->width; i++)
            square[i] = cn_load_some(job->contrast + (ptrdiff_t)(top + i) * layout->width + x,
                                     layout->width - x);
        cn_transpose(square);
        for (int i = 0; i < CN_LANES && x + i < plan->length; i++)
            tile[plan->input_place[x + i]] = (cn_complexes){.re = square[i]};
    }
    cn_lines_transform(plan, tile, &(cn_upcoming){0});
    for (int strip = 0; strip < layout->strips; strip++) {
        int32_t places[CN_LANES];
        for (int i = 0; i < CN_LANES; i++)
            places[i] = plan->output_place[CN_MIN(strip * CN_LANES + i, plan->length - 1)];
        cn_transpose_places(tile, places, staged_strip(layout, (size_t)strip) + top, 1, CN_LANES,
                            false);
    }
}

/* The contrast is real, so the forward transform is the conjugate of the one made here. */
CN_INLINE cn_complexes scaled_conjugate(cn_complexes value, cn_floats scale)
{
    return (cn_complexes){value.re * scale, -value.im * scale};
}

static void forward_columns(void *argument, size_t strip, int worker)
{
    const cn_sweep_job *job = argument;
    const cn_sweep_layout *layout = job->layout;
    const cn_line_plan *plan = &layout->along_y;
    const cn_complexes *rows = staged_strip(layout, strip);
    cn_complexes *tile = cn_sweep_tile(layout, worker, 0);
    for (int y = 0; y < plan->length; y++)
        tile[plan->input_place[y]] = y < layout->height ? rows[y] : (cn_complexes){0};
    cn_lines_transform(plan, tile, &(cn_upcoming){0});

    const cn_floats unit = cn_splat((float)(1.0 / plan->length / layout->along_x.length));
    cn_waves *waves = layout->waves + strip * layout->waves_per_strip;
    for (size_t wave = 0; wave < layout->waves_per_strip; wave++) {
        const int ky = frequency_of(plan, wave), negated = ky ? plan->length - ky : 0;
        const cn_floats scale =
            cn_select(waves[wave].first_phase == CN_EVANESCENT, cn_splat(0), unit);
        waves[wave].direct = scaled_conjugate(tile[plan->output_place[ky]], scale);
        waves[wave].opposite = scaled_conjugate(tile[plan->output_place[negated]], scale);
    }
    /* The undisturbed light is one more wave, whose phase never changes. */
    if (strip == 0)
        waves[0].direct.re[0] += 1;
}

const cn_sweep_loader CN_SIMD_NAME(cn_sweep_loader) = {arrange_phases, forward_rows,
                                                       forward_columns};
