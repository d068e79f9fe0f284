/* holo.sizes: from a table of particles to their size distribution. */
#include "holo/contrast.h"
#include "holo/sizes/periods.h"
#include "holo/sizes/picture.h"
#include "holo/sizes/recovery.h"
#include "holo/sizes/remarks.h"
#include "holo/sizes/tables.h"
#include "operation/operation.h"

#include <math.h>
#include <stdlib.h>

enum { MEASURED, GEOMETRIC };
enum { PERIODS_IN_A_PIECE = 256 };

typedef struct counter {
    cn_size_tally tally;
    cn_specimen specimen;
    cn_periods periods;
    cn_sample_volume volume;
    size_t next_cell;             /* to be written */
    cn_concentration_bar *course; /* for a plot over time: one for each period */
} counter;

/* 0 if it was not given. */
static double number(const cn_step *step, const char *name)
{
    const cn_value *value = cn_step_value(step, name);
    return value->known ? value->number : 0;
}

static cornu_status check(cn_step *step)
{
    static const char *const axes[] = {"x", "y", "z"};
    for (size_t axis = 0; axis < CN_COUNT(axes); axis++) {
        const cn_value *range = cn_step_value(step, axes[axis]);
        if (range->known && (range->parts != 2 || range->last == range->number))
            return cn_fail(step->error, CORNU_ERROR_USAGE,
                           "%s: give a range A:B, without a step, such as 1mm:4mm", axes[axis]);
    }
    cn_size_bins bins;
    return cn_size_bins_parse(cn_step_value(step, "bins")->text, &bins, step->error);
}

/* Of the first frame that can be read. */
static cornu_status find_region(cn_step *step, cn_count_region *region)
{
    cn_origin *origin = step->origin;
    cn_origin_inputs inputs = {0};
    cornu_status status = CORNU_ERROR_DATA;
    cn_error_set(step->error, "every frame was skipped, so no volume was sampled");
    for (size_t rank = 0;
         status == CORNU_ERROR_DATA && rank < origin->count - origin->skipped_count; rank++)
        status = origin->load(origin, cn_origin_usable(origin, rank), &inputs, step->error);
    CN_TRY(status);
    const cornu_array *frame = inputs.images[CN_HOLOGRAM_PORT];
    const cn_corner corner = cn_corner_of(&frame->metadata);
    *region = cn_count_region_of(&origin->operation->step, step,
                                 (cn_rectangle){(long)corner.x, (long)corner.y,
                                                (long)frame->shape[CORNU_WIDTH],
                                                (long)frame->shape[CORNU_HEIGHT]});
    if (region->searched.low == region->searched.high)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "the particles were sought in one plane, which has no volume");
    if (cn_count_region_volume(region, cn_ball_extent(0)) > 0)
        return CORNU_OK;
    return cn_fail(step->error, CORNU_ERROR_USAGE,
                   "x, y, z and margin leave nothing of the volume that was searched");
}

static cornu_status prepare(cn_step *step, void *state)
{
    counter *self = state;
    if (!step->origin)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "holo.sizes needs the frames behind its table; run it as a job or a flow");
    CN_TRY(cn_size_bins_parse(cn_step_value(step, "bins")->text, &self->tally.bins, step->error));
    CN_TRY(find_region(step, &self->tally.region));
    CN_TRY(cn_periods_find(step->origin, number(step, "every"), number(step, "fps"), &self->periods,
                           step->error));
    if (cn_step_value(step, "sample_volume")->choice != MEASURED)
        return CORNU_OK;
    self->specimen.counts = calloc(step->origin->count, sizeof *self->specimen.counts);
    return self->specimen.counts ? CORNU_OK : cn_out_of_memory(step->error);
}

static cornu_status index_of(const cn_step *step, const cn_point *row, size_t *index)
{
    const cn_origin *origin = step->origin;
    const size_t offset = (size_t)row->frame - origin->first;
    *index = offset / origin->stride;
    if (offset % origin->stride == 0 && *index < origin->count &&
        cn_origin_skipped_before(origin, *index) == cn_origin_skipped_before(origin, *index + 1))
        return CORNU_OK;
    return cn_fail(step->error, CORNU_ERROR_DATA,
                   "data row %zu is of frame %zu, which by the parameter file was not searched",
                   row->row + 1, (size_t)row->frame);
}

