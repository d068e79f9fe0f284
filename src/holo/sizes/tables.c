#include "holo/sizes/tables.h"

#include "core/text.h"

#include <math.h>
#include <string.h>

/* Those of a bin, and then those of its period. io/netcdf_layout.c relies on this order. */
static const cn_column_spec bin_columns[] = {{"diameter_low_um", CORNU_COLUMN_REAL},
                                             {"diameter_high_um", CORNU_COLUMN_REAL},
                                             {"count", CORNU_COLUMN_INTEGER},
                                             {"volume_cm3", CORNU_COLUMN_REAL},
                                             {"concentration_per_cm3", CORNU_COLUMN_REAL},
                                             {"count_error", CORNU_COLUMN_REAL},
                                             {"volume_error_cm3", CORNU_COLUMN_REAL},
                                             {"concentration_error_per_cm3", CORNU_COLUMN_REAL},
                                             {"dn_dd_per_cm3_per_um", CORNU_COLUMN_REAL},
                                             {"dn_dd_error_per_cm3_per_um", CORNU_COLUMN_REAL},
                                             {"bin_water_content_g_per_m3", CORNU_COLUMN_REAL},
                                             {"efficiency", CORNU_COLUMN_REAL},
                                             {"not_round_count", CORNU_COLUMN_INTEGER}};

static const cn_column_spec period_columns[] = {
    {"time_s", CORNU_COLUMN_REAL},
    {"frames", CORNU_COLUMN_INTEGER},
    {"total_count", CORNU_COLUMN_INTEGER},
    {"total_concentration_per_cm3", CORNU_COLUMN_REAL},
    {"total_concentration_error_per_cm3", CORNU_COLUMN_REAL},
    {"d10_um", CORNU_COLUMN_REAL},
    {"d10_error_um", CORNU_COLUMN_REAL},
    {"d32_um", CORNU_COLUMN_REAL},
    {"d32_error_um", CORNU_COLUMN_REAL},
    {"mvd_um", CORNU_COLUMN_REAL},
    {"mvd_error_um", CORNU_COLUMN_REAL},
    {"water_content_g_per_m3", CORNU_COLUMN_REAL},
    {"water_content_error_g_per_m3", CORNU_COLUMN_REAL},
    {"total_diameter_low_um", CORNU_COLUMN_REAL},
    {"total_diameter_high_um", CORNU_COLUMN_REAL}};

enum { BIN_COLUMNS = CN_COUNT(bin_columns), PERIOD_COLUMNS = CN_COUNT(period_columns) };

cornu_status cn_size_tables_start(cn_step *step, bool has_times, cornu_table *tables[2])
{
    cn_column_spec columns[BIN_COLUMNS + PERIOD_COLUMNS];
    const size_t later = PERIOD_COLUMNS - !has_times;
    memcpy(columns, bin_columns, sizeof bin_columns);
    memcpy(columns + BIN_COLUMNS, period_columns + !has_times, later * sizeof *columns);
    tables[CN_SUMMARY_PORT] = NULL;
    CN_TRY(cn_step_output_table(step, CN_BINS_PORT, columns, BIN_COLUMNS + later,
                                &tables[CN_BINS_PORT]));
    if (!cn_step_wants(step, CN_SUMMARY_PORT))
        return CORNU_OK;
    return cn_step_output_table(step, CN_SUMMARY_PORT, columns + BIN_COLUMNS, later,
                                &tables[CN_SUMMARY_PORT]);
}

/* Into the last row, from a column on. After the `exact` ones, which are edges or times, reals are
 * rounded to single precision: that prints briefly, and is far finer than any error here. */
static void put(const cornu_table *table, size_t first, const double *values, size_t count,
                size_t exact)
{
    for (size_t i = 0; i < count; i++) {
        const cn_column *column = &table->columns[first + i];
        if (column->type == CORNU_COLUMN_INTEGER)
            column->integers[table->rows - 1] = (int64_t)values[i];
        else
            column->reals[table->rows - 1] = i < exact ? values[i] : (float)values[i];
    }
}

