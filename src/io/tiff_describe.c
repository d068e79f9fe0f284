/* The descriptions of ImageJ and of tifffile. */
#include "io/metadata.h"
#include "io/tiff_notes.h"

#include "core/arithmetic.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void cn_tiff_notes_clear(cn_tiff_notes *notes)
{
    free(notes->places);
    free(notes->clocks);
    cn_paths_clear(&notes->files);
    *notes = (cn_tiff_notes){0};
}

static cn_text_span value_of(const char *description, const char *key)
{
    return cn_line_value(description, key, '=');
}

static double number_of(const char *description, const char *key)
{
    return cn_span_number(value_of(description, key));
}

static uint64_t size_of(const char *description, const char *key)
{
    return CN_MAX(cn_span_count(value_of(description, key)), 1);
}

/* tifffile, which signs as version 1.11a, calls the first axis of any stack its channels. */
static bool is_unlabelled_stack(const cn_recording *recording, const char *description)
{
    return cn_span_is(value_of(description, "ImageJ"), "1.11a") &&
           cn_span_is(value_of(description, "mode"), "grayscale") &&
           size_of(description, "channels") == size_of(description, "images") &&
           isnan(number_of(description, "cornu_format")) && !recording->options.channel;
}

static void find_imagej_axes(const cn_recording *recording, const char *description,
                             cn_tiff_notes *notes)
{
    const uint64_t pages_a_plane = notes->is_complex ? 2 : 1;
    const uint64_t planes = size_of(description, "images") / pages_a_plane;
    const uint64_t channels = size_of(description, "channels") / pages_a_plane;
    const cn_text_span given = value_of(description, "order");
    const bool has_order = given.length == 3 && memchr(given.text, 'c', 3) &&
                           memchr(given.text, 'z', 3) && memchr(given.text, 't', 3);
    const char *order = has_order ? given.text : "czt";
    for (size_t i = 0; i < CN_PLANE_AXES; i++)
        cn_order_add(&notes->order, order[i],
                     order[i] == 'c' ? channels
                                     : size_of(description, order[i] == 'z' ? "slices" : "frames"));
    /* ImageJ too falls back to a plain stack where the sizes do not agree. */
    if ((planes > 1 && cn_order_planes(&notes->order) != planes) ||
        is_unlabelled_stack(recording, description)) {
        notes->order = (cn_plane_order){0};
        cn_order_add(&notes->order, 'T', planes);
    }
}

void cn_describe_imagej(cn_recording *recording, const char *description, double resolution,
                        cn_tiff_notes *notes)
{
    cn_frame_metadata *metadata = &recording->metadata;
    const bool is_own = number_of(description, "cornu_format") >= 1;
    recording->format = "imagej-tiff";
    notes->holds_data = true;
    notes->is_complex = number_of(description, "cornu_complex") == 1;
    notes->has_clock_table = number_of(description, "cornu_clocks") == 1;
    /* Calibration function 0 is the straight line c0 + c1 x. */
    notes->is_offset = number_of(description, "cf") == 0 && number_of(description, "c1") == 1 &&
                       number_of(description, "c0") == INT16_MIN && !recording->options.stored;
    find_imagej_axes(recording, description, notes);
    if (cn_order_size(&notes->order, CN_CHANNEL_AXIS) > 1)
        metadata->has_separate_channels =
            is_own ? number_of(description, "cornu_separate_channels") : 1;

    const cn_text_span length_unit = value_of(description, "unit");
    const cn_text_span depth_unit = value_of(description, "zunit");
    /* libtiff rounds the resolution to a float, so its inverse has six digits. */
    char shortest[32];
    const double pixel =
        cn_parse_number(cn_format(shortest, sizeof shortest, "%.6g", 1 / resolution), NULL);
    if (length_unit.text)
        metadata->pixel_um = cn_positive_or_unknown(cn_unit_um(length_unit) * pixel);
    if (size_of(description, "slices") > 1 && (length_unit.text || is_own))
        metadata->z_step_um = number_of(description, "spacing") *
                              cn_unit_um(depth_unit.text ? depth_unit : length_unit);
    metadata->interval_s = cn_positive_or_unknown(number_of(description, "finterval") *
                                                  cn_unit_s(value_of(description, "tunit")));
    metadata->time_s = number_of(description, "cornu_time_s");
    metadata->z_um = number_of(description, "cornu_z_um");
    metadata->exposure_s = number_of(description, "cornu_exposure_s");
    metadata->bit_depth = number_of(description, "cornu_bit_depth");
    metadata->is_lossy = number_of(description, "cornu_lossy");
    metadata->mosaic = cn_positive_or_unknown(
        fmin((double)cn_span_count(value_of(description, "cornu_mosaic")), CN_SOME_MOSAIC));
}

/* As in {"shape": [500, 2, 480, 640], "axes": "TCYX"}. The last axes lie within a page. */
void cn_describe_shaped(cn_recording *recording, const char *description, uint64_t page_samples,
                        cn_tiff_notes *notes)
{
    json_t *root = json_loads(description, 0, NULL);
    const json_t *shape = json_object_get(root, "shape"), *axes = json_object_get(root, "axes");
    const bool has_letters = json_string_length(axes) == json_array_size(shape);
    uint64_t samples = 1;
    bool fits = true;
    for (size_t i = json_array_size(shape); fits && i--;) {
        const uint64_t size = (uint64_t)json_integer_value(json_array_get(shape, i));
        if (samples < page_samples)
            samples = cn_times(samples, size);
        else if (size > 1)
            fits =
                cn_order_add(&notes->order, has_letters ? json_string_value(axes)[i] : 'T', size);
    }
    json_decref(root);
    if (!fits || samples != page_samples)
        notes->order = (cn_plane_order){0};
    if (cn_order_size(&notes->order, CN_CHANNEL_AXIS) > 1)
        recording->metadata.has_separate_channels = 1;
}
