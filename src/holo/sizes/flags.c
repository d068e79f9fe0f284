#include "holo/sizes/flags.h"

#include "core/points.h"

#include <math.h>

/* The threshold method's ellipse of a small round particle is up to about this long. */
static const double GREATEST_ASPECT = 1.5;

static cornu_status find(const cornu_table *table, const char *name, const cn_column **column,
                         cn_error *error)
{
    *column = cn_column_named(table, name);
    if (*column && (*column)->type == CORNU_COLUMN_TEXT && table->rows > 0)
        return cn_fail(error, CORNU_ERROR_DATA, "the column %s holds text, not numbers", name);
    return CORNU_OK;
}

/* Among the fit's rows, only a mask that is not round has an angle. */
static cornu_status find_masks(const cornu_table *table, cn_row_flags *flags, cn_error *error)
{
    static const char *const ends[2][2] = {{"left_um", "right_um"}, {"top_um", "bottom_um"}};
    const cn_column *angle = cn_column_named(table, "angle_deg");
    if (!angle || angle->type == CORNU_COLUMN_TEXT || !cn_column_named(table, "not_round"))
        return CORNU_OK;
    flags->angle = angle;
    for (int axis = 0; axis < 2; axis++)
        for (int end = 0; end < 2; end++)
            CN_TRY(find(table, ends[axis][end], &flags->box[axis][end], error));
    return CORNU_OK;
}

cornu_status cn_row_flags_of(const cornu_table *table, cn_shape_choice shapes, cn_row_flags *flags,
                             cn_error *error)
{
    *flags = (cn_row_flags){.shapes = shapes};
    CN_TRY(find_masks(table, flags, error));
    CN_TRY(find(table, "at_edge", &flags->at_edge, error));
    CN_TRY(find(table, "not_round", &flags->not_round, error));
    if (shapes != CN_ROUND_SHAPES || flags->not_round)
        return CORNU_OK;
    CN_TRY(find(table, "major_axis_um", &flags->major_axis, error));
    CN_TRY(find(table, "minor_axis_um", &flags->minor_axis, error));
    if (flags->major_axis && flags->minor_axis)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_DATA,
                   "shapes: round needs the column not_round, or major_axis_um and minor_axis_um");
}

bool cn_row_is_at_edge(const cn_row_flags *flags, size_t row)
{
    return flags->at_edge && cn_column_number(flags->at_edge, row) > 0;
}

bool cn_row_is_misshapen(const cn_row_flags *flags, size_t row)
{
    if (cn_row_is_mask(flags, row))
        return flags->shapes == CN_ROUND_SHAPES;
    if (flags->not_round)
        return flags->shapes != CN_ALL_SHAPES && cn_row_is_not_round(flags, row);
    return flags->major_axis && cn_column_number(flags->major_axis, row) >
                                    GREATEST_ASPECT * cn_column_number(flags->minor_axis, row);
}

bool cn_row_is_not_round(const cn_row_flags *flags, size_t row)
{
    return cn_row_is_mask(flags, row) ||
           (flags->not_round && cn_column_number(flags->not_round, row) > 0);
}

bool cn_row_is_mask(const cn_row_flags *flags, size_t row)
{
    return flags->angle && isfinite(cn_column_number(flags->angle, row));
}

cn_extent cn_row_extent(const cn_row_flags *flags, const cn_point *particle)
{
    cn_extent extent = cn_ball_extent(particle->diameter);
    if (!cn_row_is_mask(flags, particle->row))
        return extent;
    for (int axis = 0; axis < 2; axis++)
        for (int end = 0; end < 2; end++) {
            const cn_column *column = flags->box[axis][end];
            const double place = column ? cn_column_number(column, particle->row) : NAN;
            if (isfinite(place))
                extent.sides[axis][end] = fabs(place - particle->at[axis]);
        }
    return extent;
}
