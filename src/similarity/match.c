/* The operation `match`: SURF key points of the reference, and where each image has them. */
#include "similarity/intake.h"
#include "similarity/match_picture.h"

#include <stdlib.h>

enum { MATCHES_PORT, PICTURE_PORT };

typedef struct matcher {
    cn_intake intake;
    cn_surf *surf;
    cn_match_picture picture;
} matcher;

static cornu_status check(cn_step *step)
{
    return CN_HAS_SURF ? CORNU_OK
                       : cn_fail(step->error, CORNU_ERROR_USAGE,
                                 "this build has no SURF; build it with -DCORNU_SURF=ON");
}

static cornu_status prepare(cn_step *step, void *state)
{
    matcher *self = state;
    self->surf = cn_surf_create(step->device, cn_surf_options_of(step));
    return self->surf ? CORNU_OK : cn_out_of_memory(step->error);
}

static cornu_status give_rows(cn_step *step, cn_matches matches)
{
    static const cn_column_spec columns[] = {
        {"x1_px", CORNU_COLUMN_REAL},    {"y1_px", CORNU_COLUMN_REAL},
        {"x2_px", CORNU_COLUMN_REAL},    {"y2_px", CORNU_COLUMN_REAL},
        {"distance", CORNU_COLUMN_REAL}, {"frame", CORNU_COLUMN_INTEGER}};
    cornu_table *table;
    CN_TRY(cn_step_output_table(step, MATCHES_PORT, columns, CN_COUNT(columns), &table));
    CN_TRY(cn_table_resize(table, (size_t)matches.count, step->error));
    const cn_column *cells = table->columns;
    const cn_frame_metadata reference = cn_step_metadata(step, 1);
    const cn_corner first = cn_corner_of(&reference), second = cn_corner_of(&step->metadata);
    for (int row = 0; row < matches.count; row++) {
        const cn_match *match = &matches.items[row];
        cells[0].reals[row] = match->x[CN_REFERENCE] + (float)first.x;
        cells[1].reals[row] = match->y[CN_REFERENCE] + (float)first.y;
        cells[2].reals[row] = match->x[CN_COMPARED] + (float)second.x;
        cells[3].reals[row] = match->y[CN_COMPARED] + (float)second.y;
        cells[4].reals[row] = match->distance;
        cells[5].integers[row] = (int64_t)step->metadata.frame;
    }
    return CORNU_OK;
}

static cornu_status process(cn_step *step, void *state)
{
    matcher *self = state;
    const cn_byte_image *images = self->intake.images;
    cn_matches matches;
    CN_TRY(cn_take_images(step, &self->intake));
    if (!self->intake.is_learnt)
        CN_TRY(cn_surf_find(self->surf, CN_REFERENCE, images[CN_REFERENCE], step->error));
    CN_TRY(cn_surf_find(self->surf, CN_COMPARED, images[CN_COMPARED], step->error));
    CN_TRY(cn_surf_match(self->surf, &matches, step->error));
    if (!self->intake.is_learnt && matches.keypoints[CN_REFERENCE] == 0)
        cn_step_warn(step, "the reference has no key points; it is too small or plain, or needs a "
                           "lower threshold");
    self->intake.is_learnt = true;
    CN_TRY(give_rows(step, matches));
    if (!cn_step_wants(step, PICTURE_PORT))
        return CORNU_OK;
    return cn_draw_matches(step, PICTURE_PORT, images, matches, &self->picture);
}

static void release(void *state)
{
    matcher *self = state;
    cn_surf_release(self->surf);
    free(self->picture.memory);
}

// clang-format off
const cornu_descriptor cn_similarity_match = {
    .name = "match",
    .summary = "Find the reference's key points in other images",
    .help = "Gives a row for each match of SURF key points: its place in the reference (x1_px, "
            "y1_px) and in the image (x2_px, y2_px), with (0, 0) at the centre of the first "
            "pixel. Matches pass the ratio test and share no point. They are not checked against "
            "any geometry, so some are false.",
    .example = "cornu match left.png right.png -o matches.csv --picture matches.png",
    .reach = CN_REACH_FRAME,
    .takes_pictures = true,
    .inputs = (const cornu_field[]){CN_SIMILARITY_INPUTS, {0}},
    .outputs = (const cornu_field[]){
        {.name = "matches", .type = CN_TABLE, .help = "The matches"},
        {.name = "picture", .type = CN_IMAGE,
         .help = "Both images side by side, with a ring at each match and lines for a sample"},
        {0}},
    .parameters = (const cornu_field[]){CN_SIMILARITY_PARAMETERS, {0}},
    .state_size = sizeof(matcher),
    .check = check,
    .prepare = prepare,
    .process = process,
    .release = release,
};
// clang-format on
