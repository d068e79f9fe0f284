#include "io/hdf5_set.h"

#include "core/arithmetic.h"
#include "io/metadata.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int sizes_of(const cn_hdf5 *h5, cn_hid set, uint64_t sizes[CN_H5_MOST_DIMENSIONS])
{
    const cn_hid space = h5->set_space(set);
    const int rank = h5->sizes_of(space, sizes, NULL);
    cn_hdf5_release(space);
    return rank;
}

/* h5py and MATLAB store complex numbers as pairs named r and i, or real and imag. */
static cn_hid complex_type(const cn_hdf5 *h5, cn_hid stored)
{
    if (h5->count_members(stored) != 2)
        return -1;
    char *names[] = {h5->member_name(stored, 0), h5->member_name(stored, 1)};
    const bool is_complex = names[0] && names[1] && names[0][0] == 'r' && names[1][0] == 'i';
    const cn_hid type = is_complex ? h5->create_type(CN_H5_COMPOUND, 2 * sizeof(float)) : -1;
    for (size_t i = 0; i < 2; i++) {
        if (is_complex)
            h5->add_member(type, names[i], i * sizeof(float), h5->types[CORNU_FLOAT32]);
        h5->free(names[i]);
    }
    return type;
}

/* netCDF's classic model has no unsigned types, and says so in an attribute. */
static bool is_meant_unsigned(const cn_hdf5_set *self)
{
    char text[CN_H5_TEXT_SIZE];
    return strcasecmp(cn_hdf5_text(self->id, "_Unsigned", 0, text), "true") == 0;
}

/* False for what is no number. */
static bool choose_type(cn_hdf5_set *self, bool as_stored)
{
    static const cornu_dtype integers[2][3] = {{CORNU_UINT8, CORNU_UINT16, CORNU_UINT32},
                                               {CORNU_INT8, CORNU_INT16, CORNU_INT32}};
    const cn_hdf5 *h5 = self->h5;
    const cn_hid stored = h5->set_type(self->id);
    const int kind = h5->class_of(stored);
    const size_t size = h5->size_of(stored);
    const double scale = cn_hdf5_number(self->id, "scale_factor");
    const double offset = cn_hdf5_number(self->id, "add_offset");
    self->scale = isnan(scale) ? 1 : scale;
    self->offset = isnan(offset) ? 0 : offset;
    self->missing = cn_hdf5_number(self->id, "_FillValue");
    const bool is_packed = !as_stored && (self->scale != 1 || self->offset != 0);
    self->has_long_integers = kind == CN_H5_INTEGER && size > 4;
    if (kind == CN_H5_COMPOUND)
        self->dtype = CORNU_COMPLEX64;
    else if (kind == CN_H5_INTEGER && size <= 4 && !is_packed)
        self->dtype = integers[h5->is_signed(stored) > 0][CN_MIN(CN_MAX(size, 1) - 1, 2)];
    else
        self->dtype = size <= (kind == CN_H5_FLOAT ? 4 : 2) ? CORNU_FLOAT32 : CORNU_FLOAT64;
    if (as_stored || (self->dtype != CORNU_FLOAT32 && self->dtype != CORNU_FLOAT64))
        self->scale = NAN;
    self->memory_type = kind == CN_H5_COMPOUND ? complex_type(h5, stored)
                        : kind == CN_H5_INTEGER || kind == CN_H5_FLOAT
                            ? h5->copy_type(h5->types[self->dtype])
                            : -1;
    /* The memory's type stays signed, or libhdf5 would clip the upper half of the values. */
    if (kind == CN_H5_INTEGER && size <= 4 && !as_stored && is_meant_unsigned(self)) {
        self->wrap = exp2(8.0 * (double)size);
        if (!is_packed)
            self->dtype = integers[0][CN_MIN(CN_MAX(size, 1) - 1, 2)];
    }
    cn_hdf5_release(stored);
    return self->memory_type > 0;
}

