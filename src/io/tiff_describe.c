#include "io/metadata.h"
#include "io/tiff.h"
#include "io/xml.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct unit {
    const char *name;
    double size;
} unit;

/* In micrometres. ImageJ takes "inch" and "pixel" from files without a calibration. */
static const unit lengths[] = {{"um", 1},      {"micron", 1},   {"microns", 1}, {"\u00b5m", 1},
                               {"\u03bcm", 1}, {"\\u00B5m", 1}, {"\xb5m", 1},   {"nm", 1e-3},
                               {"mm", 1e3},    {"cm", 1e4},     {"m", 1e6},     {"meter", 1e6},
                               {NULL, NAN}};
static const unit times[] = {{"s", 1},     {"sec", 1},        {"ms", 1e-3},      {"msec", 1e-3},
                             {"us", 1e-6}, {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6}, {"\\u00B5s", 1e-6},
                             {"ns", 1e-9}, {"min", 60},       {"h", 3600},       {NULL, NAN}};

/* 1 where no unit is named, NaN for an unknown one. */
static double unit_size(const unit *units, cn_text_span name)
{
    while (name.text && units->name && !cn_span_is(name, units->name))
        units++;
    return units->size;
}

static double imagej_number(const char *description, const char *key)
{
    return cn_span_number(cn_line_value(description, key, '='));
}

static void describe_imagej(const char *description, double pixel_in_units, cn_tiff_notes *notes)
{
    cn_frame_metadata *metadata = &notes->metadata;
    notes->format = "imagej-tiff";
    notes->images = cn_span_count(cn_line_value(description, "images", '='));
    notes->channels = cn_span_count(cn_line_value(description, "channels", '='));
    notes->slices = cn_span_count(cn_line_value(description, "slices", '='));
    notes->is_own = imagej_number(description, "cornu_format") >= 1;
    notes->is_complex = imagej_number(description, "cornu_complex") == 1;
    const cn_text_span length_unit = cn_line_value(description, "unit", '=');
    const cn_text_span depth_unit = cn_line_value(description, "zunit", '=');
    if (length_unit.text)
        metadata->pixel_um =
            cn_positive_or_unknown(unit_size(lengths, length_unit) * pixel_in_units);
    if (notes->slices > 1 && (length_unit.text || notes->is_own))
        metadata->z_step_um = imagej_number(description, "spacing") *
                              unit_size(lengths, depth_unit.text ? depth_unit : length_unit);
    metadata->interval_s =
        cn_positive_or_unknown(imagej_number(description, "finterval") *
                               unit_size(times, cn_line_value(description, "tunit", '=')));
    metadata->z_um = imagej_number(description, "cornu_z_um");
    metadata->exposure_s = imagej_number(description, "cornu_exposure_s");
    metadata->bit_depth = imagej_number(description, "cornu_bit_depth");
}

static double ome_quantity(const cn_xml *tag, const char *name, const unit *units)
{
    char unit_name[32];
    cn_format(unit_name, sizeof unit_name, "%sUnit", name);
    return cn_span_number(cn_xml_attribute(tag, name)) *
           unit_size(units, cn_xml_attribute(tag, unit_name));
}

/* A plane's page, from its indices and the order of the axes, such as XYCZT. */
static uint64_t ome_page(const cn_xml *pixels, const cn_xml *plane, uint64_t channels)
{
    const cn_text_span order = cn_xml_attribute(pixels, "DimensionOrder");
    uint64_t page = 0;
    for (size_t axis = 4; order.length == 5 && axis >= 2; axis--) {
        const char size_name[] = {'S', 'i', 'z', 'e', order.text[axis], '\0'};
        const char index_name[] = {'T', 'h', 'e', order.text[axis], '\0'};
        const uint64_t size =
            order.text[axis] == 'C' ? channels : cn_span_count(cn_xml_attribute(pixels, size_name));
        page = cn_plus(cn_times(page, size), cn_span_count(cn_xml_attribute(plane, index_name)));
    }
    return page;
}

static cornu_status read_ome_planes(const cn_xml *pixels, uint64_t channels, size_t pages,
                                    cn_tiff_notes *notes, cn_error *error)
{
    const cn_xml *plane = cn_xml_find(pixels, "Plane");
    if (!plane)
        return CORNU_OK;
    notes->planes = malloc(pages * sizeof *notes->planes);
    if (!notes->planes)
        return cn_out_of_memory(error);
    for (size_t page = 0; page < pages; page++)
        notes->planes[page] = (struct cn_plane_times){NAN, NAN};
    for (; plane; plane = cn_xml_find_next(pixels, plane, "Plane")) {
        const uint64_t page = ome_page(pixels, plane, channels);
        if (page < pages)
            notes->planes[page] = (struct cn_plane_times){
                ome_quantity(plane, "DeltaT", times),
                cn_positive_or_unknown(ome_quantity(plane, "ExposureTime", times))};
    }
    notes->metadata.exposure_s = notes->planes[0].exposure_s;
    notes->metadata.time_s = isfinite(notes->planes[0].time_s) ? 0 : NAN;
    return CORNU_OK;
}

