/* MetaMorph's stacks: one directory, whose private tags count the planes that follow its own. */
#include "io/metadata.h"
#include "io/tiff.h"
#include "io/tiff_notes.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>

enum { SETTINGS_TAG = 33628, PLANES_TAG = 33629 };

/* A setting is two numbers: its key, and its value or where that lies. */
enum { IS_CALIBRATED = 3, PIXEL_WIDTH = 4, LENGTH_UNIT = 6, MOST_SETTINGS = 256 };

/* A plane is six numbers, though the tag's type says two. */
enum { Z_NUMERATOR = 0, Z_DENOMINATOR = 4, JULIAN_DAY = 8, MILLISECOND = 12, PLANE_SIZE = 24 };
enum { JULIAN_1970 = 2440588, SECONDS_A_DAY = 86400 };

/* Zeros where the file ends. */
static void peek(cn_source *source, uint64_t offset, void *bytes, size_t size)
{
    cn_source_read_some(source, offset, bytes, size, &(size_t){0}, &(cn_error){""});
}

/* Sets the pixel size, and gives the size of the unit of length, or NaN. */
static double read_calibration(cn_recording *recording, uint64_t directory)
{
    const cn_tiff_tag settings = cn_tiff_find_tag(&recording->source, directory, SETTINGS_TAG);
    uint32_t values[LENGTH_UNIT + 1] = {0};
    for (uint64_t i = 0; settings.type == TIFF_LONG && i < CN_MIN(settings.count, MOST_SETTINGS);
         i++) {
        uint8_t setting[8] = {0};
        peek(&recording->source, settings.at + 8 * i, setting, sizeof setting);
        if (cn_load32(setting) < CN_COUNT(values))
            values[cn_load32(setting)] = cn_load32(setting + 4);
    }
    if (!values[IS_CALIBRATED] || !values[PIXEL_WIDTH] || !values[LENGTH_UNIT])
        return NAN;
    uint8_t fraction[8] = {0};
    char name[17] = "";
    peek(&recording->source, values[PIXEL_WIDTH], fraction, sizeof fraction);
    peek(&recording->source, values[LENGTH_UNIT] + UINT64_C(4), name, sizeof name - 1);
    const double unit_um = cn_unit_um(cn_span_of(name));
    recording->metadata.pixel_um =
        cn_positive_or_unknown(unit_um * cn_load32(fraction) / cn_load32(fraction + 4));
    return unit_um;
}

cornu_status cn_describe_stk(cn_recording *recording, uint64_t directory, cn_tiff_notes *notes,
                             cn_error *error)
{
    const cn_tiff_tag planes = cn_tiff_find_tag(&recording->source, directory, PLANES_TAG);
    if (planes.count == 0 || planes.type != TIFF_RATIONAL || planes.big_endian)
        return CORNU_OK;
    CN_TRY(cn_source_require(&recording->source, planes.at, cn_times(planes.count, PLANE_SIZE),
                             error));
    notes->clocks = malloc(planes.count * sizeof *notes->clocks);
    if (!notes->clocks)
        return cn_out_of_memory(error);
    notes->clock_count = planes.count;
    notes->planes_a_clock = 1;
    double z_step = NAN;
    for (size_t i = 0; i < planes.count; i++) {
        uint8_t plane[PLANE_SIZE] = {0};
        peek(&recording->source, planes.at + i * PLANE_SIZE, plane, sizeof plane);
        const double days = (double)cn_load32(plane + JULIAN_DAY) - JULIAN_1970;
        notes->clocks[i] = (cn_plane_clock){
            days > 0 ? days * SECONDS_A_DAY + cn_load32(plane + MILLISECOND) / 1e3 : NAN, NAN};
        z_step = (double)(int32_t)cn_load32(plane + Z_NUMERATOR) / cn_load32(plane + Z_DENOMINATOR);
    }
    recording->format = "stk";
    notes->holds_data = true;
    const double unit_um = read_calibration(recording, directory);
    const bool is_z_stack = planes.count > 1 && isnormal(z_step);
    recording->metadata.z_step_um = is_z_stack ? z_step * unit_um : NAN;
    cn_order_add(&notes->order, is_z_stack ? 'Z' : 'T', planes.count);
    return CORNU_OK;
}
