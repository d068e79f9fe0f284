/* TIFF and BigTIFF: from pages to frames. */
#include "io/tiff.h"

#include "core/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Room for the notes that programs put after the pixels. */
enum { MOST_TRAILING_BYTES = 1 << 20 };

typedef struct stack {
    cn_tiff tiff;
    cn_tiff_index index;
    cn_tiff_notes notes;
    cn_tiff_page first;
    cn_recording pages;   /* the stack seen as one frame for each page */
    bool is_one_run;      /* the pages follow the first, with no directories needed */
    size_t pages_a_frame; /* above 1 where they are its channels */
    cn_scratch channel;
} stack;

static bool recognises_tiff(const uint8_t *head)
{
    const uint64_t version = cn_load(head + 2, 2, head[0] == 'M');
    return head[0] == head[1] && (head[0] == 'I' || head[0] == 'M') &&
           (version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG);
}

/* libtiff rounds the resolution to a float, so this has six digits. */
static double pixel_in_units(TIFF *handle)
{
    float resolution = NAN;
    char shortest[32];
    TIFFGetField(handle, TIFFTAG_XRESOLUTION, &resolution);
    return cn_parse_number(cn_format(shortest, sizeof shortest, "%.6g", 1.0 / resolution), NULL);
}

static cornu_status read_notes(cn_recording *recording, stack *self, cn_error *error)
{
    const char *description = "";
    uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(self->tiff.handle, TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(self->tiff.handle, TIFFTAG_ORIENTATION, &orientation);
    CN_TRY(cn_tiff_describe(description ? description : "", pixel_in_units(self->tiff.handle),
                            self->index.count, &self->notes, error));
    recording->metadata = self->notes.metadata;
    if (self->notes.format)
        recording->format = self->notes.format;
    if (self->first.coding.bits > 8 && self->first.coding.bits % 16 != 0)
        recording->metadata.bit_depth = self->first.coding.bits;
    if (self->notes.is_damaged)
        cn_recording_warn(recording, "its OME-XML is damaged, so channels, sizes and times may "
                                     "be missing");
    if (orientation != ORIENTATION_TOPLEFT)
        cn_recording_warn(recording, "its rows are read as stored, not turned as its "
                                     "orientation tag asks");
    return CORNU_OK;
}

/* Pages are read without libtiff where they are bare. */
static bool use_bare_layout(stack *self, const cn_tiff_page *page)
{
    cn_recording *pages = &self->pages;
    pages->layout = (cn_file_layout){
        .coding = cn_plain_coding(page->dtype, TIFFIsBigEndian(self->tiff.handle))};
    pages->channels = page->samples;
    return cn_tiff_is_bare(&self->tiff, page, &pages->layout.offset);
}

/* A page that was saved on its own may still carry the shape of the stack that it came from. */
static uint64_t shaped_pages(const stack *self)
{
    const uint64_t samples = (uint64_t)self->first.width * self->first.height * self->first.samples;
    const uint64_t pages = self->notes.samples / samples;
    const bool could_hold =
        self->notes.samples <= self->pages.source.size / cn_dtype_size(self->first.dtype);
    return could_hold || self->index.count > 1 ? pages : 0;
}

static cornu_status count_pages(cn_recording *recording, stack *self, cn_error *error)
{
    cn_recording *pages = &self->pages;
    const size_t listed = self->index.count;
    const uint64_t claimed = CN_MAX(self->notes.images, shaped_pages(self));
    const bool chain_is_broken = self->index.directories[listed - 1] >= pages->source.size;
    const bool is_lone = listed - chain_is_broken == 1 && use_bare_layout(self, &self->first);
    self->is_one_run = is_lone && claimed > 1;
    if (self->is_one_run)
        return cn_file_layout_set_frames(pages, claimed, error);
    /* MetaMorph, for one, counts its frames in a tag of its own. */
    const uint64_t second_end = cn_plus(pages->layout.offset, 2 * cn_frame_bytes(pages));
    if (is_lone && second_end + MOST_TRAILING_BYTES <= pages->source.size)
        cn_recording_warn(recording, "it lists one page, but is long enough to hold more");
    else if (claimed > listed)
        cn_recording_warn(recording, "it lists %zu of its %" PRIu64 " pages", listed, claimed);
    return cn_set_frames(pages, listed, error);
}

/* tifffile calls the first axis of any stack its channels, so a page is a frame unless the file is
 * ours or the user asks for a channel. */
static cornu_status group_pages(cn_recording *recording, stack *self, cn_error *error)
{
    const cn_tiff_page *first = &self->first;
    const uint64_t pages = (uint64_t)self->pages.frames, channels = self->notes.channels;
    const bool has_channels = channels > 1 && first->channels == 1 && pages % channels == 0;
    self->pages_a_frame =
        has_channels && (self->notes.is_own || recording->options.channel) ? channels : 1;
    if (has_channels && self->pages_a_frame == 1 && pages > channels) {
        cn_recording_warn(recording,
                          "its pages show %" PRIu64
                          " channels in turn, and each is read as a frame; "
                          "--channel picks one",
                          channels);
        recording->metadata.interval_s = recording->metadata.z_step_um = NAN;
    }
    const bool is_complex =
        self->notes.is_complex && first->dtype == CORNU_FLOAT32 && self->pages_a_frame % 2 == 0;
    CN_TRY(cn_set_shape(recording, is_complex ? CORNU_COMPLEX64 : first->dtype, first->width,
                        first->height, first->channels * self->pages_a_frame / (is_complex ? 2 : 1),
                        error));
    return cn_set_frames(recording, pages / self->pages_a_frame, error);
}

static cornu_status open_tiff(cn_recording *recording, cn_error *error)
{
    stack *self = recording->state;
    const cn_tiff_page *first = &self->first;
    self->pages.source = recording->source;
    CN_TRY(cn_tiff_index_pages(&recording->source, &self->index, error));
    CN_TRY(cn_tiff_open(&self->tiff, &recording->source, error));
    CN_TRY(cn_tiff_go_to(&self->tiff, self->index.directories[0], error));
    CN_TRY(cn_tiff_inspect(&self->tiff, &self->first, error));
    CN_TRY(cn_set_shape(&self->pages, first->dtype, first->width, first->height, first->channels,
                        error));
    CN_TRY(read_notes(recording, self, error));
    CN_TRY(count_pages(recording, self, error));
    return group_pages(recording, self, error);
}

static cornu_status read_page(stack *self, size_t index, void *pixels, cn_error *error)
{
    cn_recording *pages = &self->pages;
    cn_tiff_page page = self->first;
    if (!self->is_one_run) {
        CN_TRY(cn_tiff_go_to(&self->tiff, self->index.directories[index], error));
        CN_TRY(cn_tiff_inspect(&self->tiff, &page, error));
        pages->channels = self->first.channels;
        CN_TRY(cn_require_same_shape(pages, page.dtype, page.width, page.height, page.channels,
                                     error));
    }
    if (self->is_one_run || use_bare_layout(self, &page))
        CN_TRY(cn_file_layout_read(pages, self->is_one_run ? index : 0, pixels, NULL, error));
    else
        CN_TRY(cn_tiff_decode(&self->tiff, &page, &pages->scratch, pixels, error));
    cn_tiff_develop(&self->tiff, &page, pixels);
    return page.needs_rendering ? CORNU_OK : cn_require_exact(pages, page.coding, pixels, error);
}

static void find_metadata(const stack *self, size_t index, cn_frame_metadata *metadata)
{
    const size_t moment = index / self->notes.slices, slice = index % self->notes.slices;
    const size_t page = index * self->pages_a_frame;
    /* ImageJ calls the images of a plain stack slices, even those of a film. */
    if (self->notes.slices * self->pages_a_frame < (size_t)self->pages.frames)
        metadata->time_s = (double)moment * metadata->interval_s;
    if (slice > 0)
        metadata->z_um += (double)slice * metadata->z_step_um;
    if (!self->notes.planes || page >= self->index.count)
        return;
    if (isfinite(self->notes.planes[page].time_s - self->notes.planes[0].time_s))
        metadata->time_s = self->notes.planes[page].time_s - self->notes.planes[0].time_s;
    if (isfinite(self->notes.planes[page].exposure_s))
        metadata->exposure_s = self->notes.planes[page].exposure_s;
}

static cornu_status read_tiff(cn_recording *recording, size_t index, void *pixels,
                              cn_frame_metadata *metadata, cn_error *error)
{
    stack *self = recording->state;
    const size_t count = recording->width * recording->height;
    const size_t size = cn_dtype_size(self->first.dtype);
    find_metadata(self, index, metadata);
    if (self->pages_a_frame == 1)
        return read_page(self, index, pixels, error);
    CN_TRY(cn_scratch_reserve(&self->channel, count * size, error));
    for (size_t i = 0; i < self->pages_a_frame; i++) {
        CN_TRY(read_page(self, index * self->pages_a_frame + i, self->channel.bytes, error));
        cn_copy_spaced((char *)pixels + i * size, self->pages_a_frame, self->channel.bytes, 1,
                       count, size);
    }
    return CORNU_OK;
}

static void close_tiff(cn_recording *recording)
{
    stack *self = recording->state;
    if (self->tiff.handle)
        TIFFClose(self->tiff.handle);
    free(self->index.directories);
    free(self->notes.planes);
    free(self->pages.scratch.bytes);
    free(self->channel.bytes);
}

const cn_decoder cn_tiff_decoder = {.name = "tiff",
                                    .state_size = sizeof(stack),
                                    .recognises = recognises_tiff,
                                    .open = open_tiff,
                                    .read = read_tiff,
                                    .close = close_tiff};
