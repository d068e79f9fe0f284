#include "job/record.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "cells are stored as they lie in memory");

/* Stands in the place of a column's type. */
enum { FLAG_COLUMN = CORNU_COLUMN_TEXT + 1 };

static void write_number(FILE *file, uint64_t number)
{
    fwrite(&number, sizeof number, 1, file);
}

static void write_text(FILE *file, const char *text)
{
    write_number(file, text ? strlen(text) : 0);
    fputs(text ? text : "", file);
}

static void write_table(FILE *file, const cornu_table *table)
{
    write_number(file, table->rows);
    write_number(file, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const cn_column *column = &table->columns[i];
        write_text(file, column->name);
        write_number(file, column->is_flag ? FLAG_COLUMN : (uint64_t)column->type);
        if (column->type != CORNU_COLUMN_TEXT && table->rows > 0)
            fwrite(column->cells, sizeof(uint64_t), table->rows, file);
        for (size_t row = 0; column->type == CORNU_COLUMN_TEXT && row < table->rows; row++)
            write_text(file, column->texts[row]);
    }
}

void cn_record_write(FILE *file, const cn_record *record)
{
    write_number(file, record->kind);
    write_number(file, record->frame);
    if (record->kind == CN_ROWS)
        write_table(file, record->rows);
    else
        write_text(file, record->damage);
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

cornu_status cn_record_parse(const unsigned char *payload, size_t size, cn_record *record,
                             cn_error *text, cn_error *error)
{
    source from = {payload, size, error};
    uint64_t kind = 0, frame = 0, length = 0;
    *record = (cn_record){0};
    CN_TRY(read_number(&from, CN_FRAME_END, &kind));
    CN_TRY(read_number(&from, SIZE_MAX - 1, &frame));
    *record = (cn_record){.kind = (cn_record_kind)kind, .frame = frame};
    if (kind == CN_ROWS)
        return read_table(&from, &record->rows);
    CN_TRY(read_number(&from, sizeof text->message - 1, &length));
    text->message[length] = '\0';
    record->damage = length > 0 ? text->message : NULL;
    return read_bytes(&from, text->message, length);
}