/* From a label, from the name of its coordinates, or from an attribute such as axes="TYX". */
static void name_dimension(cn_hdf5_set *self, size_t index)
{
    char *name = self->dimensions.names[index], path[1024] = "";
    if (*cn_hdf5_text(self->id, "DIMENSION_LABELS", index, name))
        return;
    const cn_hid scale = cn_hdf5_scale(self->id, index);
    if (scale > 0 && self->h5->name_of(scale, path, sizeof path) > 0)
        cn_format(name, CN_DIMENSION_NAME_SIZE, "%s", cn_path_base(path));
    else if (strlen(cn_hdf5_text(self->id, "axes", 0, path)) == self->dimensions.count)
        cn_format(name, CN_DIMENSION_NAME_SIZE, "%c", path[index]);
    cn_hdf5_release(scale);
}

/* False for what cannot be images. Names take time, so they are left out of a listing. */
static bool describe(cn_hdf5_set *self, bool as_stored, bool reads_names)
{
    cn_dimensions *dimensions = &self->dimensions;
    uint64_t sizes[CN_H5_MOST_DIMENSIONS];
    char kind[CN_H5_TEXT_SIZE];
    const int rank = self->id > 0 ? sizes_of(self->h5, self->id, sizes) : 0;
    if (rank < 2 || rank > CN_MOST_DIMENSIONS || !choose_type(self, as_stored) ||
        strcmp(cn_hdf5_text(self->id, "MATLAB_class", 0, kind), "char") == 0)
        return false;
    *dimensions = (cn_dimensions){.count = (size_t)rank, .is_column_major = kind[0] != '\0'};
    memcpy(dimensions->sizes, sizes, dimensions->count * sizeof *sizes);
    for (size_t i = 0; i < dimensions->count; i++) {
        if (sizes[i] == 0)
            return false;
        if (reads_names)
            name_dimension(self, i);
    }
    cn_dimensions_interpret(dimensions);
    return true;
}

uint64_t cn_hdf5_least_side(const cn_hdf5 *h5, cn_hid file, const char *name)
{
    cn_hdf5_set set = {h5, h5->open_set(file, name, CN_H5_DEFAULT)};
    const uint64_t side = describe(&set, true, false)
                              ? CN_MIN(cn_dimension_size(&set.dimensions, 'Y'),
                                       cn_dimension_size(&set.dimensions, 'X'))
                              : 0;
    cn_hdf5_set_close(&set);
    return side;
}

/* A chunk that spans frames would be inflated again for each, unless all of a frame's chunks stay
 * in the cache, whose size can only be set at the opening. */
static cornu_status reopen_with_cache(cn_hdf5_set *self, cn_hid file, const char *name,
                                      cn_error *error)
{
    enum { MOST_CACHE_BYTES = 1 << 30, CACHE_SLOTS = 100003 };
    const cn_hdf5 *h5 = self->h5;
    const cn_dimensions *dimensions = &self->dimensions;
    uint64_t chunk[CN_H5_MOST_DIMENSIONS], bytes = 2 * cn_dtype_size(self->dtype);
    const cn_hid storage = h5->set_storage(self->id);
    const bool has_filters = h5->has_filters(storage) != 0;
    const int rank = h5->chunk_of(storage, CN_H5_MOST_DIMENSIONS, chunk);
    cn_hdf5_release(storage);
    if (!has_filters)
        return cn_damaged(error,
                          "libhdf5 lacks the compression of '%s'; name the folder of its plugin "
                          "in HDF5_PLUGIN_PATH, or save it with gzip",
                          name);
    uint64_t planes = 1;
    for (size_t i = 0; rank == (int)dimensions->count && i < dimensions->count; i++) {
        const bool is_within = strchr("YXS", dimensions->letters[i]) != NULL;
        planes = cn_times(planes, is_within ? 1 : chunk[i]);
        bytes =
            cn_times(bytes, strchr("ZT", dimensions->letters[i]) ? chunk[i] : dimensions->sizes[i]);
    }
    if (planes <= 1)
        return CORNU_OK;
    const cn_hid access = h5->create_settings(h5->set_access);
    h5->set_cache(access, CACHE_SLOTS, CN_MIN(bytes, MOST_CACHE_BYTES), 0);
    cn_hdf5_release(self->id);
    self->id = h5->open_set(file, name, access);
    const cornu_status status = self->id > 0 ? CORNU_OK : cn_hdf5_failure(error);
    cn_hdf5_release(access);
    return status;
}

