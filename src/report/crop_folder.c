#include "report/crop_folder.h"

#include "core/text.h"
#include "io/encoder.h"
#include "io/output.h"
#include "io/stage.h"
#include "os/file.h"
#include "os/folder.h"
#include "report/crop_picture.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static const char *const extensions[] = {"png", "tif"};

typedef struct frame_entry {
    size_t frame, rows;
} frame_entry;

struct cn_crop_folder {
    char path[PATH_MAX];
    bool is_new;
    cn_stage stage;
    FILE *frames; /* a frame_entry for each, on the disk so that memory stays flat */
    frame_entry current;
};

typedef struct crop_path {
    char text[PATH_MAX + LONGEST_NAME];
} crop_path;

static crop_path path_of(const char *folder, size_t frame, size_t row, const char *extension)
{
    crop_path path;
    cn_format(path.text, sizeof path.text, "%s/frame%06zu_%04zu.%s", folder, frame, row, extension);
    return path;
}

static cornu_status cannot_write(const char *path, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "crops: %s: %s", path, strerror(errno));
}

cornu_status cn_crop_folder_open(const char *path, cn_crop_folder **folder, cn_error *error)
{
    cn_crop_folder *self = *folder = calloc(1, sizeof *self);
    if (!self)
        return cn_out_of_memory(error);
    errno = ENAMETOOLONG;
    if (strlen(path) >= PATH_MAX - 2 * LONGEST_NAME)
        return cannot_write(path, error);
    cn_format(self->path, sizeof self->path, "%s", path);
    self->is_new = cn_folder_create(path, false);
    const bool exists = (self->is_new || errno == EEXIST) && cn_file_exists(path);
    if (exists && cn_file_at(path).kind != CN_FOLDER)
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s is not a folder", path);
    if (!exists)
        return cannot_write(path, error);
    const crop_path first = path_of(path, 0, 0, extensions[0]);
    cn_stage_sweep(first.text);
    if (cn_stage_open(&self->stage, first.text))
        self->frames = cn_file_temporary(self->stage.path);
    return self->frames ? CORNU_OK : cannot_write(path, error);
}

static cornu_status note_frame(const cn_crop_folder *self, frame_entry entry, cn_error *error)
{
    return fwrite(&entry, sizeof entry, 1, self->frames) == 1 ? CORNU_OK
                                                              : cannot_write(self->path, error);
}

static cornu_status end_frame(cn_crop_folder *self, cn_error *error)
{
    const frame_entry entry = self->current;
    self->current.rows = 0;
    return entry.rows > 0 ? note_frame(self, entry, error) : CORNU_OK;
}

static cornu_status write_png(FILE *file, const cornu_array *crop, cn_error *error)
{
    void *bytes = NULL;
    size_t size = 0;
    CN_TRY(cn_crop_png(crop, CN_SHOW_AMPLITUDE, &bytes, &size, error));
    fwrite(bytes, 1, size, file);
    free(bytes);
    return CORNU_OK;
}

/* A cornu_writer would look through the whole folder for each file. */
static cornu_status write_tiff(FILE *file, const cornu_array *crop, cn_error *error)
{
    const cn_encoder *encoder = &cn_tiff_encoder;
    cn_encoding encoding = {.file = file,
                            .dtype = crop->dtype,
                            .width = crop->shape[CORNU_WIDTH],
                            .height = crop->shape[CORNU_HEIGHT],
                            .channels = crop->shape[CORNU_CHANNELS],
                            .state = calloc(1, encoder->state_size)};
    if (!encoding.state)
        return cn_out_of_memory(error);
    cornu_status status = encoder->add_frame(&encoding, crop->data, &crop->metadata, error);
    encoding.count = 1;
    if (status == CORNU_OK)
        status = encoder->finish(&encoding, error);
    encoder->close(&encoding);
    free(encoding.state);
    return status;
}

