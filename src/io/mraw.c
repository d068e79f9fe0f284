/* Photron's .mraw: bare frames, described by a .cih or .cihx beside them. Either file opens it. */
#include "io/photron.h"
#include "os/file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct photron {
    char *other_path;
    cn_photron header;
    unsigned shift;
} photron;

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(cn_path_base(path), '.');
    return dot ? dot : path + strlen(path);
}

/* Bare frames have no signature, only a header file beside them. */
static bool has_photron_name(cn_recording *recording, const uint8_t *head)
{
    (void)head;
    const char *extension = extension_of(recording->path);
    return strcasecmp(extension, ".mraw") == 0 || strcasecmp(extension, ".cih") == 0 ||
           strcasecmp(extension, ".cihx") == 0;
}

static bool recognises_header(const uint8_t *head)
{
    return memmem(head, CN_HEAD_SIZE, "#Camera Information Header", 26) ||
           memmem(head, CN_HEAD_SIZE, "<cih>", 5);
}

/* Sets other_path to the first of these neighbours that exists, or else to the first. */
static cornu_status find_other_file(const cn_recording *recording, const char *const *extensions,
                                    cn_error *error)
{
    photron *self = recording->state;
    const int stem = (int)(extension_of(recording->path) - recording->path);
    const size_t size = (size_t)stem + sizeof ".cihx";
    self->other_path = malloc(size);
    if (!self->other_path)
        return cn_out_of_memory(error);
    for (size_t i = 0; extensions[i]; i++)
        if (cn_file_exists(
                cn_format(self->other_path, size, "%.*s%s", stem, recording->path, extensions[i])))
            return CORNU_OK;
    cn_format(self->other_path, size, "%.*s%s", stem, recording->path, extensions[0]);
    return cn_fail(error, CORNU_ERROR_FILE, "%s is missing%s", self->other_path,
                   extensions[0][1] == 'c'
                       ? ", and so is a .cih; one of them describes the frames"
                       : ", and no pictures or video of that name hold the frames");
}

/* Loads the header, and leaves the frames' file as the recording's source. */
static cornu_status open_both_files(cn_recording *recording, cn_error *error)
{
    static const char *const headers[] = {".cihx", ".cih", ".CIHX", ".CIH", NULL};
    static const char *const frames[] = {".mraw", ".MRAW", NULL};
    photron *self = recording->state;
    const bool has_frames = strcasecmp(extension_of(recording->path), ".mraw") == 0;
    cn_source other;
    CN_TRY(find_other_file(recording, has_frames ? headers : frames, error));
    cornu_status status = cn_source_open(self->other_path, &other, error);
    if (status != CORNU_OK)
        return cn_fail(error, status, "%s: %s", self->other_path, error->message);
    cn_source header = has_frames ? other : recording->source;
    if (!has_frames)
        recording->source = other;
    status = cn_photron_load(&header, &self->header, error);
    cn_source_close(&header);
    return status;
}

static cornu_status describe_frames(cn_recording *recording, const cn_photron *found,
                                    cn_error *error)
{
    photron *self = recording->state;
    const size_t bits = cn_span_count(found->bits), real_bits = cn_span_count(found->real_bits);
    if (!found->width.text || !found->height.text || !found->frames.text || bits == 0)
        return cn_damaged(error, "the Photron header lacks the frames' size, number or bits");
    const size_t channels = bits >= 24 ? 3 : 1, stored_bits = bits / channels;
    if (bits % channels ||
        (stored_bits != 8 && stored_bits != 10 && stored_bits != 12 && stored_bits != 16))
        return cn_damaged(error, "cannot read a .mraw of %zu bits", bits);
    const cornu_dtype dtype = stored_bits == 8 ? CORNU_UINT8 : CORNU_UINT16;
    const size_t depth = real_bits >= 8 && real_bits < stored_bits ? real_bits : stored_bits;
    recording->layout.coding = stored_bits % 8
                                   ? (cn_coding){CN_HIGH_FIRST, (unsigned)stored_bits, true}
                                   : cn_plain_coding(dtype, false);
    recording->metadata.bit_depth = (double)depth;
    self->shift = cn_span_is(found->side, "Higher") ? (unsigned)(stored_bits - depth) : 0;
    if (channels == 1 && found->colour.text && !cn_span_is(found->colour, "Mono"))
        recording->metadata.mosaic = CN_SOME_MOSAIC;
    CN_TRY(cn_set_shape(recording, dtype, cn_span_count(found->width), cn_span_count(found->height),
                        channels, error));
    return cn_file_layout_set_frames(recording, cn_span_count(found->frames), error);
}

static cornu_status open_mraw(cn_recording *recording, cn_error *error)
{
    photron *self = recording->state;
    CN_TRY(open_both_files(recording, error));
    cn_photron_take_clock(&self->header, &recording->metadata);
    return describe_frames(recording, &self->header, error);
}

static cornu_status read_mraw(cn_recording *recording, size_t index, void *pixels,
                              cn_frame_metadata *metadata, cn_error *error)
{
    const photron *self = recording->state;
    CN_TRY(cn_file_layout_read(recording, index, pixels, metadata, error));
    cn_shift_down(pixels, cn_frame_samples(recording), self->shift);
    return CORNU_OK;
}

static void close_mraw(cn_recording *recording)
{
    photron *self = recording->state;
    free(self->other_path);
    cn_photron_clear(&self->header);
}

const cn_decoder cn_mraw_decoder = {.name = "mraw",
                                    .state_size = sizeof(photron),
                                    .recognises = recognises_header,
                                    .claims = has_photron_name,
                                    .open = open_mraw,
                                    .read = read_mraw,
                                    .close = close_mraw};
