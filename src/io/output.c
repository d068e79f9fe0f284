#include "io/output.h"

#include "core/text.h"
#include "os/file.h"
#include "os/system.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINKS = 40, NAME_ATTEMPTS = 100 };

struct cn_output {
    char *name;      /* for messages */
    char *target;    /* what the commit replaces; NULL for a stream */
    char *temporary; /* NULL while the file has no name, so that not even kill -9 leaves one */
    FILE *file;
    FILE *stream; /* where a spooled file goes at the end */
    cornu_status closing;
};

static cornu_status cannot_write(const cn_output *output, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", output->name,
                   strerror(errno ? errno : EIO));
}

/* `name` in the folder of `path`, as new memory. */
static char *beside(const char *path, const char *name)
{
    const int folder_length = cn_path_is_absolute(name) ? 0 : (int)(cn_path_base(path) - path);
    char *joined = NULL;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

/* A symbolic link stays, and its target is replaced, even one that does not exist yet. */
static char *follow_links(const char *path)
{
    char *target = strdup(path);
    for (int links = 0; target && links < MOST_LINKS; links++) {
        char content[PATH_MAX];
        if (!cn_link_content(target, content))
            break;
        char *next = beside(target, content);
        free(target);
        target = next;
    }
    return target;
}

/* Names the open file `unnamed`, or with NULL creates one. Gives the file, or NULL. */
static FILE *take_temporary_name(cn_output *output, FILE *unnamed)
{
    static atomic_uint counter;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[64];
        cn_format(name, sizeof name, ".cornu-%d-%u.tmp", cn_process_id(),
                  atomic_fetch_add(&counter, 1));
        char *path = beside(output->target, name);
        if (!path)
            return NULL;
        FILE *file = unnamed ? unnamed : cn_file_open(path, CN_WRITE_NEW);
        if (file && (!unnamed || cn_file_give_name(unnamed, path))) {
            output->temporary = path;
            return file;
        }
        free(path);
        if (errno != EEXIST)
            break;
    }
    return NULL;
}

static FILE *create_temporary(cn_output *output)
{
    char *folder = beside(output->target, ".");
    FILE *file = folder ? cn_file_create_unnamed(folder) : NULL;
    free(folder);
    return file ? file : take_temporary_name(output, NULL);
}

static FILE *open_file(cn_output *output, const char *path)
{
    /* Opening it anew would undo a shell's >>. */
    if (cn_path_descriptor(path) >= 0)
        return cn_file_duplicate(cn_path_descriptor(path), true);
    const cn_file_status old = cn_file_at(path);
    const bool exists = old.kind != CN_NO_FILE;
    if (!exists && (errno != ENOENT || !path[0]))
        return NULL;
    if (exists && old.kind != CN_REGULAR_FILE)
        return cn_file_open(path, CN_WRITE_DEVICE);
    if (exists && !cn_file_is_writable(path))
        return NULL;
    output->target = follow_links(path);
    FILE *file = output->target ? create_temporary(output) : NULL;
    if (file && exists)
        cn_file_set_permissions(file, old.permissions);
    return file;
}

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strcmp(path, CN_STANDARD_OUTPUT_PATH) == 0;
}

bool cn_output_is_stream(const char *path)
{
    return is_standard_output(path) || cn_path_descriptor(path) >= 0 ||
           cn_file_at(path).kind == CN_PIPE_OR_DEVICE;
}

/* The commit renames it to itself. */
static FILE *open_in_place(cn_output *output, const char *path)
{
    output->target = strdup(path);
    output->temporary = output->target ? strdup(path) : NULL;
    return output->temporary ? cn_file_open(path, CN_WRITE_NEW) : NULL;
}

cornu_status cn_output_check_free(const char *path, cn_error *error)
{
    return cn_file_is_held(path) ? cn_fail(error, CORNU_ERROR_FILE,
                                           "%s: cannot write it: another program has it open", path)
                                 : CORNU_OK;
}

static cornu_status start(cn_output *output, const char *path, const char *staged, cn_error *error)
{
    output->name = strdup(is_standard_output(path) ? "standard output" : path);
    if (!output->name)
        return cn_out_of_memory(error);
    if (is_standard_output(path)) {
        output->file = stdout;
        return CORNU_OK;
    }
    if (!cn_output_is_stream(path))
        CN_TRY(cn_output_check_free(path, error));
    output->file = staged ? open_in_place(output, staged) : open_file(output, path);
    return output->file ? CORNU_OK : cannot_write(output, error);
}

