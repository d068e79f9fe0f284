/* A long CSV file as a series of tables, so that memory does not grow with its length. */
#ifndef CN_IO_CSV_PIECES_H
#define CN_IO_CSV_PIECES_H

#include "core/table.h"
#include "io/source.h"

/* Starts as zeros. */
typedef struct cn_csv_pieces {
    cn_source source;
    uint64_t offset; /* of the first row that is still to come */
    size_t given;
    char *head; /* in UTF-8: all up to the end of the header */
    size_t head_size;
    size_t lines; /* between the head and the offset */
} cn_csv_pieces;

/* How many pieces it makes; 1 for a file that must be read whole, such as a pipe or UTF-16. */
size_t cn_csv_piece_count(const char *path);

/* The next piece, which may have no rows. A column's type may differ from piece to piece. */
cornu_status cn_csv_next_piece(cn_csv_pieces *pieces, const char *path, cornu_table **table,
                               cn_error *error);

/* Back to before the first piece. */
void cn_csv_pieces_clear(cn_csv_pieces *pieces);

#endif
