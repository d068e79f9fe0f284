#include "holo/sizes/recovery.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "holo/contrast.h"
#include "holo/sizes/disturbance.h"
#include "holo/sizes/likeness.h"
#include "operation/operation.h"

#include <math.h>
#include <stdlib.h>

/* Every bin gets this many particles, and frames that differ must be met in a few trials. */
enum { FEWEST_IN_A_BIN = 16, FEWEST_TRIALS = 8 };

/* Without a limit from the user, there are trials enough for this many particles, or this many. */
enum { USUAL_PARTICLES = 1000, USUAL_TRIALS = 100 };

enum { MOST_IN_A_TRIAL = 256 };

/* A bin is done when its volume's error is this share of its counting error, or this small. */
static const double ERROR_RATIO = 0.5, FINEST_ERROR = 0.01;

/* So that a bin whose particles are seldom found does not take all the trials. */
static const double GREATEST_NEED = 3;

/* Of the frame's area. With more shadow, the added particles would hide each other. */
static const double MOST_SHADOW = 0.005;

/* In reaches of an added particle. A row that is nearer may be a fragment of it. */
static const double CLEARANCE = 2;

/* Its multiples fill an interval evenly, however many are taken. */
static const double GOLDEN_SECTION = 0.6180339887498949;

typedef struct bin_score {
    double added, found, stayed;
    double waiting; /* in the trial that is being made up */
} bin_score;

typedef struct recovery {
    cn_step *step;
    const cn_size_tally *tally;
    const cn_specimen *specimen;
    const cn_sample_volume *volume;
    cn_detector detector;
    cn_likeness likeness;
    uint64_t seed;
    int first_bin, end_bin;
    bin_score scores[CN_MOST_SIZE_BINS];
    cn_point batch[MOST_IN_A_TRIAL];
    cn_injected *particles;
    size_t count;
    cn_place_counts places;      /* of those that were found */
    cn_detections with, without; /* the added particles */
    size_t index_without;
    cn_disturbance disturbance;
} recovery;

static size_t usable_frames(const cn_origin *origin)
{
    return origin->count - origin->skipped_count;
}

/* With this many more, a frame is about as crowded as it was. */
static size_t few_beside_own(const recovery *self)
{
    return self->tally->rows / usable_frames(self->step->origin) / 8;
}

/* The threshold method chooses its level by what the frame holds, and so gets fewer. */
static size_t batch_size(const recovery *self)
{
    const cn_origin *origin = self->step->origin;
    const size_t *shape = self->detector.inputs.images[CN_HOLOGRAM_PORT]->shape;
    const bool has_level =
        cn_choice_find("threshold", cn_step_value(&origin->operation->step, "method")->text) == 0;
    const size_t fewest = has_level ? 1 : CN_MAX(shape[CORNU_WIDTH] * shape[CORNU_HEIGHT] >> 17, 4);
    return CN_MIN(CN_MAX(few_beside_own(self), fewest), MOST_IN_A_TRIAL);
}

/* How much one more particle would lessen the bin's error, against its counting error; 0 if it is
 * done. Both losses and wrong sizes must be known, so it goes by the particles that stay in it. */
static double need_of(const recovery *self, int bin)
{
    const bin_score *score = &self->scores[bin];
    const double added = score->added + score->waiting, count = self->tally->whole[bin].sums[0];
    if (!self->volume->bins[bin].is_usable)
        return 0;
    if (added < FEWEST_IN_A_BIN)
        return 1e6 / (1 + added);
    const double share = (score->found + 2) / (score->added + 4);
    const double kept = (score->stayed + 2) / (score->added + 4);
    const double variance = cn_efficiency_variance(fmax(kept * (added + 4) - 2, 0), added);
    const double wanted = fmax(ERROR_RATIO / sqrt(fmax(count, 1)), FINEST_ERROR);
    const bool is_done = count == 0 || share < CN_LEAST_EFFICIENCY || variance <= wanted * wanted;
    return is_done ? 0 : fmin(variance / (wanted * wanted), GREATEST_NEED) / added;
}

/* Among first <= bin < end. -1 if all are done, unless one is `forced`: then that with the fewest
 * particles. */
static int neediest_among(const recovery *self, int first, int end, bool is_forced)
{
    int best = -1;
    double most = 0;
    for (int bin = CN_MAX(first, self->first_bin); bin < CN_MIN(end, self->end_bin); bin++) {
        const bin_score *score = &self->scores[bin];
        const bool can_take = is_forced && self->volume->bins[bin].is_usable;
        const double need =
            need_of(self, bin) + (can_take ? 1e-9 / (1 + score->added + score->waiting) : 0);
        if (need > most) {
            most = need;
            best = bin;
        }
    }
    return best;
}

static int neediest_bin(const recovery *self, bool is_forced)
{
    return neediest_among(self, self->first_bin, self->end_bin, is_forced);
}

