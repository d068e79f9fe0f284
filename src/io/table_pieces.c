#include "io/table_pieces.h"

#include "core/arithmetic.h"
#include "io/csv.h"
#include "io/csv_dialect.h"
#include "io/netcdf_read.h"
#include "io/unicode.h"
#include "os/file.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 20, PIECE_ROWS = 1 << 14 };

/* What is wrong with the file shows when it is read whole. */
static size_t count_netcdf_pieces(const char *path)
{
    cornu_table *header = NULL;
    size_t rows = 0;
    const cornu_status status = cn_netcdf_read(path, 0, 0, &header, &rows, &(cn_error){""});
    cornu_table_release(header);
    return status == CORNU_OK && rows > 0 ? CN_DIVIDE_UP(rows, PIECE_ROWS) : 1;
}

size_t cn_table_piece_count(const char *path)
{
    if (cn_is_netcdf(path))
        return count_netcdf_pieces(path);
    const cn_file_status file = cn_file_at(path);
    if (strcmp(path, "-") == 0 || file.kind != CN_REGULAR_FILE || file.size <= PIECE_BYTES)
        return 1;
    /* UTF-16 and binary formats have zeros from the start. */
    char start[64];
    cn_source source = {0};
    cn_error unused;
    const bool is_bytewise = cn_source_open(path, &source, &unused) == CORNU_OK &&
                             cn_source_read(&source, 0, start, sizeof start, &unused) == CORNU_OK &&
                             !memchr(start, '\0', sizeof start);
    cn_source_close(&source);
    return is_bytewise ? (size_t)CN_DIVIDE_UP(file.size, PIECE_BYTES) : 1;
}

/* Up to the last line break outside quotes. A CR at the very end may be half of one. */
static size_t whole_rows(const char *bytes, size_t size)
{
    size_t length = 0;
    bool is_quoted = false;
    for (size_t i = 0; i < size; i++) {
        is_quoted ^= bytes[i] == '"';
        if (!is_quoted && (bytes[i] == '\n' || (bytes[i] == '\r' && i + 1 < size)))
            length = i + 1;
    }
    return length;
}

static size_t lines_in(const char *text, size_t size)
{
    size_t lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return lines;
}

/* Takes the head off the text. */
static cornu_status keep_head(cn_table_pieces *pieces, const char **text, size_t *size,
                              cn_error *error)
{
    cn_csv_cursor cursor = {*text, *text + *size, ','};
    cn_csv_record *header = malloc(sizeof *header);
    const cornu_status status =
        header ? cn_csv_find_header(&cursor, header, error) : cn_out_of_memory(error);
    free(header);
    CN_TRY(status);
    cursor.next += cursor.next[-1] == '\r' && cursor.next[0] == '\n';
    pieces->head_size = (size_t)(cursor.next - *text);
    pieces->head = malloc(pieces->head_size + 1);
    if (!pieces->head)
        return cn_out_of_memory(error);
    memcpy(pieces->head, *text, pieces->head_size);
    *text = cursor.next;
    *size -= pieces->head_size;
    return CORNU_OK;
}

static cornu_status parse_rows(cn_table_pieces *pieces, const char *text, size_t size,
                               cornu_table **table, cn_error *error)
{
    if (!pieces->head)
        CN_TRY(keep_head(pieces, &text, &size, error));
    char *joined = malloc(pieces->head_size + size + 1);
    if (!joined)
        return cn_out_of_memory(error);
    memcpy(joined, pieces->head, pieces->head_size);
    memcpy(joined + pieces->head_size, text, size);
    const cornu_status status =
        cn_csv_parse_excerpt(joined, pieces->head_size + size, pieces->lines, table, error);
    free(joined);
    pieces->lines += lines_in(text, size);
    return status;
}

static cornu_status read_piece(cn_table_pieces *pieces, const char *path, cornu_table **table,
                               cn_error *error)
{
    if (pieces->given == 0)
        CN_TRY(cn_source_open(path, &pieces->source, error));
    const uint64_t reach = (uint64_t)++pieces->given * PIECE_BYTES;
    const bool is_last = reach >= pieces->source.size;
    size_t size = (size_t)(CN_MIN(reach, pieces->source.size) - pieces->offset);
    char *bytes = malloc(size + 1), *converted = NULL;
    const char *text = bytes;
    cornu_status status = bytes
                              ? cn_source_read(&pieces->source, pieces->offset, bytes, size, error)
                              : cn_out_of_memory(error);
    if (status == CORNU_OK) {
        size = is_last ? size : whole_rows(bytes, size);
        pieces->offset += size;
        status = cn_as_utf8(&text, &size, &converted, error);
    }
    if (status == CORNU_OK)
        status = parse_rows(pieces, text, size, table, error);
    free(converted);
    free(bytes);
    return status;
}

cornu_status cn_table_next_piece(cn_table_pieces *pieces, const char *path, cornu_table **table,
                                 cn_error *error)
{
    *table = NULL;
    if (!pieces->source.file && cn_is_netcdf(path))
        return cn_netcdf_read(path, pieces->given++ * PIECE_ROWS, PIECE_ROWS, table, NULL, error);
    const cornu_status status = read_piece(pieces, path, table, error);
    return status == CORNU_OK ? status : cn_fail(error, status, "%s: %s", path, error->message);
}

void cn_table_pieces_clear(cn_table_pieces *pieces)
{
    cn_source_close(&pieces->source);
    free(pieces->head);
    *pieces = (cn_table_pieces){0};
}
