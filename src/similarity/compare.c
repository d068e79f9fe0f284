/* The operation `compare`: the two-part metric, and the decision. */
#include "similarity/histogram.h"
#include "similarity/intake.h"
#include "similarity/metric.h"

typedef struct comparison {
    cn_intake intake;
    cn_comparer *comparer;
    cn_colour_counts shared[CN_SIDES];
} comparison;

/* A distance above the first, of which less than the second's share is left with shared bins, is
 * that of flat colours which crossed the edge of a bin. */
static const double LEAST_EDGE_DISTANCE = 0.2, MOST_SHARE_LEFT = 1.0 / 3;

static cornu_status prepare(cn_step *step, void *state)
{
    comparison *self = state;
    return cn_comparer_create_with(step->device, cn_surf_options_of(step), &self->comparer,
                                   step->error);
}

static cornu_status give_row(cn_step *step, cn_similarity found)
{
    static const cn_column_spec columns[] = {{"frame", CORNU_COLUMN_INTEGER},
                                             {"histogram_distance", CORNU_COLUMN_REAL},
                                             {"keypoint_ratio", CORNU_COLUMN_REAL},
                                             {"similar", CORNU_COLUMN_INTEGER, .is_flag = true},
                                             {"reference_keypoints", CORNU_COLUMN_INTEGER},
                                             {"keypoints", CORNU_COLUMN_INTEGER},
                                             {"matches", CORNU_COLUMN_INTEGER}};
    cornu_table *table;
    CN_TRY(cn_step_output_table(step, 0, columns, CN_COUNT(columns), &table));
    CN_TRY(cn_table_resize(table, 1, step->error));
    const cn_column *cells = table->columns;
    *cells[0].integers = (int64_t)step->metadata.frame;
    *cells[1].reals = found.histogram_distance;
    *cells[2].reals = found.keypoint_ratio;
    *cells[3].integers = cn_is_similar(found, cn_step_value(step, "max_distance")->number,
                                       cn_step_value(step, "min_ratio")->number);
    *cells[4].integers = found.reference_keypoints;
    *cells[5].integers = found.keypoints;
    *cells[6].integers = found.matches;
    return CORNU_OK;
}

static cornu_status discount_edges(cn_step *step, comparison *self, double *distance)
{
    if (*distance <= LEAST_EDGE_DISTANCE)
        return CORNU_OK;
    CN_TRY(cn_share_colours(step->device, self->intake.images[CN_COMPARED],
                            &self->shared[CN_COMPARED], step->error));
    const double left =
        cn_bhattacharyya_distance(&self->shared[CN_REFERENCE], &self->shared[CN_COMPARED]);
    *distance = left < MOST_SHARE_LEFT * *distance ? left : *distance;
    return CORNU_OK;
}

static cornu_status process(cn_step *step, void *state)
{
    comparison *self = state;
    const cn_byte_image *images = self->intake.images;
    CN_TRY(cn_take_images(step, &self->intake));
    if (!self->intake.is_learnt) {
        CN_TRY(cn_comparer_set(self->comparer, images[CN_REFERENCE], step->error));
        CN_TRY(cn_share_colours(step->device, images[CN_REFERENCE], &self->shared[CN_REFERENCE],
                                step->error));
    }
    self->intake.is_learnt = true;
    cn_similarity found;
    CN_TRY(cn_comparer_compare(self->comparer, images[CN_COMPARED], &found, step->error));
    CN_TRY(discount_edges(step, self, &found.histogram_distance));
    return give_row(step, found);
}

static void release(void *state)
{
    comparison *self = state;
    cn_comparer_release(self->comparer);
}

// clang-format off
const cornu_descriptor cn_similarity_compare = {
    .name = "compare",
    .summary = "Say how alike images are, by their colours and key points",
    .help = "Gives a row for each image. histogram_distance is 0 for the reference's colours and "
            "1 for none in common. keypoint_ratio is the share of the reference's SURF key points "
            "that are found again. An image is similar when both are within their limits.\n"
            "Sizes and pixel types may differ. If the reference has no key points, the ratio is 1 "
            "for an image without any, and else 0.",
    .example = "cornu compare before.png after.png --json\n"
               "cornu compare first.png frames/ --min-ratio 0.5 -o similarity.csv",
    .reach = CN_REACH_FRAME,
    .takes_pictures = true,
    .inputs = (const cornu_field[]){CN_SIMILARITY_INPUTS, {0}},
    .outputs = (const cornu_field[]){
        {.name = "similarity", .type = CN_TABLE, .help = "The metric and the decision"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "max_distance", .type = CN_REAL, .default_value = "0.2", .minimum = "0",
         .maximum = "1", .help = "The greatest histogram_distance of a similar image"},
        {.name = "min_ratio", .type = CN_REAL, .default_value = "0.2", .minimum = "0",
         .maximum = "1", .help = "The least keypoint_ratio of a similar image"},
        CN_SIMILARITY_PARAMETERS,
        {0}},
    .state_size = sizeof(comparison),
    .prepare = prepare,
    .process = process,
    .release = release,
};
// clang-format on