static cornu_status count_rows(cn_step *step, counter *self, const cornu_table *table,
                               cn_points rows)
{
    cn_row_flags flags;
    CN_TRY(cn_row_flags_of(table, cn_step_value(step, "shapes")->choice, &flags, step->error));
    for (const cn_point *row = rows.items; row < rows.items + rows.count; row++) {
        size_t index = 0;
        bool is_counted = false;
        CN_TRY(index_of(step, row, &index));
        CN_TRY(cn_size_tally_add(&self->tally, cn_period_of(&self->periods, index), row, &flags,
                                 &is_counted, step->error));
        cn_specimen_note_row(&self->specimen, index, row);
        if (!is_counted)
            continue;
        if (self->specimen.counts && self->specimen.counts[index] < UINT8_MAX)
            self->specimen.counts[index]++;
        if (!cn_row_is_mask(&flags, row->row))
            cn_material_sample_add(&self->specimen.material, table, row->row);
        cn_place_counts_add(&self->specimen.places, &self->tally, row->at, row->diameter);
    }
    return CORNU_OK;
}

static cornu_status process(cn_step *step, void *state)
{
    counter *self = state;
    const cornu_table *table = cn_step_input_table(step, 0);
    const size_t before = self->tally.rows;
    cn_points rows;
    cornu_status status =
        cn_points_read(table, CN_NEEDS_FRAME | CN_NEEDS_Z | CN_NEEDS_DIAMETER, &rows, step->error);
    if (status == CORNU_OK)
        status = count_rows(step, self, table, rows);
    free(rows.items);
    if (status == CORNU_ERROR_DATA && before > 0)
        cn_error_set(step->error, "after the first %zu rows, %s", before, step->error->message);
    return status;
}

static cornu_status find_volume(cn_step *step, counter *self)
{
    const size_t frames = step->origin->count - step->origin->skipped_count;
    cn_remark_on_lost_rows(step, &self->specimen);
    cn_size_tally_sort(&self->tally);
    cn_sample_volume_assume(&self->volume, &self->tally);
    if (frames > 0 && cn_step_value(step, "sample_volume")->choice == MEASURED)
        CN_TRY(cn_recover_volume(step, &self->tally, &self->specimen, &self->volume));
    cn_remark_on_sizes(step, &self->tally, &self->volume, frames);
    return CORNU_OK;
}

static cornu_status note_course(cn_step *step, counter *self, size_t period,
                                const cn_size_distribution *sizes)
{
    if (!self->course && !(self->course = calloc(self->periods.count, sizeof *self->course)))
        return cn_out_of_memory(step->error);
    self->course[period] = (cn_concentration_bar){
        sizes->start_s, sizes->start_s + number(step, "every"),
        cn_size_summary_of(sizes->cells, sizes->cell_count, sizes->volume, sizes->frames)
            .concentration};
    return CORNU_OK;
}

static cornu_status give_plot(cn_step *step, const counter *self)
{
    const cn_size_picture picture = {&self->tally, &self->volume,
                                     (double)(step->origin->count - step->origin->skipped_count),
                                     self->course, self->course ? self->periods.count : 0};
    return cn_size_picture_give(step, CN_PLOT_PORT, &picture);
}

static cornu_status flush(cn_step *step, void *state)
{
    counter *self = state;
    const cn_size_tally *tally = &self->tally;
    if (step->piece == 0)
        CN_TRY(find_volume(step, self));
    const bool plots = cn_step_wants(step, CN_PLOT_PORT);
    cornu_table *tables[2];
    CN_TRY(cn_size_tables_start(step, number(step, "every") > 0, tables));
    const size_t first = step->piece * PERIODS_IN_A_PIECE, end = first + PERIODS_IN_A_PIECE;
    for (size_t period = first; period < end && period < self->periods.count; period++) {
        cn_size_distribution sizes = {
            .tally = tally,
            .volume = &self->volume,
            .cells = tally->cells ? tally->cells + self->next_cell : tally->whole,
            .start_s = self->periods.items[period].start_s,
            .frames = (double)cn_period_frames(&self->periods, period, step->origin)};
        for (;
             self->next_cell < tally->cell_count && tally->cells[self->next_cell].period == period;
             self->next_cell++)
            sizes.cell_count++;
        CN_TRY(cn_size_tables_add(tables, &sizes, step->error));
        if (plots && !isnan(sizes.start_s))
            CN_TRY(note_course(step, self, period, &sizes));
    }
    step->more = end < self->periods.count;
    return plots && !step->more ? give_plot(step, self) : CORNU_OK;
}

