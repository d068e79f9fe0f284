#include "io/hdf5_library.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "os/library.h"
#include "os/threads.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static cn_hdf5 h5;
static bool is_loaded;
static cn_mutex lock = CN_MUTEX;

/* From 1.12, a function that changed has its number after its name. */
static cornu_status find_symbol(void *handle, const char *name, void *place, cn_error *error)
{
    char numbered[64];
    void *address = cn_library_symbol(handle, name);
    if (!address)
        address = cn_library_symbol(handle, cn_format(numbered, sizeof numbered, "%s2", name));
    memcpy(place, &address, sizeof address);
    return address ? CORNU_OK
                   : cn_fail(error, CORNU_ERROR_FILE, "this system's libhdf5 lacks %s", name);
}

static cornu_status find_constant(void *handle, const char *name, cn_hid *value, cn_error *error)
{
    const cn_hid *variable = NULL;
    CN_TRY(find_symbol(handle, name, (void *)&variable, error));
    *value = *variable;
    return CORNU_OK;
}

/* Each thread has a printer of its own. */
static void silence(void)
{
    h5.set_printer(CN_H5_DEFAULT, NULL, NULL);
}

static cornu_status load(cn_error *error)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define CN_LIST(result, name, symbol, arguments) {#symbol, offsetof(cn_hdf5, name)},
        CN_HDF5_FUNCTIONS(CN_LIST)
#undef CN_LIST
    };
    static const char *const types[] = {
        [CORNU_UINT8] = "H5T_NATIVE_UINT8_g",   [CORNU_UINT16] = "H5T_NATIVE_UINT16_g",
        [CORNU_UINT32] = "H5T_NATIVE_UINT32_g", [CORNU_INT8] = "H5T_NATIVE_INT8_g",
        [CORNU_INT16] = "H5T_NATIVE_INT16_g",   [CORNU_INT32] = "H5T_NATIVE_INT32_g",
        [CORNU_FLOAT32] = "H5T_NATIVE_FLOAT_g", [CORNU_FLOAT64] = "H5T_NATIVE_DOUBLE_g"};
    void *handle = cn_library_open(CN_HDF5_LIBRARY, NULL, 0);
    if (!handle)
        return cn_fail(error, CORNU_ERROR_FILE,
                       "reading HDF5 needs libhdf5 1.10 or later, which is not installed; on "
                       "Debian and Ubuntu, the package hdf5-tools brings it");
    for (size_t i = 0; i < CN_COUNT(functions); i++)
        CN_TRY(find_symbol(handle, functions[i].name, (char *)&h5 + functions[i].offset, error));
    if (h5.start() < 0)
        return cn_fail(error, CORNU_ERROR_FILE, "libhdf5 does not start");
    /* After a damaged file, its exit handler would complain of what it leaked. */
    atexit(silence);
    for (size_t i = 0; i < CN_COUNT(types); i++)
        CN_TRY(find_constant(handle, types[i], &h5.types[i], error));
    CN_TRY(find_constant(handle, "H5T_STD_REF_OBJ_g", &h5.reference_type, error));
    return find_constant(handle, "H5P_CLS_DATASET_ACCESS_ID_g", &h5.set_access, error);
}

cornu_status cn_hdf5_enter(const cn_hdf5 **library, cn_error *error)
{
    cn_lock(&lock);
    const cornu_status status = is_loaded ? CORNU_OK : load(error);
    is_loaded = status == CORNU_OK;
    *library = &h5;
    if (is_loaded)
        silence();
    else
        cn_unlock(&lock);
    return status;
}

void cn_hdf5_leave(void)
{
    /* A thread that ends with faults on its stack leaks them. */
    h5.clear_faults(CN_H5_DEFAULT);
    cn_unlock(&lock);
}

static int keep_deepest(unsigned depth, const cn_hdf5_fault *fault, void *error)
{
    if (depth == 0 && fault->description)
        cn_error_set(error, "cannot read the HDF5 data: %s", fault->description);
    return 0;
}

