#include "speckle/calibration.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static const char format_name[] = "cornu-speckle-calibration";
enum { FORMAT_VERSION = 1, DIGITS = 7 };

static const struct {
    const char *name;
    size_t offset;
    double least, greatest;
} numbers[] = {
    {"beta", offsetof(cn_speckle_calibration, beta), 1e-6, 2},
    {"speckle_width_px", offsetof(cn_speckle_calibration, width_px), 0, 1e3},
    {"speckle_height_px", offsetof(cn_speckle_calibration, height_px), 0, 1e3},
    {"gain", offsetof(cn_speckle_calibration, gain), 0, 1e9},
    {"dark_level", offsetof(cn_speckle_calibration, dark_level), -1e9, 1e9},
    {"dark_variance", offsetof(cn_speckle_calibration, dark_variance), 0, 1e18},
    {"dark_pattern_variance", offsetof(cn_speckle_calibration, dark_pattern_variance), 0, 1e18}};

static cn_label window_key(int index)
{
    cn_label key;
    cn_format(key.text, sizeof key.text, "%d", 2 * index + 3);
    return key;
}

static cornu_status read_values(const json_t *root, cn_speckle_calibration *calibration,
                                cn_error *error)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    const double version = json_number_value(json_object_get(root, "format_version"));
    if (!format || strcmp(format, format_name) != 0 || !(version >= 1))
        return cn_fail(error, CORNU_ERROR_DATA,
                       "calibration: it is not a file that `cornu speckle calibrate` wrote");
    if (version > FORMAT_VERSION)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "calibration: it has format version %g, which needs a later release",
                       version);
    for (size_t i = 0; i < CN_COUNT(numbers); i++) {
        const json_t *entry = json_object_get(root, numbers[i].name);
        const double value = json_is_number(entry) ? json_number_value(entry) : NAN;
        if (!(value >= numbers[i].least && value <= numbers[i].greatest))
            return cn_fail(error, CORNU_ERROR_DATA,
                           "calibration: %s must be a number from %g to %g", numbers[i].name,
                           numbers[i].least, numbers[i].greatest);
        memcpy((char *)calibration + numbers[i].offset, &value, sizeof value);
    }
    for (int i = 0; i < CN_CALIBRATED_WINDOWS; i++) {
        const cn_label key = window_key(i);
        calibration->seen[i] =
            json_number_value(json_object_get(json_object_get(root, "window_bias"), key.text));
        if (!(calibration->seen[i] > 0 && calibration->seen[i] <= 1))
            return cn_fail(error, CORNU_ERROR_DATA,
                           "calibration: window_bias needs a number above 0 and up to 1 for \"%s\"",
                           key.text);
    }
    return CORNU_OK;
}

cornu_status cn_speckle_calibration_parse(const char *text, cn_speckle_calibration *calibration,
                                          cn_error *error)
{
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "calibration: it is neither a file nor valid JSON: line %d, column %d: %s",
                       problem.line, problem.column, problem.text);
    const cornu_status status = read_values(root, calibration, error);
    json_decref(root);
    return status;
}

cornu_status cn_speckle_calibration_write(const cn_speckle_calibration *calibration, FILE *file,
                                          cn_error *error)
{
    json_t *root = json_pack("{ss si}", "format", format_name, "format_version", FORMAT_VERSION);
    json_t *windows = json_object();
    bool is_whole = true;
    for (size_t i = 0; i < CN_COUNT(numbers); i++) {
        double value;
        memcpy(&value, (const char *)calibration + numbers[i].offset, sizeof value);
        is_whole &= json_object_set_new(root, numbers[i].name, json_real(value)) == 0;
    }
    for (int i = 0; i < CN_CALIBRATED_WINDOWS; i++)
        is_whole &=
            json_object_set_new(windows, window_key(i).text, json_real(calibration->seen[i])) == 0;
    is_whole &= json_object_set_new(root, "window_bias", windows) == 0;
    if (is_whole) {
        json_dumpf(root, file, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS));
        fputc('\n', file);
    }
    json_decref(root);
    return is_whole ? CORNU_OK : cn_out_of_memory(error);
}

/* The pixels that are like a pixel, on average. It levels off as the window outgrows a speckle. */
static double alike_pixels(const cn_speckle_calibration *calibration, int odd_side)
{
    const int side = CN_MIN(odd_side, CN_WIDEST_CALIBRATED);
    const double seen = side > 1 ? calibration->seen[side / 2 - 1] : 0;
    return seen > 0 ? (1 - seen) * side * side : 1;
}

double cn_common_share(const cn_speckle_calibration *calibration, int side)
{
    const double alike =
        alike_pixels(calibration, (side - 1) | 1) + alike_pixels(calibration, side | 1);
    return alike / 2 / ((double)side * side);
}