static cornu_status describe_ome(const cn_xml *xml, size_t pages, cn_tiff_notes *notes,
                                 cn_error *error)
{
    cn_frame_metadata *metadata = &notes->metadata;
    const cn_xml *pixels = cn_xml_find(xml, "Pixels");
    const cn_text_span order = cn_xml_attribute(pixels, "DimensionOrder");
    const size_t samples =
        cn_span_count(cn_xml_attribute(cn_xml_find(pixels, "Channel"), "SamplesPerPixel"));
    const size_t channels = cn_span_count(cn_xml_attribute(pixels, "SizeC")) / CN_MAX(samples, 1);
    notes->format = "ome-tiff";
    notes->slices = cn_span_count(cn_xml_attribute(pixels, "SizeZ"));
    metadata->pixel_um = cn_positive_or_unknown(ome_quantity(pixels, "PhysicalSizeX", lengths));
    metadata->bit_depth =
        cn_positive_or_unknown(cn_span_number(cn_xml_attribute(pixels, "SignificantBits")));
    /* Steps hold only where neighbouring pages lie along their axis. */
    const bool channels_first = order.length == 5 && order.text[2] == 'C';
    const bool has_many_times = cn_span_count(cn_xml_attribute(pixels, "SizeT")) > 1;
    notes->channels = channels_first || (notes->slices <= 1 && !has_many_times) ? channels : 1;
    if (channels_first || channels <= 1) {
        const bool time_first =
            cn_span_is(order, "XYCTZ") || cn_span_is(order, "XYTZC") || cn_span_is(order, "XYTCZ");
        if (notes->slices <= 1 || !time_first || !has_many_times)
            metadata->interval_s =
                cn_positive_or_unknown(ome_quantity(pixels, "TimeIncrement", times));
        if (notes->slices > 1 && (!time_first || !has_many_times))
            metadata->z_step_um = ome_quantity(pixels, "PhysicalSizeZ", lengths);
    }
    return read_ome_planes(pixels, CN_MAX(channels, 1), pages, notes, error);
}

/* Text that is not OME's is no concern. Of damaged XML, what came before the fault counts. */
static cornu_status describe_xml(const char *description, size_t pages, cn_tiff_notes *notes,
                                 cn_error *error)
{
    cn_xml *root = NULL;
    cn_error fault;
    cornu_status status = cn_xml_parse(description, strlen(description), &root, &fault);
    notes->is_damaged = status == CORNU_ERROR_DATA && strstr(description, "openmicroscopy.org");
    if (status == CORNU_OK || status == CORNU_ERROR_DATA)
        status = cn_xml_is(root, "OME") ? describe_ome(root, pages, notes, error) : CORNU_OK;
    else
        *error = fault;
    cn_xml_release(root);
    return status;
}

/* As in {"shape": [500, 480, 640]}. */
static uint64_t tifffile_samples(const char *description)
{
    static const char key[] = "\"shape\": [";
    const char *shape = description[0] == '{' ? strstr(description, key) : NULL;
    if (!shape)
        return 0;
    uint64_t samples = 1;
    for (const char *next = shape + strlen(key); *next >= '0' && *next <= '9';) {
        char *end = NULL;
        samples = cn_times(samples, strtoull(next, &end, 10));
        next = end + strspn(end, ", ");
    }
    return samples;
}

cornu_status cn_tiff_describe(const char *description, double pixel_in_units, size_t pages,
                              cn_tiff_notes *notes, cn_error *error)
{
    *notes = (cn_tiff_notes){.samples = tifffile_samples(description),
                             .metadata = cn_unknown_metadata()};
    if (strncmp(description, "ImageJ=", strlen("ImageJ=")) == 0)
        describe_imagej(description, pixel_in_units, notes);
    else if (strchr(description, '<'))
        CN_TRY(describe_xml(description + strspn(description, " \t\r\n"), pages, notes, error));
    notes->channels = CN_MAX(notes->channels, 1);
    notes->slices = CN_MAX(notes->slices, 1);
    return CORNU_OK;
}
