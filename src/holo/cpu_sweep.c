/* The CPU's sweep: its memory, and the order of its passes. See cpu_sweep_passes.h. */
#include "core/arithmetic.h"
#include "holo/cpu_sweep_passes.h"
#include "holo/sweep_engine.h"

enum {
    CACHE_BYTES_PER_THREAD = 5 << 18,
    LARGEST_CACHED_PLANE = 5 << 19, /* whatever the threads: their caches are not one */
    STREAMED_BATCH = 8,
    BATCH_BYTES = 640 << 20, /* larger batches gain little, and their pages take long to map */
    LONG_CHUNK_PIXELS = 4 << 20,
    TASKS_PER_THREAD = 8 /* enough that none waits long for the last */
};

typedef struct cpu_sweep {
    cn_device *device;
    cn_geometry geometry;
    cn_sweep_layout layout;
    int batch; /* the planes that `halfway` holds */
} cpu_sweep;

static bool suits(const cn_device *device, const cn_geometry *geometry)
{
    return device->info.kind == CN_CPU && cn_lines_suit(geometry->padded_width) &&
           cn_lines_suit(geometry->padded_height);
}

static void *allocate(cn_arena *arena, size_t bytes)
{
    const cn_buffer *buffer = cn_arena_buffer(arena, bytes);
    return buffer ? buffer->memory : NULL;
}

static void order_rows(const cn_sweep_layout *layout, int lanes, int32_t *rows, int32_t *places)
{
    const cn_line_plan *plan = &layout->along_y;
    for (int index = 0, row = 0; index < layout->groups * lanes; index++) {
        rows[index] = row;
        places[index] = plan->output_place[row];
        if (index + 1 < layout->height)
            row = row + plan->blocks < layout->height ? row + plan->blocks : row % plan->blocks + 1;
    }
}

/* Small planes stay in the caches between the passes. Large ones cannot, and go several at a time,
 * so that the waves and the minimum are read once for all of them. */
static void choose_batch(cpu_sweep *sweep, size_t plane_bytes)
{
    const int threads = cn_pool_threads(sweep->device->pool);
    const size_t cache_bytes = (size_t)CACHE_BYTES_PER_THREAD * (size_t)CN_MAX(threads, 4);
    sweep->layout.streaming = plane_bytes > LARGEST_CACHED_PLANE;
    size_t batch =
        CN_MAX(STREAMED_BATCH, CN_DIVIDE_UP(TASKS_PER_THREAD * threads, sweep->layout.strips));
    if (!sweep->layout.streaming)
        batch = cache_bytes / plane_bytes;
    const size_t room = CN_MIN(cn_device_memory_left(sweep->device) / 4, BATCH_BYTES);
    batch = CN_MIN(batch, room / plane_bytes);
    batch = CN_MIN(batch, (size_t)sweep->geometry.planes.count);
    sweep->batch = (int)CN_CLAMP(batch, 1, (size_t)CN_MIN(sweep->batch, CN_MAX_SWEEP_BATCH));
}

static cornu_status lay_out(cpu_sweep *sweep, cn_arena *arena, cn_error *error)
{
    cn_sweep_layout *layout = &sweep->layout;
    const cn_line_plan *along_x = &layout->along_x, *along_y = &layout->along_y;
    const int lanes = cn_device_lanes(sweep->device);
    const size_t vector = (size_t)lanes * sizeof(float);
    layout->strips = along_x->length / 2 / lanes + 1;
    layout->groups = CN_DIVIDE_UP(layout->height, lanes);
    layout->waves_per_strip = (size_t)(along_y->block_length / 2 + 1) * (size_t)along_y->blocks;
    /* The extra value takes the mirror image of kx = 0, which nothing reads. */
    layout->group_stride = (size_t)along_x->length + 1;
    layout->power_length = (size_t)cn_lines_power_length(along_x, layout->width);
    layout->tile_bytes =
        CN_MAX(cn_tile_bytes(sweep->device, along_x), cn_tile_bytes(sweep->device, along_y));

    const size_t strips = (size_t)layout->strips, groups = (size_t)layout->groups;
    const size_t workers = (size_t)cn_pool_threads(sweep->device->pool);
    int32_t *rows = allocate(arena, groups * vector), *places = allocate(arena, groups * vector);
    int32_t *power_places = allocate(arena, (size_t)layout->width * sizeof(int32_t));
    layout->waves =
        allocate(arena, strips * layout->waves_per_strip * CN_VECTORS_PER_WAVES * vector);
    layout->kept_power = allocate(arena, groups * layout->power_length * vector);
    layout->scratch = allocate(arena, 2 * workers * layout->tile_bytes);

    /* While nothing is being swept, `halfway` holds the phase tables or a half-made spectrum. */
    const size_t plane_bytes = groups * layout->group_stride * 2 * vector;
    const size_t table_bytes = 2 * cn_transfer_table_size(&sweep->geometry) * sizeof(uint32_t);
    const size_t loading_bytes = CN_MAX(table_bytes, strips * groups * (size_t)lanes * 2 * vector);
    choose_batch(sweep, plane_bytes);
    layout->halfway = allocate(arena, CN_MAX((size_t)sweep->batch * plane_bytes, loading_bytes));
    CN_TRY(cn_device_status(sweep->device, error));

    order_rows(layout, lanes, rows, places);
    cn_lines_power_places(along_x, layout->width, power_places);
    layout->rows = rows;
    layout->row_places = places;
    layout->power_places = power_places;
    return CORNU_OK;
}

