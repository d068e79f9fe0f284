#include "holo/sizes/tally.h"

#include <stdlib.h>

static void join(cn_size_cell *cell, const cn_size_cell *other)
{
    for (int power = 0; power < CN_SIZE_POWERS; power++)
        cell->sums[power] += other->sums[power];
    cell->misshapen += other->misshapen;
}

/* The sums settle ties, so that they are added in the same order on every system. */
static int by_period_and_bin(const void *first, const void *second)
{
    const cn_size_cell *a = first, *b = second;
    if (a->period != b->period)
        return a->period < b->period ? -1 : 1;
    return a->bin != b->bin ? a->bin - b->bin
                            : (a->sums[1] > b->sums[1]) - (a->sums[1] < b->sums[1]);
}

void cn_size_tally_sort(cn_size_tally *tally)
{
    cn_size_cell *cells = tally->cells;
    if (tally->cell_count == 0)
        return;
    qsort(cells, tally->cell_count, sizeof *cells, by_period_and_bin);
    size_t last = 0;
    for (size_t i = 1; i < tally->cell_count; i++)
        if (cells[i].period == cells[last].period && cells[i].bin == cells[last].bin)
            join(&cells[last], &cells[i]);
        else
            cells[++last] = cells[i];
    tally->cell_count = last + 1;
}

/* Each row is a cell of its own until room runs out, so rows may come in any order. */
static cornu_status make_room(cn_size_tally *tally, cn_error *error)
{
    enum { LEAST_CAPACITY = 1024 };
    if (tally->cell_count < tally->capacity)
        return CORNU_OK;
    cn_size_tally_sort(tally);
    if (2 * tally->cell_count < tally->capacity)
        return CORNU_OK;
    const size_t capacity = 2 * tally->cell_count + LEAST_CAPACITY;
    cn_size_cell *cells = realloc(tally->cells, capacity * sizeof *cells);
    if (!cells)
        return cn_out_of_memory(error);
    tally->cells = cells;
    tally->capacity = capacity;
    return CORNU_OK;
}

static void add_weight(cn_size_tally *tally, int bin, cn_extent extent, bool is_mask)
{
    const cn_count_region *region = &tally->region;
    const double own = is_mask ? cn_count_region_volume(region, extent) : 0;
    const double weight =
        own > 0 ? cn_count_region_volume(region, cn_ball_extent(extent.diameter)) / own : 1;
    tally->weights[bin][0] += weight;
    tally->weights[bin][1] += weight * weight;
}

static bool lies_inside(const cn_size_tally *tally, const cn_point *particle,
                        const cn_row_flags *flags)
{
    return cn_size_bin_of(&tally->bins, particle->diameter) >= 0 &&
           cn_count_region_holds(&tally->region, particle->at, cn_row_extent(flags, particle)) &&
           !cn_row_is_at_edge(flags, particle->row);
}

bool cn_size_tally_takes(const cn_size_tally *tally, const cn_point *particle,
                         const cn_row_flags *flags)
{
    return lies_inside(tally, particle, flags) && !cn_row_is_misshapen(flags, particle->row);
}

cornu_status cn_size_tally_add(cn_size_tally *tally, size_t period, const cn_point *particle,
                               const cn_row_flags *flags, bool *is_counted, cn_error *error)
{
    cn_size_cell cell = {period, cn_size_bin_of(&tally->bins, particle->diameter)};
    const cn_extent extent = cn_row_extent(flags, particle);
    const bool is_inside = lies_inside(tally, particle, flags);
    const bool is_misshapen = cn_row_is_misshapen(flags, particle->row);
    tally->rows++;
    tally->unbinned += cell.bin < 0;
    tally->outside += cell.bin >= 0 && !is_inside;
    tally->misshapen += is_inside && is_misshapen;
    tally->counted += is_inside && !is_misshapen;
    tally->counted_not_round +=
        is_inside && !is_misshapen && cn_row_is_not_round(flags, particle->row);
    if (is_counted)
        *is_counted = is_inside && !is_misshapen;
    if (!is_inside)
        return CORNU_OK;
    if (!is_misshapen)
        add_weight(tally, cell.bin, extent, cn_row_is_mask(flags, particle->row));
    cell.misshapen = is_misshapen;
    cell.sums[0] = !is_misshapen;
    /* In the detection's own precision, so that a table gives the same sums after a CSV file. */
    for (int power = 1; power < CN_SIZE_POWERS; power++)
        cell.sums[power] = cell.sums[power - 1] * (float)particle->diameter;
    CN_TRY(make_room(tally, error));
    tally->cells[tally->cell_count++] = cell;
    join(&tally->whole[cell.bin], &cell);
    tally->whole[cell.bin].bin = cell.bin;
    return CORNU_OK;
}

void cn_size_tally_span(const cn_size_tally *tally, int *first, int *end)
{
    *first = 0;
    *end = tally->bins.count;
    while (tally->bins.is_automatic && *end > 0 && tally->whole[*end - 1].sums[0] == 0)
        --*end;
    while (tally->bins.is_automatic && *first < *end && tally->whole[*first].sums[0] == 0)
        ++*first;
}
