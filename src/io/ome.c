#include "io/ome.h"

#include "core/arithmetic.h"
#include "os/file.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_FILE = 1 };

/* The files of a data set, numbered as in cn_tiff_place. */
typedef struct file_table {
    const cn_ome_host *host;
    const char *host_name; /* what the XML calls the host, which may have been renamed; or NULL */
    json_t *numbers;       /* by name */
    cn_paths *paths;
} file_table;

static size_t count_in(const cn_xml *element, const char *name)
{
    return cn_span_count(cn_xml_attribute(element, name));
}

static double quantity(const cn_xml *element, const char *name, double (*unit)(cn_text_span))
{
    char unit_name[32];
    cn_format(unit_name, sizeof unit_name, "%sUnit", name);
    return cn_span_number(cn_xml_attribute(element, name)) *
           unit(cn_xml_attribute(element, unit_name));
}

/* Only neighbours count, whatever folders the XML puts before a name. */
static char *path_beside(const char *path, const char *name)
{
    const char *base = cn_path_base(name), *backslash = strrchr(base, '\\');
    return cn_path_join(path, (size_t)(cn_path_base(path) - path), "%s",
                        backslash ? backslash + 1 : base);
}

char *cn_ome_holder(const cn_xml *root, const char *path)
{
    const char *name = cn_xml_attribute(cn_xml_find(root, "BinaryOnly"), "MetadataFile").text;
    return name ? path_beside(path, name) : NULL;
}

static const char *file_name_in(const cn_xml *data)
{
    const cn_xml *uuid = cn_xml_find(data, "UUID");
    const char *name = cn_xml_attribute(uuid, "FileName").text;
    return name ? name : cn_xml_text(data, "UUID").text;
}

/* By its name, else by its UUID, else as the only file there is. */
static const char *find_host_name(const cn_xml *root, const cn_ome_host *host)
{
    const char *by_uuid = NULL, *first = NULL;
    bool is_only = host->holds_xml && host->pages > 0;
    for (const cn_xml *data = cn_xml_find(root, "TiffData"); data;
         data = cn_xml_find_next(root, data, "TiffData")) {
        const char *name = file_name_in(data);
        if (!name)
            continue;
        if (strcmp(cn_path_base(name), cn_path_base(host->path)) == 0)
            return name;
        if (!by_uuid && host->uuid.text && cn_span_is(cn_xml_text(data, "UUID"), host->uuid.text))
            by_uuid = name;
        first = first ? first : name;
        is_only &= strcmp(name, first) == 0;
    }
    return by_uuid ? by_uuid : is_only ? first : NULL;
}

/* Release table->numbers also after a failure. */
static cornu_status start_table(file_table *table, const cn_xml *root, const cn_ome_host *host,
                                cn_paths *paths, cn_error *error)
{
    *table = (file_table){host, find_host_name(root, host), json_object(), paths};
    return table->numbers ? cn_paths_add(paths, host->path, error) : cn_out_of_memory(error);
}

static cornu_status number_file(file_table *table, const cn_xml *data, uint32_t *number,
                                cn_error *error)
{
    const char *name = file_name_in(data);
    *number = !name || (table->host_name && strcmp(name, table->host_name) == 0)
                  ? HOST_FILE
                  : (uint32_t)json_integer_value(json_object_get(table->numbers, name));
    if (*number > 0)
        return CORNU_OK;
    char *path = path_beside(table->host->path, name);
    const cornu_status status =
        path ? cn_paths_add(table->paths, path, error) : cn_out_of_memory(error);
    free(path);
    CN_TRY(status);
    *number = (uint32_t)table->paths->count;
    return json_object_set_new_nocheck(table->numbers, name, json_integer(*number)) == 0
               ? CORNU_OK
               : cn_out_of_memory(error);
}

cornu_status cn_ome_files(const cn_xml *root, const cn_ome_host *host, cn_paths *files,
                          cn_error *error)
{
    file_table table;
    cornu_status status = start_table(&table, root, host, files, error);
    for (const cn_xml *data = cn_xml_find(root, "TiffData"); data && status == CORNU_OK;
         data = cn_xml_find_next(root, data, "TiffData"))
        status = number_file(&table, data, &(uint32_t){0}, error);
    json_decref(table.numbers);
    return status;
}

