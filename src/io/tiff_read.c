/* TIFF and BigTIFF stacks: from pages to planes. */
#include "io/ome.h"
#include "io/ome_set.h"
#include "io/stamp.h"
#include "io/tiff.h"

#include "core/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Room for the notes that programs put after the pixels. */
enum { MOST_TRAILING_BYTES = 1 << 20 };

/* Channels may each have a file, and are read in turn. */
enum { OPEN_PARTS = 8 };

typedef struct stack {
    cn_tiff_file file;
    cn_tiff_notes notes;
    cn_recording model; /* the shape of a page */
    cn_tiff_file parts[OPEN_PARTS];
    uint32_t part_numbers[OPEN_PARTS]; /* as in cn_tiff_place; 0 where none is open */
    size_t parts_opened;
    cn_scratch half; /* of a complex plane */
    bool is_stamped;
} stack;

static cornu_status describe_through(cn_recording *recording, const char *holder,
                                     const cn_ome_host *host, cn_error *error)
{
    stack *self = recording->state;
    cn_xml *root = NULL;
    cornu_status status = cn_ome_load(holder, &root, error);
    if (status == CORNU_OK)
        status = cn_describe_ome(recording, root, host, &self->notes, error);
    else if (host->pages > 0)
        cn_error_set(error, "%s, which tells its planes apart: %s", holder, error->message);
    cn_xml_release(root);
    return status;
}

/* Text that is not OME's is no concern. Of damaged XML, what came before the fault counts. */
static cornu_status describe_xml(cn_recording *recording, const char *text, size_t samples,
                                 cn_error *error)
{
    stack *self = recording->state;
    cn_xml *root = NULL;
    cornu_status status = cn_xml_parse(text, strlen(text), &root, error);
    char *holder = cn_ome_holder(root, recording->path);
    const cn_ome_host host = {
        recording->path,   cn_xml_attribute(root, "UUID"), self->file.index.count, samples, !holder,
        status != CORNU_OK};
    if (status == CORNU_ERROR_DATA && strstr(text, "openmicroscopy.org"))
        cn_recording_warn(recording, "its OME-XML is damaged, so channels, sizes and times may "
                                     "be missing");
    status = status == CORNU_ERROR_DATA ? CORNU_OK : status;
    self->notes.holds_data = cn_xml_is(root, "OME");
    if (status == CORNU_OK && self->notes.holds_data && !holder)
        status = cn_describe_ome(recording, root, &host, &self->notes, error);
    else if (status == CORNU_OK && self->notes.holds_data && host.pages > 1)
        status = describe_through(recording, holder, &host, error);
    cn_xml_release(root);
    free(holder);
    return status;
}