cornu_status cn_output_open(const char *path, cn_output **output, cn_error *error)
{
    return cn_output_stage(path, NULL, output, error);
}

cornu_status cn_output_stage(const char *path, const char *staged, cn_output **output,
                             cn_error *error)
{
    *output = calloc(1, sizeof **output);
    const cornu_status status =
        *output ? start(*output, path, staged, error) : cn_out_of_memory(error);
    if (status != CORNU_OK) {
        cn_output_release(*output);
        *output = NULL;
    }
    return status;
}

FILE *cn_output_file(const cn_output *output)
{
    return output->file;
}

bool cn_output_is_file(const cn_output *output)
{
    return output->target != NULL;
}

cornu_status cn_output_allow_seeking(cn_output *output, cn_error *error)
{
    if (output->target || output->stream)
        return CORNU_OK;
    FILE *spool = cn_file_temporary(NULL);
    if (!spool)
        return cannot_write(output, error);
    output->stream = output->file;
    output->file = spool;
    return CORNU_OK;
}

cornu_status cn_output_check(const cn_output *output, cn_error *error)
{
    return ferror(output->file) ? cannot_write(output, error) : CORNU_OK;
}

static int close_file(FILE *file)
{
    return !file || file == stdout ? 0 : fclose(file);
}

static bool is_flushed(FILE *file)
{
    return fflush(file) == 0 && !ferror(file);
}

static bool send_spool(const cn_output *output)
{
    char block[1 << 16];
    if (fseek(output->file, 0, SEEK_SET) != 0)
        return false;
    for (size_t size = 0; (size = fread(block, 1, sizeof block, output->file)) > 0;)
        if (fwrite(block, 1, size, output->stream) != size)
            return false;
    return !ferror(output->file) && is_flushed(output->stream);
}

static bool finish_file(cn_output *output)
{
    if (!is_flushed(output->file) || (output->stream && !send_spool(output)))
        return false;
    if (output->target && !output->temporary && !take_temporary_name(output, output->file))
        return false;
    FILE *file = output->file;
    output->file = NULL;
    return close_file(file) == 0;
}

/* What came from a pipe or took hours must not be lost with the name. */
static cornu_status set_aside(cn_output *output, cn_error *error)
{
    const char *base = cn_path_base(output->target);
    for (int number = 1; number <= NAME_ATTEMPTS; number++) {
        char aside[PATH_MAX];
        cn_format(aside, sizeof aside, "%.*snew%d-%s", (int)(base - output->target), output->target,
                  number, base);
        if (cn_entry_at(aside).kind == CN_NO_FILE && cn_file_rename(output->temporary, aside))
            return cn_fail(error, CORNU_ERROR_FILE,
                           "%s: another program has it open, so the new one is %s", output->name,
                           aside);
    }
    return cannot_write(output, error);
}

cornu_status cn_output_close(cn_output *output, cn_error *error)
{
    const bool is_open = output->file != NULL;
    if (output->closing != CORNU_OK || (is_open && !finish_file(output)))
        output->closing = cannot_write(output, error);
    else if (is_open && output->temporary && strcmp(output->temporary, output->target) != 0 &&
             cn_file_is_held(output->target))
        output->closing = set_aside(output, error);
    return output->closing;
}

cornu_status cn_output_commit(cn_output *output, cn_error *error)
{
    CN_TRY(cn_output_close(output, error));
    if (output->temporary && !cn_file_rename(output->temporary, output->target))
        return cannot_write(output, error);
    free(output->temporary);
    output->temporary = NULL;
    return CORNU_OK;
}

void cn_output_release(cn_output *output)
{
    if (!output)
        return;
    close_file(output->file);
    close_file(output->stream);
    if (output->temporary)
        cn_file_remove(output->temporary);
    free(output->temporary);
    free(output->target);
    free(output->name);
    free(output);
}

cornu_status cn_output_save(const char *path, const void *bytes, size_t size, cn_error *error)
{
    cn_output *output = NULL;
    CN_TRY(cn_output_open(path, &output, error));
    fwrite(bytes, 1, size, output->file);
    const cornu_status status = cn_output_commit(output, error);
    cn_output_release(output);
    return status;
}
