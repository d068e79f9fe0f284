/* CSV text, split into records and cells. */
#ifndef CN_IO_CSV_CELLS_H
#define CN_IO_CSV_CELLS_H

#include "io/decimal.h"

enum { CN_MOST_COLUMNS = 4096 };

/* Without its quotes and the blanks around it; quotes inside are still doubled. */
typedef struct cn_cell {
    const char *text;
    size_t length;
    bool is_quoted;
} cn_cell;

typedef struct cn_csv_record {
    cn_cell cells[CN_MOST_COLUMNS];
    size_t count;  /* may be more than are kept */
    size_t filled; /* up to the last that is not empty */
    const char *start;
    bool has_open_quote;
} cn_csv_record;

typedef struct cn_csv_cursor {
    const char *next, *end;
    char separator; /* a space stands for any run of blanks */
    /* Where the first column may hold labels such as #1, the number of cells in a row; else 0. */
    size_t labelled_cells;
} cn_csv_cursor;

/* The next record that is neither empty nor a comment; false at the end. */
bool cn_csv_next(cn_csv_cursor *cursor, cn_csv_record *record);

/* As cn_scan_decimal; also takes inf, and as NaN an empty cell and the words for one. */
bool cn_cell_number(cn_cell cell, char mark, cn_decimal *number);

/* The cell's text as new memory, or NULL. */
char *cn_cell_copy(cn_cell cell);

/* Turns a heading, in place, into a column's name: "X (µm)" becomes x_um. */
void cn_csv_simplify_name(char *name);

#endif
