#include "io/photron.h"

#include "io/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_HEADER_BYTES = 64 << 20, PICTURE_DIGITS = 6 };

static cn_photron describe_cihx(const cn_xml *xml)
{
    const cn_xml *image = cn_xml_find(xml, "imageDataInfo");
    const cn_xml *size = cn_xml_find(image, "resolution");
    const cn_xml *colour = cn_xml_find(image, "colorInfo");
    const cn_xml *effective = cn_xml_find(image, "effectiveBit");
    const cn_xml *frames = cn_xml_find(xml, "frameInfo");
    const cn_xml *record = cn_xml_find(xml, "recordInfo");
    return (cn_photron){.format = cn_xml_text(xml, "fileFormat"),
                        .width = cn_xml_text(size, "width"),
                        .height = cn_xml_text(size, "height"),
                        .frames = cn_xml_text(frames, "totalFrame"),
                        .bits = cn_xml_text(colour, "bit"),
                        .real_bits = cn_xml_text(effective, "depth"),
                        .side = cn_xml_text(effective, "side"),
                        .colour = cn_xml_text(colour, "type"),
                        .rate = cn_xml_text(record, "recordRate"),
                        .step = cn_xml_text(frames, "skipFrame"),
                        .exposure_ns = cn_xml_text(record, "shutterSpeedNsec"),
                        .shutter = cn_xml_text(record, "shutterSpeed")};
}

static cn_photron parse_cih(const char *text)
{
    /* The shutter speed is written 1/N. */
    const cn_text_span shutter = cn_line_value(text, "Shutter Speed(s)", ':');
    const bool is_fraction = shutter.length > 2 && strncmp(shutter.text, "1/", 2) == 0;
    return (cn_photron){.format = cn_line_value(text, "File Format", ':'),
                        .width = cn_line_value(text, "Image Width", ':'),
                        .height = cn_line_value(text, "Image Height", ':'),
                        .frames = cn_line_value(text, "Total Frame", ':'),
                        .bits = cn_line_value(text, "Color Bit", ':'),
                        .real_bits = cn_line_value(text, "EffectiveBit Depth", ':'),
                        .side = cn_line_value(text, "EffectiveBit Side", ':'),
                        .colour = cn_line_value(text, "Color Type", ':'),
                        .rate = cn_line_value(text, "Record Rate(fps)", ':'),
                        .step = cn_line_value(text, "Save Step", ':'),
                        .exposure_ns = cn_line_value(text, "Shutter Type2(nsec)", ':'),
                        .shutter = is_fraction
                                       ? (cn_text_span){shutter.text + 2, shutter.length - 2}
                                       : (cn_text_span){0}};
}

