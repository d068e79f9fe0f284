#include "io/netcdf_names.h"

#include "core/text.h"

#include <string.h>

static const char error_word[] = "_error";

static const struct {
    const char *word, *symbol;
    int power;
} units[] = {{"um", "um", 1},    {"um2", "um", 2},      {"um3", "um", 3},  {"nm", "nm", 1},
             {"mm", "mm", 1},    {"cm3", "cm", 3},      {"m3", "m", 3},    {"g", "g", 1},
             {"s", "s", 1},      {"ms", "ms", 1},       {"rad", "rad", 1}, {"deg", "degree", 1},
             {"px", "pixel", 1}, {"frame", "frame", 1}, {"s2", "s", 2},    {"frame2", "frame", 2}};

/* Those that their own words do not explain, and those that are pure numbers. */
static const struct {
    const char *stem, *meaning;
    bool is_number;
} quantities[] = {{"x", "position along a row"},
                  {"y", "position down a column"},
                  {"z", "distance from the hologram plane towards the light"},
                  {"vx", "velocity along x"},
                  {"vy", "velocity along y"},
                  {"vz", "velocity along z"},
                  {"ax", "acceleration along x"},
                  {"ay", "acceleration along y"},
                  {"az", "acceleration along z"},
                  {"msd", "mean squared displacement"},
                  {"diffusion", "diffusion coefficient along x and y"},
                  {"diffusion_z", "diffusion coefficient along z"},
                  {"localisation", "a position along x or y"},
                  {"localisation_z", "a position along z"},
                  {"time", "time in the recording"},
                  {"diameter_low", "lower edge of the size bin"},
                  {"diameter_high", "upper edge of the size bin"},
                  {"total_diameter_low", "least diameter that the totals cover"},
                  {"total_diameter_high", "greatest diameter that the totals cover"},
                  {"dn_dd", "number concentration per unit diameter"},
                  {"d10", "mean diameter"},
                  {"d32", "Sauter mean diameter"},
                  {"mvd", "median volume diameter"},
                  {"volume", "sample volume"},
                  {"concentration", "number concentration"},
                  {"total_concentration", "total number concentration"},
                  {"count", "particles counted", true},
                  {"total_count", "particles counted in all usable bins", true},
                  {"not_round_count", "rows left out as not round", true},
                  {"efficiency", "share of simulated particles that were counted", true},
                  {"frames", "usable frames", true},
                  {"frame", "frame number", true},
                  {"particle", "track number", true},
                  {"strength", "forward light over that of an opaque disc", true},
                  {"significance", "signal in standard deviations of the noise", true},
                  {"goodness", "share of the pattern that the model explains", true},
                  {"at_edge", "1 near a face of the volume", true},
                  {"not_round", "1 for a mask, and where a round particle fits badly", true},
                  {"refractive_index", "refractive index", true},
                  {"amplitude", "least amplitude", true},
                  {"sharpness", "sharpness of the edge", true}};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

/* False unless the text is all units, as _um_per_s is. A frame is a unit only after "per". */
static bool spell_units(const char *text, char spelled[CN_CF_TEXT_SIZE])
{
    int sign = 1;
    spelled[0] = '\0';
    for (size_t length = 0; *text; text += length) {
        length = strcspn(++text, "_");
        if (sign > 0 && is_word(text, length, "per")) {
            sign = -1;
            continue;
        }
        size_t unit = 0;
        while (unit < CN_COUNT(units) && !is_word(text, length, units[unit].word))
            unit++;
        if (unit == CN_COUNT(units) || (sign > 0 && (*spelled || is_word(text, length, "frame"))))
            return false;
        const size_t used = strlen(spelled);
        char power[8];
        cn_format(power, sizeof power, "%d", sign * units[unit].power);
        cn_format(spelled + used, CN_CF_TEXT_SIZE - used, "%s%s%s", used ? " " : "",
                  units[unit].symbol, strcmp(power, "1") == 0 ? "" : power);
        sign = 1;
    }
    return sign > 0;
}

cn_cf_labels cn_cf_labels_of(const char *column)
{
    cn_cf_labels labels;
    size_t length = strcspn(column, "_");
    while (!spell_units(column + length, labels.units))
        length += 1 + strcspn(column + length + 1, "_");
    const size_t tail = strlen(error_word);
    const bool is_error = length > tail && is_word(column + length - tail, tail, error_word);
    length -= is_error ? tail : 0;
    char meaning[CN_CF_TEXT_SIZE];
    for (char *letter = cn_format(meaning, sizeof meaning, "%.*s", (int)length, column); *letter;
         letter++)
        if (*letter == '_')
            *letter = ' ';
    for (size_t i = 0; i < CN_COUNT(quantities); i++) {
        if (!is_word(column, length, quantities[i].stem))
            continue;
        cn_format(meaning, sizeof meaning, "%s", quantities[i].meaning);
        if (quantities[i].is_number && !*labels.units)
            cn_format(labels.units, sizeof labels.units, "1");
    }
    cn_format(labels.long_name, sizeof labels.long_name, "%s%s",
              is_error ? "standard error of " : "", meaning);
    return labels;
}

bool cn_is_error_of(const char *error_column, const char *column)
{
    const char *word = strstr(error_column, error_word);
    const size_t before = word ? (size_t)(word - error_column) : 0;
    return word && strncmp(error_column, column, before) == 0 &&
           strcmp(word + strlen(error_word), column + before) == 0;
}