static cornu_status stage_file(const cn_crop_folder *self, const cornu_array *crop, size_t kind,
                               cn_error *error)
{
    const frame_entry at = self->current;
    const crop_path target = path_of(self->path, at.frame, at.rows, extensions[kind]);
    const crop_path staged = path_of(self->stage.path, at.frame, at.rows, extensions[kind]);
    if (cn_entry_at(target.text).kind == CN_FOLDER)
        return cn_fail(error, CORNU_ERROR_FILE, "crops: %s is a folder", target.text);
    cn_output *output = NULL;
    CN_TRY(cn_output_stage(target.text, staged.text, &output, error));
    cornu_status status = (kind == 0 ? write_png : write_tiff)(cn_output_file(output), crop, error);
    if (status == CORNU_OK)
        status = cn_output_commit(output, error);
    cn_output_release(output);
    return status;
}

cornu_status cn_crop_folder_add(cn_crop_folder *folder, cornu_array *crop, cn_error *error)
{
    CN_TRY(cn_array_host(crop, error));
    if (crop->metadata.row == 0)
        CN_TRY(end_frame(folder, error));
    folder->current.frame = (size_t)crop->metadata.frame;
    for (size_t kind = 0; kind < CN_COUNT(extensions); kind++)
        CN_TRY(stage_file(folder, crop, kind, error));
    folder->current.rows++;
    return CORNU_OK;
}

cornu_status cn_crop_folder_add_empty(cn_crop_folder *folder, size_t frame, cn_error *error)
{
    return note_frame(folder, (frame_entry){frame, 0}, error);
}

cornu_status cn_crop_folder_close(cn_crop_folder *folder, cn_error *error)
{
    CN_TRY(end_frame(folder, error));
    return fflush(folder->frames) == 0 && fseek(folder->frames, 0, SEEK_SET) == 0
               ? CORNU_OK
               : cannot_write(folder->path, error);
}

/* An earlier run may have found more rows, and its last crops would pass for this one's. */
static cornu_status place_frame(const cn_crop_folder *self, frame_entry entry,
                                const char *extension, cn_error *error)
{
    size_t row = 0;
    for (; row < entry.rows; row++) {
        const crop_path target = path_of(self->path, entry.frame, row, extension);
        if (!cn_file_rename(path_of(self->stage.path, entry.frame, row, extension).text,
                            target.text))
            return cannot_write(target.text, error);
    }
    while (cn_file_remove(path_of(self->path, entry.frame, row, extension).text))
        row++;
    return CORNU_OK;
}

static bool is_crop(const char *name)
{
    int length = 0;
    sscanf(name, "frame%*[0123456789]_%*[0123456789].png%n", &length);
    return length > 0 && name[length] == '\0';
}

static size_t count_crops(const char *folder)
{
    size_t count = 0;
    cn_listing *listing = cn_listing_open(folder);
    for (const char *entry; (entry = cn_listing_next(listing));)
        count += is_crop(entry);
    cn_listing_close(listing);
    return count;
}

cornu_status cn_crop_folder_commit(cn_crop_folder *folder, size_t *others, cn_error *error)
{
    size_t own = 0;
    folder->is_new = false;
    for (frame_entry entry; fread(&entry, sizeof entry, 1, folder->frames) == 1; own += entry.rows)
        for (size_t kind = 0; kind < CN_COUNT(extensions); kind++)
            CN_TRY(place_frame(folder, entry, extensions[kind], error));
    if (ferror(folder->frames))
        return cannot_write(folder->path, error);
    const size_t all = count_crops(folder->path);
    *others = all > own ? all - own : 0;
    return CORNU_OK;
}

void cn_crop_folder_release(cn_crop_folder *folder)
{
    if (!folder)
        return;
    if (folder->frames)
        fclose(folder->frames);
    cn_stage_close(&folder->stage);
    if (folder->is_new)
        cn_folder_remove(folder->path);
    free(folder);
}
