#include "report/ecotaxa.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "io/output.h"
#include "io/zip.h"
#include "os/file.h"
#include "report/crop_picture.h"
#include "report/ecotaxa_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Identifiers that are made from it stay within EcoTaxa's 255 letters. */
enum { LONGEST_NAME = 160 };

struct cn_ecotaxa {
    char path[PATH_MAX], name[LONGEST_NAME + 1];
    cn_output *output;
    cn_zip *zip;
    cn_ecotaxa_table table;

    /* Rows and crops since the two were last level. */
    cornu_table *rows;
    cn_frame_metadata *crops;
    size_t crop_count, crop_capacity, paired;
};

/* The file's name without its extension, in letters that any system takes in a name. */
static void take_name(cn_ecotaxa *self)
{
    const char *base = cn_output_is_stream(self->path) ? "cornu" : cn_path_base(self->path);
    const char *dot = strrchr(base, '.');
    cn_ecotaxa_clean(base, dot && dot > base ? (size_t)(dot - base) : strlen(base), self->name,
                     sizeof self->name);
    for (char *letter = self->name; *letter; letter++)
        if ((unsigned char)*letter <= ' ' || strchr("\"*/:<>?\\|", *letter) ||
            (letter == self->name && strchr(".=+-@'", *letter)))
            *letter = '_';
}

static cornu_status named(const cn_ecotaxa *self, cornu_status status, cn_error *error)
{
    return status == CORNU_OK ? status
                              : cn_fail(error, status, "%s: %s", self->path, error->message);
}

/* Beside the archive, as the system's own folder may be small or in memory. */
static cornu_status open_spool(const cn_ecotaxa *self, FILE **spool, cn_error *error)
{
    char folder[PATH_MAX];
    cn_format(folder, sizeof folder, "%s", self->path);
    const bool has_folder = cn_path_cut_name(folder);
    *spool = cn_file_temporary(cn_output_is_stream(self->path) ? NULL : has_folder ? folder : ".");
    return *spool ? CORNU_OK
                  : cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", self->path,
                            strerror(errno));
}

cornu_status cn_ecotaxa_open(const char *path, cn_ecotaxa **archive, cn_error *error)
{
    cn_ecotaxa *self = *archive = calloc(1, sizeof *self);
    if (!self)
        return cn_out_of_memory(error);
    cn_format(self->path, sizeof self->path, "%s", path);
    take_name(self);
    self->table.name = self->name;
    CN_TRY(cn_output_open(path, &self->output, error));
    CN_TRY(cn_output_allow_seeking(self->output, error));
    CN_TRY(open_spool(self, &self->table.lines, error));
    return named(self, cn_zip_open(cn_output_file(self->output), &self->zip, error), error);
}

static cornu_status pair(cn_ecotaxa *self, cn_error *error)
{
    const size_t rows = self->rows ? self->rows->rows : 0;
    for (; self->paired < CN_MIN(rows, self->crop_count); self->paired++)
        cn_ecotaxa_table_add(&self->table, self->rows, self->paired, &self->crops[self->paired]);
    if (ferror(self->table.lines))
        return cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", self->path,
                       strerror(errno));
    if (rows != self->crop_count || !self->rows)
        return CORNU_OK;
    self->paired = self->crop_count = 0;
    return cn_table_resize(self->rows, 0, error);
}

cornu_status cn_ecotaxa_add_rows(cn_ecotaxa *archive, const cornu_table *rows, cn_error *error)
{
    CN_TRY(cn_table_append(&archive->rows, rows, error));
    return pair(archive, error);
}

static cornu_status add_picture(const cn_ecotaxa *self, const cornu_array *crop, cn_error *error)
{
    void *bytes = NULL;
    size_t size = 0;
    CN_TRY(cn_crop_png(crop, CN_SHOW_DISTURBANCE, &bytes, &size, error));
    const cornu_status status = cn_zip_add(
        self->zip, cn_ecotaxa_picture_name(&self->table, &crop->metadata).text, bytes, size, error);
    free(bytes);
    return named(self, status, error);
}

cornu_status cn_ecotaxa_add_crop(cn_ecotaxa *archive, cornu_array *crop, cn_error *error)
{
    CN_TRY(cn_array_host(crop, error));
    CN_TRY(add_picture(archive, crop, error));
    if (archive->crop_count == archive->crop_capacity) {
        const size_t capacity = 2 * archive->crop_capacity + 16;
        cn_frame_metadata *grown = realloc(archive->crops, capacity * sizeof *grown);
        if (!grown)
            return cn_out_of_memory(error);
        archive->crops = grown;
        archive->crop_capacity = capacity;
    }
    archive->crops[archive->crop_count++] = crop->metadata;
    return pair(archive, error);
}

cornu_status cn_ecotaxa_close(cn_ecotaxa *archive, json_t *provenance, cn_error *error)
{
    if (archive->crop_count > 0 || (archive->rows && archive->rows->rows > 0))
        return cn_fail(error, CORNU_ERROR_DATA, "%s: the crops are not those of the table's rows",
                       archive->path);
    char name[LONGEST_NAME + 16];
    FILE *whole = NULL;
    CN_TRY(open_spool(archive, &whole, error));
    cn_format(name, sizeof name, "ecotaxa_%s.tsv", archive->name);
    const cornu_status status =
        cn_ecotaxa_table_write(&archive->table, archive->rows, provenance, whole)
            ? cn_zip_add_file(archive->zip, name, whole, error)
            : cn_fail(error, CORNU_ERROR_FILE, "cannot write it: %s", strerror(errno));
    fclose(whole);
    CN_TRY(named(archive, status, error));
    CN_TRY(named(archive, cn_zip_finish(archive->zip, error), error));
    return cn_output_close(archive->output, error);
}

cornu_status cn_ecotaxa_commit(cn_ecotaxa *archive, cn_error *error)
{
    return cn_output_commit(archive->output, error);
}

void cn_ecotaxa_release(cn_ecotaxa *archive)
{
    if (!archive)
        return;
    cn_zip_release(archive->zip);
    cn_output_release(archive->output);
    if (archive->table.lines)
        fclose(archive->table.lines);
    cornu_table_release(archive->rows);
    free(archive->crops);
    free(archive);
}
