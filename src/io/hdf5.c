/* HDF5, and so netCDF-4 and MATLAB 7.3. Each array of images is a series. */
#include "io/hdf5_set.h"
#include "io/order.h"

#include "core/arithmetic.h"
#include "os/folder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* docs/formats.md states them. */
enum { MOST_SETS = 1 << 20, WIDEST_TABLE = 4 };

typedef struct container {
    const cn_hdf5 *h5;
    cn_hid file;
    cn_paths members; /* the data sets of the series: one, or all that a pattern matches */
    size_t member;    /* the one that is open */
    cn_hdf5_set set;
    cn_dimensions first;
    double *times_s, *depths_um; /* either may be NULL */
} container;

/* The signature may follow a block of the user's, as MATLAB's does. */
static bool is_hdf5(cn_recording *recording, const uint8_t *head)
{
    static const char signature[8] = "\x89HDF\r\n\x1a\n";
    char found[sizeof signature];
    bool is_found = memcmp(head, signature, sizeof signature) == 0;
    for (uint64_t at = 512; !is_found && at < recording->source.size; at *= 2)
        is_found = cn_source_read(&recording->source, at, found, sizeof found, &(cn_error){""}) ==
                       CORNU_OK &&
                   memcmp(found, signature, sizeof signature) == 0;
    return is_found;
}

typedef struct listing {
    const container *self;
    const char *wanted; /* a name or a pattern; may be NULL */
    cn_paths images, tables;
    cornu_status status;
    cn_error *error;
} listing;

/* MATLAB keeps the insides of cells and objects under names that start with #. */
static int note_link(cn_hid group, const char *name, const int *kind, void *argument)
{
    listing *found = argument;
    if (*kind != CN_H5_HARD_LINK || name[0] == '#')
        return 0;
    const uint64_t side = cn_hdf5_least_side(found->self->h5, group, name);
    const bool is_wanted = found->wanted && cn_fits_pattern(found->wanted, name);
    if (found->images.count + found->tables.count == MOST_SETS)
        found->status = cn_damaged(found->error, "it is over the limit of %d arrays", MOST_SETS);
    else if (side > (is_wanted ? 0 : WIDEST_TABLE))
        found->status = cn_paths_add(&found->images, name, found->error);
    else if (side > 1)
        found->status = cn_paths_add(&found->tables, name, found->error);
    return found->status != CORNU_OK;
}

/* Narrow arrays beside images are tables, such as positions. */
static cornu_status list_series(cn_recording *recording, const container *self, const char *wanted,
                                cn_error *error)
{
    enum { BY_NAME = 0, RISING = 0 };
    listing found = {self, wanted, .error = error};
    if (self->h5->visit_links(self->file, BY_NAME, RISING, note_link, &found) < 0)
        found.status = cn_hdf5_failure(error);
    const bool has_images = found.images.count > 0;
    cn_paths *names = &recording->series_names;
    *names = has_images ? found.images : found.tables;
    cn_paths_clear(has_images ? &found.tables : &found.images);
    CN_TRY(found.status);
    if (names->count == 0)
        return cn_damaged(error, "it holds no array of numbers with 2 to %d dimensions",
                          CN_MOST_DIMENSIONS);
    return cn_names_sort(names->names, names->count, error);
}

/* A pattern makes one series of all that it matches, for files with a data set for each frame. */
static cornu_status choose_members(cn_recording *recording, container *self, cn_error *error)
{
    const char *text = recording->options.series, *wanted = text ? text + (*text == '/') : NULL;
    cn_paths *names = &recording->series_names;
    CN_TRY(list_series(recording, self, wanted, error));
    for (size_t i = 0; wanted && strpbrk(wanted, "*?") && i < names->count; i++)
        if (cn_fits_pattern(wanted, names->names[i]))
            CN_TRY(cn_paths_add(&self->members, names->names[i], error));
    if (self->members.count > 0) {
        cn_paths_clear(names);
        CN_TRY(cn_names_sort(self->members.names, self->members.count, error));
        return cn_paths_add(names, wanted, error);
    }
    size_t series = 0;
    CN_TRY(cn_choose_series(recording, &series, error));
    return cn_paths_add(&self->members, names->names[series], error);
}

/* NaN without coordinates. */
static double mean_step(const double *coordinates, uint64_t count)
{
    return coordinates ? (coordinates[count - 1] - coordinates[0]) / (double)(count - 1) : NAN;
}

static void read_calibration(cn_frame_metadata *metadata, container *self)
{
    const cn_plane_order *order = &self->first.order;
    double *columns = cn_hdf5_coordinates(&self->set, 'X');
    metadata->pixel_um =
        cn_positive_or_unknown(fabs(mean_step(columns, cn_dimension_size(&self->first, 'X'))));
    free(columns);
    self->depths_um = cn_hdf5_coordinates(&self->set, 'Z');
    metadata->z_um = self->depths_um ? self->depths_um[0] : NAN;
    metadata->z_step_um = mean_step(self->depths_um, cn_order_size(order, CN_SLICE_AXIS));
    self->times_s = self->members.count == 1 ? cn_hdf5_coordinates(&self->set, 'T') : NULL;
    metadata->interval_s =
        cn_positive_or_unknown(mean_step(self->times_s, cn_order_size(order, CN_TIME_AXIS)));
}

