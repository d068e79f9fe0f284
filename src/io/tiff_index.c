#include "io/tiff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Classic TIFF and BigTIFF differ in the size of their numbers. */
typedef struct dialect {
    bool big_endian;
    size_t count_size, offset_size, entry_size;
} dialect;

/* False if the directory is cut off. The tag for thumbnails is the lowest, so it comes first. */
static bool visit(cn_source *source, dialect form, uint64_t directory, bool *is_thumbnail,
                  uint64_t *next)
{
    uint8_t bytes[28];
    cn_error ignored;
    if (cn_source_read(source, directory, bytes, form.count_size + form.entry_size, &ignored))
        return false;
    const uint8_t *entry = bytes + form.count_size;
    *is_thumbnail = cn_load(entry, 2, form.big_endian) == TIFFTAG_SUBFILETYPE &&
                    (cn_load(entry + 4 + form.offset_size, 4, form.big_endian) &
                     (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
    const uint64_t entries = cn_load(bytes, form.count_size, form.big_endian);
    const uint64_t link = cn_plus(directory + form.count_size, cn_times(entries, form.entry_size));
    if (cn_source_read(source, link, bytes, form.offset_size, &ignored))
        return false;
    *next = cn_load(bytes, form.offset_size, form.big_endian);
    return true;
}

static cornu_status append(cn_tiff_index *index, uint64_t directory, cn_error *error)
{
    /* The list doubles at each power of two. */
    if ((index->count & (index->count - 1)) == 0) {
        uint64_t *grown = realloc(index->directories, (2 * index->count + 1) * sizeof *grown);
        if (!grown)
            return cn_out_of_memory(error);
        index->directories = grown;
    }
    index->directories[index->count++] = directory;
    return CORNU_OK;
}

static cornu_status read_header(cn_source *source, dialect *form, uint64_t *first, cn_error *error)
{
    uint8_t header[16];
    CN_TRY(cn_source_read(source, 0, header, sizeof header, error));
    const bool big_endian = header[0] == 'M';
    *form = cn_load(header + 2, 2, big_endian) == TIFF_VERSION_BIG
                ? (dialect){big_endian, 8, 8, 20}
                : (dialect){big_endian, 2, 4, 12};
    *first = cn_load(header + form->offset_size, form->offset_size, big_endian);
    return CORNU_OK;
}

cornu_status cn_tiff_index_pages(cn_source *source, cn_tiff_index *index, cn_error *error)
{
    dialect form;
    uint64_t first = 0;
    CN_TRY(read_header(source, &form, &first, error));
    /* A loop comes back to a landmark that moves at each power of two. */
    uint64_t directory = first, landmark = 0;
    for (uint64_t steps = 1; directory != 0; steps++) {
        if (directory == landmark)
            return cn_damaged(error, "its chain of pages runs in a circle");
        if ((steps & (steps - 1)) == 0)
            landmark = directory;
        bool is_thumbnail = false;
        uint64_t next = 0;
        if (!visit(source, form, directory, &is_thumbnail, &next) || !is_thumbnail)
            CN_TRY(append(index, directory, error));
        directory = next;
    }
    if (first == 0)
        return cn_damaged(error, "it has no pages; perhaps it was never closed");
    return index->count > 0 ? CORNU_OK : append(index, first, error);
}

uint64_t cn_tiff_first_directory(cn_source *source)
{
    uint64_t first = 0;
    read_header(source, &(dialect){0}, &first, &(cn_error){""});
    return first;
}

static size_t size_of_type(unsigned type)
{
    return type <= TIFF_IFD8 ? (size_t)TIFFDataWidth((TIFFDataType)type) : 0;
}

cn_tiff_tag cn_tiff_find_tag(cn_source *source, uint64_t directory, unsigned code)
{
    dialect form;
    uint64_t first = 0;
    enum { MOST_ENTRIES = 256 };
    uint8_t bytes[8 + 20 * MOST_ENTRIES] = {0};
    size_t size = 0;
    cn_error ignored;
    if (read_header(source, &form, &first, &ignored) != CORNU_OK)
        return (cn_tiff_tag){0};
    const uint64_t start = directory ? directory : first;
    cn_source_read_some(source, start, bytes, sizeof bytes, &size, &ignored);
    uint64_t left = cn_load(bytes, form.count_size, form.big_endian);
    for (size_t place = form.count_size; left-- && place + form.entry_size <= size;
         place += form.entry_size) {
        const uint8_t *entry = bytes + place;
        const uint64_t at = start + place;
        if (cn_load(entry, 2, form.big_endian) != code)
            continue;
        const size_t value_at = 4 + form.offset_size;
        cn_tiff_tag tag = {source, form.big_endian,
                           (unsigned)cn_load(entry + 2, 2, form.big_endian),
                           cn_load(entry + 4, form.offset_size, form.big_endian), at + value_at};
        if (cn_times(tag.count, size_of_type(tag.type)) > form.offset_size)
            tag.at = cn_load(entry + value_at, form.offset_size, form.big_endian);
        return tag;
    }
    return (cn_tiff_tag){0};
}

double cn_tiff_tag_number(cn_tiff_tag tag, uint64_t index)
{
    const size_t size = size_of_type(tag.type);
    uint8_t bytes[8] = {0};
    if (index >= tag.count || size == 0 ||
        cn_source_read(tag.source, cn_plus(tag.at, index * size), bytes, size, &(cn_error){""}))
        return NAN;
    const uint64_t whole = cn_load(bytes, size, tag.big_endian);
    const uint32_t front = (uint32_t)cn_load(bytes, 4, tag.big_endian);
    const uint32_t back = (uint32_t)cn_load(bytes + 4, 4, tag.big_endian);
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &front, sizeof narrow);
    memcpy(&wide, &whole, sizeof wide);
    switch (tag.type) {
    case TIFF_RATIONAL:
        return (double)front / back;
    case TIFF_SRATIONAL:
        return (double)(int32_t)front / (int32_t)back;
    case TIFF_FLOAT:
        return narrow;
    case TIFF_DOUBLE:
        return wide;
    case TIFF_SSHORT:
        return (int16_t)whole;
    case TIFF_SLONG:
        return (int32_t)whole;
    default:
        return (double)whole;
    }
}