/* SizeC counts each sample of a colour plane. */
static cn_plane_order order_of(const cn_xml *pixels, size_t page_samples)
{
    const cn_text_span given = cn_xml_attribute(pixels, "DimensionOrder");
    const bool has_order = given.length == 5 && strchr(given.text + 2, 'C') &&
                           strchr(given.text + 2, 'Z') && strchr(given.text + 2, 'T');
    const size_t named = count_in(cn_xml_find(pixels, "Channel"), "SamplesPerPixel");
    const size_t samples = CN_MAX(named ? named : page_samples, 1);
    cn_plane_order order = {0};
    for (const char *letter = has_order ? given.text + 2 : "CZT"; *letter; letter++) {
        const size_t size = count_in(pixels, (char[]){'S', 'i', 'z', 'e', *letter, '\0'});
        cn_order_add(&order, *letter, *letter == 'C' ? size / samples : size);
    }
    return order;
}

/* The indices that an element gives as TheC, TheZ and TheT, or with another prefix. */
static bool read_indices(const cn_xml *element, const char *prefix, const cn_plane_order *order,
                         uint64_t indices[CN_PLANE_AXES])
{
    bool are_inside = true;
    for (int kind = 0; kind < CN_PLANE_AXES; kind++) {
        char name[8];
        indices[kind] =
            count_in(element, cn_format(name, sizeof name, "%s%c", prefix, "CZT"[kind]));
        are_inside &= indices[kind] < cn_order_size(order, (cn_plane_axis)kind);
    }
    return are_inside;
}

static uint64_t plane_at(const cn_plane_order *order, const uint64_t indices[CN_PLANE_AXES])
{
    const uint64_t slice =
        indices[CN_TIME_AXIS] * cn_order_size(order, CN_SLICE_AXIS) + indices[CN_SLICE_AXIS];
    return slice * cn_order_size(order, CN_CHANNEL_AXIS) + indices[CN_CHANNEL_AXIS];
}

/* Pages in a row take the planes in the stored order, from `indices` on. */
static void place_run(cn_tiff_notes *notes, uint64_t indices[CN_PLANE_AXES], cn_tiff_place first,
                      uint64_t count)
{
    const cn_plane_order *order = &notes->order;
    for (size_t axis = 0; count-- && axis < CN_PLANE_AXES; first.page++) {
        notes->places[plane_at(order, indices)] = first;
        for (axis = 0; axis < CN_PLANE_AXES && ++indices[order->kinds[axis]] == order->sizes[axis];
             axis++)
            indices[order->kinds[axis]] = 0;
    }
}

static cornu_status place_planes(const cn_xml *pixels, file_table *table, cn_tiff_notes *notes,
                                 cn_error *error)
{
    const uint64_t planes = cn_order_planes(&notes->order);
    /* Runs that overlap could otherwise take quadratic time. */
    uint64_t allowance = 4 * planes;
    for (const cn_xml *data = cn_xml_find(pixels, "TiffData"); data && allowance > 0;
         data = cn_xml_find_next(pixels, data, "TiffData")) {
        uint64_t indices[CN_PLANE_AXES];
        cn_tiff_place first = {.page = (uint32_t)CN_MIN(count_in(data, "IFD"), INT32_MAX)};
        CN_TRY(number_file(table, data, &first.file, error));
        /* Schemas before 2010 say NumPlanes. */
        const uint64_t given = CN_MAX(count_in(data, "PlaneCount"), count_in(data, "NumPlanes"));
        const uint64_t count = given ? given : cn_xml_attribute(data, "IFD").text ? 1 : planes;
        if (read_indices(data, "First", &notes->order, indices))
            place_run(notes, indices, first, count);
        allowance -= CN_MIN(allowance, CN_MIN(count, planes) - 1);
    }
    return CORNU_OK;
}

/* Stage positions are often copied one file at a time. */
static cornu_status is_at_hand(const cn_xml *image, file_table *table, bool *found, cn_error *error)
{
    uint32_t number = 0, tried = 0;
    *found = false;
    for (const cn_xml *data = cn_xml_find(image, "TiffData"); data && !*found;
         data = cn_xml_find_next(image, data, "TiffData"), tried = number) {
        CN_TRY(number_file(table, data, &number, error));
        *found = number == HOST_FILE ||
                 (number != tried && cn_file_exists(table->paths->names[number - 1]));
    }
    return CORNU_OK;
}

