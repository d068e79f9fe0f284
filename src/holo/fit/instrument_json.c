/* The calibration file. */
#include "holo/fit/instrument.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 1, N = CN_OPTICS_UNKNOWNS };
static const char format_name[] = "cornu-optics";

/* Those of a float, which the fit works in. The belief is ill-conditioned, and needs all. */
enum { PLAIN_DIGITS = 9, ALL_DIGITS = 17 };

/* These keep the fit's single precision from overflowing. */
static const double LARGEST_TERM = 1e4, LARGEST_BELIEF = 1e30;

static const struct {
    const char *name;
    size_t offset;
    double least, greatest;
} numbers[] = {{"wavelength_um", offsetof(cn_instrument, wavelength), 0.1, 20},
               {"pixel_um", offsetof(cn_instrument, pixel), 0.005, 500},
               {"index", offsetof(cn_instrument, index), 1, 5},
               {"source_distance_um", offsetof(cn_instrument, source_distance), 0, 1e9},
               {"numerical_aperture", offsetof(cn_instrument, aperture), 0, 30},
               {"aperture_edge", offsetof(cn_instrument, edge), 0, 30},
               {"rim", offsetof(cn_instrument, rim), 1e-5, 5}};

static const char *const unknown_names[N] = {[CN_SPHERICAL] = "spherical_waves",
                                             [CN_MTF_2] = "log_mtf_2",
                                             [CN_MTF_4] = "log_mtf_4",
                                             [CN_COMA_X] = "coma_x_waves",
                                             [CN_COMA_Y] = "coma_y_waves",
                                             [CN_ASTIGMATISM_X] = "astigmatism_x_waves",
                                             [CN_ASTIGMATISM_Y] = "astigmatism_y_waves",
                                             [CN_TREFOIL_X] = "trefoil_x_waves",
                                             [CN_TREFOIL_Y] = "trefoil_y_waves",
                                             [CN_LOG_AMPLITUDE] = "log_amplitude_factor"};

static double number_at(const cn_instrument *instrument, size_t offset)
{
    return *(const double *)((const char *)instrument + offset);
}

static cornu_status check_number(const char *name, double value, double least, double greatest,
                                 cn_error *error)
{
    if (value >= least && value <= greatest)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_DATA, "\"%s\" must hold a number from %g to %g", name, least,
                   greatest);
}

cornu_status cn_instrument_check(const cn_instrument *instrument, cn_error *error)
{
    const cn_optics_belief *belief = &instrument->belief;
    for (size_t i = 0; i < CN_COUNT(numbers); i++)
        CN_TRY(check_number(numbers[i].name, number_at(instrument, numbers[i].offset),
                            numbers[i].least, numbers[i].greatest, error));
    if (instrument->aperture > 0)
        CN_TRY(check_number("aperture_edge", instrument->edge, instrument->aperture / 1e4,
                            instrument->aperture, error));
    CN_TRY(check_number("particles", instrument->particles, 1, INT32_MAX, error));
    CN_TRY(check_number("energy", belief->energy, 0, LARGEST_BELIEF, error));
    for (int i = 0; i < N; i++) {
        const double largest = i == CN_LOG_AMPLITUDE ? 5 : LARGEST_TERM;
        CN_TRY(check_number(unknown_names[i], instrument->values[i], -largest, largest, error));
        CN_TRY(check_number("pulls", belief->pulls[i], -LARGEST_BELIEF, LARGEST_BELIEF, error));
        for (int j = 0; j <= i; j++)
            CN_TRY(check_number("precision", belief->precision[i][j], -LARGEST_BELIEF,
                                LARGEST_BELIEF, error));
    }
    cn_optics_covariance covariance;
    if (!cn_instrument_covariance(instrument, covariance))
        return cn_fail(error, CORNU_ERROR_DATA, "\"precision\" is not positive definite");
    return CORNU_OK;
}

static json_t *list_of(const double *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        if (json_array_append_new(list, json_real(values[i])) != 0) {
            json_decref(list);
            return NULL;
        }
    return list;
}