static cornu_status create(void *state, cn_arena *arena, const cn_geometry *geometry, int *batch,
                           cn_error *error)
{
    cpu_sweep *sweep = state;
    cn_sweep_layout *layout = &sweep->layout;
    sweep->device = arena->device;
    sweep->geometry = *geometry;
    sweep->batch = *batch;
    layout->width = geometry->width;
    layout->height = geometry->height;
    CN_TRY(cn_line_plan_create(arena, geometry->padded_width, &layout->along_x, error));
    CN_TRY(cn_line_plan_create(arena, geometry->padded_height, &layout->along_y, error));
    CN_TRY(lay_out(sweep, arena, error));

    uint32_t *first_phases = (uint32_t *)layout->halfway;
    uint32_t *phase_steps = first_phases + cn_transfer_table_size(geometry);
    cn_transfer_tables(sweep->device, geometry, first_phases, phase_steps);
    cn_sweep_job job = {layout, .first_phases = first_phases, .phase_steps = phase_steps};
    cn_device_run(sweep->device, "sweep_phases", (size_t)layout->strips,
                  CN_SIMD_CHOOSE(sweep->device->simd_level, cn_sweep_loader)->arrange_phases, &job);
    /* Whatever takes the planes pays for each chunk too, as when it reads and writes its maps. */
    *batch = sweep->batch * (geometry->width * geometry->height <= LONG_CHUNK_PIXELS ? 2 : 1);
    return cn_device_status(sweep->device, error);
}

/* Everything belongs to the arena. */
static void destroy(void *state)
{
    (void)state;
}

static void load(void *state, const cn_buffer *contrast)
{
    const cpu_sweep *sweep = state;
    const cn_sweep_loader *loader = CN_SIMD_CHOOSE(sweep->device->simd_level, cn_sweep_loader);
    cn_sweep_job job = {&sweep->layout, .contrast = contrast ? contrast->memory : NULL};
    cn_device_run(sweep->device, "sweep_forward_rows", (size_t)sweep->layout.groups,
                  loader->forward_rows, &job);
    cn_device_run(sweep->device, "sweep_forward_columns", (size_t)sweep->layout.strips,
                  loader->forward_columns, &job);
}

/* Runs the first pass for a batch of the planes from `first` up to `end`. */
static cn_sweep_job propagate(const cpu_sweep *sweep, int first, int end)
{
    cn_sweep_job job = {&sweep->layout, .first = first, .count = CN_MIN(sweep->batch, end - first)};
    for (int plane = 0; plane < job.count; plane++)
        job.bands[plane] = cn_transfer_band(&sweep->geometry, first + plane);
    const int strips = sweep->layout.strips;
    const int runs = CN_DIVIDE_UP(TASKS_PER_THREAD * cn_pool_threads(sweep->device->pool), strips);
    job.planes_per_task = CN_DIVIDE_UP(job.count, runs);
    cn_device_run(sweep->device, "sweep_columns",
                  (size_t)strips * (size_t)CN_DIVIDE_UP(job.count, job.planes_per_task),
                  CN_SIMD_CHOOSE(sweep->device->simd_level, cn_sweep_first_pass)->propagate, &job);
    return job;
}

static void planes(void *state, int first, int count, cn_plane_kind kind, cn_buffer *output)
{
    if (!output) /* its allocation failed, and the device will say so */
        return;
    const cpu_sweep *sweep = state;
    const cn_sweep_layout *layout = &sweep->layout;
    const size_t plane_floats =
        (size_t)layout->width * (size_t)layout->height * (kind == CN_PLANE_COMPLEX ? 2 : 1);
    for (int done = 0; done < count; done += sweep->batch) {
        cn_sweep_job job = propagate(sweep, first + done, first + count);
        job.kind = kind;
        job.output = (float *)output->memory + (size_t)done * plane_floats;
        cn_device_run(sweep->device, "sweep_rows", (size_t)layout->groups,
                      CN_SIMD_CHOOSE(sweep->device->simd_level, cn_sweep_second_pass)->write_planes,
                      &job);
    }
}

static void minimum(void *state, cn_buffer *output)
{
    const cpu_sweep *sweep = state;
    const cn_sweep_second_pass *pass =
        CN_SIMD_CHOOSE(sweep->device->simd_level, cn_sweep_second_pass);
    const size_t groups = (size_t)sweep->layout.groups;
    const int count = sweep->geometry.planes.count;
    for (int first = 0; first < count; first += sweep->batch) {
        cn_sweep_job job = propagate(sweep, first, count);
        cn_device_run(sweep->device, "sweep_rows_minimum", groups, pass->lower_minimum, &job);
    }
    cn_sweep_job job = {&sweep->layout, .output = output ? output->memory : NULL};
    cn_device_run(sweep->device, "sweep_minimum", groups, pass->write_minimum, &job);
}

static void brightest(void *state, int bundle, int first, int count, cn_buffer *output)
{
    if (!output)
        return;
    const cpu_sweep *sweep = state;
    const cn_sweep_layout *layout = &sweep->layout;
    const cn_sweep_second_pass *pass =
        CN_SIMD_CHOOSE(sweep->device->simd_level, cn_sweep_second_pass);
    for (int image = 0; image < count; image++) {
        const int start = (first + image) * bundle;
        for (int done = 0; done < bundle; done += sweep->batch) {
            cn_sweep_job job = propagate(sweep, start + done, start + bundle);
            job.number = done;
            if (done + job.count == bundle)
                job.output =
                    (float *)output->memory + (size_t)image * layout->width * layout->height;
            cn_device_run(sweep->device, "sweep_rows_brightest", (size_t)layout->groups,
                          pass->raise_brightest, &job);
        }
    }
}

const cn_sweep_engine cn_cpu_sweep = {.state_size = sizeof(cpu_sweep),
                                      .suits = suits,
                                      .create = create,
                                      .destroy = destroy,
                                      .load = load,
                                      .planes = planes,
                                      .minimum = minimum,
                                      .brightest = brightest};