/* A bin's diameters are spread evenly over it, and its places are random. */
static cn_point draw_particle(const recovery *self, int bin, size_t number)
{
    const cn_size_bins *bins = &self->tally->bins;
    const double turn = self->scores[bin].added + self->scores[bin].waiting;
    const double share =
        fmod(cn_random_share(self->seed, (uint64_t)bin) + turn * GOLDEN_SECTION, 1);
    cn_point particle = {.diameter = bins->edges[bin] + share * cn_size_bin_width(bins, bin)};
    cn_count_region_draw(&self->tally->region, cn_size_bin_middle(bins, bin),
                         cn_random_bits(self->seed, CN_MOST_SIZE_BINS + number), particle.at);
    return particle;
}

/* Where the batch is not few beside the frame's own, its large particles would hide its small ones.
 * It then keeps to three neighbouring bins. */
static cn_points make_batch(recovery *self, int trial, size_t size)
{
    const int lead = neediest_bin(self, true);
    const int spread = size > few_beside_own(self) ? 1 : CN_MOST_SIZE_BINS;
    const cn_count_region *region = &self->tally->region;
    cn_points batch = {self->batch, 0};
    double room = MOST_SHADOW * 4 * region->half[0] * region->half[1];
    while (batch.count < size && room > 0) {
        const int bin = neediest_among(self, lead - spread, lead + spread + 1, true);
        const cn_point particle = draw_particle(self, bin, self->count + batch.count);
        const double shadow = particle.diameter * cn_magnification(&region->optics, particle.at[2]);
        room -= CN_PI / 4 * shadow * shadow;
        self->scores[bin].waiting++;
        self->particles[self->count + batch.count] =
            (cn_injected){trial, bin, (float)particle.diameter, NAN};
        batch.items[batch.count++] = particle;
    }
    return batch;
}

/* The rows near a particle, at any depth, that would be counted. */
typedef struct neighbours {
    int count;
    const cn_point *likeliest;
} neighbours;

static double mismatch(const recovery *self, const cn_point *particle, const cn_point *row)
{
    return fabs(log(row->diameter / particle->diameter)) +
           !cn_detector_agrees(&self->detector, particle, row);
}

static bool is_taken(const recovery *self, cn_points batch, const cn_point *particle,
                     const cn_point *row)
{
    for (const cn_point *other = batch.items; other < batch.items + batch.count; other++)
        if (other != particle && cn_detector_agrees(&self->detector, other, row) &&
            mismatch(self, other, row) < mismatch(self, particle, row))
            return true;
    return false;
}

static cornu_status find_neighbours(const recovery *self, const cn_detections *found,
                                    cn_points batch, const cn_point *particle, neighbours *near)
{
    cn_row_flags flags;
    CN_TRY(cn_row_flags_of(found->table, cn_step_value(self->step, "shapes")->choice, &flags,
                           self->step->error));
    const double reach = cn_detector_reach(&self->detector, particle);
    *near = (neighbours){0};
    for (size_t i = 0; i < found->points.count; i++) {
        const cn_point *row = &found->points.items[i];
        if (hypot(row->at[0] - particle->at[0], row->at[1] - particle->at[1]) > reach ||
            !(row->diameter > 0) || cn_row_is_at_edge(&flags, row->row) ||
            cn_row_is_misshapen(&flags, row->row) || is_taken(self, batch, particle, row))
            continue;
        if (near->count++ == 0 ||
            mismatch(self, particle, row) < mismatch(self, particle, near->likeliest))
            near->likeliest = row;
    }
    return CORNU_OK;
}

static cornu_status detect_without(recovery *self)
{
    if (self->without.table && self->index_without == self->detector.index)
        return CORNU_OK;
    self->index_without = self->detector.index;
    return cn_detector_run(&self->detector, (cn_points){0}, &self->without);
}

/* A row of the wrong depth or size is counted in the user's table, and so counts here. But it may
 * be one of the frame's own, which only a detection without the added particles can tell. */
static cornu_status find_row(recovery *self, cn_points batch, const cn_point *particle,
                             const cn_point **row)
{
    neighbours with, without;
    CN_TRY(find_neighbours(self, &self->with, batch, particle, &with));
    *row = with.likeliest;
    if (!*row || cn_detector_agrees(&self->detector, particle, *row))
        return CORNU_OK;
    CN_TRY(detect_without(self));
    CN_TRY(find_neighbours(self, &self->without, (cn_points){0}, particle, &without));
    *row = with.count > without.count ? *row : NULL;
    return CORNU_OK;
}

/* The rows that would be counted, and of those the ones that lie clear of the batch. */
typedef struct row_counts {
    size_t all, clear;
} row_counts;

static cornu_status count_rows(const recovery *self, const cn_detections *found, cn_points batch,
                               row_counts *counts)
{
    cn_row_flags flags;
    CN_TRY(cn_row_flags_of(found->table, cn_step_value(self->step, "shapes")->choice, &flags,
                           self->step->error));
    *counts = (row_counts){0};
    for (size_t i = 0; i < found->points.count; i++) {
        const cn_point *row = &found->points.items[i];
        if (!cn_size_tally_takes(self->tally, row, &flags))
            continue;
        bool is_clear = true;
        for (const cn_point *added = batch.items; added < batch.items + batch.count; added++)
            is_clear &= hypot(row->at[0] - added->at[0], row->at[1] - added->at[1]) >
                        CLEARANCE * cn_detector_reach(&self->detector, added);
        counts->all++;
        counts->clear += is_clear;
    }
    return CORNU_OK;
}