cornu_status cn_hdf5_failure(cn_error *error)
{
    enum { DEEPEST_FIRST = 0 };
    cn_error_set(error, "cannot read the HDF5 data");
    h5.visit_faults(CN_H5_DEFAULT, DEEPEST_FIRST, keep_deepest, error);
    return CORNU_ERROR_DATA;
}

void cn_hdf5_release(cn_hid any)
{
    if (any > 0)
        h5.release(any);
}

typedef struct attribute {
    cn_hid id, type;
    int kind;
    size_t count; /* 0 for one that is absent, or longer than any that concerns us */
} attribute;

static attribute open_attribute(cn_hid object, const char *name)
{
    if (h5.has_attribute(object, name) <= 0)
        return (attribute){.kind = -1};
    attribute found = {h5.open_attribute(object, name, CN_H5_DEFAULT)};
    found.type = h5.attribute_type(found.id);
    found.kind = h5.class_of(found.type);
    const cn_hid space = h5.attribute_space(found.id);
    const int64_t count = h5.count_of(space);
    cn_hdf5_release(space);
    found.count = count > 0 && count <= CN_H5_MOST_DIMENSIONS ? (size_t)count : 0;
    return found;
}

static void close_attribute(attribute found)
{
    cn_hdf5_release(found.type);
    cn_hdf5_release(found.id);
}

char *cn_hdf5_text(cn_hid object, const char *name, size_t index, char text[CN_H5_TEXT_SIZE])
{
    enum { LONGEST_TEXT = 1024 };
    const attribute found = open_attribute(object, name);
    const bool is_text = found.kind == CN_H5_STRING && index < found.count;
    text[0] = '\0';
    if (is_text && h5.is_open_ended(found.type) > 0) {
        char *texts[CN_H5_MOST_DIMENSIONS] = {0};
        if (h5.read_attribute(found.id, found.type, texts) >= 0 && texts[index])
            cn_format(text, CN_H5_TEXT_SIZE, "%s", texts[index]);
        for (size_t i = 0; i < found.count; i++)
            h5.free(texts[i]);
    } else if (is_text && h5.size_of(found.type) <= LONGEST_TEXT) {
        char texts[CN_H5_MOST_DIMENSIONS * LONGEST_TEXT];
        const size_t size = h5.size_of(found.type);
        if (h5.read_attribute(found.id, found.type, texts) >= 0)
            cn_format(text, CN_H5_TEXT_SIZE, "%.*s", (int)size, texts + index * size);
    }
    close_attribute(found);
    return text;
}

double cn_hdf5_number(cn_hid object, const char *name)
{
    const attribute found = open_attribute(object, name);
    double number = NAN;
    if (found.count == 1 && (found.kind == CN_H5_INTEGER || found.kind == CN_H5_FLOAT))
        h5.read_attribute(found.id, h5.types[CORNU_FLOAT64], &number);
    close_attribute(found);
    return number;
}

cn_hid cn_hdf5_scale(cn_hid set, size_t dimension)
{
    enum { OBJECT_REFERENCE = 0 };
    const attribute found = open_attribute(set, "DIMENSION_LIST");
    cn_hid scale = -1;
    if (found.kind == CN_H5_LIST && dimension < found.count) {
        struct {
            size_t count;
            void *references;
        } lists[CN_H5_MOST_DIMENSIONS] = {{0}};
        const cn_hid type = h5.create_list_type(h5.reference_type);
        if (h5.read_attribute(found.id, type, lists) >= 0 && lists[dimension].count > 0)
            scale = h5.follow(set, CN_H5_DEFAULT, OBJECT_REFERENCE, lists[dimension].references);
        for (size_t i = 0; i < found.count; i++)
            h5.free(lists[i].references);
        cn_hdf5_release(type);
    }
    close_attribute(found);
    return scale;
}
