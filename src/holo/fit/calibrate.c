/* The operation holo.calibrate: the fit of each frame starts from what the earlier ones taught. */
#include "core/arithmetic.h"
#include "holo/cone/remap.h"
#include "holo/contrast.h"
#include "holo/fit/fitter.h"
#include "holo/fit/instrument.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/setup.h"
#include "holo/fit/warnings.h"

#include <math.h>

enum { TERMS_PORT, WAVEFRONT_PORT };
enum { MOST_REMEMBERED = 64 };
enum { PUPIL_RADIUS = 128, PUPIL_SIDE = 2 * PUPIL_RADIUS + 1 };

typedef struct calibrator {
    cn_contrast *contrast;
    cn_equivalent_hologram equivalent;
    cn_fitter fitter;
    int teacher_count;
    struct {
        float z, radius;
    } teachers[MOST_REMEMBERED];
    float wavefront[PUPIL_SIDE][PUPIL_SIDE];
} calibrator;

static cornu_status check(cn_step *step)
{
    return cn_fit_check_hints(step);
}

static cornu_status prepare(cn_step *step, void *state)
{
    calibrator *self = state;
    if (cn_step_value(step, "output")->text && !step->file)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "output: only a job or a flow writes the calibration's file");
    const cn_image_format format = cn_step_format(step, CN_HOLOGRAM_PORT);
    cn_geometry geometry;
    CN_TRY(cn_volume_of(step, format.width, format.height, &geometry));
    CN_TRY(cn_contrast_create(step, &geometry, cn_fit_beam_sigma(&geometry), &self->contrast));
    self->equivalent = cn_equivalent_hologram_create(&step->arena, &geometry);
    return cn_fitter_create(&self->fitter, step, &geometry, false);
}

/* A frame that the model does not explain would teach it false optics. */
static bool has_learnt(const cn_step *step, const cn_fit *fit)
{
    const cn_instrument taught = cn_instrument_of(step, &fit->layout, &fit->learner.now);
    cn_error unused;
    return fit->verdict != CN_FIT_UNEXPLAINED && fit->particles.count > 0 &&
           taught.particles > fit->calibration.particles &&
           cn_instrument_check(&taught, &unused) == CORNU_OK;
}

/* The same sphere at the same depth has the same misfit, which does not average out as noise does.
 */
static bool is_repeat(const calibrator *self, const cn_particle *particle)
{
    bool is_known = false;
    for (int i = 0; i < self->teacher_count; i++)
        is_known |= fabsf(self->teachers[i].z - particle->z) < 0.05f * particle->z &&
                    fabsf(self->teachers[i].radius - particle->radius) < 0.05f * particle->radius;
    return is_known && particle->noise > CN_SMOOTH_NOISE;
}

/* Whether most of a sparse frame's signal has not been learnt from before. If so, it is remembered.
 */
static bool brings_news(calibrator *self, const cn_particles *particles)
{
    if (particles->count >= CN_FEWEST_MEMBERS)
        return true;
    float news = 0;
    for (int i = 0; i < particles->count; i++)
        news += particles->items[i].saving * (is_repeat(self, &particles->items[i]) ? -1.0f : 1.0f);
    for (int i = 0; i < particles->count && news > 0 && self->teacher_count < MOST_REMEMBERED;
         i++) {
        self->teachers[self->teacher_count].z = particles->items[i].z;
        self->teachers[self->teacher_count++].radius = particles->items[i].radius;
    }
    return news > 0;
}

static cornu_status process(cn_step *step, void *state)
{
    calibrator *self = state;
    cn_fit *fit = &self->fitter.fit;
    const cn_buffer *contrast;
    CN_TRY(cn_contrast_run(self->contrast, step, &contrast));
    CN_TRY(cn_fitter_run(&self->fitter, step,
                         cn_equivalent_hologram_of(&self->equivalent, contrast),
                         cn_contrast_recorded(self->contrast)));
    if (has_learnt(step, fit) && brings_news(self, &fit->particles))
        fit->calibration = fit->learner.now;
    return cn_warn_of_verdict(step, &self->fitter);
}

