#include "io/netcdf_read.h"

#include "core/arithmetic.h"
#include "io/netcdf_library.h"
#include "io/source.h"
#include "os/file.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct excerpt {
    const cn_netcdf *nc;
    int file;
    size_t first, count;
    cornu_table *table;
    cn_error *error;
} excerpt;

bool cn_is_netcdf(const char *path)
{
    static const char signature[8] = "\x89HDF\r\n\x1a\n";
    char start[sizeof signature];
    FILE *file = strcmp(path, "-") != 0 && cn_file_at(path).kind == CN_REGULAR_FILE
                     ? cn_file_open(path, CN_READ_FILE)
                     : NULL;
    const bool is_found = file && fread(start, 1, sizeof start, file) == sizeof start &&
                          memcmp(start, signature, sizeof start) == 0;
    if (file)
        fclose(file);
    return is_found;
}

static cornu_status checked(const excerpt *self, int result)
{
    return cn_netcdf_status(result, CORNU_ERROR_DATA, self->error);
}

/* NaN unless the attribute is one number. */
static double attribute_of(const excerpt *self, int variable, const char *name)
{
    size_t count = 0;
    double value = NAN;
    const bool is_single =
        self->nc->about_attribute(self->file, variable, name, NULL, &count) == 0 && count == 1;
    return is_single && self->nc->get_number(self->file, variable, name, &value) == 0 ? value : NAN;
}

static cornu_status read_texts(const excerpt *self, int variable, size_t column)
{
    char **texts = calloc(self->count, sizeof *texts);
    if (!texts)
        return cn_out_of_memory(self->error);
    cornu_status status =
        checked(self, self->nc->get_texts(self->file, variable, &self->first, &self->count, texts));
    for (size_t row = 0; status == CORNU_OK && row < self->count; row++)
        if (texts[row])
            status = cn_table_set_text(self->table, column, row, texts[row], self->error);
    self->nc->free_texts(self->count, texts);
    free(texts);
    return status;
}

static cornu_status read_column(const excerpt *self, int variable)
{
    char name[CN_NC_NAME_SIZE] = "";
    int type = 0, rank = 0;
    CN_TRY(checked(self, self->nc->about(self->file, variable, name, &type, &rank, NULL, NULL)));
    if (rank == 0)
        return CORNU_OK;
    if (rank > 1 || type == CN_NC_CHAR || type > CN_NC_STRING ||
        !isnan(attribute_of(self, variable, "scale_factor")) ||
        !isnan(attribute_of(self, variable, "add_offset")))
        return cn_damaged(self->error, "%s is no list of plain numbers or strings", name);
    const double fill = attribute_of(self, variable, "_FillValue");
    const bool is_real = type == CN_NC_FLOAT || type == CN_NC_DOUBLE || !isnan(fill);
    CN_TRY(cn_table_add_column(self->table, name,
                               type == CN_NC_STRING ? CORNU_COLUMN_TEXT
                               : is_real            ? CORNU_COLUMN_REAL
                                                    : CORNU_COLUMN_INTEGER,
                               self->error));
    const size_t index = self->table->column_count - 1;
    const cn_column *column = &self->table->columns[index];
    if (self->count == 0)
        return CORNU_OK;
    if (type == CN_NC_STRING)
        return read_texts(self, variable, index);
    if (!is_real)
        return checked(self, self->nc->get_integers(self->file, variable, &self->first,
                                                    &self->count, column->cells));
    CN_TRY(checked(self, self->nc->get_reals(self->file, variable, &self->first, &self->count,
                                             column->reals)));
    for (size_t row = 0; row < self->count; row++)
        column->reals[row] = column->reals[row] == fill ? NAN : column->reals[row];
    return CORNU_OK;
}

static cornu_status read_columns(excerpt *self, size_t *total)
{
    int dimensions = 0, variables = 0;
    CN_TRY(checked(self, self->nc->count_dimensions(self->file, &dimensions)));
    CN_TRY(checked(self, self->nc->count_variables(self->file, &variables)));
    if (dimensions != 1)
        return cn_damaged(self->error, "it has %d dimensions, and a table has one", dimensions);
    CN_TRY(checked(self, self->nc->length_of(self->file, 0, total)));
    self->count = CN_MIN(self->count, *total - CN_MIN(self->first, *total));
    CN_TRY(cn_table_create(NULL, 0, &self->table, self->error));
    CN_TRY(cn_table_resize(self->table, self->count, self->error));
    for (int variable = 0; variable < variables; variable++)
        CN_TRY(read_column(self, variable));
    return CORNU_OK;
}

/* By its full path, as libnetcdf would take some names for addresses. */
static cornu_status read_file(excerpt *self, const char *path, size_t *total)
{
    char real[PATH_MAX];
    if (!cn_real_path(path, real))
        return cn_fail(self->error, CORNU_ERROR_FILE, "%s", strerror(errno));
    CN_TRY(cn_netcdf_enter(&self->nc, self->error));
    cornu_status status = checked(self, self->nc->open(real, CN_NC_READ_ONLY, &self->file));
    if (status == CORNU_OK) {
        status = read_columns(self, total);
        self->nc->close(self->file);
    }
    cn_netcdf_leave();
    return status;
}

cornu_status cn_netcdf_read(const char *path, size_t first, size_t most, cornu_table **table,
                            size_t *total, cn_error *error)
{
    excerpt self = {.first = first, .count = most, .error = error};
    const cornu_status status = read_file(&self, path, total ? total : &(size_t){0});
    *table = self.table;
    if (status != CORNU_OK)
        cn_error_set(error, "%s: %s", path, error->message);
    return cn_table_keep_if_ok(status, table);
}
