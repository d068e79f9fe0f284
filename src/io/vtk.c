/* Tables of particles as legacy VTK polygonal data, for ParaView: a line for each track, and a
 * vertex for each row that is on none. One field of flow is a rectilinear grid. The binary form is
 * used because the text form has no NaN. */
#include "core/points.h"
#include "core/text.h"
#include "io/encoder.h"
#include "io/flow_grid.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct member {
    double track;
    size_t point;
} member;

typedef struct vtk_file {
    cornu_table *rows;
    cn_points points;
    member *members; /* in order of track, then of frame */
} vtk_file;

static cornu_status add_rows(cn_encoding *encoding, const cornu_table *rows, cn_error *error)
{
    vtk_file *self = encoding->state;
    return cn_table_append(&self->rows, rows, error);
}

static void put_big_endian(FILE *file, uint64_t bits, int bytes)
{
    while (bytes-- > 0)
        putc_unlocked((int)(bits >> 8 * bytes & 255), file);
}

static void put_double(FILE *file, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_big_endian(file, bits, sizeof bits);
}

static int by_track(const void *first, const void *second)
{
    const member *a = first, *b = second;
    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    return (a->point > b->point) - (a->point < b->point);
}

static size_t track_length(const vtk_file *self, size_t first)
{
    size_t end = first + 1;
    while (end < self->points.count && self->members[end].track == self->members[first].track &&
           isfinite(self->members[first].track))
        end++;
    return end - first;
}

static void write_cells(FILE *file, const vtk_file *self, bool lines)
{
    size_t cells = 0, numbers = 0;
    for (size_t first = 0, length; first < self->points.count; first += length) {
        length = track_length(self, first);
        cells += (length > 1) == lines;
        numbers += (length > 1) == lines ? length + 1 : 0;
    }
    if (cells == 0)
        return;
    fprintf(file, "\n%s %zu %zu\n", lines ? "LINES" : "VERTICES", cells, numbers);
    for (size_t first = 0, length; first < self->points.count; first += length) {
        length = track_length(self, first);
        if ((length > 1) != lines)
            continue;
        put_big_endian(file, length, 4);
        for (size_t i = first; i < first + length; i++)
            put_big_endian(file, self->members[i].point, 4);
    }
}

static void write_values(FILE *file, const vtk_file *self, const cn_column *const *columns,
                         int count)
{
    for (size_t i = 0; i < self->points.count; i++)
        for (int column = 0; column < count; column++)
            put_double(file, columns[column]
                                 ? cn_column_number(columns[column], self->points.items[i].row)
                                 : 0);
}

/* From the columns that are named as the prefix, an axis and the unit. In a plane, some are 0. */
static void write_vector(FILE *file, const vtk_file *self, const char *name, const char *prefix,
                         const char *unit)
{
    const cn_column *parts[3];
    for (int axis = 0; axis < 3; axis++) {
        char part[32];
        parts[axis] = cn_column_named(
            self->rows, cn_format(part, sizeof part, "%s%c_%s", prefix, 'x' + axis, unit));
    }
    if (!(parts[0] && parts[1]) && !parts[2])
        return;
    fprintf(file, "\nVECTORS %s_%s double\n", name, unit);
    write_values(file, self, parts, 3);
}

/* Readers take a name up to the next blank, into 256 bytes, and decode %XX in it. */
static void write_name(FILE *file, const char *name)
{
    fputs(*name ? "\n" : "\nunnamed", file);
    for (size_t i = 0; name[i] && i < 80; i++) {
        const unsigned char letter = (unsigned char)name[i];
        if (letter < 128 && (isalnum(letter) || letter == '_'))
            fputc(letter, file);
        else
            fprintf(file, "%%%02X", letter);
    }
}

static void write_columns(FILE *file, const vtk_file *self)
{
    const cn_column *columns = self->rows->columns, *end = columns + self->rows->column_count;
    size_t numeric = 0;
    for (const cn_column *column = columns; column < end; column++)
        numeric += column->type != CORNU_COLUMN_TEXT;
    fprintf(file, "\nFIELD columns %zu", numeric);
    for (const cn_column *column = columns; column < end; column++)
        if (column->type != CORNU_COLUMN_TEXT) {
            write_name(file, column->name);
            fprintf(file, " 1 %zu double\n", self->points.count);
            write_values(file, self, &column, 1);
        }
}

static cornu_status gather_tracks(vtk_file *self, cn_error *error)
{
    if (self->rows)
        CN_TRY(cn_points_read(self->rows, 0, &self->points, error));
    self->members = calloc(self->points.count + 1, sizeof *self->members);
    if (!self->members)
        return cn_out_of_memory(error);
    const cn_column *tracks = self->rows ? cn_column_named(self->rows, "particle") : NULL;
    for (size_t i = 0; i < self->points.count; i++) {
        const double track = tracks ? cn_column_number(tracks, self->points.items[i].row) : NAN;
        self->members[i] = (member){isnan(track) ? INFINITY : track, i};
    }
    qsort(self->members, self->points.count, sizeof *self->members, by_track);
    return CORNU_OK;
}

static void write_particles(FILE *file, const vtk_file *self)
{
    fprintf(file, "DATASET POLYDATA\nPOINTS %zu double\n", self->points.count);
    for (size_t i = 0; i < self->points.count; i++)
        for (int axis = 0; axis < 3; axis++)
            put_double(file, self->points.items[i].at[axis]);
    write_cells(file, self, false);
    write_cells(file, self, true);
}

static void write_grid(FILE *file, const cn_flow_grid *grid)
{
    fprintf(file, "DATASET RECTILINEAR_GRID\nDIMENSIONS %zu %zu %zu", grid->counts[0],
            grid->counts[1], grid->counts[2]);
    for (int axis = 0; axis < 3; axis++) {
        fprintf(file, "\n%c_COORDINATES %zu double\n", 'X' + axis, grid->counts[axis]);
        for (size_t i = 0; i < grid->counts[axis]; i++)
            put_double(file, cn_flow_grid_place(grid, axis, i));
    }
}

static cornu_status finish(cn_encoding *encoding, cn_error *error)
{
    vtk_file *self = encoding->state;
    FILE *file = encoding->file;
    CN_TRY(gather_tracks(self, error));
    cn_flow_grid grid;
    const bool is_grid =
        self->rows && cn_flow_grid_of(self->rows, &grid) && grid.counts[CN_GRID_FRAMES] == 1;
    fprintf(file, "# vtk DataFile Version 3.0\n%s from Cornu; lengths are in um\nBINARY\n",
            is_grid ? "A flow" : "Particles");
    if (is_grid)
        write_grid(file, &grid);
    else
        write_particles(file, self);
    if (self->points.count > 0) {
        fprintf(file, "\nPOINT_DATA %zu", self->points.count);
        write_vector(file, self, "velocity", "v", "um_per_s");
        write_vector(file, self, "velocity", "v", "um_per_frame");
        write_vector(file, self, "vorticity", "vorticity_", "per_s");
        write_vector(file, self, "vorticity", "vorticity_", "per_frame");
        write_columns(file, self);
    }
    fputc('\n', file);
    return CORNU_OK;
}

static void close_file(cn_encoding *encoding)
{
    vtk_file *self = encoding->state;
    cornu_table_release(self->rows);
    free(self->points.items);
    free(self->members);
}

const cn_encoder cn_vtk_encoder = {.name = "vtk",
                                   .extensions = {"vtk"},
                                   .state_size = sizeof(vtk_file),
                                   .add_rows = add_rows,
                                   .finish = finish,
                                   .close = close_file};