typedef struct quantity {
    const char *name;
    double value, error, angle;
} quantity;

/* Of the sum of two unknowns with these weights. */
static double error_of(cn_optics_covariance covariance, int first, double a, double b)
{
    const int second = first + 1;
    return sqrt(a * a * covariance[first][first] + 2 * a * b * covariance[first][second] +
                b * b * covariance[second][second]);
}

static quantity mtf_at(const char *name, const double *values, cn_optics_covariance covariance,
                       double radius)
{
    const double square = radius * radius;
    const double mtf = exp(square * (values[CN_MTF_2] + square * values[CN_MTF_4]));
    return (quantity){name, mtf, mtf * error_of(covariance, CN_MTF_2, square, square * square),
                      NAN};
}

/* A pair of terms with so many lobes, as a size and the direction of a crest. */
static quantity lobed(const char *name, const double *values, cn_optics_covariance covariance,
                      int first, int lobes)
{
    const double size = hypot(values[first], values[first + 1]);
    const double turn = size > 0 ? atan2(values[first + 1], values[first]) : 0;
    return (quantity){name, size, error_of(covariance, first, cos(turn), sin(turn)),
                      size > 0 ? turn / lobes * 180 / CN_PI : NAN};
}

static cornu_status give_terms(cn_step *step, const cn_instrument *instrument)
{
    static const cn_column_spec columns[] = {{"quantity", CORNU_COLUMN_TEXT},
                                             {"value", CORNU_COLUMN_REAL},
                                             {"error", CORNU_COLUMN_REAL},
                                             {"angle_deg", CORNU_COLUMN_REAL}};
    cn_optics_covariance covariance;
    cn_instrument_covariance(instrument, covariance);
    const double *values = instrument->values, amplitude = exp(values[CN_LOG_AMPLITUDE]);
    const bool has_aperture = instrument->aperture > 0;
    const quantity rows[] = {
        {"particles", instrument->particles, NAN, NAN},
        {"numerical_aperture", has_aperture ? instrument->aperture : NAN, NAN, NAN},
        {"aperture_edge", has_aperture ? instrument->edge : NAN, NAN, NAN},
        {"rim", instrument->rim, NAN, NAN},
        {"amplitude_factor", amplitude,
         amplitude * sqrt(covariance[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE]), NAN},
        mtf_at("mtf_at_half_rim", values, covariance, 0.5),
        mtf_at("mtf_at_rim", values, covariance, 1),
        {"spherical_waves", values[CN_SPHERICAL] + 0.0,
         sqrt(covariance[CN_SPHERICAL][CN_SPHERICAL]), NAN},
        lobed("coma_waves", values, covariance, CN_COMA_X, 1),
        lobed("astigmatism_waves", values, covariance, CN_ASTIGMATISM_X, 2),
        lobed("trefoil_waves", values, covariance, CN_TREFOIL_X, 3)};
    cornu_table *table;
    CN_TRY(cn_step_output_table(step, TERMS_PORT, columns, CN_COUNT(columns), &table));
    CN_TRY(cn_table_resize(table, CN_COUNT(rows), step->error));
    for (size_t row = 0; row < CN_COUNT(rows); row++) {
        CN_TRY(cn_table_set_text(table, 0, row, rows[row].name, step->error));
        table->columns[1].reals[row] = (float)rows[row].value;
        table->columns[2].reals[row] = (float)rows[row].error;
        table->columns[3].reals[row] = (float)rows[row].angle;
    }
    return CORNU_OK;
}