/* Micro-Manager gives every position one name, and tells them apart by the stage's label. */
static const char *name_of(const cn_xml *image)
{
    const char *label = cn_xml_attribute(cn_xml_find(image, "StageLabel"), "Name").text;
    const char *name = label && *label ? label : cn_xml_attribute(image, "Name").text;
    return name ? name : "";
}

/* Lists the series, or with a `wanted` one, finds that and how many planes come before it. */
static cornu_status visit_series(cn_recording *recording, const cn_xml *root, file_table *table,
                                 const size_t *wanted, const cn_xml **pixels, uint64_t *before,
                                 cn_error *error)
{
    const bool lists_pages = cn_xml_find(root, "TiffData") && !table->host->is_damaged;
    size_t index = 0;
    for (const cn_xml *image = cn_xml_find(root, "Image"); image;
         image = cn_xml_find_next(root, image, "Image")) {
        bool found = !lists_pages;
        if (lists_pages)
            CN_TRY(is_at_hand(image, table, &found, error));
        *pixels = cn_xml_find(image, "Pixels");
        if (!found)
            continue;
        if (!wanted) {
            CN_TRY(cn_paths_add(&recording->series_names, name_of(image), error));
            continue;
        }
        if (index++ == *wanted)
            break;
        const cn_plane_order order = order_of(*pixels, table->host->samples);
        *before = cn_plus(*before, cn_order_planes(&order));
    }
    return CORNU_OK;
}

static cornu_status name_channels(cn_recording *recording, const cn_xml *pixels, uint64_t channels,
                                  cn_error *error)
{
    bool has_names = false;
    for (const cn_xml *channel = cn_xml_find(pixels, "Channel");
         channel && recording->channel_names.count < channels;
         channel = cn_xml_find_next(pixels, channel, "Channel")) {
        const char *name = cn_xml_attribute(channel, "Name").text;
        has_names |= name && *name;
        CN_TRY(cn_paths_add(&recording->channel_names, name ? name : "", error));
    }
    if (!has_names)
        cn_paths_clear(&recording->channel_names);
    return CORNU_OK;
}

/* Times count from the first plane of any series, so that series keep their delays. */
static cornu_status read_clocks(const cn_xml *root, const cn_xml *pixels, cn_tiff_notes *notes,
                                cn_error *error)
{
    if (!cn_xml_find(pixels, "Plane"))
        return CORNU_OK;
    double start_s = NAN;
    for (const cn_xml *plane = cn_xml_find(root, "Plane"); plane;
         plane = cn_xml_find_next(root, plane, "Plane"))
        start_s = fmin(start_s, quantity(plane, "DeltaT", cn_unit_s));
    notes->clock_count = cn_order_planes(&notes->order);
    notes->planes_a_clock = 1;
    notes->clocks = malloc(notes->clock_count * sizeof *notes->clocks);
    if (!notes->clocks)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < notes->clock_count; i++)
        notes->clocks[i] = (cn_plane_clock){NAN, NAN};
    for (const cn_xml *plane = cn_xml_find(pixels, "Plane"); plane;
         plane = cn_xml_find_next(pixels, plane, "Plane")) {
        uint64_t indices[CN_PLANE_AXES];
        if (read_indices(plane, "The", &notes->order, indices))
            notes->clocks[plane_at(&notes->order, indices)] = (cn_plane_clock){
                quantity(plane, "DeltaT", cn_unit_s) - start_s,
                cn_positive_or_unknown(quantity(plane, "ExposureTime", cn_unit_s))};
    }
    return CORNU_OK;
}

static void resize(cn_plane_order *order, cn_plane_axis kind, uint64_t size)
{
    for (size_t i = 0; i < order->count; i++)
        order->sizes[i] = order->kinds[i] == kind ? size : order->sizes[i];
}

/* An acquisition that was stopped early keeps the size that was planned. */
static void drop_unrecorded_times(cn_tiff_notes *notes)
{
    const uint64_t planes = cn_order_planes(&notes->order);
    const uint64_t planes_a_time = planes / cn_order_size(&notes->order, CN_TIME_AXIS);
    uint64_t recorded = planes;
    while (recorded > 1 && notes->places[recorded - 1].file == 0)
        recorded--;
    resize(&notes->order, CN_TIME_AXIS, CN_DIVIDE_UP(recorded, planes_a_time));
}