cornu_status cn_photron_load(cn_source *source, cn_photron *header, cn_error *error)
{
    char *text = NULL;
    size_t size = 0;
    cn_xml *xml = NULL;
    if (source->is_pipe || source->size > MOST_HEADER_BYTES)
        return cn_damaged(error, "not a Photron header");
    CN_TRY(cn_source_load(source, &text, &size, error));
    /* A .cihx has binary data around its text. */
    for (size_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    const char *start = strstr(text, "<cih>"), *end = start ? strstr(start, "</cih>") : NULL;
    const cornu_status status =
        start ? cn_xml_parse(start, end ? (size_t)(end - start) + strlen("</cih>") : strlen(start),
                             &xml, error)
              : CORNU_OK;
    *header = start ? describe_cihx(xml) : parse_cih(text);
    header->text = text;
    header->xml = xml;
    return status;
}

void cn_photron_clear(cn_photron *header)
{
    free(header->text);
    cn_xml_release(header->xml);
    *header = (cn_photron){0};
}

void cn_photron_take_clock(const cn_photron *header, cn_frame_metadata *metadata)
{
    /* A file may keep only every n-th frame. */
    const double step = fmax(cn_span_number(header->step), 1);
    const double exposure_ns = cn_span_number(header->exposure_ns);
    metadata->interval_s = cn_positive_or_unknown(step / cn_span_number(header->rate));
    metadata->exposure_s = cn_positive_or_unknown(
        exposure_ns > 0 ? exposure_ns / 1e9 : 1 / cn_span_number(header->shutter));
}

/* Leaves the header empty where there is none that can be read. */
static bool try_load(const char *path, cn_photron *header)
{
    cn_source source;
    cn_error unused;
    const bool is_loaded = cn_source_open(path, &source, &unused) == CORNU_OK &&
                           cn_photron_load(&source, header, &unused) == CORNU_OK;
    cn_source_close(&source);
    if (!is_loaded)
        cn_photron_clear(header);
    return is_loaded;
}

static size_t stem_length(const char *path)
{
    const char *dot = strrchr(cn_path_base(path), '.');
    return dot ? (size_t)(dot - path) : strlen(path);
}

/* Without a picture's number, and without an underscore before it if `is_parted`; else 0. */
static size_t unnumbered_length(const char *path, bool is_parted)
{
    const size_t stem = stem_length(path), cut = PICTURE_DIGITS + is_parted;
    const bool is_numbered = stem > cut && (!is_parted || path[stem - cut] == '_') &&
                             strspn(path + stem - PICTURE_DIGITS, "0123456789") == PICTURE_DIGITS;
    return is_numbered ? stem - cut : 0;
}

/* A copy in another format may lack frames. Two letters tell Tiff, .tif, Jpeg and .jpg. */
static bool has_format(const cn_photron *header, const char *path)
{
    const char *extension = path + stem_length(path);
    return header->format.length >= 2 && *extension &&
           strncasecmp(header->format.text, extension + 1, 2) == 0;
}

void cn_photron_find_clock(const char *path, cn_frame_metadata *metadata)
{
    static const char *const extensions[] = {"cihx", "cih"};
    const size_t stems[] = {stem_length(path), unnumbered_length(path, false),
                            unnumbered_length(path, true)};
    for (size_t i = 0; i < CN_COUNT(stems) * CN_COUNT(extensions); i++) {
        const size_t stem = stems[i / CN_COUNT(extensions)];
        char *other =
            stem ? cn_path_join(path, stem, ".%s", extensions[i % CN_COUNT(extensions)]) : NULL;
        cn_photron header = {0};
        if (other && try_load(other, &header) && has_format(&header, path))
            cn_photron_take_clock(&header, metadata);
        cn_photron_clear(&header);
        free(other);
    }
}

static bool is_header(const char *path)
{
    return cn_path_has_extension(path, "cih") || cn_path_has_extension(path, "cihx");
}

static bool belongs_to(const char *header, const char *path)
{
    const size_t stem = stem_length(header);
    return !is_header(path) && strncmp(path, header, stem) == 0 &&
           (stem == stem_length(path) || stem == unnumbered_length(path, false) ||
            stem == unnumbered_length(path, true));
}

/* Adds none for a .mraw, which opens through its header. */
static cornu_status add_frames_of(const char *path, const cn_photron *header, cn_paths *frames,
                                  cn_error *error)
{
    const size_t folder_length = (size_t)(cn_path_base(path) - path);
    char *folder = cn_path_join(path, folder_length, "%s", folder_length ? "" : ".");
    cn_paths neighbours = {0};
    cornu_status status = folder ? CORNU_OK : cn_out_of_memory(error);
    if (folder && !cn_span_is(header->format, "MRaw"))
        cn_paths_expand(&neighbours, folder, false, NULL, &(cn_error){""});
    for (size_t i = 0; status == CORNU_OK && i < neighbours.count; i++) {
        const char *name = neighbours.names[i] + (folder_length ? 0 : strlen("./"));
        if (belongs_to(path, name) && has_format(header, name))
            status = cn_paths_add(frames, name, error);
    }
    cn_paths_clear(&neighbours);
    free(folder);
    return status;
}

static cornu_status take_header(const char *path, const cn_paths *named, cn_paths *kept,
                                cn_paths *parts, cn_error *error)
{
    cn_photron header = {0};
    bool is_named = false;
    const size_t before = kept->count;
    try_load(path, &header);
    for (size_t i = 0; i < named->count && !is_named; i++)
        is_named =
            belongs_to(path, named->names[i]) && (has_format(&header, named->names[i]) ||
                                                  cn_path_has_extension(named->names[i], "mraw"));
    const cornu_status status = is_named ? CORNU_OK : add_frames_of(path, &header, kept, error);
    cn_photron_clear(&header);
    CN_TRY(status);
    if (kept->count > before)
        CN_TRY(cn_names_sort(kept->names + before, kept->count - before, error));
    for (size_t i = before; i < kept->count; i++)
        CN_TRY(cn_paths_add(parts, kept->names[i], error));
    return cn_paths_add(is_named || kept->count > before ? parts : kept, path, error);
}

cornu_status cn_photron_gather(cn_paths *paths, cn_paths *parts, cn_error *error)
{
    cn_paths kept = {.keeps_order = paths->keeps_order};
    cornu_status status = CORNU_OK;
    for (size_t i = 0; status == CORNU_OK && i < paths->count; i++)
        status = is_header(paths->names[i])
                     ? take_header(paths->names[i], paths, &kept, parts, error)
                     : cn_paths_add(&kept, paths->names[i], error);
    cn_paths_clear(paths);
    *paths = kept;
    return status;
}
