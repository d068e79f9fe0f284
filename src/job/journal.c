#include "job/journal.h"

#include "job/identity.h"
#include "job/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct cn_journal {
    char *path;
    FILE *file;
    off_t kept_end; /* where the records of earlier runs end */
    bool is_ours;   /* locked, and of this run */
    bool holds_frames;
    cn_record record;
    cn_error damage;
};

static cornu_status file_error(const cn_journal *journal, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", journal->path, strerror(errno));
}

/* Gives CN_NO_RECORD at `end`, and where a break tore a record. */
static cornu_status read_record(cn_journal *journal, off_t end, cn_error *error)
{
    cornu_table_release(journal->record.rows);
    journal->record = (cn_record){0};
    uint64_t head[2];
    const off_t left = end - ftello(journal->file) - (off_t)sizeof head;
    if (left <= 0 || fread(head, sizeof head, 1, journal->file) != 1 || head[0] > (uint64_t)left)
        return ferror(journal->file) ? file_error(journal, error) : CORNU_OK;
    unsigned char *payload = malloc(head[0] + 1);
    if (!payload)
        return cn_out_of_memory(error);
    cornu_status status = CORNU_OK;
    if (fread(payload, 1, head[0], journal->file) != head[0])
        status = file_error(journal, error);
    else if (cn_hash(CN_HASH_START, payload, head[0]) == head[1])
        status = cn_record_parse(payload, head[0], &journal->record, &journal->damage, error);
    free(payload);
    if (status == CORNU_ERROR_DATA)
        cn_error_set(error, "%s: %s; delete the file to start over", journal->path, error->message);
    return status;
}

static cornu_status find_kept_end(cn_journal *journal, size_t limit, cn_error *error)
{
    struct stat metadata;
    if (fstat(fileno(journal->file), &metadata) != 0)
        return file_error(journal, error);
    for (;;) {
        CN_TRY(read_record(journal, metadata.st_size, error));
        if (journal->record.kind == CN_NO_RECORD)
            return CORNU_OK;
        journal->holds_frames |= journal->record.kind == CN_FRAME_END;
        if (journal->record.kind == CN_FRAME_END && journal->record.frame < limit)
            journal->kept_end = ftello(journal->file);
    }
}

/* `earlier` is NULL for an empty file, and for a line that a break cut short. */
static cornu_status read_identity(cn_journal *journal, json_t **earlier, cn_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    const ssize_t length = getline(&line, &capacity, journal->file);
    const bool cut_short = length <= 0 || (line[0] == '{' && line[length - 1] != '\n');
    *earlier = cut_short ? NULL : json_loadb(line, (size_t)length, 0, NULL);
    free(line);
    if (ferror(journal->file))
        return file_error(journal, error);
    return cut_short ? CORNU_OK : cn_identity_check_format(*earlier, journal->path, error);
}

static cornu_status start_afresh(cn_journal *journal, const json_t *identity, cn_error *error)
{
    FILE *file = journal->file;
    journal->holds_frames = false;
    if (fseeko(file, 0, SEEK_SET) != 0 || ftruncate(fileno(file), 0) != 0 ||
        json_dumpf(identity, file, JSON_COMPACT) != 0 || fputc('\n', file) == EOF ||
        fflush(file) != 0)
        return file_error(journal, error);
    return CORNU_OK;
}

static cornu_status take_up(cn_journal *journal, const json_t *identity, size_t limit,
                            cn_monitor *monitor, cn_error *error)
{
    json_t *earlier = NULL;
    cornu_status status = read_identity(journal, &earlier, error);
    const off_t records = ftello(journal->file);
    if (status == CORNU_OK && earlier)
        status = find_kept_end(journal, limit, error);
    if (status == CORNU_OK && journal->holds_frames)
        status = cn_identity_compare(earlier, identity, journal->path, monitor, error);
    json_decref(earlier);
    CN_TRY(status);
    journal->is_ours = true;
    if (journal->kept_end == 0)
        return start_afresh(journal, identity, error);
    if (ftruncate(fileno(journal->file), journal->kept_end) != 0 ||
        fseeko(journal->file, records, SEEK_SET) != 0)
        return file_error(journal, error);
    return CORNU_OK;
}

cornu_status cn_journal_open(const char *path, const json_t *identity, size_t limit,
                             cn_monitor *monitor, cn_journal **opened, cn_error *error)
{
    cn_journal *journal = *opened = calloc(1, sizeof *journal);
    if (!journal || !(journal->path = strdup(path)))
        return cn_out_of_memory(error);
    journal->file = fopen(path, "a+be");
    if (!journal->file || fseeko(journal->file, 0, SEEK_SET) != 0)
        return file_error(journal, error);
    /* A file system without locks is no reason to refuse. */
    if (flock(fileno(journal->file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return cn_fail(error, CORNU_ERROR_FILE, "%s: another run is using it", path);
    return take_up(journal, identity, limit, monitor, error);
}

void cn_journal_release(cn_journal *journal, bool complete)
{
    if (!journal)
        return;
    if (journal->is_ours && (complete || !journal->holds_frames))
        unlink(journal->path);
    if (journal->file)
        fclose(journal->file);
    cornu_table_release(journal->record.rows);
    free(journal->path);
    free(journal);
}

cornu_status cn_journal_read(cn_journal *journal, cn_record *record, cn_error *error)
{
    CN_TRY(read_record(journal, journal->kept_end, error));
    *record = journal->record;
    if (record->kind == CN_NO_RECORD && fseeko(journal->file, 0, SEEK_END) != 0)
        return file_error(journal, error);
    return CORNU_OK;
}

cornu_status cn_journal_add(cn_journal *journal, const cn_record *record, cn_error *error)
{
    char *payload = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&payload, &size);
    if (!memory)
        return cn_out_of_memory(error);
    cn_record_write(memory, record);
    const bool encoded = !ferror(memory);
    cornu_status status = fclose(memory) == 0 && encoded ? CORNU_OK : cn_out_of_memory(error);
    const uint64_t head[2] = {size, cn_hash(CN_HASH_START, payload, size)};
    if (status == CORNU_OK && (fwrite(head, sizeof head, 1, journal->file) != 1 ||
                               fwrite(payload, 1, size, journal->file) != size ||
                               (record->kind == CN_FRAME_END && fflush(journal->file) != 0)))
        status = file_error(journal, error);
    free(payload);
    journal->holds_frames |= status == CORNU_OK && record->kind == CN_FRAME_END;
    return status;
}
