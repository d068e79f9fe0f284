#include "holo/sizes/likeness.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "holo/fit/solve/shared.h"
#include "holo/sizes/lesson.h"
#include "operation/operation.h"

#include <math.h>
#include <stdlib.h>

/* The rows that the full calibration and each short one are learnt from, about. */
enum { FULL_ROWS = 320, SHORT_ROWS = 32, MOST_SHORT_LESSONS = 5 };

/* So many short lessons are enough if their sizes agree within this share. */
enum { FEWEST_SHORT_LESSONS = 3 };
static const double AGREEMENT = 0.04;

/* Fewer particles in common do not tell a scale of sizes from their own noise. */
enum { FEWEST_COMPARED = 6 };

/* Around the median lesson's index. It keeps a frame's few particles from choosing another
 * material, and leaves room for that lesson's error. */
static const double INDEX_LEEWAY = 0.05;

/* What all the lessons share cannot show in their scatter. */
static const double LEAST_ERROR = 0.015;

typedef struct short_lesson {
    cn_lesson lesson;
    int group;    /* of the frames that it was taught */
    double scale; /* the logarithm of its sizes, over another lesson's */
} short_lesson;

typedef struct school {
    cn_detector *detector;
    cn_frame_list frames;
    int groups, group_frames;
    short_lesson shorts[MOST_SHORT_LESSONS];
    int short_count;
    cn_lesson full;
} school;

static bool teaches_nothing(cornu_status status)
{
    return status == CORNU_ERROR_DATA || status == CORNU_ERROR_USAGE;
}

/* The witnesses, which are known to hold particles, and then frames spread over the rest. */
static void choose_frames(school *self, const cn_specimen *specimen)
{
    const cn_origin *origin = self->detector->step->origin;
    cn_frame_list *frames = &self->frames;
    size_t first = 0;
    for (; frames->count < specimen->witness_count; frames->count++) {
        const size_t index = specimen->witnesses[frames->count].index;
        frames->indices[frames->count] = index;
        first = CN_MAX(first, index + 1 - cn_origin_skipped_before(origin, index));
    }
    const size_t usable = origin->count - origin->skipped_count, rest = usable - first;
    const double frames_per_row = (double)usable / (double)specimen->rows;
    const size_t room = CN_MIN(CN_MOST_LESSON_FRAMES - CN_WITNESS_FRAMES, rest);
    const size_t spread = (size_t)fmin(FULL_ROWS * frames_per_row, (double)room);
    for (size_t i = 0; i < spread; i++)
        frames->indices[frames->count++] =
            cn_origin_usable(origin, first + (2 * i + 1) * rest / (2 * spread));

    /* An odd number of groups has a median. Each should hold half of its rows at least. */
    const double most = fmin(frames->count, frames->count / frames_per_row / (SHORT_ROWS / 2.0));
    self->groups = (CN_CLAMP((int)most, 1, MOST_SHORT_LESSONS) - 1) / 2 * 2 + 1;
    self->group_frames = (int)fmin(ceil(SHORT_ROWS * frames_per_row), frames->count);
}

/* The groups take turns along the list, so each is spread over the recording. */
static void add_group(const school *self, int group, int most, cn_frame_list *list)
{
    for (int i = group; i < self->frames.count && most-- > 0; i += self->groups)
        list->indices[list->count++] = self->frames.indices[i];
}

static int rising(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double quantile_of(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, rising);
    const double place = share * (double)(count - 1);
    return (values[(size_t)floor(place)] + values[(size_t)ceil(place)]) / 2;
}

/* The nearest across the beam: a lesson with another material gives another size and depth. */
static const cn_point *row_of(const cn_detector *detector, const cn_lesson *lesson,
                              const cn_point *particle)
{
    const cn_point *nearest = NULL;
    double least = cn_detector_reach(detector, particle);
    for (const cn_point *row = lesson->rows; row < lesson->rows + lesson->row_count; row++) {
        const double apart = hypot(row->at[0] - particle->at[0], row->at[1] - particle->at[1]);
        if (row->frame == particle->frame && apart < least) {
            least = apart;
            nearest = row;
        }
    }
    return nearest;
}

/* The median logarithm of a lesson's diameters over those of the standard, for the standard's rows
 * with diameters in the range. NaN if they have too few in common. */
static double scale_of(const cn_detector *detector, const cn_lesson *lesson,
                       const cn_lesson *standard, double low, double high)
{
    double ratios[CN_MOST_LESSON_ROWS];
    size_t count = 0;
    for (const cn_point *own = standard->rows; own < standard->rows + standard->row_count; own++) {
        const cn_point *row = row_of(detector, lesson, own);
        if (row && own->diameter >= low && own->diameter <= high)
            ratios[count++] = log(row->diameter / own->diameter);
    }
    return count >= FEWEST_COMPARED ? quantile_of(ratios, count, 0.5) : NAN;
}