static cornu_status give_wavefront(cn_step *step, calibrator *self, const cn_instrument *instrument)
{
    cn_pupil pupil = {0};
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        pupil.terms[term] = (float)instrument->values[term];
    for (int row = 0; row < PUPIL_SIDE; row++)
        for (int column = 0; column < PUPIL_SIDE; column++) {
            const double u = (double)column / PUPIL_RADIUS - 1, v = (double)row / PUPIL_RADIUS - 1;
            self->wavefront[row][column] =
                hypot(u, v) <= 1 ? (float)cn_pupil_wavefront(&pupil, u, v) : NAN;
        }
    cornu_array *image;
    CN_TRY(cn_step_output(step, WAVEFRONT_PORT,
                          (cn_image_format){CORNU_FLOAT32, 1, PUPIL_SIDE, PUPIL_SIDE, 1}, &image));
    image->quantity = "waves";
    image->metadata.pixel_um = NAN; /* its axes are angles */
    cn_buffer_write(step->device, image->buffer, 0, self->wavefront, sizeof self->wavefront);
    return cn_device_status(step->device, step->error);
}

static cornu_status flush(cn_step *step, void *state)
{
    calibrator *self = state;
    const cn_fit *fit = &self->fitter.fit;
    if (fit->calibration.particles == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "no frame shows a round particle clearly enough to learn the optics from");
    const cn_instrument learnt = cn_instrument_of(step, &fit->layout, &fit->calibration);
    const bool is_stopped_down = learnt.aperture > 0 && learnt.aperture < learnt.rim;
    const cn_instrument instrument =
        is_stopped_down ? cn_instrument_at(&learnt, learnt.aperture) : learnt;
    if (step->file)
        CN_TRY(cn_instrument_write(&instrument, step->file, step->error));
    CN_TRY(give_terms(step, &instrument));
    return cn_step_wants(step, WAVEFRONT_PORT) ? give_wavefront(step, self, &instrument) : CORNU_OK;
}

static void release(void *state)
{
    calibrator *self = state;
    cn_fit_destroy(&self->fitter.fit);
    cn_contrast_destroy(self->contrast);
}

static const cornu_field inputs[] = {CN_HOLOGRAM_INPUTS, {0}};

static const cornu_field outputs[] = {
    {.name = "terms", .type = CN_TABLE, .help = "A row for each quantity, with its standard error"},
    {.name = "wavefront",
     .type = CN_IMAGE,
     .help = "The pupil's phase in waves, and NaN outside its rim; a PNG shows it in colour"},
    {0}};

static const cornu_field parameters[] = {
    CN_LIGHT_PARAMETERS,
    {.name = "z",
     .type = CN_LENGTH_RANGE,
     .use = CN_REQUIRED,
     .minimum = "-10m",
     .maximum = "10m",
     .help = "The particles' range of distances from the hologram plane, towards the light"},
    {.name = "output",
     .type = CN_TEXT,
     .is_path = true,
     .is_written = true,
     .help = "The calibration to write, as OPTICS.json"},
    CN_DIAMETER_PARAMETER,
    CN_FIT_PARAMETERS(NULL),
    CN_CONTRAST_PARAMETERS,
    {0}};

const cornu_descriptor cn_holo_calibrate = {
    .name = "holo.calibrate",
    .summary = "Measure the aperture, MTF and aberrations from holograms of round particles",
    .help = "Fits every frame as holo detect does, and learns from all their particles what the "
            "optics do to the light. The file serves holo detect as its optics, for any recording "
            "with the same set-up.\n"
            "The table goes to standard output. Aberrations are in waves at the rim, which is the "
            "numerical aperture or else the widest angle that the fit uses, and their angles run "
            "from x towards y. A term that the data do not call for is 0.",
    .example = "cornu holo calibrate beads.tif --wavelength 532nm --pixel 0.35um --index 1.33 "
               "--z 20um:200um -o optics.json --wavefront wavefront.png",
    .reach = CN_REACH_STREAM,
    .inputs = inputs,
    .outputs = outputs,
    .parameters = parameters,
    .state_size = sizeof(calibrator),
    .check = check,
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release};
