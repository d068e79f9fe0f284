#include "pipeline/checkpoint.h"

#include "core/hash.h"
#include "io/output.h"
#include "os/file.h"
#include "pipeline/identity.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct cn_checkpoint {
    char *path;
    FILE *file;
    cn_output *output; /* of a part that is being written, whose file it is */
    json_t *heading;   /* NULL for an empty file, and for a line that a break cut short */
    off_t start, covered_end;
    cn_coverage coverage;
    size_t steps;  /* that it holds, covered or not */
    bool is_whole; /* no record is torn */
    bool is_ours;  /* a resume file that is locked, and of this run */
    cn_record record;
};

static cornu_status file_error(const cn_checkpoint *self, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", self->path, strerror(errno));
}

/* Gives CN_NO_RECORD at `end`, and where a break tore a record. */
static cornu_status read_record(cn_checkpoint *self, off_t end, cn_error *error)
{
    cn_datum_clear(&self->record.value);
    self->record = (cn_record){0};
    uint64_t head[2];
    const off_t left = end - ftello(self->file) - (off_t)sizeof head;
    if (left <= 0 || fread(head, sizeof head, 1, self->file) != 1 || head[0] > (uint64_t)left)
        return ferror(self->file) ? file_error(self, error) : CORNU_OK;
    unsigned char *payload = malloc(head[0] + 1);
    if (!payload)
        return cn_out_of_memory(error);
    cornu_status status = CORNU_OK;
    if (fread(payload, 1, head[0], self->file) != head[0])
        status = file_error(self, error);
    else if (cn_hash(CN_HASH_START, payload, head[0]) == head[1])
        status = cn_record_parse(payload, head[0], &self->record, error);
    free(payload);
    if (status == CORNU_ERROR_DATA)
        cn_error_set(error, "%s: %s; delete the file to start over", self->path, error->message);
    return status;
}

/* `last` is the end of a part, up to which it counts whatever the period. */
static cornu_status find_coverage(cn_checkpoint *self, cn_restart restart, size_t last,
                                  cn_error *error)
{
    const cn_file_status about = cn_file_behind(self->file);
    if (about.kind == CN_NO_FILE)
        return file_error(self, error);
    cn_coverage *coverage = &self->coverage;
    coverage->end = coverage->first;
    for (bool is_shifted = false;;) {
        self->is_whole = ftello(self->file) == (off_t)about.size;
        CN_TRY(read_record(self, (off_t)about.size, error));
        const cn_record_kind kind = self->record.kind;
        if (kind == CN_NO_RECORD)
            return fseeko(self->file, self->start, SEEK_SET) == 0 ? CORNU_OK
                                                                  : file_error(self, error);
        self->steps += kind == CN_STEP_END;
        is_shifted |= kind == CN_STEP_END && restart.has_windows && self->record.value.scalar;
        const size_t end = coverage->first + self->steps;
        if ((kind != CN_STEP_END && !(kind == CN_RUN_END && end == last)) || is_shifted ||
            end > restart.limit || (end % restart.period != 0 && end != last))
            continue;
        coverage->end = end;
        coverage->has_flush = kind == CN_RUN_END;
        self->covered_end = ftello(self->file);
    }
}

static cornu_status read_heading(cn_checkpoint *self, cn_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    const ptrdiff_t length = getline(&line, &capacity, self->file);
    const bool cut_short = length <= 0 || (line[0] == '{' && line[length - 1] != '\n');
    self->heading = cut_short ? NULL : json_loadb(line, (size_t)length, 0, NULL);
    free(line);
    self->start = ftello(self->file);
    if (ferror(self->file))
        return file_error(self, error);
    return cut_short ? CORNU_OK : cn_identity_check_format(self->heading, self->path, error);
}

static cornu_status write_heading(cn_checkpoint *self, const json_t *heading, cn_error *error)
{
    if (json_dumpf(heading, self->file, JSON_COMPACT) != 0 || fputc('\n', self->file) == EOF ||
        fflush(self->file) != 0)
        return file_error(self, error);
    return CORNU_OK;
}

static cornu_status create(const char *path, cn_checkpoint **checkpoint, cn_error *error)
{
    cn_checkpoint *self = *checkpoint = calloc(1, sizeof *self);
    return self && (self->path = strdup(path)) ? CORNU_OK : cn_out_of_memory(error);
}

static cornu_status open_file(const char *path, cn_file_use use, cn_checkpoint **checkpoint,
                              cn_error *error)
{
    CN_TRY(create(path, checkpoint, error));
    cn_checkpoint *self = *checkpoint;
    self->file = cn_file_open(path, use);
    return self->file && fseeko(self->file, 0, SEEK_SET) == 0 ? CORNU_OK : file_error(self, error);
}