static void release(void *state)
{
    counter *self = state;
    free(self->tally.cells);
    free(self->periods.items);
    free(self->specimen.counts);
    free(self->course);
}

// clang-format off
#define LIMIT(axis)                                                                                \
    {.name = #axis, .type = CN_LENGTH_RANGE, .minimum = "-10m", .maximum = "10m",                  \
     .help = "Count only the particles whose " #axis " is in this range"}

const cornu_descriptor cn_holo_sizes = {
    .name = "holo.sizes",
    .summary = "Concentration by size, from a table of holo detect",
    .help = "Gives each size bin's count, sample volume and concentration, and the total "
            "concentration, D10, D32, median volume diameter and water content, all with standard "
            "errors.\n"
            "The sample volume of each size is measured: simulated particles are added to the "
            "recording's own frames, which the table's parameter file leads to, and are detected "
            "with the same settings. It leaves out the edges and the frames that were skipped. "
            "Rows with at_edge are not counted, nor those with not_round unless they are masks.",
    .example = "cornu holo sizes particles.csv -o sizes.csv --plot sizes.svg\n"
               "cornu holo sizes particles.csv --every 10s --z 20mm:140mm --bins 5um:50um:2.5um "
               "-o sizes.nc",
    .reach = CN_REACH_STREAM,
    .origin = "holo.detect",
    .inputs = (const cornu_field[]){
        {.name = "particles", .type = CN_TABLE, .use = CN_REQUIRED,
         .help = "A table of holo detect"},
        {0}},
    .outputs = (const cornu_field[]){
        [CN_BINS_PORT] = {.name = "sizes", .type = CN_TABLE,
                          .help = "A row for each bin and step of time, which repeats the totals"},
        [CN_SUMMARY_PORT] = {.name = "summary", .type = CN_TABLE,
                             .help = "The totals alone, in a row for each step of time"},
        [CN_PLOT_PORT] = {.name = "plot", .type = CN_IMAGE,
                          .help = "Concentration by size, and with every over time, as PNG or SVG"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "every", .type = CN_TIME, .minimum = "1ns", .maximum = "100000h",
         .help = "A distribution for each step of this length, in place of one for the recording"},
        {.name = "fps", .type = CN_REAL, .minimum = "1e-6", .maximum = "1e12", .applies = "every",
         .help = "Frames a second; without it, times come from the recording"},
        {.name = "bins", .type = CN_TEXT,
         .help = "The bins' edges, as 5um:50um:5um or 2um,5um,10um; else ten bins to a decade"},
        LIMIT(x), LIMIT(y), LIMIT(z),
        {.name = "margin", .type = CN_LENGTH, .minimum = "0", .maximum = "10m",
         .help = "The border of the frame that is left out; else 4 pixels"},
        {.name = "shapes", .type = CN_CHOICE, .choices = CN_SHAPE_CHOICES,
         .default_value = "unflagged",
         .help = "unflagged leaves out rows with not_round that are not masks; round also masks, "
                 "and the threshold method's rows that are over 1.5 times as long as wide; all "
                 "leaves out none"},
        {.name = "sample_volume", .type = CN_CHOICE, .choices = "measured|geometric",
         .default_value = "measured",
         .help = "geometric takes every particle in the volume as found, as a report does"},
        {.name = "trials", .type = CN_INTEGER, .default_value = "auto", .minimum = "1",
         .maximum = "100000", .applies = "sample_volume=measured",
         .help = "The most frames to detect with simulated particles; auto is 100 to 1000"},
        {.name = "particle_index", .type = CN_REAL, .default_value = "auto", .minimum = "0.1",
         .maximum = "10", .applies = "sample_volume=measured",
         .help = "The simulated particles' refractive index; auto follows the table, and makes "
                 "discs where it has none"},
        {.name = "seed", .type = CN_INTEGER, .default_value = "0", .minimum = "0",
         .maximum = "4294967295", .applies = "sample_volume=measured",
         .help = "Picks the simulated particles and their frames"},
        CN_ORIGIN_PARAMETERS,
        {0}},
    .state_size = sizeof(counter),
    .check = check,
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
