/* Which rows of a detection are fit to be counted. The same rule serves for the user's particles
 * and for the simulated ones, so that the sample volume makes up for what it drops. */
#ifndef CN_HOLO_SIZES_FLAGS_H
#define CN_HOLO_SIZES_FLAGS_H

#include "core/table.h"
#include "holo/sizes/region.h"

#define CN_SHAPE_CHOICES "unflagged|round|all"
typedef enum cn_shape_choice {
    CN_UNFLAGGED_SHAPES,
    CN_ROUND_SHAPES,
    CN_ALL_SHAPES
} cn_shape_choice;

/* The columns that the rule reads; NULL for those that the table lacks or it does not need. */
typedef struct cn_row_flags {
    const cn_column *at_edge, *not_round, *major_axis, *minor_axis;
    const cn_column *angle, *box[2][2]; /* the box's low and high ends along x and y */
    cn_shape_choice shapes;
} cn_row_flags;

/* Fails for a column of text, and where round shapes are asked for but cannot be told. */
cornu_status cn_row_flags_of(const cornu_table *table, cn_shape_choice shapes, cn_row_flags *flags,
                             cn_error *error);

bool cn_row_is_at_edge(const cn_row_flags *flags, size_t row);
bool cn_row_is_misshapen(const cn_row_flags *flags, size_t row);

/* Flagged as such, or a mask; whether it is left out or not. */
bool cn_row_is_not_round(const cn_row_flags *flags, size_t row);

/* A mask that is not round, whose diameter, that of equal area, is right all the same. A round one
 * passes for a disc here. */
bool cn_row_is_mask(const cn_row_flags *flags, size_t row);

/* That of a mask's box, where the table has it, and otherwise that of a ball. */
cn_extent cn_row_extent(const cn_row_flags *flags, const cn_point *particle);

#endif