cornu_status cn_hdf5_set_open(cn_hdf5_set *self, const cn_hdf5 *h5, cn_hid file, const char *name,
                              bool as_stored, cn_error *error)
{
    *self = (cn_hdf5_set){h5, h5->open_set(file, name, CN_H5_DEFAULT)};
    if (!describe(self, as_stored, true))
        return cn_damaged(error, "'%s' is no array of images", name);
    return reopen_with_cache(self, file, name, error);
}

void cn_hdf5_set_close(cn_hdf5_set *self)
{
    cn_hdf5_release(self->memory_type);
    cn_hdf5_release(self->id);
    self->id = self->memory_type = 0;
}

static void unpack(const cn_hdf5_set *self, void *samples, size_t count)
{
    if (isnan(self->scale) || (self->scale == 1 && self->offset == 0 && isnan(self->missing)))
        return;
    for (size_t i = 0; i < count; i++) {
        const double stored = cn_sample_value(self->dtype, samples, i);
        const double meant = stored < 0 ? stored + self->wrap : stored;
        cn_set_sample(self->dtype, samples, i,
                      stored == self->missing ? NAN : meant * self->scale + self->offset);
    }
}

cornu_status cn_hdf5_set_read(const cn_hdf5_set *self, uint64_t plane, void *samples,
                              cn_error *error)
{
    enum { REPLACE_SELECTION = 0 };
    const cn_hdf5 *h5 = self->h5;
    uint64_t start[CN_MOST_DIMENSIONS], count[CN_MOST_DIMENSIONS];
    cn_dimensions_locate(&self->dimensions, plane, start, count);
    const cn_hid part = h5->set_space(self->id);
    const cn_hid memory = h5->create_space((int)self->dimensions.count, count, NULL);
    const bool is_read =
        part > 0 && memory > 0 &&
        h5->select(part, REPLACE_SELECTION, start, NULL, count, NULL) >= 0 &&
        h5->read(self->id, self->memory_type, memory, part, CN_H5_DEFAULT, samples) >= 0;
    const cornu_status status = is_read ? CORNU_OK : cn_hdf5_failure(error);
    if (is_read)
        unpack(self, samples, (size_t)h5->count_of(memory));
    cn_hdf5_release(memory);
    cn_hdf5_release(part);
    return status;
}

/* As in units="seconds since 2024-01-01", or in a name such as time_s. */
static double unit_of(cn_hid scale, const char *name, char letter)
{
    char text[CN_H5_TEXT_SIZE];
    const char *underscore = strrchr(name, '_');
    const char *unit =
        *cn_hdf5_text(scale, "units", 0, text) || !underscore ? text : underscore + 1;
    return (letter == 'T' ? cn_unit_s : cn_unit_um)((cn_text_span){unit, strcspn(unit, " ")});
}

double *cn_hdf5_coordinates(const cn_hdf5_set *self, char letter)
{
    enum { MOST_COORDINATES = 1 << 26, WHOLE = 0 };
    const cn_dimensions *dimensions = &self->dimensions;
    size_t index = 0, matches = 0;
    for (size_t i = 0; i < dimensions->count; i++)
        if (dimensions->letters[i] == letter && dimensions->sizes[i] > 1) {
            index = i;
            matches++;
        }
    const uint64_t count = dimensions->sizes[index];
    const cn_hid scale =
        matches == 1 && count <= MOST_COORDINATES ? cn_hdf5_scale(self->id, index) : -1;
    uint64_t sizes[CN_H5_MOST_DIMENSIONS];
    const bool fits = scale > 0 && sizes_of(self->h5, scale, sizes) == 1 && sizes[0] == count;
    const double unit = fits ? unit_of(scale, dimensions->names[index], letter) : NAN;
    double *values = isnan(unit) ? NULL : calloc(count, sizeof *values);
    if (values && self->h5->read(scale, self->h5->types[CORNU_FLOAT64], WHOLE, WHOLE, CN_H5_DEFAULT,
                                 values) < 0) {
        free(values);
        values = NULL;
    }
    /* Differences first: a date in nanoseconds has more digits than survive a product. */
    const double origin = values && letter == 'T' ? values[0] : 0;
    for (size_t i = 0; values && i < count; i++)
        values[i] = (values[i] - origin) * unit;
    cn_hdf5_release(scale);
    return values;
}