/* Where the frame's own rows are as many as in the table, that spares a detection. Else the table
 * is not trusted, as rows may have been taken out of it. */
static cornu_status note_disturbance(recovery *self, cn_points batch, size_t recovered)
{
    const size_t listed = self->specimen->counts[self->detector.index];
    row_counts with, without;
    CN_TRY(count_rows(self, &self->with, batch, &with));
    without = with;
    if (listed == UINT8_MAX || with.all != listed + recovered) {
        CN_TRY(detect_without(self));
        CN_TRY(count_rows(self, &self->without, batch, &without));
    }
    cn_disturbance_add(&self->disturbance, batch.count, without.clear, with.clear);
    return CORNU_OK;
}

static cornu_status run_trial(recovery *self, int trial, size_t size)
{
    const cn_origin *origin = self->step->origin;
    const double place = fmod(cn_random_share(~self->seed, 0) + trial * GOLDEN_SECTION, 1);
    const size_t rank = (size_t)(place * (double)usable_frames(origin));
    CN_TRY(cn_detector_load(&self->detector, cn_origin_usable(origin, rank)));
    const cn_points batch = make_batch(self, trial, size);
    CN_TRY(cn_detector_run(&self->detector, batch, &self->with));
    size_t recovered = 0;
    for (size_t i = 0; i < batch.count; i++) {
        cn_injected *particle = &self->particles[self->count++];
        bin_score *score = &self->scores[particle->bin];
        const cn_point *row = NULL;
        CN_TRY(find_row(self, batch, &batch.items[i], &row));
        particle->measured = row ? (float)row->diameter : NAN;
        cn_place_counts_add(&self->places, self->tally, batch.items[i].at, particle->measured);
        score->waiting--;
        score->added++;
        score->found += row != NULL;
        score->stayed += cn_size_bin_of(&self->tally->bins, particle->measured) == particle->bin;
        recovered += cn_size_bin_of(&self->tally->bins, particle->measured) >= 0;
    }
    return note_disturbance(self, batch, recovered);
}

static cornu_status run_trials(recovery *self)
{
    const cn_specimen *specimen = self->specimen;
    cn_step *step = self->step;
    CN_TRY(cn_detector_start(&self->detector, step, specimen));
    CN_TRY(cn_match_particles(&self->detector, specimen, &self->likeness));
    const cn_value *limit = cn_step_value(step, "trials");
    const size_t size = batch_size(self);
    const int most =
        limit->known ? (int)limit->number : CN_MAX(USUAL_PARTICLES / (int)size, USUAL_TRIALS);
    self->particles = malloc((size_t)most * size * sizeof *self->particles);
    if (!self->particles)
        return cn_out_of_memory(step->error);
    int trial = 0;
    for (; trial < most && neediest_bin(self, trial < FEWEST_TRIALS) >= 0; trial++)
        CN_TRY(run_trial(self, trial, size));
    if (!limit->known)
        cn_step_resolve(step, "trials", (cn_value){.parts = 1, .number = trial});
    const cn_injection *injection = &self->detector.injection;
    const bool has_spheres = !isnan(injection->particle_index);
    cn_step_warn(step, "note: the sample volume is from %zu simulated %s %.3g in %d trials%s",
                 self->count, has_spheres ? "spheres of index" : "discs of strength",
                 has_spheres ? injection->particle_index : injection->strength, trial,
                 neediest_bin(self, false) >= 0 ? "; more trials would lessen its error" : "");
    cn_remark_on_disturbance(step, &self->disturbance);
    cn_remark_on_evenness(step, self->tally, &specimen->places, &self->places);
    return CORNU_OK;
}

cornu_status cn_recover_volume(cn_step *step, const cn_size_tally *tally,
                               const cn_specimen *specimen, cn_sample_volume *volume)
{
    recovery *self = calloc(1, sizeof *self);
    if (!self)
        return cn_out_of_memory(step->error);
    self->step = step;
    self->tally = tally;
    self->specimen = specimen;
    self->volume = volume;
    self->seed = cn_random_bits((uint64_t)cn_step_value(step, "seed")->number, 0);
    cn_size_tally_span(tally, &self->first_bin, &self->end_bin);
    const cornu_status status = neediest_bin(self, true) >= 0 ? run_trials(self) : CORNU_OK;
    for (int bin = 0; bin < tally->bins.count; bin++)
        volume->bins[bin].likeness =
            cn_likeness_error(&self->likeness, cn_size_bin_middle(&tally->bins, bin));
    if (status == CORNU_OK)
        cn_sample_volume_measure(volume, tally, self->particles, self->count,
                                 cn_disturbance_correction(&self->disturbance));
    cn_detections_clear(&self->with);
    cn_detections_clear(&self->without);
    free(self->particles);
    free(self);
    return status;
}
