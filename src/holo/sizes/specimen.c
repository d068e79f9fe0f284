#include "holo/sizes/specimen.h"

#include "core/arithmetic.h"

void cn_specimen_note_row(cn_specimen *specimen, size_t index, const cn_point *row)
{
    specimen->rows++;
    specimen->end_index = CN_MAX(specimen->end_index, index + 1);
    int which = 0;
    while (which < specimen->witness_count && specimen->witnesses[which].index != index)
        which++;
    if (which == CN_WITNESS_FRAMES)
        return;
    cn_witness *witness = &specimen->witnesses[which];
    specimen->witness_count = CN_MAX(specimen->witness_count, which + 1);
    witness->index = index;
    if (witness->rows < CN_WITNESS_ROWS)
        witness->first_rows[witness->rows] = *row;
    witness->rows++;
}