/* A line for each member, where jansson would give one to each number. It takes the value. */
static bool write_member(FILE *file, const char *name, json_t *value, int digits)
{
    const bool written =
        value && fprintf(file, ",\n \"%s\": ", name) > 0 &&
        json_dumpf(value, file, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits)) == 0;
    json_decref(value);
    return written;
}

cornu_status cn_instrument_write(const cn_instrument *instrument, FILE *file, cn_error *error)
{
    const cn_optics_belief *belief = &instrument->belief;
    cn_optics_covariance covariance;
    cn_instrument_covariance(instrument, covariance);
    fprintf(file, "{\"format\": \"%s\", \"format_version\": %d", format_name, FORMAT_VERSION);
    bool whole = true;
    for (size_t i = 0; i < CN_COUNT(numbers); i++)
        whole &= write_member(file, numbers[i].name,
                              json_real(number_at(instrument, numbers[i].offset)), PLAIN_DIGITS);
    whole &= write_member(file, "particles", json_integer(instrument->particles), PLAIN_DIGITS);
    json_t *triangle = json_array();
    for (int i = 0; i < N; i++) {
        json_t *term = json_pack("{sf sf}", "value", instrument->values[i] + 0.0, "error",
                                 sqrt(covariance[i][i]));
        whole &= write_member(file, unknown_names[i], term, PLAIN_DIGITS);
        whole &= json_array_append_new(triangle, list_of(belief->precision[i], i + 1)) == 0;
    }
    whole &= write_member(file, "energy", json_real(belief->energy), ALL_DIGITS);
    whole &= write_member(file, "pulls", list_of(belief->pulls, N), ALL_DIGITS);
    whole &= write_member(file, "precision", triangle, ALL_DIGITS);
    if (fputs("}\n", file) >= 0 && whole)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_FILE, "output: the calibration could not be written");
}

/* What is missing becomes NaN, which the check names. */
static double number_in(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void read_list(const json_t *list, double *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] =
            json_array_size(list) == (size_t)count ? number_in(json_array_get(list, i)) : NAN;
}

static cornu_status read_members(const json_t *root, cn_instrument *instrument, cn_error *error)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    const double version = number_in(json_object_get(root, "format_version"));
    if (!format || strcmp(format, format_name) != 0)
        return cn_fail(error, CORNU_ERROR_DATA, "this is not a calibration of holo calibrate");
    if (!(version >= 1))
        return cn_fail(error, CORNU_ERROR_DATA, "\"format_version\" must hold a number from 1 on");
    if (version != FORMAT_VERSION)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "it has format version %g, which needs a later release than %s", version,
                       cornu_version());
    const double particles = number_in(json_object_get(root, "particles"));
    CN_TRY(check_number("particles", particles, 1, INT32_MAX / 2, error));
    *instrument = (cn_instrument){.particles = (int)particles};
    for (size_t i = 0; i < CN_COUNT(numbers); i++)
        *(double *)((char *)instrument + numbers[i].offset) =
            number_in(json_object_get(root, numbers[i].name));

    cn_optics_belief *belief = &instrument->belief;
    belief->energy = number_in(json_object_get(root, "energy"));
    read_list(json_object_get(root, "pulls"), belief->pulls, N);
    for (int i = 0; i < N; i++) {
        const json_t *term = json_object_get(root, unknown_names[i]);
        instrument->values[i] = number_in(json_object_get(term, "value"));
        read_list(json_array_get(json_object_get(root, "precision"), i), belief->precision[i],
                  i + 1);
        for (int j = 0; j < i; j++)
            belief->precision[j][i] = belief->precision[i][j];
    }
    return cn_instrument_check(instrument, error);
}

cornu_status cn_instrument_parse(const char *text, cn_instrument *instrument, cn_error *error)
{
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    if (!root)
        return cn_fail(error, CORNU_ERROR_DATA, "this is not valid JSON: line %d, column %d: %s",
                       problem.line, problem.column, problem.text);
    const cornu_status status = read_members(root, instrument, error);
    json_decref(root);
    return status;
}