static cornu_status read_notes(cn_recording *recording, stack *self, cn_error *error)
{
    TIFF *handle = self->file.tiff.handle;
    const cn_tiff_page *page = &self->file.page;
    const char *description = NULL;
    uint16_t orientation = ORIENTATION_TOPLEFT;
    float resolution = NAN;
    TIFFGetField(handle, TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(handle, TIFFTAG_ORIENTATION, &orientation);
    TIFFGetField(handle, TIFFTAG_XRESOLUTION, &resolution);
    if (orientation != ORIENTATION_TOPLEFT)
        cn_recording_warn(recording, "its rows are read as stored, not turned as its "
                                     "orientation tag asks");
    description = description ? description + strspn(description, " \t\r\n") : "";
    if (strncmp(description, "ImageJ=", strlen("ImageJ=")) == 0)
        cn_describe_imagej(recording, description, resolution, &self->notes);
    else if (description[0] == '{')
        cn_describe_shaped(recording, description,
                           (uint64_t)page->width * page->height * page->samples, &self->notes);
    else if (strchr(description, '<'))
        CN_TRY(describe_xml(recording, description, page->samples, error));
    if (self->notes.holds_data || self->notes.order.count > 0 || self->file.index.count > 1)
        return CORNU_OK;
    return cn_describe_stk(recording, self->file.index.directories[0], &self->notes, error);
}

/* Shortens the slowest axes, or adds time points, until the order has just these planes. */
static void fit_order(cn_plane_order *order, uint64_t planes)
{
    const uint64_t stated = cn_order_planes(order);
    if (planes > stated) {
        if (planes % stated != 0 || order->count == CN_MOST_STORED_AXES)
            *order = (cn_plane_order){0};
        cn_order_add(order, 'T', planes / cn_order_planes(order));
    }
    for (size_t i = order->count; planes < stated && i--;) {
        order->sizes[i] = 1;
        order->sizes[i] = CN_DIVIDE_UP(planes, cn_order_planes(order));
        if (order->sizes[i] > 1)
            break;
    }
}

static cornu_status count_pages(cn_recording *recording, stack *self, cn_error *error)
{
    cn_tiff_file *file = &self->file;
    cn_recording *pages = &file->pages;
    cn_tiff_notes *notes = &self->notes;
    const uint64_t pages_a_plane = notes->is_complex ? 2 : 1, listed = file->index.count;
    const uint64_t claimed = cn_times(cn_order_planes(&notes->order), pages_a_plane);
    const bool chain_is_broken = file->index.directories[listed - 1] >= pages->source.size;
    const bool is_lone = listed - chain_is_broken == 1;
    pages->channels = file->page.samples;
    const uint64_t page_size = cn_frame_bytes(pages);
    /* A page that was saved on its own may still carry tifffile's shape of its whole stack. */
    const bool is_extract = is_lone && !notes->holds_data && !chain_is_broken &&
                            cn_plus(pages->layout.offset, 2 * page_size) > pages->source.size;
    file->is_one_run = is_lone && pages->layout.offset > 0 && claimed > 1 && !is_extract;
    pages->frames = (ptrdiff_t)listed;
    if (file->is_one_run) {
        CN_TRY(cn_file_layout_set_frames(pages, claimed, error));
        if (pages->warning.message[0])
            cn_recording_warn(recording, "%s", pages->warning.message);
    } else if (is_lone && claimed > 1 && notes->clocks) {
        return cn_damaged(error, "cannot read a compressed STK; save it uncompressed");
    } else if (is_lone && pages->layout.offset > 0 &&
               cn_plus(pages->layout.offset, 2 * page_size + MOST_TRAILING_BYTES) <=
                   pages->source.size) {
        cn_recording_warn(recording, "it lists one page, but is long enough to hold more");
    } else if (claimed > listed && !is_extract) {
        /* One more, so that the loss is named as a damaged frame. */
        pages->frames += !chain_is_broken;
        cn_recording_warn(recording, "it lists %" PRIu64 " of its %" PRIu64 " pages",
                          listed - chain_is_broken, claimed);
    }
    fit_order(&notes->order, CN_DIVIDE_UP((uint64_t)pages->frames, pages_a_plane));
    return CORNU_OK;
}

static cornu_status find_file(stack *self, uint32_t number, cn_tiff_file **file, cn_error *error)
{
    *file = &self->file;
    if (number == 0)
        return cn_damaged(error, "its OME-XML lists no page for this plane");
    if (number == 1)
        return self->file.tiff.handle ? CORNU_OK : cn_damaged(error, "it names no TIFF file");
    for (size_t i = 0; i < OPEN_PARTS; i++)
        if (self->part_numbers[i] == number) {
            *file = &self->parts[i];
            return CORNU_OK;
        }
    const size_t slot = self->parts_opened++ % OPEN_PARTS;
    *file = &self->parts[slot];
    cn_tiff_file_close(*file);
    const cornu_status status =
        cn_tiff_file_open(*file, self->notes.files.names[number - 1], error);
    (*file)->tiff.ignores_display = true;
    self->part_numbers[slot] = status == CORNU_OK ? number : 0;
    return status == CORNU_ERROR_FILE ? CORNU_ERROR_DATA : status;
}

/* Without `pixels`, only takes the page in hand. */
static cornu_status read_place(stack *self, cn_tiff_place place, cn_tiff_file **file, void *pixels,
                               cn_error *error)
{
    cornu_status status = find_file(self, place.file, file, error);
    if (status == CORNU_OK)
        status = pixels ? cn_tiff_file_read(*file, place.page, &self->model, pixels, error)
                        : cn_tiff_file_turn_to(*file, place.page, error);
    if (status != CORNU_OK && place.file > 1)
        cn_error_set(error, "%s: %s", cn_path_base(self->notes.files.names[place.file - 1]),
                     error->message);
    return status;
}

/* Series may differ in shape, so the first sound page of this one tells. */
static cornu_status find_model(stack *self, cn_tiff_file **file, cn_error *error)
{
    const cn_tiff_place *places = self->notes.places;
    cornu_status status = read_place(self, places[0], file, NULL, error);
    for (size_t i = 1, planes = cn_order_planes(&self->notes.order);
         status == CORNU_ERROR_DATA && i < planes; i++)
        if (places[i].file != places[i - 1].file)
            status = read_place(self, places[i], file, NULL, error);
    return status;
}

static cornu_status read_clock_table(cn_recording *recording, stack *self, cn_error *error)
{
    cn_tiff_notes *notes = &self->notes;
    const size_t frames = (size_t)recording->frames / recording->channel_planes;
    const size_t size = frames * sizeof *notes->clocks;
    const uint64_t table =
        cn_plus(self->file.pages.layout.offset,
                cn_times((uint64_t)recording->frames, cn_frame_bytes(recording)));
    char mark[sizeof CN_CLOCK_MARK];
    if (cn_source_require(&recording->source, table, sizeof mark + size, error) != CORNU_OK ||
        cn_source_read(&recording->source, table, mark, sizeof mark, error) != CORNU_OK ||
        memcmp(mark, CN_CLOCK_MARK, sizeof mark) != 0) {
        cn_recording_warn(recording, "its table of uneven times is lost, so it has no times");
        recording->metadata.interval_s = NAN;
        return CORNU_OK;
    }
    notes->clocks = malloc(size);
    if (!notes->clocks)
        return cn_out_of_memory(error);
    notes->clock_count = frames;
    notes->planes_a_clock = recording->channel_planes;
    CN_TRY(cn_source_read(&recording->source, table + sizeof mark, notes->clocks, size, error));
    cn_decode_samples(cn_plain_coding(CORNU_FLOAT64, TIFFIsBigEndian(self->file.tiff.handle)),
                      CORNU_FLOAT64, notes->clocks, 2 * frames, notes->clocks);
    return CORNU_OK;
}

static cn_plane_clock clock_of(const cn_tiff_notes *notes, size_t plane)
{
    const bool has_entry = notes->clocks && plane / notes->planes_a_clock < notes->clock_count;
    return has_entry ? notes->clocks[plane / notes->planes_a_clock] : (cn_plane_clock){NAN, NAN};
}

/* The planes' own times outrank the interval that was asked for, unless they stand still. */
static void take_clocks(cn_recording *recording, cn_tiff_notes *notes)
{
    cn_frame_metadata *metadata = &recording->metadata;
    const size_t planes = (size_t)recording->frames;
    const size_t stack_size = recording->channel_planes * recording->slices;
    const size_t step = planes > stack_size ? stack_size : recording->channel_planes;
    size_t last = planes / step - 1;
    while (last > 0 && isnan(clock_of(notes, last * step).time_s))
        last--;
    const cn_plane_clock first = clock_of(notes, 0);
    const double span_s = clock_of(notes, last * step).time_s - first.time_s;
    metadata->exposure_s = isnan(first.exposure_s) ? metadata->exposure_s : first.exposure_s;
    if (notes->has_clock_table || span_s > 0 || (planes == step && isfinite(span_s))) {
        metadata->time_s = first.time_s;
        if (!notes->has_clock_table && last > 0)
            cn_set_measured_interval(recording, span_s / (double)last);
        return;
    }
    for (size_t i = 0; i < notes->clock_count; i++)
        notes->clocks[i].time_s = NAN;
}

static double peek_stamp(cn_tiff_file *file, uint64_t page)
{
    uint16_t pixels[CN_STAMP_PIXELS];
    cn_recording *pages = &file->pages;
    cn_error unused;
    if ((!file->is_one_run && cn_tiff_file_turn_to(file, page, &unused) != CORNU_OK) ||
        pages->layout.offset == 0 || !cn_has_room_for_stamp(pages))
        return NAN;
    const uint64_t at =
        pages->layout.offset + (file->is_one_run ? page * cn_file_layout_bytes(pages) : 0);
    if (cn_source_read(&pages->source, at, pixels, sizeof pixels, &unused) != CORNU_OK)
        return NAN;
    cn_decode_samples(pages->layout.coding, CORNU_UINT16, pixels, CN_STAMP_PIXELS, pixels);
    return cn_stamp_time(pixels);
}

/* PCO's software saves TIFF too. */
static void find_stamps(cn_recording *recording, stack *self)
{
    const size_t last = (size_t)recording->frames - 1;
    const double first_s = peek_stamp(&self->file, 0);
    self->is_stamped = isfinite(first_s);
    if (!self->is_stamped)
        return;
    recording->metadata.time_s = first_s;
    if (last > 0)
        cn_set_measured_interval(recording,
                                 (peek_stamp(&self->file, last) - first_s) / (double)last);
}

static cornu_status describe_planes(cn_recording *recording, stack *self, const cn_tiff_page *page,
                                    cn_error *error)
{
    cn_tiff_notes *notes = &self->notes;
    const cn_plane_order *order = &notes->order;
    notes->is_offset &= page->dtype == CORNU_UINT16;
    if (notes->is_complex && (page->dtype != CORNU_FLOAT32 || page->channels != 1))
        return cn_damaged(error, "it calls itself complex, but its pages are not float32");
    const cornu_dtype dtype = notes->is_complex  ? CORNU_COMPLEX64
                              : notes->is_offset ? CORNU_INT16
                                                 : page->dtype;
    CN_TRY(
        cn_set_shape(&self->model, page->dtype, page->width, page->height, page->channels, error));
    CN_TRY(cn_set_shape(recording, dtype, page->width, page->height, page->channels, error));
    CN_TRY(cn_set_axes(recording, cn_order_size(order, CN_CHANNEL_AXIS),
                       cn_order_size(order, CN_SLICE_AXIS), cn_order_size(order, CN_TIME_AXIS),
                       error));
    if (page->coding.bits > 8 && page->coding.bits % 16 != 0)
        recording->metadata.bit_depth = page->coding.bits;
    if (page->has_separate_samples)
        recording->metadata.has_separate_channels = 1;
    if (page->compression == COMPRESSION_JPEG || page->compression == COMPRESSION_OJPEG)
        recording->metadata.is_lossy = 1;
    if (page->photometric == PHOTOMETRIC_CFA)
        recording->metadata.mosaic = CN_SOME_MOSAIC;
    if (notes->has_clock_table)
        CN_TRY(read_clock_table(recording, self, error));
    if (notes->clocks)
        take_clocks(recording, notes);
    else if (!notes->places && recording->channel_planes * recording->slices == 1 &&
             isnan(recording->metadata.time_s))
        find_stamps(recording, self);
    return CORNU_OK;
}

static cornu_status open_tiff(cn_recording *recording, cn_error *error)
{
    stack *self = recording->state;
    cn_tiff_file *file = &self->file;
    CN_TRY(cn_tiff_file_open(file, recording->path, error));
    CN_TRY(cn_tiff_inspect(&file->tiff, &file->page, error));
    CN_TRY(read_notes(recording, self, error));
    file->tiff.ignores_display = self->notes.holds_data;
    if (self->notes.places) {
        CN_TRY(find_model(self, &file, error));
    } else {
        CN_TRY(cn_tiff_file_turn_to(file, 0, error));
        CN_TRY(count_pages(recording, self, error));
    }
    return describe_planes(recording, self, &file->page, error);
}

static bool is_companion(cn_recording *recording, const uint8_t *head)
{
    (void)head;
    return cn_path_has_extension(recording->path, "ome");
}

static cornu_status open_companion(cn_recording *recording, cn_error *error)
{
    stack *self = recording->state;
    cn_tiff_file *file = NULL;
    const cn_ome_host host = {.path = recording->path, .holds_xml = true};
    CN_TRY(describe_through(recording, recording->path, &host, error));
    CN_TRY(find_model(self, &file, error));
    return describe_planes(recording, self, &file->page, error);
}

static cornu_status read_complex(stack *self, uint64_t first_page, float *pixels, cn_error *error)
{
    CN_TRY(cn_scratch_reserve(&self->half, cn_frame_bytes(&self->model), error));
    for (size_t i = 0; i < 2; i++) {
        CN_TRY(
            cn_tiff_file_read(&self->file, first_page + i, &self->model, self->half.bytes, error));
        cn_copy_spaced(pixels + i, 2, self->half.bytes, 1, cn_frame_samples(&self->model),
                       sizeof *pixels);
    }
    return CORNU_OK;
}

static cornu_status read_tiff(cn_recording *recording, size_t plane, void *pixels,
                              cn_frame_metadata *metadata, cn_error *error)
{
    stack *self = recording->state;
    const cn_tiff_notes *notes = &self->notes;
    const uint64_t place = cn_order_place(&notes->order, plane);
    if (notes->places)
        CN_TRY(read_place(self, notes->places[plane], &(cn_tiff_file *){NULL}, pixels, error));
    else if (notes->is_complex)
        CN_TRY(read_complex(self, 2 * place, pixels, error));
    else
        CN_TRY(cn_tiff_file_read(&self->file, place, &self->model, pixels, error));
    for (size_t i = notes->is_offset ? cn_frame_samples(recording) : 0; i--;)
        ((uint16_t *)pixels)[i] ^= 0x8000;
    const cn_plane_clock clock = clock_of(notes, plane);
    const double time_s = self->is_stamped ? cn_stamp_time(pixels) : clock.time_s;
    metadata->time_s = isnan(time_s) ? metadata->time_s : time_s;
    metadata->exposure_s = isnan(clock.exposure_s) ? metadata->exposure_s : clock.exposure_s;
    return CORNU_OK;
}

static void close_tiff(cn_recording *recording)
{
    stack *self = recording->state;
    cn_tiff_file_close(&self->file);
    for (size_t i = 0; i < CN_MIN(self->parts_opened, OPEN_PARTS); i++)
        cn_tiff_file_close(&self->parts[i]);
    cn_tiff_notes_clear(&self->notes);
    free(self->half.bytes);
}

const cn_decoder cn_tiff_decoder = {.name = "tiff",
                                    .state_size = sizeof(stack),
                                    .recognises = cn_tiff_has_signature,
                                    .open = open_tiff,
                                    .read = read_tiff,
                                    .close = close_tiff};

const cn_decoder cn_ome_companion_decoder = {.name = "ome-tiff",
                                             .state_size = sizeof(stack),
                                             .claims = is_companion,
                                             .open = open_companion,
                                             .read = read_tiff,
                                             .close = close_tiff};