cornu_status cn_checkpoint_resume(const char *path, const json_t *identity, cn_restart restart,
                                  cn_monitor *monitor, cn_checkpoint **checkpoint, cn_error *error)
{
    CN_TRY(open_file(path, CN_APPEND_FILE, checkpoint, error));
    cn_checkpoint *self = *checkpoint;
    /* A file system without locks is no reason to refuse. */
    if (!cn_file_lock(self->file, false) && errno == EWOULDBLOCK)
        return cn_fail(error, CORNU_ERROR_FILE, "%s: another run is using it", path);
    CN_TRY(read_heading(self, error));
    if (json_object_get(self->heading, "part"))
        return cn_fail(error, CORNU_ERROR_DATA, "%s is a part, not a resume file", path);
    if (self->heading)
        CN_TRY(find_coverage(self, restart, SIZE_MAX, error));
    if (self->steps > 0) {
        CN_TRY(cn_identity_compare(self->heading, identity, path, error));
        cn_identity_warn(self->heading, identity, monitor);
    }
    self->is_ours = true;
    self->steps = self->coverage.end;
    if (self->steps > 0)
        return cn_file_truncate(self->file, (uint64_t)self->covered_end) ? CORNU_OK
                                                                         : file_error(self, error);
    self->covered_end = 0;
    if (fseeko(self->file, 0, SEEK_SET) != 0 || !cn_file_truncate(self->file, 0))
        return file_error(self, error);
    return write_heading(self, identity, error);
}

cornu_status cn_checkpoint_open_part(const char *path, const json_t *identity, cn_restart restart,
                                     cn_checkpoint **checkpoint, cn_error *error)
{
    CN_TRY(open_file(path, CN_READ_FILE, checkpoint, error));
    cn_checkpoint *self = *checkpoint;
    const cornu_status status = read_heading(self, error);
    /* One that a later release wrote is whole, and must not be taken for a cut one. */
    if (status != CORNU_OK)
        return json_object_get(self->heading, "part") ? CORNU_ERROR_USAGE : status;
    json_int_t first = 0, end = 0;
    if (!self->heading || json_unpack(self->heading, "{s[II]}", "part", &first, &end) != 0 ||
        first < 0 || end < first || (size_t)first % restart.period != 0)
        return cn_fail(error, CORNU_ERROR_DATA, "%s is not a part", path);
    CN_TRY(cn_identity_compare(self->heading, identity, path, error));
    self->coverage = (cn_coverage){.first = (size_t)first, .is_shared = end == 0};
    CN_TRY(find_coverage(self, restart, (size_t)end, error));
    if (!self->is_whole || self->steps != (size_t)(end - first) ||
        (end == 0 && !self->coverage.has_flush))
        return cn_fail(error, CORNU_ERROR_DATA, "%s: the part is cut short", path);
    return CORNU_OK;
}

cornu_status cn_checkpoint_create_part(const char *path, const json_t *identity, size_t first,
                                       size_t end, cn_checkpoint **checkpoint, cn_error *error)
{
    CN_TRY(create(path, checkpoint, error));
    cn_checkpoint *self = *checkpoint;
    CN_TRY(cn_output_open(path, &self->output, error));
    self->file = cn_output_file(self->output);
    self->heading = json_deep_copy(identity);
    if (json_object_set_new(self->heading, "part",
                            json_pack("[II]", (json_int_t)first, (json_int_t)end)))
        return cn_out_of_memory(error);
    return write_heading(self, self->heading, error);
}

cn_coverage cn_checkpoint_coverage(const cn_checkpoint *self)
{
    return self->coverage;
}

cornu_status cn_checkpoint_read(cn_checkpoint *self, const cn_record **record, cn_error *error)
{
    *record = &self->record;
    CN_TRY(read_record(self, self->covered_end, error));
    if (self->record.kind == CN_NO_RECORD && fseeko(self->file, 0, SEEK_END) != 0)
        return file_error(self, error);
    return CORNU_OK;
}

cornu_status cn_checkpoint_add(cn_checkpoint *self, const cn_record *record, cn_error *error)
{
    size_t size = 0;
    unsigned char *payload = cn_record_encode(record, &size);
    if (!payload)
        return cn_out_of_memory(error);
    const uint64_t head[2] = {size, cn_hash(CN_HASH_START, payload, size)};
    cornu_status status = CORNU_OK;
    if (fwrite(head, sizeof head, 1, self->file) != 1 ||
        fwrite(payload, 1, size, self->file) != size ||
        (record->kind == CN_STEP_END && fflush(self->file) != 0))
        status = file_error(self, error);
    free(payload);
    self->steps += status == CORNU_OK && record->kind == CN_STEP_END;
    return status;
}

cornu_status cn_checkpoint_complete(cn_checkpoint *self, cn_error *error)
{
    self->steps = 0;
    return self->output ? cn_output_commit(self->output, error) : CORNU_OK;
}

void cn_checkpoint_release(cn_checkpoint *self)
{
    if (!self)
        return;
    if (self->is_ours && self->steps == 0)
        cn_file_remove(self->path);
    if (self->file && !self->output)
        fclose(self->file);
    cn_output_release(self->output);
    cn_datum_clear(&self->record.value);
    json_decref(self->heading);
    free(self->path);
    free(self);
}