static int by_scale(const void *first, const void *second)
{
    const short_lesson *a = first, *b = second;
    return a->scale != b->scale ? rising(&a->scale, &b->scale) : a->group - b->group;
}

static bool shorts_agree(const school *self)
{
    double least = 0, most = 0;
    for (int i = 0; i < self->short_count; i++) {
        least = fmin(least, self->shorts[i].scale);
        most = fmax(most, self->shorts[i].scale);
    }
    return self->short_count == FEWEST_SHORT_LESSONS && most - least < AGREEMENT;
}

/* It leaves those that can be compared, in order of scale. */
static cornu_status learn_shorts(school *self, const char *index_hint)
{
    for (int group = 0; group < self->groups && self->groups > 1 && !shorts_agree(self); group++) {
        cn_syllabus syllabus = {
            .examined = self->frames, .rows = SHORT_ROWS, .index_hint = index_hint};
        add_group(self, group, self->group_frames, &syllabus.taught);
        short_lesson *made = &self->shorts[self->short_count];
        const cornu_status status = cn_lesson_learn(self->detector, &syllabus, &made->lesson);
        if (teaches_nothing(status))
            continue;
        CN_TRY(status);
        made->group = group;
        made->scale = scale_of(self->detector, &made->lesson, &self->shorts[0].lesson, 0, INFINITY);
        self->short_count += !isnan(made->scale);
    }
    qsort(self->shorts, (size_t)self->short_count, sizeof *self->shorts, by_scale);
    return CORNU_OK;
}

/* By the fit's own priors: discs are about opaque, and optics dim a sphere's light but little. The
 * false solutions are mostly dimmer, as they put the blur down to the particles. */
static double plausibility(const cn_lesson *lesson)
{
    const cn_optics_belief prior = cn_optics_belief_initial();
    const double precision = prior.precision[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE];
    const double usual = prior.pulls[CN_LOG_AMPLITUDE] / precision;
    const double own = isnan(cn_material_sample_index(&lesson->material))
                           ? log(cn_material_sample_strength(&lesson->material))
                           : lesson->instrument.values[CN_LOG_AMPLITUDE];
    return exp(-precision * (own - usual) * (own - usual) / 2);
}

/* Weighted by their plausibility. NULL if there is none. */
static const short_lesson *median_lesson(const school *self)
{
    double rest = 0;
    for (int i = 0; i < self->short_count; i++)
        rest += plausibility(&self->shorts[i].lesson) / 2;
    for (int i = 0; i < self->short_count; i++) {
        rest -= plausibility(&self->shorts[i].lesson);
        if (rest <= 0)
            return &self->shorts[i];
    }
    return NULL;
}

static cornu_status learn_full(school *self, const char *index_hint)
{
    cn_syllabus syllabus = {
        .examined = self->frames, .rows = CN_MOST_LESSON_ROWS, .index_hint = index_hint};
    const short_lesson *median = median_lesson(self);
    const int first = median ? median->group : 0;
    for (int i = 0; i < self->groups; i++)
        add_group(self, (first + i) % self->groups, CN_MOST_LESSON_FRAMES, &syllabus.taught);
    const cn_step *detection = &self->detector->step->origin->operation->step;
    const double index = median ? cn_material_sample_index(&median->lesson.material) : NAN;
    char range[64];
    if (!index_hint && !isnan(index) && !cn_step_value(detection, "particle_index")->known)
        syllabus.index_hint = cn_format(range, sizeof range, "%.4f:%.4f",
                                        fmax(index - INDEX_LEEWAY, 1), index + INDEX_LEEWAY);
    return cn_lesson_learn(self->detector, &syllabus, &self->full);
}

/* That the median of `count` values, drawn with replacement from as many, is one of the `least`
 * lowest. */
static double chance_of_median(int count, int least)
{
    const double share = (double)least / count;
    double chance = 0, ways = 1;
    for (int drawn = 0; drawn <= count; drawn++) {
        const double weight = 2 * drawn > count ? 1 : 2 * drawn == count ? 0.5 : 0;
        chance += weight * ways * pow(share, drawn) * pow(1 - share, count - drawn);
        ways *= (double)(count - drawn) / (drawn + 1);
    }
    return chance;
}

/* How far from the full lesson the median one might have been, by the bootstrap. One dissenter
 * among five adds a quarter of its distance, and two add over half. */
