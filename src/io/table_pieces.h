/* A long table, from CSV or netCDF, as a series of short ones, so that memory does not grow with
 * its length. */
#ifndef CN_IO_TABLE_PIECES_H
#define CN_IO_TABLE_PIECES_H

#include "core/table.h"
#include "io/source.h"

/* Starts as zeros. */
typedef struct cn_table_pieces {
    size_t given;
    /* The rest is of CSV. */
    cn_source source;
    uint64_t offset; /* of the first row that is still to come */
    char *head;      /* in UTF-8: all up to the end of the header */
    size_t head_size;
    size_t lines; /* between the head and the offset */
} cn_table_pieces;

/* How many pieces it makes; 1 for a file that must be read whole, such as a pipe or UTF-16. */
size_t cn_table_piece_count(const char *path);

/* The next piece, which may have no rows. A column's type may differ from piece to piece. */
cornu_status cn_table_next_piece(cn_table_pieces *pieces, const char *path, cornu_table **table,
                                 cn_error *error);

/* Back to before the first piece. */
void cn_table_pieces_clear(cn_table_pieces *pieces);

#endif
