#include "pipeline/record.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "cells are stored as they lie in memory");

/* Stands in the place of a column's type. */
enum { FLAG_COLUMN = CORNU_COLUMN_TEXT + 1 };
enum { AN_IMAGE, A_TABLE, A_TEXT, A_CROP };

/* In the order of the file. */
static const size_t metadata_offsets[] = {
    offsetof(cn_frame_metadata, frame),      offsetof(cn_frame_metadata, time_s),
    offsetof(cn_frame_metadata, interval_s), offsetof(cn_frame_metadata, exposure_s),
    offsetof(cn_frame_metadata, bit_depth),  offsetof(cn_frame_metadata, pixel_um),
    offsetof(cn_frame_metadata, z_um),       offsetof(cn_frame_metadata, z_step_um)};

/* Without bytes, it only counts them. */
typedef struct sink {
    unsigned char *bytes;
    size_t size;
} sink;

static void write_bytes(sink *to, const void *bytes, size_t size)
{
    if (to->bytes && size > 0)
        memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

static void write_number(sink *to, uint64_t number)
{
    write_bytes(to, &number, sizeof number);
}

static void write_text(sink *to, const char *text)
{
    const size_t length = text ? strlen(text) : 0;
    write_number(to, length);
    write_bytes(to, text, length);
}

static void write_table(sink *to, const cornu_table *table)
{
    write_number(to, table->rows);
    write_number(to, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const cn_column *column = &table->columns[i];
        write_text(to, column->name);
        write_number(to, column->is_flag ? FLAG_COLUMN : (uint64_t)column->type);
        if (column->type != CORNU_COLUMN_TEXT)
            write_bytes(to, column->cells, table->rows * sizeof(uint64_t));
        for (size_t row = 0; column->type == CORNU_COLUMN_TEXT && row < table->rows; row++)
            write_text(to, column->texts[row]);
    }
}

static void write_image(sink *to, const cornu_array *image)
{
    write_number(to, image->dtype);
    for (int axis = 0; axis < CORNU_AXES; axis++)
        write_number(to, image->shape[axis]);
    for (size_t i = 0; i < CN_COUNT(metadata_offsets); i++)
        write_bytes(to, (const char *)&image->metadata + metadata_offsets[i], sizeof(double));
    write_text(to, image->quantity);
    write_bytes(to, image->data, cn_image_bytes(image));
}

static int form_of(const cn_datum *value)
{
    if (value->image)
        return isnan(value->image->metadata.row) ? AN_IMAGE : A_CROP;
    return value->table ? A_TABLE : A_TEXT;
}

static void write_record(sink *to, const cn_record *record)
{
    const cn_datum *value = &record->value;
    write_number(to, record->kind);
    write_number(to, record->frame);
    if (record->kind == CN_VALUE) {
        write_text(to, record->name);
        write_number(to, (uint64_t)form_of(value));
    }
    if (value->image)
        write_image(to, value->image);
    else if (value->table)
        write_table(to, value->table);
    else
        write_text(to, value->scalar);
    if (form_of(value) == A_CROP)
        write_number(to, (uint64_t)value->image->metadata.row);
}

unsigned char *cn_record_encode(const cn_record *record, size_t *size)
{
    sink counted = {0};
    write_record(&counted, record);
    sink written = {malloc(counted.size)};
    if (written.bytes)
        write_record(&written, record);
    *size = written.size;
    return written.bytes;
}

typedef struct source {
    const unsigned char *next;
    size_t left;
    cn_error *error;
} source;

static cornu_status malformed(const source *from)
{
    return cn_fail(from->error, CORNU_ERROR_DATA, "a record is malformed");
}

static cornu_status read_bytes(source *from, void *target, size_t size)
{
    if (size > from->left)
        return malformed(from);
    if (size > 0)
        memcpy(target, from->next, size);
    from->next += size;
    from->left -= size;
    return CORNU_OK;
}

static cornu_status read_number(source *from, uint64_t most, uint64_t *number)
{
    CN_TRY(read_bytes(from, number, sizeof *number));
    return *number <= most ? CORNU_OK : malformed(from);
}

/* The caller frees the text, also after a failure. */
static cornu_status read_text(source *from, char **text)
{
    uint64_t length = 0;
    CN_TRY(read_number(from, from->left, &length));
    *text = calloc(length + 1, 1);
    return *text ? read_bytes(from, *text, length) : cn_out_of_memory(from->error);
}

static cornu_status read_column(source *from, cornu_table *table)
{
    char *name = NULL;
    uint64_t type = 0;
    cornu_status status = read_text(from, &name);
    if (status == CORNU_OK)
        status = read_number(from, FLAG_COLUMN, &type);
    const bool is_flag = type == FLAG_COLUMN;
    type = is_flag ? CORNU_COLUMN_INTEGER : type;
    if (status == CORNU_OK)
        status = cn_table_add_column(table, name, (cornu_column_type)type, from->error);
    free(name);
    CN_TRY(status);
    cn_column *column = &table->columns[table->column_count - 1];
    column->is_flag = is_flag;
    if (type != CORNU_COLUMN_TEXT)
        return read_bytes(from, column->cells, table->rows * sizeof(uint64_t));
    for (size_t row = 0; row < table->rows; row++)
        CN_TRY(read_text(from, &column->texts[row]));
    return CORNU_OK;
}

static cornu_status read_table(source *from, cornu_table **table)
{
    uint64_t rows = 0, columns = 0;
    CN_TRY(read_number(from, from->left / sizeof(uint64_t), &rows));
    CN_TRY(read_number(from, from->left / sizeof(uint64_t), &columns));
    CN_TRY(cn_table_create(NULL, 0, table, from->error));
    CN_TRY(cn_table_resize(*table, rows, from->error));
    for (uint64_t column = 0; column < columns; column++)
        CN_TRY(read_column(from, *table));
    return CORNU_OK;
}

/* Into zeros. */
static cornu_status read_short_text(source *from, char *text, size_t size)
{
    uint64_t length = 0;
    CN_TRY(read_number(from, size - 1, &length));
    return read_bytes(from, text, length);
}

static cornu_status read_image(source *from, cn_record *record)
{
    uint64_t dtype = 0;
    size_t shape[CORNU_AXES];
    cn_frame_metadata metadata = cn_unknown_metadata();
    CN_TRY(read_number(from, CORNU_COMPLEX64, &dtype));
    uint64_t room = from->left / cn_dtype_size((cornu_dtype)dtype);
    for (int axis = 0; axis < CORNU_AXES; axis++) {
        uint64_t length = 0;
        CN_TRY(read_number(from, CN_MIN(room, INT32_MAX), &length));
        if (length == 0)
            return malformed(from);
        shape[axis] = length;
        room /= length;
    }
    for (size_t i = 0; i < CN_COUNT(metadata_offsets); i++)
        CN_TRY(read_bytes(from, (char *)&metadata + metadata_offsets[i], sizeof(double)));
    CN_TRY(read_short_text(from, record->quantity.text, sizeof record->quantity.text));
    CN_TRY(cn_array_create((cornu_dtype)dtype, shape, &record->value.image, from->error));
    record->value.image->metadata = metadata;
    return read_bytes(from, record->value.image->data, cn_image_bytes(record->value.image));
}

static cornu_status read_crop(source *from, cn_record *record)
{
    uint64_t row = 0;
    CN_TRY(read_image(from, record));
    CN_TRY(read_number(from, INT32_MAX, &row));
    cornu_array *crop = record->value.image;
    crop->metadata.row = (double)row;
    crop->metadata.has_separate_channels = 1;
    return CORNU_OK;
}

cornu_status cn_record_parse(const unsigned char *payload, size_t size, cn_record *record,
                             cn_error *error)
{
    source from = {payload, size, error};
    uint64_t kind = 0, frame = 0;
    *record = (cn_record){0};
    CN_TRY(read_number(&from, CN_RUN_END, &kind));
    CN_TRY(read_number(&from, SIZE_MAX - 1, &frame));
    *record = (cn_record){.kind = (cn_record_kind)kind, .frame = frame, .arrived_s = -1};
    uint64_t form = kind == CN_ROWS ? A_TABLE : A_TEXT;
    if (kind == CN_VALUE) {
        CN_TRY(read_short_text(&from, record->name, sizeof record->name));
        CN_TRY(read_number(&from, A_CROP, &form));
    }
    if (form == A_CROP)
        return read_crop(&from, record);
    if (form != A_TEXT)
        return form == AN_IMAGE ? read_image(&from, record)
                                : read_table(&from, &record->value.table);
    CN_TRY(read_text(&from, &record->value.scalar));
    if (kind != CN_VALUE && !*record->value.scalar)
        cn_datum_clear(&record->value);
    return CORNU_OK;
}