static double scatter_of(const school *self, double low, double high)
{
    double scales[MOST_SHORT_LESSONS], variance = 0;
    int count = 0;
    for (int i = 0; i < self->short_count; i++) {
        scales[count] = scale_of(self->detector, &self->shorts[i].lesson, &self->full, low, high);
        count += !isnan(scales[count]);
    }
    qsort(scales, (size_t)count, sizeof *scales, rising);
    for (int i = 0; i < count; i++)
        variance +=
            (chance_of_median(count, i + 1) - chance_of_median(count, i)) * scales[i] * scales[i];
    return sqrt(variance);
}

/* For the smaller and the larger half of the particles, since an error in the index or the MTF
 * matters most to those that are not resolved. */
static cn_likeness likeness_of(const school *self)
{
    double diameters[CN_MOST_LESSON_ROWS];
    const size_t count = self->full.row_count;
    if (count == 0)
        return (cn_likeness){0};
    for (size_t i = 0; i < count; i++)
        diameters[i] = self->full.rows[i].diameter;
    const double middle = quantile_of(diameters, count, 0.5);
    return (cn_likeness){{quantile_of(diameters, count, 0.25), quantile_of(diameters, count, 0.75)},
                         {scatter_of(self, 0, middle), scatter_of(self, middle, INFINITY)}};
}

/* The user's index, where the fit can take it. */
static const char *given_index(const cn_detector *detector)
{
    const cn_value *given = cn_step_value(detector->step, "particle_index");
    const bool is_fit_for = given->known && given->number >= 1 && given->number <= 5 &&
                            given->number != detector->injection.medium_index;
    return is_fit_for ? given->text : NULL;
}

/* Particles made with the run's own optics would hide the errors of those, which move all sizes
 * alike. So the optics and the material are replaced, unless the run's were learnt from more
 * signal; the likeness is then better by the root of that. */
static cornu_status learn_anew(school *self, cn_material_sample *material, cn_likeness *likeness)
{
    cn_step *step = self->detector->step;
    cn_instrument *instrument = &self->detector->injection.instrument;
    const char *index_hint = given_index(self->detector);
    CN_TRY(learn_shorts(self, index_hint));
    const cornu_status status = learn_full(self, index_hint);
    if (teaches_nothing(status) && instrument->particles == 0)
        cn_step_warn(step,
                     "the optics could not be learnt (%s), and are taken as perfect; the sample "
                     "volume of small particles may be too large",
                     step->error->message);
    if (status != CORNU_OK)
        return teaches_nothing(status) ? CORNU_OK : status;
    *likeness = likeness_of(self);
    const double energy = self->full.instrument.belief.energy;
    if (energy > instrument->belief.energy) {
        *instrument = self->full.instrument;
        *material = self->full.material;
    }
    for (int half = 0; half < 2 && energy < instrument->belief.energy; half++)
        likeness->errors[half] *= sqrt(energy / instrument->belief.energy);
    return CORNU_OK;
}

cornu_status cn_match_particles(cn_detector *detector, const cn_specimen *specimen,
                                cn_likeness *likeness)
{
    cn_step *step = detector->step;
    const cn_step *detection = &step->origin->operation->step;
    cn_injection *injection = &detector->injection;
    const char *optics = cn_step_value(detection, "optics")->text;
    const bool is_fit = cn_choice_find("fit", cn_step_value(detection, "method")->text) == 0;
    cn_material_sample material = is_fit ? specimen->material : (cn_material_sample){0};
    *likeness = (cn_likeness){0};
    if (optics)
        CN_TRY(cn_instrument_parse(optics, &injection->instrument, step->error));
    if (specimen->rows > 0) {
        school *self = calloc(1, sizeof *self);
        if (!self)
            return cn_out_of_memory(step->error);
        self->detector = detector;
        choose_frames(self, specimen);
        const cornu_status status = learn_anew(self, &material, likeness);
        free(self);
        CN_TRY(status);
    }
    const cn_value *given = cn_step_value(step, "particle_index");
    injection->particle_index = given->known ? given->number : cn_material_sample_index(&material);
    injection->strength = cn_material_sample_strength(&material);
    if (!given->known && !isnan(injection->particle_index))
        cn_step_resolve(step, "particle_index",
                        (cn_value){.parts = 1, .number = injection->particle_index});
    return CORNU_OK;
}

double cn_likeness_error(const cn_likeness *likeness, double diameter)
{
    const double *ends = likeness->diameters, *errors = likeness->errors;
    const double along = ends[1] > ends[0] ? (diameter - ends[0]) / (ends[1] - ends[0]) : 0;
    return hypot(errors[0] + CN_CLAMP(along, 0, 1) * (errors[1] - errors[0]), LEAST_ERROR);
}