/* The last two values are edges. */
static void put_period(const cornu_table *table, size_t first, const double *values, bool has_time)
{
    const size_t figures = PERIOD_COLUMNS - 2 - !has_time;
    put(table, first, values + !has_time, figures, has_time);
    put(table, first + figures, values + PERIOD_COLUMNS - 2, 2, 2);
}

static void put_bin(const cornu_table *table, const cn_size_distribution *sizes,
                    const cn_size_cell *cell)
{
    const cn_size_bins *bins = &sizes->tally->bins;
    const cn_bin_volume *volume = &sizes->volume->bins[cell->bin];
    const cn_estimate concentration = cn_bin_concentration(cell, volume, sizes->frames);
    const double cm3 = sizes->frames * volume->cm3, width = cn_size_bin_width(bins, cell->bin);
    const double values[] = {bins->edges[cell->bin],
                             bins->edges[cell->bin + 1],
                             cell->sums[0],
                             cm3,
                             concentration.value,
                             sqrt(fmax(cell->sums[0], 1)),
                             cm3 * volume->error,
                             concentration.error,
                             concentration.value / width,
                             concentration.error / width,
                             cn_bin_water_content(cell, volume, sizes->frames),
                             volume->efficiency,
                             cell->misshapen};
    _Static_assert(CN_COUNT(values) == BIN_COLUMNS, "a value for each column");
    put(table, 0, values, BIN_COLUMNS, 2);
}

/* So that three steps of 0.1 s print as 0.3. */
static double tidy(double value)
{
    char digits[32];
    return cn_parse_number(cn_format(digits, sizeof digits, "%.14g", value), &(const char *){NULL});
}

cornu_status cn_size_tables_add(cornu_table *const tables[2], const cn_size_distribution *sizes,
                                cn_error *error)
{
    const cn_size_summary summary =
        cn_size_summary_of(sizes->cells, sizes->cell_count, sizes->volume, sizes->frames);
    const bool has_time = !isnan(sizes->start_s);
    const cn_estimate figures[] = {summary.concentration, summary.d10, summary.d32, summary.mvd,
                                   summary.water_content};
    double values[PERIOD_COLUMNS] = {has_time ? tidy(sizes->start_s) : 0, sizes->frames,
                                     summary.count};
    _Static_assert(5 + 2 * CN_COUNT(figures) == PERIOD_COLUMNS, "a value for each column");
    for (size_t i = 0; i < CN_COUNT(figures); i++) {
        values[3 + 2 * i] = figures[i].value;
        values[4 + 2 * i] = figures[i].error;
    }
    const cn_interval covered = cn_sample_volume_range(sizes->volume, sizes->tally);
    values[PERIOD_COLUMNS - 2] = covered.low;
    values[PERIOD_COLUMNS - 1] = covered.high;
    cornu_table *bins = tables[CN_BINS_PORT], *totals = tables[CN_SUMMARY_PORT];
    if (totals) {
        CN_TRY(cn_table_resize(totals, totals->rows + 1, error));
        put_period(totals, 0, values, has_time);
    }
    int first = 0, end = 0;
    cn_size_tally_span(sizes->tally, &first, &end);
    size_t next = 0;
    for (int bin = first; bin < end; bin++) {
        while (next < sizes->cell_count && sizes->cells[next].bin < bin)
            next++;
        const bool is_occupied = next < sizes->cell_count && sizes->cells[next].bin == bin;
        CN_TRY(cn_table_resize(bins, bins->rows + 1, error));
        put_bin(bins, sizes, is_occupied ? &sizes->cells[next] : &(cn_size_cell){.bin = bin});
        put_period(bins, BIN_COLUMNS, values, has_time);
    }
    return CORNU_OK;
}
