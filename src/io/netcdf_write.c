/* Tables as netCDF-4, by the CF conventions. libnetcdf writes only to a path, so the file grows in
 * the temporary folder, and goes to the writer's stream at the end. */
#include "core/arithmetic.h"
#include "core/points.h"
#include "core/text.h"
#include "io/encoder.h"
#include "io/flow_grid.h"
#include "io/netcdf_layout.h"
#include "io/netcdf_library.h"
#include "io/netcdf_names.h"
#include "os/file.h"
#include "os/folder.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each variable caches a few chunks, so that memory does not grow with the rows. */
enum { CHUNK_VALUES = 4096, CACHE_BYTES = 4 * 8 * CHUNK_VALUES, CACHE_SLOTS = 7 };

typedef struct variable {
    int id, type;
    bool has_records, has_bins;
} variable;

typedef struct dataset {
    const cn_netcdf *nc;
    char folder[PATH_MAX], path[PATH_MAX];
    FILE *content;
    bool is_open, holds_flow;
    int id, record_dimension, bin_dimension;
    cn_netcdf_layout layout;
    double *edges;
    variable *variables; /* for each column */
    size_t records;
    int result; /* the first failure, after which calls are left out */
} dataset;

#define CALL(self, function, ...)                                                                  \
    ((self)->result =                                                                              \
         (self)->result ? (self)->result : (self)->nc->function((self)->id, __VA_ARGS__))

static void remove_scratch(dataset *self)
{
    if (*self->folder && (cn_file_remove(self->path) || !cn_file_exists(self->path)) &&
        cn_folder_remove(self->folder))
        self->folder[0] = '\0';
}

static cornu_status scratch_failure(const char *cause, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "cannot write it by way of %s ($TMPDIR): %s",
                   cn_temporary_folder(), cause);
}

static cornu_status start(cn_encoding *encoding, cn_error *error)
{
    dataset *self = encoding->state;
    char folder[PATH_MAX];
    cn_format(folder, sizeof folder, "%s/cornu-XXXXXX", cn_temporary_folder());
    if (!cn_folder_create_unique(folder))
        return scratch_failure(strerror(errno), error);
    memcpy(self->folder, folder, sizeof folder);
    cn_format(self->path, sizeof self->path, "%s/table.nc", folder);
    CN_TRY(cn_netcdf_enter(&self->nc, error));
    self->result = self->nc->create(self->path, CN_NC_NETCDF4, &self->id);
    self->is_open = self->result == 0;
    cn_netcdf_leave();
    if (!self->is_open)
        return scratch_failure(self->nc->describe(self->result), error);
    self->content = cn_file_open(self->path, CN_READ_FILE);
    if (!self->content)
        return scratch_failure(strerror(errno), error);
    /* Where the system lets an open file go, not even a killed run leaves it behind. */
    remove_scratch(self);
    return CORNU_OK;
}

static void put_text(dataset *self, int owner, const char *name, const char *text)
{
    if (*text)
        CALL(self, put_attribute, owner, name, CN_NC_CHAR, strlen(text), text);
}

/* The bins' middles are the coordinate, and their edges its bounds. */
static void define_bins(dataset *self)
{
    const size_t bins = self->layout.bins;
    int dimensions[2] = {0}, middles = 0, bounds = 0;
    CALL(self, add_dimension, "diameter", bins, &dimensions[0]);
    CALL(self, add_dimension, "bounds", 2, &dimensions[1]);
    self->bin_dimension = dimensions[0];
    CALL(self, add_variable, "diameter", CN_NC_DOUBLE, 1, dimensions, &middles);
    put_text(self, middles, "units", "um");
    put_text(self, middles, "long_name", "middle of the size bin");
    put_text(self, middles, "bounds", "diameter_bounds");
    CALL(self, add_variable, "diameter_bounds", CN_NC_DOUBLE, 2, dimensions, &bounds);
    CALL(self, put, bounds, (size_t[]){0, 0}, (size_t[]){bins, 2}, self->edges);
    for (size_t bin = 0; bin < bins; bin++) {
        const double middle = (self->edges[2 * bin] + self->edges[2 * bin + 1]) / 2;
        CALL(self, put, middles, &bin, &(size_t){1}, &middle);
    }
}

/* A flow's scalars are whole in one step and not in the next. */
static int type_of(const cn_column *column)
{
    if (column->type == CORNU_COLUMN_TEXT)
        return CN_NC_STRING;
    const bool is_whole =
        column->type == CORNU_COLUMN_INTEGER && strcmp(column->name, "value") != 0;
    return is_whole ? CN_NC_INT64 : CN_NC_DOUBLE;
}

static void label(dataset *self, int id, const cornu_table *rows, const cn_column *column)
{
    const cn_cf_labels labels = cn_cf_labels_of(column->name);
    put_text(self, id, "units", column->type == CORNU_COLUMN_TEXT ? "" : labels.units);
    put_text(self, id, "long_name", labels.long_name);
    for (size_t other = 0; other < rows->column_count; other++)
        if (cn_is_error_of(rows->columns[other].name, column->name))
            put_text(self, id, "ancillary_variables", rows->columns[other].name);
}