/* tifffile calls the first axis of any stack its channels. Few are taken at its word. */
static bool is_unlabelled_stack(const cn_recording *recording, const cn_xml *root,
                                const cn_plane_order *order)
{
    enum { MOST_CREDIBLE_CHANNELS = 4 };
    const char *creator = cn_xml_attribute(root, "Creator").text;
    const uint64_t channels = cn_order_size(order, CN_CHANNEL_AXIS);
    return creator && strstr(creator, "tifffile") && channels == cn_order_planes(order) &&
           channels > MOST_CREDIBLE_CHANNELS && recording->channel_names.count == 0 &&
           !recording->options.channel;
}

static void read_calibration(cn_frame_metadata *metadata, const cn_xml *pixels,
                             const cn_plane_order *order)
{
    const bool has_slices = cn_order_size(order, CN_SLICE_AXIS) > 1;
    metadata->pixel_um = cn_positive_or_unknown(quantity(pixels, "PhysicalSizeX", cn_unit_um));
    metadata->bit_depth = cn_positive_or_unknown((double)count_in(pixels, "SignificantBits"));
    if (!has_slices || cn_order_size(order, CN_TIME_AXIS) > 1)
        metadata->interval_s = cn_positive_or_unknown(quantity(pixels, "TimeIncrement", cn_unit_s));
    if (has_slices)
        metadata->z_step_um = quantity(pixels, "PhysicalSizeZ", cn_unit_um);
    if (cn_order_size(order, CN_CHANNEL_AXIS) > 1)
        metadata->has_separate_channels = 1;
}

static cornu_status describe_series(cn_recording *recording, const cn_xml *root, file_table *table,
                                    cn_tiff_notes *notes, cn_error *error)
{
    const cn_ome_host *host = table->host;
    const cn_xml *pixels = NULL;
    size_t series = 0;
    uint64_t before = 0;
    CN_TRY(visit_series(recording, root, table, NULL, &pixels, &before, error));
    if (recording->series_names.count == 0 && table->paths->count > HOST_FILE)
        return cn_damaged(error,
                          "its OME-XML puts the planes in other files, such as %s, and none "
                          "is there; give the files their names back",
                          cn_path_base(table->paths->names[HOST_FILE]));
    CN_TRY(cn_choose_series(recording, &series, error));
    CN_TRY(visit_series(recording, root, table, &series, &pixels, &before, error));
    cn_plane_order *order = &notes->order;
    *order = order_of(pixels, host->samples);
    CN_TRY(name_channels(recording, pixels, cn_order_size(order, CN_CHANNEL_AXIS), error));
    /* Cameras that describe each page by itself give the sizes of one. */
    const bool is_page_by_page = cn_order_planes(order) == 1 && host->pages > 1 &&
                                 recording->series_names.count <= 1 &&
                                 table->paths->count == HOST_FILE;
    if (is_page_by_page)
        resize(order, CN_TIME_AXIS, host->pages);
    const uint64_t planes = cn_order_planes(order);
    if (planes > CN_MOST_OME_PLANES)
        return cn_damaged(error, "a series of %" PRIu64 " planes is over the limit of %d", planes,
                          CN_MOST_OME_PLANES);
    notes->places = calloc(planes, sizeof *notes->places);
    if (!notes->places)
        return cn_out_of_memory(error);
    if (is_page_by_page || host->is_damaged || !cn_xml_find(pixels, "TiffData"))
        place_run(notes, (uint64_t[CN_PLANE_AXES]){0},
                  (cn_tiff_place){HOST_FILE, (uint32_t)CN_MIN(before, INT32_MAX)}, planes);
    else
        CN_TRY(place_planes(pixels, table, notes, error));
    CN_TRY(read_clocks(root, pixels, notes, error));
    if (is_unlabelled_stack(recording, root, order)) {
        resize(order, CN_CHANNEL_AXIS, 1);
        resize(order, CN_TIME_AXIS, planes);
    }
    drop_unrecorded_times(notes);
    read_calibration(&recording->metadata, pixels, order);
    return CORNU_OK;
}

cornu_status cn_describe_ome(cn_recording *recording, const cn_xml *root, const cn_ome_host *host,
                             cn_tiff_notes *notes, cn_error *error)
{
    file_table table;
    recording->format = "ome-tiff";
    notes->holds_data = true;
    cornu_status status = start_table(&table, root, host, &notes->files, error);
    if (status == CORNU_OK)
        status = describe_series(recording, root, &table, notes, error);
    json_decref(table.numbers);
    return status;
}