static cornu_status open_series(cn_recording *recording, container *self, cn_error *error)
{
    enum { READ_ONLY = 0 };
    const cn_dimensions *first = &self->first;
    self->file = self->h5->open_file(recording->path, READ_ONLY, CN_H5_DEFAULT);
    if (self->file < 0)
        return cn_hdf5_failure(error);
    CN_TRY(choose_members(recording, self, error));
    CN_TRY(cn_hdf5_set_open(&self->set, self->h5, self->file, self->members.names[0],
                            recording->options.stored, error));
    self->first = self->set.dimensions;
    const char *sides = first->is_column_major ? "YX" : "XY";
    CN_TRY(cn_set_shape(recording, self->set.dtype, cn_dimension_size(first, sides[0]),
                        cn_dimension_size(first, sides[1]), cn_dimension_size(first, 'S'), error));
    CN_TRY(cn_set_axes(recording, cn_order_size(&first->order, CN_CHANNEL_AXIS),
                       cn_order_size(&first->order, CN_SLICE_AXIS),
                       cn_times(cn_order_size(&first->order, CN_TIME_AXIS), self->members.count),
                       error));
    if (!first->has_colours && recording->channels * recording->channel_planes > 1)
        recording->metadata.has_separate_channels = 1;
    /* Threads would only wait for each other, and inflate the same chunks. */
    recording->sequential = true;
    read_calibration(&recording->metadata, self);
    return CORNU_OK;
}

static cornu_status open_hdf5(cn_recording *recording, cn_error *error)
{
    container *self = recording->state;
    const cn_hdf5 *h5 = NULL;
    CN_TRY(cn_hdf5_enter(&h5, error));
    self->h5 = h5;
    const cornu_status status = open_series(recording, self, error);
    cn_hdf5_leave();
    return status;
}

static cornu_status turn_to(const cn_recording *recording, container *self, size_t member,
                            cn_error *error)
{
    const cn_dimensions *found = &self->set.dimensions, *first = &self->first;
    if (member == self->member)
        return CORNU_OK;
    const char *name = self->members.names[member];
    self->member = SIZE_MAX;
    cn_hdf5_set_close(&self->set);
    CN_TRY(
        cn_hdf5_set_open(&self->set, self->h5, self->file, name, recording->options.stored, error));
    if (self->set.dtype != recording->dtype || strcmp(found->letters, first->letters) != 0 ||
        memcmp(found->sizes, first->sizes, sizeof first->sizes) != 0 ||
        found->is_column_major != first->is_column_major)
        return cn_damaged(error, "'%s' differs from '%s' in shape or type", name,
                          self->members.names[0]);
    self->member = member;
    return CORNU_OK;
}

static cornu_status read_hdf5(cn_recording *recording, size_t plane, void *pixels,
                              cn_frame_metadata *metadata, cn_error *error)
{
    container *self = recording->state;
    const uint64_t planes = cn_order_planes(&self->first.order);
    const bool is_turned = self->first.is_column_major;
    if (is_turned)
        CN_TRY(cn_scratch_reserve(&recording->scratch, cn_frame_bytes(recording), error));
    CN_TRY(cn_hdf5_enter(&self->h5, error));
    cornu_status status = turn_to(recording, self, plane / planes, error);
    if (status == CORNU_OK)
        status = cn_hdf5_set_read(&self->set, plane % planes,
                                  is_turned ? recording->scratch.bytes : pixels, error);
    cn_hdf5_leave();
    CN_TRY(status);
    const size_t pixel_size = recording->channels * cn_dtype_size(recording->dtype);
    for (size_t y = 0; is_turned && y < recording->height; y++)
        cn_copy_spaced((char *)pixels + y * recording->width * pixel_size, 1,
                       recording->scratch.bytes + y * pixel_size, recording->height,
                       recording->width, pixel_size);
    const size_t stacked = plane / recording->channel_planes;
    if (self->times_s && isfinite(metadata->interval_s))
        metadata->time_s = self->times_s[stacked / recording->slices];
    if (self->depths_um)
        metadata->z_um = self->depths_um[stacked % recording->slices];
    return self->set.has_long_integers
               ? cn_require_exact(recording, (cn_coding){CN_FROM_INT64}, pixels, error)
               : CORNU_OK;
}

static void close_hdf5(cn_recording *recording)
{
    container *self = recording->state;
    if (self->h5 && cn_hdf5_enter(&self->h5, &(cn_error){""}) == CORNU_OK) {
        cn_hdf5_set_close(&self->set);
        cn_hdf5_release(self->file);
        cn_hdf5_leave();
    }
    cn_paths_clear(&self->members);
    free(self->times_s);
    free(self->depths_um);
}

const cn_decoder cn_hdf5_decoder = {.name = "hdf5",
                                    .state_size = sizeof(container),
                                    .claims = is_hdf5,
                                    .open = open_hdf5,
                                    .read = read_hdf5,
                                    .close = close_hdf5};