static void define_column(dataset *self, const cornu_table *rows, size_t index)
{
    const cn_netcdf_layout layout = self->layout;
    const cn_column *column = &rows->columns[index];
    const bool is_edge = layout.bins > 0 && index <= CN_GRID_HIGH_COLUMN;
    const bool is_time = layout.bins > 0 && layout.has_records && index == layout.first_of_record;
    variable *made = &self->variables[index];
    *made = (variable){.type = type_of(column),
                       .has_records = layout.has_records && !is_edge,
                       .has_bins = index < layout.first_of_record};
    const int dimensions[] = {self->record_dimension, self->bin_dimension};
    CALL(self, add_variable, is_time ? "time" : column->name, made->type,
         made->has_records + made->has_bins, dimensions + !made->has_records, &made->id);
    if (made->has_records) {
        const size_t width = made->has_bins ? CN_MAX(layout.bins, 1) : 1;
        CALL(self, set_chunks, made->id, CN_NC_CHUNKED,
             (size_t[]){CN_DIVIDE_UP(CHUNK_VALUES, width), width});
        if (made->type != CN_NC_STRING)
            CALL(self, set_compression, made->id, 1, 1, 1);
        CALL(self, set_cache, made->id, CACHE_BYTES, CACHE_SLOTS, 1);
    }
    if (made->type == CN_NC_DOUBLE && !is_time)
        CALL(self, put_attribute, made->id, "_FillValue", CN_NC_DOUBLE, 1, &(double){NAN});
    label(self, made->id, rows, column);
    put_text(self, made->id, "long_name", is_time ? "start of the step" : "");
}

static void label_file(dataset *self)
{
    char source[64];
    put_text(self, CN_NC_GLOBAL, "Conventions", "CF-1.9");
    put_text(self, CN_NC_GLOBAL, "source",
             cn_format(source, sizeof source, "Cornu %s", cornu_version()));
}

static cornu_status define(dataset *self, const cornu_table *rows, cn_error *error)
{
    self->layout = cn_netcdf_layout_of(rows);
    self->edges = cn_netcdf_layout_edges(self->layout, rows);
    self->variables = calloc(rows->column_count + 1, sizeof *self->variables);
    if (!self->edges || !self->variables)
        return cn_out_of_memory(error);
    label_file(self);
    if (self->layout.has_records)
        CALL(self, add_dimension, self->layout.bins > 0 ? "time" : "row", CN_NC_UNLIMITED,
             &self->record_dimension);
    if (self->layout.bins > 0)
        define_bins(self);
    for (size_t i = 0; i < rows->column_count; i++) {
        define_column(self, rows, i);
        if (self->result != 0)
            return cn_fail(error, CORNU_ERROR_DATA, "the column '%s': %s", rows->columns[i].name,
                           self->nc->describe(self->result));
    }
    return CORNU_OK;
}

static cornu_status put_column(dataset *self, const cn_column *column, const variable *target,
                               size_t records, cn_error *error)
{
    if (type_of(column) != target->type &&
        !(target->type == CN_NC_DOUBLE && column->type == CORNU_COLUMN_INTEGER))
        return cn_fail(error, CORNU_ERROR_DATA, "the column '%s' has changed its type",
                       column->name);
    const size_t bins = CN_MAX(self->layout.bins, 1);
    const size_t count = (target->has_records ? records : 1) * (target->has_bins ? bins : 1);
    void *values = calloc(count, sizeof(double));
    if (!values)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const size_t row = target->has_bins ? i : i * bins;
        if (target->type == CN_NC_STRING)
            ((const char **)values)[i] = column->texts[row] ? column->texts[row] : "";
        else if (target->type == CN_NC_INT64)
            ((int64_t *)values)[i] = column->integers[row];
        else
            ((double *)values)[i] = cn_column_number(column, row);
    }
    const size_t starts[] = {self->records, 0}, counts[] = {records, bins};
    CALL(self, put, target->id, starts + !target->has_records, counts + !target->has_records,
         values);
    free(values);
    return self->result ? scratch_failure(self->nc->describe(self->result), error) : CORNU_OK;
}

/* A variable of every `stride`th row, over some of a grid's dimensions. */
typedef struct slab {
    const char *name;
    int rank, dimensions[CN_GRID_AXES];
    size_t counts[CN_GRID_AXES], stride;
    bool is_coordinate, is_time;
} slab;

/* `values` has room for all rows. */
static void put_slab(dataset *self, const cornu_table *rows, const cn_column *column,
                     const slab *shape, double *values)
{
    int id = 0;
    CALL(self, add_variable, shape->name, CN_NC_DOUBLE, shape->rank, shape->dimensions, &id);
    if (!shape->is_coordinate)
        CALL(self, put_attribute, id, "_FillValue", CN_NC_DOUBLE, 1, &(double){NAN});
    label(self, id, rows, column);
    /* ParaView would take the axes X and Y for longitude and latitude. */
    put_text(self, id, "axis", shape->is_time ? "T" : "");
    for (size_t i = 0; i < rows->rows / shape->stride; i++)
        values[i] = cn_column_number(column, i * shape->stride);
    CALL(self, put, id, (size_t[CN_GRID_AXES]){0}, shape->counts, values);
}

