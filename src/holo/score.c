/* The operation `holo.score`: how well detections agree with the truth. */
#include "core/nearest.h"
#include "holo/optics.h"

#include <math.h>
#include <stdlib.h>

enum { FOUND_PORT, TRUTH_PORT };
enum { CLAIMS_PER_PARTICLE = 8 };

/* A detection within reach of a true particle. */
typedef struct claim {
    double distance2;
    int32_t detection, particle;
} claim;

typedef struct scorer {
    cornu_table *detections;
    cn_points found, truth;
    cn_site *sites;
    claim *claims;
    bool *used; /* detections, then particles */
    int64_t matched;
    double xy_error, z_error, diameter_error; /* sums */
} scorer;

static cornu_status process(cn_step *step, void *state)
{
    scorer *self = state;
    return cn_table_append(&self->detections, cn_step_input_table(step, FOUND_PORT), step->error);
}

static int nearest_first(const void *first, const void *second)
{
    const claim *a = first, *b = second;
    if (a->distance2 != b->distance2)
        return a->distance2 < b->distance2 ? -1 : 1;
    return a->detection != b->detection ? a->detection - b->detection : a->particle - b->particle;
}

static size_t list_claims(scorer *self, const cn_optics *optics, cn_points found, cn_points truth)
{
    const cn_tree tree = cn_tree_of_points(self->sites, found);
    size_t count = 0;
    for (size_t i = 0; i < truth.count; i++) {
        const double d = truth.items[i].diameter;
        const double pixel = optics->pixel / cn_magnification(optics, truth.items[i].at[2]);
        const double across = fmax(d / 2, 2 * pixel);
        const double scale[] = {1 / across, 1 / across,
                                1 / fmax(5 * d, d * d / optics->wavelength)};
        cn_neighbour near[CLAIMS_PER_PARTICLE];
        const int within =
            cn_tree_nearest(&tree, truth.items[i].at, scale, 1, CLAIMS_PER_PARTICLE, near);
        for (int j = 0; j < within; j++)
            self->claims[count++] = (claim){near[j].distance2, near[j].index, (int32_t)i};
    }
    qsort(self->claims, count, sizeof(claim), nearest_first);
    return count;
}

static void score_frame(scorer *self, const cn_optics *optics, cn_points found, cn_points truth)
{
    bool *found_used = self->used + (found.items - self->found.items);
    bool *truth_used = self->used + self->found.count + (truth.items - self->truth.items);
    const size_t count = list_claims(self, optics, found, truth);
    for (const claim *pair = self->claims; pair < self->claims + count; pair++) {
        if (found_used[pair->detection] || truth_used[pair->particle])
            continue;
        found_used[pair->detection] = truth_used[pair->particle] = true;
        const cn_point *seen = &found.items[pair->detection], *real = &truth.items[pair->particle];
        self->matched++;
        self->xy_error += hypot(seen->at[0] - real->at[0], seen->at[1] - real->at[1]);
        self->z_error += fabs(seen->at[2] - real->at[2]);
        self->diameter_error += fabs(seen->diameter - real->diameter);
    }
}

static cornu_status give_score(cn_step *step, const scorer *self)
{
    static const cn_column_spec columns[] = {
        {"true", CORNU_COLUMN_INTEGER},    {"found", CORNU_COLUMN_INTEGER},
        {"false", CORNU_COLUMN_INTEGER},   {"xy_error_um", CORNU_COLUMN_REAL},
        {"z_error_um", CORNU_COLUMN_REAL}, {"diameter_error_um", CORNU_COLUMN_REAL}};
    cornu_table *score;
    CN_TRY(cn_step_output_table(step, 0, columns, CN_COUNT(columns), &score));
    CN_TRY(cn_table_resize(score, 1, step->error));
    const int64_t counts[] = {(int64_t)self->truth.count, self->matched,
                              (int64_t)self->found.count - self->matched};
    const double sums[] = {self->xy_error, self->z_error, self->diameter_error};
    for (int i = 0; i < 3; i++) {
        score->columns[i].integers[0] = counts[i];
        score->columns[3 + i].reals[0] = (float)(sums[i] / (double)self->matched);
    }
    return CORNU_OK;
}

static cornu_status flush(cn_step *step, void *state)
{
    scorer *self = state;
    if (!cn_step_has_input(step, TRUTH_PORT))
        return cn_fail(step->error, CORNU_ERROR_USAGE, "truth: give the table of true particles");
    if (self->detections)
        CN_TRY(cn_points_read(self->detections, CN_NEEDS_Z, &self->found, step->error));
    const cornu_status status =
        cn_points_read(cn_step_input_table(step, TRUTH_PORT), CN_NEEDS_Z | CN_NEEDS_DIAMETER,
                       &self->truth, step->error);
    if (status != CORNU_OK)
        return cn_fail(step->error, status, "truth: %s", step->error->message);
    self->sites = calloc(self->found.count + 1, sizeof *self->sites);
    self->claims = calloc(self->truth.count + 1, CLAIMS_PER_PARTICLE * sizeof *self->claims);
    self->used = calloc(self->found.count + self->truth.count + 1, sizeof *self->used);
    if (!self->sites || !self->claims || !self->used)
        return cn_out_of_memory(step->error);

    const cn_optics optics = cn_optics_of(step);
    for (size_t first = 0; first < self->found.count;) {
        const int64_t frame = self->found.items[first].frame;
        const cn_points found = cn_points_in_frame(&self->found, frame);
        score_frame(self, &optics, found, cn_points_in_frame(&self->truth, frame));
        first += found.count;
    }
    return give_score(step, self);
}

static void release(void *state)
{
    scorer *self = state;
    cornu_table_release(self->detections);
    free(self->found.items);
    free(self->truth.items);
    free(self->sites);
    free(self->claims);
    free(self->used);
}

// clang-format off
const cornu_descriptor cn_holo_score = {
    .name = "holo.score",
    .summary = "Compare detected particles with the truth",
    .help = "A detection is right when it lies in an ellipsoid round a true particle of diameter "
            "d: d/2 or two pixels across the beam, and 5 d or d squared over the wavelength along "
            "it, whichever is more. Each particle takes one detection, the nearest; the others "
            "are false. The errors are mean distances over the right ones.",
    .example = "cornu holo score found.csv --truth hologram.truth.csv --wavelength 632.8nm "
               "--pixel 0.75um",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){
        {.name = "particles", .type = CN_TABLE, .use = CN_REQUIRED, .help = "The detections"},
        {.name = "truth", .type = CN_TABLE, .use = CN_CONSTANT, .help = "The true particles"},
        {0}},
    .outputs = (const cornu_field[]){
        {.name = "score", .type = CN_TABLE, .help = "One row of counts and mean errors"},
        {0}},
    .parameters = (const cornu_field[]){CN_LIGHT_PARAMETERS, {0}},
    .state_size = sizeof(scorer),
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