static cornu_status put_flow(dataset *self, const cornu_table *rows, const cn_flow_grid *grid,
                             cn_error *error)
{
    double *values = calloc(rows->rows, sizeof *values);
    if (!values)
        return cn_out_of_memory(error);
    self->holds_flow = true;
    label_file(self);
    const cn_column *frames = grid->columns[CN_GRID_FRAMES];
    const cn_column *times = frames ? cn_column_named(rows, "time_s") : NULL;
    const char *const names[CN_GRID_AXES] = {"x", "y", "z", times ? "time" : "frame"};
    slab whole = {.stride = 1};
    for (int axis = CN_GRID_FRAMES; axis >= 0; axis--) {
        if (!grid->columns[axis])
            continue;
        const bool is_time = axis == CN_GRID_FRAMES;
        slab line = {names[axis], 1, {0}, {grid->counts[axis]}, grid->strides[axis], true, is_time};
        CALL(self, add_dimension, line.name, line.counts[0], line.dimensions);
        whole.dimensions[whole.rank] = line.dimensions[0];
        whole.counts[whole.rank++] = line.counts[0];
        put_slab(self, rows, is_time && times ? times : grid->columns[axis], &line, values);
        if (is_time && times) {
            line.name = "frame";
            line.is_time = false;
            put_slab(self, rows, frames, &line, values);
        }
    }
    for (const cn_column *column = rows->columns; column < rows->columns + rows->column_count;
         column++) {
        bool is_coordinate = column == times;
        for (int axis = 0; axis < CN_GRID_AXES; axis++)
            is_coordinate |= column == grid->columns[axis];
        whole.name = column->name;
        if (!is_coordinate)
            put_slab(self, rows, column, &whole, values);
    }
    free(values);
    return self->result ? scratch_failure(self->nc->describe(self->result), error) : CORNU_OK;
}

static cornu_status put_rows(dataset *self, const cornu_table *rows, cn_error *error)
{
    cn_flow_grid grid;
    if (self->holds_flow)
        return cn_fail(error, CORNU_ERROR_DATA, "a file holds one field, and no rows after it");
    if (!self->variables && cn_flow_grid_of(rows, &grid))
        return put_flow(self, rows, &grid, error);
    if (!self->variables)
        CN_TRY(define(self, rows, error));
    if (rows->rows == 0)
        return CORNU_OK;
    if (!cn_netcdf_layout_fits(self->layout, self->edges, rows) ||
        (!self->layout.has_records && self->records > 0))
        return cn_fail(error, CORNU_ERROR_DATA,
                       "these rows are not further steps of time with the size bins of the first");
    const size_t records = rows->rows / CN_MAX(self->layout.bins, 1);
    for (size_t i = 0; i < rows->column_count; i++)
        CN_TRY(put_column(self, &rows->columns[i], &self->variables[i], records, error));
    self->records += records;
    return CORNU_OK;
}

static cornu_status add_rows(cn_encoding *encoding, const cornu_table *rows, cn_error *error)
{
    dataset *self = encoding->state;
    CN_TRY(cn_netcdf_enter(&self->nc, error));
    const cornu_status status = put_rows(self, rows, error);
    cn_netcdf_leave();
    return status;
}

static cornu_status close_dataset(dataset *self, cn_error *error)
{
    if (!self->is_open)
        return CORNU_OK;
    CN_TRY(cn_netcdf_enter(&self->nc, error));
    self->is_open = false;
    const int result = self->nc->close(self->id);
    cn_netcdf_leave();
    return result ? scratch_failure(self->nc->describe(result), error) : CORNU_OK;
}

static cornu_status finish(cn_encoding *encoding, cn_error *error)
{
    dataset *self = encoding->state;
    CN_TRY(close_dataset(self, error));
    char block[1 << 14];
    for (size_t size; (size = fread(block, 1, sizeof block, self->content)) > 0;)
        fwrite(block, 1, size, encoding->file);
    return ferror(self->content) ? scratch_failure(strerror(errno), error) : CORNU_OK;
}

static void release(cn_encoding *encoding)
{
    dataset *self = encoding->state;
    close_dataset(self, &(cn_error){""});
    if (self->content)
        fclose(self->content);
    remove_scratch(self);
    free(self->variables);
    free(self->edges);
}

const cn_encoder cn_netcdf_encoder = {.name = "netCDF",
                                      .extensions = {"nc", "netcdf"},
                                      .state_size = sizeof(dataset),
                                      .start = start,
                                      .add_rows = add_rows,
                                      .finish = finish,
                                      .close = release};
